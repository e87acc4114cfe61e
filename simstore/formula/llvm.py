"""The LLVM back end: compiles an expression to SIMD machine code, which numba kernels call by address.

LLVM compiles a formula in a fraction of a second. `ln` and `acos` are emitted as polynomials, because a call
to libm would not be vectorised.
"""

import math
import struct
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cache
from typing import Literal

import llvmlite.binding as llvm
import numpy as np
from numba.core.compiler_lock import global_compiler_lock

from simstore.formula.expression import Expr, maximum, minimum, sqrt, to_expr, where

type Value = str  # An operand in LLVM's text form: a register such as "%v7", or a constant.
type FunctionAddress = int

_INSTRUCTIONS = {"add": "fadd", "sub": "fsub", "mul": "fmul", "div": "fdiv", "less": "fcmp olt"}
_BIT_WIDTHS = {"float": 32, "double": 64}
_engines: list[llvm.ExecutionEngine] = []  # Freeing an engine would free its machine code.


class FunctionBuilder:
    """Builds one void function in LLVM's text form. `parameters` is its parameter list."""

    def __init__(self, parameters: str) -> None:
        self._lines = [f"define void @run({parameters}) nounwind {{", "entry:"]
        self._current_block = "entry"

    def emit_line(self, text: str) -> None:
        self._lines.append(text)

    def emit_value(self, instruction: str) -> Value:
        """Assign the result of `instruction` to a new register, and return the register."""
        register = f"%v{len(self._lines)}"
        self.emit_line(f"{register} = {instruction}")
        return register

    def offset_pointer(self, element_type: str, pointer: Value, index: Value | int) -> Value:
        """Return `&pointer[index]`, for an array of `element_type`."""
        return self.emit_value(f"getelementptr {element_type}, ptr {pointer}, i64 {index}")

    def load_value(self, value_type: str, element_type: str, pointer: Value, index: Value | int) -> Value:
        """Load a `value_type` that starts at `pointer[index]`, in an array of `element_type`."""
        address = self.offset_pointer(element_type, pointer, index)
        return self.emit_value(f"load {value_type}, ptr {address}, align 4")

    def load_index(self, pointer: Value, index: Value | int) -> Value:
        """Load `pointer[index]` from a uint32 array, as an i64."""
        return self.emit_value(f"zext i32 {self.load_value('i32', 'i32', pointer, index)} to i64")

    def emit_prefetch(self, pointer: Value) -> None:
        self.emit_line(f"call void @llvm.prefetch.p0(ptr {pointer}, i32 0, i32 3, i32 1)")

    @contextmanager
    def emit_loop(
        self,
        start: Value,
        stop: Value,
        step: int,
        carried_type: str = "",
        carried_values: list[Value] | None = None,
    ) -> Iterator[Value]:
        """Emit a loop over `range(start, stop, step)` around the `with` block, and yield its counter.

        `carried_values` holds the initial values of the loop-carried variables, all of `carried_type`. The
        block assigns their next values to the list's items. After the block, the list holds the results.
        """
        name = f"loop{len(self._lines)}"
        values = [] if carried_values is None else carried_values
        self.emit_line(f"br label %{name}\n{name}:")
        self.emit_line(
            f"%{name}.counter = phi i64 [{start}, %{self._current_block}], [%{name}.next, %{name}.end]"
        )
        for index, value in enumerate(values):
            self.emit_line(
                f"%{name}.in{index} = phi {carried_type} [{value}, %{self._current_block}], "
                f"[%{name}.out{index}, %{name}.end]"
            )
        values[:] = phi_nodes = [f"%{name}.in{index}" for index in range(len(values))]
        condition = self.emit_value(f"icmp slt i64 %{name}.counter, {stop}")
        self.emit_line(f"br i1 {condition}, label %{name}.body, label %{name}.done\n{name}.body:")
        self._current_block = f"{name}.body"
        yield f"%{name}.counter"
        self.emit_line(f"br label %{name}.end\n{name}.end:\n%{name}.next = add i64 %{name}.counter, {step}")
        for index, value in enumerate(values):
            self.emit_line(f"%{name}.out{index} = bitcast {carried_type} {value} to {carried_type}")
        self.emit_line(f"br label %{name}\n{name}.done:")
        values[:], self._current_block = phi_nodes, f"{name}.done"

    def compile_function(self) -> FunctionAddress:
        """Compile for the host CPU. The address is valid until this process exits."""
        with global_compiler_lock:
            llvm.initialize_native_target()
            llvm.initialize_native_asmprinter()
            machine = llvm.Target.from_triple(llvm.get_process_triple()).create_target_machine(
                cpu=llvm.get_host_cpu_name(), features=llvm.get_host_cpu_features().flatten(), opt=2, jit=True
            )
            module = llvm.parse_assembly("\n".join([*self._lines, "ret void", "}"]))
            module.verify()
            engine = llvm.create_mcjit_compiler(module, machine)
            engine.finalize_object()
            _engines.append(engine)
            return int(engine.get_function_address("run"))


