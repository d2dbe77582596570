"""What the Numba kernels are written with: a SIMD vector of floats, and views of torch's tensors.

LLVM splits a `Vector` into the registers that the CPU has, so one source serves AVX-512, AVX2 and
Arm. Numba's own vectoriser can't keep a tile of sums in registers, nor read 16-bit floats.
"""

import operator
import zlib
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from itertools import pairwise
from pathlib import Path
from typing import Any

import numba
import torch
from llvmlite import binding, ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable
from torch import Tensor

Array = Any
Vector = Any

_FEATURES = numba.config.CPU_FEATURES or binding.get_host_cpu_features().flatten()
# Four vectors of sums, and one of weights, must fit the CPU's registers.
LANES = 64 if "+avx512f" in _FEATURES else 16
HAS_FP16 = "+f16c" in _FEATURES or "+neon" in _FEATURES

# Numba has no 16-bit floats, so kernels get their bits, and the integer type tells which they are.
_AS_BITS = {torch.bfloat16: torch.uint16, torch.float16: torch.int16}
_BF16, _FP16 = types.uint16, types.int16
# Numba's cache notices a change only in a kernel's own file, and not in those that it calls.
_SOURCES = zlib.crc32(b"".join(map(Path.read_bytes, sorted(Path(__file__).parent.glob("*.py")))))
_MIN_ROWS_FOR_A_THREAD = 4


def kernel(function: Callable[..., Any]) -> Any:
    """Compiles at the first call, and keeps the result on disk if any folder is writable."""
    function.__qualname__ += f"_{_SOURCES}"
    try:
        return numba.njit(function, nogil=True, cache=True)
    except RuntimeError:
        return numba.njit(function, nogil=True)


def array(tensor: Tensor) -> Array:
    """A contiguous tensor's memory, for a kernel to read or write."""
    bits = _AS_BITS.get(tensor.dtype)
    return (tensor.view(bits) if bits else tensor).numpy(force=True)


