"""Keeps compiled kernels on disk, so that only a machine's first run waits for them."""

import functools
import hashlib
import logging
import pickle
import re
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from numba.core.caching import FunctionCache, IndexDataCacheFile
from numba.core.runtime import rtsys

_KERNELS = Path(__file__).parent
_IMPORT = re.compile(r"(?:from|import) dlinkpred\.kernels([\w.]*)(?: import (\([^)]*\)|.*))?")


@functools.cache
def _imported_kernel_files(file: Path) -> set[Path]:
    """By a pattern, since parsing every file would slow each start."""
    candidates = []
    for module, names in _IMPORT.findall(file.read_text("utf-8")):
        place = _KERNELS.joinpath(*module.split("."))
        candidates += [place, *(place / name for name in re.findall(r"\w+", names))]
    return set(filter(Path.is_file, (place.with_suffix(".py") for place in candidates)))


@functools.cache
def sources_digest(file: Path) -> str:
    """A hash of a file, and of the kernel files that it imports, directly or through others."""
    files, pending = set(), [file]
    while pending:
        files.add(current := pending.pop())
        pending += _imported_kernel_files(current) - files
    return hashlib.sha256(b"".join(path.read_bytes() for path in sorted(files))).hexdigest()


@functools.cache
def _say_not_cached(folder: str, reason: str) -> None:
    logging.getLogger("dlinkpred").info(
        f"cannot keep compiled kernels in {folder} ({reason}); NUMBA_CACHE_DIR can name another folder"
    )


class KernelCache(FunctionCache):
    """numba's cache, with files of their own for each processor, signature and state of the sources.

    numba numbers all variants of a function in one index, so two processes that compile at once can
    end up with each other's code. It also misses a change to a helper in another file.
    """

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        self._sources = sources_digest(Path(function.__code__.co_filename))

    def _choose_files(self, signature: Any, codegen: Any) -> None:
        variant = repr((signature, codegen.magic_tuple(), self._sources))
        name = f"{self._impl.filename_base}.{hashlib.sha256(variant.encode()).hexdigest()[:16]}"
        self._cache_file = IndexDataCacheFile(self.cache_path, name, self._sources)

    def load_overload(self, signature: Any, context: Any) -> Any:
        self._choose_files(signature, context.codegen())
        # numba would first import all of its compiler, which is a third of a short run. Compiled code
        # needs only the runtime.
        rtsys.initialize(context)
        try:
            return self._load_overload(signature, context)
        except OSError, EOFError, pickle.UnpicklingError:
            with suppress(OSError):
                self.flush()
            return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        self._choose_files(signature, compiled.codegen)
        try:
            super().save_overload(signature, compiled)
        except (OSError, EOFError, pickle.UnpicklingError) as error:
            _say_not_cached(self.cache_path, getattr(error, "strerror", None) or "a file is damaged")
