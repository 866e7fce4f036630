"""Results kept in the workdir under a hash of all that they depend on.

Files land in one step and equal keys mean equal content, so jobs can share a workdir without locks.
"""

from collections.abc import Callable
from functools import cached_property
from typing import Any

from dlinkpred import storage
from dlinkpred.engine import bundle
from dlinkpred.engine.execution import compute, current_workdir, persist
from dlinkpred.engine.lazy import Lazy, task
from dlinkpred.engine.progress import note
from dlinkpred.engine.seeds import digest
from dlinkpred.errors import RunError
from dlinkpred.version import __version__

_IN_USE = "resumed-from"
"""Marks a stage that some job may read again, after it loses a worker. No twin may discard it."""


def _write_checkpoint(url: str, value: object) -> None:
    try:
        bundle.save(url, value)
    except storage.WriteError as error:
        # A twin job that is further on has just discarded the folder.
        if not isinstance(error.__cause__, FileNotFoundError | FileExistsError):
            raise


def _make_checkpoint[T](url: str, make: Callable[..., T], *arguments: Any) -> T:
    _write_checkpoint(url, value := make(*arguments))
    return value


def _verify_checkpoint(url: str) -> bool:
    try:
        bundle.verify(storage.read_bytes(url))
    except bundle.Damaged, FileNotFoundError:
        return False
    return True


def _load_checkpoint(url: str, classes: tuple[type, ...] = ()) -> Any:
    """Receiving `classes` makes a fresh worker import them; the file gives only their names."""
    try:
        return bundle.load(storage.read_bytes(url))
    except bundle.Damaged, FileNotFoundError:
        storage.tidy(url)
        raise RunError(f"checkpoint {storage.shown(url)} was damaged or gone; run the job again") from None


class Stage:
    """The numbered results of one stage of a job. Without a workdir it keeps nothing."""

    def __init__(self, name: str, depends_on: Callable[[], object] | None) -> None:
        """`depends_on` gives everything that decides the results; it is called only if there is a workdir.

        If that cannot be told, it is None, and nothing is kept.
        """
        self.folder: str | None = None
        if depends_on and (workdir := current_workdir()):
            self.folder = f"{workdir}/{name}-{digest(__version__, depends_on())[:32]}"

    def _url(self, number: int) -> str:
        return f"{self.folder}/{number}.npz"

    @cached_property
    def _listed(self) -> list[str]:
        names = storage.entries(self.folder) if self.folder else []
        return [f"{self.folder}/{name}" for name in names if name.endswith(".npz")]

    @cached_property
    def _sound(self) -> set[str]:
        verdicts = compute([task(_verify_checkpoint, url) for url in self._listed]) if self._listed else []
        if damaged := verdicts.count(False):
            note(f"{damaged:,} of the checkpoints in {storage.shown(self.folder)} are damaged, and not used")
        return {url for url, is_sound in zip(self._listed, verdicts) if is_sound}

    def has(self, number: int) -> bool:
        return self._url(number) in self._sound

    def is_complete(self, count: int) -> bool:
        if len(self._listed) < count:
            return False
        _write_checkpoint(f"{self.folder}/{_IN_USE}", None)
        return all(map(self.has, range(count)))

    def load(self, number: int) -> Lazy[Any]:
        return task(_load_checkpoint, self._url(number), tuple(bundle.Bundle.types.values()))

    def keep[T](self, number: int, result: Lazy[T]) -> Lazy[T]:
        """A task in place of `result`: read from the workdir if it is there, else made and saved."""
        if self.has(number):
            return self.load(number)
        if not self.folder or result.function is None:
            return result
        # In the same task, or the worker would start its next long one before it saves.
        return task(_make_checkpoint, self._url(number), result.function, *result.arguments, name=result.name)

    def save_all(self, results: list[Lazy[Any]]) -> list[Lazy[Any]]:
        """With a workdir, makes and saves `results` now.

        The saving is no part of their recipe, so that a lost worker does not bring back discarded stages.
        """
        if self.folder:
            writes = [task(_write_checkpoint, self._url(at), result) for at, result in enumerate(results)]
            persist([*results, *writes])
        return results

    def recall[T](self, number: int, make: Callable[..., T], *arguments: Any) -> T:
        """Like `keep`, for a small result that the client makes."""
        if self.has(number):
            return _load_checkpoint(self._url(number))
        return _make_checkpoint(self._url(number), make, *arguments) if self.folder else make(*arguments)

    def discard(self) -> None:
        if self.folder and _IN_USE not in storage.entries(self.folder):
            storage.tidy(self.folder)
