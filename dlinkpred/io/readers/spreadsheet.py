"""Excel workbooks. A sheet becomes tab-separated text, so the rules for text hold for it too."""

import csv
import io
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from datetime import datetime
from typing import IO, Any

import openpyxl

from dlinkpred.errors import InputError
from dlinkpred.io.readers.files import InputFile, check_document_size
from dlinkpred.io.readers.header import trimmed
from dlinkpred.io.readers.problems import parsing

_MAX_SHEET_ROWS = 2**20


@dataclass(frozen=True)
class SheetText(InputFile):
    text: bytes = b""

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        yield io.BytesIO(self.text)


def first_sheet(file: InputFile) -> tuple[SheetText, tuple[str, ...]]:
    """The first visible sheet that holds a table, and a note if there are others."""
    content = io.BytesIO(file.content())
    with parsing(file.name, "xlsx"), warnings.catch_warnings(action="ignore"):
        check_document_size(
            file.name, sum(member.file_size for member in zipfile.ZipFile(content).infolist())
        )
        with closing(openpyxl.load_workbook(content, read_only=True, data_only=True)) as workbook:
            for sheet in workbook.worksheets:
                if sheet.sheet_state == "visible" and (text := _sheet_text(file.name, sheet)):
                    notes = (f"sheet {sheet.title!r} of {len(workbook.worksheets)}",) * (
                        len(workbook.worksheets) > 1
                    )
                    return SheetText(file.url, file.name, None, file.base_name, text=text), notes
    raise InputError(f"{file.name} has no sheet with two columns")


def _sheet_text(name: str, sheet: Any) -> bytes:
    sheet.reset_dimensions()  # the size that a sheet declares is often wrong
    rows, cells = [], 0
    for row in sheet.iter_rows():
        cells += len(row)
        check_document_size(name, 8 * cells)
        rows.append(trimmed([_cell_text(cell) for cell in row]))
        if len(rows) > _MAX_SHEET_ROWS:
            raise InputError(f"{name} has more rows than the {_MAX_SHEET_ROWS:,} that a sheet can hold")
    width = max(map(len, rows), default=0)
    if width < 2:
        return b""
    check_document_size(name, width * len(rows))
    text = io.StringIO()
    csv.writer(text, delimiter="\t").writerows([*row, *[""] * (width - len(row))] for row in rows)
    return text.getvalue().encode()


def _cell_text(cell: Any) -> str:
    """What the cell shows, on one line, so that line numbers are row numbers."""
    value = cell.value
    if value is None or cell.data_type == "e":
        return ""
    if isinstance(value, datetime):
        return str(value).removesuffix(" 00:00:00")
    if type(value) in (int, float) and value == int(value):
        digits = cell.number_format
        return str(int(value)).zfill(0 if digits.strip("0") else len(digits))
    return " ".join(str(value).splitlines()).strip()
