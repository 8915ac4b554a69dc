"""A trial keeps its envs within one budget, and on episodes of its own."""

import copy
import itertools
import multiprocessing
import os
import pickle

import gymnasium
import numpy as np
import pytest

import raingym
from raingym import TEST_SEEDS, TRACKS, VALIDATION_SEEDS, BudgetError, Track

SMALL = Track("small", "Flood-v0", 100, seeds=range(2))


def idle(observations):
    return np.zeros(len(observations), int)


def started(trial, slots=4, **keywords):
    envs = trial.make_vec(slots, **keywords)
    envs.reset()
    return envs


def test_the_released_tracks_never_change():
    core = ["RaindropSurvival-v0", "RaindropStory-v0", "Flood-v0", "FloodStorm-v0", "Boomshine-v0"]
    memory, seeds = ["RaindropNight-v0", "FloodNight-v0"], list(range(10))
    assert {name: track.to_dict() for name, track in TRACKS.items()} == {
        "core-1M": {"ids": core, "seeds": seeds, "steps": 10**6, "keywords": {}},
        "core-10M": {"ids": core, "seeds": seeds, "steps": 10**7, "keywords": {}},
        "memory-10M": {"ids": memory, "seeds": seeds, "steps": 10**7, "keywords": {"frame_stack": "any"}},
    }
    assert TRACKS["core-1M"].start("Flood-v0", 3).episode_seeds.start == 567638 * 2**32
    with pytest.raises(AttributeError, match="never changes"):
        TRACKS["core-1M"].steps = 10**9
    with pytest.raises(ValueError, match="released track"):
        Track("core-1M", "core", 10**9)
    assert pickle.loads(pickle.dumps(TRACKS["memory-10M"])) == TRACKS["memory-10M"]


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: Track("", "core", 5), "line of text"),
        (lambda: Track("a", "cor", 5), "Did you mean 'core'"),
        (lambda: Track("a", "core", 0), "steps must be"),
        (lambda: Track("a", "core", 5, seeds=10), r"such as range\(10\)"),
        (lambda: Track("a", "core", 5, seeds=[1, 1]), "must all differ"),
        (lambda: Track("a", "core", 5, seed_range=(0, 9)), "does not take seed_range"),
        (lambda: Track("a", "core", 5, obs_type="token"), "Did you mean 'tokens'"),
        (lambda: SMALL.start("Boomshine-v0", 0), "Unknown id of small"),
        (lambda: SMALL.start("Flood-v0", 2), "2 is not among them"),
        (lambda: SMALL.start("Flood-v0", 0).spend(-1), "steps must be"),
    ],
)
def test_a_bad_track_or_trial_is_refused(make, message):
    with pytest.raises((ValueError, TypeError), match=message):
        make()


def test_all_of_a_trials_envs_and_their_copies_spend_one_budget():
    trial = SMALL.start("Flood-v0", 0)
    single, batch = trial.make(), started(trial, 10)
    single.reset()
    remade, synced = gymnasium.make(single.spec), trial.make_vec(2, vectorization_mode="sync")
    remade.reset(), synced.reset()
    for env in (single, copy.copy(single), copy.deepcopy(single), remade):
        env.step(0)
    for envs in (batch, copy.deepcopy(batch), synced, started(copy.deepcopy(trial), 3)):
        envs.step([0] * envs.num_envs)
    trial.spend(6)
    assert (trial.steps_taken, trial.steps_left) == (4 + 25 + 6, 65)
    assert SMALL.start("Flood-v0", 0).steps_left == 100


@pytest.mark.parametrize("mode", ["NextStep", "SameStep"])
def test_a_step_past_the_budget_is_refused_before_it_is_taken(mode):
    trial = SMALL.start("Flood-v0", 0)
    envs = started(trial, 8, autoreset_mode=mode, max_episode_steps=2)
    for _ in range(12):
        envs.step([1] * 8)
    before = envs.unwrapped.get_state()
    with pytest.raises(BudgetError, match="needs 8 steps, and the trial has 4 of its 100 left"):
        envs.step([1] * 8)
    with pytest.raises(BudgetError):
        trial.spend(5)
    assert envs.unwrapped.get_state() == before
    started(trial, 4).step([1] * 4)
    assert trial.steps_left == 0


def test_a_refused_action_costs_nothing():
    trial = SMALL.start("Flood-v0", 0)
    with pytest.raises(ValueError, match="99"):
        started(trial).step([99] * 4)
    assert trial.steps_taken == 0


