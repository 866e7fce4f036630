"""Vectors of four and of eight floats, and sparse rows whose values may all be one."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from dlinkpred.kernels.jit import inlined
from dlinkpred.kernels.machine import address, at
from dlinkpred.kernels.simd import Lanes, load_and_splat

Weighted = tuple[np.ndarray, np.ndarray, np.ndarray]
"""A sparse matrix as `indptr`, `indices` and values. A single value stands for all of them."""

load_four, splat_four = load_and_splat(Lanes(4))
load_eight, splat_eight = load_and_splat(Lanes(8))


@intrinsic
def load_eight_bytes(_: Any, memory: Any, offset: Any) -> Any:
    """Signed bytes as floats."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        place = address(context, builder, memory, *values)
        codes = builder.load(builder.bitcast(place, ir.VectorType(ir.IntType(8), 8).as_pointer()), align=1)
        return builder.sitofp(codes, ir.VectorType(ir.FloatType(), 8))

    return Lanes(8)(memory, types.int64), generate


@inlined
def open_matrix(matrix: Weighted) -> Any:
    """Pointers to its arrays, and a mask that turns an entry's number into its value's."""
    indptr, indices, values = matrix
    return at(indptr, 0), at(indices, 0), at(values, 0), -np.int64(len(values) > 1)
