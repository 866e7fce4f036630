"""Looks at the state of a process. Workers import this too."""

import ctypes

import numpy as np
from threadpoolctl import threadpool_info


def blas_threads():
    return {library["num_threads"] for library in threadpool_info() if library["user_api"] == "blas"}


class _MallocInfo(ctypes.Structure):
    _fields_ = [
        ("before", ctypes.c_size_t * 3),
        ("mapped_chunks", ctypes.c_size_t),
        ("after", ctypes.c_size_t * 6),
    ]


def maps_small_arrays(count=100):
    """Whether glibc gives arrays of 3 MB mappings of their own. Many, since holes in the heap come first."""
    mallinfo = ctypes.CDLL(None).mallinfo2
    mallinfo.restype = _MallocInfo
    before = mallinfo().mapped_chunks
    arrays = [np.empty(3 << 20, np.uint8) for _ in range(count)]
    return mallinfo().mapped_chunks - before > len(arrays) // 4


def without_openmp(folder):
    """A place on the path where importing LightGBM fails as it does without OpenMP."""
    (folder / "lightgbm.py").write_text("raise OSError('libgomp.so.1: cannot open shared object file')")
    return folder
