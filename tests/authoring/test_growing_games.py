"""What was stored opens after its game has gained settings and fields, or wider ranges."""

import pickle

import gymnasium as gym
import pytest

import raingym
from helpers.envs import assert_same
from helpers.firefly import firefly
from helpers.states import future, under_way
from raingym.engine.records import columns
from raingym.envs.core import Core
from raingym.envs.snapshot import FORMAT, records_of
from raingym.envs.snapshot_layout import layout

pytestmark = pytest.mark.filterwarnings("ignore:.*Overriding environment")

FIELD = "    fly_y: float = rg.real(0, FIELD)\n"
GROWN = (
    ("1800, 1, 36_000", "1800, 1, 2**40"),
    ("    speed: float", '    wind: float = rg.setting(2.0, 0.0, 5.0, "", absent=1.0)\n    speed: float'),
    ("    duration: int", '    flies: int = rg.setting(3, 1, 5, "")\n    duration: int'),
    (
        FIELD,
        FIELD
        + "    trail: rg.Array = rg.whole(0, 999, 4, absent=7)\n    lives: int = rg.whole(1, 9)\n"
        + "    glow: float = rg.real(0, 1, absent=0.5)\n    twice_x: float = rg.cache(rg.real(0, 2 * FIELD))\n",
    ),
    ("KINDS = {", "def refresh(game):\n    game.twice_x = 2 * game.x\n\n\nKINDS = {"),
    ("observe, describe)", "observe, describe, refresh=refresh)"),
)


def test_snapshots_pickles_and_replays_carry_on_with_the_declared_values(tmp_path):
    firefly(tmp_path)
    env = raingym.RecordReplay(under_way("Firefly-v0"), tmp_path / "demos")  # so its replay starts from a snapshot
    state = env.unwrapped.get_state()
    stored, pickled, wanted = state.to_bytes(), pickle.dumps(state), future(env)
    env.close()

    firefly(tmp_path, *GROWN)
    assert pickle.loads(pickled) == raingym.State.from_bytes(stored)
    grown = gym.make("Firefly-v0").unwrapped
    grown.reset()
    grown.set_state(raingym.State.from_bytes(stored))
    game = grown.core.batch.games[0]
    assert (game["settings"]["wind"], game["settings"]["flies"], game["settings"]["duration"]) == (1, 3, 1800)
    assert (game["trail"].tolist(), game["lives"], game["glow"]) == ([7] * 4, 1, 0.5)
    assert game["twice_x"] == 2 * game["x"]
    assert_same(future(grown), wanted)
    replay = raingym.Replay.load(env.paths[0])
    assert (replay.score, replay.settings["wind"]) == (wanted[-1][-1]["score"], 1)

    newer = grown.get_state().to_bytes()
    firefly(tmp_path)
    with pytest.raises(raingym.FormatError, match=r"settings\.flies.*newer release"):
        raingym.State.from_bytes(newer)


def test_an_array_that_has_been_lengthened_keeps_its_start():
    env = under_way("Flood-v0", puddles=8).unwrapped
    records = env.core.batch.games
    shorter = [[name, kind, [min(size, 40) for size in shape]] for name, kind, shape in layout(records)]
    body = b"".join((values[:, :40] if values.ndim > 1 else values).tobytes() for _, values in columns(records))
    assert shorter != layout(records)
    data = FORMAT.pack({"id": "Flood-v0", "count": 1, "fields": shorter}, body)
    assert raingym.State.from_bytes(data) == env.get_state()


def blank_snapshot(folder, declaration):
    """One of Firefly with another field, `grid`, which is all ones. It is made with no compiling."""
    firefly(folder, (FIELD, f"{FIELD}    grid: rg.Array = {declaration}\n"))
    core = Core("Firefly-v0", 1)
    core.batch.games["settings"], core.batch.games["grid"] = core.batch.slots["settings"], 1
    return raingym.State(core.game, core.batch.games).to_bytes()


@pytest.mark.parametrize(("shape", "grid"), [((2, 2), [[1, 1, 0], [1, 1, 0]]), ((0, 3), [[0, 0, 0], [0, 0, 0]])])
def test_a_grid_or_an_empty_array_is_read_back_and_may_grow_but_not_shrink(tmp_path, shape, grid):
    stored = blank_snapshot(tmp_path, f"rg.whole(0, 9, {shape})")
    assert raingym.State.from_bytes(stored).to_bytes() == stored
    blank_snapshot(tmp_path, "rg.whole(0, 9, (2, 3))")
    state = raingym.State.from_bytes(stored)
    assert records_of([state], state._game)["grid"].tolist() == [grid]
    blank_snapshot(tmp_path, "rg.whole(0, 9, (3, 1))")
    with pytest.raises(raingym.FormatError, match=r"room for \(3, 1\)"):
        raingym.State.from_bytes(stored)


def test_a_snapshot_with_a_field_that_left_its_range_says_how_to_open_it(tmp_path):
    stored = blank_snapshot(tmp_path, "rg.whole(2, 9, 4)")
    with pytest.raises(raingym.FormatError, match="outside 2 to 9, declare a wider range"):
        raingym.State.from_bytes(stored)
    assert blank_snapshot(tmp_path, "rg.whole(1, 9, 4)") == raingym.State.from_bytes(stored).to_bytes()


def test_the_fields_of_an_inner_record_have_their_ranges_and_absent_values_too(tmp_path):
    def snapshot(*fields):
        inner = "class Moth:\n" + "".join(f"    {field}\n" for field in fields)
        firefly(tmp_path, (FIELD, f"{FIELD}    moth: Moth\n"), ("class Firefly(", f"{inner}\n\nclass Firefly("))
        core = Core("Firefly-v0", 1)
        core.batch.games["settings"], core.batch.games["moth"]["age"] = core.batch.slots["settings"], 5
        return raingym.State(core.game, core.batch.games).to_bytes()

    stored = snapshot("age: int = rg.whole(0, 9)")
    snapshot("age: int = rg.whole(0, 9)", "legs: int = rg.whole(0, 8, absent=6)")
    state = raingym.State.from_bytes(stored)
    assert records_of([state], state._game)["moth"].tolist() == [(5, 6)]
    snapshot("age: int = rg.whole(0, 4)")
    with pytest.raises(raingym.FormatError, match=r"moth\.age is out of range"):
        raingym.State.from_bytes(stored)