def over_rows(function: Callable[..., None], rows: int, *arguments: object) -> None:
    """Calls `function(start, stop, *arguments)` with a share of the rows for each torch thread."""
    parts = min(torch.get_num_threads(), rows // _MIN_ROWS_FOR_A_THREAD)
    if parts <= 1:
        function(0, rows, *arguments)
        return
    own, *others = pairwise(rows * part // parts for part in range(parts + 1))
    pending = [_threads().submit(function, *share, *arguments) for share in others]
    function(*own, *arguments)
    for result in pending:
        result.result()


@cache
def _threads() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(thread_name_prefix="kernel")


class _VectorType(types.Type):
    def __init__(self) -> None:
        super().__init__("Vector")


def _lanes_of(element: ir.Type) -> ir.VectorType:
    return ir.VectorType(element, LANES)


_VECTOR = _VectorType()
_FLOATS, _WORDS, _SHORTS = map(_lanes_of, (ir.FloatType(), ir.IntType(32), ir.IntType(16)))
register_model(_VectorType)(lambda manager, type_: models.PrimitiveModel(manager, type_, _FLOATS))


@intrinsic
def load(_: Any, source: Any, index: Any) -> Any:
    """`LANES` values from `source[index]` on, as fp32. Those past the row's end are zero."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        address, mask, is_whole = _locate(context, builder, signature, arguments)
        stored = address.type.pointee
        result = cgutils.alloca_once(builder, stored)
        with builder.if_else(is_whole, likely=True) as (whole, part):
            with whole:
                builder.store(builder.load(address, align=1), result)
            with part:
                operands = address, ir.IntType(32)(1), mask, stored(None)
                builder.store(_call(builder, "masked.load", stored, stored, *operands), result)
        values = builder.load(result)
        if source.dtype == _BF16:
            return builder.bitcast(builder.shl(builder.zext(values, _WORDS), _WORDS(16)), _FLOATS)
        if source.dtype == _FP16:
            return builder.fpext(builder.bitcast(values, _lanes_of(ir.HalfType())), _FLOATS)
        return values

    return _VECTOR(source, index), generate


@intrinsic
def store(_: Any, target: Any, index: Any, vector: Any) -> Any:
    """Writes fp32 or bf16 values from `target[index]` on, but not past the row's end."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        address, mask, is_whole = _locate(context, builder, signature, arguments)
        values = _as_vector(context, builder, arguments[2], vector)
        if target.dtype == _BF16:
            rounded = builder.add(builder.bitcast(values, _WORDS), _WORDS(2**15))
            values = builder.trunc(builder.lshr(rounded, _WORDS(16)), _SHORTS)
        with builder.if_else(is_whole, likely=True) as (whole, part):
            with whole:
                builder.store(values, address, align=1)
            with part:
                operands = values, address, ir.IntType(32)(1), mask
                _call(builder, "masked.store", values.type, ir.VoidType(), *operands)

    return types.none(target, index, vector), generate


@intrinsic
def zeros(_: Any) -> Any:
    return _VECTOR(), lambda *_: _FLOATS(None)


@intrinsic
def total(_: Any, vector: Any) -> Any:
    """The sum of the lanes."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        operands = ir.FloatType()(-0.0), *arguments
        name, flags = "vector.reduce.fadd", ["reassoc"]
        return _call(builder, name, _FLOATS, ir.FloatType(), *operands, fastmath=flags)

    return types.float32(vector), generate


@intrinsic
def clamp(_: Any, vector: Any, limit: Any) -> Any:
    """To within ±`limit`. NaN stays NaN, so that training can tell when it has diverged."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        values, high = arguments[0], _as_vector(context, builder, arguments[1], limit)
        for comparison, bound in (("<", high), (">", builder.fneg(high))):
            values = builder.select(builder.fcmp_ordered(comparison, bound, values), bound, values)
        return values

    return _VECTOR(vector, limit), generate


def _define_operator(function: Any, instruction: str) -> None:
    """Between vectors, or a vector and a number. LLVM may fuse a product with a sum."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        pairs = zip(arguments, signature.args, strict=True)
        operands = (_as_vector(context, builder, *pair) for pair in pairs)
        return getattr(builder, instruction)(*operands, flags=["contract"])

    type_callable(function)(lambda _: lambda a, b: _VECTOR if _VECTOR in (a, b) else None)
    for operands in ((_VECTOR, _VECTOR), (_VECTOR, types.Number), (types.Number, _VECTOR)):
        lower_builtin(function, *operands)(generate)


_define_operator(operator.add, "fadd")
_define_operator(operator.iadd, "fadd")
_define_operator(operator.sub, "fsub")
_define_operator(operator.mul, "fmul")
_define_operator(operator.truediv, "fdiv")


@numba.njit(forceinline=True)
def add_to(target: Array, index: tuple[int, ...], vector: Vector) -> None:
    store(target, index, load(target, index) + vector)


@numba.njit(forceinline=True)
def tanh(x: Vector) -> Vector:
    """A minimax rational function, within 5e-7 of tanh in fp32."""
    x = clamp(x, 8.0)
    s = x * x
    odd = (((1.50617099e-8 * s + 2.1773174e-5) * s + 3.56415175e-3) * s + 0.134381874) * s + 1
    even = (((8.45362107e-7 * s + 3.39917224e-4) * s + 0.026135999) * s + 0.467715082) * s + 1
    return x * odd / even


@numba.njit(forceinline=True)
def sigmoid(x: Vector) -> Vector:
    return 0.5 * tanh(0.5 * x) + 0.5


def _as_vector(context: Any, builder: Any, value: Any, type_: Any) -> Any:
    if type_ == _VECTOR:
        return value
    return _broadcast(builder, context.cast(builder, value, type_, types.float32))


def _broadcast(builder: Any, value: Any) -> Any:
    blank = _lanes_of(value.type)(ir.Undefined)
    first = builder.insert_element(blank, value, ir.IntType(32)(0))
    return builder.shuffle_vector(first, blank, _WORDS(None))


def _locate(context: Any, builder: Any, signature: Any, arguments: Any) -> tuple[Any, Any, Any]:
    """An array's vector at an index: its address, the lanes within the row, and whether all are."""
    array_type, index_type = signature.args[:2]
    if array_type.layout != "C":
        raise TypeError("kernels take contiguous arrays")
    fields = context.make_array(array_type)(context, builder, arguments[0])
    parts = zip(cgutils.unpack_tuple(builder, arguments[1]), index_type, strict=True)
    index = [context.cast(builder, part, type_, types.intp) for part, type_ in parts]
    first = cgutils.get_item_pointer(context, builder, array_type, fields, index)
    stored = _lanes_of(context.get_data_type(array_type.dtype))
    address = builder.bitcast(first, stored.as_pointer())
    left = builder.sub(cgutils.unpack_tuple(builder, fields.shape)[-1], index[-1])
    lefts = _broadcast(builder, builder.trunc(left, ir.IntType(32)))
    mask = builder.icmp_signed("<", _WORDS([*range(LANES)]), lefts)
    return address, mask, builder.icmp_signed(">=", left, left.type(LANES))


def _call(builder: Any, name: str, of: Any, result: Any, *operands: Any, **options: Any) -> Any:
    """Calls LLVM's intrinsic `name`, in its version for the vector type `of`."""
    signature = ir.FunctionType(result, [operand.type for operand in operands])
    full_name = f"llvm.{name}.v{LANES}{of.element.intrinsic_name}"
    function = cgutils.get_or_insert_function(builder.module, signature, full_name)
    return builder.call(function, operands, **options)
