"""Fitting an env to an agent: the keywords that suit it, and the steps from the env's observations to its own."""

import json
import re
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from gymnasium import spaces

from raingym.checks import quoted
from raingym.engine.scene import COLUMNS
from raingym.evaluation.agent_info import Entrant, tell
from raingym.games.game import Game
from raingym.render.tokens import Tokenizer

RGB = 3
DRAWING = ("randomize", "split")
BRIGHT = 64  # more than the soft edge of a shape can differ between a picture's channels
# Wrappers that are reproduced here, or that change neither observations nor actions. So do those named for rewards.
ACCOUNTED_FOR = {
    *("VecNormalize", "VecFrameStack", "VecTransposeImage", "VecMonitor", "VecCheckNan", "VecVideoRecorder"),
    *("Monitor", "TimeLimit", "OrderEnforcing", "PassiveEnvChecker", "RecordEpisodeStatistics", "RecordVideo"),
    *("RecordReplay", "PatchedTimeLimit", "_Tap", "Env"),
}


def suited_keywords(entrant: Entrant, game: Game, given: Mapping[str, Any]) -> dict[str, Any]:
    """The `given` env keywords, with those that shape the spaces filled in as far as the agent tells."""
    keywords: dict[str, Any] = {}
    if isinstance(acts := getattr(entrant.agent, "action_space", None), spaces.Space):
        keywords["continuous"] = isinstance(acts, spaces.Box)
    seen = getattr(entrant.agent, "observation_space", None)
    if isinstance(seen, spaces.Box):
        if len(seen.shape) == RGB and (seen.dtype == np.uint8 or entrant.normalizers):
            keywords |= _pixel_keywords(entrant, game, seen.shape)
        elif len(seen.shape) == 2 and _are_tokens(seen, game):
            keywords |= {"obs_type": "tokens", "max_tokens": seen.shape[0]}
        elif len(seen.shape) == 2 and seen.shape[0] % game.rows == 0 == seen.shape[1] % len(COLUMNS):
            keywords["obs_type"] = "entities"
    return {**keywords, **entrant.asks_for, **given}


def _are_tokens(seen: spaces.Box, game: Game) -> bool:
    return _bounds(seen) == ([-1], [1]) and seen.shape[1] % len(Tokenizer(game.look, game.rows, None).names) == 0


def _pixel_keywords(entrant: Entrant, game: Game, shape: tuple[int, ...]) -> dict[str, Any]:
    _, size, channels = shape if _has_channels_last(shape) else (*shape[1:], shape[0])
    gray = channels % RGB != 0 or (isinstance(entrant.sample, np.ndarray) and _are_gray(entrant.sample, game))
    return {"obs_type": "pixels", "pixel_size": size, "grayscale": gray}


def _has_channels_last(shape: tuple[int, ...]) -> bool:
    """Stable-Baselines3 moves a picture's channels to the front. Our pictures are square, which tells the two apart."""
    return shape[0] == shape[1]


def _are_gray(images: np.ndarray, game: Game) -> bool:
    """Whether a batch's pictures are stacks of gray frames. Three of those have the shape of one frame in colour."""
    image = images[0] if _has_channels_last(images.shape[1:]) else np.moveaxis(images[0], 0, -1)
    if image.shape[-1] < RGB:
        return True
    colours, counts = np.unique(image[..., -RGB:].reshape(-1, RGB), axis=0, return_counts=True)
    background = colours[counts.argmax()].tolist()
    if tuple(background) != game.look.background:  # frames from before an episode's start are zeros
        return set(background[:-1]) <= {0, background[-1]}
    # Black looks the same either way, but among gray frames whatever moves is missing from some channel.
    return not any(background) and bool(((colours.min(axis=1) == 0) & (colours.max(axis=1) > BRIGHT)).any())


def caution_settings(entrant: Entrant, game: Game, keywords: Mapping[str, Any]) -> None:
    """Warn if the agent was trained at other settings, unless the caller has chosen those settings."""
    trained, chosen = entrant.trained_with, {*keywords, *_drawn(game, keywords)}
    own = {
        name: trained[name]
        for name, setting in game.settings.items()
        if name in trained.keys() - chosen
        and trained[name] not in (setting.default, setting.plain(name, setting.default))
    }
    if not chosen & {*DRAWING, *_drawn(game, trained)}:
        own |= {name: trained[name] for name in DRAWING if trained.get(name)}
    if own:
        in_python = ", ".join(f"{name}={value!r}" for name, value in own.items())
        in_shell = " ".join(f"--set {quoted(f'{name}={as_typed(value)}')}" for name, value in own.items())
        tell(
            f"This agent was trained with {in_python}, and plays here at the defaults of {game.id}. "
            f"To score it at its own settings, pass {in_python} ({in_shell})"
        )


def _drawn(game: Game, keywords: Mapping[str, Any]) -> list[str]:
    """The settings that these keywords leave to each episode's seed. Bad ones are for the env to refuse."""
    ranges = keywords.get("randomize")
    return [*(ranges if isinstance(ranges, Mapping) else ()), *(game.splits if keywords.get("split") else ())]


def as_typed(value: Any) -> str:
    """A value as `--set` reads it."""
    return json.dumps(value, separators=(",", "=")).replace('"', "")


