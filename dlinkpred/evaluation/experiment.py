"""Runs methods on shared splits."""

import dataclasses
import functools
import time
from collections.abc import Iterator, Sequence
from typing import Any

from dlinkpred.engine.checkpoints import Stage
from dlinkpred.engine.execution import compute, current
from dlinkpred.engine.lazy import Lazy, task
from dlinkpred.engine.progress import note, progress, quietly
from dlinkpred.engine.seeds import derive_seed
from dlinkpred.evaluation.protocol import Protocol, count_test_links
from dlinkpred.evaluation.results import Evaluation, Run
from dlinkpred.graph.blocks import Block
from dlinkpred.graph.links import Links
from dlinkpred.graph.network import Network
from dlinkpred.metrics.measure import measure
from dlinkpred.predictors.base import Method

_SMALL_LINKS, _SMALL_PAIRS = 250_000, 40_000_000
"""Up to here a split is one task. Larger ones take turns, and each spreads over the workers."""


def _run_split(
    network: Network,
    given: Links | None,
    absent: Links | None,
    methods: Sequence[Method],
    protocol: Protocol,
    repeat: int,
) -> Iterator[Run]:
    network = dataclasses.replace(network, absent=None)  # they are the negatives, so no method may see them
    training, test = (network, given) if given else protocol.split(network, repeat)
    counts = count_test_links(training, test)
    for method in methods:
        started = time.perf_counter()
        model = method.changed(seed=derive_seed(protocol.seed, method.seed, repeat)).fit(training)
        sample_seed = derive_seed(protocol.seed, "sample", repeat)
        quality = measure(training, model.scores, test, absent, protocol.k, sample_seed, protocol.max_pairs)
        seconds, findings = time.perf_counter() - started, model.findings
        del model  # or it would stay in memory through the next fit
        yield Run(method.name, method.parameters, repeat, quality, seconds, *counts, findings, method.seed)


def _evaluate_split(network: Network, given: Block | None, absent: Block | None, *rest: Any) -> list[Run]:
    test, negatives = (Links.of_block(block) if block else None for block in (given, absent))
    return list(_run_split(network, test, negatives, *rest))


def run_experiment(
    network: Network, methods: Sequence[Method], protocol: Protocol, test: Links | None, absent: Links | None
) -> Evaluation:
    """Without `test`, each repeat hides other links. No method sees `test` or `absent`."""
    protocol.check(network)
    for method in methods:
        method.check(network)

    @functools.cache
    def identity() -> object:
        given = [links and network.with_links(links).fingerprint for links in (test, absent)]
        return network.fingerprint, given, dataclasses.replace(protocol, repeats=1)

    def stage_of(method: Method) -> Stage:
        """One for each method, so that experiments which overlap share what they can."""
        return Stage(f"splits-{method.name}", lambda: (identity(), repr(method)))

    stages, repeats = {method: stage_of(method) for method in methods}, range(1, protocol.repeats + 1)
    missing = {repeat: tuple(m for m in methods if not stages[m].has(repeat)) for repeat in repeats}
    if (to_do := sum(map(len, missing.values()))) < len(methods) * protocol.repeats:
        finished = sum(not some for some in missing.values())
        note(f"resuming: {finished} of {protocol.repeats} splits are finished, and {to_do} fits are left")
    is_small = network.n_links <= _SMALL_LINKS and network.shape[0] * network.shape[1] <= _SMALL_PAIRS
    runs: list[Run] = []
    if is_small and sum(map(bool, missing.values())) >= current().slots():
        shared = network.in_one_piece, test and test.whole(), absent and absent.whole()
        splits: list[Lazy[list[Run]]] = []
        for repeat, some in missing.items():
            made = task(_evaluate_split, *shared, some, protocol, repeat)
            kept = [
                stages[method].keep(repeat, made.item(some.index(method)))
                if method in some
                else stages[method].load(repeat)
                for method in methods
            ]
            splits.append(task(list, kept, name="gather-split"))
        runs = [run for found in compute(splits, "splits") for run in found]
    else:
        with progress("splits", protocol.repeats, "split") as advance, quietly():
            for repeat, some in missing.items():
                fresh = _run_split(network, test, absent, some, protocol, repeat)
                runs += [stages[method].recall(repeat, next, fresh) for method in methods]
                advance(1)
    return Evaluation(network.describe(), protocol, runs, absent is not None)
