"""How a fault in an input becomes one message."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from dlinkpred.errors import InputError, option
from dlinkpred.text import format_table, printable


class RowError(Exception):
    """A fault in a row or line, counted from 0 within a piece. Its reader knows where that is in the file."""

    def __init__(self, row: int, cause: str) -> None:
        super().__init__(row, cause)
        self.row = row
        self.cause = cause


def excerpt(text: str) -> str:
    return repr(text if len(text) <= 40 else text[:40] + "…")


def first_rows(rows: Sequence[Sequence[str]]) -> str:
    """The corner of a table, to show in a message."""
    width = min(12, max(map(len, rows)))
    top, *below = ([cell[:32] for cell in [*row, *[""] * width][:width]] for row in rows[:4])
    return format_table(list(map(printable, top)), below)


@contextmanager
def parsing(name: str, format_name: str) -> Iterator[None]:
    """Around another library's parser: on damaged input they raise exceptions of every type."""
    try:
        yield
    except InputError:
        raise
    except Exception as error:
        cause = str(error).partition("\n")[0][:200].rstrip(".") or type(error).__name__
        raise InputError(
            f"{name} is not valid {format_name} ({cause}); if it has another format, give {option('format')}"
        ) from None
