"""`raingym.check_game`: what every game must do, for the engine and its users to rely on it."""

import contextlib
import itertools
import warnings
from collections.abc import Iterator
from typing import Any

import gymnasium
import numpy as np
from gymnasium.utils.env_checker import check_env

from raingym import games
from raingym.engine import scene, settings
from raingym.engine.batch import Batch, new_results
from raingym.engine.entry import Observations
from raingym.engine.episode import FRAME_RATE, OVER
from raingym.engine.jit.errors import RuleError
from raingym.envs import snapshot_layout
from raingym.envs.core import OBS_TYPES, Core
from raingym.envs.vector import VectorEnv
from raingym.games.game import Game

LONG_STEP = 120  # frames
LONGEST_GAME = 3600 * FRAME_RATE  # frames
PLAIN_SLOTS, STEPS = 16, 120
GUARD = 256  # floats after a vector, in which to catch a write past its end


class ContractError(ValueError):
    """A game breaks the contract. The message says how."""


def check_game(id: str) -> None:
    """Play a registered game at its defaults and at the ends of its settings' ranges, or raise `ContractError`.

    It checks that observations and fields stay within their declared ranges, that the same seed and actions give the
    same game, that every game ends, that it can be drawn, and that Gymnasium's own checker has no complaint.
    """
    game = games.load(id)
    try:
        _check_names(game)
        for continuous in (False, True) if game.axes else (False,):
            _check_play(game, continuous)
            _check_endings(game, continuous)
            _check_with_gymnasium(game, continuous)
        _check_picture(game)
    except RuleError:
        raise
    except (ValueError, IndexError, AssertionError, Warning) as problem:
        raise ContractError(f"{game.id} breaks the contract: {problem}") from problem


def _check_names(game: Game) -> None:
    named: dict[str, Any] = {"features": game.features, "actions": game.actions, "axes": game.axes}
    for what, parts in {**named, "kinds": game.look.kinds.values()}.items():
        names = [part.name for part in parts]
        if repeated := [name for name in names if names.count(name) > 1]:
            raise ValueError(f"two of its {what} are called {repeated[0]}")
    for feature in game.features:
        if not -np.inf < feature.low < feature.high < np.inf:
            raise ValueError(f"the feature {feature.name} needs finite bounds, with the lower first")


def _check_play(game: Game, continuous: bool) -> None:
    """Two batches play alike, and only the first is looked at, which must make no difference."""
    each_slot: list[dict[str, Any]] = [{}] * PLAIN_SLOTS + list(extremes(game))
    seen, unseen = (Core(game.id, len(each_slot), continuous=continuous) for _ in range(2))
    for core in (seen, unseen):
        for slot, values in enumerate(each_slot):
            core.configure(slot, {"frameskip": 1 + 13 * slot % 40, **values})
        core.reset(core.batch.everyone, 0, None)
    if (seen.batch.games["phase"][:PLAIN_SLOTS] == OVER).any():
        raise ValueError("an episode is over as soon as it has been reset")
    for actions in itertools.islice(_random_actions(seen), STEPS):
        with _naming_the_settings(seen, each_slot):
            _check_slots(seen, seen.batch.everyone)
        if seen.get_state(None) != unseen.get_state(None):
            raise ValueError(
                "the same seed and actions gave two different games. Take random numbers from the record, with "
                "uniform() or integer(), and change nothing in observe or describe"
            )
        for core in (seen, unseen):
            core.batch.step(core.actions(actions, (core.batch.size,)), new_results(core.batch.size))


@contextlib.contextmanager
def _naming_the_settings(core: Core, each_slot: list[dict[str, Any]]) -> Iterator[None]:
    """After a failure of the whole batch, find the first slot that fails alone."""
    try:
        yield
    except (ValueError, IndexError):
        for slot, values in enumerate(each_slot):
            try:
                _check_slots(core, core.batch.everyone[slot : slot + 1])
            except (ValueError, IndexError) as problem:
                given = "".join(f", with {name}={value}" for name, value in values.items())
                raise ValueError(f"{problem}{given}") from None
        raise


def _check_slots(core: Core, slots: np.ndarray) -> None:
    game, batch = core.game, core.batch
    snapshot_layout.check(game, batch.games[slots])
    _check_vectors(game, batch, slots)
    tables = batch.tables(slots)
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


def _check_vectors(game: Game, batch: Batch, slots: np.ndarray) -> None:
    count = len(game.features)
    memory = np.full(len(slots) * count + GUARD, np.nan, np.float32)
    vectors = memory[:-GUARD].reshape(len(slots), count)
    batch.observe(slots, Observations(vectors))
    if not np.isnan(memory[-GUARD:]).all():
        raise ValueError(f"observe writes past the end of its {count} features")
    lows, highs = np.array([(feature.low, feature.high) for feature in game.features], np.float32).T
    for slot, column in np.argwhere(~((vectors >= lows) & (vectors <= highs)))[:1]:
        feature, value = game.features[column], vectors[slot, column]
        if np.isnan(value):
            raise ValueError(f"observe leaves the feature {feature.name} unwritten, or NaN")
        raise ValueError(f"the feature {feature.name} is {value:g}, outside {feature.low:g} to {feature.high:g}")


def _check_endings(game: Game, continuous: bool) -> None:
    """Evaluation plays each episode to its end, whatever the agent does."""
    constants = itertools.product((-1, 0, 0.3, 1), repeat=len(game.axes)) if continuous else range(len(game.actions))
    actions = np.repeat(np.array(list(constants)), 2, axis=0)
    envs = VectorEnv(game.id, len(actions), continuous=continuous, frameskip=LONG_STEP)
    envs.reset(seed=0)
    running = np.ones(len(actions), bool)
    for _ in range(LONGEST_GAME // LONG_STEP):
        running &= ~envs.step(actions)[2]
        if not running.any():
            return
    raise ValueError(
        f"an episode with the constant action {actions[running.argmax()]} does not end within an hour of play. "
        "Set game.phase to OVER"
    )


def _check_with_gymnasium(game: Game, continuous: bool) -> None:
    for obs_type in OBS_TYPES:
        with warnings.catch_warnings():
            warnings.simplefilter("error")
            check_env(gymnasium.make(game.id, obs_type=obs_type, continuous=continuous).unwrapped, None, True)


def _check_picture(game: Game) -> None:
    core = Core(game.id, 1, render_mode="rgb_array")
    core.reset(core.batch.everyone, 0, None)
    core.render(core.batch.everyone)
    if not all(hasattr(game.load_controls(), name) for name in ("KEYS", "steer")):
        raise ValueError(f"its controls, {game.controls}, need KEYS and steer")


def extremes(game: Game) -> Iterator[dict[str, Any]]:
    """Each setting alone at each end of its range, where the others' defaults allow that."""
    for name, setting in game.settings.items():
        for end in (setting.low, setting.high):
            values = {name: setting.decode(setting.dtype.type(end))}
            with contextlib.suppress(ValueError):
                settings.record_of(game.settings, game.rules.dtype["settings"], **values)
                yield values


def _random_actions(core: Core) -> Iterator[np.ndarray]:
    """Half of the discrete ones are 0, or a game of one click would last one step."""
    rng, size = np.random.default_rng(0), core.batch.size
    while True:
        if core.continuous:
            yield rng.uniform(-1, 1, (size, len(core.game.axes)))
        else:
            yield rng.integers(len(core.game.actions), size=size) * rng.integers(2, size=size)
