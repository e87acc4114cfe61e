"""The SIMD functions of the float32 prefilter, compiled for each formula.

A tile is `TILE_SIZE` words, one in each SIMD lane, and the later words are streamed past it one at a time. In
every expression here, x is the streamed word and y is the tile's word. Direction 0 scores (x, y) and
direction 1 scores (y, x). measures/vector/search/tiles.py calls these functions. Arrays are float32 unless a
docstring names another type.
"""

from functools import cache

import numpy as np

from simstore.formula.bounds import BoundPlan, TermPlan
from simstore.formula.llvm import FunctionAddress, FunctionBuilder, SimdBuilder, Value
from simstore.formula.score import swap_words

TILE_SIZE = 64  # Words in a tile, which is also the number of bits in a lane mask.
LINE_FLOATS = 16  # The number of float32 values in a cache line.
PREFETCH_DISTANCE = 8  # In entries of the streamed word.


def _emit_terms(simd: SimdBuilder, term: TermPlan, variables: dict[str, Value]) -> list[Value]:
    """Emit the term once for each direction."""
    exprs = (term.expr, swap_words(term.expr))[: term.direction_count]
    return [simd.emit_expression(expr, variables) for expr in exprs]


@cache
def compile_scatter(term: TermPlan) -> FunctionAddress:
    """Compile `run(posting, stop, words, features, stride, sums)`, which sums over one rare context.

    `posting` belongs to a tile word. For each posting p with `posting` < p < `stop`, it adds their term to
    `sums[words[p], direction]`. `words` is uint32, and `features` has shape (feature_count, stride). Both are
    read up to `LINE_FLOATS` items past `stop`.
    """
    function = FunctionBuilder("i64 %posting, i64 %stop, ptr %words, ptr %features, i64 %stride, ptr %sums")
    simd, sum_type = SimdBuilder(function, LINE_FLOATS, "float"), f"<{term.direction_count} x float>"
    feature_rows = [
        function.offset_pointer("float", "%features", function.emit_value(f"mul i64 %stride, {feature}"))
        for feature in range(len(term.features))
    ]
    variables = {
        f"y{feature}": simd.load_broadcast(row, "%posting") for feature, row in enumerate(feature_rows)
    }
    with function.emit_loop(function.emit_value("add i64 %posting, 1"), "%stop", LINE_FLOATS) as start:
        variables |= {f"x{feature}": simd.load_vector(row, start) for feature, row in enumerate(feature_rows)}
        # Lanes past `stop` add 0 to unrelated words' sums, which is cheaper than a branch.
        remaining_count = function.emit_value(f"sub i64 %stop, {start}")
        remaining_float = function.emit_value(f"sitofp i64 {remaining_count} to float")
        lane_indices = f"<{', '.join(f'float {lane}.0' for lane in range(LINE_FLOATS))}>"
        in_range = simd.emit_binary("fcmp olt", lane_indices, simd.broadcast_scalar(remaining_float))
        terms = [
            simd.emit_select(in_range, value, simd.make_constant(0))
            for value in _emit_terms(simd, term, variables)
        ]
        words = function.offset_pointer("i32", "%words", start)
        for lane in range(LINE_FLOATS):
            addend = simd.shuffle_lanes(
                terms[0], terms[-1], [lane, LINE_FLOATS + lane][: term.direction_count]
            )
            address = function.offset_pointer(sum_type, "%sums", function.load_index(words, lane))
            old_sum = function.load_value(sum_type, sum_type, address, 0)
            new_sum = function.emit_value(f"fadd {sum_type} {old_sum}, {addend}")
            function.emit_line(f"store {sum_type} {new_sum}, ptr {address}, align 4")
    return function.compile_function()


@cache
def compile_transpose() -> FunctionAddress:
    """Compile `run(count, source, stride, target)`: `target = source[:, :count].T; source[:, :count] = 0`.

    `source` has shape (TILE_SIZE, stride), and `count` is a multiple of `LINE_FLOATS`.
    """
    function = FunctionBuilder("i64 %count, ptr %source, i64 %stride, ptr %target")
    simd, half = SimdBuilder(function, LINE_FLOATS, "float"), LINE_FLOATS // 2
    # These interleave the low halves, and the high halves, of two rows. log2(n) rounds transpose n rows.
    interleavings = [
        [operand_start + start + offset for offset in range(half) for operand_start in (0, LINE_FLOATS)]
        for start in (0, half)
    ]
    with (
        function.emit_loop("0", "%count", LINE_FLOATS) as first_column,
        function.emit_loop("0", str(TILE_SIZE), LINE_FLOATS) as first_row,
    ):
        rows = []
        for offset in range(LINE_FLOATS):
            row_index = function.emit_value(f"add i64 {first_row}, {offset}")
            row_offset = function.emit_value(f"mul i64 %stride, {row_index}")
            address = function.offset_pointer(
                "float", function.offset_pointer("float", "%source", row_offset), first_column
            )
            rows.append(simd.load_vector(address, 0))
            simd.store_vector(simd.make_constant(0), address, 0)
            function.emit_prefetch(function.offset_pointer("float", address, 2 * LINE_FLOATS))
        for _ in range(LINE_FLOATS.bit_length() - 1):
            rows = [
                simd.shuffle_lanes(rows[offset], rows[half + offset], lanes)
                for offset in range(half)
                for lanes in interleavings
            ]
        target_block = function.offset_pointer(
            "float", function.offset_pointer(f"[{TILE_SIZE} x float]", "%target", first_column), first_row
        )
        for offset, row in enumerate(rows):
            simd.store_vector(row, target_block, offset * TILE_SIZE)
    return function.compile_function()


