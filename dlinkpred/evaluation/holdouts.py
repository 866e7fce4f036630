"""One split of an evaluation: what the methods see, and what they are measured on."""

import dataclasses
import math
from dataclasses import dataclass

import numpy as np

from dlinkpred.engine.execution import compute
from dlinkpred.engine.lazy import Lazy, literal, task
from dlinkpred.engine.seeds import derive_seed
from dlinkpred.errors import InputError, option
from dlinkpred.evaluation.given import Given
from dlinkpred.evaluation.protocol import Protocol
from dlinkpred.graph import pruning
from dlinkpred.graph.blocks import Block
from dlinkpred.graph.links import Links
from dlinkpred.graph.network import Network
from dlinkpred.io.times import parse_time, show_time
from dlinkpred.metrics import splits
from dlinkpred.metrics.labelled import PAIR_METRICS, LabelledPairs


@dataclass(frozen=True)
class Holdout:
    training: Network
    test: Links
    negatives: Links | None = None
    """Known absent links that no method sees. Without them, every other candidate is a negative."""
    unranked: Links | None = None
    """Pairs beside the training links that `predict` would not rank."""
    sources: np.ndarray | None = None
    """If only some sources' pairs are measured."""
    pairs: Lazy[LabelledPairs] | None = None
    unknown: int = 0
    """Test links that were left out, since training knows nothing of one of their nodes."""
    cutoff: str = ""

    def count_test_links(self) -> tuple[int, int]:
        """Those that touch a node without training links, and all of them."""
        spans = zip(self.test.blocks, self.test.bounds, self.test.bounds[1:])
        sources, targets = self.training.source_degrees, self.training.target_degrees
        counts = compute(
            [task(_count_cold, block, sources[first:stop], targets) for block, first, stop in spans]
        )
        cold, total = (sum(part) // (1 + self.training.symmetric) for part in zip(*counts))
        return cold, total


def _count_cold(test: Block, source_degrees: np.ndarray, target_degrees: np.ndarray) -> tuple[int, int]:
    is_cold = (source_degrees[test.rows() - test.first] == 0) | (target_degrees[test.indices] == 0)
    return int(is_cold.sum()), len(is_cold)


def _without_evidence_of(training: Network, pairs: Links) -> Network:
    if not training.evidence:
        return training
    training = training.hiding(pairs.persist(), training.links)
    if training.absent and not training.absent.count():
        return dataclasses.replace(training, absent=None, absent_history=None)
    return training


def _given(network: Network, given: Given) -> Holdout:
    training = _without_evidence_of(network, given.test)
    if given.negatives:
        training = _without_evidence_of(training, given.negatives)
    return Holdout(training, given.test, given.negatives, pairs=given.pairs, unknown=given.unknown)


def _with_some_absent_hidden(network: Network, split: splits.Split, protocol: Protocol, seed: int) -> Holdout:
    training, test = split
    if not (negatives := training.absent):
        return Holdout(training, test)
    share = protocol.absent_fraction or protocol.test_fraction or 1 - training.n_links / network.n_links
    if share < 1:
        negatives = splits.hide_random(network.with_links(negatives), share, seed).test
    return Holdout(_without_evidence_of(training, negatives), test, negatives)


def _of_sources(block: Block, sources: np.ndarray) -> Block:
    return block.where(np.isin(block.rows(), sources))


def _new_nodes(network: Network, fraction: float, seed: int) -> Holdout:
    sources = splits.draw_nodes(network, fraction, seed)
    training, test = splits.hide_nodes(network, sources)
    negatives = network.absent and network.absent.without(training.absent or test)
    if negatives:
        training = _without_evidence_of(training, negatives)
    if network.kind == "directed":  # links to the new nodes are hidden too, but stand in others' lists
        test = test.map(_of_sources, literal(sources)).persist()
        negatives = negatives and negatives.map(_of_sources, literal(sources)).persist()
    return Holdout(training, test, negatives, sources=sources)


def _window(network: Network, protocol: Protocol, number: int) -> tuple[float, float]:
    """The first window is the latest, so that more repeats only add earlier ones."""
    if protocol.test_fraction is None:
        return parse_time(protocol.cutoff, network), math.inf
    start = splits.cutoff_for(network, number * protocol.test_fraction)
    return start, splits.cutoff_for(
        network, (number - 1) * protocol.test_fraction
    ) if number > 1 else math.inf


def _latest(network: Network, cutoff: float, until: float) -> Holdout:
    whole, all_tests = splits.hide_latest(network, cutoff, until)
    shown = show_time(cutoff, network)
    if not whole.n_links:
        raise InputError(f"no link is earlier than {shown}, so there is none to train on")
    nodes = splits.known_nodes(whole)

    def on_known_nodes(links: Links) -> Network:
        return pruning.with_nodes(whole.with_links(links), *nodes)

    test, negatives = on_known_nodes(all_tests), None
    if not test.n_links:
        raise InputError(f"no link from {shown} on joins two nodes that were known before then")
    if network.absent:
        later = splits.links_between(network.absent, cutoff, until)
        negatives = on_known_nodes(later.without(whole.absent) if whole.absent else later).links
    unknown = all_tests.count() // (1 + network.symmetric) - test.n_links
    return Holdout(pruning.with_nodes(whole, *nodes), test.links, negatives, unknown=unknown, cutoff=shown)


def _hide(network: Network, protocol: Protocol, number: int) -> Holdout:
    seed, fraction = derive_seed(protocol.seed, "split", number), protocol.test_fraction or 0.0
    if protocol.split == "time":
        return _latest(network, *_window(network, protocol, number))
    if protocol.split == "nodes":
        return _new_nodes(network, fraction, seed)
    if protocol.split == "last":
        split = splits.hide_last(network, 1, seed)
    else:
        draw = splits.hide_keeping_connected if protocol.keep_connected else splits.hide_random
        split = draw(network, fraction, seed)
    return _with_some_absent_hidden(network, split, protocol, derive_seed(seed, "absent"))


def make_holdout(network: Network, protocol: Protocol, given: Given | None, repeat: int) -> Holdout:
    number = protocol.split_number(repeat)
    holdout = _given(network, given) if given else _hide(network, protocol, number)
    if unranked := holdout.training.unranked():
        # A pair that was absent or otherwise linked before a cut-off would never have been proposed.
        test = holdout.test.without(unranked).persist()
        negatives = holdout.negatives and holdout.negatives.without(unranked).persist()
        holdout = dataclasses.replace(holdout, unranked=unranked, test=test, negatives=negatives)
    if not holdout.training.n_links or not holdout.test.count():
        lacking = "test" if holdout.training.n_links else "train"
        raise InputError(
            f"split {number} of {option('split', protocol.split)} leaves no link to {lacking} on"
        )
    if holdout.negatives and not holdout.negatives.count():
        raise InputError(
            f"split {number} hides no known absent link to measure against; "
            f"hide more, or keep only the links with {option('where')}"
        )
    return holdout


def check_metric(metric: str | None, given: Given | None) -> None:
    if metric in PAIR_METRICS and not (given and given.pairs):
        raise InputError(f"{metric} needs labelled pairs: a {option('test')} file with negatives")


def check_protocol(network: Network, protocol: Protocol, given: Given | None) -> None:
    """Refuse what can be told before the first fit."""
    check_metric(protocol.metric, given)
    if protocol.absent_fraction and not network.absent:
        raise InputError(f"{option('absent_fraction')} needs known absent links; see {option('positive')}")
    fraction, windows = protocol.test_fraction, protocol.splits if protocol.split == "time" else 1
    if fraction and max(1, round(windows * fraction * network.n_links)) >= network.n_links:
        times = f"{windows} windows of " * (windows > 1)
        raise InputError(f"hiding {times}{fraction:g} of {network.n_links} links leaves none to train on")
    if protocol.split == "time":
        network.require_times()
        for number in range(1, protocol.splits + 1):
            start, end = _window(network, protocol, number)
            if start == end:
                raise InputError(
                    f"over {fraction:g} of the links have the time {show_time(start, network)}, so a window "
                    f"would be empty; give {option('cutoff')}, or fewer {option('repeats')}"
                )
    if protocol.keep_connected or protocol.split in ("time", "last"):
        make_holdout(network, protocol, given, protocol.splits)
