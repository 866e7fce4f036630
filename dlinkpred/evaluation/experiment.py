"""Runs methods on shared splits."""

import dataclasses
import functools
import time
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from dlinkpred import storage
from dlinkpred.engine import journal
from dlinkpred.engine.checkpoints import Stage
from dlinkpred.engine.execution import compute, current, require_writable_folder
from dlinkpred.engine.lazy import Lazy, literal, task
from dlinkpred.engine.progress import note, progress, quietly
from dlinkpred.engine.seeds import derive_seed, digest
from dlinkpred.evaluation import saved_splits
from dlinkpred.evaluation.contenders import Contender, ScoreTable
from dlinkpred.evaluation.given import Given
from dlinkpred.evaluation.holdouts import Holdout, check_protocol, make_holdout
from dlinkpred.evaluation.protocol import Protocol
from dlinkpred.evaluation.results import Evaluation
from dlinkpred.evaluation.runs import Run, SplitFacts
from dlinkpred.graph.blocks import Block
from dlinkpred.graph.links import Links
from dlinkpred.graph.network import Network, hash_parts
from dlinkpred.metrics.labelled import LabelledPairs, measure_pairs
from dlinkpred.metrics.measure import Quality, measure, samples_of
from dlinkpred.scoring.scores import Scores

_SMALL_LINKS, _SMALL_PAIRS = 250_000, 40_000_000
"""Up to here a split is one task. Larger ones take turns, and each spreads over the workers."""


def _measure(holdout: Holdout, scores: Scores, protocol: Protocol, seed: int) -> Quality:
    links, sampling = (holdout.test, holdout.negatives), (seed, protocol.max_pairs)
    candidates: dict[str, Any] = {"unranked": holdout.unranked, "sources": holdout.sources}
    quality = measure(holdout.training, scores, *links, protocol.k, *sampling, **candidates)
    if not holdout.pairs:
        return quality
    metrics, by_group = measure_pairs(holdout.pairs, scores, protocol.k)
    return dataclasses.replace(
        quality, metrics=quality.metrics | metrics, by_group=quality.by_group | by_group
    )


def _run_split(
    network: Network, given: Given | None, contenders: Sequence[Contender], protocol: Protocol, repeat: int
) -> Iterator[Run]:
    holdout = make_holdout(network, protocol, given, repeat)
    facts = SplitFacts(
        *holdout.count_test_links(), holdout.unknown, holdout.cutoff, holdout.negatives is not None
    )
    (height, width), seed = holdout.training.shape, derive_seed(protocol.seed, "sample", repeat)
    sources = np.arange(height) if holdout.sources is None else holdout.sources
    rows = np.sort(np.concatenate(samples_of(sources, width, seed, protocol.max_pairs)))
    for one in contenders:
        started = time.perf_counter()
        scores, findings = one.score(holdout, rows, protocol, repeat)
        quality = _measure(holdout, scores, protocol, seed)
        seconds = time.perf_counter() - started
        del scores  # or they would stay in memory through the next fit
        yield Run(
            one.name, one.parameters, repeat, quality, seconds, facts, findings, one.seed, one.description
        )


def _assemble_given(test: Block, negatives: Block | None, pairs: LabelledPairs | None, unknown: int) -> Given:
    return Given(
        Links.of_block(test),
        Links.of_block(negatives) if negatives else None,
        literal(pairs) if pairs else None,
        unknown,
    )


def _evaluate_split(*arguments: Any) -> list[Run]:
    return list(_run_split(*arguments))


def _hash_pairs(pairs: LabelledPairs) -> str:
    return hash_parts([values.tobytes() for values in pairs.parts().values() if values is not None])


