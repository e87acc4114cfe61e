"""A decorator and intrinsics that let numba kernels call the functions that llvm.py compiles.

A kernel receives a compiled function as an integer address. It is therefore the same for every formula, and
stays in numba's on-disk cache.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core.base import BaseContext
from numba.core.typing.templates import Signature
from numba.extending import intrinsic
from numpy.typing import NDArray

from simstore.numeric.jit import njit

# What the definition of a numba intrinsic returns: its signature, and the function that emits its IR.
type IntrinsicDefinition = tuple[Signature, Callable[..., ir.Value | None]]


def compile_kernel[F: Callable[..., Any]](*, inline: bool = False) -> Callable[[F], F]:
    """Return an `njit` decorator that disables reference counting. The kernel must not allocate arrays."""
    options: dict[str, Any] = {"_nrt": False, "inline": "always" if inline else "never"}
    return njit(cache=True, nogil=True, **options)


def _define_call(
    _typing_context: object, address: types.Type, arguments: types.BaseTuple
) -> IntrinsicDefinition:
    def emit_ir(
        _context: BaseContext, builder: ir.IRBuilder, _signature: Signature, values: list[ir.Value]
    ) -> None:
        operands = [builder.extract_value(values[1], index) for index in range(len(arguments))]
        function_type = ir.FunctionType(ir.VoidType(), [operand.type for operand in operands])
        builder.call(builder.inttoptr(values[0], function_type.as_pointer()), operands)

    return types.void(address, arguments), emit_ir


def _define_prefetch(_typing_context: object, address: types.Type) -> IntrinsicDefinition:
    def emit_ir(
        _context: BaseContext, builder: ir.IRBuilder, _signature: Signature, values: list[ir.Value]
    ) -> None:
        pointer_type, int32 = ir.PointerType(), ir.IntType(32)
        function_type = ir.FunctionType(ir.VoidType(), [pointer_type, int32, int32, int32])
        function = builder.module.declare_intrinsic("llvm.prefetch.p0", fnty=function_type)
        # The flags mean: for reading, with maximum locality, into the data cache.
        builder.call(function, [builder.inttoptr(values[0], pointer_type), int32(0), int32(3), int32(1)])

    return types.void(address), emit_ir


# In a kernel, `call_function(address, arguments)` calls a void function with a tuple of 64-bit integers.
call_function: Any = intrinsic(_define_call)
# In a kernel, `prefetch_address(address)` starts loading a cache line. Any address is safe.
prefetch_address: Any = intrinsic(_define_prefetch)


@compile_kernel(inline=True)
def get_address(array: NDArray[Any], flat_index: int | np.int64) -> np.int64:
    """Return the address of `array.flat[flat_index]` for a C-contiguous array, without a bounds check."""
    return np.int64(array.ctypes.data) + flat_index * array.itemsize
