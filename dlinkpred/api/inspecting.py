"""`ingest` and `concepts`."""

from dataclasses import dataclass, replace
from typing import IO, Any

import pyarrow as pa

from dlinkpred import storage
from dlinkpred.api.settings import Outputs
from dlinkpred.bicliques import tables
from dlinkpred.bicliques.branches import Thresholds
from dlinkpred.bicliques.holes import DEFAULT_BUDGET, DEFAULT_RHO, search_within
from dlinkpred.bicliques.search import Search
from dlinkpred.engine.progress import note
from dlinkpred.graph.network import Network
from dlinkpred.io.output import collect, write_tables, write_text
from dlinkpred.io.reading import read
from dlinkpred.io.store import STORE, write_store


def ingest(input: Any, output: storage.Location, **options: Any) -> Network:
    """Read an input once and keep it as a store, which every command takes. `options` are those of `read`."""
    outputs = Outputs(folder=(output, STORE))
    outputs.check(input)
    network = read(input, **options)
    outputs.check_apart(*network.files)
    write_store(network, output)
    return network


@dataclass(frozen=True)
class Concepts:
    """The concepts of a network at some thresholds. The search runs when something is asked of it."""

    search: Search

    @property
    def thresholds(self) -> Thresholds:
        return self.search.asked

    def _finished(self) -> Search:
        if not self.search.is_complete:
            self.search.run()
        return self.search

    @property
    def count(self) -> int:
        return self._finished().concepts

    def write_text(self, file: IO[bytes]) -> None:
        write_text(file, "\t", tables.CONCEPTS, tables.concept_parts(self.search))

    def to_table(self) -> pa.Table:
        """All concepts on the client: `extent_size`, `intent_size`, and the ids in `extent` and `intent`."""
        return collect(tables.CONCEPTS, tables.concept_parts(self.search))

    def holes(self) -> pa.Table:
        """The non-links in the holes, at the default overlap if the search was given none."""
        if self.thresholds.rho is None:
            return Concepts(Search(self.search.network, replace(self.thresholds, rho=DEFAULT_RHO))).holes()
        return collect(tables.HOLES, tables.hole_parts(self._finished()))


def concepts(
    input: Any,
    output: storage.Location | None = None,
    *,
    min_extent: int | None = None,
    min_intent: int = 1,
    holes: storage.Location | None = None,
    rho: float | None = None,
    **options: Any,
) -> Concepts:
    """The maximal bicliques with at least `min_extent` sources and `min_intent` targets.

    Writes them to `output`, and their structural holes at overlap `rho` to `holes`. Without `min_extent`,
    a budget of search steps sets it. `options` are those of `read`.
    """
    if holes is not None and rho is None:
        rho = DEFAULT_RHO
    thresholds = Thresholds(1 if min_extent is None else min_extent, min_intent, rho)
    outputs = Outputs([output, holes])
    outputs.check(input)
    network = read(input, **options)
    outputs.check_apart(*network.files)
    if min_extent is None:
        found = Concepts(search_within(network, min_intent, rho, DEFAULT_BUDGET))
        note(f"the default budget allows {found.thresholds.describe()}")
    else:
        found = Concepts(Search(network, thresholds))
    if output is not None:
        write_tables(output, tables.CONCEPTS, tables.concept_parts(found.search))
    if holes is not None:
        write_tables(holes, tables.HOLES, tables.hole_parts(found._finished()))
    return found
