"""A compiler pass that makes a rule report its own mistakes, by file and line. Only `check_game` compiles with it."""

import copy
import functools
import linecache
import operator
from typing import Any

import numpy as np
from numba.core import cgutils, ir, types
from numba.core.compiler import Compiler
from numba.core.compiler_machinery import register_pass
from numba.core.ir_utils import build_definitions
from numba.core.lowering import Lower
from numba.core.typed_passes import NativeLowering

from raingym.engine.episode import FRAME_RATE
from raingym.engine.jit.errors import RuleMistakeError

MOST_ROUNDS = 10**7  # of the loops in one call of a rule
MOST_FRAMES = 10 * 3600 * FRAME_RATE  # the checks stop stepping after an hour, so only idling comes this far

_FRACTION = "{} holds whole numbers, so it would drop a fraction here. If that is meant, write int(...) or round(...)"
_OVERFLOW = "{} cannot hold this value, and would wrap around. Declare a wider range"
_INDEX = "An index is out of bounds"
_BY_ZERO = "A whole number is divided by zero, which compiled code would take to give 0"
_ENDLESS = f"A loop does not end: it has gone round {MOST_ROUNDS:,} times in one call"
_IDLES = "a step idles for hours. It goes on while game.idle is true, so clear that, or set game.phase to OVER"
_DIVISIONS = (operator.floordiv, operator.ifloordiv, operator.mod, operator.imod, divmod, np.mod, np.floor_divide)
_KEEP_FRACTIONS = (operator.add, operator.sub, operator.mul, operator.neg, operator.pos)


@functools.cache
def with_checks(pipeline: Any) -> Any:
    """A compiler like this one, or like Numba's own for None, whose code checks itself."""

    class Checked(pipeline or Compiler):  # type: ignore[misc]
        def define_pipelines(self) -> list[Any]:
            passes = copy.copy(super().define_pipelines()[0])
            passes.passes = [(_Lowering if kind is NativeLowering else kind, name) for kind, name in passes.passes]
            return [passes]

    return Checked


@register_pass(mutates_CFG=True, analysis_only=False)
class _Lowering(NativeLowering):
    _name = "checked_lowering"

    @property
    def lowering_class(self) -> Any:
        return _CheckedLower


