"""Saving, restoring and forking games, in single envs and batches."""

import copy
import pickle

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.error import ResetNeeded

import raingym
from helpers.envs import LONG_STEPS, MODES, OBS_TYPES, assert_same, idle_action, random_actions, variants
from helpers.states import STICKY, future, streams, under_way

COPIERS = {"deepcopy": copy.deepcopy, "pickle": lambda thing: pickle.loads(pickle.dumps(thing))}
NIGHTS = {"RaindropNight-v0": "Raindrop-v0", "FloodNight-v0": "Flood-v0"}
SAME_RULES = NIGHTS | {day: night for night, day in NIGHTS.items()}


def started(env_id, slots=None, **keywords):
    env = gym.make(env_id, **keywords) if slots is None else gym.make_vec(env_id, slots, **keywords)
    env.reset(seed=99)
    return env


def ended_state(env_id):
    env = started(env_id, frameskip=LONG_STEPS).unwrapped
    assert future(env, 500)[-1][2]
    return env.get_state()


@variants()
def test_a_restored_game_has_the_same_future_sticky_actions_included(env_id, continuous):
    env = under_way(env_id, continuous=continuous, **STICKY)
    state = env.unwrapped.get_state()
    wanted = future(env)
    other = started(env_id, continuous=continuous, frameskip=1)  # the state brings its own settings
    for target in (env, other):
        target.unwrapped.set_state(state)
        assert_same(future(target), wanted)


@pytest.mark.parametrize("obs_type", OBS_TYPES)
def test_a_restored_game_looks_the_same(env_id, obs_type):
    env, other = (make(env_id, obs_type=obs_type, render_mode="rgb_array") for make in (under_way, started))
    observation = env.step(idle_action(env_id))[0]
    assert not np.array_equal(other.render(), env.render())
    assert_same(other.unwrapped.set_state(env.unwrapped.get_state()), observation)
    assert_same(other.render(), env.render())


def test_a_state_is_a_copy_that_later_play_leaves_alone(env_id):
    env = under_way(env_id).unwrapped
    state = env.get_state()
    data = state.to_bytes()
    future(env)
    assert env.get_state() != state
    assert state.to_bytes() == data


def test_states_move_between_an_env_and_chosen_slots(env_id):
    env, envs = under_way(env_id, **STICKY).unwrapped, started(env_id, 5)
    before, state = envs.get_state(), env.get_state()
    observations = envs.set_state(state, indices=[1, 3])
    assert list(envs.get_state()) == [before[0], state, before[2], state, before[4]]
    assert_same(observations[3], env.set_state(envs.get_state(3)))
    for action in random_actions(env.action_space, 40, 1)[:, 0]:
        observation, reward, terminated, _, _ = env.step(action)
        results = envs.step(np.full(5, action))
        assert_same((results[0][1], results[1][1].item(), results[2][1].item()), (observation, reward, terminated))
        if terminated:
            break


@pytest.mark.parametrize("indices", [[3, 0], (3, 0), np.array([-1, 0]), slice(3, None, -3)])
def test_one_state_for_each_slot_goes_in_the_order_of_the_indices(indices):
    envs = started("Raindrop-v0", 4)
    before = envs.get_state()
    envs.set_state(before[1:3], indices=indices)
    assert list(envs.get_state()) == [before[2], before[1], before[2], before[1]]
    envs.set_state([before[3], before[0]], indices=indices)
    assert envs.get_state() == before


def test_one_state_forks_into_thousands_of_slots(env_id):
    state, envs = under_way(env_id).unwrapped.get_state(), started(env_id, 4096)
    envs.set_state(state)
    assert envs.get_state() == state[[0] * 4096]
    observations = envs.step(np.full(4096, 1))[0]
    assert (observations == observations[0]).all()


