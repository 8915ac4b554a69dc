"""An outside game reports its mistakes by file and line in every interface, with no call of `check_game`."""

import dataclasses
import re

import gymnasium as gym
import numpy as np
import pytest

import raingym
from helpers.firefly import firefly
from helpers.notebook import REGISTER, Notebook, paid, toy
from raingym import games
from raingym.web import pages, wasm_entry

pytestmark = pytest.mark.filterwarnings("ignore:.*Overriding environment")

OVERRUN = "def tick(game, x, y):\n    game.cells[game.frame] = 1"  # in the first step's fourth frame
NAMED = "<cell 2>, line 2: An index is out of bounds"


def in_one_env():
    env = gym.make("Toy-v0")
    env.reset()
    env.step(0)


def in_threads():
    envs = gym.make_vec("Toy-v0", 8, num_threads=2)
    envs.reset()
    envs.step(np.zeros(8, int))


def in_a_variant():
    raingym.register("Short-v0", base="Toy-v0", duration=6)
    sim = raingym.Simulator("Short-v0")
    sim.rollout(sim.reset([0])[0], [[0]])


@pytest.mark.parametrize("play", [in_one_env, in_threads, in_a_variant])
def test_an_index_past_an_array_is_refused(play):
    Notebook(OVERRUN, REGISTER)
    with pytest.raises(ValueError, match=NAMED):
        play()


@pytest.mark.needs("jax")
def test_jax_names_the_line_too():
    import jax

    import raingym.jax

    Notebook(OVERRUN, REGISTER)
    (env, params), key = raingym.jax.make("Toy-v0"), jax.random.key(0)
    with pytest.raises(Exception, match=NAMED):
        jax.block_until_ready(env.step(key, env.reset(key, params)[1], 0, params))


def test_a_feature_that_is_written_only_sometimes_is_refused():
    Notebook("def observe(game, out):\n    if game.frame == 0: out[0] = 1", REGISTER)
    with pytest.raises(ValueError, match="<cell 2>, line 1: observe leaves a feature unwritten"):
        paid()


def test_a_row_past_the_table_is_named_by_its_line():
    Notebook("def describe(game, table):\n    rg.status(table, 1, 1, 0)", REGISTER)
    with pytest.raises(ValueError, match="<cell 2>, line 2: The game has more entities than its table has rows"):
        gym.make("Toy-v0", obs_type="entities").reset()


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
    line = "    game.frames_still +="
    firefly(tmp_path, (line, f"    game.score += 1 // (game.frame - 3)\n{line}"), own_file=True)
    (path,) = tmp_path.glob("firefly*.py")
    assert str(tmp_path).encode() not in wasm_entry.module_of(games.load("Firefly-v0")).code
    with chromium(tmp_path) as browser, browser.open(pages.play_page(["Firefly-v0"])) as tab:
        said = tab.inside(play, gym.make_vec("Firefly-v0", 1).core.batch.slots.tobytes().hex())
    assert re.match(rf"Firefly-v0: {path.name}, line \d+: A whole number is divided by zero", said)