@pytest.mark.needs("train")
def test_stable_baselines_env_spends_the_budget():
    trial = SMALL.start("Flood-v0", 0)
    envs = trial.make_sb3_env(60, seed=0)
    envs.reset()
    envs.step(np.zeros(60, int))
    with pytest.raises(BudgetError):
        envs.step(np.zeros(60, int))
    assert all(info["episode_seed"] in trial.episode_seeds for info in envs.reset_infos)


def test_a_trial_and_its_envs_refuse_to_be_pickled():
    trial = SMALL.start("Flood-v0", 0)
    for thing in (trial, trial.make, trial.make(), trial.make_vec(2)):
        with pytest.raises(TypeError, match="one process"):
            pickle.dumps(thing)
    with pytest.raises(TypeError, match="one process"):
        trial.make_vec(2, vectorization_mode="async")


@pytest.mark.skipif(not hasattr(os, "fork"), reason="Only a fork copies an env without pickling it")
@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_forked_child_cannot_step_a_trials_env():
    trial = SMALL.start("Flood-v0", 0)
    envs = started(trial)

    def in_child():
        with pytest.raises(BudgetError, match="one process"):
            envs.step([0] * 4)

    child = multiprocessing.get_context("fork").Process(target=in_child)
    child.start()
    child.join()
    envs.step([0] * 4)
    assert (child.exitcode, trial.steps_taken) == (0, 4)


def test_no_two_trials_of_the_released_tracks_share_an_episode():
    ranges = [t.start(env_id, seed).episode_seeds for t in TRACKS.values() for env_id in t.ids for seed in t.seeds]
    ranges = sorted([*ranges, TEST_SEEDS, VALIDATION_SEEDS], key=lambda seeds: seeds.start)
    assert all(before.stop <= after.start for before, after in itertools.pairwise(ranges))


@pytest.mark.parametrize("seed", [None, 0, 1])
def test_a_trials_envs_play_its_own_episodes_however_they_are_seeded(seed):
    trial = SMALL.start("Flood-v0", 1)
    envs = trial.make_vec(16, autoreset_mode="SameStep", max_episode_steps=1)
    met = [*envs.reset(seed=seed)[1]["episode_seed"], *envs.step([0] * 16)[4]["episode_seed"]]
    assert len(set(met)) == 32
    assert all(int(each) in trial.episode_seeds for each in met)


def test_unseeded_envs_differ_from_each_other_and_repeat_with_their_trial():
    def episodes():
        trial = SMALL.start("Flood-v0", 0)
        return [trial.make().reset()[1]["episode_seed"], *trial.make_vec(2).reset()[1]["episode_seed"]]

    assert episodes() == episodes()
    assert len(set(episodes())) == 3


def state_of(episode_seed):
    env = gymnasium.make("Flood-v0").unwrapped
    env.reset(options={"episode_seed": episode_seed})
    return env.get_state()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda env: env.reset(options={"episode_seed": TEST_SEEDS[5]}), "never play the test seeds"),
        (lambda env: env.reset(seed=1, options={"episode_seed": VALIDATION_SEEDS[0]}), "the validation seeds"),
        (lambda env: env.reset(seed=TEST_SEEDS[0]), "never play the test seeds"),
        (lambda env: env.reset(options={"episode_seed": 7}), "Episode 7 is not this trial's"),
        (lambda env: env.set_state(state_of(TEST_SEEDS[0])), "never play the test seeds"),
        (lambda env: env.set_state(state_of(7)), "Episode 7 is not this trial's"),
        (lambda env: env.set_state(env.get_state(), seed=TEST_SEEDS[0]), "never play the test seeds"),
        (lambda env: env.configure(seed_range=None), "cannot be given seed_range"),
        (lambda env: env.configure(frameskip=8), "cannot be given frameskip"),
    ],
)
def test_a_trials_envs_refuse_other_episodes(call, message):
    trial = SMALL.start("Flood-v0", 0)
    single = trial.make().unwrapped
    single.reset()
    for env in (single, started(trial).unwrapped):
        before = env.get_state()
        with pytest.raises(ValueError, match=message):
            call(env)
        assert env.get_state() == before


def test_a_trials_env_may_go_back_to_its_own_episodes():
    trial = SMALL.start("Flood-v0", 0)
    env = trial.make().unwrapped
    assert env.reset(options={"episode_seed": trial.episode_seeds[9]})[1]["episode_seed"] == trial.episode_seeds[9]
    state = env.get_state()
    env.step(1)
    env.set_state(state)
    assert (env.get_state(), trial.steps_taken) == (state, 1)


