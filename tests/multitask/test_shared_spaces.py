"""`shared_spaces=True`: the same spaces in every id, and the same episodes as without it."""

import dataclasses

import gymnasium as gym
import numpy as np
import pytest

import raingym
from helpers.envs import LONG_STEPS, assert_same, idle_action, random_actions, variants
from raingym import games
from raingym.authoring import DISC, Action, Feature, Kind
from raingym.envs import shared_spaces
from raingym.envs.observations.observer import OBS_TYPES

STORY = "RaindropStory-v0"
NAMES = [action.name for action in shared_spaces.ACTIONS]


def shared(env_id, slots=1, **keywords):
    return gym.make_vec(env_id, slots, shared_spaces=True, **keywords)


def own_actions(env_id):
    """For each shared action, the game's own of the same name, or else the one that does nothing."""
    own = [action.name for action in games.load(env_id).actions]
    return np.array([own.index(name) if name in own else idle_action(env_id) for name in NAMES])


@pytest.mark.parametrize("continuous", [False, True])
def test_every_id_has_the_same_spaces(continuous):
    first, *rest = (shared(env_id, obs_type=OBS_TYPES, continuous=continuous) for env_id in raingym.IDS)
    for envs in rest:
        assert envs.single_observation_space == first.single_observation_space
        assert (envs.single_action_space, envs.action_names) == (first.single_action_space, first.action_names)
        assert envs.observation_names["tokens"] == first.observation_names["tokens"]


@variants()
def test_the_same_moves_give_the_same_episodes_with_padded_observations(env_id, continuous):
    keywords = {"obs_type": OBS_TYPES, "pixel_size": 16, "continuous": continuous, "frameskip": LONG_STEPS}
    ours, plain = shared(env_id, 4, **keywords), gym.make_vec(env_id, 4, **keywords)
    actions = random_actions(ours.single_action_space, 70, 4)
    if not continuous:
        actions = np.where(actions % 2, actions % 13, actions)  # or nearly all would be clicks
    own = actions[..., : len(games.load(env_id).axes)] if continuous else own_actions(env_id)[actions]
    ours.reset(seed=3), plain.reset(seed=3)
    for action, same in zip(actions, own, strict=True):
        (seen, *outcome, info), (wanted, *wanted_outcome, wanted_info) = ours.step(action), plain.step(same)
        assert_same(outcome, wanted_outcome)
        assert all(np.array_equal(info[key], wanted_info[key]) for key in wanted_info if key != "action_mask")
        for name in ("vector", "entities", "pixels", "segmentation"):
            length = wanted[name].shape[1]
            assert np.array_equal(seen[name][:, :length], wanted[name])
            assert not seen[name][:, length:].any()
        for column, name in enumerate(plain.observation_names["tokens"]):
            if name == "real" or not name.startswith("is_"):
                tokens = seen["tokens"][:, : wanted["tokens"].shape[1], shared_spaces.TOKEN_NAMES.index(name)]
                assert np.array_equal(tokens, wanted["tokens"][..., column]), name
    assert ours.get_state() == plain.get_state()
    assert seen in ours.observation_space


def test_the_actions_that_a_game_lacks_are_masked(env_id):
    env = gym.make(env_id, shared_spaces=True).unwrapped
    _, info = env.reset(seed=0)
    own = {action.name for action in games.load(env_id).actions if any(action[1:]) and "buy" not in action.name}
    assert {NAMES[n] for n in np.flatnonzero(env.action_masks())} == {"wait", *own}
    assert_same(info["action_mask"], env.action_masks())
    assert_same(env.step(0)[4]["action_mask"], env.action_masks())


def test_the_mask_follows_the_shop():
    envs = shared(STORY)
    envs.reset(options={"in_shop": True, "money": 10})
    assert envs.action_masks()[0, NAMES.index("buy_rod")]
    info = envs.step([NAMES.index("buy_rod")])[4]
    assert (info["money"][0], info["action_mask"].sum()) == (0, 3)


@pytest.mark.parametrize(
    ("axes", "name"),
    [
        ({}, "coast"),
        ({"x": -0.6, "y": 1, "click": 1}, "left"),
        ({"x": 0.4}, "coast"),
        ({"x": 0.7, "buy_rod": 1}, "right"),
        ({"x": 0.4, "buy_size": 0.2, "buy_rod": 0.3}, "buy_rod"),
    ],
)
def test_a_game_with_no_axes_plays_the_nearest_discrete_action(axes, name):
    ours, plain = shared(STORY, continuous=True), gym.make_vec(STORY, 1)
    for envs in (ours, plain):
        envs.reset(seed=0, options={"in_shop": True, "money": 10})
    for _ in range(2):
        ours.step([[axes.get(axis, 0) for axis in ours.action_names]])
        plain.step([plain.action_names.index(name)])
    assert ours.get_state() == plain.get_state()