def test_a_seed_gives_forks_new_futures_and_the_same_present(env_id):
    env, envs = under_way(env_id, obs_type="entities", **STICKY), started(env_id, 64, obs_type="entities")
    state = env.unwrapped.get_state()
    assert (envs.set_state(state, seed=7) == env.unwrapped.set_state(state)).all()
    words = [word for pair in streams(envs) + streams(env) for word in pair]
    assert len(set(words)) == len(words)
    env.unwrapped.set_state(state, seed=7 + 5)
    assert env.unwrapped.get_state() == envs.get_state(5)


def test_no_fork_seed_gives_away_the_true_future(env_id):
    env = gym.make(env_id).unwrapped
    env.reset(options={"episode_seed": 5})
    envs = started(env_id, 16)
    envs.set_state(env.get_state(), seed=0)
    assert streams(env)[0] not in streams(envs)


def test_reseeded_forks_get_different_rain():
    state, envs = under_way("Raindrop-v0").unwrapped.get_state(), started("Raindrop-v0", 8)
    envs.set_state(state, seed=0)
    for _ in range(30):
        observations = envs.step(np.ones(8, int))[0]
    assert len(np.unique(observations, axis=0)) == 8


def test_a_state_leaves_the_slots_seed_stream_and_next_settings_alone(env_id):
    env, untouched = started(env_id), started(env_id)
    env.unwrapped.set_state(under_way(env_id, frameskip=2).unwrapped.get_state())
    assert_same([env.reset(), future(env)], [untouched.reset(), future(untouched)])


def test_an_ended_state_needs_a_reset_and_a_running_one_revives_an_ended_env(env_id):
    env = started(env_id).unwrapped
    running = env.get_state()
    env.set_state(ended_state(env_id))
    with pytest.raises(ResetNeeded):
        env.step(0)
    env.set_state(running)
    assert_same(future(env), future(started(env_id)))


@pytest.mark.parametrize("mode", MODES)
def test_a_restored_slot_is_not_reset_for_the_episode_that_it_replaced(mode):
    envs = started("Raindrop-v0", 2, duration=4, autoreset_mode=mode)
    env = under_way("Raindrop-v0")
    assert envs.step([1, 1])[2].all()
    envs.set_state(env.unwrapped.get_state())
    assert_same(envs.step([0, 0])[0][0], env.step(0)[0])


@pytest.mark.needs("train")
def test_states_through_stable_baselines(env_id):
    env, venv = under_way(env_id), raingym.make_sb3_env(env_id, 3, seed=0)
    venv.reset()
    state = env.unwrapped.get_state()
    assert_same(venv.env_method("set_state", state, indices=[2]), [env.unwrapped.set_state(state)])
    assert [each == state for each in venv.env_method("get_state")] == [False, False, True]


@pytest.mark.parametrize("copier", COPIERS)
def test_a_copy_of_an_env_keeps_its_game_also_after_rendering(env_id, copier):
    env = under_way(env_id, render_mode="rgb_array", **STICKY)
    picture = env.render()
    twin = COPIERS[copier](env)
    assert_same(twin.render(), picture)
    assert_same([future(twin), twin.reset(), future(twin)], [future(env), env.reset(), future(env)])


@pytest.mark.parametrize("copier", COPIERS)
def test_a_copy_of_an_env_with_a_window_keeps_its_game(copier):
    with under_way("Raindrop-v0", render_mode="human", frameskip=1) as env, COPIERS[copier](env) as twin:
        assert_same(future(twin, 3), future(env, 3))


@pytest.mark.parametrize("copier", COPIERS)
def test_a_copy_of_a_batch_keeps_its_games_across_episodes(env_id, copier):
    envs = started(env_id, 3, frameskip=LONG_STEPS, num_threads=2, max_episode_steps=7, render_mode="rgb_array")
    actions = random_actions(envs.single_action_space, 20, 3)
    envs.step(actions[0])
    envs.render()
    twin = COPIERS[copier](envs)
    assert_same([twin.step(each) for each in actions], [envs.step(each) for each in actions])


def as_ray_unpickles(thing):
    buffers = []
    data = pickle.dumps(thing, protocol=5, buffer_callback=buffers.append)
    return pickle.loads(data, buffers=[bytes(buffer.raw()) for buffer in buffers])


