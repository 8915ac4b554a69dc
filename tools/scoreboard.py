"""Write docs/scoreboard.md's tables from the submissions in scoreboard/: `python tools/scoreboard.py [RUNS [NAME]]`.

With RUNS, a results file or a folder, it first verifies those runs and puts them there, under NAME if that is given.
It also writes the scores and curves of our own submissions where `Results.published()` reads them.
"""

import dataclasses
import re
import sys
import tomllib
from pathlib import Path
from typing import NamedTuple

import raingym
from raingym import schema
from raingym.reports import markup
from raingym.runs import file
from raingym.runs.run import Run
from raingym.tracks import verify

ROOT = Path(__file__).resolve().parent.parent
FOLDER, PAGE = ROOT / "scoreboard", ROOT / "docs" / "scoreboard.md"
OURS = ("fast-ppo", "pqn", "sb3-ppo")
RUNS, ABOUT, MAX_ABOUT_BYTES = "runs.json", "about.toml", 10_000
NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_.-]{0,39}")  # it names a folder too
AIDS = {"shaping": "shaping", "expert_labels": "expert labels", "pretraining": "pretraining"}
TEMPLATE = """\
# Fill in each line. Write "none" for shaping, expert labels or pretraining that you did not use.
method = ""         # what the learner is, in a sentence
code = ""           # where it is, and the command that trains it
shaping = ""        # any reward but the game's own. Scaling it is not shaping
expert_labels = ""  # any actions or values from a scripted agent or a person
pretraining = ""    # any weights or data from outside the trial
tuning = ""         # what you tried, on which episodes, and about how many steps that took
"""
MARKED = re.compile(r"(<!-- scoreboard: (\S+) -->\n)(?:\|.*\n)*")


class Submission(NamedTuple):
    track: str
    name: str
    about: dict[str, str]
    runs: list[Run]


def submissions(folder: Path = FOLDER) -> list[Submission]:
    """Those in folder/TRACK/NAME. Anything else in it is refused, so that nothing there escapes being verified."""
    found = []
    for place in sorted(folder.glob("*/*")):
        track, name, inside = place.parent.name, place.name, sorted(place.glob("*"))
        if track not in raingym.TRACKS or not NAME.fullmatch(name):
            raise ValueError(f"{place} must be named TRACK/NAME, for a released track")
        if [path.name for path in inside] != [ABOUT, RUNS] or any(path.is_symlink() for path in (place, *inside)):
            raise ValueError(f"{place} must hold {ABOUT} and {RUNS}, and nothing else")
        runs = verify.read([place / RUNS], [])
        if {(run.track_name, run.name) for run in runs} != {(track, name)}:
            raise ValueError(f"Every run in {place / RUNS} must be of {name} on {track}")
        found.append(Submission(track, name, declarations(place / ABOUT), runs))
    return found


def declarations(path: Path) -> dict[str, str]:
    said = schema.such_that("filled in", lambda text: isinstance(text, str) and bool(text.strip()))
    with schema.checking(path):
        if path.stat().st_size > MAX_ABOUT_BYTES:
            raise ValueError(f"the limit is {MAX_ABOUT_BYTES:,} bytes")
        about = tomllib.loads(path.read_text("utf-8-sig"))
        return schema.table(dict.fromkeys(tomllib.loads(TEMPLATE), said))("it", about)


def table(entries: list[Submission]) -> str:
    """One track's submissions, the best first."""
    rows = []
    for entry in entries:
        summary = raingym.Results.from_runs(entry.runs).summary()[entry.name]
        aids = [words for key, words in AIDS.items() if entry.about[key].strip(" .").lower() != "none"]
        link = f"[{markup.markdown_text(entry.name)}](../scoreboard/{entry.track}/{entry.name}/{ABOUT})"
        score = "{:.2f} [{:.2f}, {:.2f}]".format(summary["score"], *summary["score_interval"])
        rows.append((-summary["score"], [link, score, ", ".join(aids) or "none"]))
    return markup.markdown(["Submission", "Score", "Aids"], [row for _, row in sorted(rows)])


def page(entries: list[Submission]) -> str:
    def marked(mark: re.Match[str]) -> str:
        return mark[1] + table([entry for entry in entries if entry.track == mark[2]])

    return MARKED.sub(marked, PAGE.read_text("utf-8"))


def published(entries: list[Submission]) -> list[Run]:
    ours = (run for entry in entries if entry.name in OURS for run in entry.runs)
    return [dataclasses.replace(run, is_published=True, actions=None) for run in ours]


def slimmed(run: Run, name: str) -> Run:
    """The run without what its actions give back, which would be over a third of its report."""
    return dataclasses.replace(run, name=name, report=dataclasses.replace(run.report, marks=[], events={}, endings=[]))


def add(source: Path, name: str | None = None, folder: Path = FOLDER) -> None:
    for verdict in verify.verify([source]):
        own = name or verdict.name
        if verdict.problems:
            raise ValueError(f"{verdict.name} on {verdict.track} is not verified. {verdict.problems[0]}")
        if verdict.track not in raingym.TRACKS or not NAME.fullmatch(own):
            raise ValueError("A submission needs a released track, and a name of up to 40 letters, digits and - _ .")
        place, ids = folder / verdict.track / own, raingym.TRACKS[verdict.track].ids
        runs = sorted(verdict.runs, key=lambda run: (ids.index(run.id), run.seed))
        raingym.Results.from_runs(slimmed(run, own) for run in runs).save(place / RUNS)
        if not (place / ABOUT).exists():
            (place / ABOUT).write_text(TEMPLATE, "utf-8", newline="\n")
        print(f"Added {place}. Fill in its {ABOUT}, and run this again with no arguments")


if __name__ == "__main__":
    try:
        if len(sys.argv) > 1:
            add(Path(sys.argv[1]), *sys.argv[2:3])
        else:
            every = submissions()
            PAGE.write_text(page(every), "utf-8", newline="\n")
            file.write(Path(str(file.PUBLISHED_TRACKS)), file.Contents(published(every)))
    except (ValueError, OSError) as problem:
        sys.exit(str(problem))
