"""The benchmark's bookkeeping. Nothing here depends on how fast anything is."""

import json
import sys
from functools import partial

import numpy as np
import pytest

import raingym
from helpers.envs import ROOT
from raingym_cli import main
from raingym_cli.speed import loops, peers, processes, simulation, suite, timing

QUICK = ["--rounds", "1", "--seconds", "0"]


@pytest.fixture(autouse=True)
def short_warm_up(monkeypatch):
    """Playing into mid-game, and drawing a large pool of actions, matter only to the rates."""
    for module in (timing, loops):
        monkeypatch.setattr(module, "WARM_FRAMES", 4)
    monkeypatch.setattr(timing, "ACTION_POOL", 2**10)


def test_the_grid_covers_each_observation_type_and_is_saved_and_drawn(tmp_path, capsys):
    out = tmp_path / "new földer"
    with pytest.raises(SystemExit, match="0"):
        main(["speed", "Flood-v0", "--part", "grid", "--slots", "1", "--slots", "3", "--out", str(out), *QUICK])
    results = json.loads((out / "speed.json").read_text())
    cells = [(row["obs_type"], row["slots"]) for row in results["grid"]]
    obs_types = ("vector", "entities", "pixels", "tokens", "segmentation")
    assert cells == [(obs_type, slots) for obs_type in obs_types for slots in (1, 3)]
    assert all(row["ratio"] == pytest.approx(row["rate"] / row["peer_rate"]) for row in results["grid"])
    assert (results["format"], results["version"]) == ("raingym-speed", 2)
    assert "Flood-v0, pixels, 3 slots" in capsys.readouterr().out
    pytest.importorskip("matplotlib")
    assert (out / "speed.png").read_bytes().startswith(b"\x89PNG")


def test_the_common_uses_are_those_of_the_chosen_ids():
    rows = list(suite.Suite(["Flood-v0"], timing.Clock(1, 0)).targets())
    assert [(row["id"], row["against"]) for row in rows] == [
        ("Flood-v0", against) for against in ("CartPole", "CartPole at 64", "Y", "Y")
    ]


def test_a_row_is_printed_with_its_rate_or_with_why_it_has_none(monkeypatch, capsys):
    row = {"id": "Flood-v0", "work": "alone", "unit": "games", "against": "C"}
    rows = [row | {"rate": 1200, "ratio": 0.5}, row | {"needs": "gymnax"}, row | {"error": "No compiler"}]
    monkeypatch.setattr(suite.Suite, "peers", lambda _: rows)
    with pytest.raises(SystemExit, match="0"):
        main(["speed", "Flood-v0", "--part", "peers", "--slots", "1"])
    lines = [" ".join(line.split()[2:]) for line in capsys.readouterr().out.splitlines()[1:]]
    assert lines == ["1,200 games/s 0.5 x C", "beside C: needs gymnax", "beside C: No compiler"]


def test_each_keyword_is_timed_beside_its_alternative_for_any_registered_id(monkeypatch, tmp_path, capsys):
    built = []

    def small(env_id, slots, **keywords):
        built.append(keywords)
        return timing.batch(env_id, 2, **keywords)

    monkeypatch.setattr(suite, "batch", small)
    monkeypatch.setitem(sys.modules, "stable_baselines3", None)
    raingym.register("Drizzle-v0", base="Raindrop-v0", thrust=1)
    with pytest.raises(SystemExit, match="0"):
        main(["speed", "Drizzle-v0", "--part", "options", *QUICK])
    lines = capsys.readouterr().out.splitlines()[1:]
    alternatives = [*["x copy=True"] * 3, "x entities", "needs Stable-Baselines3", "x fixed settings"]
    assert all(line.endswith(end) and "Drizzle-v0" in line for line, end in zip(lines, alternatives, strict=True))
    assert [keywords.get("copy") for keywords in built[:6]] == [False, None] * 3
    assert built[-2]["randomize"]["thrust"] == (1, 1.001)


def test_the_loops_are_those_of_the_chosen_ids(monkeypatch, capsys):
    monkeypatch.setattr(loops, "LABELLED_SLOTS", 1)
    monkeypatch.setattr(loops, "LABELLED_STEPS", 2)
    monkeypatch.setattr(loops, "MIXED_ACTIONS", 2)
    with pytest.raises(SystemExit, match="0"):
        main(["speed", "Raindrop-v0", "Flood-v0", "FloodNight-v0", "--part", "loops", "--slots", "1", *QUICK])
    lines = [line.split() for line in capsys.readouterr().out.splitlines()[1:]]
    assert [(words[0], words[1], words[-1]) for words in lines] == [
        ("Flood-v0,", "level", "step"),
        ("Raindrop-v0,", "configure", "slots"),
        ("FloodNight-v0,", "4,096", "Flood-v0"),
        ("Raindrop-v0,", "16", "Y"),
        ("Flood-v0,", "16", "Y"),
        ("Flood-v0,", "the", "Y"),
        *[("Flood-v0,", "mixed", "apart")] * 3,
        ("Raindrop-v0,", "segmentation,", "pixels"),
        ("Flood-v0,", "segmentation,", "pixels"),
    ]