class SimdBuilder:
    """Emits operations on vectors of `lane_count` elements into `function`."""

    def __init__(
        self, function: FunctionBuilder, lane_count: int, element_type: Literal["float", "double"]
    ) -> None:
        self._function, self._lane_count, self._element_type = function, lane_count, element_type
        self._bit_width = _BIT_WIDTHS[element_type]
        self._integer_type = f"<{lane_count} x i{self._bit_width}>"
        self.vector_type = f"<{lane_count} x {element_type}>"
        self.mask_type = f"<{lane_count} x i1>"

    def load_vector(self, pointer: Value, index: Value | int) -> Value:
        """Load `pointer[index : index + lane_count]`."""
        return self._function.load_value(self.vector_type, self._element_type, pointer, index)

    def store_vector(self, vector: Value, pointer: Value, index: Value | int) -> None:
        address = self._function.offset_pointer(self._element_type, pointer, index)
        self._function.emit_line(f"store {self.vector_type} {vector}, ptr {address}, align 4")

    def shuffle_lanes(self, a: Value, b: Value, lanes: Sequence[int]) -> Value:
        """Return the elements at the indices `lanes` of the concatenation of `a` and `b`."""
        indices = f"<{len(lanes)} x i32> <{', '.join(f'i32 {lane}' for lane in lanes)}>"
        return self._function.emit_value(
            f"shufflevector {self.vector_type} {a}, {self.vector_type} {b}, {indices}"
        )

    def broadcast_scalar(self, scalar: Value) -> Value:
        vector = self._function.emit_value(
            f"insertelement {self.vector_type} poison, {self._element_type} {scalar}, i32 0"
        )
        return self.shuffle_lanes(vector, "poison", [0] * self._lane_count)

    def load_broadcast(self, pointer: Value, index: Value | int) -> Value:
        """Load `pointer[index]` into every lane."""
        scalar = self._function.load_value(self._element_type, self._element_type, pointer, index)
        return self.broadcast_scalar(scalar)

    def emit_binary(self, instruction: str, a: Value, b: Value) -> Value:
        return self._function.emit_value(f"{instruction} {self.vector_type} {a}, {b}")

    def emit_select(self, mask: Value, if_true: Value, if_false: Value) -> Value:
        return self._function.emit_value(
            f"select {self.mask_type} {mask}, {self.vector_type} {if_true}, {self.vector_type} {if_false}"
        )

    def make_constant(self, number: float) -> Value:
        # LLVM spells a float constant as the bits of the double that has the same value.
        representable = float(np.float32(number)) if self._element_type == "float" else number
        return f"splat ({self._element_type} 0x{struct.pack('>d', representable).hex()})"

    def emit_expression(self, expr: Expr, variables: Mapping[str, Value]) -> Value:
        """Emit `expr`, with each common subexpression once. `variables` has a vector for each variable."""

        @cache
        def emit_node(node: Expr) -> Value:
            match node.op:
                case "var":
                    return variables[node.leaf]
                case "const":
                    return self.make_constant(node.leaf)
                case "acos":
                    return emit_node(_rewrite_acos(node.args[0]))
                case "asin":
                    return self._emit_asin(emit_node(node.args[0]))
            return self._emit_operator(node.op, [emit_node(arg) for arg in node.args])

        return emit_node(expr)

    def _emit_operator(self, op: str, args: list[Value]) -> Value:
        is_float32 = self._element_type == "float"
        if op in _INSTRUCTIONS:
            # Only the float32 prefilter may fuse a multiply and an add: exact scores are equal on every CPU.
            flags = " contract" if is_float32 and op != "less" else ""
            return self.emit_binary(_INSTRUCTIONS[op] + flags, *args)
        if op in ("min", "max"):
            return self.emit_select(self.emit_binary("fcmp olt" if op == "min" else "fcmp ogt", *args), *args)
        if op == "where":
            return self.emit_select(*args)
        if op == "sqrt":
            return self._call_intrinsic("sqrt", self._emit_operator("max", [args[0], self.make_constant(0)]))
        if op == "ln":
            return self._emit_float32_ln(args[0]) if is_float32 else self._emit_float64_ln(args[0])
        return self._call_intrinsic(op, *args)

    def _call_intrinsic(self, name: str, *args: Value) -> Value:
        arguments = ", ".join(f"{self.vector_type} {arg}" for arg in args)
        return self._function.emit_value(
            f"call {self.vector_type} @llvm.{name}.v{self._lane_count}f{self._bit_width}({arguments})"
        )

    def _emit_polynomial(self, x: Value, coefficients: Sequence[float]) -> Value:
        """Emit Horner's rule. `coefficients` starts with the constant term."""
        result = self.make_constant(coefficients[-1])
        for coefficient in reversed(coefficients[:-1]):
            result = self._call_intrinsic("fmuladd", result, x, self.make_constant(coefficient))
        return result

    def _emit_integer_binary(self, instruction: str, bits: Value, constant: int) -> Value:
        return self._function.emit_value(
            f"{instruction} {self._integer_type} {bits}, splat (i{self._bit_width} {constant})"
        )

    def _cast_to_bits(self, vector: Value) -> Value:
        return self._function.emit_value(f"bitcast {self.vector_type} {vector} to {self._integer_type}")

    def _cast_to_floats(self, instruction: Literal["bitcast", "sitofp"], integers: Value) -> Value:
        return self._function.emit_value(
            f"{instruction} {self._integer_type} {integers} to {self.vector_type}"
        )

    def _emit_float64_ln(self, x: Value) -> Value:
        """Emit ln x = e ln 2 + 2 atanh((m - 1) / (m + 1)), where x = m 2^e and 1/√2 <= m < √2."""
        one = self.make_constant(1)
        bits = self._cast_to_bits(x)
        sqrt_half_bits = int(np.float64(0.5**0.5).view(np.int64))
        exponent = self._emit_integer_binary(
            "ashr", self._emit_integer_binary("sub", bits, sqrt_half_bits), 52
        )
        exponent_bits = self._emit_integer_binary("shl", exponent, 52)
        mantissa_bits = self._function.emit_value(f"sub {self._integer_type} {bits}, {exponent_bits}")
        mantissa = self._cast_to_floats("bitcast", mantissa_bits)
        ratio = self.emit_binary(
            "fdiv", self.emit_binary("fsub", mantissa, one), self.emit_binary("fadd", mantissa, one)
        )
        series = self._emit_polynomial(
            self.emit_binary("fmul", ratio, ratio), [2 / (2 * n + 1) for n in range(10)]
        )
        result = self._call_intrinsic(
            "fmuladd",
            self._cast_to_floats("sitofp", exponent),
            self.make_constant(math.log(2)),
            self.emit_binary("fmul", ratio, series),
        )
        result = self.emit_select(self.emit_binary("fcmp olt", x, self.make_constant(math.inf)), result, x)
        is_positive = self.emit_binary("fcmp ogt", x, self.make_constant(0))
        return self.emit_select(is_positive, result, self.make_constant(-math.inf))

    def _emit_float32_ln(self, x: Value) -> Value:
        """Emit ln x with an absolute error of at most 1e-4.

        The bits of x, as an integer, are nearly linear in ln x. A quartic in the mantissa is the correction.
        """
        bits = self._cast_to_bits(x)
        mantissa_bits = self._emit_integer_binary(
            "or", self._emit_integer_binary("and", bits, 0x007FFFFF), 0x3F800000
        )
        quartic = np.polynomial.Chebyshev.interpolate(
            lambda m: np.log(m) - (m + 126) * math.log(2), 4, [1, 2]
        )
        coefficients = quartic.convert(kind=np.polynomial.Polynomial).coef.tolist()
        correction = self._emit_polynomial(self._cast_to_floats("bitcast", mantissa_bits), coefficients)
        return self._call_intrinsic(
            "fmuladd",
            self._cast_to_floats("sitofp", bits),
            self.make_constant(math.log(2) / 2**23),
            correction,
        )

    def _emit_asin(self, x: Value) -> Value:
        """Emit the Taylor series of asin x, for 0 <= x <= 1/2."""
        coefficients = [math.comb(2 * n, n) / 4**n / (2 * n + 1) for n in range(24)]
        return self.emit_binary(
            "fmul", x, self._emit_polynomial(self.emit_binary("fmul", x, x), coefficients)
        )


