"""The keywords of an env that suits a policy."""

import json
from collections.abc import Mapping
from typing import Any

from raingym import games
from raingym.checks import quoted
from raingym.games.game import Game
from raingym.policies.guess_keywords import with_guesses
from raingym.policies.policy import Policy, warn

DRAWING = ("randomize", "split")


def with_keywords(policy: Policy, env_id: str, given: Mapping[str, Any]) -> Policy:
    """The policy, with all the `env_keywords` of an env that suits it. It warns of any other training settings."""
    game = games.load(env_id)
    policy = with_guesses(policy, game, given)
    if policy.training is not None:
        _warn_of_other_settings(game, policy.training.keywords, policy.env_keywords)
    return policy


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
