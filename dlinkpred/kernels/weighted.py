"""The costly term of a weighted factorization, without forming the fitted matrix."""

import numpy as np

from dlinkpred.kernels.jit import kernel
from dlinkpred.kernels.machine import at
from dlinkpred.kernels.simd import TWO_REGISTERS, fma, load_two, multiply, splat_two, store

ROWS, COLUMNS = TWO_REGISTERS, 4
"""The size of a block of weights."""


@kernel
def add_weighted_fit(
    sums: np.ndarray, own: np.ndarray, other: np.ndarray, places: np.ndarray, weights: np.ndarray
) -> None:
    """`sums += (W * (own @ other.T)) @ other`, where `sums` and `own` are laid out as (panels, rank, ROWS).

    W is zero but for the blocks `weights`, each (COLUMNS, ROWS), whose panels and column groups are `places`.
    """
    rank = other.shape[1]
    for block in range(len(places)):
        mine, out = at(own, places[block, 0] * rank * ROWS), at(sums, places[block, 0] * rank * ROWS)
        first = at(other, places[block, 1] * rank * COLUMNS)
        second, third, fourth = at(first, rank), at(first, 2 * rank), at(first, 3 * rank)
        a = b = c = d = splat_two(0.0)
        for factor in range(rank):
            line = load_two(mine, factor * ROWS)
            a, b = fma(line, splat_two(first[factor]), a), fma(line, splat_two(second[factor]), b)
            c, d = fma(line, splat_two(third[factor]), c), fma(line, splat_two(fourth[factor]), d)
        weight = at(weights, block * COLUMNS * ROWS)
        a, b = multiply(a, load_two(weight, 0)), multiply(b, load_two(weight, ROWS))
        c, d = multiply(c, load_two(weight, 2 * ROWS)), multiply(d, load_two(weight, 3 * ROWS))
        for factor in range(rank):
            line = fma(a, splat_two(first[factor]), load_two(out, factor * ROWS))
            line = fma(c, splat_two(third[factor]), fma(b, splat_two(second[factor]), line))
            store(out, factor * ROWS, fma(d, splat_two(fourth[factor]), line))
