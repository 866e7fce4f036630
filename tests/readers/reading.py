"""Runs a source to its end, for tests to look at."""

from collections import Counter
from dataclasses import dataclass

from dlinkpred.io.readers import ReadOptions, Source, open_source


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
        return "; ".join(self.source.notes)

    def nodes(self, side="source"):
        table = getattr(self.source, f"{side}_nodes")
        return [] if table is None else table["id"].to_pylist()


def drain(source):
    parts = [piece() for piece in source.pieces]
    rows = [row for part in parts for row in part.table.to_pylist()]
    return Content(source, rows, sum((part.dropped for part in parts), Counter()), len(parts))


def read(data, **options):
    return drain(open_source(data, ReadOptions(**options)))