@pytest.mark.parametrize("copier", [*COPIERS.values(), as_ray_unpickles])
def test_a_copy_made_as_episodes_end_keeps_its_stack_and_can_be_reset_and_configured(copier):
    keywords = {"frame_stack": 2, "max_episode_steps": 1, "randomize": {"puddles": (5, 9)}}
    envs = started("Flood-v0", 3, autoreset_mode="Disabled", copy=False, num_threads=2, **keywords)
    envs.step([1, 2, 3])

    def go_on(envs):
        envs.configure(randomize={"puddles": (20, 30)})
        resets = [envs.reset(options={"reset_mask": np.array(mask, bool)}) for mask in ([1, 0, 0], [0, 1, 1])]
        return [*resets, envs.step([4, 5, 6])]

    assert_same(go_on(copier(envs)), go_on(envs))


@pytest.mark.needs("train")
def test_an_sb3_env_whose_arrays_were_unpickled_as_read_only_plays_on():
    venv = raingym.make_sb3_env("Flood-v0", 2, seed=0)
    venv.reset()
    assert_same(as_ray_unpickles(venv).step(np.ones(2, int)), venv.step(np.ones(2, int)))


@pytest.mark.parametrize(("source", "target"), SAME_RULES.items())
def test_a_state_moves_between_night_and_day_and_is_seen_as_its_new_id_sees_it(source, target):
    moved, native = started(target).unwrapped, under_way(target)
    moved.set_state(raingym.State.from_bytes(under_way(source).unwrapped.get_state().to_bytes()))
    assert moved.get_state() == native.unwrapped.get_state()
    assert_same(future(moved), future(native))


def test_a_state_moves_between_a_variant_and_its_base_with_its_own_settings():
    raingym.register("FloodEasy-v0", base="Flood-v0", puddles=10)
    for source, target in (("FloodEasy-v0", "Flood-v0"), ("Flood-v0", "FloodEasy-v0")):
        env, moved = under_way(source).unwrapped, started(target).unwrapped
        moved.set_state(env.get_state())
        assert moved.episode_settings() == env.episode_settings()
        assert_same(future(moved), future(env))


def test_a_state_of_other_rules_is_refused_and_changes_nothing(env_id):
    env = started(env_id).unwrapped
    before = env.get_state()
    for other in set(raingym.IDS) - {env_id, SAME_RULES.get(env_id)}:
        with pytest.raises(ValueError, match=f"from {other}"):
            env.set_state(started(other).unwrapped.get_state())
    assert env.get_state() == before


@pytest.mark.parametrize("thing", [None, b"bytes", "text", {}, np.zeros(64, np.uint8), [1], []], ids=repr)
def test_what_is_not_a_state_is_refused(thing):
    with pytest.raises((TypeError, ValueError), match="state"):
        started("Raindrop-v0").unwrapped.set_state(thing)


def test_a_state_damaged_in_memory_is_refused():
    env = started("Raindrop-v0").unwrapped
    state = env.get_state()
    state._data = b"\xff" + state._data[1:]
    with pytest.raises(ValueError, match="damaged"):
        env.set_state(state)


@pytest.mark.parametrize(
    ("keywords", "words"),
    [
        ({"indices": [0, 1, 2]}, "does not fit"),
        ({"indices": [0, 4]}, "indices"),
        ({"indices": [0, 1], "seed": -1}, "seed"),
    ],
)
def test_a_bad_restore_changes_no_slot(keywords, words):
    envs = started("Raindrop-v0", 4)
    before = envs.get_state()
    with pytest.raises(ValueError, match=words):
        envs.set_state(before[2:], **keywords)
    assert envs.get_state() == before


def test_states_need_a_reset_first():
    state = started("Raindrop-v0").unwrapped.get_state()
    for env in (gym.make("Raindrop-v0").unwrapped, gym.make_vec("Raindrop-v0", 2)):
        with pytest.raises(ResetNeeded):
            env.get_state()
        with pytest.raises(ResetNeeded):
            env.set_state(state)
