import json
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from helpers.staging import Stage
from raingym.engine.scene import KIND, SIZE, VX, VY, X, Y
from raingym.games.boomshine import look

CLASSIC, CAMPAIGN = "BoomshineClassic-v0", "Boomshine-v0"
WAIT = [0, 0, -1]
OUT_OF_REACH = [620, 620, 0, 0]
BURST_FRAMES = 223  # from a click to the frame that removes its burst
# Games recorded from the original Processing sketch.
RECORDED = [json.loads(line) for line in Path(__file__).with_name("boomshine_reference.jsonl").read_text().splitlines()]


def click(x, y):
    return [x / 320 - 1, y / 320 - 1, 1]


def staged(*bubbles, env_id=CLASSIC, **keywords):
    options = {"bubbles": bubbles} if bubbles else None
    return Stage(env_id, options=options, **{"continuous": True, "fast_forward": False, **keywords})


def finish(stage):
    """Wait until this attempt at a level is over, and return what it added to the score."""
    before, rewards = (stage.game.level, stage.game.lives), []
    while not stage.over and (stage.game.level, stage.game.lives) == before:
        rewards += stage.play(WAIT)
    return sum(rewards)


def attempt(stage, plain, gold=0, mines=0):
    """Play one attempt at the present level, in which exactly these pieces are hit."""
    game, hit = stage.game, plain + gold + mines
    game.x[:], game.y[:], game.vx[:], game.vy[:] = 620, 620, 0, 0
    game.x[:hit] = game.y[:hit] = 100
    game.piece_count, game.free = hit + 1, 2 ** (hit + 1) - 1
    game.golden, game.mined = 2**gold - 1, (2**mines - 1) << gold
    return sum(stage.play(click(100, 100))) + finish(stage)


@pytest.mark.parametrize("number", range(len(RECORDED)))
def test_classic_reproduces_the_sketch_frame_by_frame(number):
    game = RECORDED[number]
    stage = staged(*game["bubbles"])
    rewards = stage.play(WAIT, game["click_frame"]) + stage.play(click(*game["click"])) + stage.play(WAIT, 9999)
    assert rewards == [game["burst_frame"].count(frame) for frame in range(game["last_frame"] + 1)]


def sketch(bubbles, clicks):
    """The sketch's loop as it is written: one list, visited in order, in float32. Yields each frame's new bursts."""
    f32 = np.float32
    pieces = [{"at": [*f32(row[:2])], "speed": [*f32(row[2:])], "size": f32(30), "rate": None} for row in bubbles]
    for frame in range(10**6):
        if frame in clicks:
            pieces.append({"at": [*f32(clicks[frame])], "size": f32(2), "rate": f32(2)})
        count = 0
        for piece in [piece for piece in pieces if piece["size"] >= 1]:
            at = piece["at"]
            if piece["rate"] is None:
                for axis in (0, 1):
                    at[axis] += piece["speed"][axis]
                    if at[axis] + 15 > 640 or at[axis] - 15 < 0:
                        at[axis], piece["speed"][axis] = f32(625 if at[axis] > 320 else 15), -piece["speed"][axis]
                continue
            for other in (other for other in pieces if other["rate"] is None):
                dx, dy = other["at"][0] - at[0], other["at"][1] - at[1]
                if np.sqrt(dx * dx + dy * dy) < piece["size"] / 2 + 15:
                    other["rate"], count = f32(2), count + 1
            piece["size"] += piece["rate"]
            piece["rate"] = f32(-0.75) if piece["size"] > 120 else piece["rate"]
        yield count


@given(seed=st.integers(0, 2**32), speed=st.sampled_from([1, 1, 10]))
def test_the_core_agrees_with_a_plain_list_under_several_clicks(seed, speed):
    rng = np.random.default_rng(seed)
    bubbles = rng.uniform([0, 0, -speed, -speed], [300, 300, speed, speed], (11, 4)).tolist()
    clicks = {int(frame): rng.integers(0, 300, 2) for frame in (0, *rng.integers(1, 150, 2))}
    stage = staged(*bubbles, clicks=3)
    for frame, count in zip(range(350), sketch(bubbles, clicks), strict=False):
        assert sum(stage.play(click(*clicks[frame]) if frame in clicks else WAIT)) == count


