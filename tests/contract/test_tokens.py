"""Tokens are the entity table, scaled and seen from the player."""

import gymnasium as gym
import numpy as np
import pytest

from helpers.envs import play
from raingym import games
from raingym.engine.scene import Scene


def squash(value, unit):
    return value / (unit + abs(value))


def by_the_manual(table, look, names, rows, nearest_first):
    """One table's tokens, in plain Python."""
    scene, tokens = Scene(table), [{"real": 1, "is_status": 1}]
    x, y = scene.one(look.player)[1:3] if look.player else (320, 320)
    entities = scene.entities
    if nearest_first:
        entities = sorted(entities, key=lambda each: np.float32(each.x - x) ** 2 + np.float32(each.y - y) ** 2)
    for each in entities:
        kind, is_player = look.kinds[each.kind], each.kind == look.player
        if not kind.is_thing:
            tokens[0][f"status_{kind.name}"] = squash(each.value, kind.unit)
            continue
        place = np.clip(np.subtract((each.x, each.y), (320, 320) if is_player else (x, y)) / 640, -1, 1)
        token = {"real": 1, f"is_{kind.name}": 1, "x": place[0], "y": place[1], "size": squash(each.size, 32)}
        token |= {"vx": squash(each.vx, 4), "vy": squash(each.vy, 4), "value": squash(each.value, kind.unit)}
        if is_player:
            tokens[0] |= token
        else:
            tokens.append(token)
    return [[token.get(name, 0) for name in names] for token in (tokens + [{}] * rows)[:rows]]


@pytest.mark.parametrize("max_tokens", [None, 1, 4, 400])
def test_tokens_are_as_the_manual_says(env_id, max_tokens):
    envs = gym.make_vec(env_id, 2, obs_type="tokens", max_tokens=max_tokens, frameskip=50)
    tables = play(gym.make_vec(env_id, 2, obs_type="entities", frameskip=50), 4)
    look, rows = games.load(env_id).look, envs.single_observation_space.shape[0]
    assert max_tokens in (None, rows)
    for (found, *_), (table, *_) in zip(play(envs, 4), tables, strict=True):
        wanted = [by_the_manual(each, look, envs.observation_names, rows, max_tokens in (1, 4)) for each in table]
        np.testing.assert_allclose(found, wanted, atol=1e-6)


@pytest.mark.parametrize(
    ("env_id", "fullest"),
    [("Flood-v0", {"puddles": 128, "boxes": 32}), ("BoomshineClassic-v0", {"bubbles": 64})],
)
def test_by_default_nothing_is_left_out(env_id, fullest):
    tokens = gym.make(env_id, obs_type="tokens", **fullest).reset(seed=0)[0]
    assert tokens[:, 0].sum() == 1 + sum(fullest.values())


def test_entity_kinds_names_every_kind_in_a_table(env_id):
    env, envs = gym.make(env_id, obs_type="entities"), gym.make_vec(env_id)
    kinds = env.unwrapped.entity_kinds
    assert set(env.reset(seed=0)[0][:, 0]) <= {0, *kinds}
    assert "score" in kinds.values()
    assert envs.entity_kinds == kinds