@cache
def compile_accumulate(term: TermPlan) -> FunctionAddress:
    """Compile `run(start, stop, sums, tile, contexts, features)`, which sums over the common contexts.

    For each of the streamed word's entries in [start, stop), it adds the term with every tile word to `sums`.

        sums      (direction_count, TILE_SIZE)
        tile      (common_context_count, feature_count, TILE_SIZE); 0 where a word lacks the context
        contexts  (entry_count + PREFETCH_DISTANCE,), uint32
        features  (entry_count, feature_count)
    """
    function = FunctionBuilder("i64 %start, i64 %stop, ptr %sums, ptr %tile, ptr %contexts, ptr %features")
    simd, feature_count = SimdBuilder(function, TILE_SIZE, "float"), len(term.features)
    tile_row_type = f"[{feature_count * TILE_SIZE} x float]"
    sums = [simd.load_vector("%sums", direction * TILE_SIZE) for direction in range(term.direction_count)]
    with function.emit_loop("%start", "%stop", 1, simd.vector_type, sums) as entry:
        contexts = function.offset_pointer("i32", "%contexts", entry)
        tile_row, prefetched_row = (
            function.offset_pointer(tile_row_type, "%tile", function.load_index(contexts, offset))
            for offset in (0, PREFETCH_DISTANCE)
        )
        for offset in range(0, feature_count * TILE_SIZE, LINE_FLOATS):
            function.emit_prefetch(function.offset_pointer("float", prefetched_row, offset))
        features = function.offset_pointer(f"[{feature_count} x float]", "%features", entry)
        variables = {
            f"x{feature}": simd.load_broadcast(features, feature) for feature in range(feature_count)
        }
        variables |= {
            f"y{feature}": simd.load_vector(tile_row, feature * TILE_SIZE) for feature in range(feature_count)
        }
        has_context = simd.emit_binary("fcmp one", variables["y0"], simd.make_constant(0))
        for direction, value in enumerate(_emit_terms(simd, term, variables)):
            new_sum = simd.emit_binary("fadd contract", sums[direction], value)
            sums[direction] = (
                new_sum if term.is_product else simd.emit_select(has_context, new_sum, sums[direction])
            )
    for direction, final_sum in enumerate(sums):
        simd.store_vector(final_sum, "%sums", direction * TILE_SIZE)
    return function.compile_function()


@cache
def compile_bounds(plan: BoundPlan, direction_count: int) -> FunctionAddress:
    """Compile a function that converts one streamed word's sums to upper bounds on its scores with a tile.

    Its parameters, in order:

        count            the number of entries of the streamed word
        sums             (direction_count, TILE_SIZE)
        word_statistics  float64; the streamed word's statistic s is at `s * stride`
        tile_statistics  float64; a tile word's statistic s is at `s * stride + lane`
        stride
        word_threshold   (1,)
        tile_thresholds  (TILE_SIZE,)
        bounds           output, (2, TILE_SIZE): the bounds in both directions
        masks            output, (2,), int64: the lanes whose bound exceeds the streamed word's threshold in
                         direction 0, and those whose bound exceeds the tile word's threshold in direction 1
    """
    function = FunctionBuilder(
        "i64 %count, ptr %sums, ptr %word_statistics, ptr %tile_statistics, i64 %stride, "
        "ptr %word_threshold, ptr %tile_thresholds, ptr %bounds, ptr %masks"
    )
    floats, doubles = SimdBuilder(function, TILE_SIZE, "float"), SimdBuilder(function, TILE_SIZE, "double")
    variables = {"count": doubles.broadcast_scalar(function.emit_value("sitofp i64 %count to double"))}
    for statistic in range(plan.statistic_count):
        offset = function.emit_value(f"mul i64 %stride, {statistic}")
        variables[f"x{statistic}"] = doubles.load_broadcast("%word_statistics", offset)
        variables[f"y{statistic}"] = doubles.load_vector("%tile_statistics", offset)
    thresholds = [floats.load_broadcast("%word_threshold", 0), floats.load_vector("%tile_thresholds", 0)]
    for direction, threshold in enumerate(thresholds):
        if direction < len(plan.upper_bounds):  # A symmetric formula reuses the bound of direction 0.
            sums = floats.load_vector("%sums", direction % direction_count * TILE_SIZE)
            shared = function.emit_value(f"fpext {floats.vector_type} {sums} to {doubles.vector_type}")
            bound = doubles.emit_expression(plan.upper_bounds[direction], variables | {"shared": shared})
            bound = function.emit_value(f"fptrunc {doubles.vector_type} {bound} to {floats.vector_type}")
            # NaN and -inf would fail even the initial threshold of -inf, and drop the pair unnoticed.
            # Replace NaN with +inf, and -inf with the lowest finite value.
            is_nan = floats.emit_binary("fcmp uno", bound, bound)
            bound = floats.emit_select(is_nan, floats.make_constant(np.inf), bound)
            min_finite = floats.make_constant(float(np.finfo(np.float32).min))
            bound = floats.emit_select(floats.emit_binary("fcmp ogt", bound, min_finite), bound, min_finite)
        floats.store_vector(bound, "%bounds", direction * TILE_SIZE)
        exceeds_threshold = floats.emit_binary("fcmp ogt", bound, threshold)
        mask = function.emit_value(f"bitcast {floats.mask_type} {exceeds_threshold} to i{TILE_SIZE}")
        mask_address = function.offset_pointer("i64", "%masks", direction)
        function.emit_line(f"store i{TILE_SIZE} {mask}, ptr {mask_address}")
    return function.compile_function()