def test_classic_has_forty_bubbles_anywhere_at_speeds_under_one():
    tables, _ = gym.make_vec(CLASSIC, num_envs=500, obs_type="entities").reset(seed=0)
    bubbles = tables[tables[..., KIND] == look.BUBBLE]
    assert (len(bubbles), set(bubbles[:, SIZE])) == (40 * 500, {15})
    assert 0 <= bubbles[:, X : Y + 1].min() < 1 < 639 < bubbles[:, X : Y + 1].max() <= 640
    assert -1 <= bubbles[:, VX : VY + 1].min() < -0.99 < 0.99 < bubbles[:, VX : VY + 1].max() < 1


def test_classic_bubbles_are_white_and_four_fifths_opaque_on_black():
    picture = staged([320, 320, 0, 0], obs_type="pixels").observation
    assert (picture[42, 42].tolist(), picture[60, 60].tolist()) == ([pytest.approx(204, abs=1)] * 3, [0, 0, 0])


def test_a_bubble_past_a_wall_is_set_against_it_and_turns_back():
    stage = staged([624.5, 3, 0.75, 0.5])
    stage.play(WAIT)
    assert stage.scene.one(look.BUBBLE)[1:5] == (625, 15, -0.75, -0.5)


def test_a_burst_grows_past_120_then_shrinks_in_place_and_is_removed():
    stage, seen = staged(OUT_OF_REACH), []
    stage.play(click(100, 50))
    while not stage.over:
        seen.append(stage.scene.one(look.CLICK))
        stage.play(WAIT)
    assert [2 * burst.size for burst in seen] == [*range(4, 123, 2), *np.arange(121.25, 0.4, -0.75)]
    assert {(burst.x, burst.y) for burst in seen} == {(100, 50)}


@pytest.mark.parametrize(("order", "x", "diameter"), [(1, 125, 32), (-1, 124, 30)])
def test_a_later_bubble_spreads_at_once_unmoved_and_an_earlier_one_has_moved(order, x, diameter):
    stage = staged(*[[100, 100, 0, 0], [126, 100, -1, 0]][::order])
    assert stage.play(click(90, 100)) + stage.play(WAIT) == [1, 1]
    second = stage.scene.all(look.BURST)[::order][1]
    assert (second.x, 2 * second.size) == (x, diameter)


@pytest.mark.parametrize(
    ("action", "pixel"),
    [
        (1, (20, 20)),
        (1 + 16 * 2 + 15, (620, 100)),
        (256, (620, 620)),
        ([-1, 1, 0.01], (0, 640)),
        ([0.002, 0.001, 1], (321, 320)),
    ],
)
def test_a_click_lands_on_its_cell_or_pixel(action, pixel):
    stage = staged(continuous=isinstance(action, list))
    stage.play(action)
    assert stage.scene.one(look.CLICK)[1:3] == pixel


@pytest.mark.parametrize("action", [0, [0.5, 0.5, 0]])
def test_waiting_clicks_nothing(action):
    stage = staged(continuous=isinstance(action, list))
    stage.play(action)
    assert (stage.scene.all(look.CLICK), stage.scene.value(look.CLICKS)) == ([], 1)


def test_a_click_in_hand_can_be_used_at_any_time_and_no_other_can():
    stage = staged(OUT_OF_REACH, clicks=2)
    stage.play(click(100, 100), 5)
    assert len(stage.scene.all(look.CLICK)) == 2


