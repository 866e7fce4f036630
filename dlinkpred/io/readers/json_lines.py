"""Tables of links with a JSON object on each line."""

import codecs
import json
from dataclasses import dataclass
from typing import Any

import pyarrow as pa
import pyarrow.json

from dlinkpred.graph import arrow
from dlinkpred.io.readers import limits
from dlinkpred.io.readers.files import InputFile
from dlinkpred.io.readers.problems import RowError
from dlinkpred.io.readers.side_plan import Plan, plan_table
from dlinkpred.io.readers.source import LinkRows, Source
from dlinkpred.io.readers.tables import python_column
from dlinkpred.io.readers.text_blocks import TextBlock, head_block, text_source
from dlinkpred.options.reading import ReadOptions


@dataclass(frozen=True)
class _Reader:
    schema: pa.Schema
    plan: Plan

    def __call__(self, block: TextBlock) -> LinkRows:
        with block.naming_lines():
            columns = self._columns(block)
            try:
                return self.plan.rows(columns)
            except RowError as error:
                raise RowError(list(_objects(block))[error.row], error.cause) from None

    def _columns(self, block: TextBlock) -> list[pa.ChunkedArray]:
        try:
            table = pyarrow.json.read_json(
                pa.BufferReader(block.content.removeprefix(codecs.BOM_UTF8)),
                pyarrow.json.ReadOptions(use_threads=False, block_size=limits.MAX_LINE_BYTES),
                pyarrow.json.ParseOptions(explicit_schema=self.schema, unexpected_field_behavior="ignore"),
            )
            table.validate(full=True)
            return table.columns
        except pa.ArrowException:  # a value of another type than at the top, or a fault whose line is wanted
            objects = _objects(block)
            return [_column(objects, name) for name in self.schema.names]


def open_json_lines(file: InputFile, options: ReadOptions) -> Source:
    top = head_block(file)
    with top.naming_lines():
        objects = _objects(top)
    names = list(dict.fromkeys(name for row in objects.values() for name in row))
    plan = plan_table(
        file.name, names, options, lambda at: _column(objects, names[at]), constants=file.partition
    )
    schema = pa.schema({names[index]: _column(objects, names[index]).type for index in plan.needed})
    text = text_source(file, _Reader(schema, plan), 0, limits.PIECE_BYTES, quoted=False)
    return plan.source(text.pieces, portable=text.portable, kind=options.kind)


def _objects(block: TextBlock) -> dict[int, dict[str, Any]]:
    """By the index of the line."""
    objects = {}
    for index, line in enumerate(block.lines()):
        if line.strip():
            try:
                objects[index] = json.loads(line)
            except ValueError, RecursionError:
                objects[index] = None
            if not isinstance(objects[index], dict):
                raise RowError(
                    index, "the line is not one whole JSON object; save the links as JSON lines or CSV"
                )
    return objects


def _column(objects: dict[int, dict[str, Any]], name: str) -> pa.ChunkedArray:
    values = [row.get(name) for row in objects.values()]
    return pa.chunked_array([python_column(values) if values else arrow.strings([])])
