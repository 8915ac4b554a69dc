"""Any game, at any settings, can have a normalised scale, and a report says which one it used."""

import dataclasses
import json

import numpy as np
import pytest

import raingym
import raingym_agents
from helpers.firefly import firefly
from helpers.training import CLASSIC, SHORT, command, flags
from raingym import games
from raingym.evaluation.check_agents import check_agents
from raingym_agents.sweeps import sweep
from raingym_agents.training.recipes.planning import Request
from raingym_cli import arcade_agents

pytestmark = pytest.mark.filterwarnings("ignore:.*Overriding environment", "error:.*anchors")

RAINDROP, FIREFLY = "Raindrop-v0", "Firefly-v0"


def score(name, env_id, anchors=None, **settings):
    return raingym.evaluate(raingym_agents.make(name, env_id, **settings), env_id, anchors=anchors, **settings)


@pytest.fixture
def game(tmp_path):
    return firefly(tmp_path).FIREFLY


def register_changed(game, **changes):
    raingym.register(FIREFLY, dataclasses.replace(game, **changes))
    return games.load(FIREFLY)


def test_measured_anchors_are_the_published_ones_whatever_the_spaces():
    report = score("random", RAINDROP)
    assert raingym_agents.measure_anchors(RAINDROP, obs_type="pixels", continuous=True) == report.anchors
    assert report.anchors_source == "id"


def test_other_settings_are_said_not_to_fit_the_ids_anchors_and_can_have_their_own():
    unfit, pair = score("expert", RAINDROP, **SHORT), raingym_agents.measure_anchors(RAINDROP, **SHORT)
    assert (unfit.anchors_source, unfit.anchors) == ("defaults", (22.7, 132.03))
    assert "default settings, NOT of these" in str(unfit)
    reports = [score(name, RAINDROP, pair, **SHORT) for name in ("random", "expert")]
    assert [(each.normalized, each.anchors, each.anchors_source) for each in reports] == [
        (0, pair, "given"),
        (1, pair, "given"),
    ]
    for text in ("measure", f"{pair[0]},{pair[1]}"):
        printed = json.loads(command("eval", RAINDROP, "--json", "--anchors", text, *flags({}))[1])
        assert (printed["normalized"], printed["anchors"]) == (1, list(pair))


def test_given_anchors_are_not_mixed_with_those_of_a_splits_parts():
    report = score("random", RAINDROP, (0, 10), split="held_out", max_episode_steps=1)
    assert {part["normalized"] for part in report.by_setting.values()} == {None}


@pytest.mark.parametrize("bad", ["measure", 5, (1,), (1, 2, 3), (1, "2"), (0, np.nan), (2, 2), (3, 1), ((1, 2), 3)])
def test_bad_anchors_are_refused(bad, game):
    with pytest.raises(ValueError, match="anchors"):
        raingym.evaluate(lambda _: 0, CLASSIC, anchors=bad)
    with pytest.raises(ValueError, match="anchors of Firefly"):
        dataclasses.replace(game, anchors=bad)


def test_fireflys_expert_and_anchors_are_its_scale(game):
    assert raingym_agents.measure_anchors(FIREFLY) == game.anchors
    report = score("expert", FIREFLY, continuous=True)
    assert (report.normalized, report.anchors_source, report.on_protocol) == (1, "id", True)
    assert "random 0.3, expert 23.3" in command("list", FIREFLY)[1]
    with pytest.raises(ValueError, match="needs obs_type='vector'"):
        raingym_agents.make("expert", FIREFLY, obs_type="pixels")


def test_a_variant_keeps_the_agents_and_loses_the_anchors_if_it_differs(game):
    raingym.register("Same-v0", base=FIREFLY, speed=5)
    raingym.register("Brief-v0", base=FIREFLY, duration=200)
    assert games.load("Same-v0").anchors == game.anchors
    assert score("expert", "Brief-v0").normalized is None
    assert score("expert", "Brief-v0", raingym_agents.measure_anchors("Brief-v0")).normalized == 1


