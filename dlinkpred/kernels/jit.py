"""How kernels are compiled."""

import logging
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numba
import numpy as np
from numba.core import event

from dlinkpred.kernels.caching import KernelCache

Pointer = Any
"""The address of an array's element, from `machine.at`. The caller keeps the array alive."""
CSR = tuple[np.ndarray, np.ndarray]
"""A sparse 0/1 matrix: where each row starts, and the rows' sorted columns."""

_SECONDS_BETWEEN_LINES = 3
_OPTIONS = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}


def kernel(function: Callable[..., Any]) -> Any:
    """A function that Python calls. It releases the GIL, and is cached on disk wherever that is possible."""
    compiled = numba.njit(**_OPTIONS)(function)
    with suppress(RuntimeError):  # neither the install folder nor the user's cache is writable
        compiled._cache = KernelCache(function)
    return compiled


helper: Any = numba.njit(no_cpython_wrapper=True, **_OPTIONS)
"""A function that only kernels call."""

inlined: Any = numba.njit(no_cpython_wrapper=True, forceinline=True, **_OPTIONS)
"""A helper that is copied into its callers, which fixes its constant arguments."""


class _CompileNotice(event.Listener):
    """Says that the wait is for the compiler, and every few seconds how far that has come."""

    def __init__(self) -> None:
        self._count, self._next_line = 0, 0.0

    def on_start(self, started: event.Event) -> None:
        if not started.data["dispatcher"].py_func.__module__.startswith(__package__):
            return
        if time.monotonic() >= self._next_line:
            self._next_line = time.monotonic() + _SECONDS_BETWEEN_LINES
            rest = f": {self._count} done" if self._count else " for this machine; later runs reuse them"
            logging.getLogger("dlinkpred").info(f"compiling kernels{rest}")
        self._count += 1

    def on_end(self, ended: event.Event) -> None:
        pass


event.register("numba:compile", _CompileNotice())
