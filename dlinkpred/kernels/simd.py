"""Sixteen float32 lanes as one numba value: one AVX-512 register, or two of AVX2.

Explicit vectors fix the order of every sum, so a result does not depend on the processor or on what the
optimizer chooses, and short loops pay for no alias checks or scalar remainders.
"""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, register_model

from dlinkpred.kernels.machine import address, call, has_feature

LANES = 16
TWO_REGISTERS = 32 if has_feature("avx512f") else 16
"""The lanes of `load_two` and `splat_two`. They vary by processor, so no sum may run across them."""
_INT32 = ir.IntType(32)


def padded(width: int) -> int:
    return -(-width // LANES) * LANES


def aligned_zeros(*shape: int, allocate: Callable[..., np.ndarray] = np.zeros) -> np.ndarray:
    """Floats that start on a cache line, so that no vector straddles two."""
    size = math.prod(shape)
    spare = allocate(size + 16, np.float32)
    return spare[-spare.ctypes.data % 64 // 4 :][:size].reshape(shape)


def aligned_copy(values: np.ndarray) -> np.ndarray:
    """A matrix with its rows padded by zeros to whole vectors."""
    copy = aligned_zeros(len(values), padded(values.shape[1]), allocate=np.empty)
    copy[:, : values.shape[1]], copy[:, values.shape[1] :] = values, 0
    return copy


class Lanes(types.Type):
    def __init__(self, count: int) -> None:
        super().__init__(f"float32x{count}")
        self.count = count


@register_model(Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, ir.VectorType(ir.FloatType(), kind.count))


def _shuffle(builder: Any, first: Any, second: Any, order: list[int]) -> Any:
    return builder.shuffle_vector(first, second, ir.Constant(ir.VectorType(_INT32, len(order)), order))


def load_and_splat(lanes: Lanes) -> tuple[Any, Any]:
    vector = ir.VectorType(ir.FloatType(), lanes.count)

    def load(_: Any, memory: Any, offset: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            place = address(context, builder, memory, *values)
            return builder.load(builder.bitcast(place, vector.as_pointer()), align=4)

        return lanes(memory, types.int64), generate

    def splat(_: Any, value: Any) -> Any:
        """`value` in every lane."""

        def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            first = builder.insert_element(ir.Constant(vector, ir.Undefined), values[0], _INT32(0))
            return _shuffle(builder, first, first, [0] * lanes.count)

        return lanes(types.float32), generate

    return intrinsic(load), intrinsic(splat)


load, splat = load_and_splat(Lanes(LANES))
load_two, splat_two = load_and_splat(Lanes(TWO_REGISTERS))


@intrinsic
def store(_: Any, memory: Any, offset: Any, vector: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        place = address(context, builder, memory, *values[:2])
        builder.store(values[2], builder.bitcast(place, values[2].type.as_pointer()), align=4)

    return types.none(memory, types.int64, vector), generate


@intrinsic
def fma(_: Any, first: Any, second: Any, addend: Any) -> Any:
    """`first * second + addend`, rounded once where the processor can; for lanes or single floats."""
    kind, suffix = (first, f"v{first.count}f32") if isinstance(first, Lanes) else (types.float32, "f32")

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return call(builder, f"llvm.fmuladd.{suffix}", values[0].type, *values)

    return kind(kind, kind, kind), generate


@intrinsic
def is_zero(_: Any, value: Any) -> Any:
    """Whether a single or a double is +0, by a test of its bits, which is shorter than one of floats."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        bits = builder.bitcast(values[0], ir.IntType(value.bitwidth))
        return builder.icmp_unsigned("==", bits, bits.type(0))

    return types.boolean(value), generate


def _add_across(builder: Any, vectors: list[Any]) -> Any:
    """A lane for the sum of each vector. Halves are added, and two vectors share each addition."""
    half = LANES // 2
    while half:
        pairs = list(zip(vectors[::2], vectors[1::2])) or [(vectors[0], vectors[0])]
        low = [lane for lane in range(vectors[0].type.count * min(2, len(vectors))) if not lane & half]
        high = [lane + half for lane in low]
        vectors = [builder.fadd(_shuffle(builder, *two, low), _shuffle(builder, *two, high)) for two in pairs]
        half //= 2
    return vectors[0]


def _on_totals(finish: Callable[..., Any]) -> Any:
    def typer(_: Any, vectors: Any) -> Any:
        def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            sums = finish(builder, _add_across(builder, cgutils.unpack_tuple(builder, values[0])))
            lanes = [builder.extract_element(sums, _INT32(lane)) for lane in range(len(vectors))]
            return context.make_tuple(builder, signature.return_type, lanes)

        return types.UniTuple(types.float32, len(vectors))(vectors), generate

    return intrinsic(typer)


totals = _on_totals(lambda _, sums: sums)
"""The sum of the lanes of each of one, two or four vectors."""
inverse_totals = _on_totals(lambda builder, sums: builder.fdiv(sums.type([1.0] * sums.type.count), sums))


def _on_two(instruction: Callable[..., Any], result: Any = None) -> Any:
    def typer(_: Any, first: Any, second: Any) -> Any:
        return (result or first)(first, first), lambda _, builder, __, values: instruction(builder, *values)

    return intrinsic(typer)


def _at_least(builder: Any, first: Any, second: Any) -> Any:
    bits = builder.bitcast(builder.fcmp_ordered(">=", first, second), ir.IntType(first.type.count))
    return builder.zext(bits, ir.IntType(64))


add = _on_two(lambda builder, first, second: builder.fadd(first, second))
multiply = _on_two(lambda builder, first, second: builder.fmul(first, second))
divide = _on_two(lambda builder, first, second: builder.fdiv(first, second))
maximum = _on_two(lambda builder, a, b: builder.select(builder.fcmp_ordered(">", a, b), a, b))
at_least = _on_two(_at_least, types.int64)
"""A bit for each lane in which the first is at least the second."""
