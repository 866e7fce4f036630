"""Turns the pieces of an opened input into tasks, wherever the input can be seen."""

from collections.abc import Callable, Iterator
from typing import Any, TypeVar

from dlinkpred import storage
from dlinkpred.engine.execution import current, persist
from dlinkpred.engine.lazy import Lazy, task
from dlinkpred.engine.progress import progress
from dlinkpred.io.readers import Piece, Rows, Source

T = TypeVar("T")


def _sizes_and_times(files: tuple[str, ...]) -> list[object]:
    found: list[object] = []
    for file in files:
        filesystem, path = storage.locate(file)
        try:
            info = filesystem.info(path)
        except Exception:  # each file system has its own errors
            return []
        found.append((info.get("size"), info.get("mtime"), info.get("ETag")))
    return found


def workers_see(files: tuple[str, ...]) -> bool:
    """Whether every worker finds these very files, and not others of the same name."""
    return current().agree(_sizes_and_times, files)


def _read_piece[T](piece: Piece, function: Callable[..., T], *arguments: Any) -> T:
    return function(piece(), *arguments)


class _Read:
    """A piece that the client has read. It travels inside its task, so it outlives any worker."""

    def __init__(self, rows: Rows) -> None:
        self.rows = rows

    def __call__(self) -> Rows:
        return self.rows


def piece_batches[T](source: Source, function: Callable[..., T], *arguments: Any) -> Iterator[list[Lazy[T]]]:
    """Tasks for `function(rows, *arguments)`, in order. Run and drop each batch before taking the next."""
    if source.portable and workers_see(source.files):
        yield [task(_read_piece, piece, function, *arguments) for piece in source.pieces]
        return
    with progress("reading", None, "row") as advance:
        for piece in source.pieces:
            rows = piece()
            advance(rows.table.num_rows)
            yield [task(_read_piece, _Read(rows), function, *arguments)]


def map_pieces[T](source: Source, function: Callable[..., T], *arguments: Any) -> list[Lazy[T]]:
    batches = piece_batches(source, function, *arguments)
    return [result for batch in batches for result in persist(batch, "reading" if len(batch) > 1 else None)]
