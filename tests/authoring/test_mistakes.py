"""A mistake in a game is reported in a few words, which say where it is."""

import gymnasium as gym
import pytest

import raingym
from helpers.firefly import SOURCE, firefly
from raingym.authoring import RuleError

PLACE = "game.fly_x, game.fly_y = rg.uniform(game, 0, FIELD), rg.uniform(game, 0, FIELD)"  # in a helper of `reset`


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        (PLACE, "game.flyx = 0", "no field 'flyx'"),
        (PLACE, "game.x = game.settings.sped", "no field 'sped'"),
        (PLACE, "game.x = bonus", "'bonus' is not defined"),
        (PLACE, "game.x = np.zeros(3)[0]", "cannot allocate"),
        (PLACE, "game.x = len([1, game.frame])", "cannot allocate"),
        (PLACE, "game.x = MOVES['left'][0]", "cannot use MOVES"),
        (PLACE, "game.x = rg.uniform(0, FIELD)", r"do not fit: uniform\(int, int\)"),
        (PLACE, "game.x = (1, 2)", "Cannot cast"),
        ("@rule\ndef tick(game: Firefly, steer_x: float, steer_y: float)", "def tick(game)", r"of \(game, x, y\)"),
    ],
)
def test_a_rule_that_cannot_be_compiled_is_named_by_file_and_line(tmp_path, old, new, words):
    with pytest.raises(RuleError, match=words) as caught:  # noqa: PT012
        firefly(tmp_path, (old, new), own_file=True)
        gym.make("Firefly-v0").reset()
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
        ("game.catches += 1", "game.catches = 1 - game.catches", "its catches fell during an episode"),
        ("        game.is_dawn = True", "    game.is_dawn = True", "sets an ending while the episode goes on"),
        ("        game.is_dawn = True", "", "none of its endings set: is_dawn"),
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
