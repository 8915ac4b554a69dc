"""The scores of recorded episodes, person by person. A group's interval is over its people, not their episodes."""

import contextlib
import functools
import re
import statistics
import warnings
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from rich.cells import cell_len, set_cell_size

from raingym.checks import counted
from raingym.evaluation.protocol import TEST_SEEDS, anchors, rescale
from raingym.evaluation.recording import report_of
from raingym.evaluation.statistics import mean_interval
from raingym.file_format import FormatError
from raingym.replay import participant
from raingym.replay.replay import Replay

Replays = Mapping[Path, Replay]
Line = dict[str, Any]  # of `raingym replay --report --json`
CHANGES_BY_CHANCE = 2  # of action: two people may both do nothing, or both make the same one click


class Score(NamedTuple):
    """Of one player or one group, on one id."""

    text: str
    lines: list[Line]
    replays: list[Replay]  # those that count in the last line


@dataclass
class Sitting:
    """One person's episodes: a participant's file, or the folder of a baseline."""

    source: Path
    origin: participant.Origin
    replays: dict[Path, Replay] = field(default_factory=dict)
    is_whole: bool = True  # every episode has been verified

    def is_part_of(self, other: "Sitting") -> bool:
        """Whether it is a copy of the other, or of the other as it stood earlier."""
        if self.source.is_dir() and other.source.is_dir():  # a copy has another name, so only its play can tell
            if self._changes <= CHANGES_BY_CHANCE:
                return False
        elif (self.origin.name, self.origin.started) != (other.origin.name, other.origin.started):
            return False
        theirs = other._actions
        return all(key in theirs and theirs[key].startswith(actions) for key, actions in self._actions.items())

    @functools.cached_property
    def _changes(self) -> int:
        return sum(int(np.count_nonzero(np.diff(each.actions, axis=0))) for each in self.replays.values())

    @functools.cached_property
    def _actions(self) -> dict[tuple[str, int], bytes]:
        return {(each.id, each.episode_seed): each.actions.tobytes() for each in self.replays.values()}


def scores_of(paths: Iterable[Path], verified: Replays) -> Iterator[Score]:
    """The people's scores, and then those of any other replays. `verified` has all of the `paths` that could be."""
    found = _sittings(paths, verified)
    sittings = _without_copies(found.values())
    if len(sittings) == 1:
        yield from _by_id(sittings[0].replays)
    else:
        for env_id in dict.fromkeys(replay.id for sitting in sittings for replay in sitting.replays.values()):
            players = [sitting for sitting in sittings if _of_id(sitting.replays, env_id)]
            for study, group in _by_study(players).items():
                yield _of_group(env_id, study, group)
    others = {path: replay for path, replay in verified.items() if path.parent not in found}
    yield from _by_id(others, "Other replays of " if sittings else "")


def _sittings(paths: Iterable[Path], verified: Replays) -> dict[Path, Sitting]:
    found = {}
    for source in dict.fromkeys(path.parent for path in verified):
        with contextlib.suppress(FormatError, OSError):  # it is a folder, or a file of another kind
            found[source] = Sitting(source, participant.origin_of(source))
    for path, replay in verified.items():
        if replay.player == participant.PERSON and replay.episode_seed in TEST_SEEDS:
            found.setdefault(path.parent, Sitting(path.parent, participant.Origin(str(path.parent), None, "")))
    for path in paths:
        if (sitting := found.get(path.parent)) and path in verified:
            sitting.replays[path] = verified[path]
        elif sitting:
            sitting.is_whole = False
    return found


def _without_copies(sittings: Iterable[Sitting]) -> list[Sitting]:
    def earliest_and_fullest(each: Sitting) -> tuple[bool, str, int]:
        return not each.is_whole, each.origin.started, -sum(len(replay) + 1 for replay in each.replays.values())

    kept: list[Sitting] = []
    for sitting in sorted(sittings, key=earliest_and_fullest):
        if original := next(filter(sitting.is_part_of, kept), None):
            warnings.warn(f"{sitting.source} only repeats {original.source}, and is left out", stacklevel=2)
        else:
            kept.append(sitting)
    return kept


