"""Variants and outside games get an id, which works wherever a built-in one does."""

import json
import pickle

import gymnasium as gym
import numpy as np
import pytest

import raingym
import raingym_agents
from helpers.envs import assert_same, play, run_python
from helpers.firefly import firefly
from raingym import authoring, games
from raingym.engine import hooks
from raingym.engine.records import allocate


@pytest.fixture
def easy():
    raingym.register("FloodEasy-v0", base="Flood-v0", puddles=10)
    return "FloodEasy-v0"


def test_a_variant_plays_as_its_base_does_with_those_settings(easy):
    assert_same(play(gym.make_vec(easy, 3), 50), play(gym.make_vec("Flood-v0", 3, puddles=10), 50))
    assert gym.make(easy, puddles=20).unwrapped.settings["puddles"] == 20
    assert json.loads(gym.spec(easy).to_json())["kwargs"] == {"game": easy}
    assert easy not in raingym.IDS
    raingym.register("FloodEasier-v0", base=easy, boxes=20)
    assert gym.make("FloodEasier-v0").unwrapped.settings.items() >= {"puddles": 10, "boxes": 20}.items()
    assert games.load("FloodEasier-v0").base == "Flood-v0"


def test_a_variant_is_on_its_own_protocol_with_no_anchors(easy):
    report = raingym.evaluate(raingym_agents.make("random", easy), easy)
    assert (report.id, report.on_protocol, report.normalized, report.settings["puddles"]) == (easy, True, None, 10)


def test_a_worker_learns_a_variant_from_what_is_pickled_for_it(easy, tmp_path):
    env = gym.make(easy)
    env.reset(seed=0)
    (tmp_path / "sent").write_bytes(pickle.dumps((gym.spec(easy), env)))
    code = """
        import pickle, sys, gymnasium as gym
        spec, env = pickle.load(open(sys.argv[1], "rb"))
        print(gym.make(spec).unwrapped.settings["puddles"], env.step(1)[0].tolist())
    """
    assert run_python(code, tmp_path / "sent") == f"10 {env.step(1)[0].tolist()}"


def test_a_file_of_an_id_that_is_not_registered_says_so(easy, monkeypatch):
    env = gym.make(easy).unwrapped
    env.reset(seed=0)
    data = env.get_state().to_bytes()
    assert raingym.State.from_bytes(data) == env.get_state()
    with monkeypatch.context() as patch:
        patch.delitem(games._entries, easy)
        with pytest.raises(raingym.FormatError, match="'FloodEasy-v0', an id that is not registered"):
            raingym.State.from_bytes(data)


@pytest.mark.parametrize(
    ("arguments", "keywords", "words"),
    [
        (["Flood-v0"], {"base": "FloodStorm-v0"}, "Flood-v0 is taken"),
        (["CartPole-v1"], {"base": "Flood-v0"}, "CartPole-v1 is taken"),
        (["../Mine-v0"], {"base": "Flood-v0"}, "a short name and a version"),
        (["Mine"], {"base": "Flood-v0"}, "a short name and a version"),
        (["Mine-v0"], {}, "either a game"),
        (["Mine-v0", "a:B"], {"base": "Flood-v0"}, "either a game"),
        (["Mine-v0", 7], {}, "must be registered as a raingym.authoring.Game, not 7"),
        (["Mine-v0"], {"base": "Flod-v0"}, "Did you mean 'Flood-v0'"),
        (["Mine-v0"], {"base": "Flood-v0", "pudles": 3}, "Did you mean 'puddles'"),
        (["Mine-v0"], {"base": "Flood-v0", "puddles": 0}, "puddles must be a whole number from 1 to 128"),
        (["Mine-v0"], {"base": "Raindrop-v0", "min_gap": 100}, "must not exceed max_gap"),
    ],
)
def test_a_bad_registration_is_refused_and_leaves_nothing(arguments, keywords, words):
    before = dict(gym.registry)
    with pytest.raises((TypeError, ValueError), match=words):
        raingym.register(*arguments, **keywords)
    assert (games.ids(), gym.registry) == (raingym.IDS, before)


