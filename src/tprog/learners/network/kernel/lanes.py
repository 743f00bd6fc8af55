"""A Numba type for a vector register of floats, so that vector code reads as scalar."""

import operator
import platform
from collections.abc import Callable, Sequence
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


def shuffle(builder: Any, first: Any, second: Any, indices: Sequence[int]) -> Any:
    mask = ir.Constant(ir.VectorType(ir.IntType(32), len(indices)), list(indices))
    return builder.shuffle_vector(first, second, mask)


def widen(context: Any, builder: Any, kind: Any, value: Any) -> Any:
    """Emit the code that copies a number to every lane. `Lanes` stay as they are."""
    if kind == lanes_type:
        return value
    number = context.cast(builder, value, kind, types.float32)
    one = builder.insert_element(FLOATS(ir.Undefined), number, ir.IntType(32)(0))
    return shuffle(builder, one, one, [0] * LANES)


def maximum(a: Lanes, b: Lanes) -> Lanes:
    """The larger in each lane; compiled code only."""


def minimum(a: Lanes, b: Lanes) -> Lanes:
    """The smaller in each lane; compiled code only."""


def _binary(function: Any, emit: Callable[[Any, Any, Any], Any], compares: bool = False) -> None:
    @type_callable(function)
    def _type(context: Any) -> Any:
        def typer(a: Any, b: Any) -> Any:
            vectors = [x for x in (a, b) if not isinstance(x, types.Number)]
            if not vectors or not all(x == lanes_type for x in vectors):
                return None
            return _mask_type if compares else lanes_type

        return typer

    def lower(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        pairs = zip(signature.args, args, strict=True)
        return emit(builder, *(widen(context, builder, *pair) for pair in pairs))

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
        _binary(getattr(operator, _prefix + _name), _arithmetic(_instruction))
for _name, _symbol in {"lt": "<", "le": "<=", "gt": ">", "ge": ">=", "eq": "=="}.items():
    _binary(getattr(operator, _name), _comparison(_symbol), compares=True)
_binary(maximum, _selection(">"))
_binary(minimum, _selection("<"))


@intrinsic
def spread(typing: Any, number: Any) -> Any:
    """A number in every lane."""
    return lanes_type(number), lambda c, builder, sig, args: widen(c, builder, number, args[0])


def call(builder: Any, name: str, *vectors: Any) -> Any:
    """Emit a call of one of LLVM's functions from vectors to a vector."""
    vector = vectors[0].type
    kind = ir.FunctionType(vector, [vector] * len(vectors))
    function = cgutils.get_or_insert_function(builder.module, kind, f"{name}.v{vector.count}f32")
    return builder.call(function, vectors)


@intrinsic
def absolute(typing: Any, value: Any) -> Any:
    return value(value), lambda c, builder, sig, args: call(builder, "llvm.fabs", args[0])


def _hold(builder: Any, constant: Any) -> Any:
    return call(builder, "llvm.arithmetic.fence", constant)


@intrinsic
def _held(typing: Any, number: Any) -> Any:
    """A constant that stays in a register. LLVM would fetch a plain one at every use."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return _hold(builder, widen(context, builder, number, args[0]))

    return lanes_type(number), emit


@intrinsic
def where(typing: Any, mask: Any, then: Any, otherwise: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        first = widen(context, builder, then, args[1])
        return builder.select(args[0], first, widen(context, builder, otherwise, args[2]))

    return lanes_type(mask, then, otherwise), emit


# Comparing floats takes a multiplier's turn on AMD processors, so these compare their bits with 0.


def emit_sign_test(builder: Any, symbol: str, value: Any) -> Any:
    bits = _bits(builder, value)
    return builder.icmp_signed(symbol, bits, bits.type([0] * LANES))


def emit_relu(builder: Any, value: Any) -> Any:
    bits = _bits(builder, value)
    kind = ir.FunctionType(bits.type, [bits.type] * 2)
    larger = cgutils.get_or_insert_function(builder.module, kind, f"llvm.smax.v{LANES}i32")
    return builder.bitcast(builder.call(larger, [bits, bits.type([0] * LANES)]), FLOATS)


def emit_union(builder: Any, first: Any, second: Any) -> Any:
    """Emit floats that are 0 only where both of these are."""
    return builder.bitcast(builder.or_(_bits(builder, first), _bits(builder, second)), FLOATS)


@intrinsic
def is_positive(typing: Any, value: Any) -> Any:
    return _mask_type(value), lambda c, builder, sig, args: emit_sign_test(builder, ">", args[0])


@intrinsic
def has_minus(typing: Any, value: Any) -> Any:
    return _mask_type(value), lambda c, builder, sig, args: emit_sign_test(builder, "<", args[0])


@intrinsic
def relu(typing: Any, value: Any) -> Any:
    return value(value), lambda c, builder, sig, args: emit_relu(builder, args[0])


@intrinsic
def negate_where(typing: Any, mask: Any, value: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        bits = _bits(builder, args[1])
        signs = builder.select(args[0], bits.type([-(2**31)] * LANES), bits.type([0] * LANES))
        return builder.bitcast(builder.xor(bits, signs), FLOATS)

    return value(mask, value), emit


@intrinsic
def lane_bits(typing: Any, mask: Any) -> Any:
    """An integer with a bit set for each lane that holds."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        bits = builder.bitcast(args[0], ir.IntType(mask.llvm_type.count))
        return builder.zext(bits, ir.IntType(64))

    return types.int64(mask), emit


@intrinsic
def lowest_bit(typing: Any, bits: Any) -> Any:
    """The place of the lowest bit that is set."""
    return bits(bits), lambda c, builder, sig, args: builder.cttz(args[0], cgutils.false_bit)


@inlined
def any_lane(mask: Any) -> bool:
    return lane_bits(mask) != 0


def _fold(builder: Any, vector: Any, width: int) -> Any:
    """Add the halves of a vector until `width` lanes are left."""
    while (size := vector.type.count) > width:
        halves = (list(range(size // 2)), list(range(size // 2, size)))
        vector = builder.fadd(*(shuffle(builder, vector, vector, half) for half in halves))
    return vector


def four_totals(builder: Any, vectors: list[Any]) -> Any:
    """Emit the totals of four vectors as one short vector, which is cheaper than one by one."""

    def join(first: Any, second: Any, left: tuple[int, ...], right: tuple[int, ...]) -> Any:
        # Indices 0-3 name a quarter of `first` and 4-7 the same quarter of `second`.
        sides = (
            [at + i % 4 + i // 4 * LANES for at in range(0, LANES, 4) for i in side]
            for side in (left, right)
        )
        return builder.fadd(*(shuffle(builder, first, second, side) for side in sides))

    pairs = [join(vectors[at], vectors[at + 1], (0, 4, 1, 5), (2, 6, 3, 7)) for at in (0, 2)]
    return _fold(builder, join(pairs[0], pairs[1], (0, 1, 4, 5), (2, 3, 6, 7)), 4)


def transpose(builder: Any, vectors: list[Any]) -> list[Any]:
    """Emit the transpose of `LANES` vectors: swap ever smaller blocks, then interleave twice."""
    vectors = list(vectors)
    size = LANES // 2
    while size:
        if size >= 4:
            upper = [LANES + lane - size if lane & size else lane for lane in range(LANES)]
            lower = [lane + size for lane in upper]
        else:
            # Within four lanes, interleaving is a single instruction.
            upper = [at + i for at in range(0, LANES, 4) for i in (0, LANES, 1, LANES + 1)]
            lower = [lane + 2 for lane in upper]
        for row in (row for row in range(LANES) if not row & size):
            pair = (vectors[row], vectors[row + size])
            vectors[row] = shuffle(builder, *pair, upper)
            vectors[row + size] = shuffle(builder, *pair, lower)
        size //= 2
    return vectors


@intrinsic
def total(typing: Any, value: Any) -> Any:
    """The sum over all lanes."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.extract_element(_fold(builder, args[0], 1), ir.IntType(32)(0))

    return types.float32(value), emit


def _bits(builder: Any, vector: Any) -> Any:
    return builder.bitcast(vector, ir.VectorType(ir.IntType(32), vector.type.count))


_MANTISSA_BITS = 23


@intrinsic
def _add_to_exponent(typing: Any, value: Any, low_bits: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        bits, power = (_bits(builder, arg) for arg in args)
        shifted = builder.shl(power, bits.type([_MANTISSA_BITS] * bits.type.count))
        return builder.bitcast(builder.add(bits, shifted), value.llvm_type)

    return value(value, low_bits), emit


@intrinsic
def _rough_log2(typing: Any, value: Any) -> Any:
    """For value = (1 + r) * 2**e with r in [0, 1): (e + r) * 2**23, and 1 + r."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        bits = _bits(builder, args[0])
        one = _bits(builder, _hold(builder, FLOATS([1.0] * LANES)))
        mask = bits.type([2**_MANTISSA_BITS - 1] * LANES)
        mask = _bits(builder, _hold(builder, builder.bitcast(mask, FLOATS)))
        mantissa = builder.bitcast(builder.or_(builder.and_(bits, mask), one), FLOATS)
        rough = builder.sitofp(builder.sub(bits, one), FLOATS)
        return context.make_tuple(builder, signature.return_type, [rough, mantissa])

    return types.UniTuple(value, 2)(value), emit


_LN2 = 0.6931471805599453
LOG2_E = 1 / _LN2
# Adding this leaves the nearest integer in a float's lowest bits.
_ROUNDER = 1.5 * 2**_MANTISSA_BITS
# Below this, `exp` is exactly 0. A head's `MATCH_FLOOR` is ten thousand times what is lost.
LEAST_EXPONENT = -55


@inlined
def exp2(x: Lanes) -> Lanes:
    """2**x for x up to 120, to three parts in a million."""
    rounder = _held(_ROUNDER)
    rounded = x + rounder
    r = x - (rounded - rounder)
    high = _held(0.240241) + r * (_held(0.05590647) + r * _held(0.009582798))
    series = _held(1.0) + r * (_held(0.6931242) + r * high)
    return where(x < _held(LEAST_EXPONENT * LOG2_E), 0, _add_to_exponent(series, rounded))


@inlined
def exp(x: Lanes) -> Lanes:
    return exp2(x * LOG2_E)


@inlined
def log(x: Lanes) -> Lanes:
    """For positive x, to within two millionths and rounding."""
    rough, mantissa = _rough_log2(x)
    r = mantissa - _held(1.0)
    square = r * r
    high = _held(-0.19270895) + r * _held(0.08448135) + square * _held(-0.017927295)
    middle = _held(-0.49779407) + r * _held(0.3171991) + square * high
    return rough * _held(_LN2 / 2**_MANTISSA_BITS) + r * _held(0.30674988) + square * middle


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

        def access(name: str) -> None:
            function = cgutils.get_or_insert_function(builder.module, kind, f"llvm.x86.sse.{name}")
            builder.call(function, [builder.bitcast(slot, cgutils.voidptr_t)])

        access("stmxcsr")
        before = builder.load(slot)
        builder.store(builder.or_(builder.and_(before, word(~NO_DENORMALS)), args[0]), slot)
        access("ldmxcsr")
        return builder.and_(before, word(NO_DENORMALS))

    return types.int32(types.int32), emit
