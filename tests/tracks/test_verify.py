"""`raingym verify` passes a whole and true submission, and names what is wrong with any other."""

import base64
import copy
import json
import lzma
import re

import gymnasium as gym
import numpy as np
import pytest

import raingym
from raingym import FormatError, Results, Track
from raingym.tracks import actions, episodes, verify
from raingym_cli import main

TRACK = Track("small", "Flood-v0", 100, seeds=range(2))


def jitter(observations):
    return (np.abs(observations).sum(1) * 1000).astype(int) % 9


@pytest.fixture(scope="module")
def stored():
    trials = [TRACK.start("Flood-v0", seed) for seed in TRACK.seeds]
    for trial in trials:
        trial.spend(100)
    return [trial.finish("jitter", jitter, batched=True).runs[0] for trial in trials]


@pytest.fixture
def runs(stored):
    return copy.deepcopy(stored)


def write(path, runs):
    path.write_text(json.dumps({"format": "raingym results", "version": 3, "runs": runs}))
    return path


def problems(path, runs):
    (verdict,) = verify.verify([write(path / "runs.json", runs)])
    return "\n".join(verdict.problems)


def run_command(*words):
    with pytest.raises(SystemExit) as ended:
        main([str(word) for word in words])
    return ended.value.code


def test_the_stored_form_of_actions_is_that_of_the_docs():
    text = actions.encode([np.array([1, 256]), np.array([7])])
    assert lzma.decompress(base64.b85decode(text)) == bytes([1, 0, 7, 0, 1, 0])
    assert [each.tolist() for each in actions.decode(text, [2, 1])] == [[1, 256], [7]]


def test_the_command_passes_a_whole_submission_and_says_what_that_proves(runs, tmp_path, capsys):
    write(tmp_path / "all.json", runs), write(tmp_path / "a copy.json", runs[:1])
    assert run_command("verify", tmp_path) == 0
    printed = capsys.readouterr().out
    assert "jitter on small: verified, 2 runs\n  200 test episodes" in printed
    assert "cannot prove that training kept to the budget" in printed


def test_the_command_fails_on_a_missing_run(runs, tmp_path, capsys):
    assert run_command("verify", write(tmp_path / "runs.json", runs[:1])) == 1
    assert "NOT verified, 1 run\n  Flood-v0 has no run of these seeds: [1]" in capsys.readouterr().out


def swap_two_scores(run):
    returns = run["report"]["returns"]
    other = next(place for place, score in enumerate(returns) if score != returns[0])
    returns[0], returns[other] = returns[other], returns[0]


def halve_the_expert(run):
    report = run["report"]
    random, expert = report["anchors"][0], report["anchors"][1] / 2
    report.update(anchors=[random, expert], normalized=(report["mean_return"] - random) / (expert - random))


def cut_short(run):
    report = raingym.evaluate(lambda seen: np.zeros(100, int), "Flood-v0", batched=True, max_episode_steps=1)
    run.update(report=report.to_dict() | {"keywords": {}}, actions=actions.encode([np.zeros(100)]))


def play(action):
    return lambda run: run.update(actions=actions.encode([np.full(sum(run["report"]["lengths"]), action)]))


@pytest.mark.parametrize(
    ("alter", "message"),
    [
        (swap_two_scores, "episode 1 claims a score of"),
        (play(1), "ends before its actions do"),
        (play(9), "9"),
        (halve_the_expert, "its report has anchors="),
        (lambda run: run["report"].update(success_rate=1), "its report has success_rate=1"),
        (lambda run: run["report"]["settings"].update(frameskip=1), "its report has settings="),
        (lambda run: run["report"].update(rules="0" * 16), "other rules"),
        (lambda run: run["report"].update(keywords={"frame_stack": 4}), "frame_stack=1, not 4"),
        (lambda run: run["report"].update(obs_type="pixels"), "obs_type='vector', not 'pixels'"),
        (cut_short, "episode 1 is cut short"),
        (lambda run: run["report"].update(on_protocol=False, off_protocol=["a state was restored"]), "was restored"),
        (
            lambda run: run["report"].update(seeds=[1] * 100, on_protocol=False, off_protocol=["x"]),
            "not those of the first 100 test seeds",
        ),
        (lambda run: run["report"].update(lengths=[2**17 + 1] * 100), "from 1 to 131,072 steps"),
        (lambda run: run.update(steps=101), "it took 101 steps, and the budget is 100"),
        (lambda run: run.update(curve=[{"steps": 500, "mean_return": 1}]), "it took 500 steps"),
        (lambda run: run.pop("steps"), "how many steps"),
        (lambda run: run.update(published=True), "published baseline"),
        (lambda run: run.update(scripted=True), "as a script"),
        (lambda run: run.update(seed=2), "2 is not among them"),
        (lambda run: run.update(seed=0, steps=5), "2 different runs of seed 0"),
        (lambda run: run["track_rules"].update(steps=200), "not those of the other runs"),
        (lambda run: run.pop("actions"), "holds no actions"),
        (lambda run: run.update(actions=run["actions"][:-20]), "actions (are damaged|do not fit)"),
        (lambda run: run.update(actions='"'), "actions are damaged"),
        (lambda run: run.update(actions=actions.encode([np.zeros(10**6)])), "do not fit the"),
    ],
)
def test_an_altered_run_is_named(alter, message, runs, tmp_path):
    alter(runs[1])
    assert re.search(f"Flood-v0.*{message}", problems(tmp_path, runs))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"track": "core-1M"}, "core-1M is a released track"),
        ({"ids": ["Flood-v0", "planted:Game-v0"]}, "planted:Game-v0"),
        ({"keywords": {"render_mode": "human"}}, "does not take render_mode"),
        ({"keywords": {"frameskip": 1}}, "is cut short"),
    ],
)
def test_a_file_cannot_bring_its_own_rules_or_code(change, message, runs, tmp_path, monkeypatch):
    (tmp_path / "planted.py").write_text("raise SystemExit('imported')")
    monkeypatch.syspath_prepend(tmp_path)
    for run in runs:
        (run if "track" in change else run["track_rules"]).update(change)
    assert message in problems(tmp_path, runs)


