"""The checks that play a game. Each raises ValueError, or passes on what the game's own code raises."""

import bisect
import functools
import itertools
import warnings
from collections.abc import Iterator
from typing import Any

import gymnasium
import numpy as np
from gymnasium.utils.env_checker import check_env

from raingym.engine import scene, settings
from raingym.engine.batch import Actions, new_results
from raingym.engine.entry import UNWRITTEN, Observations
from raingym.engine.episode import FRAME_RATE, OVER
from raingym.engine.jit.errors import RuleMistakeError
from raingym.envs import snapshot_layout
from raingym.envs.configuration import SPLITS
from raingym.envs.core import Core
from raingym.envs.observations.observer import OBS_TYPES
from raingym.envs.snapshot import State
from raingym.games.game import Game
from raingym.render.pygame_loader import load_with_pygame

LONG_STEP = 120  # frames
LONGEST_GAME = 3600 * FRAME_RATE  # frames
PLAIN_SLOTS, SLOTS_A_SPLIT, STEPS = 16, 8, 120
SNAPSHOT_EVERY = 25  # steps
SPARE_FEATURES = 256  # after a vector, in which to catch a write past its end


def check_random_play(game: Game, continuous: bool) -> None:
    """After a failure of the whole batch, find the first slot that fails, to name its settings."""
    each_slot: list[dict[str, Any]] = [{}] * PLAIN_SLOTS + list(extremes(game))
    each_slot += [{name: None} for name in game.settings if _is_allowed(game, {name: None})]
    each_slot += [{"split": split} for split in SPLITS if game.splits] * SLOTS_A_SPLIT
    actions = _random_actions(game, continuous, (STEPS, len(each_slot)))

    @functools.cache
    def problem_up_to(slot: int) -> str | None:
        try:
            _play(game, continuous, each_slot[: slot + 1], actions[:, : slot + 1])
        except (ValueError, IndexError) as problem:
            return str(problem)
        return None

    slots = range(len(each_slot))
    if problem_up_to(slots[-1]) is not None:
        slot = 0 if problem_up_to(0) else bisect.bisect(slots, False, key=lambda slot: problem_up_to(slot) is not None)
        given = "".join(f", with {name}={value}" for name, value in each_slot[slot].items())
        cause, newline, source = str(problem_up_to(slot)).partition("\n")
        raise ValueError(f"{cause}{given}{newline}{source}")


def _play(game: Game, continuous: bool, each_slot: list[dict[str, Any]], actions: np.ndarray) -> None:
    """Three batches play alike. One is looked at and one is reloaded from snapshots, and neither may matter."""
    seen, unseen, reloaded = cores = [Core(game.id, len(each_slot), continuous=continuous) for _ in range(3)]
    for core in cores:
        for slot, values in enumerate(each_slot):
            frameskip = {} if "split" in values else {"frameskip": 1 + 13 * slot % 40}
            core.configure(slot, frameskip | values)
        core.reset(core.batch.everyone, 0, None)
    if (seen.batch.games["phase"][:PLAIN_SLOTS] == OVER).any():
        raise ValueError("an episode is over as soon as it has been reset")
    for step, chosen in enumerate(actions):
        vectors, state = _check_slots(seen), seen.get_state(None)
        if state != unseen.get_state(None):
            raise ValueError(
                "the same seed and actions gave two different games. Take random numbers from the record, with "
                "uniform() or integer(), and change nothing in observe or describe"
            )
        if step % SNAPSHOT_EVERY == 1:
            reloaded.set_state(State.from_bytes(reloaded.get_state(None).to_bytes()), None, None)
        if state != reloaded.get_state(None) or not np.array_equal(vectors, _vectors(reloaded, len(game.features))):
            raise ValueError("a game goes on differently from its snapshot. refresh must compute every `cache` field")
        for core in cores:
            if step == STEPS // 2:  # which runs `reroll`
                core.set_state(core.get_state(None), 0, None)
            _step(core, core.actions(chosen, (core.batch.size,)))


def _step(core: Core, actions: Actions) -> None:
    """Step every slot, and check its counts, its stage and its ending."""
    game, records = core.game, core.batch.games
    goes_on, rising = records["phase"] != OVER, [*game.counters, *filter(None, [game.stage])]
    before = {name: records[name].copy() for name in rising}
    core.batch.step(actions, new_results(core.batch.size))
    for name in rising:
        if (goes_on & (records[name] < before[name])).any():
            raise ValueError(f"its {name} fell during an episode. A counter or a stage may only rise")
    is_over, reasons = records["phase"] == OVER, sum(records[name].astype(int) for name in game.endings)
    if np.any(reasons > is_over):
        raise ValueError("it sets an ending while the episode goes on, or sets two. Set one, as the phase becomes OVER")
    if game.endings and (is_over & (reasons == 0) & ~records["is_success"]).any():
        raise ValueError(f"an episode ended with no win, and with none of its endings set: {', '.join(game.endings)}")


