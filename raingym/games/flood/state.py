"""Flood's settings and state. Lengths are pixels and times are frames. Plain Flood is Storm with the extras at 0."""

import numpy as np

from raingym.engine.episode import DECIDING, FIELD, MAX_FRAME, Episode
from raingym.engine.events import counter, ending
from raingym.engine.records import Array, cache, flag, real, whole
from raingym.engine.settings import EngineSettings, setting

MAX_PUDDLES = 128
MAX_HAZARDS = 32  # of each sort: drifting, and pulsing
MAX_BOXES, MAX_GEMS, MAX_SPONGES = 32, 4, 3
MAX_PRIZES = MAX_BOXES + MAX_GEMS + MAX_SPONGES + 1
MAX_WATER = 1024  # a puddle of this radius covers the field from anywhere in it
NOWHERE = -4096  # where unused puddles lie, so that loops need not tell them from the rest

BOX, GEM, SPONGE, UMBRELLA = range(4)  # the sorts of prize


class Settings(EngineSettings):
    puddles: int = setting(50, 1, MAX_PUDDLES, "Puddles in each level.")
    boxes: int = setting(10, 1, MAX_BOXES, "Treasure boxes in each level.")
    box_size: float = setting(24.0, 4.0, 100.0, "The side of a box, and of any other prize.")
    max_speed: float = setting(
        5.0, 0.5, 1000.0, "The player's speed. At 1000, the player can cross the field in one frame."
    )
    level_frames: int = setting(300, 120, 3600, "Frames in a level.")
    start_radius: float = setting(3.0, 1.0, 30.0, "A puddle's radius when a level begins.")
    safe_distance: float = setting(60.0, 10.0, 200.0, "The least distance from the player to a new puddle's edge.")
    growth: float = setting(0.05, 0.0, 1.0, "What a puddle's radius gains each frame at level 0.")
    growth_step: float = setting(0.025, 0.005, 0.5, "How much each level adds to `growth`.")
    drifters: int = setting(8, 0, MAX_HAZARDS, "How many of the puddles drift.")
    drift_speed: float = setting(0.8, 0.1, 4.0, "A drifting puddle's speed.")
    pulsers: int = setting(8, 0, MAX_HAZARDS, "How many of the other puddles pulse.")
    swell: float = setting(0.4, 0.05, 0.5, "The share of its radius that a pulsing puddle gains and loses.")
    pulse_frames: int = setting(120, 30, 600, "Frames in one pulse.")
    gems: int = setting(1, 0, MAX_GEMS, "Gems in each level.")
    gem_points: int = setting(3, 2, 20, "What a gem scores.")
    sponges: int = setting(1, 0, MAX_SPONGES, "Sponges in each level.")
    sponge_share: float = setting(0.4, 0.05, 0.9, "The share of every puddle's radius that a sponge soaks up.")
    umbrella_chance: float = setting(0.5, 0.0, 0.9, "The chance that a level has an umbrella.")
    shelter_frames: int = setting(40, 1, 60, "Frames of safety after a puddle uses up the player's umbrella.")


class Flood(Episode):
    settings: Settings
    x: float = real(0, FIELD)
    y: float = real(0, FIELD)
    vx: float = real(-FIELD, FIELD)  # the last frame's move
    vy: float = real(-FIELD, FIELD)
    level: int = whole(0, MAX_FRAME)
    level_frame: int = whole(0, 3600)  # frames since the level began
    water: float = real(0, MAX_WATER)  # the radius of every puddle that does not pulse
    growth: float = real(0, MAX_WATER)  # a frame, in this level
    has_umbrella: bool = flag()
    shelter_left: int = whole(0, 60)
    open_x: float = cache(real(0, FIELD))  # the centre of a disc of open ground
    open_y: float = cache(real(0, FIELD))
    open_gap: float = cache(real(0, 2 * FIELD))  # its radius, plus `water`
    prize_count: int = whole(0, MAX_PRIZES)
    prize_x: Array = real(0, FIELD, MAX_PRIZES)  # centres
    prize_y: Array = real(0, FIELD, MAX_PRIZES)
    prize_sort: Array = whole(BOX, UMBRELLA, MAX_PRIZES)
    prize_gap: Array = cache(real(0, 2 * FIELD, MAX_PRIZES))  # these two are from `survey`, or else 0
    prize_afloat: Array = cache(real(0, 2 * FIELD, MAX_PRIZES))
    puddle_x: Array = real(NOWHERE, FIELD + 8, MAX_PUDDLES)  # drifters first, then pulsers, then the rest
    puddle_y: Array = real(NOWHERE, FIELD + 8, MAX_PUDDLES)
    puddle_radius: Array = cache(real(0, 1.5 * MAX_WATER, MAX_PUDDLES))  # unused while all are steady
    drift_x: Array = real(-4.5, 4.5, MAX_HAZARDS)  # each drifter's velocity
    drift_y: Array = real(-4.5, 4.5, MAX_HAZARDS)
    pulse_phase: Array = real(0, 1, MAX_HAZARDS)  # each pulser is largest at 0, and smallest at one half
    boxes_collected: int = counter("Boxes collected.")
    boxes_sunk: int = counter("Boxes that were under water when their level, or the episode, ended.")
    boxes_left: int = counter("Boxes that were still afloat when their level, or the episode, ended.")
    gems_collected: int = counter("Gems collected.", needs="gems")
    sponges_collected: int = counter("Sponges collected.", needs="sponges")
    umbrellas_collected: int = counter("Umbrellas collected.", needs="umbrella_chance")
    umbrellas_used: int = counter("Umbrellas that a puddle used up.", needs="umbrella_chance")
    ran_into_puddle: bool = ending("ran into a puddle")
    was_overtaken: bool = ending("overtaken by the water")


def sanity(games: np.ndarray) -> dict[str, np.ndarray]:
    """What holds between the fields of any game that was really played. A snapshot file must show it too."""
    settings, lying = games["settings"], np.arange(MAX_PRIZES) < games["prize_count"][:, np.newaxis]
    laid = {BOX: settings["boxes"], GEM: settings["gems"], SPONGE: settings["sponges"]}
    laid[UMBRELLA] = settings["umbrella_chance"] > 0
    left = [(lying & (games["prize_sort"] == sort)).sum(axis=1) <= most for sort, most in laid.items()]
    return {"fast-forward flag": ~games["idle"], "phase": games["phase"] != DECIDING, "prizes": np.all(left, axis=0)}
