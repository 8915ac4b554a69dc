"""What a page is told of a game and of a recorded episode. `static/types.d.ts` has the same shapes."""

import itertools
from collections.abc import Iterable
from typing import Any

import numpy as np

from raingym.arcade.games.presenter import Presenter, silence
from raingym.arcade.play.modes import COLUMNS, MODES, mode_of, presenter_of
from raingym.engine.actions import controls_of
from raingym.engine.records import as_bytes
from raingym.engine.scene import Scene
from raingym.envs.core import Core
from raingym.envs.env import Env
from raingym.games.game import Game
from raingym.render.canvas import WHITE
from raingym.replay.replay import Replay
from raingym.web import sounds, wasm_entry
from raingym.web.art import ART, Drawings


def presenter_name(game: Game) -> str:
    """Which of the page's presenters shows a game. One with a picture or controls of its own gets the plain one."""
    folder = f"raingym.games.{game.presenter}."
    return game.presenter if game.picture.startswith(folder) and game.controls.startswith(folder) else ""


def title_of(game: Game) -> str:
    """Outside the arcade's menu, a title such as "Survival" needs the name of its game."""
    family = presenter_name(game).title()
    return game.title if family in game.title or game.id not in MODES else f"{family} {game.title}"


def shared_data(games: Iterable[Game], drawings: Drawings, has_sound: bool = True) -> dict[str, Any]:
    """The art and the sounds of these games."""
    tunes = {presenter_name(game): _presenter_class(game).tune for game in games}
    names = [name for presenter, tune in tunes.items() for name in (*sounds.EFFECTS[presenter], tune)]
    return {
        "art": {name: ART[name](drawings) for name in ("", *tunes)},
        "drawings": drawings.shapes,
        "sounds": {name: sounds.packed(name) for name in names if has_sound},
        "soundPeak": sounds.PEAK,
    }


def game_data(game: Game, drawings: Drawings) -> dict[str, Any]:
    module = wasm_entry.module_of(game)
    column = next((column for column in COLUMNS if column.title.lower() == presenter_name(game)), None)
    return {
        "id": game.id,
        "title": title_of(game),
        "label": mode_of(game.id).label if column else game.title,
        "summary": game.summary,
        "group": column and {"title": column.title, "icon": drawings.sprite(column.icon)},
        "presenter": presenter_name(game),
        "tune": _presenter_class(game).tune,
        "isNight": game.veil is not None,
        "hasNightPicture": game.picture.endswith(".night_picture"),
        "wasm": module.code,
        "pages": module.pages,
        "recordBytes": game.rules.dtype.itemsize,
        "rows": game.rows,
        "controls": controls_of(game.actions).tolist(),
        "axes": len(game.axes),
        "background": game.look.background,
        "kinds": {number: kind._asdict() | {"doc": ""} for number, kind in game.look.kinds.items()},
        "player": game.look.player,
    }


def setup_data(game: Game, drawings: Drawings, is_solo: bool = False) -> dict[str, Any]:
    """How a person plays a game, alone or at the benchmark's settings: what starts an episode, and the instructions."""
    presenter_class = _presenter_class(game)
    keywords = presenter_class.human_settings(game, {}, agent_speed=False) if is_solo else {}
    with Env(game.id, **keywords) as env:
        env.reset(seed=0)
        presenter = presenter_class(game, env.episode_settings(), Scene(env.core.table(0)), silence)
        presenter.is_continuous = env.core.continuous
        data = {**_settings_data(env.core), "slot": as_bytes(env.core.batch.slots)[0].tobytes()}
    return data | {"instructions": _instructions(presenter, drawings)}


def recording_data(replay: Replay) -> dict[str, Any]:
    """The record that a replay begins with, whatever its options or snapshot, and its actions."""
    core = replay.resume()[0].get_wrapper_attr("core")
    actions = replay.actions.clip(-1, 1).astype("<f4") if replay.continuous else replay.actions.astype(np.dtype("<u2"))
    return {
        **_settings_data(core),
        "record": as_bytes(core.batch.games)[0].tobytes(),
        "actions": actions.tobytes(),
        "steps": len(replay),
        "seed": str(replay.episode_seed),
        "score": replay.score,
        "player": replay.player,
    }


def _presenter_class(game: Game) -> type[Presenter]:
    return presenter_of(game) if presenter_name(game) else Presenter


def _settings_data(core: Core) -> dict[str, Any]:
    return {"settings": core.standing(0).settings, "continuous": core.continuous}


def _instructions(presenter: Presenter, drawings: Drawings) -> list[dict[str, Any]]:
    """The arcade's own words. It breaks a paragraph into white lines, which the page can do for itself."""
    lines: list[dict[str, Any]] = []
    for is_paragraph, group in itertools.groupby(presenter.introduction(), lambda line: line.paint == WHITE):
        if is_paragraph:
            lines.append({"text": " ".join(line.text for line in group)})
        else:
            for line in (line for line in group if line.text):
                lines.append({"text": line.text, "key": line.key, "icon": line.icon and drawings.sprite(line.icon)})
    return lines
