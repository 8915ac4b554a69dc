"""`--explain`, against a loop that counts by hand."""

import collections
import dataclasses
import json

import gymnasium as gym
import numpy as np
import pytest

import raingym
import raingym_agents
from helpers.firefly import firefly
from helpers.training import command
from raingym.evaluation.explain import explain_replays
from raingym.replay.recorder import Recorder
from raingym_cli.options import expert_of

FLOOD, SEEDS = "Flood-v0", range(7, 10)


def by_hand(name, env_id, stage_of, **settings):
    """For each stage, each episode's points and counts there, and the endings."""
    agent, stages, endings = raingym_agents.make(name, env_id, **settings), {}, collections.Counter()
    env = gym.make(env_id, obs_type=agent.obs_type, **settings).unwrapped
    for seed in SEEDS:
        seen, is_over = env.reset(options={"episode_seed": seed})[0], False
        while not is_over:
            stage, before = stage_of(env.core.batch.games[0]), env.events()
            seen, reward, is_over, _, _ = env.step(agent.predict(seen)[0])
            gained = {name: count - before[name] for name, count in env.events().items()}
            stages.setdefault(stage, {}).setdefault(seed, collections.Counter()).update(gained, points=reward)
        endings[stage, env.core.standing(0).ending] += 1
    return stages, endings


def explained(env_id, agent, *words):
    status, printed = command("eval", env_id, "--agent", agent, "--episode-seeds=7:10", "--explain", *words)
    assert status == 0, printed
    return json.loads(printed) if "--json" in words else printed


@pytest.mark.parametrize(
    ("env_id", "settings", "by", "stage_of"),
    [
        (FLOOD, {"growth_step": 0.1}, "level", lambda game: int(game["level"])),
        ("RaindropSurvival-v0", {"lives": 2}, "seconds", lambda game: int(game["frame"]) // 300 * 5),
    ],
)
def test_each_stage_has_the_means_and_endings_of_the_episodes_that_got_there(env_id, settings, by, stage_of):
    report = explained(env_id, "greedy", "--json", *(f"--set={name}={value}" for name, value in settings.items()))
    assert report["explanation"]["by"] == by
    for side, name in (("agent", "greedy"), ("expert", "expert")):
        stages, endings = by_hand(name, env_id, stage_of, **settings)
        rows = {row["stage"]: row[side] for row in report["explanation"]["stages"] if row[side]}
        assert rows.keys() == stages.keys()
        for stage, row in rows.items():
            means = {key: np.mean([each[key] for each in stages[stage].values()]) for key in ("points", *row["events"])}
            assert {"points": row["points"], **row["events"]} == pytest.approx(means)
            assert row["episodes"] == len(stages[stage])
            assert row["endings"] == {why: count for (at, why), count in endings.items() if at == stage}
        if side == "agent":
            for event, counts in report["events"].items():
                assert counts == [sum(each[seed][event] for each in stages.values() if seed in each) for seed in SEEDS]
            assert sorted(report["endings"]) == sorted(why for _, why in endings.elements())


def test_it_names_what_a_function_never_does_and_merges_stages_to_fit_a_terminal(tmp_path):
    (tmp_path / "still.py").write_text("policy = lambda seen: 1")
    printed = explained("RaindropStory-v0", tmp_path / "still.py", "--set=lives=1", "--set=games=2")
    assert "never caused: drops caught, size bought, thrust bought, rod bought, life bought." in " ".join(
        printed.split()
    )
    long = explained("Raindrop-v0", tmp_path / "still.py").partition("\n\n")[2]
    assert [line.split()[0] for line in long.splitlines() if " 3 / 3 " in line] == [
        f"{n}-{n + 10}" for n in range(0, 120, 10)
    ]
    assert max(map(len, (printed.partition("\n\n")[2] + "\n" + long).splitlines())) <= 80


def test_replays_are_explained_as_their_agent_is():
    settings = {"growth_step": 0.1, "frameskip": 2}
    replays = raingym.record(raingym_agents.make("greedy", FLOOD), FLOOD, seeds=SEEDS, **settings)
    expected = explained(FLOOD, "greedy", "--json", "--set=growth_step=0.1", "--set=frameskip=2")["explanation"]
    assert explain_replays(replays, expert_of(FLOOD)).to_dict() == expected


def test_the_expert_begins_at_a_replays_snapshot_and_nothing_before_it_counts():
    env, expert, replays = gym.make("Raindrop-v0", duration=900), raingym_agents.make("expert", "Raindrop-v0"), []
    seen, _ = env.reset(seed=0)
    for _ in range(160):
        seen, *_, info = env.step(expert.predict(seen)[0])
    recorder, is_over, points = Recorder(env, replays.append), False, 0
    while not is_over:
        seen, reward, is_over, _, _ = recorder.step(expert.predict(seen)[0])
        points += reward
    (row,) = explain_replays(replays, expert_of("Raindrop-v0")).to_dict()["stages"]
    assert info["score"] > 0 < points
    assert (row["stage"], row["agent"]["points"], row["agent"]) == (10, points, row["expert"])


def test_a_game_with_no_expert_is_explained_alone(tmp_path):
    game = firefly(tmp_path).FIREFLY
    raingym.register("Lone-v0", dataclasses.replace(game, agents={}))
    printed = explained("Lone-v0", "random")
    assert "episodes" in printed
    assert " / " not in printed
