"""One env's handler as a JAX function that can be mapped, and the messages of its errors."""

import ctypes
import functools
import math
import sys
from collections.abc import Callable
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jax.extend.core import Primitive
from jax.interpreters import mlir

from raingym.checks import whole_number
from raingym.engine import entry
from raingym.engine.jit.build import address_of
from raingym.engine.jit.frozen_source import digest_of
from raingym.engine.jit.pointers import message_of
from raingym.engine.records import as_bytes
from raingym.envs.core import Core
from raingym.envs.observations.frame_type import FrameType
from raingym.envs.simulator import Simulator, not_a_state
from raingym.jax import handler, xla
from raingym.jax.params import LARGEST, STEP_CAP, EnvParams, as_keyword, limits_of

CPU_ONLY = (
    "raingym.jax runs on the CPU only, and this function is being compiled for another device. Either run everything "
    "on the CPU, with JAX_PLATFORMS=cpu, or call the env in a jitted function of its own whose arguments are on "
    "jax.devices('cpu')[0], and move the observations with jax.device_put"
)
_MCTX_ADVICE = ". mctx's stochastic MuZero passes actions out of range: clip them"
_UNJITTED_CALLS = ("jit_raingym_step", "jit_scan", "jit_while")  # as JAX names a step or a loop outside any jit


class Results(NamedTuple):
    """The handler's results. The last two are written only where an episode has ended."""

    rows: jax.Array
    time: jax.Array
    observations: jax.Array
    rewards: jax.Array
    terminated: jax.Array
    truncated: jax.Array
    final_rows: jax.Array
    final_observations: jax.Array


def _refuse(*_: Any) -> Any:
    raise ValueError(CPU_ONLY)


def _lower_for_the_cpu(context: Any, value: Any) -> Any:
    """JAX runs ahead of Python, and each operation that it has queued behind an error puts its own words before ours.

    It does wait for a program that has a callback, even an unused one. A jitted program of the caller's gets none,
    since JAX could then neither run it in the background nor keep it in its cache on disk.
    """

    def with_a_callback(value: jax.Array) -> jax.Array:
        jax.pure_callback(np.asarray, value, value)
        return value

    if context.module_context.module.operation.attributes["sym_name"].value in _UNJITTED_CALLS:
        return mlir.lower_fun(with_a_callback, multiple_results=False)(context, value)
    return [value]


# It returns its argument. For any other device, XLA itself would say only that it has no handler.
_on_the_cpu = Primitive("raingym_on_the_cpu")
_on_the_cpu.def_impl(lambda value: value)
_on_the_cpu.def_abstract_eval(lambda value: value)
mlir.register_lowering(_on_the_cpu, _refuse)
mlir.register_lowering(_on_the_cpu, _lower_for_the_cpu, platform="cpu")


def register(simulator: Simulator, params: EnvParams, seen: FrameType) -> str:
    """Register the handler for one type of observation with XLA, under a name that stands for all that it does."""
    core, slots = simulator.core, simulator.core.batch.slots
    describer, converter, style = seen.conversion
    slots["stream"] = 0
    plan = handler.Plan(
        entry=address_of(entry.compiled(core.game)),
        veil=entry.veil_of(core.game),
        setup=simulator.setup,
        describer=describer,
        converter=converter,
        style=style,
        is_vector=int(seen.is_vector),
        item_bytes=seen.space.low.itemsize,
        choices=0 if core.action_set.own_continuous else len(core.action_set.controls),
        slot=as_bytes(slots)[0],
        stream_at=dict(slots.dtype.fields or {})["stream"][1],
        limits=limits_of(core, params),
    )
    parts = (*plan.setup, *plan[5:], core.game.rules.fingerprint(core.game.veil), core.game.rules.is_checked)
    digest = digest_of([core.game.id, seen.name, core.continuous, *(np.asarray(part).tobytes() for part in parts)])
    name = f"raingym_{digest}"
    xla.register(name, handler.handle, plan, functools.partial(_explain, core, params._names))
    return name


def mappable(name: str, core: Core, operation: int, seen: FrameType | None) -> Callable[..., Results]:
    """A function of one game's row, time, key, action and settings. Under `vmap`, it still calls the handler once."""
    items, dtype = (math.prod(seen.own_shape), seen.space.dtype) if seen else (0, np.uint8)
    record = core.game.rules.dtype.itemsize
    work = (handler.WORKSPACE.itemsize, record, entry.new_scratch(core.game)[1].nbytes, core.batch.slots.itemsize)

    @jax.custom_batching.custom_vmap
    def call(rows: Any, time: Any, keys: Any, actions: Any, settings: Any) -> Results:
        each = functools.partial(jax.ShapeDtypeStruct, time.shape)
        frames = jax.ShapeDtypeStruct((*time.shape, items), dtype)
        ended = (rows, frames) if operation == entry.STEP else (each(bool), each(bool))
        shapes = [rows, time, frames, each(np.float32), each(bool), each(bool), *ended]
        shapes += [jax.ShapeDtypeStruct((size,), np.uint8) for size in work]
        foreign = jax.ffi.ffi_call(name, shapes, input_output_aliases={handler.ROWS: 0, handler.TIME: 1})
        results = foreign(rows, time, keys, actions, settings, _on_the_cpu.bind(jnp.array([operation], np.int32)))
        return Results(*results[: handler.WORK])

    @call.def_vmap
    def mapped(size: int, are_mapped: list[bool], *arguments: Any) -> tuple[Results, Results]:
        """Settings that have no axis yet, and are not mapped over, stay as one row."""
        stays = [*are_mapped[:-1], are_mapped[-1] or arguments[-1].ndim == 1]
        pairs = zip(arguments, stays, strict=True)
        spread = (each if as_is else jnp.broadcast_to(each, (size, *each.shape)) for each, as_is in pairs)
        return call(*spread), Results(*[True] * handler.WORK)  # type: ignore[arg-type]

    return call


def _explain(core: Core, names: tuple[str, ...], frame: int, code: int) -> str:
    """The checks that an env makes in Python say what is wrong with the values that the handler has refused."""
    index, kind = divmod(code, handler.KINDS)
    if code < 0:
        return f"{core.game.id}: {message_of(code)}"
    try:
        if kind == handler.BAD_ACTION:
            action = _row(frame, handler.ACTIONS, index)
            core.actions(np.resize(action, core.action_space.shape), ())
        elif kind == handler.BAD_SETTING:
            values = dict(zip(names, _row(frame, handler.SETTINGS, index), strict=True))
            whole_number(STEP_CAP, values.pop(STEP_CAP), 1, LARGEST)
            typed = {name: as_keyword(core.game.settings[name], value) for name, value in values.items()}
            Core(core.game.id, 1, **core.settings(0) | typed)
    except ValueError as problem:
        is_searching = kind == handler.BAD_ACTION and not core.continuous and "mctx" in sys.modules
        return f"{core.game.id}: {problem}{_MCTX_ADVICE if is_searching else ''}"
    if kind == handler.BAD_TIME:
        return f"{core.game.id}: The state's time is negative"
    return f"The state {not_a_state(core.game.id)}"


def _row(frame: int, argument: int, index: int) -> list[float]:
    """One row of an argument of float32, as a person would have typed its numbers."""
    buffer = xla.Frame.from_address(frame).args.args[argument].contents
    size = 4 * buffer.dims[buffer.rank - 1]
    numbers = [float(str(each)) for each in np.frombuffer(ctypes.string_at(buffer.data + index * size, size), "f4")]
    return [int(number) if number.is_integer() else number for number in numbers]
