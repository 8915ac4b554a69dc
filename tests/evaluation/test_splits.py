"""The frozen `train` and `held_out` splits, their anchors, and their reports."""

import functools
import hashlib
import json

import gymnasium as gym
import numpy as np
import pytest

import raingym
import raingym_agents
from helpers.envs import ROOT
from helpers.states import run_command
from raingym import games
from raingym.envs import splits
from raingym.evaluation.protocol import EPISODES, anchors, split_returns
from raingym.evaluation.recording import report_of

RAINDROP, SEEDS = "Raindrop-v0", raingym.TEST_SEEDS[:EPISODES]
PINS = {  # of the settings that the protocol's episodes draw
    ("Raindrop-v0", "train"): "e4ba71040eedbe21",
    ("Raindrop-v0", "held_out"): "51e3bc009d57c108",
    ("Flood-v0", "train"): "2c4cb645a4b9ed9f",
    ("Flood-v0", "held_out"): "435b3bc8922c385e",
    ("FloodStorm-v0", "train"): "b379cb5f747c7894",
    ("FloodStorm-v0", "held_out"): "a6de2768aa1fcfa7",
}
IDS = sorted({env_id for env_id, _ in PINS})
each_split = pytest.mark.parametrize(("env_id", "split"), PINS)


def moves(env_id):
    game = games.load(env_id)
    return [splits.moved(game, each) for each in splits.settings_under(game, "held_out", SEEDS)]


@functools.cache
def experts_report(env_id, split):
    some = EPISODES if env_id == RAINDROP else 2  # Flood's expert is slow, and plays each episode on its own merits
    return raingym.evaluate(raingym_agents.make("expert", env_id), env_id, split=split, episodes=some)


def test_these_ids_and_no_others_have_splits():
    assert sorted(env_id for env_id in raingym.IDS if games.load(env_id).splits) == IDS == sorted(split_returns())


@each_split
def test_a_split_is_frozen(env_id, split):
    game = games.load(env_id)
    drawn = [[each[name] for name in game.splits] for each in splits.settings_under(game, split, SEEDS)]
    digest = hashlib.sha256(json.dumps(drawn).encode()).hexdigest()[:16]
    assert digest == PINS[env_id, split], "A released split never changes: give the new one a new id"


@pytest.mark.parametrize("env_id", IDS)
def test_training_surrounds_the_defaults_and_a_held_out_episode_moves_one_setting(env_id):
    game = games.load(env_id)
    assert all(varied.train[0] < game.settings[name].default < varied.train[1] for name, varied in game.splits.items())
    for split, count in (("train", 0), ("held_out", 1)):
        for drawn in splits.settings_under(game, split, SEEDS):
            assert sum(not low <= drawn[name] <= high for name, ((low, high), *_) in game.splits.items()) == count


@each_split
def test_the_anchors_are_what_the_agents_score_now(env_id, split):
    stored = split_returns()[env_id][split]
    random = raingym.evaluate(raingym_agents.make("random", env_id), env_id, split=split)
    assert (random.returns, random.on_protocol, random.split, random.normalized) == (stored["random"], True, split, 0)
    expert = experts_report(env_id, split)
    assert expert.returns == stored["expert"][: expert.episodes]


@pytest.mark.parametrize("env_id", IDS)
def test_the_expert_triples_random_in_every_part_and_the_docs_give_each(env_id):
    page, moved, game = (ROOT / "docs" / "studies.md").read_text(encoding="utf-8"), moves(env_id), games.load(env_id)
    for split in ("train", "held_out"):
        random, expert = anchors(env_id, split)
        assert expert >= 3 * random
        assert f"| `{env_id}` | `{split}` | {random:.2f} | {expert:.2f} |" in page
    for name, varied in game.splits.items():
        ranges = (f"{ends[0]:g} to {ends[1]:g}" if ends else "none" for ends in varied)
        assert f"| `{name}` | {' | '.join(ranges)} |" in page
        for side in filter(varied._asdict().get, ("below", "above")):
            random, expert = anchors(env_id, "held_out", [n for n, move in enumerate(moved) if move == (name, side)])
            assert expert >= 3 * random


