"""The JAX examples run, against the real libraries."""

import functools
import importlib
import sys

import jax
import numpy as np
import pytest

import raingym
import raingym.jax
from helpers.envs import ROOT

pytestmark = pytest.mark.needs("jax", "optax")

RAINDROP, SEEDS = "Raindrop-v0", raingym.VALIDATION_SEEDS[:4]


def example(name):
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(ROOT / "examples")
        return importlib.import_module(name)


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    """The results that one short command saves, and its first seed's networks at each point of the curve."""
    jax_ppo, out, points = example("jax_ppo"), tmp_path_factory.mktemp("runs"), []

    def watched(*arguments, train=jax_ppo.train):
        for steps, agents in train(*arguments):
            points.append(agents[0])
            yield steps, agents

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(jax_ppo, "train", watched)
        patch.setattr(jax_ppo, "CURVE_POINTS", 2)
        patch.setattr(sys, "argv", ["jax_ppo.py", "--steps", "200000", "--seeds", "2", "--out", str(out)])
        jax_ppo.main()
    return raingym.Results.load(out), points


@pytest.mark.slow
def test_ppo_learns_on_each_of_its_mapped_seeds_and_saves_them_for_a_report(trained):
    runs = trained[0].runs
    assert [(run["name"], run["seed"], run["steps"]) for run in runs] == [("jax-ppo", n, 196_608) for n in (0, 1)]
    assert runs[0]["report"]["returns"] != runs[1]["report"]["returns"]
    for run in runs:
        assert run["report"]["on_protocol"]
        assert run["report"]["mean_return"] > 2 * max(run["curve"][0]["mean_return"], 22.7)  # random play's


@pytest.mark.needs("mctx")
def test_the_search_examples_own_loop_scores_a_policy_as_evaluate_does(trained):
    search, networks, env = example("mctx_search"), trained[1][-1], raingym.jax.make(RAINDROP)[0]
    scores = search.play(env, functools.partial(search.search, env, None, networks, 0), SEEDS)
    np.testing.assert_array_equal(scores, raingym.evaluate(networks, RAINDROP, seeds=SEEDS).returns)


@pytest.mark.needs("mctx")
def test_the_search_changes_moves_and_cannot_see_the_true_future(trained):
    search, networks, sim, stepped = example("mctx_search"), trained[1][-1], raingym.Simulator(RAINDROP), []
    rows = sim.rollout(sim.reset(range(40))[0], np.ones((40, 100), int))[0]

    class Watched(raingym.jax.Env):
        def step(self, key, state, action):
            jax.debug.callback(lambda row: stepped.append(bytes(row)), state.row)
            return super().step(key, state, action)

    choose = jax.jit(functools.partial(search.search, Watched(RAINDROP), example("jax_ppo").Recipe(), networks, 6))
    moves = np.asarray(choose(jax.random.key(0), raingym.jax.EnvState(rows, np.zeros(40, np.int32))))
    assert (moves != networks.predict(sim.observe(rows), sim.action_masks(rows))[0]).any()
    jax.effects_barrier()
    assert len(stepped) == 6 * 40
    assert not set(stepped) & set(map(bytes, rows))


@pytest.mark.needs("rejax")
def test_rejax_learns():
    assert example("rejax_ppo").train(RAINDROP, 1_000_000).normalized > 0.7
