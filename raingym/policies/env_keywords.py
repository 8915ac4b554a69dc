"""The keywords of an env that suits a policy. For one that records none, such as an old model, its spaces tell."""

import json
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from gymnasium import spaces

from raingym import games
from raingym.checks import quoted
from raingym.engine.scene import COLUMNS
from raingym.games.game import Game
from raingym.policies.policy import Policy, warn
from raingym.render.tokens import Tokenizer

DRAWING = ("randomize", "split")
RGB = 3
BRIGHT = 64  # more than the soft edge of a shape can differ between a picture's channels


def with_keywords(policy: Policy, env_id: str, given: Mapping[str, Any]) -> Policy:
    """The policy, with all the `env_keywords` of an env that suits it. It warns of any other training settings."""
    game = games.load(env_id)
    policy = with_guesses(policy, game, given)
    if policy.training is not None:
        _warn_of_other_settings(game, policy.training.keywords, policy.env_keywords)
    return policy


def with_guesses(policy: Policy, game: Game, given: Mapping[str, Any]) -> Policy:
    """The policy with the `given` keywords, and any others that its spaces imply. It warns of a mere guess."""
    known, space, doubts = {**policy.env_keywords, **given}, policy.observation_space, policy.doubts
    guessed: dict[str, Any] = {}
    if policy.action_space is not None:
        guessed["continuous"] = isinstance(policy.action_space, spaces.Box)
    if isinstance(space, spaces.Box) and len(space.shape) == 3 and (space.dtype == np.uint8 or policy.normalizers):
        _, size, channels = _channels_last(space.low).shape
        guessed |= {"obs_type": "pixels", "pixel_size": size, "grayscale": channels % RGB != 0}
        if channels % RGB == 0 and "grayscale" not in known:
            images = policy.training and policy.training.last_observations
            guessed["grayscale"] = gray = isinstance(images, np.ndarray) and _is_gray(_channels_last(images[0]), game)
            doubts += (f"grayscale={gray} was a guess",)
            warn(
                f"This agent does not record whether its {channels} channels are colours or gray frames. It plays with "
                f"grayscale={gray}, which is a guess. Pass grayscale=True or False (--set grayscale=...) to say which"
            )
    elif isinstance(space, spaces.Box) and len(space.shape) == 2:
        rows, columns = space.shape
        if bounds(space) == ([-1], [1]) and columns % len(Tokenizer(game.look, game.rows, None).names) == 0:
            guessed |= {"obs_type": "tokens", "max_tokens": rows}
        elif rows % game.rows == 0 == columns % len(COLUMNS):
            guessed["obs_type"] = "entities"
    return replace(policy, env_keywords=guessed | known, doubts=doubts)


def bounds(space: spaces.Space | None) -> tuple[list[float], list[float]] | None:
    """The distinct bounds, widened to take in 0. Stacking and transposing leave those as they are."""
    if not isinstance(space, spaces.Box):
        return None
    return np.unique(np.minimum(space.low, 0)).tolist(), np.unique(np.maximum(space.high, 0)).tolist()


def _channels_last(image: np.ndarray) -> np.ndarray:
    """Stable-Baselines3 moves a picture's channels to the front. Our pictures are square, which tells the two apart."""
    return image if image.shape[0] == image.shape[1] else np.moveaxis(image, 0, -1)


def _is_gray(image: np.ndarray, game: Game) -> bool:
    """Whether a picture looks like a stack of gray frames. Three of those have the shape of one frame in colour."""
    if image.shape[-1] < RGB:
        return True
    colours, counts = np.unique(image[..., -RGB:].reshape(-1, RGB), axis=0, return_counts=True)
    background = colours[counts.argmax()].tolist()
    if tuple(background) != game.look.background:  # frames from before an episode's start are zeros
        return set(background[:-1]) <= {0, background[-1]}
    # Black looks the same either way, but among gray frames whatever moves is missing from some channel.
    return not any(background) and bool(((colours.min(axis=1) == 0) & (colours.max(axis=1) > BRIGHT)).any())


def _warn_of_other_settings(game: Game, trained: Mapping[str, Any], keywords: Mapping[str, Any]) -> None:
    chosen = {*keywords, *_drawn(game, keywords)}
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
        warn(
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
