"""A compiler pass that makes a rule report its own mistakes, by file and line.

Every game but the built-in ones is compiled with it, unless it says `checked=False`. The engine's functions are exempt.
"""

import copy
import functools
import operator
import random
from typing import Any

import numpy as np
from numba.core import cgutils, ir, types
from numba.core.compiler import Compiler
from numba.core.compiler_machinery import register_pass
from numba.core.ir_utils import build_definitions
from numba.core.lowering import Lower
from numba.core.typed_passes import NativeLowering
from numba.np.arrayobj import load_item

from raingym.engine.jit.errors import IS_CHECKED, RuleMistakeError, at_line, is_engines

MOST_ROUNDS = 10**7  # of the loops in one call of a rule

_WRITE_A_ROW = ("put", "status", "gauge")
_FRACTION = "{} holds whole numbers, so it would drop a fraction here. If that is meant, write int(...) or round(...)"
_OVERFLOW = "{} cannot hold this value, and would wrap around. Declare a wider range"
_INDEX = "An index is out of bounds"
_BY_ZERO = "A whole number is divided by zero, which compiled code would take to give 0"
_ENDLESS = f"A loop does not end: it has gone round {MOST_ROUNDS:,} times in one call"
_REVERSED = "integer is given a `low` above its `high`, so there is no number to draw"
_NO_ROW = "The game has more entities than its table has rows"
_UNSEEDED = "The episode's seed does not fix these random numbers. Use raingym.authoring's uniform, integer or random"
_DIVISIONS = (operator.floordiv, operator.ifloordiv, operator.mod, operator.imod, divmod, np.mod, np.floor_divide)
_MAY_WRAP = {operator.iadd: "add", operator.isub: "sub", operator.imul: "mul", operator.ilshift: "shl"}  # LLVM's names
_MAY_WRAP |= {np.add: "add", np.subtract: "sub", np.multiply: "mul"}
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
        setattr(self.builder.function, IS_CHECKED, True)
        self._is_exempt = is_engines(self.func_ir.func_id.code)
        self.context.enable_boundscheck = not self._is_exempt  # Numba's own, for what ours do not cover
        self._definitions = build_definitions(self.func_ir.blocks)
        self._rounds = cgutils.alloca_once(self.builder, cgutils.intp_t)
        ends = {label: block.terminator for label, block in self.blocks.items()}
        # Every loop has a jump to a block whose label is no higher. Which end is on its first line depends on Python.
        backwards = ((end, ends[to]) for label, end in ends.items() for to in end.get_targets() if to <= label)
        self._jumps_back = {id(end): min(end.loc.line, other.loc.line) for end, other in backwards}

    def lower_inst(self, inst: Any) -> None:
        if not self._is_exempt:
            self._check(inst)
        super().lower_inst(inst)

    def _check(self, inst: Any) -> None:
        read = inst.value if isinstance(inst, ir.Assign) and isinstance(inst.value, ir.Expr) else None
        if id(inst) in self._jumps_back:
            rounds = self.builder.add(self.builder.load(self._rounds), cgutils.intp_t(1))
            self.builder.store(rounds, self._rounds)
            is_endless = self.builder.icmp_signed(">", rounds, rounds.type(MOST_ROUNDS))
            self._raise_if(is_endless, _ENDLESS, self._jumps_back[id(inst)])
        elif read is not None and read.op in ("getitem", "static_getitem"):
            self._check_index(read.value, read.index if read.op == "getitem" else read.index_var)
        elif read is not None and read.op in ("binop", "inplace_binop") and read.fn in _DIVISIONS:
            self._check_divisor(read.rhs)
        elif read is not None and read.op == "inplace_binop" and read.fn in _MAY_WRAP:
            self._check_each_item(read.fn, read.lhs, read.rhs, read.lhs)
        elif read is not None and read.op == "call":
            self._check_call(read)
        elif isinstance(inst, ir.SetItem | ir.StaticSetItem):
            self._check_index(inst.target, inst.index if isinstance(inst, ir.SetItem) else inst.index_var)
            self._check_store(inst.target, inst.index, inst.value)
        elif isinstance(inst, ir.SetAttr):
            self._check_store(inst.target, inst.attr, inst.value)

    def _check_call(self, call: Any) -> None:
        callee = getattr(self.typeof(call.func.name), "typing_key", None)
        if _is_unseeded(callee):
            raise self._mistake(_UNSEEDED)
        if len(call.args) > 1 and callee in _DIVISIONS:
            self._check_divisor(call.args[1])
        if len(call.args) == 3 and isinstance(callee, np.ufunc) and callee in _MAY_WRAP:
            self._check_each_item(callee, *call.args)
        code = getattr(callee, "__code__", None)
        if len(call.args) == 3 and code and code.co_name == "integer" and is_engines(code):
            self._raise_if(self.builder.icmp_signed(">", *(self._item(end, ()) for end in call.args[1:])), _REVERSED)
        if len(call.args) > 1 and code and code.co_name in _WRITE_A_ROW and is_engines(code):
            self._check_index(call.args[0], call.args[1], _NO_ROW)
        for method in self._definitions[call.func.name]:
            if call.args and isinstance(method, ir.Expr) and method.op == "getattr" and method.attr == "fill":
                self._check_store(method.value, None, call.args[0])

    def _check_index(self, array: Any, index: Any, cause: str = _INDEX) -> None:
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
            self._raise_if(build.or_(build.icmp_signed(">=", at, size), build.icmp_signed("<", at, lowest)), cause)

    def _sizes(self, indexed: Any) -> list[Any]:
        """The length of each axis of an array, of its `flat` or of a tuple. Anything else has none."""
        kind, context, build = self.typeof(indexed.name), self.context, self.builder
        if isinstance(kind, types.BaseTuple):
            return [cgutils.intp_t(len(kind))]
        if isinstance(kind, types.NumpyFlatType):
            array = context.make_helper(build, kind, self.loadvar(indexed.name)).array
            return [context.make_array(kind.array_type)(context, build, array).nitems]
        if isinstance(kind, types.Array):
            return cgutils.unpack_tuple(build, context.make_helper(build, kind, self.loadvar(indexed.name)).shape)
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
        value, is_tuple = self.loadvar(variable.name), isinstance(kind, types.BaseTuple)
        for each in zip(kind, cgutils.unpack_tuple(build, value), strict=True) if is_tuple else [(kind, value)]:
            self._check_fits(*each, room, name)

    def _check_each_item(self, function: Any, first: Any, second: Any, target: Any) -> None:
        """Arithmetic on a whole array at once, as in `game.timers -= 1`."""
        kinds = [self.typeof(each.name) for each in (first, second, target)]
        are_whole = all(isinstance(getattr(kind, "dtype", kind), types.Integer | types.Boolean) for kind in kinds)
        if are_whole and isinstance(kinds[2], types.Array) and isinstance(kinds[2].dtype, types.Integer):
            with cgutils.loop_nest(self.builder, self._sizes(target), cgutils.intp_t) as place:
                value = getattr(self.builder, _MAY_WRAP[function])(self._item(first, place), self._item(second, place))
                self._check_fits(types.int64, value, kinds[2].dtype, "This array")

    def _item(self, operand: Any, place: tuple[Any, ...]) -> Any:
        """As int64, a number, or the item that an array broadcasts to this place."""
        kind, value, context, build = self.typeof(operand.name), self.loadvar(operand.name), self.context, self.builder
        if isinstance(kind, types.Array):
            axes = zip(place[len(place) - kind.ndim :], self._sizes(operand), strict=True)
            indices = [build.select(build.icmp_signed("<", at, size), at, size.type(0)) for at, size in axes]
            item = cgutils.get_item_pointer(context, build, kind, context.make_helper(build, kind, value), indices)
            kind, value = kind.dtype, load_item(context, build, kind, item)
        return context.cast(build, value, kind, types.int64)

    def _check_fits(self, kind: Any, value: Any, room: Any, name: str) -> None:
        build = self.builder
        if isinstance(kind, types.Float):
            number = self.context.cast(build, value, kind, types.float64)
            floor = build.call(build.module.declare_intrinsic("llvm.floor", [number.type]), [number])
            self._raise_if(build.fcmp_unordered("!=", floor, number), _FRACTION.format(name))
            below = build.fcmp_ordered("<", number, number.type(room.minval))
            above = build.fcmp_ordered(">=", number, number.type(room.maxval + 1))
            self._raise_if(build.or_(below, above), _OVERFLOW.format(name))
        elif isinstance(kind, types.Integer) and room.bitwidth < 64 and kind != room:
            number = self.context.cast(build, value, kind, types.int64)
            kept = self.context.cast(build, self.context.cast(build, number, types.int64, room), room, types.int64)
            self._raise_if(build.icmp_signed("!=", kept, number), _OVERFLOW.format(name))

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

    def _raise_if(self, condition: Any, cause: str, line: int | None = None) -> None:
        with cgutils.if_unlikely(self.builder, condition):
            self.call_conv.return_user_exc(self.builder, RuleMistakeError, self._mistake(cause, line).args)

    def _mistake(self, cause: str, line: int | None = None) -> RuleMistakeError:
        return RuleMistakeError(at_line(self.loc.filename, line or self.loc.line, cause))


def _is_unseeded(function: Any) -> bool:
    """Whether it is one of the functions of `random` or `np.random`, whose state is no part of a game."""
    is_method = isinstance(getattr(function, "__self__", None), random.Random | np.random.RandomState)
    return is_method or str(getattr(function, "__module__", "")).startswith("numpy.random")
