"""What every reader gives to the code that builds a network."""

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any

import pyarrow as pa

from dlinkpred.graph.reading import Reading
from dlinkpred.options.reading import Kind, ReadOptions


@dataclass(frozen=True, kw_only=True)
class PairOptions(ReadOptions):
    """For a file of pairs that goes with an input."""

    preferred: tuple[str, str] = ("source", "target")
    links: bool = False
    """The pairs are taken as links, rather than asked about."""
    inherited: ReadOptions | None = None
    """The input's options for times, weights, types and absent links. Each holds if its columns are there."""
    where_option: str | None = "test_where"
    """The option by which a user can drop rows of these pairs, if there is one."""
    extra: tuple[str, ...] = ()
    """Columns to carry along as they are and under these names, if they are there."""
    is_node: Callable[[str], bool] | None = None
    """Whether the input has an id. A first row that holds one is no header."""

    def __post_init__(self) -> None:
        """Users never give these, so there is nothing to validate."""


@dataclass(frozen=True, kw_only=True)
class SideOptions(PairOptions):
    """For side information. The rows' sources are the nodes, and their targets what describes them."""

    preferred: tuple[str, str] = ("node", "other")
    links: bool = True
    node_column: str = "node"
    """The input's name for these nodes."""

    def __post_init__(self) -> None:
        """Users never give these either."""


def where_option(options: ReadOptions) -> str | None:
    return options.where_option if isinstance(options, PairOptions) else "where"


def keeps_every_row(options: ReadOptions) -> bool:
    return isinstance(options, PairOptions) and not options.links


@dataclass
class LinkRows:
    """A bounded part of an input, in the input's order.

    The table has the string columns `source` and `target`, never null. Where the options ask for them, it
    has `source_label` and `target_label`, `time` as `values.exact_times` gives it, the float32 `weight`, and
    `positive`, which is false for known absent links.
    """

    table: pa.Table
    dropped: Counter[str] = field(default_factory=Counter)
    """Rows left out, by a reason that reads well after a number: "filtered out", "without an id"."""
    unlinked: pa.Array | None = None
    """Sources that are named without any link."""
    weighted: bool = False
    """The links had weights, which could not be known before they were read."""
    others: pa.Table | None = None
    """The rows whose `type` is not the one to predict. Their times and weights may be missing."""

    def __sizeof__(self) -> int:
        return sum(table.nbytes for table in (self.table, self.others) if table is not None)


type Piece = Callable[[], LinkRows]


@dataclass(frozen=True)
class DaskPiece:
    """A piece that is a task of the user's own Dask graph."""

    delayed: Any

    def __call__(self) -> LinkRows:
        return self.delayed.compute()


@dataclass
class Source:
    """An opened input. Opening reads little: the pieces do the work, and can be iterated once."""

    pieces: Iterable[Piece]
    files: tuple[str, ...] = ()
    """Absolute paths or URLs of all that is read."""
    portable: bool = False
    """The pieces are small, picklable and independent: any process that sees `files` can run them."""
    in_order: Iterable[Piece] | None = None
    """The same rows from start to end, if `pieces` were cut at line breaks that may lie inside quotes."""
    kind: Kind | None = None
    """What the options or the format say; None leaves it to the ids."""
    columns: tuple[str, str] = ("source", "target")
    id_types: tuple[pa.DataType, pa.DataType] = (pa.string(), pa.string())
    """What the ids of each side were before they became text."""
    source_nodes: pa.Table | None = None
    """Nodes that the format lists, linked or not: the string column `id`, and perhaps `label`."""
    target_nodes: pa.Table | None = None
    keeps_order: bool = False
    """The nodes are numbered as they are listed, as a matrix's rows and columns are."""
    one_node_set: bool = False
    """The format says that an id is the same node at either end."""
    directed: bool = False
    """The format says that the links have a direction."""
    mirrored: bool = False
    """A link without direction is listed both ways, as in a matrix."""
    is_matrix: bool = False
    reading: Reading = field(default_factory=Reading)
    extra: tuple[str, ...] = ()
    """Those of `PairOptions.extra` that were found."""
    unused_weights: tuple[str, ...] = ()
    """The columns or attributes that evidently hold weights, and that no option names."""
    has_negative_weights: bool = False
    unused_times: tuple[str, ...] = ()
    doubt: tuple[int, str] | None = None
    """An error to give if there are this many rows, since the first is then their count and no link."""
    notes: tuple[str, ...] = ()
    """Short phrases for the line that says what was read: "read as a matrix"."""
