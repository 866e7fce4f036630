"""The one global model: the links' leading singular vectors, which see groups too broad for a list."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from dlinkpred.engine.bundle import Bundle
from dlinkpred.graph.blocks import Block, Graph, running_sum
from dlinkpred.kernels.bands import band_products
from dlinkpred.kernels.products import sum_rows
from dlinkpred.kernels.simd import aligned_zeros, padded
from dlinkpred.scoring.auto.layers import Layer, frozen

BANDS = 1 / 16, 1 / 4, 1 / 2, 1
"""Features are taken at these shares of the rank."""
ITERATIONS = 7
SHARPNESS = 4
_PANEL = 32
DAMPING = 0.1
"""Of the mean degree, added to each. Else the leading vectors are those of tiny components."""


@dataclass(frozen=True, eq=False)
class Spectrum(Bundle, tag="spectrum"):
    """The links are about `sources @ targets.T`."""

    sources: np.ndarray
    targets: np.ndarray
    values: np.ndarray
    """The singular values or, without direction, the eigenvalues; the largest in size first."""

    def _products(
        self, first: np.ndarray, second: np.ndarray, rows: np.ndarray, columns: np.ndarray
    ) -> np.ndarray:
        ends = np.ceil(np.array(BANDS) * len(self.values)).astype(np.int64)
        return np.asarray(
            band_products(first, second, frozen(rows, np.int32), frozen(columns, np.int32), ends)
        )

    @cached_property
    def _inverse_lengths(self) -> list[np.ndarray]:
        return [
            (self._products(side, side, *[np.arange(len(side))] * 2) + np.float32(1e-12)) ** np.float32(-0.5)
            for side in (self.sources, self.targets)
        ]

    def features(self, sources: np.ndarray, targets: np.ndarray) -> list[np.ndarray]:
        """For each band, the estimate of the link, and a sharpened cosine of the two nodes."""
        products = self._products(self.sources, self.targets, sources, targets)
        lengths = self._inverse_lengths[0].take(sources, axis=0) * self._inverse_lengths[1].take(
            targets, axis=0
        )
        return [products, np.exp(SHARPNESS * products * lengths)]


def damped_degrees(links: Layer) -> np.ndarray:
    mean = len(links.by_row.indices) / max(1, int(np.count_nonzero(links.degrees)))
    return (links.degrees + np.float32(DAMPING * mean + 1e-9))[:, None]


def _scaled_product(links: Block, dense: np.ndarray, divisors: np.ndarray) -> np.ndarray:
    """`links @ (dense / divisors)`, by panels of columns that are copied out to stay in the cache."""
    product, rows = np.empty((links.height, dense.shape[1]), np.float32), np.arange(links.height)
    for first in range(0, dense.shape[1], _PANEL):
        part = dense[:, first : first + _PANEL]
        panel = np.divide(part, divisors, out=aligned_zeros(*part.shape, allocate=np.empty))
        product[:, first : first + _PANEL] = sum_rows(links.arrays, rows, frozen(panel, np.float32))
    return product


def _linked_only(links: Layer) -> Block:
    numbers = (np.cumsum(links.reversed.degrees > 0) - 1).astype(np.int32)
    degrees = links.by_row.degrees()
    return Block(0, numbers[-1] + 1, running_sum(degrees[degrees > 0]), numbers[links.by_row.indices])


def _orthonormal(basis: np.ndarray) -> np.ndarray:
    """Directions that rounding has all but lost become zero."""
    squares, rotation = np.linalg.eigh((basis.T @ basis).astype(float))
    is_kept = squares > 1e-6 * squares[-1]
    return basis @ (rotation * is_kept / np.sqrt(np.where(is_kept, squares, 1))).astype(np.float32)


def decompose(links: Layer, symmetric: bool, rank: int) -> Spectrum:
    """Of the links divided by the roots of both degrees, by subspace iteration."""
    is_source, is_target = links.degrees > 0, links.reversed.degrees > 0
    rank = min(rank, int(is_source.sum()), int(is_target.sum()))
    sources, targets = (np.zeros((len(side), rank), np.float32) for side in (is_source, is_target))
    if not rank:
        return Spectrum(sources, targets, np.zeros(0, np.float32))
    forward, backward = _linked_only(links), _linked_only(links.reversed)
    source_degrees, target_roots = (
        damped_degrees(links)[is_source],
        np.sqrt(damped_degrees(links.reversed)[is_target]),
    )
    basis = np.random.default_rng(0).standard_normal((forward.width, padded(rank + 8)), np.float32)
    for _ in range(ITERATIONS):
        basis = _scaled_product(backward, _scaled_product(forward, basis, target_roots), source_degrees)
        basis = _orthonormal(np.divide(basis, target_roots, out=basis))
    image = _scaled_product(forward, basis, target_roots) / np.sqrt(source_degrees)
    values, rotation = np.linalg.eigh((basis if symmetric else image).T @ image)
    kept = np.argsort(-np.abs(values), kind="stable")[:rank]
    values, rotation = values[kept] if symmetric else np.sqrt(np.abs(values[kept])), rotation[:, kept]
    roots = np.sqrt(np.maximum(np.abs(values), 1e-6))
    targets[is_target] = basis @ (rotation * roots) * target_roots
    if symmetric:
        return Spectrum(targets * np.sign(values), targets, values)
    sources[is_source] = image @ (rotation / roots) * np.sqrt(source_degrees)
    return Spectrum(sources, targets, values)


def folded_in(spectrum: Spectrum, graph: Graph, rows: np.ndarray) -> Spectrum:
    """For a graph with more links and nodes: these sources' factors follow from those of their targets."""
    sources, targets = (
        np.pad(factors, ((0, size - len(factors)), (0, 0)))
        for factors, size in zip((spectrum.sources, spectrum.targets), graph.shape)
    )
    degrees = damped_degrees(Layer("links", graph.by_target))
    sums = _scaled_product(graph.by_source.take(rows), targets, degrees)
    sources[rows] = sums / np.maximum(np.abs(spectrum.values), 1e-6)
    if graph.symmetric:
        targets[rows] = sources[rows] * np.sign(spectrum.values)
    return Spectrum(sources, targets, spectrum.values)
