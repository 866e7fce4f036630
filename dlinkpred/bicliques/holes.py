"""Searches whose thresholds come from a budget of steps, and the holes that a search marks."""

import dataclasses
import math

import numpy as np

from dlinkpred.bicliques.branches import Thresholds
from dlinkpred.bicliques.search import Search
from dlinkpred.engine.checkpoints import Stage
from dlinkpred.engine.execution import compute_one, persist
from dlinkpred.engine.lazy import literal
from dlinkpred.graph.links import Links
from dlinkpred.graph.network import Network

DEFAULT_BUDGET = 1_000_000_000
DEFAULT_RHO = 0.5
_STEPS_A_CORE_LINK = 100
_MOST_MARKED = 0.5
"""Of the non-links: the rest must serve as negatives."""
_GROWTH = 32
_FIRST_SHARE = 16
_ENOUGH = 4
"""A search that takes over this part of the budget is the last."""
_FIRST_TARGETS = 16
_OVERLAPS = (0.7, 0.5, 0.3)
_ENOUGH_MARKS = 0.5
"""For each link. Many more marks than links cost precision at the top of the list."""


def _marks_too_much(search: Search) -> bool:
    return search.marked > _MOST_MARKED * (math.prod(search.network.shape) - search.network.n_entries)


def _next_extent(tried: list[tuple[int, int]], budget: int) -> int:
    """Steps grow about as a power of min_extent, and ever faster; aim well inside the budget."""
    extent, steps = tried[-1]
    power = 3.0
    if len(tried) > 1:
        power = max(2.5, 1.3 * math.log(steps / tried[-2][1]) / math.log(tried[-2][0] / extent))
    return min(extent - 1, math.ceil(extent * min(_GROWTH, budget / steps / 2) ** (-1 / power)))


def search_within(
    network: Network, min_intent: int, rho: float | None, budget: int, least: int = 1
) -> Search:
    """Lower min_extent toward `least` while the search fits `budget`. Returns the last search that did."""
    degrees = np.sort(network.target_degrees)[::-1]
    fitting = int(np.searchsorted(np.cumsum(degrees), budget / _STEPS_A_CORE_LINK, "right"))
    least = max(least, int(degrees[fitting]) + 1 if fitting < len(degrees) else 1)
    # No concept has this many sources, so it always fits.
    best = Search(network, Thresholds(max(least, int(degrees[0]) + 1), min_intent, rho))
    tried: list[tuple[int, int]] = []
    failed: dict[int, int] = {}
    aim, spent = max(least, int(degrees[: min_intent + _FIRST_TARGETS][-1])), 0
    first_allowed = max(budget // _FIRST_SHARE, _STEPS_A_CORE_LINK * network.n_entries)
    while spent < 2 * budget and _ENOUGH * best.steps < budget:
        # Inside a dense cluster the steps explode at once, so an early try may not spend the whole budget.
        allowed = min(budget, max(first_allowed, 4 * _GROWTH * best.steps))
        too_low = max([least - 1, *(extent for extent, steps in failed.items() if 2 * steps > allowed)])
        extent = aim if aim > too_low else max(too_low + 1, math.isqrt(too_low * best.asked.min_extent))
        if extent >= best.asked.min_extent:
            break
        search = Search(network, Thresholds(extent, min_intent, rho))
        if not search.run(allowed) or search.steps > budget:
            failed[extent] = allowed
        elif _marks_too_much(search):
            failed[extent] = budget
        else:
            best = search
            tried.append((extent, search.steps))
            aim = max(least, _next_extent(tried, budget))
        spent += search.steps
    return best


def _search_holes(
    network: Network, min_extent: int | None, min_intent: int, rho: float | None, budget: int
) -> Search:
    first, *looser = _OVERLAPS if rho is None else [rho]
    if min_extent is None:
        search = search_within(network, min_intent, first, budget, least=2)
    else:
        search = Search(network, Thresholds(min_extent, min_intent, first))
        search.run()
    # Where most links are unobserved, concepts overlap little, and only a lower rho finds their holes.
    for overlap in looser if search.marked else looser[-1:]:
        if search.marked >= _ENOUGH_MARKS * network.n_entries:
            break
        wider = search.with_rho(overlap)
        if not wider.run(2 * max(budget, search.steps)) or _marks_too_much(wider):
            break
        search = wider
    return search


def find_holes(
    network: Network, min_extent: int | None, min_intent: int, rho: float | None, budget: int = DEFAULT_BUDGET
) -> tuple[Thresholds, Links]:
    """The marked pairs, and the thresholds that gave them. Those that are None are chosen here."""
    stage = Stage("holes", lambda: (network.fingerprint, min_extent, min_intent, rho, budget))
    count = len(network.links.blocks)
    if stage.is_complete(count + 1):
        *blocks, chosen = persist([stage.load(number) for number in range(count + 1)])
        return Thresholds(*compute_one(chosen)), Links(network.links.bounds, network.shape[1], blocks)
    search = _search_holes(network, min_extent, min_intent, rho, budget)
    marks = search.marks.cut(network.links.bounds).persist()
    if stage.folder:
        persist(stage.save_all([*marks.blocks, literal(dataclasses.astuple(search.asked))]))
    return search.asked, marks
