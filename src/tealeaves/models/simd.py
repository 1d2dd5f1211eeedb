"""Sums over topics for the kernels' inner loops, eight numbers to an instruction.

LLVM vectorises a plain loop for long rows, and a row of topics is short: most of it would be
left to the scalar remainder. So rows are padded, and the instructions are written out.
"""

from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba.core import cgutils

from tealeaves.arrays import Floats
from tealeaves.jit import instruction

LANES = 8

_VECTOR = ir.VectorType(ir.FloatType(), LANES)
_INDEX = ir.IntType(32)


def padded(rows: Floats) -> Floats:
    """As the functions here need them: contiguous float32, with zeros up to a multiple of LANES."""
    wider = np.zeros((*rows.shape[:-1], -(-rows.shape[-1] // LANES) * LANES), np.float32)
    wider[..., : rows.shape[-1]] = rows
    return wider


def _vectors(context: Any, builder: Any, kind: Any, value: Any, row: Any = None) -> Any:
    """The address of an array or of one of its rows, and how many vectors long that is."""
    array = context.make_array(kind)(context, builder, value)
    width = builder.extract_value(array.shape, kind.ndim - 1)
    start = array.data if row is None else builder.gep(array.data, [builder.mul(row, width)])
    return builder.bitcast(start, _VECTOR.as_pointer()), builder.udiv(width, width.type(LANES))


def _load(builder: Any, vectors: Any, index: Any) -> Any:
    return builder.load(builder.gep(vectors, [index]), align=4)


def _shuffled(builder: Any, vector: Any, lanes: list[int]) -> Any:
    """Lane number LANES stands for zero."""
    return builder.shuffle_vector(vector, _VECTOR(None), ir.VectorType(_INDEX, LANES)(lanes))


def _spread(builder: Any, number: Any) -> Any:
    return _shuffled(builder, builder.insert_element(_VECTOR(None), number, _INDEX(0)), [0] * LANES)


def _running_totals(builder: Any, vector: Any) -> Any:
    for shift in (1, 2, 4):
        earlier = [lane - shift if lane >= shift else LANES for lane in range(LANES)]
        vector = builder.fadd(vector, _shuffled(builder, vector, earlier))
    return vector


def _sum(builder: Any, term: Any, count: Any, running: Any = None) -> Any:
    total = cgutils.alloca_once_value(builder, _VECTOR(None))
    with cgutils.for_range(builder, count) as loop:
        builder.store(so_far := builder.fadd(builder.load(total), term(loop.index)), total)
        if running is not None:
            builder.store(so_far, builder.gep(running, [loop.index]), align=4)
    return builder.load(total)


@instruction
def dot(_: Any, rows: Any, row: Any, weights: Any) -> Any:
    """`rows[row] @ weights`."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        left, count = _vectors(context, builder, rows, args[0], args[1])
        right, _ = _vectors(context, builder, weights, args[2])

        def term(index: Any) -> Any:
            return builder.fmul(_load(builder, left, index), _load(builder, right, index))

        totals = _running_totals(builder, _sum(builder, term, count))
        return builder.extract_element(totals, _INDEX(LANES - 1))

    return numba.float32(rows, numba.int64, weights), emit


@instruction
def add_row(_: Any, targets: Any, target: Any, rows: Any, row: Any, scale: Any) -> Any:
    """`targets[target] += scale * rows[row]`."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        totals, count = _vectors(context, builder, targets, args[0], args[1])
        added, _ = _vectors(context, builder, rows, args[2], args[3])
        factor = _spread(builder, args[4])
        with cgutils.for_range(builder, count) as loop:
            scaled = builder.fmul(factor, _load(builder, added, loop.index))
            total = builder.fadd(_load(builder, totals, loop.index), scaled)
            builder.store(total, builder.gep(totals, [loop.index]), align=4)

    return numba.void(targets, numba.int64, rows, numba.int64, numba.float32), emit


@instruction
def prefetch(_: Any, rows: Any, row: Any) -> Any:
    """Start to bring `rows[row]` into the cache."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        vectors, count = _vectors(context, builder, rows, args[0], args[1])
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, _INDEX, _INDEX, _INDEX])
        fetch = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        # Two vectors fill a line of the cache.
        with cgutils.for_range_slice(builder, count.type(0), count, count.type(2)) as (index, _):
            address = builder.bitcast(builder.gep(vectors, [index]), cgutils.voidptr_t)
            builder.call(fetch, [address, _INDEX(0), _INDEX(3), _INDEX(1)])

    return numba.void(rows, numba.int64), emit


@instruction
def draw(
    _: Any, rows: Any, row: Any, added: Any, weights: Any,
    current: Any, stay: Any, uniform: Any, scratch: Any,
) -> Any:  # fmt: skip
    """A column, with a chance in proportion to `(rows[row] + added) * weights`.

    Column `current` has the weight `stay` instead, and gives -1. It is tried first: most tokens
    keep their topic, and the next token need not wait for one that changes nothing. The others
    are searched with no branch, for a lane by the lanes' totals, and then for a place in that
    lane. Rounding can, very rarely, give a column of no weight.
    """

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        left, count = _vectors(context, builder, rows, args[0], args[1])
        extra, right, running = (
            _vectors(context, builder, signature.args[n], args[n])[0] for n in (2, 3, 7)
        )
        first = builder.fsub(
            _spread(builder, builder.sitofp(args[4], ir.FloatType())), _VECTOR(list(range(LANES)))
        )
        distances = cgutils.alloca_once_value(builder, first)

        def term(index: Any) -> Any:
            factor = builder.fadd(_load(builder, left, index), _load(builder, extra, index))
            product = builder.fmul(factor, _load(builder, right, index))
            distance = builder.load(distances)
            builder.store(builder.fsub(distance, _VECTOR([LANES] * LANES)), distances)
            is_current = builder.fcmp_ordered("==", distance, _VECTOR(None))
            return builder.select(is_current, _VECTOR(None), product)

        totals = _running_totals(builder, _sum(builder, term, count, running))
        total = builder.fadd(builder.extract_element(totals, _INDEX(LANES - 1)), args[5])
        target = builder.fsub(builder.fmul(args[6], total), args[5])
        column = cgutils.alloca_once_value(builder, count.type(-1))
        with builder.if_then(builder.fcmp_ordered(">=", target, target.type(0))):
            builder.store(_search(builder, totals, running, count, target), column)
        return builder.load(column)

    index, number = numba.int64, numba.float32
    return index(rows, index, added, weights, index, number, number, scratch), emit


def _search(builder: Any, totals: Any, running: Any, count: Any, target: Any) -> Any:
    passed = builder.fcmp_ordered("<=", totals, _spread(builder, target))
    bits = builder.zext(builder.bitcast(passed, ir.IntType(LANES)), count.type)
    lane = builder.ctpop(builder.and_(bits, count.type((1 << LANES - 1) - 1)))
    before = _shuffled(builder, totals, [LANES, *range(LANES - 1)])
    rest = _spread(builder, builder.fsub(target, builder.extract_element(before, lane)))
    counters = ir.VectorType(_INDEX, LANES)
    places = cgutils.alloca_once_value(builder, counters(None))
    with cgutils.for_range(builder, builder.sub(count, count.type(1))) as loop:
        passed = builder.fcmp_ordered("<=", _load(builder, running, loop.index), rest)
        builder.store(builder.add(builder.load(places), builder.zext(passed, counters)), places)
    place = builder.zext(builder.extract_element(builder.load(places), lane), count.type)
    return builder.add(builder.mul(place, count.type(LANES)), lane)