def test_a_trials_env_refuses_a_games_reset_options():
    with pytest.raises(ValueError, match="cannot be given money"):
        TRACKS["core-1M"].start("RaindropStory-v0", 0).make().reset(options={"money": 5})


@pytest.mark.parametrize(
    "keywords",
    [
        {"frameskip": 8},
        {"frame_stack": 2},
        {"obs_type": "tokens"},
        {"continuous": True},
        {"split": "train"},
        {"randomize": {"puddles": (3, 5)}},
        {"seed_range": (0, 10)},
    ],
    ids=str,
)
def test_training_and_testing_have_the_tracks_keywords(keywords):
    trial = SMALL.start("Flood-v0", 0)
    with pytest.raises(ValueError, match=r"small is played with|no seed_range"):
        trial.make_vec(2, **keywords)
    assert trial.make_vec(2, frameskip=4, frame_stack=1, obs_type="vector", num_threads=2).num_envs == 2


def test_only_the_memory_track_lets_a_learner_stack_frames_and_scores_it_so():
    trial = TRACKS["memory-10M"].start("FloodNight-v0", 0)
    width, seen = trial.make_vec(2, frame_stack=3).single_observation_space.shape[0], set()
    trial.check(lambda observations: seen.add(observations.shape[1]) or idle(observations), batched=True)
    assert seen == {width} == {3 * gymnasium.make("FloodNight-v0").observation_space.shape[0]}
    with pytest.raises(ValueError, match="frame_stack=1, not 3"):
        SMALL.start("Flood-v0", 0).finish("a", idle, batched=True, frame_stack=3)


@pytest.mark.needs("train")
def test_a_model_cannot_bring_a_frame_stack_of_its_own():
    from stable_baselines3 import PPO
    from stable_baselines3.common.vec_env import VecFrameStack

    trial = SMALL.start("Flood-v0", 0)
    with pytest.raises(ValueError, match="stacks 2 observations, which small does not allow"):
        trial.finish("a", PPO("MlpPolicy", VecFrameStack(trial.make_sb3_env(2), 2)))


def test_a_wrapper_cannot_bring_a_frame_stack():
    with pytest.raises(ValueError, match="stacks 3 observations"):
        SMALL.start("Flood-v0", 0).check(
            idle, batched=True, wrap=lambda env: gymnasium.wrappers.FrameStackObservation(env, 3)
        )


def test_a_trial_that_counted_no_steps_does_not_pass_for_a_script():
    (run,) = SMALL.start("Flood-v0", 0).finish("a", idle, batched=True).records
    assert (run.steps, run.is_scripted) == (0, False)


def test_check_adds_a_point_on_validation_episodes_and_finish_scores_the_test_episodes_once():
    trial = SMALL.start("Flood-v0", 1)
    envs = started(trial)
    envs.step([0] * 4)
    trial.spend(3)
    checked = trial.check(idle, batched=True)
    (run,) = trial.finish("idle", idle, batched=True, config={"rate": 0.5}).runs
    assert checked.seeds == list(VALIDATION_SEEDS[:32])
    assert [(point["steps"], point["mean_return"]) for point in run["curve"]] == [(7, checked.mean_return)]
    expected = {"name": "idle", "seed": 1, "track": "small", "steps": 7, "declared_steps": 3, "config": {"rate": 0.5}}
    assert expected.items() <= run.items()
    assert run["report"]["returns"] == raingym.evaluate(idle, "Flood-v0", batched=True).returns
    for again in (lambda: trial.finish("idle", idle, batched=True), lambda: envs.step([0] * 4), trial.make):
        with pytest.raises(BudgetError, match="has finished"):
            again()
    assert (trial.steps_taken, trial.results.runs) == (7, [run])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"episodes": 5}, "takes no episodes"),
        ({"max_episode_steps": 5}, "takes no max_episode_steps"),
        ({"anchors": (0, 1)}, "own anchors"),
        ({"wrap": lambda env: gymnasium.wrappers.TimeLimit(env, 3)}, "cut short"),
    ],
)
def test_finish_refuses_what_verify_would_and_leaves_the_trial_open(options, message):
    trial = TRACKS["core-1M"].start("Flood-v0", 0)
    with pytest.raises((ValueError, TypeError), match=message):
        trial.finish("idle", idle, batched=True, **options)
    assert trial.steps_left == 10**6
