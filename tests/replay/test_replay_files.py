"""A replay file plays back as it was recorded, or gives an error that says why not."""

import dataclasses
import zlib

import numpy as np
import pytest

import raingym
from helpers.envs import assert_same
from helpers.states import ODD_VALUES, envelope, future, under_way
from raingym import FormatError, Replay
from raingym.replay.checksum import links
from raingym.replay.file import FORMAT, MAX_STEPS
from raingym.replay.recorder import Recorder


@pytest.fixture(scope="module")
def replay():
    return raingym.record(lambda seen: 2 * int(seen[0] > 0), "Raindrop-v0", seeds=[1], duration=240)[0]


@pytest.fixture(scope="module")
def from_snapshot():
    kept = []
    with Recorder(under_way("FloodStorm-v0", continuous=True), kept.append) as env:
        future(env, 10)
    return kept[0]


def reread(replay, **changes):
    """A file with valid checksums around these changes."""
    return Replay.from_bytes(dataclasses.replace(replay, **changes).to_bytes())


def test_cut_short_anywhere_it_says_so(replay):
    data = replay.to_bytes()
    for length in range(1, len(data)):
        with pytest.raises(FormatError, match="cut short"):
            Replay.from_bytes(data[:length])


def test_a_change_to_any_byte_or_one_more_byte_is_noticed(replay):
    data = replay.to_bytes()
    for changed in (data + b"\n", *(data[:at] + bytes([data[at] ^ 1]) + data[at + 1 :] for at in range(len(data)))):
        with pytest.raises(FormatError, match=r"altered|not a replay"):
            Replay.from_bytes(changed)


def test_edits_behind_a_valid_file_checksum_are_noticed_when_it_is_played(replay):
    actions = replay.actions.copy()
    actions[7] = 2 - actions[7]
    for changes in (
        {"actions": actions},
        {"actions": replay.actions[:-1]},
        {"actions": np.append(replay.actions, 1)},
        {"episode_seed": 2},
        {"settings": replay.settings | {"gravity": 0.041}},
        {"checksum": "0" * 32},
    ):
        with pytest.raises(FormatError, match="does not play back as it was recorded"):
            reread(replay, **changes)


def test_nothing_is_played_from_a_replay_that_fails(replay, tmp_path):
    wrong = dataclasses.replace(replay, episode_seed=2)
    for use in (wrong.resume, lambda: next(wrong.observations()), lambda: next(wrong.tables()), lambda: wrong.score):
        with pytest.raises(FormatError):
            use()
    with pytest.raises(FormatError):
        wrong.export(tmp_path / "wrong.gif")
    assert not (tmp_path / "wrong.gif").exists()


@pytest.mark.parametrize("which", ["replay", "from_snapshot"])
def test_any_odd_value_in_the_header_is_refused(which, request):
    header, body = FORMAT.unpack(request.getfixturevalue(which).to_bytes())
    headers = [header | {name: value} for name in header for value in ODD_VALUES]
    headers += [{key: value for key, value in header.items() if key != name} for name in header]
    headers += [header | {"settings": header["settings"] | {"frameskip": value}} for value in ODD_VALUES]
    headers += [header | {"continuous": not header["continuous"]}, header | {"id": "RaindropStory-v0"}]
    for changed in headers:
        with pytest.raises(FormatError):
            Replay.from_bytes(FORMAT.pack(changed, body))


@pytest.mark.parametrize("which", ["replay", "from_snapshot"])
def test_random_bytes_in_the_body_are_refused_or_change_nothing(which, request):
    original, rng, refused = request.getfixturevalue(which), np.random.default_rng(0), 0
    header, body = FORMAT.unpack(original.to_bytes())
    for _ in range(60):
        changed = np.frombuffer(body, np.uint8).copy()
        changed[-rng.integers(1, 120, size=2)] = rng.integers(256, size=2)
        try:
            accepted = Replay.from_bytes(FORMAT.pack(header, changed.tobytes()))
        except FormatError:
            refused += 1
        else:
            assert_same(list(accepted.tables()), list(original.tables()))
    assert refused > 50


def test_a_file_cannot_ask_for_anything_but_the_games_settings(replay):
    for changes in ({"settings": replay.settings | {"render_mode": "human"}}, {"options": {"episode_seed": 1}}):
        with pytest.raises(FormatError, match="unknown"):
            reread(replay, **changes)


def test_a_snapshot_must_agree_with_the_header(from_snapshot):
    with pytest.raises(FormatError, match="other settings"):
        reread(from_snapshot, settings=from_snapshot.settings | {"frameskip": 1})
    with pytest.raises(FormatError, match="from Flood-v0"):
        reread(from_snapshot, snapshot=under_way("Flood-v0").unwrapped.get_state())


def test_one_from_a_newer_release_says_so(replay):
    header, body = FORMAT.unpack(replay.to_bytes())
    for data in (
        dataclasses.replace(FORMAT, version=2).pack(header, body),
        FORMAT.pack(header | {"id": "Raindrop-v9"}, body),
        FORMAT.pack(header | {"settings": {"wind": 1}}, body),
    ):
        with pytest.raises(FormatError, match="newer raingym"):
            Replay.from_bytes(data)


def test_one_too_large_says_so_before_it_is_unpacked_or_played(replay, tmp_path):
    header = FORMAT.unpack(replay.to_bytes())[0]
    path = tmp_path / "large.replay"
    for data in (
        envelope("replay", b"{}", zlib.compress(b""), 2**40),
        FORMAT.pack(header | {"steps": MAX_STEPS + 1}, bytes(2 * MAX_STEPS + 2)),
        bytes(FORMAT.max_bytes + 1),
    ):
        path.write_bytes(data)
        with pytest.raises(FormatError, match="too large"):
            Replay.load(path)


def test_the_checksum_ignores_padding_and_the_sign_of_zero_and_nothing_else():
    def checksum(table, reward=1.0, terminated=False):
        return links(np.array([table], np.float32), reward, terminated)[0]

    row = [1, 2, 3, 0.0, 0, 5, 6]
    assert checksum([row]) == checksum([[1, 2, 3, -0.0, 0, 5, 6], [0] * 7])
    others = [checksum([row], reward=2), checksum([row], terminated=True), checksum([row, row]), checksum([[1] * 7])]
    assert len({checksum([row]), *others}) == 5


def test_resume_gives_an_env_that_plays_on_from_any_step(replay):
    env, observation = replay.resume(20, obs_type="entities")
    wanted = list(replay.observations(obs_type="entities"))[20:]
    assert_same([observation, *(env.step(action)[0] for action in replay.actions[20:])], wanted)
    with pytest.raises(ValueError, match="step"):
        replay.resume(len(replay) + 1)
    with pytest.raises(TypeError, match="gravity"):
        replay.resume(gravity=0.5)


@pytest.mark.parametrize("step", [0, 1, 7])
def test_resume_fills_a_frame_stack_as_play_did(replay, step):
    played = list(replay.observations(obs_type="entities", frame_stack=3))
    assert np.array_equal(replay.resume(step, obs_type="entities", frame_stack=3)[1], played[step])