def test_level_replay_goes_on_past_the_ends_of_episodes():
    assert loops._replaying_levels("Flood-v0", 8)(400) == 3200  # the env refuses to step a slot that has ended


def test_the_simulator_is_timed_where_jax_is_missing(monkeypatch, capsys):
    monkeypatch.setitem(sys.modules, "jax", None)
    with pytest.raises(SystemExit, match="0"):
        main(["speed", "Raindrop-v0", "--part", "simulator", "--slots", "1", *QUICK])
    endings = [" ".join(line.split()[-2:]) for line in capsys.readouterr().out.splitlines()[1:]]
    assert endings == [*["vector env"] * 2, *["needs jax"] * 3]
    assert simulation._rolling_out("Raindrop-v0")(2) == 2 * 1024 * 30


@pytest.mark.needs("jax")
@pytest.mark.parametrize("stores", [False, True])
def test_a_scan_counts_every_step_of_every_slot(stores):
    assert simulation.ours_in_jax("Raindrop-v0", 512, stores)(2) == 2 * 128 * 512


@pytest.mark.needs("linux")
def test_work_on_one_core_has_a_process_of_its_own():
    code = "[{'cores': len((os := __import__('os')).sched_getaffinity(0)), 'threads': os.environ['NPROC']}]"
    assert processes.on_one_core(partial(eval, code)) == [{"cores": 1, "threads": "1"}]


@pytest.mark.needs("train")
def test_the_stack_to_compare_with_is_stable_baselines_own():
    assert timing.stacked_by_sb3("Flood-v0", 3, 4, obs_type="pixels", grayscale=True)(2) == 6


def test_a_slots_bytes_are_its_record_and_a_little_more():
    record = raingym.games.load("Flood-v0").rules.dtype.itemsize
    assert record < timing.bytes_a_slot("Flood-v0") < record + 256


def test_a_new_process_is_told_of_a_registered_id():
    raingym.register("Drizzle-v0", base="Raindrop-v0", thrust=1)
    processes._python(processes._FIRST_STEP, raingym.games.portable("Drizzle-v0"))


def test_growth_is_left_out_where_the_system_cannot_tell(monkeypatch):
    monkeypatch.setitem(sys.modules, "resource", None)
    assert processes.memory_growth("Raindrop-v0", 1) is None


@pytest.mark.needs("train")
@pytest.mark.parametrize("version", [1, 2])
def test_results_of_each_version_can_be_drawn(tmp_path, version):
    from raingym_cli.speed import plot

    results = json.loads((ROOT / "tests" / "samples" / f"speed-v{version}.json").read_bytes())
    plot.draw({**results, "grid": results["grid"][:2]}, tmp_path / "speed.png")
    assert (tmp_path / "speed.png").read_bytes().startswith(b"\x89PNG")


def test_work_is_counted_in_slot_steps_or_in_finished_games():
    assert timing.batch("Raindrop-v0", 5)(4) == 20
    assert 90 <= timing.batch("BoomshineClassic-v0", 50, count_games=True)(4) <= 100


def test_a_missing_or_broken_peer_does_not_stop_the_rest(monkeypatch):
    def broken():
        raise RuntimeError("no such game")

    work = partial(timing.single, "CartPole-v1")
    builds = {"not_a_package": broken, "pytest": broken, "numpy": work}
    each = [timing.Comparison("A", "B", work, "C", build, needs=name) for name, build in builds.items()]
    monkeypatch.setattr(peers, "comparisons", lambda _: each)
    missing, failed, fine = peers.measure([], timing.Clock(1, 0))
    assert (missing["needs"], failed["error"]) == ("not_a_package", "RuntimeError: no such game")
    assert (fine["rate"] > 0, fine["version"]) == (True, np.__version__)


def test_cartpole_is_always_beside_its_peers_and_a_game_beside_c_if_it_is_chosen(monkeypatch):
    monkeypatch.setattr(sys, "path", [*sys.path])
    chosen = list(peers.comparisons(["Flood-v0", "Boomshine-v0"]))
    assert {each.id for each in chosen} == {"RaingymCartPole-v0", "Flood-v0"}
    assert {"PufferLib", "gymnax", "EnvPool", "Gymnasium", "C -O2"} <= {each.against for each in chosen}
    assert chosen[0].build()(2) == 2 * 4096


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--part", "gird"], "'grid'"),
        (["Flod-v0"], "Flood-v0"),
        (["--slots", "0"], "num_envs"),
        (["--set", "x=1"], "'x'"),
    ],
)
def test_bad_arguments_are_refused_before_anything_is_timed(arguments, message, capsys):
    with pytest.raises(SystemExit, match="1"):
        main(["speed", *arguments])
    printed = capsys.readouterr()
    assert (printed.out, message in printed.err) == ("", True)
