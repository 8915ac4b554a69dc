"""Kernels compute as IEEE 754 says, whatever mode their caller has left the CPU in.

XLA, `torch.set_flush_denormal` and any library linked with `-ffast-math` make a thread flush subnormal floats to zero.
A speed that friction wears down would then reach 0 on another frame.
"""

from collections.abc import Callable

from llvmlite import ir
from llvmlite.ir import IRBuilder, Value

from raingym.engine.jit.intrinsics import I32, I64, call, intrinsic
from raingym.engine.jit.lazy_numba import cgutils

Register = tuple[Value, int, Callable[[Value], object]]  # the mode, its bits that flush or round otherwise, its writer


@intrinsic()
def use_standard_floats(builder: IRBuilder) -> None:
    """A kernel's first statement. In any other mode, the kernel calls itself in the standard one, and then puts the
    caller's mode back, after an exception too. It does nothing in a rule, which is part of some other kernel.
    """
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


def _mxcsr(builder: IRBuilder) -> Register:
    word = cgutils.alloca_once(builder, I32)

    def write(mode: Value) -> None:
        builder.store(mode, word)
        call(builder, "llvm.x86.sse.ldmxcsr", ir.VoidType(), word)

    call(builder, "llvm.x86.sse.stmxcsr", ir.VoidType(), word)
    return builder.load(word), 0xE040, write


def _fpcr(builder: IRBuilder) -> Register:
    mode = call(builder, "llvm.aarch64.get.fpcr", I64)
    return mode, 0x1C00003, lambda new: call(builder, "llvm.aarch64.set.fpcr", ir.VoidType(), new)