class _CheckedLower(Lower):
    def pre_lower(self) -> None:
        super().pre_lower()
        self._definitions = build_definitions(self.func_ir.blocks)
        self._rounds = cgutils.alloca_once(self.builder, cgutils.intp_t)
        ends = {label: block.terminator for label, block in self.blocks.items()}
        # Every loop has a jump to a block whose label is no higher.
        self._jumps_back = {id(end) for label, end in ends.items() if any(to <= label for to in end.get_targets())}

    def lower_inst(self, inst: Any) -> None:
        read = inst.value if isinstance(inst, ir.Assign) and isinstance(inst.value, ir.Expr) else None
        if id(inst) in self._jumps_back:
            rounds = self.builder.add(self.builder.load(self._rounds), cgutils.intp_t(1))
            self.builder.store(rounds, self._rounds)
            self._raise_if(self.builder.icmp_signed(">", rounds, rounds.type(MOST_ROUNDS)), _ENDLESS)
        elif read is not None and read.op in ("getitem", "static_getitem"):
            self._check_index(read.value, read.index if read.op == "getitem" else read.index_var)
        elif read is not None and read.op in ("binop", "inplace_binop") and read.fn in _DIVISIONS:
            self._check_divisor(read.rhs)
        elif read is not None and read.op == "call" and read.args:
            if getattr(self.typeof(read.func.name), "typing_key", None) in _DIVISIONS:
                self._check_divisor(read.args[1])
            for method in self._definitions[read.func.name]:
                if isinstance(method, ir.Expr) and method.op == "getattr" and method.attr == "fill":
                    self._check_store(method.value, None, read.args[0])
        elif isinstance(inst, ir.SetItem | ir.StaticSetItem):
            self._check_index(inst.target, inst.index if isinstance(inst, ir.SetItem) else inst.index_var)
            self._check_store(inst.target, inst.index, inst.value)
        elif isinstance(inst, ir.SetAttr):
            self._check_store(inst.target, inst.attr, inst.value)
            if inst.attr == "frame" and "idle" in self.typeof(inst.target.name).fields:
                self._check_frame(inst.value)
        super().lower_inst(inst)

    def _check_index(self, array: Any, index: Any) -> None:
        """Numba checks most indices too, but does not say where."""
        if index is None or not (sizes := self._sizes(array)):
            return
        build = self.builder
        index_kind, value = self.typeof(index.name), self.loadvar(index.name)
        is_tuple = isinstance(index_kind, types.BaseTuple)
        parts = zip(index_kind, cgutils.unpack_tuple(build, value), strict=True) if is_tuple else [(index_kind, value)]
        for (part_kind, part), size in zip(parts, sizes, strict=False):
            if not isinstance(part_kind, types.Integer):
                return
            at = self.context.cast(build, part, part_kind, types.intp)
            lowest = build.neg(size) if part_kind.signed else size.type(0)
            self._raise_if(build.or_(build.icmp_signed(">=", at, size), build.icmp_signed("<", at, lowest)), _INDEX)

    def _sizes(self, indexed: Any) -> list[Any]:
        """The length of each axis of an array, of its `flat` or of a tuple. Anything else has none."""
        kind, context, build = self.typeof(indexed.name), self.context, self.builder
        if isinstance(kind, types.BaseTuple):
            return [cgutils.intp_t(len(kind))]
        if isinstance(kind, types.NumpyFlatType):
            array = context.make_helper(build, kind, self.loadvar(indexed.name)).array
            return [context.make_array(kind.array_type)(context, build, array).nitems]
        if isinstance(kind, types.Array):
            return cgutils.unpack_tuple(
                build, context.make_array(kind)(context, build, self.loadvar(indexed.name)).shape
            )
        return []

    def _check_divisor(self, divisor: Any) -> None:
        if isinstance(self.typeof(divisor.name), types.Integer):
            self._raise_if(cgutils.is_scalar_zero(self.builder, self.loadvar(divisor.name)), _BY_ZERO)

    def _check_store(self, target: Any, key: Any, variable: Any) -> None:
        owner, kind, build = self.typeof(target.name), self.typeof(variable.name), self.builder
        is_field = isinstance(owner, types.Record) and isinstance(key, str)
        room = owner.typeof(key) if is_field else owner
        room, name = getattr(room, "dtype", room), f"The field {key}" if is_field else "This array"
        if not isinstance(room, types.Integer):
            return
        if isinstance(getattr(kind, "dtype", kind), types.Float) and self._has_fraction(variable, set()):
            raise self._mistake(_FRACTION.format(name))  # now, since the check's play may never come to this line
        if isinstance(kind, types.Float | types.Integer):
            number = self.context.cast(build, self.loadvar(variable.name), kind, types.float64)
            if isinstance(kind, types.Float):
                floor = build.call(build.module.declare_intrinsic("llvm.floor", [number.type]), [number])
                self._raise_if(build.fcmp_unordered("!=", floor, number), _FRACTION.format(name))
            if room.bitwidth < 64 and kind != room:
                below = build.fcmp_ordered("<", number, number.type(room.minval))
                above = build.fcmp_ordered(">", number, number.type(room.maxval))
                self._raise_if(build.or_(below, above), _OVERFLOW.format(name))

    def _check_frame(self, variable: Any) -> None:
        frame = self.context.cast(self.builder, self.loadvar(variable.name), self.typeof(variable.name), types.intp)
        with cgutils.if_unlikely(self.builder, self.builder.icmp_signed(">", frame, frame.type(MOST_FRAMES))):
            self.call_conv.return_user_exc(self.builder, RuleMistakeError, (_IDLES,))

    def _has_fraction(self, value: Any, seen: set[str]) -> bool:
        """Whether it is a sum or a product with a fractional constant, a quotient or a `real` field in it."""
        if isinstance(value, ir.Var):
            definitions = () if value.name in seen else self._definitions[value.name]
            seen.add(value.name)
            return any(self._has_fraction(each, seen) for each in definitions)
        if isinstance(value, ir.Const | ir.Global | ir.FreeVar):
            return isinstance(value.value, float | np.floating | np.ndarray) and bool(np.any(value.value % 1 > 0))
        op = value.op if isinstance(value, ir.Expr) else None
        if op == "getattr" and isinstance(owner := self.typeof(value.value.name), types.Record | types.Module):
            if isinstance(owner, types.Module):
                return self._has_fraction(ir.Const(getattr(owner.pymod, value.attr), value.loc), seen)
            return isinstance(getattr(kind := owner.typeof(value.attr), "dtype", kind), types.Float)
        if op in ("binop", "inplace_binop", "unary"):
            function = value.immutable_fn if op == "inplace_binop" else value.fn
            operands = value.list_vars() if function in _KEEP_FRACTIONS else ()
            return function is operator.truediv or any(self._has_fraction(each, seen) for each in operands)
        if op == "call" and isinstance(getattr(self.typeof(value.func.name), "instance_type", None), types.Float):
            return any(self._has_fraction(each, seen) for each in value.args)  # f32(...)
        return op in ("getitem", "static_getitem", "cast") and self._has_fraction(value.value, seen)

    def _raise_if(self, condition: Any, cause: str) -> None:
        with cgutils.if_unlikely(self.builder, condition):
            self.call_conv.return_user_exc(self.builder, RuleMistakeError, self._mistake(cause).args)

    def _mistake(self, cause: str) -> RuleMistakeError:
        source = linecache.getline(self.loc.filename, self.loc.line).strip()
        return RuleMistakeError(f"{self.loc.filename}, line {self.loc.line}: {cause}\n    {source}".rstrip())