@pytest.mark.parametrize("sticky", [0, 0.75])
def test_frame_skip_and_sticky_actions_never_repeat_a_click(sticky):
    stage = staged(OUT_OF_REACH, clicks=None, frameskip=4, repeat_action_probability=sticky)
    while not stage.scene.all(look.CLICK):
        stage.play(click(100, 100))
    assert stage.scene.one(look.CLICK).size == 1 + 4  # it came on the step's first frame
    stage.play(WAIT, 20)
    assert len(stage.scene.all(look.CLICK)) == 1


def test_clicks_expire_after_900_frames_with_no_burst_alive():
    assert len(staged(OUT_OF_REACH).play(WAIT, 9999)) == 900
    stage = staged(OUT_OF_REACH, clicks=2)
    stage.play(WAIT, 899)
    assert len(stage.play(click(100, 100)) + stage.play(WAIT, 9999)) == BURST_FRAMES - 1 + 900


@pytest.mark.parametrize(("clicks", "bubble", "frames"), [(1, OUT_OF_REACH, BURST_FRAMES), (5, [100, 100, 0, 0], 223)])
def test_a_level_ends_with_the_last_burst_when_no_click_or_no_bubble_is_left(clicks, bubble, frames):
    stage = staged(bubble, clicks=clicks)
    assert len(stage.play(click(100, 100)) + stage.play(WAIT, 9999)) == frames


def test_free_play_takes_a_click_on_every_frame_and_still_ends():
    stage = staged(OUT_OF_REACH, clicks=None)
    stage.play(click(100, 100), 400)
    assert len(stage.scene.all(look.CLICK)) == BURST_FRAMES - 1
    assert 400 + len(stage.play(click(100, 100), 10**5)) == 18_000 + BURST_FRAMES - 1


@pytest.mark.parametrize("env_id", [CLASSIC, CAMPAIGN])
@pytest.mark.parametrize("keywords", [{}, {"frameskip": 7, "repeat_action_probability": 0.4, "clicks": 2}])
def test_fast_forward_changes_the_number_of_steps_and_nothing_else(env_id, keywords):
    for seed in range(15):
        runs = []
        for fast_forward in (True, False):
            stage = Stage(env_id, seed, obs_type="entities", fast_forward=fast_forward, **{"frameskip": 4, **keywords})
            rng, decisions, total, steps = np.random.default_rng(seed), [], 0, 0
            while not stage.over:
                in_hand = stage.game.clicks > 0
                decisions += [(stage.game.frame, total, stage.observation.tobytes())] * int(in_hand)
                total += sum(stage.play(rng.integers(257) if in_hand else 0))
                steps += 1
            runs.append(((decisions, total, stage.game.frame, stage.observation.tobytes(), stage.info), steps))
        assert runs[0][0] == runs[1][0]
        assert runs[0][1] < runs[1][1]


@pytest.mark.parametrize(("count", "won"), [(21, False), (22, True)])
def test_classic_gives_a_point_a_bubble_and_22_win(count, won):
    stage = staged()
    assert (attempt(stage, count), stage.over, stage.info["is_success"]) == (count, True, won)


def test_the_campaign_has_twelve_levels_and_a_win_pays_for_each_life_left():
    stage = staged(env_id=CAMPAIGN)
    attempt(stage, 0)
    for level, goal in enumerate([1, 2, 4, 6, 10, 15, 18, 22, 30, 37, 48, 55], start=1):
        scene = stage.scene
        assert (stage.info["level"], scene.value(look.GOAL), stage.over) == (level, goal, False)
        assert len(scene.all(look.BUBBLE, look.GOLD)) == 5 * level
        assert len(scene.all(look.GOLD)) == (0 if level > 10 else 1 if level <= 5 else 2)
        assert len(scene.all(look.MINE)) == (level + 2) // 3
        assert attempt(stage, goal) == goal + (2 * 60 if level == 12 else 0)
    assert (stage.over, stage.info["is_success"]) == (True, True)


def test_clearing_as_many_levels_as_the_setting_says_is_a_win():
    stage = staged(env_id=CAMPAIGN, levels=2)
    assert (attempt(stage, 1), attempt(stage, 2), stage.info["is_success"]) == (1, 2 + 3 * 60, True)