def caution_wrappers(entrant: Entrant, env: Any, seen: spaces.Space, acts: spaces.Space) -> None:
    """Warn if the agent was trained under a wrapper that this env lacks, going by names or else by bounds."""
    here = re.findall(r"\w+", str(env))
    missing = [name for name in entrant.wrappers if name not in {*ACCOUNTED_FOR, *here} and "Reward" not in name]
    if missing:
        tell(
            f"This agent was trained under {' and '.join(missing)}, and plays here without. "
            "If that changes its observations or actions, give evaluate() a `wrap` that does the same"
        )
    elif entrant.is_model:
        trained = entrant.agent.observation_space, entrant.agent.action_space
        for what, theirs, ours in zip(("observations", "actions"), trained, (seen, acts), strict=True):
            if _bounds(theirs) != _bounds(ours) and not (entrant.normalizers and ours.dtype == np.uint8):
                tell(
                    f"This agent's {what} had other bounds in training, so it may have been trained under a wrapper. "
                    "If so, give evaluate() a `wrap` that applies it"
                )


def _bounds(space: spaces.Space) -> Any:
    """The distinct bounds, widened to take in 0. Stacking and transposing leave those as they are."""
    if not isinstance(space, spaces.Box):
        return None
    return np.unique(np.minimum(space.low, 0)).tolist(), np.unique(np.maximum(space.high, 0)).tolist()


class Reshape(NamedTuple):
    """What `VecTransposeImage` and `VecFrameStack` do to a batch of arrays."""

    transposes: bool
    axis: int  # of the batch, along which frames are stacked
    depth: int

    def __call__(self, observations: np.ndarray, stack: Any, starting: np.ndarray) -> tuple[np.ndarray, Any]:
        if self.transposes:
            observations = np.moveaxis(observations, -1, 1)
        if self.depth == 1:
            return observations, None
        if stack is None:
            stack = np.concatenate([np.zeros_like(observations)] * self.depth, self.axis)
        _, older = np.split(stack, [observations.shape[self.axis]], self.axis)
        stack = np.concatenate([older, observations], self.axis)
        np.split(stack, [older.shape[self.axis]], self.axis)[0][starting] = 0
        return stack, stack

    @property
    def remembers(self) -> bool:
        return self.depth > 1


class ReshapeEach(NamedTuple):
    """A `Reshape` for each key of a Dict observation."""

    parts: dict[str, Any]

    def __call__(self, observations: Any, stacks: Any, starting: np.ndarray) -> tuple[Any, Any]:
        done = {key: part(observations[key], stacks and stacks[key], starting) for key, part in self.parts.items()}
        return {key: pair[0] for key, pair in done.items()}, {key: pair[1] for key, pair in done.items()}

    @property
    def remembers(self) -> bool:
        return any(part.remembers for part in self.parts.values())


class Normalize(NamedTuple):
    """What a `VecNormalize` does, with its statistics left as they are."""

    statistics: Any
    remembers: bool = False

    def __call__(self, observations: Any, _: Any, starting: np.ndarray) -> tuple[Any, None]:
        return self.statistics.normalize_obs(observations), None


Step = Reshape | ReshapeEach | Normalize
UNCHANGED = Reshape(False, -1, 1)


def steps_for(entrant: Entrant, env_id: str, seen: spaces.Space, acts: spaces.Space) -> list[Step]:
    """What turns this env's observations into the agent's, or ValueError if it does not suit these spaces.

    The shapes tell where in the chain of wrappers the frames were stacked: before normalising, after it, or both.
    """
    own = getattr(entrant.agent, "action_space", None)
    if isinstance(own, spaces.Space) and (type(own), *_size(own)) != (type(acts), *_size(acts)):
        raise ValueError(f"This agent's actions are {own}, and here {env_id} takes {acts}")
    steps: list[Step] = []
    source = f"here those of {env_id}"
    for statistics in entrant.normalizers:
        steps += [_bridge(seen, statistics.observation_space, source, "VecNormalize's"), Normalize(statistics)]
        seen, source = statistics.observation_space, "those of its VecNormalize"
    wanted = getattr(entrant.agent, "observation_space", None)
    if isinstance(wanted, spaces.Space):
        steps.append(_bridge(seen, wanted, source, "agent's"))
    return [step for step in steps if step != UNCHANGED]


def _bridge(given: spaces.Space, wanted: spaces.Space, source: str, whose: str) -> Step:
    if isinstance(given, spaces.Dict) and isinstance(wanted, spaces.Dict) and wanted.keys() <= given.keys():
        return ReshapeEach({key: _bridge(given[key], wanted[key], source, whose) for key in wanted})
    if given.shape == wanted.shape and isinstance(given, spaces.Dict) == isinstance(wanted, spaces.Dict):
        return UNCHANGED
    if given.shape and wanted.shape and len(given.shape) == len(wanted.shape):
        for transposes in (False, True) if len(given.shape) == RGB else (False,):
            shape = np.roll(given.shape, int(transposes))
            depths, rests = np.divmod(wanted.shape, shape)
            if not rests.any() and (depths > 1).sum() <= 1:
                return Reshape(transposes, 1 + int(depths.argmax()), int(depths.max()))
    raise ValueError(
        f"This {whose} observations have {_described(wanted)}, and {source} have {_described(given)}. "
        "If it was trained with other env keywords, pass those. If under a wrapper, give evaluate() its `wrap`"
    )


def _described(space: spaces.Space) -> str:
    return f"the keys {', '.join(space)}" if isinstance(space, spaces.Dict) else f"shape {space.shape}"


def _size(space: spaces.Space) -> tuple[Any, ...]:
    return space.shape, getattr(space, "n", None)
