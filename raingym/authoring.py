"""All that a game of your own needs. `raingym.register` gives it an id, and `raingym.check_game` tests it.

The field is a square of `FIELD` pixels, and games run at `FRAME_RATE` frames a second. A game's phase is `PLAYING`,
`OVER`, or `DECIDING` while time stands still for a choice. A kind's shape is `DISC`, `SQUARE`, `DIAMOND`, `BAR` or
`HIDDEN`. `Array` is the type of a field that has a length, and `f32` makes a number a float32.
"""

from typing import TYPE_CHECKING, Any

from raingym.engine.actions import Action, Axis
from raingym.engine.compiler import f32, rare_rule, rule
from raingym.engine.episode import DECIDING, FIELD, FRAME_RATE, OVER, PLAYING, Episode
from raingym.engine.events import counter, ending
from raingym.engine.hooks import Rules
from raingym.engine.jit.errors import RuleError
from raingym.engine.lanes import clip, greater, length, lesser, sqrt
from raingym.engine.records import Array, cache, flag, real, whole
from raingym.engine.rng import integer, random, uniform
from raingym.engine.scene import Entity, Scene, gauge, put, status
from raingym.engine.settings import EngineSettings, Varied, offer, setting, switch
from raingym.engine.spec import Feature, Option, feature_indices
from raingym.engine.trig import cos, sin
from raingym.games.game import Game
from raingym.render.look import BAR, DIAMOND, DISC, HIDDEN, SQUARE, Kind, Look
from raingym.render.pygame_loader import load_with_pygame

if TYPE_CHECKING:
    from raingym.render.canvas import Canvas as Canvas
    from raingym.render.hands import Control as Control
    from raingym.render.hands import Hands as Hands

# These load pygame, so they come on first use, and `import *` leaves them out.
FOR_PEOPLE = {"Canvas": "raingym.render.canvas", "Control": "raingym.render.hands", "Hands": "raingym.render.hands"}

__all__ = [
    "BAR", "DECIDING", "DIAMOND", "DISC", "FIELD", "FRAME_RATE", "HIDDEN", "OVER", "PLAYING", "SQUARE",
    "Action", "Array", "Axis", "EngineSettings", "Entity", "Episode", "Feature", "Game", "Kind", "Look", "Option",
    "RuleError", "Rules", "Scene", "Varied",
    "cache", "clip", "cos", "counter", "ending", "f32", "feature_indices", "flag", "gauge", "greater", "integer",
    "length", "lesser", "offer", "put", "random", "rare_rule", "real", "rule", "setting", "sin", "sqrt", "status",
    "switch", "uniform", "whole",
]  # fmt: skip


def __getattr__(name: str) -> Any:
    if name not in FOR_PEOPLE:
        raise AttributeError(f"module 'raingym.authoring' has no attribute {name!r}")
    return getattr(load_with_pygame(FOR_PEOPLE[name]), name)
