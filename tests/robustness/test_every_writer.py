"""Whatever we write is whole under its name or not there, however the writer is interrupted.

RAINGYM_TRIALS=30 makes this test thirty times as thorough.
"""

import contextlib
import csv
import io
import itertools
import json
import os
import random
import zipfile
from functools import partial
from pathlib import Path
from signal import Signals, raise_signal
from unittest import mock

import gymnasium as gym
import pytest

import raingym
from helpers import interruptions
from helpers.envs import ROOT
from helpers.interruptions import FINISHED, INTERRUPTED, KILLED, REFUSED, ending_of
from helpers.training import CLASSIC, TINY
from raingym import files

TRIALS = int(os.environ.get("RAINGYM_TRIALS", "1"))

# Each of these prepares a writer, which writes into the working folder.


def short_replays():
    return raingym.record(lambda _: 2, "Raindrop-v0", seeds=[0, 1], duration=8)


def snapshot():
    env = gym.make("Raindrop-v0").unwrapped
    env.reset(seed=0)
    return lambda: env.get_state().save("a.state")


def replay():
    first = short_replays()[0]
    return lambda: first.save("a.replay")


def recording():
    env = gym.make("Raindrop-v0", duration=12).unwrapped
    env.close = lambda: None  # so that it serves again

    def record():
        with raingym.RecordReplay(env, ".") as recorder:
            for seed, steps in enumerate((3, 2)):  # one episode that ends, and one that `close` finds unfinished
                recorder.reset(seed=seed)
                for _ in range(steps):
                    recorder.step(2)

    return record


def gif():
    first = short_replays()[0]
    return lambda: first.export("a.gif", size=64, speed=4)


def mp4():
    first = short_replays()[0]
    return lambda: first.export("a.mp4", size=64, speed=8)


def animation():
    shown = raingym.show(lambda _: 2, "Raindrop-v0", seconds=0.1, size=64)
    return lambda: shown.save("a.gif")


def dataset():
    replays = short_replays()
    return lambda: raingym.make_dataset("rain/play-v0", replays)


def save():
    from raingym.arcade.play import saves

    def refuse(warning):
        raise OSError(warning)

    return lambda: saves.SaveFile(Path.cwd(), refuse).store()


def run():
    from raingym_agents.training.recipes import planning
    from raingym_agents.training.runs import run_files, trainer

    plan = planning.Request(params={**TINY, "steps": 128, "n_epochs": 1, "checkpoint_seconds": 0}).plan(CLASSIC)

    def train():
        if not Path(run_files.RUN).exists():
            run_files.start_run(plan, Path())
        trainer.train(Path())

    return train


def sweep_results():
    runs = raingym.Results.published().runs
    results = raingym.Results.from_runs(run for run in runs if (run["id"], run["name"]) == (CLASSIC, "greedy"))
    return lambda: (results.save("results.json"), results.write(Path()))


def speed_results():
    from raingym_cli.speed import suite

    results = json.loads((ROOT / "docs" / "results" / "speed.json").read_bytes())
    return lambda: suite.save({**results, "grid": results["grid"][:2]}, Path())


SLOW, NEVER_REPLACE = (mp4, run, sweep_results, speed_results), (recording, dataset, run)
WAYS = {"SIGINT": {INTERRUPTED}, "SIGTERM": {INTERRUPTED}}  # and how the writer may end
if hasattr(os, "fork"):
    WAYS |= {"SIGKILL": {KILLED}, "full disk": {REFUSED}, "second writer": {FINISHED, REFUSED}}


def each(*writers, needs=()):
    return [pytest.param(writer, marks=pytest.mark.needs(*needs)) for writer in writers]


@pytest.fixture
def blank_plots(monkeypatch):
    """Real files, but with nothing drawn in them, which is most of their cost."""
    with contextlib.suppress(ImportError):
        monkeypatch.setattr("matplotlib.figure.Figure.draw", lambda *_: None)


def visible(folder):
    """All but hidden files and TensorBoard's log, which grows, and which its reader takes as far as it goes."""
    paths = (path.relative_to(folder) for path in folder.rglob("*") if path.is_file() and "tfevents" not in path.name)
    return {path: (folder / path).read_bytes() for path in paths if not any(part[0] == "." for part in path.parts)}


def assert_whole(found, undisturbed):
    for path, data in found.items():
        if path.suffix == ".replay":
            assert len(raingym.Replay.from_bytes(data))
        elif path.suffix == ".zip":
            assert zipfile.ZipFile(io.BytesIO(data)).testzip() is None
        elif path.name in ("run.json", "result.json"):  # these and the next hold times
            assert json.loads(data).keys() == json.loads(undisturbed[path]).keys()
        elif path.name == "progress.csv":
            assert data.endswith(b"\n")
            assert len({len(row) for row in csv.reader(data.decode().splitlines())}) == 1
        else:
            assert data == undisturbed[path], path
    in_dataset = {path for path in undisturbed if "play-v0" in path.parts}
    assert in_dataset <= found.keys() or not in_dataset & found.keys()


@pytest.mark.parametrize(
    "prepare",
    [
        *each(snapshot, replay, recording, save),
        *each(gif, mp4, animation, dataset, needs=["data"]),
        *each(run, sweep_results, speed_results, needs=["train"]),
    ],
)
def test_an_interrupted_writer_leaves_only_whole_files_and_can_start_again(prepare, tmp_path, monkeypatch, blank_plots):
    def enter(name):
        (tmp_path / name).mkdir()
        monkeypatch.chdir(tmp_path / name)
        monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path / name))
        return tmp_path / name

    monkeypatch.setattr(files, "LOCK_SECONDS", 0.05)  # a second writer may find the first stopped inside its lock
    write, rng = prepare(), random.Random(prepare.__name__)
    folder = enter("first")
    with mock.patch.object(files, "_move_patiently", wraps=files._move_patiently) as move:
        write()
    undisturbed, published = visible(folder), {call.args[1] for call in move.call_args_list}
    assert [path for path in undisturbed if not published & {folder / path, *(folder / path).parents}] == []
    enter("traced")
    visits = interruptions.lines_run_by(write)
    publishing = sorted(line for line in visits if line[0] == files.__file__)

    for way, trial in itertools.product(WAYS, range(TRIALS * (1 if prepare in SLOW else 2))):
        folder, line = enter(f"{way} {trial}"), rng.choice(rng.choice([sorted(visits), publishing]))
        print(way, trial, line)
        if way == "full disk":
            trouble = interruptions.with_room_for(rng.randrange(len(rng.choice(list(undisturbed.values())))))
        else:
            action = partial(ending_of, write) if way == "second writer" else partial(raise_signal, Signals[way])
            trouble = interruptions.at(line, rng.randint(1, visits[line]), action)
        ending = ending_of(write, trouble)
        assert ending in WAYS[way] or (prepare is run and ending == FINISHED)  # asked at its end, a run just finishes
        assert_whole(found := visible(folder), undisturbed)
        if way == "full disk" or (way != "SIGKILL" and line not in publishing):
            assert not list(folder.rglob(f"*{files.DRAFT_SUFFIX}"))
        if way == "second writer":
            assert found.keys() >= undisturbed.keys()
        elif prepare in NEVER_REPLACE and not found.keys() >= undisturbed.keys():
            assert ending_of(write) == FINISHED
            assert visible(folder).keys() >= undisturbed.keys()