@pytest.mark.parametrize("limit", ["MAX_BYTES", "MAX_FILES", "MAX_RUNS", "MAX_STEPS"])
def test_too_much_is_refused_before_anything_is_played(limit, runs, tmp_path, monkeypatch):
    write(tmp_path / "0.json", runs[:1]), write(tmp_path / "1.json", runs[1:])
    monkeypatch.setattr(verify, limit, 1)
    with pytest.raises(FormatError, match="the limit is"):
        next(verify.verify([tmp_path]))


@pytest.mark.parametrize("change", [{"origin": "sweep"}, {"recipe": {"gamma": 1}}])
def test_no_run_can_be_kept_out_of_the_score(change, runs, tmp_path):
    runs[1] |= change
    assert "not one learner's" in problems(tmp_path, runs)


def test_the_command_says_when_a_score_is_on_another_scale(tmp_path, capsys):
    trial = Track("own", "Flood-v0", 10, seeds=[0]).start("Flood-v0", 0)
    runs = trial.finish("mine", jitter, batched=True, anchors=(0, 1)).runs
    assert run_command("verify", write(tmp_path / "runs.json", runs)) == 0
    assert "normalised by other anchors, with random at 0 and the expert at 1" in capsys.readouterr().out


def test_a_damaged_file_in_a_folder_is_not_passed_over(runs, tmp_path):
    (tmp_path / "cut.json").write_text(write(tmp_path / "runs.json", runs).read_text()[:500])
    with pytest.raises(FormatError, match=r"cut\.json"):
        list(verify.verify([tmp_path]))


def test_runs_of_no_track_have_nothing_to_verify(runs, tmp_path):
    results = Results()
    results.add("mine", runs[0]["report"])
    results.save(tmp_path / "mine.json")
    with pytest.raises(ValueError, match="None of these runs is on a track"):
        list(verify.verify([tmp_path]))


@pytest.mark.parametrize(
    ("keywords", "policy"),
    [
        ({"continuous": True, "frameskip": 8}, lambda seen: np.sin(seen[:, :2] * 50)),
        ({"randomize": {"puddles": (3, 5)}, "obs_type": "tokens"}, lambda seen: jitter(seen[:, 0])),
        ({"shared_spaces": True, "split": "held_out"}, jitter),
        pytest.param({"palette": "train"}, jitter, marks=pytest.mark.filterwarnings("ignore:palette")),
    ],
)
def test_a_track_of_ones_own_is_verified_by_its_own_rules(keywords, policy, tmp_path):
    trial = Track("own", "Flood-v0", 10, seeds=[42], **keywords).start("Flood-v0", 42)
    assert problems(tmp_path, trial.finish("mine", policy, batched=True, anchors=(0, 50)).runs) == ""


def test_a_run_under_a_wrapper_that_repeats_actions_is_verified(tmp_path):
    trial = Track("own", "Flood-v0", 10, seeds=[0], frameskip=16).start("Flood-v0", 0)
    results = trial.finish("twice", jitter, batched=True, wrap=lambda env: gym.wrappers.MaxAndSkipObservation(env, 2))
    assert problems(tmp_path, results.runs) == ""


class Mirrored(gym.vector.VectorWrapper):
    def step(self, actions):
        return self.env.step(8 - actions)


def test_a_run_under_a_vector_wrapper_stores_the_actions_that_reach_the_game(tmp_path):
    trial = Track("own", "Flood-v0", 10, seeds=[0]).start("Flood-v0", 0)
    (run,) = trial.finish("up", lambda seen: np.full(len(seen), 7), batched=True, wrap=Mirrored).runs
    plain = raingym.evaluate(lambda seen: np.full(len(seen), 1), "Flood-v0", batched=True)
    assert (problems(tmp_path, [run]), run["report"]["lengths"]) == ("", plain.lengths)


def test_a_stored_episode_is_a_replay(runs, tmp_path):
    one, many = write(tmp_path / "one.json", runs[:1]), write(tmp_path / "many.json", runs)
    assert episodes.find([one]) == [one / str(number) for number in range(1, 101)]
    assert episodes.find([many])[100:] == episodes.find([many / "Flood-v0-1"])
    for path in (one / "7", many / "Flood-v0-1" / "7"):
        assert episodes.find([path]) == [path]
        replay = raingym.Replay.from_bytes(episodes.load(path).to_bytes())
        found = replay.episode_seed, replay.score, len(replay), replay.player
        assert found == (
            raingym.TEST_SEEDS[6],
            runs[0]["report"]["returns"][6],
            runs[0]["report"]["lengths"][6],
            "jitter",
        )
    for path, message in ((one / "101", "episodes 1 to 100"), (many / "7", "Unknown run in")):
        with pytest.raises(FormatError, match=message):
            episodes.find([path])
    swap_two_scores(runs[0])
    with pytest.raises(FormatError, match="episode 1 claims"):
        episodes.load(write(tmp_path / "altered.json", runs[:1]) / "1")


def test_the_replay_command_scores_a_stored_run(runs, tmp_path, capsys):
    assert run_command("replay", write(tmp_path / "many.json", runs) / "Flood-v0-1", "--report") == 0
    printed = capsys.readouterr().out
    assert f"Flood-v0: 100 episodes\n  mean return  {runs[1]['report']['mean_return']:.2f}" in printed
