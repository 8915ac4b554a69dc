"""`--explain`: points, events and endings by stage, beside the expert's on the same episodes."""

import itertools
import math
import textwrap
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from raingym import games
from raingym.checks import counted
from raingym.envs.snapshot import State
from raingym.evaluation.protocol import LONGEST_EPISODE
from raingym.evaluation.recording import episode_of
from raingym.evaluation.report import Episode
from raingym.evaluation.scoring import player_for
from raingym.evaluation.stages import STAGE_SECONDS, StageLog
from raingym.games.game import Game
from raingym.replay.replay import Replay

COLUMNS, MOST_ROWS = 80, 20  # of a printed table. Past that many rows, each holds several stages

MakeExpert = Callable[..., object]  # from env keywords. The agents' package lies above this one


@dataclass(frozen=True)
class Part:
    """One player's episodes in one stage, or in a few."""

    episodes: int  # that got this far. The points and events are means over these
    points: float
    events: dict[str, float]
    endings: dict[str, int]  # of those that ended here


@dataclass(frozen=True)
class Explanation:
    """The episodes have their stages noted. A game with no expert has no episodes of one."""

    game: Game
    agent: Sequence[Episode]
    expert: Sequence[Episode]

    @property
    def never(self) -> list[str]:
        """The events that the agent never causes."""
        totals = sum(gained for episode in self.agent for gained in episode.stages.values())
        return [name for name, total in zip(self.game.counters, np.atleast_1d(totals)[1:], strict=False) if not total]

    def to_dict(self) -> dict[str, Any]:
        unit = 1 if self.game.stage else STAGE_SECONDS
        stages = [
            {"stage": span.start * unit, "agent": agent and asdict(agent), "expert": expert and asdict(expert)}
            for span, agent, expert in self._rows(most=None)
        ]
        return {"by": self.game.stage or "seconds", "stages": stages, "never": self.never}

    def __str__(self) -> str:
        spans, *sides = zip(*self._rows(MOST_ROWS), strict=True)
        sides, by = sides[: 2 if self.expert else 1], self.game.stage or "seconds"

        def column(title: str, cell: Callable[[Part, str], str]) -> list[str]:
            cells = [[cell(part, title) if part else "-" for part in side] for side in sides]
            padded = [[each.rjust(max(map(len, side))) for each in side] for side in cells]
            return [title.replace("_", " "), *map(" / ".join, zip(*padded, strict=True))]

        labels = [by.replace("_", " "), *map(self._label, spans)]
        gains = [
            column("episodes", lambda part, _: str(part.episodes)),
            column("points", lambda part, _: _mean(part.points)),
        ]
        gains += [column(name, lambda part, name: _mean(part.events[name])) for name in self.game.counters]
        reasons = Counter(episode.end.ending for episode in (*self.agent, *self.expert))
        endings = [column(why, lambda part, why: str(part.endings.get(why, 0))) for why, _ in reasons.most_common()]
        has_ends = [True, *(any(part and part.endings for part in parts) for parts in zip(*sides, strict=True))]
        ends_at, *endings = (list(itertools.compress(each, has_ends)) for each in (labels, *endings))
        same = f"Each cell has the player, then the expert on the same {counted(len(self.agent), 'episode')}. "
        never = ", ".join(self.never).replace("_", " ")
        return "\n\n".join(
            [
                textwrap.fill(
                    f"{same if self.expert else ''}Points and events are means over the episodes that got that far.",
                    COLUMNS,
                ),
                *_tables(labels, gains),
                "How many episodes ended there, and why:",
                *_tables(ends_at, endings),
                *([textwrap.fill(f"Events that the player never caused: {never}.", COLUMNS)] if never else []),
            ]
        )

    def _rows(self, most: int | None) -> Iterator[tuple[range, Part | None, Part | None]]:
        reached = {stage for episode in (*self.agent, *self.expert) for stage in episode.stages}
        first, count = min(reached), max(reached) - min(reached) + 1
        width = 1 if most is None else math.ceil(count / most)
        for start in sorted({stage - (stage - first) % width for stage in reached}):
            span = range(start, start + width)
            yield span, self._part(self.agent, span), self._part(self.expert, span)

    def _part(self, episodes: Sequence[Episode], span: range) -> Part | None:
        there = [each for each in episodes if min(each.stages) < span.stop and _last(each) >= span.start]
        if not there:
            return None
        totals = np.zeros(1 + len(self.game.counters))
        for episode in there:
            totals += sum(episode.stages.get(stage, 0) for stage in span)
        points, *events = (totals / len(there)).tolist()
        endings = Counter(each.end.ending for each in there if _last(each) in span)
        return Part(len(there), points, dict(zip(self.game.counters, events, strict=True)), dict(endings))

    def _label(self, span: range) -> str:
        if self.game.stage is None:
            return f"{span.start * STAGE_SECONDS}-{span.stop * STAGE_SECONDS}"
        return str(span.start) if len(span) == 1 else f"{span.start}-{span[-1]}"