def _rewrite_acos(x: Expr) -> Expr:
    """Return acos x in terms of an "asin" node whose argument is in [0, 1/2]."""
    magnitude = minimum(maximum(x, -x), 1)
    angle = Expr("asin", (where(magnitude > 0.5, sqrt((1 - magnitude) * 0.5), magnitude),))
    acos_magnitude = where(magnitude > 0.5, 2 * angle, to_expr(math.pi / 2) - angle)
    return to_expr(where(x < 0, math.pi - acos_magnitude, acos_magnitude))


@cache
def compile_elementwise(
    expr: Expr, array_variable: str, row_variables: tuple[str, ...], scalar_variables: tuple[str, ...]
) -> FunctionAddress:
    """Compile `run(count, output, array, rows, stride, scalars)`, which evaluates `expr` in float64.

    For each n < count, `output[n]` is the value of `expr` with these variables:

        array_variable       array[n]
        row_variables[r]     rows[r * stride + n]
        scalar_variables[s]  scalars[s]
    """
    function = FunctionBuilder("i64 %count, ptr %output, ptr %array, ptr %rows, i64 %stride, ptr %scalars")
    remainder_start = function.emit_value("and i64 %count, -8")
    for lane_count, start, stop in [(8, "0", remainder_start), (1, remainder_start, "%count")]:
        simd = SimdBuilder(function, lane_count, "double")
        variables = {
            name: simd.load_broadcast("%scalars", index) for index, name in enumerate(scalar_variables)
        }
        with function.emit_loop(start, stop, lane_count) as index:
            variables[array_variable] = simd.load_vector("%array", index)
            for row, name in enumerate(row_variables):
                row_offset = function.emit_value(f"mul i64 %stride, {row}")
                variables[name] = simd.load_vector(
                    function.offset_pointer("double", "%rows", row_offset), index
                )
            simd.store_vector(simd.emit_expression(expr, variables), "%output", index)
    return function.compile_function()
