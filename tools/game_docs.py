"""Write the tables in docs/games/*.md from the code, and with --gifs draw their animations.

A page marks where tables go with `<!-- tables: ID ID ... -->`; all that follows the mark is rewritten.
"""

import argparse
import itertools
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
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
SETTINGS = "## Settings\n\nPass these to `gym.make`, with [the keywords of every game](../environments.md#keywords)."
MOST_LISTED = 9  # names of actions in one row

Rows = Callable[[Game], Iterable[Sequence[str]]]


def table(columns: Sequence[str], rows: Iterable[Sequence[Any]]) -> str:
    lines = [columns, ["---"] * len(columns), *rows]
    return "\n".join("| " + " | ".join(map(str, line)) + " |" for line in lines) + "\n"


def names_of(items: Sequence[Any]) -> str:
    return (", " if len(items) == 2 else " ... ").join(dict.fromkeys(f"`{items[end].name}`" for end in (0, -1)))


def indices_of(indices: Sequence[int]) -> str:
    """Such as "0-7, 12"."""
    runs = [[n for _, n in run] for _, run in itertools.groupby(enumerate(indices), lambda pair: pair[1] - pair[0])]
    return ", ".join(f"{run[0]}-{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs)


def merged(family: Sequence[Game], rows_of: Rows) -> list[list[str]]:
    """The rows of all these ids, each once. One that only some have names them in its last cell."""
    owners: dict[tuple[str, ...], list[str]] = {}
    for game in family:
        for row in rows_of(game):
            owners.setdefault(tuple(row), []).append(game.title.removeprefix(f"{family[0].title} "))
    return [
        [*cells, last if len(titles) == len(family) else f"{last} ({', '.join(titles)})"]
        for (*cells, last), titles in owners.items()
    ]


def action_rows(game: Game) -> Iterator[Sequence[str]]:
    """A game's moves share a row, and so do its buttons."""
    for _, run in itertools.groupby(enumerate(game.actions), lambda pair: pair[1].button > 0):
        indices, actions = zip(*run, strict=True)
        names = names_of(actions) if len(actions) > MOST_LISTED else ", ".join(f"`{each.name}`" for each in actions)
        yield indices_of(indices), names


def feature_rows(game: Game) -> Iterator[Sequence[str]]:
    alike: dict[tuple[Any, ...], list[int]] = {}
    for index, feature in enumerate(game.features):
        alike.setdefault(feature[1:], []).append(index)
    for (low, high, doc), indices in alike.items():
        yield f"{indices_of(indices)}: {names_of([game.features[n] for n in indices])}", f"{low:g} to {high:g}", doc


def kind_rows(game: Game) -> list[Sequence[str]]:
    return [(f"{n}: `{kind.name}`", f"{kind.unit:g}", kind.doc) for n, kind in sorted(game.look.kinds.items())]


def setting_rows(game: Game) -> list[Sequence[str]]:
    own = {name: each for name, each in game.settings.items() if name not in offer(EngineSettings)}
    return [(f"`{name}={each.default}`", each.allowed, each.doc) for name, each in own.items()]


def tables(family: Sequence[Game]) -> str:
    def part(lead: str, columns: Sequence[str], rows_of: Rows) -> str:
        rows = merged(family, rows_of)
        return f"\n{lead}\n\n{table(columns, rows)}" if rows else ""

    def of_each(size: Callable[[Game], int]) -> str:
        return ", or ".join(text for (text,) in merged(family, lambda game: [[str(size(game))]]))

    endings = " or ".join(f'"{words}"' for words in family[0].endings.values())
    rewards = table(["Id", "Reward", "End"], [(f"`{game.id}`", game.reward, game.ending) for game in family])
    return "".join(
        [
            f"\n## Rewards and endings\n\n{rewards}",
            "\nIn the tables below, a row that holds for only some of these ids names them in brackets.\n",
            part(
                f"## Events\n\nAn episode that is not won has the ending {endings}.",
                ["[Event](../environments.md#events)", "Count"],
                lambda game: [(f"`{name}`", doc) for name, doc in game.counters.items()],
            ),
            part("## Actions", ["Discrete", "Names"], action_rows),
            part(
                "With `continuous=True`, each axis is from -1 to 1.",
                ["Axis", "Meaning"],
                lambda game: [(f"`{axis.name}`", axis.doc) for axis in game.axes],
            ),
            part(
                f"## Vector observation\n\nIts length is {of_each(lambda game: len(game.features))}.",
                ["Features", "Range", "Meaning"],
                feature_rows,
            ),
            part(
                f"## Entities\n\nThe number of rows is {of_each(lambda game: game.rows)}. A status row, such as the "
                "clock, has its number in `value`, and the length of its bar in `size`.",
                ["Kind", "[Token unit](../environments.md#tokens)", "Meaning"],
                kind_rows,
            ),
            part(SETTINGS, ["Default", "Range", "Meaning"], setting_rows),
            part(
                "## Reset options",
                ["Option", "Meaning"],
                lambda game: [(f"`{name}`", option.doc) for name, option in game.options.items()],
            ),
        ]
    )


def rewritten(text: str) -> str:
    mark = MARK.search(text)
    if not mark:  # a night id's tables are those of its day id
        return text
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
        video.write_gif(PAGES / f"{env_id}.gif", video.pictures(games.load(env_id), frames, GIF_SIZE), GIF_RATE)


if __name__ == "__main__":
    main()
