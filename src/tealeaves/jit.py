"""How kernels are compiled, and the machine instructions that numba does not offer."""

import pickle
import zlib
from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar, cast

import numba
from llvmlite import ir
from numba.core import caching, serialize
from numba.core.runtime import rtsys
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
    # No kernel uses an extension, so every installed package need not be searched for one.
    compiled._compilation_chain_init_hook = lambda: None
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

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        # numba first loads all that it can compile, which is a third of a short run. Machine code
        # needs only the runtime, and compiling after a miss loads the rest.
        rtsys.initialize(target_context)
        return self._load_overload(sig, target_context)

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


_BYTES = ir.VectorType(ir.IntType(8), 64)


def _address(context: Any, builder: Any, kind: Any, array: Any, offset: Any, of: Any) -> Any:
    data = context.make_array(kind)(context, builder, array).data
    return builder.bitcast(builder.gep(data, [offset]), of.as_pointer())


def _load(context: Any, builder: Any, signature: Any, args: Any, kind: Any) -> Any:
    return builder.load(
        _address(context, builder, signature.args[0], args[0], args[1], kind), align=1
    )


def _each(byte: int) -> Any:
    return ir.Constant(_BYTES, [byte] * _BYTES.count)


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
        loaded = _load(context, builder, signature, args, _BYTES)
        return builder.bitcast(builder.icmp_unsigned("!=", loaded, _each(0)), ir.IntType(64))

    return numba.uint64(array, numba.int64), emit


@instruction
def copy_plain(_: Any, source: Any, offset: Any, target: Any, place: Any) -> Any:
    """Copy 64 bytes, with zero for a space. Gives a bit for each that is not a-z, 0-9 or space."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        def among(first: str, count: int) -> Any:
            return builder.icmp_unsigned("<", builder.sub(text, _each(ord(first))), _each(count))

        text = _load(context, builder, signature, args, _BYTES)
        kept = builder.or_(among("a", 26), among("0", 10))
        address = _address(context, builder, signature.args[2], args[2], args[3], _BYTES)
        builder.store(builder.select(kept, text, _each(0)), address, align=1)
        return builder.not_(builder.bitcast(builder.or_(kept, among(" ", 1)), ir.IntType(64)))

    return numba.uint64(source, numba.int64, target, numba.int64), emit


@instruction
def lowest_bit(_: Any, bits: Any) -> Any:
    """The position of the lowest set bit, or 64."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.cttz(args[0], ir.Constant(ir.IntType(1), 0))

    return numba.int64(numba.uint64), emit


@instruction
def count_bits(_: Any, bits: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.ctpop(args[0])

    return numba.int64(numba.uint64), emit
