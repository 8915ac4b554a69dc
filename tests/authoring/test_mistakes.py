"""A mistake in a game is reported in a few words, which say where it is."""

import gymnasium as gym
import pytest

import raingym
from helpers.firefly import SOURCE, firefly
from raingym import games
from raingym.authoring import RuleError
from raingym.engine import hooks

PLACE = "game.fly_x, game.fly_y = rg.uniform(game, 0, FIELD), rg.uniform(game, 0, FIELD)"  # in a helper of `reset`
TICK = "@rule\ndef tick(game: Firefly, steer_x: float, steer_y: float)"


def reset_first(games):
    hooks.reset(games[0])


def alone():
    """This fails much sooner than a whole env does."""
    games.load("Firefly-v0").rules.kernel(reset_first)


def in_an_env():
    gym.make("Firefly-v0").reset()


@pytest.mark.parametrize(
    ("old", "new", "words", "build"),
    [
        (PLACE, "game.flyx = 0", "no field 'flyx'", in_an_env),
        (PLACE, "game.x = game.settings.sped", "no field 'sped'", alone),
        (PLACE, "game.x = bonus", "'bonus' is not defined", alone),
        (PLACE, "game.x = np.zeros(3)[0]", "cannot allocate", in_an_env),
        (PLACE, "game.x = len([1, game.frame])", "cannot allocate", alone),
        (PLACE, "game.x = MOVES['left'][0]", "cannot use MOVES", alone),
        (PLACE, "game.x = rg.uniform(0, FIELD)", r"do not fit: uniform\(int, int\)", alone),
        (PLACE, "game.x = (1, 2)", "Cannot cast", alone),
        (TICK, "def tick(game)", r"of \(game, x, y\)", in_an_env),
    ],
)
def test_a_rule_that_cannot_be_compiled_is_named_by_file_and_line(tmp_path, old, new, words, build):
    with pytest.raises(RuleError, match=words) as caught:  # noqa: PT012
        firefly(tmp_path, (old, new), own_file=True)
        build()
    (path,) = tmp_path.glob("firefly*.py")
    assert str(caught.value).startswith(f"{path}, line {SOURCE[: SOURCE.index(old)].count(chr(10)) + 1}: ")
    assert len(str(caught.value)) < len(str(path)) + 200


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("-1, 1, ", "-0.1, 0.1, ", r"the feature d[xy] is .*, outside -0.1 to 0.1"),
        ('("dx", "dy")', '("dx", "dy", "dz")', "leaves the feature dz unwritten"),
        ('("dx", "dy")', '("dx",)', "writes past the end of its 1 features"),
        ('("dx", "dy")', '("dx", "dx")', "two of its features are called dx"),
        ("rows=4", "rows=3", "more entities than its table has rows"),
        ("    FLY: rg.Kind", "    9: rg.Kind", "wrote the kind 2, which its look does not have"),
        ("    FLY: rg.Kind", "    32: rg.Kind", "kinds numbered from 1 to 31"),
        ("    fly_x: float = rg.real(0, FIELD)", "    fly_x: float = rg.real(0, 100)", "its fly_x is out of range"),
        ("1800, 1, 36_000", "900_000, 1, 900_000", "does not end within an hour"),
        ("rg.setting(5.0,", "rg.setting(50.0,", "speed must be a number from 0.5 to 20"),
        (PLACE, "game.fly_x = np.random.random()", "seed does not fix these random numbers"),
        ('"Fireflies netted."', '""', "the field catches needs one line of words"),
        ('"Fireflies netted."', '"Netted.", needs="nets"', "needs 'nets', which is not a setting"),
        ("rows=4", 'rows=4, stage="x"', "a `whole` field of its state as its stage"),
    ],
)
def test_a_broken_contract_is_named(tmp_path, old, new, words):
    with pytest.raises(ValueError, match=words):  # noqa: PT012
        firefly(tmp_path, (old, new))
        raingym.check_game("Firefly-v0")


def test_a_fault_at_the_end_of_a_range_names_the_setting(tmp_path):
    firefly(tmp_path, ("1800, 1, 36_000", "1800, 1, 2**25"))
    with pytest.raises(raingym.ContractError, match=r"gave a clock the value .*, with duration=33554432"):
        raingym.check_game("Firefly-v0")


def test_annotations_that_python_keeps_as_text_are_no_mistake(tmp_path):
    firefly(tmp_path, ("import numpy as np", "from __future__ import annotations\nimport numpy as np"))
    assert gym.make("Firefly-v0", speed=2.0).unwrapped.settings["speed"] == 2
