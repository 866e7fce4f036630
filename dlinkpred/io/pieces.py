"""Turns the pieces of an opened input into tasks, wherever the input can be seen."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

from dlinkpred import storage
from dlinkpred.engine.execution import current, persist
from dlinkpred.engine.lazy import Lazy, literal, task
from dlinkpred.engine.progress import progress
from dlinkpred.errors import InputError
from dlinkpred.io.readers import LinkRows, Piece, Source
from dlinkpred.io.readers.source import DaskPiece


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

    def __init__(self, rows: LinkRows) -> None:
        self.rows = rows

    def __call__(self) -> LinkRows:
        return self.rows


def _batches[T](source: Source, function: Callable[..., T], *arguments: Any) -> Iterator[list[Lazy[T]]]:
    if source.portable and workers_see(source.files):
        yield [task(_read_piece, piece, function, *arguments) for piece in source.pieces]
    elif rows := _on_the_cluster(source):
        yield [task(function, part, *arguments) for part in rows]
    else:
        with progress("reading", None, "row") as advance:
            for piece in source.in_order or source.pieces:
                part = piece()
                advance(part.table.num_rows)
                yield [task(_read_piece, _Read(part), function, *arguments)]


def _on_the_cluster(source: Source) -> list[Lazy[LinkRows]]:
    """The parts of a Dask table or array, which its own graph makes on the workers and leaves there."""
    client, pieces = getattr(current(), "client", None), source.pieces
    if client is None or not isinstance(pieces, list) or not all(isinstance(p, DaskPiece) for p in pieces):
        return []
    parts = [literal(None, "rows") for _ in pieces]
    for part, future in zip(parts, client.compute([piece.delayed for piece in pieces])):
        part.settle(future=future)
    return parts


def _nothing(rows: LinkRows) -> None:
    return None


def piece_batches[T](source: Source, function: Callable[..., T], *arguments: Any) -> Iterator[list[Lazy[T]]]:
    """Tasks for `function(rows, *arguments)`, in order. Run and drop each batch before taking the next."""
    if source.in_order and source.portable and workers_see(source.files):
        try:  # the caller cannot take back what it has used, so the cuts are tried first
            persist(next(_batches(source, _nothing)))
        except InputError:
            source = replace(source, portable=False)
    return _batches(source, function, *arguments)


def map_pieces[T](source: Source, function: Callable[..., T], *arguments: Any) -> list[Lazy[T]]:
    """The results of `function(rows, *arguments)`, in order, where they were made."""
    try:
        batches = _batches(source, function, *arguments)
        return [part for batch in batches for part in persist(batch, "reading" if len(batch) > 1 else None)]
    except InputError:
        if not (source.in_order and source.portable and workers_see(source.files)):
            raise
    # A cut may have fallen inside quotes. Any other fault comes up again.
    return map_pieces(replace(source, portable=False), function, *arguments)
