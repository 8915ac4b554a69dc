"""Checking submissions. Their files are untrusted: they have limits, and no code in them runs."""

import collections
import itertools
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from raingym import games
from raingym.checks import brief
from raingym.file_format import FormatError
from raingym.reports.grouping import grouped
from raingym.runs import file, folders
from raingym.runs.run import Run
from raingym.tracks.playback import Playback
from raingym.tracks.track import TRACKS, Track

MAX_BYTES, MAX_FILES, MAX_RUNS = 2**26, 10_000, 2_000  # of one call
MAX_STEPS = 2**28  # of all the episodes


@dataclass(frozen=True)
class Verdict:
    """What was found of one submission: the runs of one name on one track."""

    track: str
    name: str
    runs: list[Run]
    problems: list[str]  # empty if the submission is whole and true


def verify(paths: Iterable[Path]) -> Iterator[Verdict]:
    """Play the test episodes of each submission in these files and folders again."""
    submissions: dict[tuple[str, str], list[Run]] = collections.defaultdict(list)
    unread: list[str] = []
    for run in read(paths, unread):
        if run.track and run not in (runs := submissions[run.track.name, run.name]):  # a copy counts once
            runs.append(run)
    if not submissions and not unread:
        raise ValueError("None of these runs is on a track. Only trial.finish and `benchmark --track` store actions")
    for (track, name), runs in submissions.items():
        yield Verdict(track, name, runs, list(_problems(runs)))
    if unread:
        raise FormatError(f"Not everything could be verified. {unread[0]}")


def read(paths: Iterable[Path], unread: list[str]) -> list[Run]:
    """The runs in these files and folders, within the limits. What a folder has but cannot give joins `unread`."""
    paths, runs = list(paths), list[Run]()
    every_file = itertools.chain.from_iterable(folders.json_files(path) if path.is_dir() else [path] for path in paths)
    sizes = [path.stat().st_size for path in itertools.islice(every_file, MAX_FILES + 1)]
    if len(sizes) > MAX_FILES or sum(sizes) > MAX_BYTES:
        raise FormatError(
            f"These are too much to verify at once: the limit is {MAX_BYTES // 2**20} MiB in {MAX_FILES:,} files"
        )
    for path in paths:
        if path.is_dir():
            found = folders.read(path)
            runs += [run for contents in found.values() for run in contents.runs]
            unread += found[path].skipped
            unread += (f"{run.name} has not finished seed {run.seed} on {run.id}" for run in found[path].unfinished)
        else:
            runs += file.read(path, MAX_BYTES)
    if len(runs) > MAX_RUNS:
        raise FormatError(f"These are {len(runs):,} runs, and the limit is {MAX_RUNS:,} at once")
    if (steps := sum(sum(run.report.lengths) for run in runs if run.actions)) > MAX_STEPS:
        raise FormatError(f"These runs would take {steps:,} steps to play, and the limit is {MAX_STEPS:,} at once")
    return runs


def track_of(run: Run) -> Track:
    """The track that a run says it is on. One that has a released track's name must have its rules."""
    if (stored := run.track) is None:
        raise ValueError("it is not on a track")
    for env_id in stored.ids:
        if env_id not in games.ids():
            raise ValueError(f"its track has {games.unregistered(env_id)}")
    return Track(stored.name, stored.ids, stored.steps, stored.seeds, **stored.keywords)


def playback_of(run: Run, track: Track) -> Playback:
    """The run's test episodes."""
    track.require_place(run.id, run.seed)
    if run.actions is None:
        raise ValueError("it holds no actions")
    return Playback(run.report, run.actions, track.keywords)


def _problems(runs: list[Run]) -> Iterator[str]:
    try:
        track = track_of(runs[0])
    except (ValueError, TypeError) as problem:
        yield f"The track cannot be used: {problem}"
        return
    places = collections.Counter((run.id, run.seed) for run in runs)
    for env_id in track.ids:
        if missing := [seed for seed in track.seeds if (env_id, seed) not in places]:
            yield f"{env_id} has no run of these seeds: {brief(missing)}"
    for (env_id, seed), count in places.items():
        if count > 1:
            yield f"{env_id} has {count} different runs of seed {seed}"
    if max(places.values()) == 1 and len({agent for _, agent in grouped(runs)[0]}) > 1:  # the score would be of some
        yield "Its runs differ in their origin, or on one id in their recipe or rules, so they are not one learner's"
    for run in runs:
        try:
            if run.track != runs[0].track:
                raise ValueError(f"its rules for {track.name} are not those of the other runs")
            _check(run, track)
        except (ValueError, TypeError) as problem:
            yield f"{run.id}, seed {run.seed}: {problem}"


def _check(run: Run, track: Track) -> None:
    if run.steps is None:
        raise ValueError("it does not say how many steps it took")
    if (steps := max([run.steps, run.declared_steps, *(point.steps for point in run.curve)])) > track.steps:
        raise ValueError(f"it took {steps:,} steps, and the budget is {track.steps:,}")
    if run.is_published or (run.is_scripted and run.steps):
        raise ValueError("it is marked as a published baseline or as a script, and is neither")
    report, playback = run.report, playback_of(run, track)
    track.require_keywords(run.id, report.keywords)
    track.require_keywords(run.id, report.keywords | {"obs_type": report.obs_type, "continuous": report.continuous})
    playback.check_report(report.anchors if report.anchors_source == "given" and track.name not in TRACKS else None)
