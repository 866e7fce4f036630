"""Single machine instructions that numba has no word for. LLVM emulates those that a processor lacks."""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import config, types
from numba.core import cgutils, codegen
from numba.extending import intrinsic

from dlinkpred.kernels.jit import inlined

_INT64, _INT32 = ir.IntType(64), ir.IntType(32)


def has_feature(name: str) -> bool:
    """Of the processor that numba compiles for, which is also part of the key of its cache."""
    features = codegen.get_host_cpu_features() if config.CPU_FEATURES is None else config.CPU_FEATURES
    return f"+{name}" in features.split(",")


def call(builder: Any, name: str, result: Any, *arguments: Any) -> Any:
    signature = ir.FunctionType(result, [argument.type for argument in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, name), arguments)


def address(context: Any, builder: Any, kind: Any, memory: Any, offset: Any) -> Any:
    if isinstance(kind, types.Array):
        memory = context.make_array(kind)(context, builder, memory).data
    return builder.gep(memory, [offset], inbounds=True)


@intrinsic
def at(_: Any, memory: Any, offset: Any) -> Any:
    """A pointer `offset` elements into a contiguous array or past a pointer.

    Indexing it skips the wrap-around test and reference counting, which dominate short loops.
    """

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return address(context, builder, memory, *values)

    return types.CPointer(memory.dtype)(memory, types.int64), generate


@intrinsic
def prefetch(_: Any, pointer: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        place = builder.bitcast(values[0], ir.IntType(8).as_pointer())
        call(builder, "llvm.prefetch.p0", ir.VoidType(), place, _INT32(0), _INT32(3), _INT32(1))

    return types.none(pointer), generate


@intrinsic
def load_word(_: Any, pointer: Any) -> Any:
    """Eight bytes from any address."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(builder.bitcast(values[0], _INT64.as_pointer()), align=1)

    return types.int64(pointer), generate


def _on_word(instruction: Callable[..., Any]) -> Any:
    def typer(_: Any, word: Any) -> Any:
        return types.int64(types.int64), lambda _, builder, __, values: instruction(builder, *values)

    return intrinsic(typer)


def _on_words(instruction: Callable[..., Any]) -> Any:
    def typer(_: Any, first: Any, second: Any) -> Any:
        signature = types.int64(types.int64, types.int64)
        return signature, lambda _, builder, __, values: instruction(builder, *values)

    return intrinsic(typer)


_HAS_PEXT = has_feature("bmi2")


def _pext(builder: Any, word: Any, mask: Any) -> Any:
    return call(builder, "llvm.x86.bmi.pext.64", _INT64, word, mask) if _HAS_PEXT else word


popcount = _on_word(lambda builder, word: builder.ctpop(word))
lowest_bit = _on_word(lambda builder, word: builder.cttz(word, ir.IntType(1)(0)))
shift_right = _on_words(lambda builder, word, places: builder.lshr(word, places))
"""Fills with zeros, where `>>` copies the sign."""
_native_pack_bits = _on_words(_pext)


@inlined
def pack_bits(word: int, mask: int) -> int:
    """The bits of `word` that `mask` selects, moved down side by side."""
    if _HAS_PEXT:
        return _native_pack_bits(word, mask)
    packed, word = 0, word & mask
    while word:
        packed |= 1 << popcount(mask & ((word & -word) - 1))
        word &= word - 1
    return packed


@inlined
def lower_bound(values: Any, start: int, stop: int, wanted: int) -> int:
    """The first position in sorted `values[start:stop]` with at least `wanted`, without branches."""
    length = stop - start
    while length > 1:
        half = length >> 1
        start += half if values[start + half - 1] < wanted else 0
        length -= half
    return start + (length == 1 and values[start] < wanted)