def _check_slots(core: Core) -> np.ndarray:
    """Check every slot's fields and observations as they stand. Return the vectors."""
    game, records = core.game, core.batch.games
    snapshot_layout.check(game, records)
    if "action_mask" in game.info and not records["action_mask"][records["phase"] != OVER].any(axis=1).all():
        raise ValueError("its action_mask leaves no legal action")
    vectors = _check_vectors(core)
    tables = core.batch.tables(core.batch.everyone)
    kinds = tables[:, :, scene.KIND]
    if strays := set(np.unique(kinds).tolist()) - {scene.PADDING, *game.look.kinds}:
        raise ValueError(f"describe wrote the kind {min(strays):g}, which its look does not have")
    if ((kinds[:, :-1] == scene.PADDING) & (kinds[:, 1:] != scene.PADDING)).any():
        raise ValueError("describe left an empty row between two entities")
    for slot, row, column in np.argwhere(~((tables >= scene.LOWS) & (tables <= scene.HIGHS)))[:1]:
        raise ValueError(
            f"describe gave a {game.look.kinds[kinds[slot, row]].name} the {scene.COLUMNS[column]} "
            f"{tables[slot, row, column]:g}, outside {scene.LOWS[column]:g} to {scene.HIGHS[column]:g}"
        )
    return vectors


def _check_vectors(core: Core) -> np.ndarray:
    features = core.game.features
    try:
        vectors = _vectors(core, len(features))
    except RuleMistakeError as mistake:
        _vectors(core, len(features) + SPARE_FEATURES)  # which raises again, unless the vector was too short
        raise ValueError(f"observe writes past the end of its {len(features)} features: {mistake}") from None
    lows, highs = np.array([(feature.low, feature.high) for feature in features], np.float32).T
    for slot, column in np.argwhere(~((vectors >= lows) & (vectors <= highs)))[:1]:
        feature, value = features[column], vectors[slot, column]
        if np.isnan(value):
            raise ValueError(f"observe leaves the feature {feature.name} unwritten, or NaN")
        raise ValueError(f"the feature {feature.name} is {value:g}, outside {feature.low:g} to {feature.high:g}")
    return vectors


def _vectors(core: Core, length: int) -> np.ndarray:
    vectors = np.full((core.batch.size, length), np.nan, np.float32)
    try:
        core.batch.observe(core.batch.everyone, Observations(vectors))
    except RuleMistakeError as mistake:
        if UNWRITTEN not in str(mistake):  # or else the vectors show which feature it is
            raise
    return vectors


def check_endings(game: Game, continuous: bool) -> None:
    """Evaluation plays each episode to its end, whatever the agent does. This also checks the late part of a game."""
    constants = itertools.product((-1, 0, 0.3, 1), repeat=len(game.axes)) if continuous else range(len(game.actions))
    actions = np.repeat(np.array(list(constants)), 2, axis=0)
    core = Core(game.id, len(actions), continuous=continuous, frameskip=LONG_STEP)
    core.reset(core.batch.everyone, 0, None)
    running, checked = np.ones(len(actions), bool), core.actions(actions, (len(actions),))
    for _ in range(LONGEST_GAME // LONG_STEP):
        _step(core, checked)
        _check_slots(core)
        running &= core.batch.games["phase"] != OVER
        if not running.any():
            return
    raise ValueError(
        f"an episode with the constant action {actions[running.argmax()]} does not end within an hour of play. "
        "Set game.phase to OVER"
    )


def check_with_gymnasium(game: Game, continuous: bool) -> None:
    for obs_type in OBS_TYPES:
        with warnings.catch_warnings():
            warnings.simplefilter("error")
            check_env(gymnasium.make(game.id, obs_type=obs_type, continuous=continuous).unwrapped, None, True)


def check_picture_and_controls(game: Game) -> None:
    controls, hands = game.load_controls(), load_with_pygame("raingym.render.hands")
    if not all(hasattr(controls, name) for name in ("KEYS", "steer")):
        raise ValueError(f"its controls, {game.controls}, need KEYS and steer")
    core = Core(game.id, 1, render_mode="rgb_array", frameskip=LONG_STEP)
    core.reset(core.batch.everyone, 0, None)
    for chosen in _random_actions(game, False, (4, 1)):
        core.render(core.batch.everyone)
        steered = controls.steer(scene.Scene(core.table(0)), hands.Hands(), 1)
        if not all(isinstance(each, hands.Control) for each in (steered or hands.Control(), *controls.KEYS.values())):
            raise ValueError(f"in its controls, {game.controls}, KEYS must hold Controls, and steer must return one")
        core.step(chosen)


def extremes(game: Game) -> Iterator[dict[str, Any]]:
    """Each setting alone at each end of its range, where the others' defaults allow that."""
    for name, setting in game.settings.items():
        for end in (setting.low, setting.high):
            values = {name: setting.decode(setting.dtype.type(end))}
            if _is_allowed(game, values):
                yield values


def _is_allowed(game: Game, values: dict[str, Any]) -> bool:
    try:
        settings.record_of(game.settings, game.rules.dtype["settings"], **values)
    except ValueError:
        return False
    return True


def _random_actions(game: Game, continuous: bool, shape: tuple[int, int]) -> np.ndarray:
    """Half of the discrete ones are 0, or a game of one click would last one step."""
    rng = np.random.default_rng(0)
    if continuous:
        return rng.uniform(-1, 1, (*shape, len(game.axes)))
    return rng.integers(len(game.actions), size=shape) * rng.integers(2, size=shape)
