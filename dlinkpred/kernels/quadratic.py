"""The arithmetic of `auto`'s ranker, pair by pair, so that a pair gets the same bits in any batch."""

import numpy as np

from dlinkpred.kernels.jit import kernel
from dlinkpred.kernels.machine import at
from dlinkpred.kernels.simd import LANES, fma, load, maximum, multiply, splat, totals

HIDDEN_UNITS = 2 * LANES
_ONE = 0x3F800000
_LOG_OF_A_BIT = np.float32(np.log(2) / (1 << 23))


@kernel
def compress(features: np.ndarray, inverse_scales: np.ndarray) -> np.ndarray:
    """About sign(x) log(1 + |x| / scale), in rows padded to whole vectors.

    A float's bits are a logarithm that is exact at the powers of two and straight between them.
    """
    count, width = features.shape
    compressed = np.zeros((count, -(-width // LANES) * LANES), np.float32)
    for pair in range(count):
        values, results = features[pair], compressed[pair]
        for feature in range(width):
            size = np.float32(np.float32(1) + abs(values[feature]) * inverse_scales[feature])
            logarithm = np.float32(np.int32(size.view(np.int32) - _ONE)) * _LOG_OF_A_BIT
            results[feature] = -logarithm if values[feature] < 0 else logarithm
    return compressed


@kernel
def project(compressed: np.ndarray, directions: np.ndarray) -> np.ndarray:
    """`directions @ compressed.T`, for a multiple of four directions."""
    count, width = compressed.shape
    products = np.empty((len(directions), count), np.float32)
    for pair in range(count):
        for group in range(0, len(directions), 4):
            weights = at(directions, group * width)
            first = second = third = fourth = splat(0.0)
            for offset in range(0, width, LANES):
                values = load(compressed, pair * width + offset)
                first = fma(values, load(weights, offset), first)
                second = fma(values, load(weights, width + offset), second)
                third = fma(values, load(weights, 2 * width + offset), third)
                fourth = fma(values, load(weights, 3 * width + offset), fourth)
            for number, total in enumerate(totals((first, second, third, fourth))):
                products[group + number, pair] = total
    return products


@kernel
def perceive(
    compressed: np.ndarray, weights: np.ndarray, biases: np.ndarray, outputs: np.ndarray
) -> np.ndarray:
    """`maximum(compressed[:, : len(weights)] @ weights + biases, 0) @ outputs`, for `HIDDEN_UNITS`."""
    results, zero = np.empty(len(compressed), np.float32), splat(0.0)
    for pair in range(len(compressed)):
        low, high = load(biases, 0), load(biases, LANES)
        for feature in range(len(weights)):
            value, place = splat(compressed[pair, feature]), feature * HIDDEN_UNITS
            low, high = fma(value, load(weights, place), low), fma(value, load(weights, place + LANES), high)
        sums = fma(maximum(low, zero), load(outputs, 0), multiply(maximum(high, zero), load(outputs, LANES)))
        results[pair] = totals((sums,))[0]
    return results
