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
"""What building the frequent core counts for, against the budget."""
_MOST_MARKED = 0.5
"""Of the non-links: the rest must serve as negatives."""
_MOST_GROWTH = 32
"""A trial aims at no more than this many times the steps of the last."""
_FIRST_SHARE = 1 / 16
"""Of the budget, for the first trial."""
_ENOUGH_SHARE = 1 / 4
"""A search that takes this much of the budget is the last."""
_FIRST_TARGETS = 16
"""The first trial keeps about this many targets."""
_AUTO_RHOS = (0.7, 0.5, 0.3)
_ENOUGH_MARKS = 0.5
"""For each link. Many more marks than links cost precision at the top of the list."""


def _marks_too_much(search: Search) -> bool:
    non_links = math.prod(search.network.shape) - search.network.n_entries
    return search.marked > _MOST_MARKED * non_links


def _lowest_affordable_extent(falling_degrees: np.ndarray, budget: int) -> int:
    """Below this min_extent, the frequent core alone would take the budget."""
    targets = int(np.searchsorted(np.cumsum(falling_degrees), budget / _STEPS_A_CORE_LINK, "right"))
    return int(falling_degrees[targets]) + 1 if targets < len(falling_degrees) else 1


def _next_extent(last: Search, before_last: Search | None, budget: int) -> int:
    """Steps grow about as a power of min_extent, and ever faster; aim well inside the budget."""
    extent, power = last.asked.min_extent, 3.0
    if before_last:
        steps_ratio, extent_ratio = last.steps / before_last.steps, before_last.asked.min_extent / extent
        power = max(2.5, 1.3 * math.log(steps_ratio) / math.log(extent_ratio))
    growth = min(_MOST_GROWTH, budget / last.steps / 2)
    return min(extent - 1, math.ceil(extent * growth ** (-1 / power)))


def search_within(
    network: Network, min_intent: int, rho: float | None, budget: int, least: int = 1
) -> Search:
    """Lower min_extent toward `least` while the search fits `budget`. Returns the last search that did."""
    degrees = np.sort(network.target_degrees)[::-1]
    least = max(least, _lowest_affordable_extent(degrees, budget))
    # No concept has this many sources, so this search fits without being run.
    best = Search(network, Thresholds(max(least, int(degrees[0]) + 1), min_intent, rho))
    too_few_steps: dict[int, int] = {}  # for each min_extent that failed, the steps that it was given
    aim = max(least, int(degrees[: min_intent + _FIRST_TARGETS][-1]))
    first_allowance = max(int(budget * _FIRST_SHARE), _STEPS_A_CORE_LINK * network.n_entries)
    spent = 0
    while spent < 2 * budget and best.steps < _ENOUGH_SHARE * budget:
        # Inside a dense cluster the steps explode at once, so an early trial may not spend the whole budget.
        allowance = min(budget, max(first_allowance, 4 * _MOST_GROWTH * best.steps))
        hopeless = [extent for extent, steps in too_few_steps.items() if 2 * steps > allowance]
        too_low = max([least - 1, *hopeless])
        extent = aim
        if extent <= too_low:  # bisect, on a scale of ratios
            extent = max(too_low + 1, math.isqrt(too_low * best.asked.min_extent))
        if extent >= best.asked.min_extent:
            break
        trial = Search(network, Thresholds(extent, min_intent, rho))
        if not trial.run(allowance) or trial.steps > budget:
            too_few_steps[extent] = allowance
        elif _marks_too_much(trial):
            too_few_steps[extent] = budget
        else:
            aim = max(least, _next_extent(trial, best if best.is_complete else None, budget))
            best = trial
        spent += trial.steps
    return best


def _search_holes(
    network: Network, min_extent: int | None, min_intent: int, rho: float | None, budget: int
) -> Search:
    first_rho, *lower_rhos = _AUTO_RHOS if rho is None else [rho]
    if min_extent is None:
        search = search_within(network, min_intent, first_rho, budget, least=2)
    else:
        search = Search(network, Thresholds(min_extent, min_intent, first_rho))
        search.run()
    # Where most links are unobserved, concepts overlap little, and only a lower rho finds their holes.
    if not search.marked:
        lower_rhos = lower_rhos[-1:]
    for lower_rho in lower_rhos:
        if search.marked >= _ENOUGH_MARKS * network.n_entries:
            break
        wider = search.with_rho(lower_rho)
        fits = wider.run(2 * max(budget, search.steps))
        if not fits or _marks_too_much(wider):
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
