"""Score formulas as expression trees, with NumPy, SQL and LLVM back ends. All code generation is here.

expression      The tree (`Expr`), tracing, constant folding, JSON serialisation and the NumPy back end.
score           `Formula`: a vector measure's score, as a sum of terms and a finishing expression.
sql             The SQL back end.
llvm            The LLVM back end: an IR builder, and `compile_elementwise` for exact float64 evaluation.
bounds          Rounding-error analysis and interval arithmetic for the float32 prefilter.
tile_codegen    The prefilter's SIMD functions, compiled for each formula.
kernel_support  What a numba kernel needs to call a compiled function by its address.
intrinsics      SIMD row operations for the kernels of the recall measure.
"""
