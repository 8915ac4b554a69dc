"""Write the tables in docs/games/*.md from the code, and with --gifs draw their animations.

A page marks where tables go with `<!-- tables: ID ID ... -->`; all that follows the mark is rewritten.
"""

import argparse
import itertools
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import gymnasium
import numpy as np

import raingym_agents
from raingym import games
from raingym.engine.settings import EngineSettings, offer
from raingym.games.game import Game
from raingym.replay import video

PAGES = Path(__file__).resolve().parent.parent / "docs" / "games"
MARK = re.compile(r"<!-- tables: (.*?) -->\n")
GIFS = {
    "Raindrop-v0": 20,
    "FloodStorm-v0": 11,
    "Flood-v0": 16,
    "Boomshine-v0": 60,
    "RaindropNight-v0": 24,
    "FloodNight-v0": 19,
}  # and the second that each starts at
GIF_SECONDS, GIF_SIZE, GIF_RATE = 6, 320, 20


def table(columns: Sequence[str], rows: Iterable[Sequence[Any]]) -> str:
    lines = [columns, ["---"] * len(columns), *rows]
    return "\n".join("| " + " | ".join(map(str, line)) + " |" for line in lines) + "\n"


def runs(items: Sequence[Any], alike: Any) -> Iterator[tuple[str, str, Any]]:
    """Neighbours that are `alike` as one row: their indices, their names, and the first of them."""
    for _, group in itertools.groupby(enumerate(items), lambda pair: alike(pair[1])):
        (start, first), *rest = group
        if not rest:
            yield str(start), f"`{first.name}`", first
        else:
            joint = ", " if len(rest) == 1 else " ... "
            yield f"{start}-{rest[-1][0]}", f"`{first.name}`{joint}`{rest[-1][1].name}`", first


def merged(family: Sequence[Game], rows_of: Any) -> list[list[Any]]:
    """The rows of all these ids, each once, with the ids that have it unless all do."""
    owners: dict[tuple[Any, ...], list[str]] = {}
    for game in family:
        for row in rows_of(game):
            owners.setdefault(tuple(row), []).append(game.title)
    return [[*row, "all" if len(titles) == len(family) else ", ".join(titles)] for row, titles in owners.items()]


def action_rows(game: Game) -> Iterator[Sequence[str]]:
    for index, names, _ in runs(game.actions, lambda action: action.name.startswith("click") or action.name):
        yield index, names


def feature_rows(game: Game) -> Iterator[Sequence[str]]:
    for index, names, feature in runs(game.features, lambda feature: feature[1:]):
        yield index, names, f"{feature.low:g} to {feature.high:g}", feature.doc


def setting_rows(game: Game) -> list[Sequence[str]]:
    own = {name: each for name, each in game.settings.items() if name not in offer(EngineSettings)}
    return [(f"`{name}`", f"`{each.default}`", each.allowed, each.doc) for name, each in own.items()]


def tables(family: Sequence[Game]) -> str:
    def section(title: str, lead: str, columns: Sequence[str], rows_of: Any) -> str:
        rows = merged(family, rows_of)
        return f"\n## {title}\n\n{lead}\n\n{table([*columns, 'Ids'], rows)}" if rows else ""

    overview = [
        (f"`{game.id}`", game.title, game.reward, game.ending, ", ".join(f"`{key}`" for key in game.info) or "none")
        for game in family
    ]
    sizes = ", ".join(f"{len(game.features)} in {game.title}" for game in family)
    rows = ", ".join(f"{game.rows} in {game.title}" for game in family)
    return "".join(
        [
            f"\n## Rewards and endings\n\n{table(['Id', 'Title', 'Reward', 'Ending', 'Extra info'], overview)}",
            section("Discrete actions", "This is the default action space.", ["Action", "Name"], action_rows),
            section(
                "Continuous actions",
                "With `continuous=True`, an action has these axes, each from -1 to 1.",
                ["Axis", "Name", "Meaning"],
                lambda game: [(n, f"`{axis.name}`", axis.doc) for n, axis in enumerate(game.axes)],
            ),
            section("Vector observation", f"Length: {sizes}.", ["Index", "Name", "Range", "Meaning"], feature_rows),
            section(
                "Entities",
                f"Rows: {rows}. The columns are `kind`, `x`, `y`, `vx`, `vy`, `size` and `value`. A status row, such "
                "as the score or clock, holds its number in `value`. Its `size` is the length of its bar in the pixel "
                "observation. The token unit is the scale of `value` in [tokens](../environments.md#tokens).",
                ["Kind", "Name", "Meaning", "Token unit"],
                lambda game: [
                    (n, f"`{kind.name}`", kind.doc, f"{kind.unit:g}") for n, kind in sorted(game.look.kinds.items())
                ],
            ),
            section(
                "Settings",
                "Pass these to `gym.make`, along with [the keywords that every game has](../environments.md#keywords).",
                ["Setting", "Default", "Range", "Meaning"],
                setting_rows,
            ),
            section(
                "Reset options",
                "`reset(options=...)` accepts these keys, as well as `episode_seed`.",
                ["Option", "Meaning"],
                lambda game: [(f"`{name}`", option.doc) for name, option in game.options.items()],
            ),
        ]
    )


def rewritten(text: str) -> str:
    mark = MARK.search(text)
    assert mark, "the page has no mark for its tables"
    return text[: mark.end()] + tables([games.load(env_id) for env_id in mark[1].split()])


def expert_frames(env_id: str) -> Iterator[np.ndarray]:
    agent = raingym_agents.make("expert", env_id)
    env: Any = gymnasium.make(env_id, obs_type=agent.obs_type).unwrapped
    (observation, _), state, ended = env.reset(seed=1), None, False
    while not ended:
        action, state = agent.predict(observation, state)
        yield from env.core.batch.frames(0, env.core.actions(action, ()))
        observation, _, ended, _, _ = env.step(action)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--gifs", action="store_true")
    arguments = parser.parse_args()
    for page in sorted(PAGES.glob("*.md")):
        page.write_text(rewritten(page.read_text(encoding="utf-8")), encoding="utf-8")
    for env_id, start in GIFS.items() if arguments.gifs else ():
        frames = video.sample(expert_frames(env_id), GIF_RATE, start=start, seconds=GIF_SECONDS)
        video.write_gif(PAGES / f"{env_id}.gif", video.pictures(games.load(env_id), False, frames, GIF_SIZE), GIF_RATE)


if __name__ == "__main__":
    main()
