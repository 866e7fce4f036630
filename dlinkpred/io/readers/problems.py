"""How a fault in an input becomes one message."""

from collections.abc import Iterator
from contextlib import contextmanager

from dlinkpred.errors import InputError, option


class RowError(Exception):
    """A fault in a row or line, counted from 0 within a piece. Its reader knows where that is in the file."""

    def __init__(self, row: int, cause: str) -> None:
        super().__init__(row, cause)
        self.row = row
        self.cause = cause


def excerpt(text: str) -> str:
    return repr(text if len(text) <= 40 else text[:40] + "…")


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
