"""The conditions of --where and --positive: parsed by sqlglot, evaluated by Arrow, never run as code."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import reduce
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import sqlglot
from sqlglot import exp

from dlinkpred.errors import InputError
from dlinkpred.graph import arrow
from dlinkpred.io.readers.columns import require_column
from dlinkpred.io.readers.problems import RowError, excerpt

Columns = Mapping[int, pa.ChunkedArray]

_COMPARISONS = {
    exp.EQ: "equal",
    exp.NEQ: "not_equal",
    exp.LT: "less",
    exp.LTE: "less_equal",
    exp.GT: "greater",
    exp.GTE: "greater_equal",
}
_NUMBER = r"^[+-]?((\d+\.?\d*|\.\d+)([eE][+-]?\d+)?|(?i:inf))$"
# Three digits after a comma could be thousands, and are refused.
_DECIMAL_COMMA = r"^([+-]?\d+),(\d{1,2}|\d{4,})$"
_NO_NUMBER = r"(?i)^(na|n/a|#n/a|nan|null|none|\\N)$"
_TRUE, _FALSE = r"(?i)^(true|yes|1(\.0*)?)$", r"(?i)^(false|no|0(\.0*)?)$"


class Condition:
    """Holds only tuples and strings, so it pickles small."""

    def __init__(self, text: str, option: str, place: str, names: Sequence[str]) -> None:
        self.columns: set[int] = set()
        self._text, self._option, self._place, self._names = text, option, place, tuple(names)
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
        return pc.and_kleene(result, pc.is_valid(result))

    def _refusal(self, cause: str) -> InputError:
        return InputError(
            f"{self._option} {excerpt(self._text)} {cause}; compare columns as in "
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
        if node.is_string:
            return "text", node.name
        if node.is_number:
            return "number", node.sql()
        return "column", self._column(node)

    def _column(self, node: Any) -> int:
        if isinstance(node, exp.Null):
            raise self._refusal("compares with NULL, which needs IS NULL or IS NOT NULL")
        if not isinstance(node, exp.Column):
            raise self._refusal(f"holds {excerpt(node.sql())}, which is not supported")
        name = ".".join(part.name for part in node.parts)
        index = require_column(
            self._place, self._names, name, f"{self._option} (text goes in 'single quotes')"
        )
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
            return pc.is_null(_values(columns[parts[0]]))
        if operation == "like":
            return pc.match_like(_values(arrow.as_text(columns[parts[0]])), parts[1], ignore_case=parts[2])
        return self._compare(columns, *parts)

    def _compare(self, columns: Columns, function: str, kind: str, *operands: tuple) -> pa.ChunkedArray:
        values = {index: _values(columns[index]) for role, index in operands if role == "column"}
        if kind == "column":
            all_text = all(map(arrow.is_text, values.values()))
            any_text = any(map(arrow.is_text, values.values()))
            kind = "number" if any_text and not (all_text and function in ("equal", "not_equal")) else "text"
        if kind != "text":
            convert = self._numbers if kind == "number" else self._truths
            values = {index: convert(column, index) for index, column in values.items()}
        if kind == "text" and any(value == "" for _, value in operands):
            values = {index: arrow.as_text(column) for index, column in values.items()}
        column_type = next(iter(values.values())).type
        sides = [
            values[value] if role == "column" else _constant(value, column_type) for role, value in operands
        ]
        if any(pa.types.is_floating(side.type) for side in sides):
            sides = [side.cast(pa.float64(), safe=False) for side in sides]
        return pc.call_function(function, sides)

    def _numbers(self, column: pa.ChunkedArray, index: int) -> pa.ChunkedArray:
        if pa.types.is_boolean(column.type):
            return column.cast(pa.int64())
        if not arrow.is_text(column):
            return column
        # Whole numbers first: long ids do not survive as floats.
        for number_type in (pa.int64(), pa.float64()):
            with suppress(pa.ArrowInvalid):
                column[:100].cast(number_type)  # a cast that fails is slow, so let it fail early
                return arrow.decoded(column.cast(number_type))
        column = arrow.null_where(pc.match_substring_regex(column, _NO_NUMBER), column)
        column = pc.replace_substring_regex(column, _DECIMAL_COMMA, r"\1.\2")
        self._require(pc.match_substring_regex(column, _NUMBER), column, index, "a number")
        return column.cast(pa.float64())

    def _truths(self, column: pa.ChunkedArray, index: int) -> pa.ChunkedArray:
        text = column.cast(pa.string())
        true = pc.match_substring_regex(text, _TRUE)
        self._require(pc.or_(true, pc.match_substring_regex(text, _FALSE)), text, index, "true or false")
        return true

    def _require(self, valid: pa.ChunkedArray, column: pa.ChunkedArray, index: int, expected: str) -> None:
        if pc.all(valid).as_py() is False:
            row = arrow.first_true(pc.invert(valid))
            found = excerpt(column[row].as_py())
            raise RowError(
                row, f"{self._option} needs {expected} in {self._names[index]}, which holds {found}"
            )


def _values(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """An empty cell is a missing value."""
    column = arrow.decoded(column)
    if not arrow.is_text(column) and not pa.types.is_null(column.type):
        return column
    text = arrow.as_text(column)
    return arrow.null_where(pc.equal(text, arrow.string("")), text)


def _constant(text: str, column_type: pa.DataType) -> pa.Scalar:
    """In the column's type where it fits, so that dates, long integers and 32-bit floats compare right."""
    try:
        return arrow.strings([text]).cast(column_type)[0]
    except pa.ArrowInvalid:
        return arrow.strings([text]).cast(pa.float64())[0]
