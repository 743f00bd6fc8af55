"""A Numba type for one float of each sequence in a tile, so that vector code reads as scalar."""

import operator
import platform
from collections.abc import Callable
from typing import Any

import numba
from llvmlite import binding, ir
from numba import types
from numba.core import cgutils
from numba.extending import lower_builtin, models, register_model, type_callable

from tprog.learners.network.kernel.routines import inlined, intrinsic

# Numba's annotations do not describe its settings.
config: Any = numba.config


def cpu_features() -> str:
    """The features that Numba compiles for."""
    if config.CPU_FEATURES is not None:
        return config.CPU_FEATURES
    try:
        return binding.get_host_cpu_features().flatten()
    except RuntimeError:
        return ""


LANES = 16 if "+avx512f" in cpu_features() else 8
FLOATS = ir.VectorType(ir.FloatType(), LANES)
_INTEGERS = ir.VectorType(ir.IntType(32), LANES)
# For annotations: inside compiled code, a value of `LANES` floats.
Lanes = Any


class _Vector(types.Type):
    def __init__(self, name: str, llvm_type: ir.Type) -> None:
        self.llvm_type = llvm_type
        super().__init__(name)


@register_model(_Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: _Vector) -> None:
        super().__init__(manager, kind, kind.llvm_type)


lanes_type = _Vector(f"lanes{LANES}", FLOATS)
_mask_type = _Vector(f"mask{LANES}", ir.VectorType(ir.IntType(1), LANES))


def _pick(builder: Any, first: Any, second: Any, indices: list[int]) -> Any:
    mask = ir.Constant(ir.VectorType(ir.IntType(32), len(indices)), indices)
    return builder.shuffle_vector(first, second, mask)


def as_lanes(context: Any, builder: Any, kind: Any, value: Any) -> Any:
    """Emit the code that copies a number to every lane."""
    if kind == lanes_type:
        return value
    number = context.cast(builder, value, kind, types.float32)
    one = builder.insert_element(FLOATS(ir.Undefined), number, ir.IntType(32)(0))
    return _pick(builder, one, one, [0] * LANES)


def maximum(a: Lanes, b: Lanes) -> Lanes:
    """The larger in each lane; compiled code only."""


def minimum(a: Lanes, b: Lanes) -> Lanes:
    """The smaller in each lane; compiled code only."""


