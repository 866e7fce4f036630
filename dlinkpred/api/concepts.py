"""`concepts`."""

from dataclasses import dataclass, replace
from typing import IO

import pyarrow as pa

from dlinkpred.api.places import read_network
from dlinkpred.bicliques import tables
from dlinkpred.bicliques.branches import Thresholds
from dlinkpred.bicliques.holes import DEFAULT_BUDGET, DEFAULT_RHO, search_within
from dlinkpred.bicliques.search import Search
from dlinkpred.engine.progress import note
from dlinkpred.io.output import collect, report_counts, write_tables, write_text
from dlinkpred.options.commands import ConceptsOptions
from dlinkpred.options.signatures import takes
from dlinkpred.tabular import Tabular


@dataclass(frozen=True)
class Concepts(Tabular):
    """The concepts of a network at some thresholds. The search runs when something is asked of it.

    Attributes
    ----------
    thresholds : Thresholds
        The `min_extent`, `min_intent` and `rho` of the search.
    count : int
        The number of concepts.

    Examples
    --------
    >>> found = concepts([("ann", "tea"), ("ann", "jam"), ("bob", "tea")], min_extent=2)
    >>> found.to_table().to_pylist()
    [{'extent_size': 2, 'intent_size': 1, 'extent': ['ann', 'bob'], 'intent': ['tea']}]
    """

    search: Search

    @property
    def thresholds(self) -> Thresholds:
        return self.search.asked

    def __repr__(self) -> str:
        return f"<Concepts of {self.search.network.describe()}: {self.thresholds.describe()}>"

    def _finished(self) -> Search:
        if not self.search.is_complete:
            self.search.run()
        return self.search

    @property
    def count(self) -> int:
        return self._finished().concepts

    def write_text(self, file: IO[bytes]) -> None:
        """Write the concepts to an open binary file, separated by tabs."""
        schema = tables.concept_schema(self.search.network)
        report_counts(write_text(file, "\t", schema, tables.concept_parts(self.search)))

    def to_table(self) -> pa.Table:
        """All concepts on the client: `extent_size`, `intent_size`, and the ids in `extent` and `intent`."""
        return collect(tables.concept_schema(self.search.network), tables.concept_parts(self.search))

    def holes(self) -> pa.Table:
        """The non-links in the holes, at the default overlap if the search was given none."""
        if self.thresholds.rho is None:
            return Concepts(Search(self.search.network, replace(self.thresholds, rho=DEFAULT_RHO))).holes()
        return collect(tables.hole_schema(self.search.network), tables.hole_parts(self._finished()))


@takes(ConceptsOptions)
def concepts(options: ConceptsOptions) -> Concepts:
    """Find a network's maximal bicliques, and the structural holes between them.

    Returns
    -------
    Concepts
        Counts or lists them when asked.

    Examples
    --------
    >>> concepts([("ann", "tea"), ("ann", "jam"), ("bob", "tea")], min_extent=1).count
    2
    """
    rho = DEFAULT_RHO if options.holes is not None and options.rho is None else options.rho
    network = read_network(options)
    if options.min_extent is None:
        found = Concepts(search_within(network, options.min_intent, rho, DEFAULT_BUDGET))
        note(f"the default budget allows {found.thresholds.describe()}")
    else:
        found = Concepts(Search(network, Thresholds(options.min_extent, options.min_intent, rho)))
    if options.output is not None:
        write_tables(
            options.output, tables.concept_schema(found.search.network), tables.concept_parts(found.search)
        )
    if options.holes is not None:
        write_tables(
            options.holes, tables.hole_schema(found.search.network), tables.hole_parts(found._finished())
        )
    return found
