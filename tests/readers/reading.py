"""Runs a source to its end, for tests to look at."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

import dlinkpred
from dlinkpred.engine.execution import compute
from dlinkpred.errors import InputError, option
from dlinkpred.io.pieces import map_pieces
from dlinkpred.io.readers import PairOptions, Source, open_source
from dlinkpred.options.reading import ReadOptions
from tests.networks import dense


@dataclass
class Content:
    source: Source
    rows: list[dict]
    dropped: Counter
    pieces: int

    @property
    def pairs(self):
        return [(row["source"], row["target"]) for row in self.rows]

    @property
    def notes(self):
        weights = ["weights ignored"] * bool(self.source.unused_weights)
        return "; ".join([*weights, *self.source.notes])

    def nodes(self, side="source"):
        table = getattr(self.source, f"{side}_nodes")
        return [] if table is None else table["id"].to_pylist()


def drain(source):
    parts = compute(map_pieces(source, lambda rows: rows))
    rows = [row for part in parts for row in part.table.to_pylist()]
    if any(part.weighted for part in parts):
        source.unused_weights = ("weight",)
    return Content(source, rows, sum((part.dropped for part in parts), Counter()), len(parts))


def open_pairs(data, columns, where=None, **options):
    return open_source(data, PairOptions(preferred=columns, where=where, **options))


def read(data, **options):
    return drain(open_source(data, ReadOptions(**options)))


def links_of(network):
    """The links under the user's ids; those without direction in both directions."""
    sources, targets = network.sources.values.to_pylist(), network.targets.values.to_pylist()
    return {(sources[row], targets[column]) for row, column in np.argwhere(dense(network.links))}


def both_ways(pairs):
    return {pair[::way] for pair in map(tuple, pairs) for way in (1, -1)}


def read_as_advised(data, truth, **options):
    """As a user who knows the `truth` of each option, but gives only those that a refusal asks for."""
    while True:
        try:
            return dlinkpred.read(data, **options)
        except InputError as error:
            message = str(error)
            # Columns are offered by example; any other value must be the very one that is advised.
            asked = {
                name: value
                for name, value in truth.items()
                if (f"`{name}=" if name in ("source", "target") else option(name, value)) in message
            }
            if asked.keys() <= options.keys():
                raise
            options |= asked
