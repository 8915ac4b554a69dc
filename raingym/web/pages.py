"""The three kinds of page: games to play, a replay to watch, and a study."""

import hashlib
import json
import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from raingym import games
from raingym.arcade.play.modes import describe
from raingym.checks import real_number, whole_number
from raingym.engine.episode import FIELD, FRAME_RATE
from raingym.evaluation.protocol import TEST_SEEDS, ladder
from raingym.evaluation.rules import fingerprint
from raingym.games.game import Game
from raingym.replay import participant, video
from raingym.replay.replay import Replay
from raingym.version import __version__
from raingym.web import wasm_entry
from raingym.web.addresses import origin_of
from raingym.web.art import Drawings
from raingym.web.document import document
from raingym.web.game_data import game_data, recording_data, setup_data, shared_data, title_of

Races = Mapping[str, Sequence[Replay]]  # for each agent's name, its episodes


def play_page(ids: Iterable[str], races_of: Callable[[str], Races] = lambda env_id: {}) -> str:
    """A page on which to play these ids, alone or against the episodes that `races_of` gives for an id."""
    chosen, drawings = _load(ids), Drawings()

    def playable(game: Game) -> dict[str, Any]:
        _warn_if_inexact(game)
        opponents = [
            {"name": name, "description": describe(name), "races": list(map(recording_data, replays))}
            for name, replays in races_of(game.id).items()
        ]
        return {
            **game_data(game, drawings),
            "solo": setup_data(game, drawings, is_solo=True),
            "benchmark": setup_data(game, drawings),
            "ladder": ladder(game.id),
            "opponents": opponents,
        }

    data = {"games": list(map(playable, chosen)), **shared_data(chosen, drawings)}
    return document(title_of(chosen[0]) if len(chosen) == 1 else "raingym", "play_page.js", data)


def replay_page(
    replay: Replay, size: int = FIELD, speed: float = 1, start: float = 0, seconds: float | None = None
) -> str:
    """A page that shows a replay, or `seconds` of it from `start`. Like a video, it is silent."""
    game, drawings = games.load(replay.id), Drawings()
    first = round(real_number("start", start, 0, video.MAX_SECONDS) * FRAME_RATE)
    if first > replay.frames:
        raise ValueError(f"start is {start:g} seconds, and the replay is over by then")
    frames = None if seconds is None else round(real_number("seconds", seconds, 0.1, video.MAX_SECONDS) * FRAME_RATE)
    size = whole_number("size", size, video.MIN_SIZE, video.FULL_SIZE)
    speed = real_number("speed", speed, video.MIN_SPEED, video.MAX_SPEED)
    clip = {"size": size, "speed": speed, "first": first, "frames": frames}
    _warn_if_inexact(game)
    data = {"games": [game_data(game, drawings)], "recording": recording_data(replay), "clip": clip}
    return document(f"Replay of {game.id}", "replay_page.js", data | shared_data([game], drawings, has_sound=False))


def study_page(ids: Iterable[str], episodes: int, post: str | None = None, finish: str | None = None) -> str:
    """A page on which a participant practises each id, and then plays its first test `episodes`."""
    chosen, drawings = _load(ids), Drawings()
    episodes = whole_number("episodes", episodes, 1, participant.MAX_EPISODES // len(chosen))
    may_reach = "'none'" if post is None else origin_of("--post", post, is_fetched=True)
    if finish is not None:
        origin_of("--finish", finish)
    for game in chosen:
        if inexact := wasm_entry.inexactness(game):
            raise ValueError(f"{inexact}. Python could then not verify a study's episodes")
    setups = {game.id: setup_data(game, drawings) for game in chosen}
    played = [game_data(game, drawings) | {"benchmark": setups[game.id]} for game in chosen]
    design = [episodes, *((env_id, fingerprint(env_id), setup["settings"]) for env_id, setup in setups.items())]
    study = {
        "design": hashlib.sha256(json.dumps(design, sort_keys=True).encode()).hexdigest()[:12],
        "seeds": list(TEST_SEEDS[:episodes]),
        "post": post,
        "finish": finish,
        "header": {"format": participant.FORMAT, "version": participant.VERSION, "raingym": __version__},
        "longestId": participant.MAX_ID,
        "unfilledId": participant.UNFILLED_ID,
    }
    data = {"games": played, "study": study, **shared_data(chosen, drawings)}
    return document(", ".join(map(title_of, chosen)), "study_page.js", data, may_reach)


def _load(ids: Iterable[str]) -> list[Game]:
    return list({game.id: game for game in map(games.load, ids)}.values())


def _warn_if_inexact(game: Game) -> None:
    if inexact := wasm_entry.inexactness(game):
        warnings.warn(f"{inexact}, so a recorded episode may go another way there", stacklevel=2)