def test_each_level_begins_with_the_same_clicks_whatever_was_left():
    stage = staged([100, 100, 0, 0], env_id=CAMPAIGN, clicks=3)
    stage.play(click(100, 100))
    finish(stage)
    assert (stage.info["level"], stage.scene.value(look.CLICKS)) == (2, 3)


def test_each_attempt_has_the_whole_click_time_however_late_in_the_campaign():
    stage = staged(env_id=CAMPAIGN, click_time=50)
    stage.game.frame = 20_000  # past the end of free play
    assert len(stage.play(WAIT, 999)) == 3 * 50


@pytest.mark.parametrize("gold", [1, 2])
def test_each_gold_bubble_earns_points_and_a_click_even_in_one_frame(gold):
    stage = staged(*[[100, 100, 0, 0]] * gold, OUT_OF_REACH, env_id=CAMPAIGN)
    stage.game.golden = 2**gold - 1
    assert stage.play(click(100, 100)) == [3 * gold]
    assert (stage.scene.value(look.CLICKS), stage.scene.value(look.COUNT)) == (gold, gold)


def test_a_mine_costs_points_and_does_not_spread():
    row = [[100, 100, 0, 0]] * 3 + [[160, 100, 0, 0], [200, 100, 0, 0]]
    stage = staged(*row, env_id=CAMPAIGN)
    stage.game.mined = 1 << 3
    rewards = stage.play(click(100, 100)) + stage.play(WAIT, 200)
    assert ([reward for reward in rewards if reward], stage.scene.value(look.COUNT)) == ([3, -2], 3)


@pytest.mark.parametrize(("plain", "points"), [(5, 1), (1, 0)])
def test_each_mine_costs_points_even_in_one_frame_but_never_those_of_earlier_levels(plain, points):
    stage = staged(env_id=CAMPAIGN)
    assert (attempt(stage, 4), attempt(stage, plain, mines=2)) == (4, points)


def test_a_level_with_only_mines_left_ends_though_a_click_is_in_hand():
    stage = staged([100, 100, 0, 0], OUT_OF_REACH, env_id=CAMPAIGN, clicks=2, levels=1)
    stage.game.mined = 1 << 1
    assert len(stage.play(click(100, 100)) + stage.play(WAIT, 9999)) == BURST_FRAMES


def test_a_missed_goal_costs_a_life_and_repeats_the_level_until_none_is_left():
    stage = staged(env_id=CAMPAIGN)
    for lives in (2, 1, 0):
        attempt(stage, 0)
        assert (stage.info["level"], stage.info["lives"], stage.over) == (1, lives, lives == 0)
    assert not stage.info["is_success"]


def test_a_level_adds_only_the_points_above_its_best_earlier_attempt():
    stage = staged(env_id=CAMPAIGN, lives=9)
    stage.game.level = 5
    stage.game.goal = 10
    assert [attempt(stage, count) for count in (6, 4, 9, 12, 3)] == [6, 0, 3, 3, 3]


def test_a_level_cleared_with_fewer_points_keeps_those_of_its_best_attempt():
    stage = staged(env_id=CAMPAIGN, click_time=1)
    stage.game.level, stage.game.goal = 5, 10
    assert (attempt(stage, 6, gold=3), attempt(stage, 10), attempt(stage, 3)) == (15, 0, 3)


@pytest.mark.parametrize(
    "bubbles", [[], [[1, 2, 3]], [[1, 1, 0, 0]] * 65, [[641, 0, 0, 0]], [[1, 1, float("nan"), 0]], "many", None]
)
def test_a_bad_layout_is_refused_and_the_game_kept(bubbles):
    stage = staged()
    before = stage.env.get_state()
    with pytest.raises(ValueError, match="bubbles"):
        stage.env.reset(options={"bubbles": bubbles})
    assert stage.env.get_state() == before
