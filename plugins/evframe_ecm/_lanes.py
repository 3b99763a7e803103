"""A numba type that holds ``LANES`` doubles in vector registers, with the usual arithmetic.

The compiler's own vectoriser keeps running sums in memory, and is half as fast on ECM's loops.
These operations expand in place, so numba's cache does not see a change to this file: after one,
touch ``_kernels.py``.
"""

from __future__ import annotations

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import config, types
from numba.core import cgutils
from numba.core.codegen import get_host_cpu_features
from numba.extending import intrinsic, models, overload, register_model

_FEATURES = get_host_cpu_features() if config.CPU_FEATURES is None else config.CPU_FEATURES
LANES = 16 if "+avx512f" in _FEATURES else 8
"""The kernels keep four running sums, which must leave room in the processor's registers."""

_DOUBLES = ir.VectorType(ir.DoubleType(), LANES)
_INTEGERS = ir.VectorType(ir.IntType(64), LANES)


class Lanes(types.Type):
    def __init__(self) -> None:
        super().__init__(name="Lanes")


_lanes = Lanes()
register_model(Lanes)(lambda manager, kind: models.PrimitiveModel(manager, kind, _DOUBLES))


def _operation(emit: Callable[..., Any], result: Any = _lanes) -> Any:
    """A function of one or two values, as ``emit(builder, *vectors)`` builds it.

    A plain number is repeated in every lane.
    """

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        def vector(value: Any, kind: Any) -> Any:
            if isinstance(kind, Lanes):
                return value
            number = context.cast(builder, value, kind, types.float64)
            first = builder.insert_element(_DOUBLES(ir.Undefined), number, ir.IntType(32)(0))
            return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), LANES)(None))

        return emit(builder, *map(vector, values, signature.args))

    if emit.__code__.co_argcount == 2:
        return intrinsic(lambda _, a: (result(a), generate))
    return intrinsic(lambda _, a, b: (result(a, b), generate))


def _overload(instruction: str, *operators: Any) -> None:
    operation = _operation(lambda ops, a, b: getattr(ops, instruction)(a, b, flags=("contract",)))
    for each in operators:
        overload(each)(
            lambda a, b: (lambda a, b: operation(a, b)) if _lanes in (a, b) else None,
        )


_overload("fadd", operator.add, operator.iadd)
_overload("fsub", operator.sub)
_overload("fmul", operator.mul, operator.imul)
_overload("fdiv", operator.truediv)


def _total(builder: Any, a: Any) -> Any:
    kind = ir.FunctionType(ir.DoubleType(), [ir.DoubleType(), _DOUBLES])
    name = f"llvm.vector.reduce.fadd.v{LANES}f64"
    add = cgutils.get_or_insert_function(builder.module, kind, name)
    return builder.call(add, [ir.DoubleType()(-0.0), a], fastmath=("reassoc",))


def _any_below(builder: Any, a: Any, b: Any) -> Any:
    bits = builder.bitcast(builder.fcmp_ordered("<", a, b), ir.IntType(LANES))
    return builder.icmp_unsigned("!=", bits, bits.type(0))


def _exponent(builder: Any, a: Any) -> Any:
    biased = builder.lshr(builder.bitcast(a, _INTEGERS), _INTEGERS(52))
    shifted = builder.bitcast(builder.or_(biased, _INTEGERS(0x433 << 52)), _DOUBLES)
    return builder.fsub(shifted, _DOUBLES(2.0**52 + 1023))


def _two_to(builder: Any, a: Any) -> Any:
    biased = builder.bitcast(builder.fadd(a, _DOUBLES(2.0**52 + 1023)), _INTEGERS)
    return builder.bitcast(builder.shl(biased, _INTEGERS(52)), _DOUBLES)


repeated = _operation(lambda ops, a: a)
smaller = _operation(lambda ops, a, b: ops.select(ops.fcmp_ordered("<", a, b), a, b))
larger = _operation(lambda ops, a, b: ops.select(ops.fcmp_ordered(">", a, b), a, b))
total = _operation(_total, types.float64)
any_below = _operation(_any_below, types.boolean)
exponent = _operation(_exponent)
"""``floor(log2(a))`` of a positive number, and -1023 of 0."""
two_to = _operation(_two_to)
"""``2^a`` of a whole number up to 1023, and 0 of -1023."""


def _address(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    kind = signature.args[0]
    array = context.make_array(kind)(context, builder, values[0])
    indices = [context.cast(builder, values[k], signature.args[k], types.intp) for k in (1, 2)]
    pointer = cgutils.get_item_pointer(context, builder, kind, array, indices)
    return builder.bitcast(pointer, _DOUBLES.as_pointer())


@intrinsic
def load(_: Any, table: Any, line: Any, start: Any) -> Any:
    """``table[line, start : start + LANES]`` of a C-ordered table, unchecked."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(_address(context, builder, signature, values), align=8)

    return _lanes(table, line, start), generate


@intrinsic
def store(_: Any, table: Any, line: Any, start: Any, lanes: Any) -> Any:
    """The inverse of ``load``."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        builder.store(values[3], _address(context, builder, signature, values), align=8)

    return types.none(table, line, start, lanes), generate


@intrinsic
def prefetch(_: Any, table: Any, line: Any, start: Any) -> Any:
    """Ask for ``table[line, start]`` to be brought into the cache. Any position is harmless."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        address = builder.bitcast(_address(context, builder, signature, values), cgutils.voidptr_t)
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, *[cgutils.int32_t] * 3])
        fetch = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        for_reading, second_level, of_data = map(cgutils.int32_t, (0, 2, 1))
        builder.call(fetch, [address, for_reading, second_level, of_data])

    return types.none(table, line, start), generate