def test_like_things_have_like_tokens_and_no_two_kinds_of_a_game_do():
    marks = {}
    for env_id in (STORY, "FloodStorm-v0", "Boomshine-v0"):
        game = games.load(env_id)
        of_kind = shared_spaces.columns(game).of_kind
        assert len(set(of_kind.values())) == len(game.look.kinds)
        marks |= {kind.name: of_kind[number] for number, kind in game.look.kinds.items()}
    assert marks["drop"] == marks["box"] == marks["bubble"] == (shared_spaces.TOKEN_NAMES.index("is_prize"),)
    assert marks["puddle"] == marks["mine"] != marks["box"]
    envs = shared("FloodStorm-v0", 8, obs_type=("tokens", "entities"))
    seen, _ = envs.reset(seed=0)
    for number, name in envs.entity_kinds.items():
        if name in ("gem", "drifter", "pulser"):
            marked = seen["tokens"][..., marks[name]].all(axis=-1).sum(axis=1)
            assert np.array_equal(marked, (seen["entities"][..., 0] == number).sum(axis=1))
            assert marked.any()


def register_like_flood(**changes):
    """Flood's compiled rules under another description, so that nothing is compiled."""
    flood = games.load("Flood-v0")
    if kinds := changes.pop("kinds", None):
        changes["look"] = dataclasses.replace(flood.look, kinds={**flood.look.kinds, **dict(enumerate(kinds, 8))})
    raingym.register("Mine-v0", dataclasses.replace(flood, checked=False, **changes))
    return "Mine-v0"


def test_a_users_game_joins_under_its_own_names_for_moves_things_and_numbers():
    actions = [Action("west", x=-1), Action("rest")]
    env_id = register_like_flood(actions=actions, axes=(), kinds=[Kind("moth", shape=DISC), Kind("fuel")])
    envs = shared(env_id, obs_type=OBS_TYPES)
    assert envs.single_observation_space == shared("Raindrop-v0", obs_type=OBS_TYPES).single_observation_space
    envs.reset(seed=0)
    assert [NAMES[n] for n in np.flatnonzero(envs.action_masks())] == ["wait", "left"]
    moves = [envs.step([NAMES.index(name)])[0]["tokens"][0, 0] for name in ("wait", "up", "left")]
    assert np.sign(moves)[:, shared_spaces.TOKEN_NAMES.index("vx")].tolist() == [0, 0, -1]


@pytest.mark.parametrize(
    ("changes", "obs_type", "reason"),
    [
        ({"actions": [Action("wait"), Action("fire", button=1)]}, "pixels", "'fire'.* is not a shared action"),
        ({"actions": [Action("wait"), Action("creep", x=0.5)]}, "pixels", "'creep'.* is not a shared action"),
        ({"actions": [Action("left", x=-1)]}, "pixels", "no action that does nothing"),
        ({"features": [Feature(f"f{n}", 0, 1) for n in range(265)]}, "vector", "265 features"),
        ({"features": [Feature("height", 0, 640)]}, "vector", "height runs from 0 to 640"),
        ({"rows": 400}, "entities", "400 rows"),
        ({"rows": 400}, "tokens", "Give max_tokens"),
        ({"kinds": [Kind(f"k{n}", shape=DISC) for n in range(5)]}, "tokens", "more than 4 .* 'other'"),
        ({"kinds": [Kind(f"k{n}") for n in range(5)]}, "tokens", "no column for k4"),
    ],
)
def test_a_game_that_does_not_fit_is_told_why(changes, obs_type, reason):
    env_id = register_like_flood(**changes)
    with pytest.raises(ValueError, match=f"Mine-v0 cannot have shared_spaces=True: .*{reason}"):
        shared(env_id, obs_type=obs_type)
    if obs_type != "pixels":
        shared(env_id, obs_type="pixels")


def test_an_unknown_role_is_refused():
    with pytest.raises(ValueError, match="role of prize, hazard"):
        register_like_flood(kinds=[Kind("moth", shape=DISC, role="enemy")])


def test_the_keys_give_shared_actions():
    keys = gym.make("Raindrop-v0", shared_spaces=True).unwrapped.get_keys_to_action()
    assert (keys[""], NAMES[keys[ord("a"),]]) == (0, "left")
