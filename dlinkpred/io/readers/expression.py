"""The conditions that pick rows: parsed by sqlglot, evaluated by Arrow, never run as code."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import lru_cache, reduce
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import sqlglot
from sqlglot import exp

from dlinkpred.errors import InputError, option
from dlinkpred.graph import arrow
from dlinkpred.io.readers.columns import column_number, require_column
from dlinkpred.io.readers.problems import RowError, excerpt
from dlinkpred.io.readers.values import as_numbers, as_seconds, as_truths, holds_dates, holds_numbers, present
from dlinkpred.io.readers.vocabulary import is_date

Columns = Mapping[int, pa.ChunkedArray]

_COMPARISONS = {
    exp.EQ: "equal",
    exp.NEQ: "not_equal",
    exp.LT: "less",
    exp.LTE: "less_equal",
    exp.GT: "greater",
    exp.GTE: "greater_equal",
}
_CONVERSIONS: dict[str, Callable[..., pa.ChunkedArray]] = {
    "number": as_numbers,
    "time": as_seconds,
    "truth": as_truths,
}


class Condition:
    """Holds only tuples and strings, so it pickles small."""

    def __init__(self, text: str, option_name: str, place: str, names: Sequence[str]) -> None:
        self.columns: set[int] = set()
        self.text, self._option, self._place, self._names = text, option_name, place, tuple(names)
        try:
            statements = sqlglot.tokenize(text)
            if not statements:
                raise self._refusal("is empty")
            self._tree = self._test(sqlglot.condition(text))
        except sqlglot.errors.SqlglotError, RecursionError:
            raise self._refusal("cannot be parsed") from None

    def holds(self, columns: Columns) -> pa.ChunkedArray:
        """As in SQL, a comparison with a missing value does not hold."""
        try:
            result = self._evaluate(self._tree, columns)
        except pa.ArrowInvalid, pa.ArrowNotImplementedError, pa.ArrowTypeError:
            raise self._refusal(f"does not suit the types of the columns of {self._place}") from None
        except RowError as error:
            raise RowError(error.row, f"{error.cause} by {option(self._option)}") from None
        return pc.and_kleene(result, pc.is_valid(result))

    def _refusal(self, cause: str) -> InputError:
        return InputError(
            f"{option(self._option)} {excerpt(self.text)} {cause}; compare columns as in "
            "\"rating >= 4 AND kind IN ('a', 'b') AND note IS NOT NULL\""
        )

    def _test(self, node: Any) -> tuple:
        node = node.unnest()
        if node.args.get("negate"):
            node.set("negate", None)
            return ("not", self._test(node))
        if isinstance(node, exp.And | exp.Or):
            return (node.key, *map(self._test, node.flatten()))
        if isinstance(node, exp.Not):
            return ("not", self._test(node.this))
        if type(node) in _COMPARISONS:
            return self._comparison(_COMPARISONS[type(node)], node.this, node.expression)
        if isinstance(node, exp.In) and node.expressions:
            return ("or", *(self._comparison("equal", node.this, value) for value in node.expressions))
        if isinstance(node, exp.Between):
            low = self._comparison("greater_equal", node.this, node.args["low"])
            return ("and", low, self._comparison("less_equal", node.this, node.args["high"]))
        if isinstance(node, exp.Is) and isinstance(node.expression, exp.Null):
            return ("missing", self._column(node.this))
        if isinstance(node, exp.Like | exp.ILike) and node.expression.is_string:
            return ("like", self._column(node.this), node.expression.name, isinstance(node, exp.ILike))
        if isinstance(node, exp.Column):
            return self._comparison("equal", node, exp.true())
        raise self._refusal(f"holds {excerpt(node.sql())}, which is not supported")

    def _comparison(self, function: str, left: Any, right: Any) -> tuple:
        operands = [self._operand(left), self._operand(right)]
        kinds = {kind for kind, _ in operands}
        if "column" not in kinds:
            raise self._refusal("compares no column (one without a name is column1, column2 and so on)")
        return ("compare", function, (kinds - {"column"} or kinds).pop(), *operands)

    def _operand(self, node: Any) -> tuple[str, Any]:
        node = node.unnest()
        if isinstance(node, exp.Boolean):
            return "truth", str(node.this)
        if (
            isinstance(node, exp.Cast)
            and node.this.is_string
            and node.to.is_type(*exp.DataType.TEMPORAL_TYPES)
        ):
            return "time", self._seconds(node.this.name)
        if node.is_string:
            return ("time", self._seconds(node.name)) if is_date(node.name) else ("text", node.name)
        if node.is_number:
            return "number", node.sql()
        return "column", self._column(node)

    def _seconds(self, date: str) -> str:
        try:
            return repr(as_seconds(arrow.strings([date]), "it")[0].as_py())
        except RowError as error:
            raise InputError(f"{option(self._option)}: {error.cause}") from None

    def _column(self, node: Any) -> int:
        if isinstance(node, exp.Null):
            raise self._refusal("compares with NULL, which needs IS NULL or IS NOT NULL")
        if not isinstance(node, exp.Column):
            raise self._refusal(f"holds {excerpt(node.sql())}, which is not supported")
        name = ".".join(part.name for part in node.parts)
        try:
            index = require_column(self._place, self._names, name, self._option)
        except InputError as error:
            raise InputError(f"{error}; text goes in 'single quotes'") from None
        self.columns.add(index)
        return index

    def _evaluate(self, tree: tuple, columns: Columns) -> pa.ChunkedArray:
        operation, *parts = tree
        if operation in ("and", "or"):
            connect = pc.and_kleene if operation == "and" else pc.or_kleene
            return reduce(connect, (self._evaluate(part, columns) for part in parts))
        if operation == "not":
            return pc.invert(self._evaluate(parts[0], columns))
        if operation == "missing":
            return pc.is_null(present(columns[parts[0]]))
        if operation == "like":
            return pc.match_like(present(arrow.as_text(columns[parts[0]])), parts[1], ignore_case=parts[2])
        return self._compare(columns, *parts)

    def _compare(self, columns: Columns, function: str, kind: str, *operands: tuple) -> pa.ChunkedArray:
        values = {index: present(columns[index]) for role, index in operands if role == "column"}
        is_equality = function in ("equal", "not_equal")
        if kind == "column" and any(map(holds_dates, values.values())):
            kind = "time"
        elif kind == "column":
            all_text = all(map(arrow.is_text, values.values()))
            kind = "text" if all_text and is_equality else "number"
        elif kind == "text" and not is_equality:
            self._refuse_text_order(values)
        if kind != "text":
            values = {
                index: _CONVERSIONS[kind](column, self._names[index]) for index, column in values.items()
            }
        elif any(value == "" for _, value in operands):
            values = {index: arrow.as_text(column) for index, column in values.items()}
        else:
            values = {
                index: c if holds_numbers(c) else present(arrow.as_text(c)) for index, c in values.items()
            }
        column_type = next(iter(values.values())).type
        sides = [
            values[value] if role == "column" else _constant(value, column_type) for role, value in operands
        ]
        if any(pa.types.is_floating(side.type) for side in sides):
            sides = [side.cast(pa.float64(), safe=False) for side in sides]
        return pc.call_function(function, sides)

    def _refuse_text_order(self, values: Columns) -> None:
        """As text, 10 comes before 9."""
        for index, column in values.items():
            if holds_numbers(column) or holds_dates(column):
                raise InputError(
                    f"{option(self._option)} compares text with {self._names[index]}, which holds numbers or "
                    "dates; write a number without quotes, and a date in full, as '2024-01-31'"
                )


def rules_out(text: str, partition: Sequence[tuple[str, str]]) -> bool:
    """Whether no row can meet the condition, given the values that some columns have in every row."""
    names = [name for name, _ in partition]
    columns = {
        index: pa.chunked_array([arrow.strings([value])]) for index, (_, value) in enumerate(partition)
    }
    for part in _conjuncts(text):
        # One that needs other columns, or has a fault, is left to the rows.
        with suppress(InputError, RowError):
            if not Condition(part, "where", "", names).holds(columns)[0].as_py():
                return True
    return False


@lru_cache(maxsize=1)
def _conjuncts(text: str) -> list[str]:
    with suppress(sqlglot.errors.SqlglotError, RecursionError):
        tree = sqlglot.condition(text).unnest()
        parts = tree.flatten() if isinstance(tree, exp.And) else [tree]
        # A column's number counts from the file's own first column.
        return [
            part.sql() for part in parts if not any(column_number(c.name) for c in part.find_all(exp.Column))
        ]
    return []


def _constant(text: str, column_type: pa.DataType) -> pa.Scalar:
    """In the column's type where it fits, so that long integers and 32-bit floats compare right."""
    try:
        return arrow.strings([text]).cast(column_type)[0]
    except pa.ArrowInvalid:
        return arrow.strings([text]).cast(pa.float64())[0]
