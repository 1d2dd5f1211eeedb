"""How kernels are compiled, and the machine instructions that numba does not offer."""

import pickle
import zlib
from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar, cast

import numba
from llvmlite import ir
from numba.core import caching, serialize
from numba.extending import intrinsic

F = TypeVar("F", bound=Callable[..., Any])

# An unsigned index skips numba's test for negative ones, which doubles the speed of a tight loop.
# Mixing it with a signed integer gives a float, so kernels convert only at the point of use.
u64: Callable[[Any], Any] = numba.uint64
i64: Callable[[Any], int] = numba.int64

instruction: Callable[[Callable[..., Any]], Callable[..., Any]] = intrinsic


def kernel(function: F) -> F:
    """Compile on first use, release the GIL, and keep the machine code on disk."""
    compiled: Any = numba.njit(function, nogil=True, error_model="numpy")
    # Neither the install folder nor the user's cache may be writable.
    with suppress(RuntimeError, OSError):
        compiled._cache = _Cache(function)
    return cast(F, compiled)


class _Cache(caching.FunctionCache):  # type: ignore[misc]
    """A cache that cannot be read or written costs a compilation, and nothing more."""

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        stamp = self._impl.locator.get_source_stamp()
        self._cache_file = _CheckedFiles(self.cache_path, self._impl.filename_base, stamp)

    def save_overload(self, sig: Any, data: Any) -> None:
        with suppress(OSError):
            super().save_overload(sig, data)


class _CheckedFiles(caching.IndexDataCacheFile):  # type: ignore[misc]
    """Damaged machine code would crash, so each entry has a checksum.

    It also says what it was compiled from. The index is written first, and if the disk then fills,
    it points at the code of an older source.
    """

    def save(self, key: Any, data: Any) -> None:
        entry = serialize.dumps((self._origin(key), data))
        super().save(key, (zlib.crc32(entry), entry))

    def load(self, key: Any) -> Any:
        with suppress(Exception):  # Unpickling damaged bytes can raise anything.
            checksum, entry = super().load(key)
            if checksum == zlib.crc32(entry):
                origin, data = pickle.loads(entry)
                return data if origin == self._origin(key) else None
        return None

    def _origin(self, key: Any) -> object:
        return self._version, self._source_stamp, key

    def _load_index(self) -> Any:
        with suppress(Exception):
            return super()._load_index()
        return {}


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
