"""Runs a source to its end, for tests to look at."""

from collections import Counter
from dataclasses import dataclass

from dlinkpred.engine.execution import compute
from dlinkpred.io.pieces import map_pieces
from dlinkpred.io.readers import PairOptions, Source, open_source
from dlinkpred.options.reading import ReadOptions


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
        return "; ".join([*self.source.ignored(self.source.kind), *self.source.notes])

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
