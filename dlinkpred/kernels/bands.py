"""Products of two nodes' factors, over the first few factors and over more and more of them."""

import numpy as np

from dlinkpred.kernels.jit import kernel
from dlinkpred.kernels.machine import at
from dlinkpred.kernels.narrow import load_eight, splat_eight
from dlinkpred.kernels.simd import fma, store


@kernel
def band_products(
    row_factors: np.ndarray,
    column_factors: np.ndarray,
    rows: np.ndarray,
    columns: np.ndarray,
    ends: np.ndarray,
) -> np.ndarray:
    """For each pair, the dot product of the factors before each of `ends`, which rise."""
    products, lanes = np.empty((len(rows), len(ends)), np.float32), np.empty(8, np.float32)
    rank = row_factors.shape[1]
    for pair in range(len(rows)):
        first, second = at(row_factors, rows[pair] * rank), at(column_factors, columns[pair] * rank)
        total, factor = np.float32(0), 0
        for band in range(len(ends)):
            sums = splat_eight(0.0)
            while factor + 8 <= ends[band]:
                sums = fma(load_eight(first, factor), load_eight(second, factor), sums)
                factor += 8
            store(lanes, 0, sums)
            total += ((lanes[0] + lanes[1]) + (lanes[2] + lanes[3])) + (
                (lanes[4] + lanes[5]) + (lanes[6] + lanes[7])
            )
            while factor < ends[band]:
                total += first[factor] * second[factor]
                factor += 1
            products[pair, band] = total
    return products
