"""How kernels are compiled, and the machine instructions that numba does not offer."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar, cast

import numba
from llvmlite import ir
from numba.extending import intrinsic

F = TypeVar("F", bound=Callable[..., Any])

# An unsigned index skips numba's test for negative ones, which doubles the speed of a tight loop.
# Mixing it with a signed integer gives a float, so kernels convert only at the point of use.
u64: Callable[[Any], Any] = numba.uint64
i64: Callable[[Any], int] = numba.int64

instruction: Callable[[Callable[..., Any]], Callable[..., Any]] = intrinsic


def kernel(function: F) -> F:
    """Compile on first use, release the GIL, and keep the machine code on disk."""
    compiled = numba.njit(function, nogil=True, error_model="numpy")
    with suppress(RuntimeError):  # Neither the install folder nor the user's cache is writable.
        compiled.enable_caching()
    return cast(F, compiled)


def _load(context: Any, builder: Any, signature: Any, args: Any, kind: Any) -> Any:
    data = context.make_array(signature.args[0])(context, builder, args[0]).data
    address = builder.bitcast(builder.gep(data, [args[1]]), kind.as_pointer())
    return builder.load(address, align=1)


@instruction
def eight_bytes(_: Any, array: Any, offset: Any) -> Any:
    """The bytes `array[offset:offset + 8]` as one integer."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return _load(context, builder, signature, args, ir.IntType(64))

    return numba.uint64(array, numba.int64), emit


@instruction
def nonzero_bits(_: Any, array: Any, offset: Any) -> Any:
    """One bit for each byte of `array[offset:offset + 64]`, set where the byte is not zero."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        vector = ir.VectorType(ir.IntType(8), 64)
        loaded = _load(context, builder, signature, args, vector)
        nonzero = builder.icmp_unsigned("!=", loaded, ir.Constant(vector, None))
        return builder.bitcast(nonzero, ir.IntType(64))

    return numba.uint64(array, numba.int64), emit


@instruction
def lowest_bit(_: Any, bits: Any) -> Any:
    """The position of the lowest set bit."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.cttz(args[0], ir.Constant(ir.IntType(1), 0))

    return numba.int64(numba.uint64), emit
