import gymnasium as gym
import pytest

from helpers.staging import DRY, Stage, with_drops
from raingym.games.raindrop import look

LEFT, COAST, RIGHT, BUY_SIZE, BUY_THRUST, BUY_ROD, BUY_LIFE = range(7)
MISSED = (50, 646)  # a drop that leaves the field on the next frame


def upgraded(**upgrades):
    return Stage("RaindropStory-v0", options={"upgrades": upgrades}, **DRY)


def in_shop(money, **upgrades):
    return Stage("RaindropStory-v0", options={"in_shop": True, "money": money, "upgrades": upgrades}, **DRY)


def test_story_turns_drops_into_money_and_a_step_ends_when_the_shop_opens():
    stage = Stage("RaindropStory-v0", frameskip=8, lives=1, **DRY)
    assert with_drops(stage, (320, 590)).play(COAST) == [1]
    with_drops(stage, MISSED).play(COAST)
    assert (stage.game.frame, stage.scene.value(look.SHOP), stage.info["money"], stage.over) == (9, 1, 1, False)


def test_the_shop_sells_as_soon_as_it_opens_and_what_is_spent_stays_spent():
    stage = Stage("RaindropStory-v0", lives=1, price=1, **DRY)
    with_drops(stage, MISSED, (320, 590)).play(COAST)
    assert stage.info["action_mask"].all()
    stage.play(BUY_SIZE)
    stage.play(COAST, 2)
    assert (stage.info["score"], stage.info["money"]) == (1, 0)


def test_each_game_starts_at_rest_in_the_middle_with_no_drops_no_lightning_and_thin_rain():
    stage = Stage("RaindropStory-v0", lives=1, min_gap=20, max_gap=20, lightning_rate=0)
    stage.game.frame, stage.game.strike_at, stage.game.catcher_x = 2000, 1999, 100
    with_drops(stage, MISSED, (500, 100)).play(COAST)
    stage.play(COAST)  # out of the shop
    assert (stage.scene.one(look.CATCHER).x, stage.scene.value(look.LIGHTNING)) == (320, 0)
    stage.play(COAST, 3 * 20 - 1)
    assert not stage.scene.all(look.DROP)
    stage.play(COAST)
    assert stage.scene.all(look.DROP)


def test_sticky_steering_is_not_carried_into_the_next_game():
    stage = Stage("RaindropStory-v0", lives=1, repeat_action_probability=1, **DRY)
    stage.game.held_x = 1
    with_drops(stage, MISSED).play(COAST, 5)
    assert (stage.game.games_played, stage.game.frame, stage.game.catcher_x) == (1, 4, 320)


def test_a_purchase_is_one_decision_that_takes_no_time_and_no_score_and_prices_rise():
    stage = Stage("RaindropStory-v0", frameskip=4, options={"in_shop": True, "money": 100})
    for money in (90, 70, 40, 0):
        assert (stage.play(BUY_SIZE), stage.info["money"], stage.game.frame) == ([0], money, 0)
    assert stage.scene.value(look.SHOP) == 1


@pytest.mark.parametrize(
    ("action", "field", "plain", "better"),
    [
        (BUY_SIZE, "catcher_radius", 30, 38),
        (BUY_THRUST, "thrust", 0.5, 0.7),
        (BUY_ROD, "stun_frames", 45, 34),
        (BUY_LIFE, "lives", 5, 7),
    ],
)
def test_each_upgrade_improves_the_next_game(action, field, plain, better):
    stage = in_shop(10)
    assert stage.game[field] == plain
    stage.play(action)
    stage.play(COAST, 2)
    assert stage.game[field] == pytest.approx(better)


def test_a_larger_catcher_reaches_further_and_stops_further_from_the_wall():
    stage = with_drops(upgraded(size=1), (320 + 43, 599))
    assert stage.play(COAST) == [1]
    stage.play(LEFT, 60)
    assert stage.game.catcher_x == 38


def test_more_thrust_accelerates_faster():
    stage = upgraded(thrust=1)
    stage.play(RIGHT, 10)
    assert stage.game.catcher_speed == pytest.approx(7)


def test_the_rod_frees_the_catcher_sooner():
    stage = upgraded(rod=1)
    stage.game.strike_at = 1
    stage.play(RIGHT, 34 + 1)
    assert stage.game.catcher_speed == 0.5


@pytest.mark.parametrize(("action", "money", "size"), [(LEFT, 99, 0), (BUY_SIZE, 9, 0), (BUY_SIZE, 999, 4)])
def test_any_action_but_an_affordable_purchase_starts_the_next_game(action, money, size):
    stage = in_shop(money, size=size)
    stage.play(action)
    assert (stage.scene.value(look.SHOP), stage.info["money"], stage.game.upgrades[0]) == (0, money, size)


def test_a_purchase_during_play_coasts():
    stage = Stage("RaindropStory-v0", options={"money": 99}, **DRY)
    stage.play(RIGHT)
    stage.play(BUY_SIZE, 3)
    assert (stage.game.catcher_speed, stage.game.frame, stage.info["money"]) == (0.5, 4, 99)


def test_the_action_mask_offers_only_affordable_purchases_in_the_shop():
    stage = in_shop(25, size=4, thrust=2, rod=1)
    assert stage.info["action_mask"].tolist() == stage.env.action_masks().tolist() == [1, 1, 1, 0, 0, 1, 1]
    stage.play(COAST)
    assert stage.info["action_mask"].tolist() == [1, 1, 1, 0, 0, 0, 0]


def test_story_ends_with_its_last_game():
    stage, shops = Stage("RaindropStory-v0", games=3, frameskip=4), 0
    while not stage.over:
        stage.play(LEFT)
        shops += stage.scene.value(look.SHOP)
    assert shops == 2


def test_story_is_discrete_only():
    with pytest.raises(ValueError, match="discrete actions only"):
        gym.make("RaindropStory-v0", continuous=True)