def _binary(function: Any, result: _Vector, emit: Callable[[Any, Any, Any], Any]) -> None:
    @type_callable(function)
    def _type(context: Any) -> Any:
        def typer(a: Any, b: Any) -> Any:
            fits = all(x == lanes_type or isinstance(x, types.Number) for x in (a, b))
            return result if fits and lanes_type in (a, b) else None

        return typer

    def lower(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        pairs = zip(signature.args, args, strict=True)
        return emit(builder, *(as_lanes(context, builder, *pair) for pair in pairs))

    for pair in ((_Vector, _Vector), (_Vector, types.Number), (types.Number, _Vector)):
        lower_builtin(function, *pair)(lower)


def _arithmetic(instruction: str) -> Callable[[Any, Any, Any], Any]:
    # "contract" allows fused multiply-adds, and unlike full fast maths it keeps NaNs.
    return lambda builder, a, b: getattr(builder, instruction)(a, b, flags=("contract",))


def _comparison(symbol: str) -> Callable[[Any, Any, Any], Any]:
    return lambda builder, a, b: builder.fcmp_ordered(symbol, a, b)


def _selection(symbol: str) -> Callable[[Any, Any, Any], Any]:
    return lambda builder, a, b: builder.select(builder.fcmp_ordered(symbol, a, b), a, b)


for _name, _instruction in {"add": "fadd", "sub": "fsub", "mul": "fmul", "truediv": "fdiv"}.items():
    for _prefix in ("", "i"):
        _binary(getattr(operator, _prefix + _name), lanes_type, _arithmetic(_instruction))
for _name, _symbol in {"lt": "<", "gt": ">", "ge": ">=", "eq": "=="}.items():
    _binary(getattr(operator, _name), _mask_type, _comparison(_symbol))
_binary(maximum, lanes_type, _selection(">"))
_binary(minimum, lanes_type, _selection("<"))


@intrinsic
def spread(typing: Any, number: Any) -> Any:
    """A number in every lane."""
    return lanes_type(number), lambda c, builder, sig, args: as_lanes(c, builder, number, args[0])


@intrinsic
def where(typing: Any, mask: Any, then: Any, otherwise: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        first = as_lanes(context, builder, then, args[1])
        return builder.select(args[0], first, as_lanes(context, builder, otherwise, args[2]))

    return lanes_type(mask, then, otherwise), emit


@intrinsic
def any_lane(typing: Any, mask: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        bits = builder.bitcast(args[0], ir.IntType(LANES))
        return builder.icmp_unsigned("!=", bits, bits.type(0))

    return types.boolean(mask), emit


def _fold(builder: Any, vector: Any, width: int) -> Any:
    """Add the halves of a vector until `width` lanes are left."""
    while (size := vector.type.count) > width:
        halves = (list(range(size // 2)), list(range(size // 2, size)))
        vector = builder.fadd(*(_pick(builder, vector, vector, half) for half in halves))
    return vector


def four_totals(builder: Any, vectors: list[Any]) -> Any:
    """Emit the totals of four vectors as one short vector, which is cheaper than one by one."""

    def join(first: Any, second: Any, left: tuple[int, ...], right: tuple[int, ...]) -> Any:
        # Indices 0-3 name a quarter of `first` and 4-7 the same quarter of `second`.
        sides = (
            [at + i % 4 + i // 4 * LANES for at in range(0, LANES, 4) for i in side]
            for side in (left, right)
        )
        return builder.fadd(*(_pick(builder, first, second, side) for side in sides))

    pairs = [join(vectors[at], vectors[at + 1], (0, 1, 4, 5), (2, 3, 6, 7)) for at in (0, 2)]
    return _fold(builder, join(pairs[0], pairs[1], (0, 2, 4, 6), (1, 3, 5, 7)), 4)


@intrinsic
def total(typing: Any, value: Any) -> Any:
    """The sum over all lanes."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.extract_element(_fold(builder, args[0], 1), ir.IntType(32)(0))

    return types.float32(value), emit


@intrinsic
def _add_to_exponent(typing: Any, value: Any, low_bits: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        bits, power = (builder.bitcast(arg, _INTEGERS) for arg in args)
        shifted = builder.shl(power, _INTEGERS([23] * LANES))
        return builder.bitcast(builder.add(bits, shifted), FLOATS)

    return lanes_type(value, low_bits), emit


@intrinsic
def _split_exponent(typing: Any, value: Any) -> Any:
    """(m, e) with value = m * 2**e and m between the square roots of a half and of two."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        bits = builder.bitcast(args[0], _INTEGERS)
        shift = _INTEGERS([23] * LANES)
        power = builder.ashr(builder.sub(bits, _INTEGERS([0x3F3504F3] * LANES)), shift)
        mantissa = builder.bitcast(builder.sub(bits, builder.shl(power, shift)), FLOATS)
        parts = [mantissa, builder.sitofp(power, FLOATS)]
        return context.make_tuple(builder, signature.return_type, parts)

    return types.UniTuple(lanes_type, 2)(value), emit


_LN2 = 0.6931471805599453
# Adding this leaves the nearest integer in a float's lowest bits.
_ROUNDER = 1.5 * 2**23


@inlined
def exp(x: Lanes) -> Lanes:
    """For x up to 80. Exactly 0 below -55, so that cold choices can be skipped."""
    rounded = x * (1 / _LN2) + _ROUNDER
    r = x - (rounded - _ROUNDER) * _LN2
    series = 1 + r * (1 + r * (0.49999 + r * (0.166667 + r * (0.0419175 + r * 0.00833333))))
    return where(x < -55, 0, _add_to_exponent(series, rounded))


@inlined
def log(x: Lanes) -> Lanes:
    """For positive x."""
    mantissa, power = _split_exponent(x)
    s = (mantissa - 1) / (mantissa + 1)
    square = s * s
    return power * _LN2 + s * (2 + square * (2 / 3 + square * (2 / 5 + square * (2 / 7))))


# Flush-to-zero and denormals-are-zero, in x86's control register.
NO_DENORMALS = 0x8040


@intrinsic
def swap_float_mode(typing: Any, bits: Any) -> Any:
    """Set the `NO_DENORMALS` bits as given and return what they were.

    Cold softmaxes multiply to denormals, which cost some x86 processors a hundred cycles each.
    """

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        word = ir.IntType(32)
        if platform.machine().lower() not in ("x86_64", "amd64"):
            return word(0)
        slot = cgutils.alloca_once(builder, word)
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t])

        def call(name: str) -> None:
            function = cgutils.get_or_insert_function(builder.module, kind, f"llvm.x86.sse.{name}")
            builder.call(function, [builder.bitcast(slot, cgutils.voidptr_t)])

        call("stmxcsr")
        before = builder.load(slot)
        builder.store(builder.or_(builder.and_(before, word(~NO_DENORMALS)), args[0]), slot)
        call("ldmxcsr")
        return builder.and_(before, word(NO_DENORMALS))

    return types.int32(types.int32), emit
