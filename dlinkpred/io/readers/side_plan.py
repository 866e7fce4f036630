"""Tables of side information: rows of (node, other, weight), or one row for each node."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import Any, Literal

import pyarrow as pa
import pyarrow.compute as pc

from dlinkpred.errors import InputError
from dlinkpred.graph import arrow
from dlinkpred.io.readers import vocabulary
from dlinkpred.io.readers.columns import find_column
from dlinkpred.io.readers.ends import NESTED, Column
from dlinkpred.io.readers.plan import ColumnPlan, check_id_lengths
from dlinkpred.io.readers.source import LinkRows, Piece, SideOptions, Source
from dlinkpred.io.readers.values import as_truths, as_weights, present
from dlinkpred.options.reading import ReadOptions

type Sample = Callable[[int], pa.ChunkedArray]
type Plan = ColumnPlan | FeaturePlan


def plan_table(place: str, names: Sequence[str], options: ReadOptions, sample: Sample, **facts: Any) -> Plan:
    """A `ColumnPlan`, unless this is side information with a column for each attribute."""
    if not isinstance(options, SideOptions) or len(names) < 2:
        return ColumnPlan(place, names, options, sample, **facts)
    columns = [Column(index, name, sample) for index, name in enumerate(names)]
    first, second, *more = columns
    # Row numbers beside a column of ids; beside counts, they are the ids.
    if (
        more
        and first.is_index
        and first.numbers
        and not _is_measure(second)
        and not (second.numbers and more[2:])
    ):
        del columns[0]
    named = (find_column(names, name) for name in ("node", options.node_column) if not _is_end(name, names))
    node = next((column for at in named for column in columns if column.index == at), columns[0])
    rest = [column for column in columns if column is not node]
    if len(rest) > 1 and rest[0].index < node.index and rest[0].is_index:
        del rest[0]
    if vocabulary.is_nameless(node.name) and not all(number.is_integer() for number in node.numbers):
        raise InputError(
            f"the first column of {place} holds fractions; start each row with its node's id, "
            "or call that column `node` in a header if these are ids"
        )
    if len(rest) == 1 or _has_one_row_a_node(node, rest):
        _refuse_lists(place, rest)
    if _has_one_row_a_node(node, rest):
        return FeaturePlan(node, rest)
    others = [column for column in rest if column.name.casefold() == "other"]
    weights = [column for column in rest if column.last_word in vocabulary.WEIGHTS]
    is_plain = len(rest) == 1 or rest[1] in weights or (len(rest) == 2 and rest[1].numbers)
    if not others and is_plain and not _is_measure(rest[0]):
        others = rest[:1]
    if len(others := others or [column for column in rest if column.may_hold_ids]) != 1:
        raise InputError(
            f"cannot tell which columns of {place} hold the nodes and what describes them; name those "
            f"`node` and `other` in its header, which has {', '.join(name[:40] for name in names[:20])}"
        )
    numeric = [
        column for column in rest if column not in others and column.numbers and not column.holds_times
    ]
    weights = [column for column in weights if column not in others] or numeric * (len(numeric) == 1)
    ends = f"column{node.index + 1}", f"column{others[0].index + 1}"
    options = replace(options, preferred=ends, weight=weights[0].index + 1 if weights else None)
    return ColumnPlan(place, names, options, sample, surveys=False, **facts)


def _refuse_lists(place: str, columns: list[Column]) -> None:
    if name := next((column.name for column in columns if column.mostly(NESTED)), None):
        raise InputError(
            f"{place}: {name} holds lists; remove that column, or keep only it and the nodes, "
            "and give each value a row of its own, as `explode` does in pandas"
        )


def _is_end(name: str, names: Sequence[str]) -> bool:
    """In a table of `source` and `target`, those name its own two ends and not the network's sides."""
    return vocabulary.is_nameless(name) or (name == "target" and "source" in names)


def _is_measure(column: Column) -> bool:
    return bool(column.numbers) and (not column.may_hold_ids or column.distinct <= {0, 1})


def _feature_sort(column: Column) -> Literal["number", "truth", "text"]:
    if {value.casefold() for value in column.values} <= {"true", "false"} and column.values:
        return "truth"
    return "number" if column.numbers and not column.is_key else "text"


def _has_one_row_a_node(node: Column, rest: list[Column]) -> bool:
    if not node.is_unique or any(column.name.casefold() == "other" for column in rest):
        return False
    if len(rest) > 2 or _is_measure(rest[0]):
        return True
    is_weight = rest[-1].numbers and (rest[-1].last_word in vocabulary.WEIGHTS or not rest[-1].words)
    return len(rest) == 2 and not is_weight and not (rest[1].numbers and rest[0].shares(node) > 0.3)


class FeaturePlan:
    """A column of numbers is one attribute with values. Any other gives one for each value: `colour=red`."""

    def __init__(self, node: Column, features: list[Column]) -> None:
        self.ids = (node.index,)
        self.needed = sorted(column.index for column in (node, *features))
        self._node_name = node.name or "node"
        self._features = {column.index: (column.name, _feature_sort(column)) for column in features}

    def source(self, pieces: Iterable[Piece], **facts: Any) -> Source:
        return Source(pieces, columns=(self._node_name, "attribute"), is_matrix=True, **facts)

    def rows(self, needed: Sequence[pa.ChunkedArray], dropped: Counter[str] | None = None) -> LinkRows:
        """Raises RowError."""
        columns = dict(zip(self.needed, needed))
        nodes = arrow.as_text(columns[self.ids[0]])
        check_id_lengths(nodes)
        has_id, one = pc.not_equal(nodes, arrow.string("")), arrow.integers([1])[0].cast(pa.float32())
        tables = []
        for index, (name, sort) in self._features.items():
            if sort == "text":
                lists = pc.split_pattern(arrow.as_text(columns[index]), "|")
                owners, values = nodes.take(pc.list_parent_indices(lists)), present(pc.list_flatten(lists))
                others = pc.binary_join_element_wise(arrow.string(name), values, arrow.string("="))
                kept, weights = pc.is_valid(values), pa.repeat(one, len(owners))
            else:
                weights = as_weights(
                    as_truths(columns[index], name) if sort == "truth" else columns[index], name
                )
                owners, kept, others = (
                    nodes,
                    weights.cast(pa.bool_()),
                    pa.repeat(arrow.string(name), len(nodes)),
                )
            table = arrow.table({"source": owners, "target": others, "weight": weights})
            tables.append(table.filter(pc.and_(kept, pc.not_equal(owners, arrow.string("")))))
        return LinkRows(
            pa.concat_tables(tables), Counter(dropped), unlinked=arrow.whole(nodes.filter(has_id))
        )