def test_such_scores_enter_results_which_open_where_the_game_is_unknown(game, tmp_path, monkeypatch):
    raingym.register("Brief-v0", base=FIREFLY, duration=200)
    results, pair = raingym.Results(), raingym_agents.measure_anchors("Brief-v0")
    results.add("mine", score("expert", FIREFLY), seed=0)
    results.add("mine", score("expert", "Brief-v0", (pair[0], 2 * pair[1] - pair[0])), seed=0)
    results.save(tmp_path / "mine.json")
    with monkeypatch.context() as patch:
        patch.setattr(games, "_entries", {name: games._entries[name] for name in raingym.IDS})
        with pytest.warns(UserWarning, match="1 run is too few"):
            matrix = raingym.Results.load(tmp_path / "mine.json").matrix("mine", suite=[FIREFLY, "Brief-v0"])
    np.testing.assert_allclose(matrix, [[1, 0.5]])


def test_a_games_agents_are_offered_everywhere(game):
    class Still:
        obs_type = "entities"

        def predict(self, tables):
            assert tables.ndim == 3
            return np.zeros(len(tables), int), None

    register_changed(game, agents={"still": Still, "chaser": "firefly:expert"})
    assert raingym_agents.names(FIREFLY) == tuple(arcade_agents.offered(FIREFLY)) == ("random", "still", "chaser")
    assert [plan.algo for plan in sweep.plans([FIREFLY], [], [0], Request())[0]] == ["random", "still", "chaser", "ppo"]
    assert score("chaser", FIREFLY, duration=300).mean_return > score("still", FIREFLY, duration=300).mean_return
    with pytest.raises(ValueError, match="has no expert to measure anchors with"):
        raingym_agents.measure_anchors(FIREFLY)


@pytest.mark.parametrize("agents", [[len], {"random": len}, {"a/b": len}, {"expert": 3}, {"expert": "no_colon"}])
def test_misdeclared_agents_are_refused(agents, game):
    with pytest.raises((TypeError, ValueError), match=r"agents? of Firefly"):
        dataclasses.replace(game, agents=agents)


@pytest.mark.parametrize("agent", [lambda _: 9, lambda seen: seen[5], "firefly:gone"])
def test_the_check_names_an_agent_that_cannot_play(agent, game):
    with pytest.raises(ValueError, match="its agent mine cannot play"):
        check_agents(register_changed(game, agents={"mine": agent}))


def test_check_game_checks_the_agents(game):
    register_changed(game, agents={"mine": lambda _: 9})
    with pytest.raises(raingym.ContractError, match="its agent mine cannot play"):
        raingym.check_game(FIREFLY)


@pytest.mark.parametrize(("anchors", "whose"), [((0.27, 30), "expert"), ((3, 23.31), "random")])
def test_the_check_warns_of_anchors_that_do_not_fit_the_rules(anchors, whose, game):
    with pytest.warns(UserWarning, match=f"give {whose} play"):
        check_agents(register_changed(game, anchors=anchors))


@pytest.mark.needs("data")
def test_a_dataset_has_anchors_that_fit_its_settings_and_its_step_cap(tmp_path, monkeypatch):
    import minari

    def scale(name):
        stored = minari.load_dataset(name).storage.metadata
        return stored["ref_min_score"], stored["ref_max_score"]

    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path))
    raingym.make_dataset("short-v0", raingym.record(lambda _: 1, RAINDROP, seeds=[0], **SHORT))
    assert scale("short-v0") == raingym_agents.measure_anchors(RAINDROP, **SHORT)
    assert command("dataset", "capped-v0", RAINDROP, "--episodes=1", "--set=max_episode_steps=90")[0] == 0
    assert scale("capped-v0") == raingym_agents.measure_anchors(RAINDROP, max_episode_steps=90)
    assert minari.load_dataset("capped-v0").recover_environment().spec.max_episode_steps == 90
    assert command("dataset", "given-v0", RAINDROP, "--episodes=1", "--anchors=2,3", *flags({}))[0] == 0
    assert scale("given-v0") == (2, 3)
