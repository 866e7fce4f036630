"""Boosted trees without branches, many pairs to an instruction (after Lucchese et al.'s QuickScorer)."""

import numpy as np

from dlinkpred.kernels.jit import kernel
from dlinkpred.kernels.machine import at, lowest_bit

MOST_LEAVES = 32
_BATCH = 512


@kernel
def add_trees(
    inputs: np.ndarray,
    features: np.ndarray,
    thresholds: np.ndarray,
    masks: np.ndarray,
    leaves: np.ndarray,
    out: np.ndarray,
) -> None:
    """Add each tree's leaf to `out`. `inputs` has a row for each feature, the other arrays one for each tree.

    A pair above a split's threshold keeps only the leaves in its mask, and ends in the leftmost that remains.
    """
    remaining = np.empty(_BATCH, np.int32)
    for first in range(0, len(out), _BATCH):
        size, alive, sums = min(_BATCH, len(out) - first), at(remaining, 0), at(out, first)
        for tree in range(len(leaves)):
            for pair in range(size):
                alive[pair] = -1
            for split in range(features.shape[1]):
                values = at(inputs, features[tree, split] * len(out) + first)
                threshold, mask = thresholds[tree, split], masks[tree, split]
                for pair in range(size):
                    alive[pair] &= mask if values[pair] > threshold else np.int32(-1)
            found = at(leaves, tree * MOST_LEAVES)
            for pair in range(size):
                sums[pair] += found[lowest_bit(alive[pair])]
