"""A game keeps its subnormal floats wherever it is played, even on a thread that flushes them to zero."""

import gymnasium as gym
import numpy as np
import pytest

import raingym
from raingym import authoring as rg
from raingym.authoring import f32, rule
from raingym.web import pages

# The speed is 2 ** -n on frame n. The least float32 is 2 ** -149, and the least that is not subnormal is 2 ** -126.
SCORE, STEPS = 149, 50


class Puck(rg.Episode):
    settings: rg.EngineSettings
    speed: float = rg.real(0, 1)


@rule
def reset(game):
    game.speed = f32(1)


@rule
def tick(game, push, unused):
    game.speed *= f32(0.5)
    if push < 0:
        raise ValueError("The puck cannot go back")
    if game.speed > 0:
        game.score += 1
    if game.frame == 4 * STEPS:
        game.phase = rg.OVER


@rule
def observe(game, out):
    out[0] = game.speed


@rule
def describe(game, table):
    rg.put(table, 0, 1, f32(320), f32(320), game.speed, f32(0), f32(10), f32(0))


@pytest.fixture(autouse=True)
def puck():
    game = rg.Game(
        title="Puck",
        rules=rg.Rules(Puck, reset, tick, observe, describe),
        settings=rg.offer(rg.EngineSettings),
        actions=[rg.Action("coast"), rg.Action("back", x=-1)],
        features=[rg.Feature("speed", 0, 1)],
        rows=1,
        look=rg.Look((0, 0, 0), {1: rg.Kind("puck", "The player.", rg.DISC, (200, 200, 200))}, player=1),
    )
    raingym.register("Puck-v0", game)


@pytest.mark.needs("train")
def test_an_env_keeps_them_under_torchs_flushing_and_leaves_that_on_even_after_an_error():
    import torch

    env, least_normal = gym.make("Puck-v0"), np.finfo(np.float32).smallest_normal
    env.reset(seed=0)
    if not torch.set_flush_denormal(True):
        pytest.skip("this CPU cannot flush")
    try:
        assert sum(env.step(0)[1] for _ in range(STEPS)) == SCORE
        env.reset(seed=0)
        with pytest.raises(ValueError, match="cannot go back"):
            env.step(1)
        assert (least_normal / f32(2)).tobytes() == bytes(4)
    finally:
        torch.set_flush_denormal(False)


@pytest.mark.needs("jax")
def test_jax_keeps_them_in_its_scores_and_observations():
    import jax

    import raingym.jax

    env, key = raingym.jax.make("Puck-v0")[0], jax.random.key(0)

    def step(state, _):
        observation, state, reward, *_ = env.step(key, state, 0)
        return state, (observation, reward)

    observations, rewards = jax.device_get(jax.lax.scan(step, env.reset(key)[1], length=STEPS)[1])
    assert (rewards.sum(), observations[36, 0]) == (SCORE, 2.0**-148)


@pytest.mark.needs("chromium")
def test_a_browser_keeps_them(tmp_path):
    from helpers.browser import chromium

    play = """(slot) => {
      const engine = new Engine(data.games[0]).begin(fromHex(slot), 0n);
      engine.playAll(() => 0);
      return engine.score;
    }"""
    slot = gym.make_vec("Puck-v0", 1).core.batch.slots.tobytes().hex()
    with chromium(tmp_path) as browser, browser.open(pages.play_page(["Puck-v0"])) as tab:
        assert tab.inside(play, slot) == SCORE
