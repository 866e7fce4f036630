"""How an evaluation gets its training and test links."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from dlinkpred.engine.execution import compute
from dlinkpred.engine.lazy import task
from dlinkpred.engine.progress import note
from dlinkpred.engine.seeds import derive_seed
from dlinkpred.errors import InputError
from dlinkpred.graph.blocks import Block
from dlinkpred.graph.links import Links
from dlinkpred.graph.network import Network
from dlinkpred.io.pairs import open_pairs_of, read_links
from dlinkpred.io.reading import name_of
from dlinkpred.metrics.splits import Split, hide_keeping_connected, hide_random
from dlinkpred.options.testing import DEFAULT_REPEATS, DEFAULT_TEST_FRACTION, Testing


@dataclass(frozen=True)
class Protocol:
    repeats: int
    test_fraction: float | None
    """None when the test links are given."""
    k: int
    seed: int
    max_pairs: int
    keep_connected: bool

    @staticmethod
    def of(options: Testing) -> Protocol:
        is_random = options.test is None
        repeats = options.repeats or (DEFAULT_REPEATS if is_random else 1)
        fraction = (options.test_fraction or DEFAULT_TEST_FRACTION) if is_random else None
        return Protocol(repeats, fraction, options.k, options.seed, options.max_pairs, options.keep_connected)

    def split(self, network: Network, repeat: int) -> Split:
        assert self.test_fraction
        draw = hide_keeping_connected if self.keep_connected else hide_random
        return draw(network, self.test_fraction, derive_seed(self.seed, "split", repeat))

    def check(self, network: Network) -> None:
        if self.test_fraction and max(1, round(self.test_fraction * network.n_links)) >= network.n_links:
            raise InputError(
                f"hiding {self.test_fraction:g} of {network.n_links} links leaves none to train on"
            )
        if self.keep_connected:
            self.split(network, 1)  # every repeat has as many links to spare as the first


def read_test_links(
    network: Network, test: Any, where: str | None, positive: str | None
) -> tuple[Links | None, Links | None]:
    """The new links of a later or fuller network, if one is given; and the known absent links."""
    if test is None:
        return None, network.absent

    def pairs(linked: bool) -> tuple[Links, int]:
        return read_links(
            open_pairs_of(network, test, where=where, links=True, positive=positive), network, linked
        )

    listed, unknown = pairs(True)
    new = listed.without(network.links).persist()
    count, known = (
        links // (2 if network.symmetric else 1) for links in (new.count(), listed.count() - new.count())
    )
    facts = f"{known:,} already in training ignored, {unknown:,} rows with unknown nodes left out"
    if not count:
        raise InputError(f"{name_of(test)} has no new link between the network's nodes ({facts})")
    note(f"read {name_of(test)}: {count:,} test links; {facts}")
    if not positive:
        return new, network.absent and network.absent.without(new).persist()
    absent = pairs(False)[0].without(listed).without(network.links).persist()
    return new, absent if absent.count() else None


def _count_cold(test: Block, source_degrees: np.ndarray, target_degrees: np.ndarray) -> tuple[int, int]:
    is_cold = (source_degrees[test.rows() - test.first] == 0) | (target_degrees[test.indices] == 0)
    return int(is_cold.sum()), len(is_cold)


def count_test_links(training: Network, test: Links) -> tuple[int, int]:
    """The test links that touch a node without training links, and all of them."""
    spans = zip(test.blocks, test.bounds, test.bounds[1:])
    degrees = training.source_degrees, training.target_degrees
    counts = compute(
        [task(_count_cold, block, degrees[0][first:stop], degrees[1]) for block, first, stop in spans]
    )
    cold, total = (sum(part) // (2 if training.symmetric else 1) for part in zip(*counts))
    return cold, total
