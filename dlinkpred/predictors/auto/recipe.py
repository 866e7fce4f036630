"""What goes into the blend. Only a network's size decides, so that the cost grows with the links."""

import math
from dataclasses import dataclass

import numpy as np

from dlinkpred.graph.network import Network
from dlinkpred.kernels.neighbours import CONTAINED, SALTON
from dlinkpred.predictors.base import Method
from dlinkpred.predictors.ease import EASE
from dlinkpred.predictors.local import CH2, CN, CRA, RA, Jaccard
from dlinkpred.predictors.mf import MFRNS
from dlinkpred.predictors.nmf import NMF2, NMFA2, NMFD1
from dlinkpred.predictors.spectral import SPM
from dlinkpred.predictors.walks import L3, RWR

PARTS = 10
"""The links are dealt into this many parts, and a fold hides one."""
_MOST_DEPTH = 1024
_SOLVED_NODES = 5_500
_SMALL, _MIDDLE, _LARGE = 50_000, 500_000, 2_000_000
"""Sizes, as ones in the matrix, at which features drop out."""


class _QuickSPM(SPM):
    dense_nodes = 450


class _QuickEASE(EASE):
    def is_low_rank(self, shape: tuple[int, int]) -> bool:
        return min(shape) > _SOLVED_NODES


@dataclass(frozen=True)
class Recipe:
    folds: int
    methods: dict[str, Method]
    proposers: list[str]
    """The methods whose best pairs are the candidates."""
    everywhere: list[str]
    """The methods that score the pairs which are not."""
    similarities: list[tuple[bool, int]]
    """Whose similar nodes vote (True for the sources', False for the targets'), and by which scaling."""
    self_tests: list[str]
    """The methods whose mean score on a node's own links says how well they fit that node."""
    depth: int
    depth_per_link: float
    """A proposer gives a node `depth` candidates, and this many more for each of its links."""

    def depths(self, degrees: np.ndarray) -> np.ndarray:
        return np.minimum(self.depth + self.depth_per_link * degrees, _MOST_DEPTH)


def _squares(degrees: np.ndarray) -> float:
    """The paths of length two through these nodes."""
    return float(np.square(degrees, dtype=float).sum())


def _factorizations(network: Network) -> dict[str, Method]:
    links, smaller = network.n_entries, min(network.shape)
    work = 5e8 if links < _MIDDLE else 1e9
    found: dict[str, Method] = {}
    highest = min(160, max(12, smaller // 6)) if links < _MIDDLE else 128
    for rank in sorted({3, 8, 24, highest} if links < _MIDDLE else {16, 48, highest}):
        replicas = min(12, int(work / (links + 2 * network.n_nodes) / (rank + 16) / 10))
        if replicas > 1 and rank <= max(3, smaller // 2):
            found[f"nmf-a2 {rank}"] = NMFA2(rank=rank, replicas=replicas, iterations=40)
    if links <= _SMALL:
        found["nmf-d1"] = NMFD1(rank=min(32, max(3, smaller // 10)), replicas=6, iterations=40)
    if not found:
        found["nmf2"] = NMF2(rank=16, iterations=30)
    if links > _LARGE:
        found["mf-rns"] = MFRNS(factors=32, epochs=8, negative_ratio=5, learning_rate=0.03, grid=4)
    elif links > 20_000 and 2 * links < math.prod(network.shape):
        found["mf-rns"] = MFRNS(
            factors=64, epochs=30, negative_ratio=20, learning_rate=0.02, regularization=0.015
        )
    return found


def _paths(network: Network) -> dict[str, Method]:
    found: dict[str, Method] = {}
    if not network.bipartite:
        found |= {"ra": RA(), "cn": CN(), "jaccard": Jaccard()}
        if _squares(network.source_degrees) <= 1e8:
            found |= {"cra": CRA(), "ch2": CH2()}
    walking = network.shape[0] * network.n_entries
    if walking <= 5e10:
        found["l3"] = L3(inner_exponent=0.5, target_exponent=0)
        found["l3 rare"] = L3(inner_exponent=0.8, target_exponent=0.4)
    if walking <= 2e9:
        found["rwr"] = RWR(restart=0.3 if walking <= 5e7 else 0.6)
    return found


def _ease(network: Network, source: float, target: float, strength: float) -> Method:
    """With these exponents, and a penalty of `strength` times about the Gram matrix's mean diagonal."""
    sums = (
        np.sum(network.source_degrees ** (1.0 - 2 * source)),
        np.sum(network.target_degrees ** (1.0 - 2 * target)),
    )
    penalty = max(0.01, strength * float(math.prod(sums)) / network.n_entries / min(network.shape))
    leverage = "correct" if target else "ignore"
    return _QuickEASE(
        regularization=penalty, source_exponent=source, target_exponent=target, leverage=leverage
    )


def _spectra(network: Network) -> dict[str, Method]:
    found: dict[str, Method] = {}
    if network.n_entries <= _LARGE and (network.bipartite or network.n_links > 2 * network.n_nodes):
        found["ease"] = _ease(network, 0.25, 0.25, 3)
    if "ease" in found and min(network.shape) <= (_SOLVED_NODES if network.bipartite else 3_000):
        found["ease plain"] = _ease(network, 0, 0, 4)
        found["ease light"] = _ease(network, 0.4, 0.4, 0.7)
        if network.bipartite:
            found["ease by source"] = _ease(network, 0.5, 0.2, 3)
            found["ease by target"] = _ease(network, 0.15, 0.5, 3)
    if network.n_nodes <= _QuickSPM.dense_nodes:
        found["spm"] = _QuickSPM(replicas=6)
    elif network.n_entries <= _SMALL:
        found["spm"] = _QuickSPM(replicas=2, eigenpairs=48)
    return found


def choose_recipe(network: Network) -> Recipe:
    methods = _paths(network) | _spectra(network) | _factorizations(network)
    is_huge = network.n_entries > _LARGE
    nmf = [name for name in methods if name.startswith(("nmf-a2", "nmf2"))]
    proposers = [
        name for name in ("ra", "l3", "l3 rare", "ease", "mf-rns", nmf[len(nmf) // 2]) if name in methods
    ]
    if "ra" in proposers and _squares(network.source_degrees) > 1e10:
        proposers.remove("ra")
    everywhere = [name for name in ("l3 rare", "rwr", "ease", "mf-rns", *nmf[:3]) if name in methods]
    through = {False: network.source_degrees, True: network.target_degrees}
    sides = [side for side in (False, True)[: 1 + network.bipartite] if _squares(through[side]) <= 2e9]
    scalings = [SALTON, CONTAINED] if network.bipartite and not is_huge else [SALTON]
    # A fold's cost, as links: the nodes' factors and a dense solve count too.
    solved = min(network.shape) if "ease" in methods and min(network.shape) <= _SOLVED_NODES else 0
    folds = int(
        np.clip(round(700_000 / (network.n_entries + 3 * network.n_nodes + solved**3 / 1e6)), 3, PARTS)
    )
    return Recipe(
        2 if network.n_entries > _MIDDLE else folds,
        methods,
        proposers,
        everywhere,
        [(side, scaling) for scaling in scalings for side in sides],
        [name for name in ("ease plain", "mf-rns") if name in methods],
        *((24, 0) if is_huge else (30, 1.5)),
    )
