"""An outside game reports its mistakes by file and line in every interface, with no call of `check_game`."""

import dataclasses
import re
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest

import raingym
from helpers import faulty
from helpers.faulty import Fault, line_of
from helpers.notebook import REGISTER, Notebook, toy
from raingym import games
from raingym.web import pages, wasm_entry

pytestmark = pytest.mark.filterwarnings("ignore:.*Overriding environment")

NAMED = line_of("Fault.OVERRUN") + "An index is out of bounds"


def in_one_env():
    env = gym.make("Faulty-v0")
    env.reset()
    env.step(0)


def in_threads():
    envs = gym.make_vec("Faulty-v0", 8, num_threads=2)
    envs.reset()
    envs.step(np.zeros(8, int))


def in_a_variant():
    raingym.register("Short-v0", base="Faulty-v0", duration=6)
    sim = raingym.Simulator("Short-v0")
    sim.rollout(sim.reset([0])[0], [[0]])


@pytest.mark.parametrize("play", [in_one_env, in_threads, in_a_variant])
def test_an_index_past_an_array_is_refused(play):
    faulty.register(Fault.OVERRUN)
    with pytest.raises(ValueError, match=NAMED):
        play()


@pytest.mark.needs("jax")
def test_jax_names_the_line_too():
    import jax

    import raingym.jax

    faulty.register(Fault.OVERRUN)
    (env, params), key = raingym.jax.make("Faulty-v0"), jax.random.key(0)
    with pytest.raises(Exception, match=NAMED):
        jax.block_until_ready(env.step(key, env.reset(key, params)[1], 0, params))


@pytest.mark.needs("jax")
def test_jax_checks_a_game_that_it_has_already_played_unchecked():
    import jax

    import raingym.jax

    def reward(checked):
        faulty.register(Fault.BY_ZERO, checked)
        env, key = raingym.jax.make("Faulty-v0")[0], jax.random.key(0)
        return float(env.step(key, env.reset(key)[1], 0)[2])

    assert reward(checked=False) == -1
    with pytest.raises(Exception, match="divided by zero"):
        reward(checked=True)


def test_a_feature_that_is_written_only_sometimes_is_refused():
    faulty.register(Fault.UNWRITTEN)
    with pytest.raises(ValueError, match=line_of("def observe") + "observe leaves a feature unwritten"):
        in_one_env()


def test_a_row_past_the_table_is_named_by_its_line():
    faulty.register(Fault.NO_ROW)
    with pytest.raises(
        ValueError, match=line_of("Fault.NO_ROW") + "The game has more entities than its table has rows"
    ):
        gym.make("Faulty-v0", obs_type="entities").reset()


def test_a_long_game_is_no_mistake():
    Notebook(REGISTER)
    env = toy()
    env.reset()
    env.core.batch.games["frame"] = 10**9
    assert env.step(0)[1] == 1


def test_only_the_built_in_ids_and_their_variants_go_unchecked():
    raingym.register("Easy-v0", base="Flood-v0", puddles=3)
    raingym.register("Mine-v0", dataclasses.replace(games.load("Flood-v0"), title="Mine"))
    assert [games.load(each).rules.is_checked for each in ("Flood-v0", "Easy-v0", "Mine-v0")] == [False, False, True]


@pytest.mark.needs("chromium")
def test_a_page_names_the_line_but_not_the_authors_folder(tmp_path):
    from helpers.browser import chromium

    play = """(slot) => {
      try {
        new Engine(data.games[0]).begin(fromHex(slot), 0n).playAll(() => 0);
      } catch (error) {
        return error.message;
      }
    }"""
    faulty.register(Fault.BY_ZERO)
    assert str(Path(faulty.__file__).parent).encode() not in wasm_entry.module_of(games.load("Faulty-v0")).code
    with chromium(tmp_path) as browser, browser.open(pages.play_page(["Faulty-v0"])) as tab:
        said = tab.inside(play, gym.make_vec("Faulty-v0", 1).core.batch.slots.tobytes().hex())
    assert re.match(f"Faulty-v0: {line_of('Fault.BY_ZERO', 'faulty.py')}A whole number is divided by zero", said)
