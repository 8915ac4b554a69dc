"""The simulator plays the env's episodes, leaves its arguments alone, and refuses every row that is not its own."""

import pickle

import gymnasium as gym
import numpy as np
import pytest

import raingym
from helpers.envs import LONG_STEPS, OBS_TYPES, assert_same, random_actions, variants
from raingym import Simulator
from raingym.engine import threads

SEEDS = [0, 1, raingym.TEST_SEEDS[0], 2**63 - 1]


def under_way(env_id, count=4, **keywords):
    sim = Simulator(env_id, **keywords)
    states, _ = sim.reset(range(count))
    return sim, sim.rollout(states, random_actions(sim.action_space, 3, count).swapaxes(0, 1) * 0)[0]


@variants()
@pytest.mark.parametrize("obs_type", OBS_TYPES)
def test_episodes_are_the_envs_and_an_ended_game_stays_and_pays_nothing(env_id, continuous, obs_type):
    keywords = {"obs_type": obs_type, "continuous": continuous, "frameskip": LONG_STEPS, "pixel_size": 20}
    keywords |= {"palette": "train", "randomize": {"repeat_action_probability": (0, 0.5)}}
    sim, envs = Simulator(env_id, **keywords), gym.make_vec(env_id, len(SEEDS), **keywords)
    states, observations = sim.reset(SEEDS)
    assert_same(observations, envs.reset(options={"episode_seed": SEEDS})[0])
    running = np.ones(len(SEEDS), bool)
    for actions in random_actions(sim.action_space, 80, len(SEEDS)):
        before, kept = states, states.copy()
        states, *results = sim.step(states, actions)
        *wanted, _, info = envs.step(actions)
        assert np.array_equal(before, kept)
        for got, expected in zip([*results, sim.action_masks(states)], [*wanted, envs.action_masks()], strict=True):
            assert_same(got[running], expected[running])
        assert np.array_equal(sim.info(states)["score"][running], info["score"][running])
        assert np.array_equal(states[~running], before[~running])
        assert not results[1][~running].any()
        assert results[2][~running].all()
        running = ~results[2]
    assert not running.any()
    assert sim.info(states)["terminated"].all()
    assert_same(sim.observe(states), results[0])
    assert np.array_equal(sim.reseed(states, SEEDS), states)


@variants()
def test_a_rollout_is_its_steps_one_after_another(env_id, continuous):
    sim, start = under_way(env_id, 40, continuous=continuous, frameskip=LONG_STEPS)
    plans = random_actions(sim.action_space, 20, 40)
    states, rewards = start, []
    for actions in plans:
        states, _, reward, _ = sim.step(states, actions)
        rewards.append(reward)
    assert_same(sim.rollout(start, plans.swapaxes(0, 1)), (states, np.transpose(rewards)))
    assert np.any(rewards)
    assert np.array_equal(sim.rollout(start, plans.swapaxes(0, 1)[:, :0])[0], start)


def test_reseeding_gives_the_future_that_set_state_would(env_id):
    sim, states = under_way(env_id)
    envs, copies = gym.make_vec(env_id, 3), states[[0, 0, 0]]
    envs.reset()
    envs.set_state(sim.unpack(states[:1]), seed=2**63 - 2)
    assert np.array_equal(sim.reseed(copies, [2**63 - 2, 2**63 - 1, 2**63]), sim.pack(envs.get_state()))
    first, same, other = sim.reseed(copies, np.array([7, 7, 8]))
    assert np.array_equal(first, same)
    assert not np.array_equal(first, other)


def test_rows_can_be_indexed_joined_and_stored(tmp_path):
    sim, states = under_way("Flood-v0", 6)
    np.save(tmp_path / "states.npy", states)
    mapped, order = np.load(tmp_path / "states.npy", mmap_mode="r"), [5, 3, 1]
    shifted = np.frombuffer(b"x" + states.tobytes(), np.uint8, offset=1).reshape(states.shape)
    wanted = sim.step(states[order], [1, 2, 3])
    for rows in (mapped[::-2], shifted[::-2], np.asfortranarray(states)[order], [states[n] for n in order]):
        assert_same(pickle.loads(pickle.dumps(sim)).step(rows, [1, 2, 3]), wanted)
    assert_same(sim.observe(mapped), sim.observe(shifted))
    sim.unpack(states).save(tmp_path / "kept")
    assert sim.unpack(sim.pack(raingym.State.load(tmp_path / "kept"))) == sim.unpack(states)


@pytest.mark.parametrize("obs_type", OBS_TYPES)
def test_no_rows_give_no_results(obs_type):
    sim = Simulator("Raindrop-v0", obs_type=obs_type)
    states, observations = sim.reset([])
    assert observations.shape == (0, *sim.observation_space.shape)
    assert [len(each) for each in (*sim.step(states, []), sim.action_masks(states), sim.unpack(states))] == [0] * 6


