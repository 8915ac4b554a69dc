"""A game's rules as a WebAssembly module, for one game at a time. `static/engine.js` calls it."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from raingym.engine import hooks
from raingym.engine.compiler import signed
from raingym.engine.draws import DRAW
from raingym.engine.entry import WIDTH, write_table
from raingym.engine.jit import wasm
from raingym.engine.jit.build import array
from raingym.engine.jit.pointers import view
from raingym.engine.loop import begin_episode, play_one_frame, slot_dtype
from raingym.engine.spec import Spec

BEGIN, PLAY_FRAME, DESCRIBE, DESCRIBE_BY_DAY = range(4)

# What a rule may call that WebAssembly has no instruction for. The page has `fmod` exactly, and the others from
# JavaScript's `Math`, whose last bit may differ from the system's.
_EXACT = ("fmod",)
_INEXACT = (
    *("sin", "cos", "tan", "asin", "acos", "atan", "atan2", "sinh", "cosh", "tanh", "asinh", "acosh", "atanh"),
    *("exp", "expm1", "log", "log2", "log10", "log1p", "pow", "cbrt", "hypot"),
)


def module_of(spec: Spec) -> wasm.Module:
    """Raise ValueError if the rules call a function that a browser does not have."""
    arrays = (array(spec.rules.dtype), array(slot_dtype(spec.rules)), array(DRAW))
    numbers = (*[wasm.INT] * 6, wasm.WORD, wasm.FLOAT, wasm.FLOAT, wasm.INT, wasm.INT)
    module = wasm.module_of(spec.rules.source.freeze(_kernel_for(spec.veil)), arrays, numbers, spec.rules.is_checked)
    if missing := [name for name in module.functions if name.removesuffix("f") not in (*_EXACT, *_INEXACT)]:
        raise ValueError(
            f"{spec.id} cannot run in a browser, because its rules call {', '.join(missing)}. Remove any print() from "
            "them, and keep to arithmetic and the functions of raingym.authoring"
        )
    return module


def inexactness(spec: Spec) -> str:
    """Why the browser's game may part from Python's, if it may."""
    called = ", ".join(sorted({name.removesuffix("f") for name in module_of(spec).functions}.intersection(_INEXACT)))
    return called and f"The rules of {spec.id} call {called}, whose last bits can differ in a browser"


@functools.cache
def _kernel_for(veil: Callable[[Any], None] | None) -> Callable[..., int]:
    is_veiled, hide = veil is not None, hooks.veil_rule(veil)

    def browser_entry(
        games: np.ndarray,
        slots: np.ndarray,
        draws: np.ndarray,
        operation: int,
        games_at: int,
        slot_at: int,
        status_at: int,
        table_at: int,
        rows: int,
        seed: int,
        x: float,
        y: float,
        button: int,
        frame: int,
    ) -> int:
        """Do the operation, and write five words of status. For PLAY_FRAME, return whether the step goes on.

        `games_at` is the address of the game's record, and of room for a copy after it. The arrays only give dtypes.
        """
        games, slots = view(games_at, 0, 2, games.dtype), view(slot_at, 0, 1, slots.dtype)
        game, status, goes_on = games[0], view(status_at, 0, 5, np.int64), False
        if operation == PLAY_FRAME:
            goes_on = play_one_frame(game, (x, y, signed(button)), signed(frame))
        elif operation == BEGIN:
            begin_episode(game, slots[0], draws, seed)
        else:
            seen = game
            if is_veiled and operation == DESCRIBE:
                games[1], seen = game, games[1]
                hide(games[1:])
            write_table(seen, view(table_at, 0, (signed(rows), WIDTH), np.float32))
        status[0], status[1], status[2] = game.episode_seed, game.phase, game.score
        status[3], status[4] = game.frame, game.is_success
        return signed(goes_on)

    return browser_entry