def _by_study(sittings: list[Sitting]) -> dict[str | None, list[Sitting]]:
    """Those that name no study, such as the files of release 0.2, join the others if these are all of one."""
    studies = list(dict.fromkeys(each.origin.study for each in sittings))
    if len(named := [study for study in studies if study]) == 1:
        return {named[0]: sittings}
    return {study: [each for each in sittings if each.origin.study == study] for study in studies}


def _of_id(replays: Replays, env_id: str) -> Replays:
    return {path: replay for path, replay in replays.items() if replay.id == env_id}


def _by_id(replays: Replays, heading: str = "") -> Iterator[Score]:
    for env_id in dict.fromkeys(replay.id for replay in replays.values()):
        yield _of_player(_of_id(replays, env_id), heading)


def _of_player(replays: Replays, heading: str = "") -> Score:
    report = report_of(list(replays.values()))
    marked = (f"  {path}: {', '.join(marks)}" for path, marks in zip(replays, report.marks, strict=True) if marks)
    line = {**report.to_dict(), "paths": list(map(str, replays))}
    return Score("\n".join([f"{heading}{report}", *marked]), [line], list(replays.values()))


def _of_group(env_id: str, study: str | None, sittings: list[Sitting]) -> Score:
    rows, replays = list[Line](), list[Replay]()
    for sitting in sittings:  # the earliest first
        name, own = sitting.origin.name, _of_player(_of_id(sitting.replays, env_id))
        left_out = None if sitting.is_whole else "an episode could not be verified"
        if any(row["participant"] == name for row in rows) and not re.match(participant.UNFILLED_ID, name):
            left_out = left_out or "another file has this id's first try"
        rows.append({**own.lines[0], "participant": name, "source": str(sitting.source), "left_out": left_out})
        replays += [] if left_out else own.replays
    rows.sort(key=lambda row: row["participant"])
    members, ends = [row for row in rows if not row["left_out"]], anchors(env_id)
    means, lengths = [row["mean_return"] for row in members], {row["episodes"] for row in members}
    mean, interval = statistics.fmean(means) if means else None, mean_interval(means)
    group = {
        "id": env_id,
        "study": study,
        "people": len(members),
        "participants": [row["participant"] for row in members],
        "episodes": lengths.pop() if len(lengths) == 1 else None,  # of each person
        "returns": means,
        "mean_return": mean,
        "return_interval": interval,
        "normalized": None if mean is None else ends and rescale(mean, ends),
        "normalized_interval": ends and interval and [rescale(end, ends) for end in interval],
        "off_protocol": list(dict.fromkeys(reason for row in members for reason in row["off_protocol"])),
    }
    return Score(_table(rows, group), [*rows, group], replays)


def _table(rows: list[Line], group: Line) -> str:
    names = [name if name.isprintable() else repr(name) for name in (row["participant"] for row in rows)]
    width = max(map(cell_len, ["participant", *names]))
    lines = [f"{group['id']}, study {group['study']!r}" if group["study"] else group["id"]]
    lines.append(f"  {'participant':{width}}  episodes  mean return  {'95% interval':>18}  normalized")
    for name, row in zip(names, rows, strict=True):
        lines.append(f"  {set_cell_size(name, width)}  {row['episodes']:8,}  {_cells(row)}")
        if row["left_out"]:
            lines.append(f"    {row['source']} is not in the group: {row['left_out']}")
    lines.append(f"  {counted(group['people'], 'person', 'people'):{width + 10}}  {_cells(group)}")
    lines.append("  A person's interval is over their episodes, and the last row's is over people.")
    for reason in group["off_protocol"]:
        concerned = [name for name, row in zip(names, rows, strict=True) if reason in row["off_protocol"]]
        lines.append(f"  off-protocol: {reason} ({'all' if concerned == names else ', '.join(concerned)})")
    return "\n".join(lines)


def _cells(row: Line) -> str:
    mean, normalized = ("" if row[key] is None else f"{row[key]:.2f}" for key in ("mean_return", "normalized"))
    interval = " to ".join(f"{end:.2f}" for end in row["return_interval"] or ())
    return f"{mean:>11}  {interval:>18}  {normalized:>10}"