def test_threads_change_nothing_and_hide_no_refusal(monkeypatch):
    monkeypatch.setattr(threads, "WORTH_A_THREAD", 1e-9)
    (one, states), two = under_way("FloodNight-v0", 200), Simulator("FloodNight-v0", num_threads=2)
    for _ in range(3):
        assert_same(two.step(states, np.arange(200) % 9), one.step(states, np.arange(200) % 9))
    states[150] = 0
    with pytest.raises(ValueError, match="Row 150 is not a state"):
        two.step(states, np.arange(200) % 9)


def uses_of(sim):
    def zeros(states, *more):
        return np.zeros((len(states), *more), int)

    return [
        *(sim.observe, sim.action_masks, sim.info, sim.unpack),
        lambda states: sim.step(states, zeros(states)),
        lambda states: sim.rollout(states, zeros(states, 2)),
        lambda states: sim.reseed(states, zeros(states)),
    ]


def test_a_row_with_any_byte_changed_is_refused(env_id):
    sim, states = under_way(env_id, 1)
    rng, uses = np.random.default_rng(0), uses_of(sim)
    for at in range(states.shape[1]):
        edited = states.copy()
        edited[0, at] ^= 1 << rng.integers(8)
        with pytest.raises(ValueError, match=f"Row 0 is not a state of {env_id}"):
            uses[at % len(uses)](edited)


def test_fuzzed_rows_are_refused_by_every_method(env_id):
    sim, states = under_way(env_id, 40)
    rng, width = np.random.default_rng(0), states.shape[1]

    def negate_two_floats(row):
        row.view(np.uint32)[rng.choice(width // 4, 2, replace=False)] ^= 1 << 31

    def swap_two_lines(row):
        lines, pair = row.reshape(-1, 64), [0, rng.integers(1, width // 64)]
        lines[pair] = lines[pair[::-1]]

    edits = [
        *(negate_two_floats, swap_two_lines, rng.shuffle),
        lambda row: row.fill(0),
        lambda row: row.fill(255),
        lambda row: np.copyto(row, rng.integers(256, size=width, dtype=np.uint8)),
        lambda row: np.copyto(row[:128], states[at - 1, :128]),
        lambda row: np.copyto(row, (states[at] + states[at - 1].astype(int)) // 2, casting="unsafe"),
    ]
    for use in uses_of(sim) * 4:
        for edit in edits:
            edited, at = states.copy(), rng.integers(len(states))
            edit(edited[at])
            with pytest.raises(ValueError, match=f"Row {at} is not a state"):
                use(edited)


def test_another_games_rows_are_refused_though_they_may_be_as_wide(env_id):
    sim, same_rules = Simulator(env_id), env_id.replace("Night", "")
    for other in raingym.IDS:
        rows = Simulator(other).reset([0])[0]
        if other.replace("Night", "") == same_rules:
            assert_same(sim.observe(rows), sim.reset([0])[1])
        else:
            with pytest.raises(ValueError, match=f"of {env_id}"):
                sim.observe(rows)


@pytest.mark.parametrize(
    ("use", "message"),
    [
        (lambda sim, states: sim.observe(states[0]), r"write states\[\[i\]\]"),
        (lambda sim, states: sim.observe(states.astype(float)), "this is float64 of shape"),
        (lambda sim, states: sim.observe(sim.reset([0])), r"from reset\(\) or pack\(\), and this is \(array"),
        (lambda sim, states: sim.rollout(states[:2], [[0], [1, 2]]), "plans must all have one length"),
        (lambda sim, states: sim.observe(None), "this is None"),
        (lambda sim, states: sim.observe(sim.unpack(states)), r"from reset\(\) or pack\(\)"),
        (lambda sim, states: sim.observe(np.broadcast_to(states[0], (10**10, states.shape[1]))), "1,048,576"),
        (lambda sim, states: sim.step(states, [0, 1, 2, 3]), "slot 3 must be a whole number from 0 to 2, not 3"),
        (lambda sim, states: sim.step(states, [0]), r"shape \(4,\)"),
        (lambda sim, states: sim.rollout(states, [0, 1, 2, 0]), "one column for each step"),
        (lambda sim, states: sim.rollout(states, np.eye(4, 5, 3) * -1), "row 0 at step 3 must be"),
        (lambda sim, states: sim.rollout(states, np.broadcast_to(0, (4, 10**10))), "the limit is 134,217,728"),
        (lambda sim, states: sim.reseed(states, 3), "one for each of 4 states"),
        (lambda sim, states: sim.reseed(states, np.array([0, 1, -1, 2])), "not -1"),
        (lambda sim, states: sim.reset([0, None]), "Each of episode_seeds must be a whole number"),
        (lambda sim, states: sim.reset(np.array([2**63], np.uint64)), "Each of episode_seeds must be a whole number"),
        (lambda sim, states: sim.reset(range(10**12)), "1,048,576"),
        (lambda sim, states: sim.pack(under_way("Flood-v0")[0].unpack(under_way("Flood-v0")[1])), "from Flood-v0"),
        (lambda sim, states: Simulator("Raindrop-v0", frame_stack=4), "holds no earlier observations"),
        (lambda sim, states: Simulator("Raindrop-v0", max_episode_steps=9), "holds no count of steps"),
    ],
)
def test_bad_input_is_named(use, message):
    with pytest.raises(ValueError, match=message):
        use(*under_way("Raindrop-v0"))
