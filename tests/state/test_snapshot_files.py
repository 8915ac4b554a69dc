"""Snapshot files: all that play can reach is read back, and nothing unsafe is."""

import copy
import dataclasses
import pickle
import zlib

import gymnasium as gym
import numpy as np
import pytest

from helpers.envs import LONG_STEPS, assert_same, random_actions
from helpers.staging import vectors_of
from helpers.states import ODD_VALUES, STICKY, envelope, future, under_way
from helpers.trajectories import extreme_settings
from raingym import FormatError, State, games
from raingym.engine.batch import new_results
from raingym.engine.episode import OVER
from raingym.engine.records import Field, fields_of, take
from raingym.envs.snapshot import FORMAT, records_of
from raingym.games.raindrop.state import NOWHERE

FORGERIES = 200  # of each id


@pytest.fixture(scope="module")
def data():
    return under_way("Raindrop-v0").unwrapped.get_state().to_bytes()


def played(env_id, each_slot, steps, seed=0):
    """A batch's states after each of some random steps, with one slot for each dict of settings."""
    envs = gym.make_vec(env_id, len(each_slot))
    for slot, values in enumerate(each_slot):
        envs.configure(slot, **values)
    envs.reset(seed=seed)
    for actions in random_actions(envs.single_action_space, steps, envs.num_envs, seed):
        envs.step(actions)
        yield envs.get_state()


