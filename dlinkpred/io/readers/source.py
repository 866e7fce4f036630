"""What every reader gives to the code that builds a network."""

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

import pyarrow as pa

from dlinkpred.graph.network import Kind


@dataclass(frozen=True)
class ReadOptions:
    """How to read an input. A column is a name, in any letter case, or a number from 1."""

    format: str | None = None
    kind: Kind | None = None
    source: str | int | None = None
    target: str | int | None = None
    where: str | None = None
    positive: str | None = None
    source_label: str | int | None = None
    target_label: str | int | None = None
    header: bool | None = None
    """Whether the first row of a text file or a sheet names the columns; None leaves it to the rows."""


@dataclass
class Rows:
    """A bounded part of an input, in the input's order.

    The table has the string columns `source` and `target`, never null. It has `source_label` and
    `target_label` where there are labels, and the boolean `positive` where some rows are known absent links.
    """

    table: pa.Table
    dropped: Counter[str] = field(default_factory=Counter)
    """Rows left out, by a reason that reads well after a number: "filtered out", "without an id"."""


Piece = Callable[[], Rows]


@dataclass
class Source:
    """An opened input. Opening reads little: the pieces do the work, and can be iterated once."""

    pieces: Iterable[Piece]
    files: tuple[str, ...] = ()
    """Absolute paths or URLs of all that is read."""
    portable: bool = False
    """The pieces are small, picklable and independent: any process that sees `files` can run them."""
    kind: Kind | None = None
    """What the options or the format say; None leaves it to the ids."""
    columns: tuple[str, str] = ("source", "target")
    source_nodes: pa.Table | None = None
    """Nodes that the format lists, linked or not: the string column `id`, and perhaps `label`."""
    target_nodes: pa.Table | None = None
    notes: tuple[str, ...] = ()
    """Short phrases for the line that says what was read: "weights ignored", "direction ignored"."""
