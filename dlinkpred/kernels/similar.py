"""Votes of a node's most similar nodes."""

import numpy as np

from dlinkpred.kernels.jit import CSR, kernel
from dlinkpred.kernels.machine import at


@kernel
def vote(
    links: CSR, similar: CSR, similarities: np.ndarray, asked: np.ndarray, voted: np.ndarray
) -> np.ndarray:
    """For each pair, over the nodes similar to `voted` that `asked` links to: the sum of the similarities,
    the sum of their cubes, and the largest. Pairs should come grouped by `asked`."""
    votes, is_linked = np.zeros((3, len(asked)), np.float32), np.zeros(len(similar[0]), np.float32)
    others, strengths, current = at(similar[1], 0), at(similarities, 0), -1
    for pair in range(len(asked)):
        linked = at(is_linked, 0)
        if asked[pair] != current:
            for node, flag in ((current, 0), (np.int64(asked[pair]), 1)):
                for link in range(links[0][node], links[0][node + 1] if node >= 0 else 0):
                    linked[links[1][link]] = flag
            current = int(asked[pair])
        plain = cubed = largest = np.float32(0)
        for place in range(similar[0][voted[pair]], similar[0][voted[pair] + 1]):
            strength = strengths[place] * linked[others[place]]
            plain, cubed, largest = (
                plain + strength,
                cubed + strength * strength * strength,
                max(largest, strength),
            )
        votes[0, pair], votes[1, pair], votes[2, pair] = plain, cubed, largest
    return votes