def test_a_wrong_keyword_is_refused_at_once_with_the_id_however_the_game_is_given(tmp_path):
    game = firefly(tmp_path).FIREFLY
    for given in ({"game": game}, {"game": "firefly:FIREFLY"}, {"base": "Firefly-v0"}):
        for keywords in ({"sped": 3}, {"speed": 99}, {"obs_type": "pixels"}):
            with pytest.raises(
                (TypeError, ValueError), match=f"Mine-v0 cannot be registered: .*{next(iter(keywords))}"
            ):
                raingym.register("Mine-v0", **given, **keywords)
    assert "Mine-v0" not in gym.registry


def test_a_game_loads_on_first_use():
    raingym.register("Mine-v0", "no_such_module:GAME")
    with pytest.raises(ImportError, match="Mine-v0 is registered as 'no_such_module:GAME'"):
        gym.make("Mine-v0")


def test_registering_again_redefines_an_id_and_its_variants(easy):
    raingym.register("FloodEasier-v0", base=easy, boxes=20)
    assert games.load("FloodEasier-v0").settings["puddles"].default == 10
    with pytest.warns(UserWarning, match="Overriding"):
        raingym.register(easy, base="Flood-v0", puddles=5)
    assert gym.make("FloodEasier-v0").unwrapped.settings["puddles"] == 5
    with pytest.raises(ValueError, match="variant of itself"):
        raingym.register(easy, base="FloodEasier-v0")


def test_an_id_made_with_gymnasium_alone_points_to_register(monkeypatch):
    monkeypatch.setitem(gym.registry, "Mine-v0", gym.spec("Flood-v0"))
    with pytest.raises(ValueError, match=r"raingym\.register"):
        raingym.evaluate(np.sign, "Mine-v0")


def test_two_ticks_from_one_factory_each_pay_their_own(tmp_path):
    module = firefly(tmp_path)

    def one_frame(records):
        hooks.tick(records[0], 0, 0)

    def paying(points):
        def tick(game, x, y):
            game.score += points

        rules = authoring.Rules(module.Firefly, module.reset, authoring.rule(tick), module.observe, module.describe)
        raingym.register(f"Pays{points}-v0", authoring.Game(**vars(module.FIREFLY) | {"rules": rules}))
        rules = games.load(f"Pays{points}-v0").rules
        records = allocate(rules.dtype, 1)
        rules.kernel(one_frame)(records)
        return records["score"][0]

    assert [paying(1), paying(100)] == [1, 100]


def test_a_game_with_no_picture_or_controls_is_drawn_from_its_kinds_and_played_by_keys(tmp_path):
    firefly(tmp_path)
    raingym.check_game("Firefly-v0")
    env = gym.make("Firefly-v0", render_mode="rgb_array").unwrapped
    env.reset(seed=0)
    picture = env.render()
    assert [picture[y, x].tolist() for x, y in [(320, 320), (300, 4)]] == [[120, 160, 220], [110, 200, 130]]
    assert {env.action_names[env.get_keys_to_action()[(ord(key),)]] for key in "ad"} == {"left", "right"}


def test_entry_points_register_games_and_variants_and_a_broken_one_only_warns(tmp_path):
    (tmp_path / "lab-1.dist-info").mkdir()
    (tmp_path / "lab-1.dist-info" / "METADATA").write_text("Name: lab\nVersion: 1\n", encoding="utf-8")
    points = "[raingym.games]\nbroken = nowhere\nvariants = lab:register\nLater-v0 = never_loaded:GAME\n"
    (tmp_path / "lab-1.dist-info" / "entry_points.txt").write_text(points, encoding="utf-8")
    source = "import raingym\ndef register(): raingym.register('FloodEasy-v0', base='Flood-v0', puddles=10)"
    (tmp_path / "lab.py").write_text(source, encoding="utf-8")
    code = """
        import sys, warnings, gymnasium
        with warnings.catch_warnings(record=True) as caught:
            import raingym
        print(*raingym.games.ids()[len(raingym.IDS):], "numba" in sys.modules, *(each.message for each in caught))
    """
    assert run_python(code, cwd=tmp_path) == (
        "Later-v0 FloodEasy-v0 False "
        "raingym skipped the entry point broken = nowhere of the package lab: No module named 'nowhere'"
    )