def test_the_held_out_score_is_broken_down_by_the_setting_that_moved():
    held_out, envs = experts_report(RAINDROP, "held_out"), gym.make_vec(RAINDROP, EPISODES, split="held_out")
    envs.reset(options={"episode_seed": SEEDS})
    thrust, returns = envs.episode_settings()["thrust"], np.array(held_out.returns)
    part = held_out.by_setting["thrust"]
    for scores, chosen in (
        (part["below"], thrust < 0.4),
        (part["above"], thrust > 0.65),
        (part, abs(thrust - 0.525) > 0.125),
    ):
        assert (scores["episodes"], scores["mean_return"]) == (chosen.sum(), returns[chosen].mean())
        assert scores["normalized"] == pytest.approx(1)
    assert sum(each["episodes"] for each in held_out.by_setting.values()) == EPISODES
    assert held_out.by_setting["gravity"]["below"] is None
    assert (held_out.on_protocol, held_out.normalized) == (True, pytest.approx(1))
    assert json.loads(json.dumps(held_out.to_dict()))["by_setting"]["thrust"]["episodes"] == part["episodes"]
    assert str(held_out).startswith("Raindrop-v0, split held_out: 100 episodes")
    assert f"below {part['below']['episodes']} {part['below']['mean_return']:.2f} 1.00" in " ".join(
        str(held_out).split()
    )


@pytest.mark.parametrize(
    ("keywords", "split", "reason"),
    [
        ({"randomize": {"thrust": (0.5, 0.5)}}, None, "randomize draws thrust"),
        ({"split": "train", "randomize": {"goal": (1, 2)}}, "train", "randomize draws goal"),
        ({"split": "held_out", "frameskip": 8}, "held_out", "frameskip=8, not 4"),
    ],
)
def test_anything_beside_a_split_is_off_protocol(keywords, split, reason):
    report = raingym.evaluate(lambda _: 1, RAINDROP, episodes=2, max_episode_steps=1, **keywords)
    assert (report.split, reason in report.off_protocol) == (split, True)


def test_the_split_is_the_one_that_was_played():
    def easier(env):
        env.unwrapped.configure(split="train")
        return env

    assert raingym.evaluate(lambda _: 1, RAINDROP, episodes=2, split="held_out", wrap=easier).split == "train"


def test_replays_tell_their_split():
    expert = raingym_agents.make("expert", RAINDROP)
    keywords = {"seeds": SEEDS[:3], "split": "held_out", "max_episode_steps": 60}
    replays = [raingym.Replay.from_bytes(each.to_bytes()) for each in raingym.record(expert, RAINDROP, **keywords)]
    expected, recorded = raingym.evaluate(expert, RAINDROP, **keywords), report_of(replays)
    assert recorded.to_dict() == {**expected.to_dict(), "obs_type": None, "palette": None}
    stray = raingym.record(expert, RAINDROP, seeds=SEEDS[3:4], max_episode_steps=1)
    assert ["off protocol" in marks for marks in report_of(replays + stray).marks] == [False, False, False, True]


@pytest.mark.needs("data")
def test_a_dataset_keeps_its_split_and_that_splits_anchors(tmp_path, monkeypatch, capsys):
    import minari

    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path))
    assert run_command("dataset", "a-v0", RAINDROP, "--episodes=2", "--set=split=held_out") == 0
    assert "differ in their settings" not in capsys.readouterr().err
    stored = minari.load_dataset("a-v0")
    assert minari.get_normalized_score(stored, anchors(RAINDROP, "held_out")[1]) == 1
    env = stored.recover_environment()
    for seed, episode in enumerate(stored):
        assert np.array_equal(env.reset(options={"episode_seed": seed})[0], episode.observations[0])
