"""numba intrinsics that process one row of a (row_count, LANES) block as a single LLVM vector.

The recall kernels use them. For the equivalent loops, numba keeps the row's sum in memory instead of in
registers, and compares the lanes one at a time.
"""

from collections.abc import Sequence
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.base import BaseContext
from numba.core.typing.templates import Signature
from numba.cpython.unsafe.numbers import trailing_zeros
from numba.extending import intrinsic

from simstore.formula.kernel_support import IntrinsicDefinition

LANES = 32
# Smaller values are flushed to 0, because their products would be subnormal, which is many times slower.
MIN_MAGNITUDE = 1e-30
# The prefetch distance, in matrix entries. A `columns` array needs this many items of padding at its end.
PREFETCH_DISTANCE = 12

_INT32 = ir.IntType(32)


class _RowBuilder:
    """Emits IR that reads and writes rows of `LANES` elements. Each `data` is an array's data pointer."""

    def __init__(self, builder: ir.IRBuilder, element_type: ir.Type) -> None:
        self._builder = builder
        self.vector_type = ir.VectorType(element_type, LANES)

    def load_element(self, data: ir.Value, index: ir.Value) -> ir.Value:
        return self._builder.load(self._builder.gep(data, [index]))

    def get_row_pointer(self, data: ir.Value, row: ir.Value) -> ir.Value:
        return self._builder.gep(self._builder.bitcast(data, self.vector_type.as_pointer()), [row])

    def load_row(self, data: ir.Value, row: ir.Value) -> ir.Value:
        return self._builder.load(self.get_row_pointer(data, row), align=4)

    def scale_vector(self, scalar: ir.Value, vector: ir.Value) -> ir.Value:
        first_lane = self._builder.insert_element(self.vector_type(None), scalar, _INT32(0))
        broadcast = self._builder.shuffle_vector(first_lane, first_lane, ir.VectorType(_INT32, LANES)(None))
        return self._builder.fmul(broadcast, vector, flags=["contract"])

    def prefetch_row(self, data: ir.Value, row: ir.Value) -> None:
        builder = self._builder
        start = builder.bitcast(self.get_row_pointer(data, row), cgutils.voidptr_t)
        function_type = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, _INT32, _INT32, _INT32])
        function = cgutils.get_or_insert_function(builder.module, function_type, "llvm.prefetch.p0")
        for byte_offset in range(0, 4 * LANES, 64):
            builder.call(
                function, [builder.gep(start, [_INT32(byte_offset)]), _INT32(0), _INT32(3), _INT32(1)]
            )


def _unwrap_arguments(
    context: BaseContext, builder: ir.IRBuilder, signature: Signature, values: Sequence[ir.Value]
) -> list[ir.Value]:
    """Return an intrinsic's arguments, with each array replaced by its data pointer."""
    return [
        context.make_array(value_type)(context, builder, value).data
        if isinstance(value_type, types.Array)
        else value
        for value_type, value in zip(signature.args, values, strict=True)
    ]


def _define_row_product(
    _typing_context: object,
    columns: types.Array,
    weights: types.Array,
    source: types.Array,
    base: types.Array,
    target: types.Array,
    entry_range: types.BaseTuple,
    row: types.Integer,
    factors: types.BaseTuple,
) -> IntrinsicDefinition:
    """Compute one row of a sparse-times-dense product, where `factors` is (base_factor, gain):

    target[row] = gain * (base_factor * base[row] + Σ weights[e] * source[columns[e]]), e in `entry_range`
    """

    def emit_ir(
        context: BaseContext, builder: ir.IRBuilder, signature: Signature, values: list[ir.Value]
    ) -> None:
        columns, weights, source, base, target, entry_range, row, factors = _unwrap_arguments(
            context, builder, signature, values
        )
        start, stop = cgutils.unpack_tuple(builder, entry_range)
        base_factor, gain = cgutils.unpack_tuple(builder, factors)
        rows = _RowBuilder(builder, base_factor.type)
        zeros = rows.vector_type(None)
        accumulator = cgutils.alloca_once_value(builder, zeros)
        with builder.if_then(builder.fcmp_ordered("!=", base_factor, base_factor.type(0))):
            builder.store(rows.scale_vector(base_factor, rows.load_row(base, row)), accumulator)
        with cgutils.for_range_slice(builder, start, stop, start.type(1)) as (entry, _):
            rows.prefetch_row(
                source, rows.load_element(columns, builder.add(entry, entry.type(PREFETCH_DISTANCE)))
            )
            term = rows.scale_vector(
                rows.load_element(weights, entry), rows.load_row(source, rows.load_element(columns, entry))
            )
            builder.store(builder.fadd(builder.load(accumulator), term, flags=["contract"]), accumulator)
        result = rows.scale_vector(gain, builder.load(accumulator))
        is_negligible = builder.fcmp_ordered("<", result, rows.vector_type([MIN_MAGNITUDE] * LANES))
        builder.store(
            builder.select(is_negligible, zeros, result), rows.get_row_pointer(target, row), align=4
        )

    return types.void(columns, weights, source, base, target, entry_range, row, factors), emit_ir


def _define_threshold_mask(
    _typing_context: object, block: types.Array, row: types.Integer, thresholds: types.Array
) -> IntrinsicDefinition:
    """Return a bit mask of the lanes where `block[row] >= thresholds`. Both arrays are float32."""

    def emit_ir(
        context: BaseContext, builder: ir.IRBuilder, signature: Signature, values: list[ir.Value]
    ) -> ir.Value:
        block, row, thresholds = _unwrap_arguments(context, builder, signature, values)
        rows = _RowBuilder(builder, ir.FloatType())
        mask = builder.fcmp_ordered(">=", rows.load_row(block, row), rows.load_row(thresholds, _INT32(0)))
        return builder.zext(builder.bitcast(mask, ir.IntType(LANES)), ir.IntType(64))

    return types.int64(block, row, thresholds), emit_ir


compute_row_product: Any = intrinsic(_define_row_product)
compute_threshold_mask: Any = intrinsic(_define_threshold_mask)
# The index of the lowest set bit of a lane mask.
find_lowest_lane: Any = trailing_zeros