@dataclasses.dataclass(frozen=True)
class Experiment:
    """Without `given`, the protocol hides links. No method sees a test link or a negative."""

    network: Network
    contenders: Sequence[Contender]
    protocol: Protocol
    given: Given | None = None
    save_splits: storage.Location | None = None

    @functools.cached_property
    def _data_identity(self) -> object:
        if not (given := self.given):
            return self.network.fingerprint
        links = [it and self.network.with_links(it).fingerprint for it in (given.test, given.negatives)]
        return (
            self.network.fingerprint,
            links,
            given.unknown,
            given.pairs and compute([task(_hash_pairs, given.pairs)]),
        )

    def _identity_of_split(self, number: int) -> str:
        return digest(self._data_identity, self.protocol.of_splits, number)

    def check(self) -> None:
        check_protocol(self.network, self.protocol, self.given)
        for contender in self.contenders:
            contender.check(self.network, self.protocol, self._identity_of_split)
        if self.save_splits is not None:
            require_writable_folder(self.save_splits)
            for number in range(1, self.protocol.splits + 1):
                saved_splits.check_folder(self.save_splits, number, self._identity_of_split(number))

    def _save_splits(self, root: storage.Location) -> None:
        for number in range(1, self.protocol.splits + 1):
            holdout = make_holdout(self.network, self.protocol, self.given, number)
            with quietly():
                saved_splits.save_split(
                    saved_splits.folder_of(root, number), holdout, self._identity_of_split(number)
                )
        note(f"wrote the splits to {storage.shown(root)}")

    def _stage_of(self, contender: Contender) -> Stage:
        """One for each method, so that experiments which overlap share what they can."""
        protocol = dataclasses.replace(self.protocol, repeats=1, metric=None)

        def depends_on() -> object:
            return self._data_identity, protocol, contender.identity

        return Stage(f"splits-{contender.name}", depends_on if contender.identity else None)

    def _has_small_splits(self) -> bool:
        (height, width), links = self.network.shape, self.network.n_links
        # Only the client is sure to see a file of scores.
        reads_files = any(isinstance(contender, ScoreTable) for contender in self.contenders)
        return links <= _SMALL_LINKS and height * width <= _SMALL_PAIRS and not reads_files

    def _run_at_once(self, stages: dict[Contender, Stage], missing: dict[int, list[Contender]]) -> list[Run]:
        given: Lazy[Given] | None = None
        if self.given:
            test, negatives, pairs, unknown = self.given
            given = task(_assemble_given, test.whole(), negatives and negatives.whole(), pairs, unknown)
        splits: list[Lazy[list[Run]]] = []
        for repeat, some in missing.items():
            made = task(_evaluate_split, self.network.in_one_piece, given, tuple(some), self.protocol, repeat)
            kept = [
                stage.keep(repeat, made.item(some.index(one))) if one in some else stage.load(repeat)
                for one, stage in stages.items()
            ]
            splits.append(task(list, kept, name="gather-split"))
        return [run for found in compute(splits, "splits") for run in found]

    def _run_in_turn(self, stages: dict[Contender, Stage], missing: dict[int, list[Contender]]) -> list[Run]:
        runs: list[Run] = []
        with progress("splits", len(missing), "split") as advance, quietly():
            for repeat, some in missing.items():
                fresh = _run_split(self.network, self.given, some, self.protocol, repeat)
                runs += [stage.recall(repeat, next, fresh) for stage in stages.values()]
                advance(1)
        return runs

    def run(self) -> Evaluation:
        if self.save_splits is not None:
            self._save_splits(self.save_splits)
        stages, repeats = {one: self._stage_of(one) for one in self.contenders}, self.protocol.repeats
        missing = {
            repeat: [one for one, stage in stages.items() if not stage.has(repeat)]
            for repeat in range(1, repeats + 1)
        }
        unfinished = sum(map(bool, missing.values()))
        if (to_do := sum(map(len, missing.values()))) < len(stages) * repeats:
            note(
                f"resuming: {repeats - unfinished} of {repeats} splits are finished, "
                f"and {to_do} fits are left"
            )
        at_once = self._has_small_splits() and unfinished >= current().slots()
        with journal.timed("evaluating"):
            runs = (self._run_at_once if at_once else self._run_in_turn)(stages, missing)
        evaluation = Evaluation(self.network.describe(), self.protocol, runs)
        if journal.entries.get() is not None:  # a verdict imports SciPy's statistics, which is slow
            facts: dict[str, Any] = {
                "protocol": evaluation.describe_protocol(),
                "verdict": str(evaluation.verdict()),
            }
            journal.add("evaluations", facts | {"methods": evaluation.ranking()})
        return evaluation