def explain(env_id: str, played: Sequence[Episode], expert: MakeExpert | None, **settings: Any) -> Explanation:
    """For an agent's episodes under these settings, with their stages noted."""
    return Explanation(games.load(env_id), played, _of_expert(expert, env_id, settings, played))


def explain_replays(replays: Sequence[Replay], expert: MakeExpert | None) -> Explanation:
    """For replays of one id. The expert begins where each begins, with its settings, its options or its snapshot."""
    game, played, by_expert = games.load(replays[0].id), [], []
    groups: dict[tuple[int, int | None], list[tuple[Episode, State]]] = {}  # by what a state does not tell the expert
    for replay in replays:
        env = replay.begin()
        start, log = env.get_state(), StageLog(env.core)
        for action in replay.actions:
            log.note_step()
            env.step(action)
        played.append(episode := episode_of(replay)._replace(stages=log.finish(0)))
        key = replay.settings["frameskip"], replay.made_with.get("max_episode_steps")
        groups.setdefault(key, []).append((episode, start))
    for (frameskip, cap), group in groups.items():
        episodes, starts = zip(*group, strict=True)
        by_expert += _of_expert(expert, game.id, {"frameskip": frameskip, "max_episode_steps": cap}, episodes, starts)
    return Explanation(game, played, by_expert)


def _of_expert(
    expert: MakeExpert | None,
    env_id: str,
    settings: dict[str, Any],
    like: Sequence[Episode],
    starts: Sequence[State] = (),
) -> list[Episode]:
    if expert is None:
        return []
    cap = settings.get("max_episode_steps") or LONGEST_EPISODE // like[0].end.settings["frameskip"]
    player = player_for(expert(**settings), env_id, **settings | {"max_episode_steps": cap})
    player.notes_stages = True
    return player.play([episode.end.seed for episode in like], starts)


def _last(episode: Episode) -> int:
    return max(episode.stages)


def _mean(value: float) -> str:
    return f"{value:.0f}" if abs(value) >= 100 else f"{value:.2f}" if 0 < abs(value) < 0.095 else f"{value:.1f}"


def _tables(labels: list[str], columns: list[list[str]]) -> Iterator[str]:
    """As many tables as the columns need to fit a terminal. Each column is its title and then its cells."""
    first, table = _laid_out(labels), list[list[str]]()
    for column in map(_laid_out, columns):
        if table and sum(len(each[0]) + 3 for each in (first, *table, column)) - 3 > COLUMNS:
            yield _joined([first, *table])
            table = []
        table.append(column)
    yield _joined([first, *table])


def _laid_out(column: list[str]) -> list[str]:
    title, *cells = column
    width = max(map(len, (*cells, *title.split())))
    while len(heading := textwrap.wrap(title, width)) > 2:
        width += 1
    return [line.rjust(width) for line in (*[""] * (2 - len(heading)), *heading, *cells)]


def _joined(columns: list[list[str]]) -> str:
    return "\n".join(line for row in zip(*columns, strict=True) if (line := "   ".join(row).rstrip()))
