"""A game that makes whichever mistake its setting `fault` chooses, so that one compile serves them all."""

import enum
import re
from pathlib import Path

import raingym
from raingym import authoring as rg

Fault = enum.IntEnum(
    "Fault", "OVERRUN LATE_OVERRUN BY_ZERO IDLES LOOPS UNWRITTEN NO_ROW NO_REFRESH COUNT_FALLS EARLY_ENDING NO_ENDING"
)


class Settings(rg.EngineSettings):
    duration: int = rg.setting(12, 1, 100, "Frames.")
    fault: int = rg.setting(1, 1, len(Fault), "The mistake to make.")


class Faulty(rg.Episode):
    settings: Settings
    x: float = rg.cache(rg.real(0, 1))
    cells: rg.Array = rg.whole(0, 9, 4)
    catches: int = rg.counter("Catches.")
    is_dawn: bool = rg.ending("ran out of time")


def reset(game):
    game.x = game.settings.fault == Fault.NO_REFRESH
    while game.settings.fault == Fault.LOOPS and game.settings.duration == 100:
        game.x = rg.random(game)


def tick(game, x, y):
    fault = game.settings.fault
    game.cells[game.frame if fault == Fault.OVERRUN else 0] = 1  # in the first step's fourth frame
    game.cells[game.frame // 2000 if fault == Fault.LATE_OVERRUN else 0] = 1
    game.score += 1 // (game.frame - 3 if fault == Fault.BY_ZERO else 1)
    game.catches = 1 - game.catches if fault == Fault.COUNT_FALLS else 0
    game.idle, game.is_dawn = fault == Fault.IDLES, fault == Fault.EARLY_ENDING
    if game.frame >= (9000 if fault == Fault.LATE_OVERRUN else game.settings.duration) and not game.idle:
        game.phase, game.is_dawn = rg.OVER, fault != Fault.NO_ENDING


def observe(game, out):
    if game.frame == 0 or game.settings.fault != Fault.UNWRITTEN:
        out[0] = game.x


def describe(game, table):
    rg.status(table, int(game.settings.fault == Fault.NO_ROW), 1, 0)


def register(fault, checked=True):
    """As Faulty-v0."""
    game = rg.Game(
        title="Faulty",
        rules=rg.Rules(Faulty, reset, tick, observe, describe),
        settings=rg.offer(Settings, fault=dict.fromkeys(("default", "low", "high"), int(fault))),
        actions=[rg.Action("stay")],
        features=[rg.Feature("x", 0, 1)],
        rows=1,
        look=rg.Look((0, 0, 0), {1: rg.Kind("dot")}),
        checked=checked,
    )
    raingym.register("Faulty-v0", game)


def line_of(text, file=__file__):
    """A pattern for how an error names the first line that has this text."""
    source = Path(__file__).read_text("utf-8")
    return re.escape(f"{file}, line {source[: source.index(text)].count(chr(10)) + 1}: ")
