"""A step across slots gives the bytes that the scalar loop gives, under every keyword."""

import platform
import re
from unittest import mock

import gymnasium as gym
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

import raingym
from helpers.envs import ROOT
from helpers.notebook import Notebook
from raingym import games
from raingym.engine import across, entry
from raingym.engine.jit import build

pytestmark = pytest.mark.filterwarnings("ignore:.*Overriding environment")

# It has fields of every width, buttons, random draws, a phase of choosing, idling, and a mistake to be set off.
BUSY = """
    class Settings(rg.EngineSettings):
        duration: int = rg.setting(12, 1, 100, "Frames.")
        pauses: bool = rg.switch(False, "Whether it idles, and stops for choices.")
        limit: int = rg.setting(1000, 1, 1000, "The frame on which it divides by zero.")

    class Toy(rg.Episode):
        settings: Settings
        x: float = rg.real(-1, 1)
        small: int = rg.whole(-9, 9)
        medium: int = rg.whole(0, 30_000)
        wide: int = rg.whole(0, 2**62)
        presses: int = rg.counter("Presses.")
        spare_a: int = rg.whole(0, 2**62)  # these keep `pressed` away from all that `tick` changes
        spare_b: int = rg.whole(0, 2**62)
        pressed: int = rg.whole(0, 2**62)
        spare_c: int = rg.whole(0, 2**62)

    def reset(game):
        game.x = rg.uniform(game, -1, 1)

    def press(game, button, x, y):
        game.presses += button
        game.pressed += 1
        game.phase = rg.PLAYING

    def tick(game, x, y):
        game.x = rg.clip(game.x + rg.f32(0.25) * (x - y), -1, 1)
        game.medium += 7 // (game.settings.limit - game.frame) + 300 * (game.frame < 50)
        if game.x > 0.5:
            game.small, game.wide = rg.integer(game, -9, 9), game.wide + 2**33
            game.score += game.small
        game.idle = game.settings.pauses and game.frame % 7 == 2
        if game.frame >= game.settings.duration:
            game.phase, game.is_success = rg.OVER, game.x > 0
        elif game.settings.pauses and game.frame % 5 == 0:
            game.phase = rg.DECIDING

    def describe(game, table):
        rg.put(table, 0, 1, 320 + 300 * game.x, 320, 0, 0, 30, game.small)

    raingym.register("Busy-v0", build(
        rules=rg.Rules(Toy, reset, tick, observe, describe, press),
        features=[rg.Feature("x", -1, 1)],
        actions=[rg.Action("stay"), rg.Action("left", -1), rg.Action("up", 0, -1), rg.Action("fire", 1, 0, 2)],
        axes=[rg.Axis(name, "") for name in ("x", "y", "fire")],
    ))
"""
KEYWORDS = {
    "frameskip": st.integers(1, 5),
    "repeat_action_probability": st.sampled_from([0, 0, 0.3]),
    "max_episode_steps": st.integers(1, 9),
    "autoreset_mode": st.sampled_from(["NextStep", "SameStep", "Disabled"]),
    "obs_type": st.sampled_from(["vector", "entities", "tokens", ("vector", "entities")]),
    "frame_stack": st.integers(1, 2),
    "continuous": st.booleans(),
    "copy": st.booleans(),
    "num_threads": st.integers(1, 2),
    "randomize": st.just({"duration": (1, 30)}),
    "seed_range": st.just((5, 9)),
    "pauses": st.booleans(),
}


def envs_by(stepper, env_id, slots, **keywords):
    """0 is the scalar loop, and 1 the step across slots."""
    envs = gym.make_vec(env_id, slots, **keywords)
    envs.reset(seed=0)
    envs.action_space.seed(0)
    with mock.patch.object(across, "quicker", side_effect=lambda steppers, *_: steppers[stepper]) as chose:
        envs.step(envs.action_space.sample())
    assert chose.called
    envs.reset(seed=1)
    return envs


def as_bytes(value):
    if isinstance(value, dict | tuple) or getattr(value, "dtype", None) == object:  # noqa: E721
        return [as_bytes(each) for each in (value.values() if isinstance(value, dict) else value)]
    return value if value is None else value.tobytes()


def played(envs, steps=16):
    batch = envs.core.batch
    for _ in range(steps):
        results = envs.step(envs.action_space.sample())
        yield as_bytes((*results, batch._rows, batch.slots["drawn"], batch.steps))
        if envs.autoreset_mode.value == "Disabled" and (ended := results[2] | results[3]).any():
            envs.reset(options={"reset_mask": ended})


@pytest.fixture
def cartpole(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "examples" / "cartpole")
    raingym.register("RaingymCartPole-v0", "cartpole:CARTPOLE")
    return "RaingymCartPole-v0"


def test_both_steps_give_the_same_bytes_under_every_keyword():
    Notebook(BUSY)

    @settings(max_examples=60)
    @given(
        st.integers(64, 400),
        st.fixed_dictionaries({}, optional=KEYWORDS),
        st.sampled_from([{}, {"frameskip": 9}, {"pauses": True}, {"repeat_action_probability": 0.5}]),
    )
    @example(1024, {}, {})
    @example(130, {"obs_type": "pixels", "pixel_size": 32}, {})
    def agree(slots, keywords, of_one_slot):
        both = [envs_by(stepper, "Busy-v0", slots, **keywords) for stepper in (0, 1)]
        for envs in both:
            envs.configure(slots // 2, **of_one_slot)
        assert list(played(both[0])) == list(played(both[1]))

    agree()


def test_they_agree_on_cartpole(cartpole):
    scalar, in_vectors = (list(played(envs_by(stepper, cartpole, 320), 80)) for stepper in (0, 1))
    assert scalar == in_vectors


def test_a_mistake_in_one_slot_is_named_by_its_line():
    Notebook(BUSY)
    envs = envs_by(1, "Busy-v0", 128, frameskip=1)
    envs.configure(77, limit=3)
    envs.reset(seed=0)
    list(played(envs, 2))
    with pytest.raises(ValueError, match=r"<cell 2>, line \d+: A whole number is divided by zero"):
        list(played(envs, 1))


@pytest.mark.skipif(platform.machine() not in ("x86_64", "AMD64"), reason="it reads x86 assembly")
@pytest.mark.skipif(not across.HAS_OWN_PIPELINE, reason="this Numba compiles in its own way")
def test_cartpoles_physics_is_in_vector_instructions_with_its_checks_on(cartpole):
    rules = games.load(cartpole).rules
    arguments = (build.INDEX, build.array(rules.dtype), *entry.arguments_of(rules))
    assembly = build.compiled(
        rules.source.freeze(across.step_across), arguments, rules.is_checked
    ).library.get_asm_str()
    assert rules.is_checked
    assert set(re.findall(r"\bv?div([ps])s\b", assembly)) == {"p"}


def test_a_game_with_arrays_and_a_small_batch_keep_to_the_scalar_loop(cartpole):
    Notebook("raingym.register('Toy-v0', build())")
    cases = [(cartpole, 64), (cartpole, 63), ("Toy-v0", 64)]
    assert [across.suits(games.load(env_id), slots) for env_id, slots in cases] == [
        across.HAS_OWN_PIPELINE,
        False,
        False,
    ]