def corners(env_id, count, rng):
    """Settings with many of their values at an end of its range at once."""
    env, extremes = gym.make(env_id).unwrapped, extreme_settings(env_id)
    extremes += [{name: None} for name, each in games.load(env_id).settings.items() if each.none_means]
    found = []
    while len(found) < count:
        for index in rng.permutation(len(extremes))[: len(extremes) // 2]:
            try:
                env.configure(**extremes[index])
            except ValueError:
                continue
        found.append(env.settings | {"frameskip": int(rng.choice([1, 7, 40]))})
    return found


def forge(game, record, rng):
    """Put a few fields anywhere within their own ranges, which alone would let them through."""
    fields = [(name, field) for name, field in fields_of(game.rules.state).items() if isinstance(field, Field)]
    for index in rng.choice(len(fields), rng.integers(1, 5), replace=False):
        name, field = fields[index]
        draw = rng.uniform if field.dtype.base.kind == "f" else lambda a, b, n: rng.integers(a, b, n, endpoint=True)
        record[name] = (field.low, field.high, draw(field.low, field.high, record[name].shape))[rng.integers(3)]


def test_a_saved_game_carries_on_from_its_file(env_id, tmp_path):
    env, other, path = under_way(env_id, **STICKY), under_way(env_id, seed=8), tmp_path / "déjà vu.snapshot"
    env.unwrapped.get_state().save(path)
    other.unwrapped.set_state(State.load(path))
    assert_same(future(other), future(env))


def test_every_state_that_play_reaches_is_read_back(env_id):
    game, steps = games.load(env_id), list(played(env_id, corners(env_id, 24, np.random.default_rng(0)), 150))
    state = State(game, records_of(steps, game))
    assert len(state) == 24 * 150
    assert State.from_bytes(state.to_bytes()) == pickle.loads(pickle.dumps(state)) == state


def test_the_fullest_skies_and_fields_are_read_back():
    thickest = {"min_gap": 15, "max_gap": 15, "gravity": 0.02, "min_speed": 0.5, "max_speed": 0.5, "drop_radius": 20}
    for env_id, values, field, most in [
        ("Raindrop-v0", {**thickest, "catcher_radius": 1}, "drop_count", 16),
        ("BoomshineClassic-v0", {"clicks": None}, "click_count", 200),
    ]:
        env, fullest = gym.make(env_id, frameskip=1, **values).unwrapped, 0
        env.reset(seed=0)
        for _ in range(260):
            env.step(1)
            assert State.from_bytes(env.get_state().to_bytes()) == env.get_state()
            fullest = max(fullest, env.core.batch.games[field].item())
        assert fullest >= most


def test_whatever_forged_state_is_accepted_is_safe_to_observe_and_to_play_to_its_end(env_id):
    game, rng = games.load(env_id), np.random.default_rng(0)
    short = {"games": 2} if "games" in game.settings else {}  # a real campaign can outlast the limit below
    each_slot = [values | short for values in ({}, {"frameskip": 30}, *corners(env_id, 2, rng))]
    real = records_of(list(played(env_id, each_slot, 25)), game)
    accepted = []
    for index in rng.integers(len(real), size=FORGERIES):
        record = take(real, [index])
        forge(game, record, rng)
        record["settings"]["frameskip"] = LONG_STEPS
        try:
            accepted.append(State.from_bytes(State(game, record).to_bytes()))
        except FormatError:
            continue
    assert len(accepted) > FORGERIES / 5
    envs = gym.make_vec(env_id, len(accepted), obs_type="pixels", pixel_size=16, render_mode="rgb_array")
    envs.reset(seed=0)
    envs.set_state(accepted)
    for table in envs.core.batch.tables(envs.core.batch.everyone)[::10]:
        envs.core.viewer.picture(table)
    batch = envs.core.batch
    running = np.flatnonzero(batch.games["phase"] != OVER)
    while len(running):
        assert np.isfinite(vectors_of(batch)[running]).all()
        assert np.isfinite(batch.tables(running)).all()
        actions = rng.integers(len(game.actions), size=batch.size)
        batch.step(envs.core.actions(actions, (batch.size,)), new_results(batch.size))
        running = running[batch.games["phase"][running] != OVER]
        assert batch.steps[running].max(initial=0) < 10_000, "a game does not end"


@pytest.mark.parametrize(
    ("env_id", "fields"),
    [
        ("Raindrop-v0", {"frame": 7200}),  # the clock would never run out
        ("Raindrop-v0", {"idle": True}),  # one step would play the whole game
        ("Raindrop-v0", {"phase": 1}),  # time would stand still
        ("Raindrop-v0", {"drop_count": 16, "drop_y": 0, "drop_speed": 1}),  # no room for the next drop
        (
            "Raindrop-v0",
            {"drop_count": 1, "drop_y": [600] + [NOWHERE] * 15, "drop_speed": 0},
        ),  # its time to land is 0 / 0
        ("Raindrop-v0", {"drop_count": 0, "drop_y": 600}),  # the count of drops would fall below 0
        ("RaindropSurvival-v0", {"drop_at": 2**30, "drop_latest": 2**30}),  # it would never rain
        ("Raindrop-v0", {"drop_count": 17}),
        ("Raindrop-v0", {"catcher_x": np.nan}),
        ("Flood-v0", {"prize_count": 40}),  # more than its table has rows
        ("Flood-v0", {"prize_sort": 1}),  # a gem, which it has no look for
        ("Boomshine-v0", {"click_count": 200}),
        ("BoomshineClassic-v0", {"golden": 1}),
    ],
    ids=str,
)
def test_fields_that_would_break_a_game_are_refused(env_id, fields):
    record = take(under_way(env_id).unwrapped.core.batch.games, [0])
    for name, value in fields.items():
        record[name] = value
    with pytest.raises(FormatError, match="damaged"):
        State.from_bytes(State(games.load(env_id), record).to_bytes())


def test_random_bytes_in_a_body_with_a_valid_checksum_are_refused_or_playable(env_id):
    env, rng = under_way(env_id, obs_type="entities").unwrapped, np.random.default_rng(0)
    (header, body), refused = FORMAT.unpack(env.get_state().to_bytes()), 0
    for _ in range(100):
        changed = np.frombuffer(body, np.uint8).copy()
        changed[rng.integers(min(len(body), 400), size=2)] = rng.integers(256, size=2)
        try:
            observation = env.set_state(State.from_bytes(FORMAT.pack(header, changed.tobytes())))
        except FormatError:
            refused += 1
            continue
        assert np.isfinite(observation).all()
        if env.core.batch.games["phase"] != OVER:
            assert np.isfinite(env.step(1)[0]).all()
    assert 0 < refused < 100


def test_a_file_cut_short_anywhere_says_so(data):
    for length in range(1, len(data)):
        with pytest.raises(FormatError, match="cut short"):
            State.from_bytes(data[:length])


def test_a_change_to_any_byte_is_noticed(data):
    for at in range(len(data)):
        with pytest.raises(FormatError, match=r"altered|not a snapshot"):
            State.from_bytes(data[:at] + bytes([data[at] ^ 1]) + data[at + 1 :])


@pytest.mark.parametrize("name", ["id", "count", "fields"])
def test_a_header_with_a_valid_checksum_and_wrong_values_is_refused(data, name):
    header, body = FORMAT.unpack(data)
    for value in (*ODD_VALUES, "Flood-v0", 2):
        with pytest.raises(FormatError):
            State.from_bytes(FORMAT.pack(header | {name: value}, body))


@pytest.mark.parametrize(
    ("contents", "words"),
    [
        (envelope("snapshot", b"{}", b"", 0, version=2), "newer raingym"),
        (envelope("snapshot", b"{}", b"", 2**40), "too large"),
        (envelope("snapshot", b"{}", zlib.compress(bytes(2**20)), 10), "damaged"),
        (envelope("snapshot", b"[" * 10**5, b"", 0), "damaged"),
        (envelope("replay", b"{}", b"", 0), "replay, not a snapshot"),
        (pickle.dumps({}), "not a raingym snapshot"),
    ],
    ids=["newer", "huge", "bomb", "nested", "replay", "pickle"],
)
def test_other_files_are_named_for_what_they_are(contents, words):
    with pytest.raises(FormatError, match=words):
        State.from_bytes(contents)


@pytest.mark.parametrize(("env_id", "cache"), [("Flood-v0", "prize_gap"), ("BoomshineClassic-v0", "top_speed")])
def test_a_cache_is_computed_again_and_not_read(env_id, cache):
    env, other = under_way(env_id), under_way(env_id, seed=8).unwrapped
    record = take(env.unwrapped.core.batch.games, [0])
    record[cache] = np.nan
    other.set_state(State.from_bytes(State(games.load(env_id), record).to_bytes()))
    assert np.array_equal(other.core.batch.games[cache], env.unwrapped.core.batch.games[cache])
    assert_same(future(other), future(env))


def test_copying_and_pickling_a_state_meet_no_limit_of_files(monkeypatch):
    state = under_way("Flood-v0").unwrapped.get_state()
    monkeypatch.setattr("raingym.envs.snapshot.FORMAT", dataclasses.replace(FORMAT, max_bytes=100))
    assert copy.deepcopy(state) == pickle.loads(pickle.dumps(state)) == state
