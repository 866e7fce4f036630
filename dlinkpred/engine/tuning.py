"""Settings of the whole process that speed up tasks. They hold only while one of our tasks runs.

The process may be the user's own program, or a worker that other people's jobs use too.
"""

import ctypes
import functools
import os
import platform
import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from threadpoolctl import LibController, OpenBLASController, ThreadpoolController

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3
_DASKS_THRESHOLDS = 64 << 10, 128 << 10
_OUR_THRESHOLDS = 32 << 20, 4 << 20


@functools.lru_cache(maxsize=1)
def _blas_libraries(loaded_modules: int) -> list[LibController]:
    """The search takes milliseconds, and only a new import can bring a new BLAS."""
    return ThreadpoolController().select(user_api="blas").lib_controllers


def _is_set_per_thread(blas: LibController) -> bool:
    return blas.internal_api == "mkl" or (
        blas.internal_api == "openblas" and blas.threading_layer == "openmp"
    )


def _set_threads(blas: LibController, count: int) -> None:
    blas.set_num_threads(count)
    OpenBLASController.clear_controlling_thread()  # else no other thread could put the count back


@functools.cache
def _has_dasks_thresholds() -> bool:
    """glibc cannot be asked for its thresholds, so only known ones can be put back. A user's own stand."""
    return (
        os.environ.get("MALLOC_TRIM_THRESHOLD_") == str(_DASKS_THRESHOLDS[0])
        and os.environ.keys().isdisjoint({"MALLOC_MMAP_THRESHOLD_", "GLIBC_TUNABLES"})
        and platform.libc_ver()[0] == "glibc"
    )


def _set_thresholds(trim: int, mmap: int) -> None:
    mallopt = ctypes.CDLL(None).mallopt
    mallopt(_M_TRIM_THRESHOLD, trim)
    mallopt(_M_MMAP_THRESHOLD, mmap)


class _Tuning:
    """The first task to start applies the settings, and the last one to end puts back what was there."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._running = 0
        self._undo = ExitStack()

    def _start(self, undo_in_thread: ExitStack) -> None:
        self._running += 1
        undo_in_thread.callback(self._end)
        # Dask brings the parallelism, so each BLAS call gets one thread.
        for blas in _blas_libraries(len(sys.modules)):
            if (count := blas.num_threads) != 1:
                _set_threads(blas, 1)
                undo = undo_in_thread if _is_set_per_thread(blas) else self._undo
                undo.callback(_set_threads, blas, count)
        # Under Dask's thresholds every array faults its pages in anew, which costs a fifth of a job.
        if self._running == 1 and _has_dasks_thresholds():
            _set_thresholds(*_OUR_THRESHOLDS)
            self._undo.callback(_set_thresholds, *_DASKS_THRESHOLDS)

    def _end(self) -> None:
        with self._lock:
            self._running -= 1
            if not self._running:
                self._undo.close()

    @contextmanager
    def applied(self) -> Iterator[None]:
        with ExitStack() as undo_in_thread:
            with self._lock:
                self._start(undo_in_thread)
            yield


tuned_process = _Tuning().applied
