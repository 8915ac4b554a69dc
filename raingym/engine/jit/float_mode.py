"""Kernels compute as IEEE 754 says, whatever mode their caller has left the CPU in.

XLA, `torch.set_flush_denormal` and any library linked with `-ffast-math` make a thread flush subnormal floats to zero.
A speed that friction wears down would then reach 0 on another frame.
"""

from typing import Any

from llvmlite import ir

from raingym.engine.jit.lazy_numba import cgutils, intrinsic, types


@intrinsic
def use_standard_floats(typing_context: Any) -> Any:
    """A kernel's first statement. In any other mode, the kernel calls itself in the standard one, and then puts the
    caller's mode back, after an exception too. It does nothing in a rule, which is part of some other kernel.
    """

    def emit(context: Any, builder: ir.IRBuilder, call: Any, values: Any) -> Any:
        kernel, cpu = builder.function, builder.module.triple.partition("-")[0]
        register = {"x86_64": _mxcsr, "aarch64": _fpcr, "arm64": _fpcr}.get(cpu)
        if register and "alwaysinline" not in kernel.attributes:
            mode, unusual_bits, write = register(builder)
            unusual = builder.and_(mode, mode.type(unusual_bits))
            with cgutils.if_unlikely(builder, cgutils.is_true(builder, unusual)):
                write(builder.xor(mode, unusual))
                status = builder.call(kernel, kernel.args)
                write(mode)
                builder.ret(status)
        return context.get_dummy_value()

    return types.none(), emit


def _mxcsr(builder: ir.IRBuilder) -> tuple[Any, int, Any]:
    """x86's mode, the bits of it that flush or choose another rounding, and a function that writes it."""
    word = cgutils.alloca_once(builder, ir.IntType(32))

    def write(mode: Any) -> None:
        builder.store(mode, word)
        _call(builder, "llvm.x86.sse.ldmxcsr", ir.VoidType(), word)

    _call(builder, "llvm.x86.sse.stmxcsr", ir.VoidType(), word)
    return builder.load(word), 0xE040, write


def _fpcr(builder: ir.IRBuilder) -> tuple[Any, int, Any]:
    """The same on ARM."""
    mode = _call(builder, "llvm.aarch64.get.fpcr", ir.IntType(64))
    return mode, 0x1C00003, lambda new: _call(builder, "llvm.aarch64.set.fpcr", ir.VoidType(), new)


def _call(builder: ir.IRBuilder, name: str, result: ir.Type, *arguments: Any) -> Any:
    kind = ir.FunctionType(result, [each.type for each in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), arguments)
