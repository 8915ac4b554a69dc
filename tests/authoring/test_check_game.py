"""`check_game` finds the mistakes that a game would otherwise play through in silence, or never come back from."""

import gymnasium as gym
import numba
import numpy as np
import pytest

import raingym
from helpers import faulty
from helpers.faulty import Fault, line_of
from helpers.notebook import REGISTER, Notebook, paid
from raingym import games
from raingym.authoring import RuleError, integer
from raingym.engine.jit.build import type_of
from raingym.engine.jit.errors import RuleMistakeError
from raingym.engine.records import allocate

pytestmark = pytest.mark.filterwarnings("ignore:.*Overriding environment")


def run(statement, checked=True):
    """Run a statement on a game of zeros. It stands on line 5 of the third cell."""
    constants = "HALF, WHOLE = 0.5, 2.0; half = rg.rule(lambda: 0.5); TABLE = np.zeros((2, 3))"
    constants += "; import random; from random import random as chance"
    source = f"def kernel(games):\n    inner(games[0])\n@rg.rule\ndef inner(game):\n    {statement}"
    notebook = Notebook(constants, source, f"raingym.register('Toy-v0', build(checked={checked}))")
    rules = games.load("Toy-v0").rules
    records = allocate(rules.dtype, 1)
    rules.kernel(notebook.names["kernel"])(records)
    return records[0]


@pytest.mark.parametrize(
    ("statement", "words"),
    [
        ("game.score += 0.5", r"The field score .* fraction .* write int\(\.\.\.\)"),
        ("game.score += half()", "fraction"),
        ("game.cells[1] = half()", "fraction"),
        ("game.cells.fill(half())", "fraction"),
        ("if game.frame == 77: game.score -= 3 * rg.f32(HALF)", "fraction"),  # on a line that is never played
        ("if game.frame == 77: game.cells[0] = game.frame / 2", "fraction"),
        ("if game.frame == 77: game.score = game.x", "fraction"),
        ("game.cells[0] = game.frame + 256", "wrap around"),
        ("game.cells[3] = -128; game.cells -= 1", "wrap around"),
        ("game.cells[2] = 64; np.add(game.cells, game.cells, game.cells)", "wrap around"),
        ("game.cells[:] = (1, 2, 128, 4)", "wrap around"),
        ("game.cells[:] = (1.0, 2.5, 3.0, 4.0)", "fraction"),
        ("game.x = rg.integer(game, 1, game.frame)", "no number to draw"),
        ("game.x = game.cells[game.frame + 4]", "out of bounds"),
        ("game.cells[game.frame - 5] = 1", "out of bounds"),
        ("game.x = TABLE[0, game.frame + 3]", "out of bounds"),
        ("game.x = TABLE.flat[game.frame + 6]", "out of bounds"),
        ("game.score = (1, 2, 3)[game.frame + 3]", "out of bounds"),
        ("game.score += 7 // game.frame", "divided by zero"),
        ("game.score %= game.cells[0]", "divided by zero"),
        ("game.score += divmod(7, game.frame)[0]", "divided by zero"),
        ("game.score += np.mod(7, game.frame)", "divided by zero"),
        ("while game.frame == 0: game.x = rg.random(game)", "does not end"),
        ("game.x = np.random.random()", "seed does not fix"),
        ("if game.frame == 77: game.score = np.random.randint(3)", "seed does not fix"),
        ("game.x = random.uniform(0, 1)", "seed does not fix"),
        ("game.x = chance()", "seed does not fix"),
    ],
)
def test_a_mistake_in_a_rule_is_named_by_file_and_line(statement, words):
    with pytest.raises(RuleMistakeError, match=f"^<cell 3>, line 5: .*{words}") as caught:
        run(statement)
    assert str(caught.value).endswith(statement)


def test_whole_values_and_fractions_that_are_dropped_on_purpose_pass():
    terms = "WHOLE + int(1.5) + round(0.9) + (game.x + 3) // 2 + np.floor(1.5) + rg.clip(9, 0, 4) + game.cells[-4]"
    last_items = "TABLE.flat[game.frame + 5] + (1, 2, 3)[game.frame + 2]"
    assert run(f"game.cells.fill(WHOLE); game.score += {terms} + {last_items}")["score"] == 15


def test_arithmetic_on_a_whole_array_may_use_all_its_room():
    statement = "game.cells[:] = (1, -2, 3, 63); game.cells += game.cells; game.cells -= rg.integer(game, -1, -1)"
    assert run(statement)["cells"].tolist() == [3, -3, 7, 127]


def test_a_whole_array_that_is_scaled_by_a_fraction_is_refused_in_words():
    with pytest.raises(RuleError, match=r"^<cell 3>, line 5: (?!.*NoneType)"):
        run("game.cells *= 0.5", checked=False)


@pytest.mark.parametrize("variable", [None, 0])
def test_indices_are_checked_even_in_a_helper_of_numbas(variable, monkeypatch):
    monkeypatch.setattr(numba.config, "BOUNDSCHECK", variable)
    with pytest.raises(RuleMistakeError, match="line 6: An index"):
        run("game.x = fifth(game.cells)\nfifth = numba.njit(lambda cells: cells[4])")


@pytest.mark.parametrize("call", ["np.argsort(game.cells)", "np.cumsum(game.cells)", "(game.cells + 1)"])
def test_a_rule_that_allocates_is_told_so(call):
    with pytest.raises(RuleError, match=r"^<cell 3>, line 5: A rule cannot allocate"):
        run(f"game.score = {call}[0]", checked=False)


def test_an_unchecked_game_runs_with_its_mistake_and_check_game_still_finds_it():
    faulty.register(Fault.BY_ZERO, checked=False)
    with pytest.raises(raingym.ContractError, match=line_of("Fault.BY_ZERO") + "A whole number is divided by zero"):
        raingym.check_game("Faulty-v0")
    assert paid(gym.make("Faulty-v0")) == -1 - 1 + 0 + 1


@pytest.mark.parametrize(
    ("fault", "words"),
    [
        (Fault.IDLES, line_of("def tick") + "A step idles for hours"),
        (Fault.LOOPS, line_of("Fault.LOOPS") + "A loop does not end.*, with duration=100"),
        (Fault.LATE_OVERRUN, line_of("Fault.LATE_OVERRUN") + "An index is out of bounds"),
        (Fault.NO_REFRESH, "differently from its snapshot"),
        (Fault.COUNT_FALLS, "its catches fell during an episode"),
        (Fault.EARLY_ENDING, "sets an ending while the episode goes on"),
        (Fault.NO_ENDING, "none of its endings set: is_dawn"),
    ],
    ids=lambda value: getattr(value, "name", ""),
)
def test_a_mistake_in_play_is_found(fault, words):
    faulty.register(fault)
    with pytest.raises(raingym.ContractError, match=words):
        raingym.check_game("Faulty-v0")


@pytest.mark.parametrize(
    ("keywords", "words"),
    [
        ("splits={'duration': rg.Varied((5, 9), above=(50, 200))}", "split='held_out'.*duration.*from 1 to 100"),
        ("splits={'duration': rg.Varied((9, 5), above=(50, 60))}", "split='train'.*reversed"),
        ("splits={'duration': rg.Varied((5, 9), above=(9, 20))}", "wholly below and above"),
        ("splits={'duration': rg.Varied((5, 9), below=(20, 30))}", "wholly below and above"),
        ("splits={'duration': rg.Varied((5, 9))}", "hold nothing out"),
        ("splits={'duration': (5, 9)}", "must be Varied"),
        ("actions=[rg.Action('far', x=2)]", "x of the action far"),
        ("actions=[rg.Action('fire', button=1)]", "no press"),
        ("settings=rg.offer(Settings, duration={'absent': 0})", "`absent` of the setting duration"),
        ("options={'start': print}", "must be Option"),
        ("options={'episode_seed': rg.Option(print, '')}", "taken"),
        ("info=('settings',)", "a record and not a field"),
        ("look=rg.Look((0, 0, 256), {})", "colour of its background"),
        ("look=rg.Look((0, 0, 0), {1: rg.Kind('dot', colour=(0.5, 1, 1))})", "colour of its dot"),
        ("look=rg.Look((0, 0, 0), {1: rg.Kind('dot', shape=9)})", "shape of its dot"),
        ("look=rg.Look((0, 0, 0), {1: rg.Kind('dot', unit=0)})", "`unit` above 0"),
        ("presenter='flood'", "flood presenter needs the kind"),
        ("sanity=lambda games: {'y': games['y'] > 0}", "no field of name y"),
        ("sanity=lambda games: {'x': games['x'] > 0.6}", "could have come to its x"),
        ("picture='no_such_picture'", "no_such_picture"),
        ("agents={'expert': lambda observation: 7}", "agent expert cannot play"),
    ],
)
def test_a_wrong_declaration_is_named(keywords, words):
    Notebook(f"raingym.register('Toy-v0', build({keywords}))")
    with pytest.raises(raingym.ContractError, match=words):
        raingym.check_game("Toy-v0")


@pytest.mark.parametrize(
    ("name", "declaration", "words"),
    [
        ("Settings", "palette: int = rg.setting(1, 1, 2, '')", "name of a keyword"),
        ("Toy", "lives: int = rg.whole(1, 3, absent=0)", "`absent` inside it"),
        ("Toy", "action_mask: rg.Array = rg.whole(0, 1, 2)", "one item for each of its 1 actions"),
    ],
)
def test_a_wrong_field_is_named(name, declaration, words):
    info = ("action_mask",) * ("action_mask" in declaration)
    classes = f"class {name}({name}):\n    {declaration}\nclass Toy(Toy):\n    settings: Settings"
    Notebook(classes, f"raingym.register('Toy-v0', build(info={info}))")
    with pytest.raises(raingym.ContractError, match=words):
        raingym.check_game("Toy-v0")


@pytest.mark.parametrize(
    ("declaration", "keywords", "words"),
    [
        ("score: float = rg.real(0, 9)", "", "score of Toy is the engine's own"),
        ("phase: float = rg.real(0, 7)", "", "phase of Toy is the engine's own"),
        ("lives: int = rg.setting(3, 1, 5, '')", "", "lives of Toy is a setting"),
        ("settings: rg.EngineSettings", "", "has no setting duration"),
        ("pass", "settings=Settings", r"must be `offer\(Settings\)`"),
        ("pass", "settings=rg.offer(Settings, durration={'default': 5})", "Unknown setting 'durration'"),
        ("pass", "settings=rg.offer(Settings, without=('clock',))", "Unknown setting 'clock'"),
        ("pass", "settings=rg.offer(Settings, duration={'high': 1000})", "no room"),
        ("pass", "actions=['stay']", r"needs Action\(...\) in place of 'stay'"),
        ("pass", "look=rg.Look((0, 0, 0), [rg.Kind('dot')])", "must be a dict"),
        ("pass", "rows=4 / 2", "a whole number of rows"),
    ],
)
def test_a_declaration_that_would_be_ignored_or_misread_is_refused_at_once(declaration, keywords, words):
    with pytest.raises((TypeError, ValueError), match=words):
        Notebook(f"class Toy(Toy):\n    {declaration}", f"build({keywords})")


def test_a_game_may_declare_the_range_of_its_score():
    Notebook("class Toy(Toy):\n    score: int = rg.whole(0, 1000)", REGISTER)
    assert (games.load("Toy-v0").rules.dtype["score"], paid()) == ("int16", 1)


def test_no_env_swallows_a_setting_that_is_named_as_one_of_its_keywords():
    settings = "class Settings(Settings):\n    grayscale: bool = rg.switch(False, '')"
    Notebook(settings, "class Toy(Toy):\n    settings: Settings", REGISTER)
    with pytest.raises(ValueError, match="grayscale of Toy-v0 has the name of a keyword"):
        gym.make("Toy-v0", grayscale=True)


def test_a_range_that_no_whole_number_holds_is_refused():
    with pytest.raises(ValueError, match="cannot range from 0 to 9223372036854775808"):
        Notebook("rg.whole(0, 2**63)")


@pytest.mark.parametrize(("low", "high"), [(0, 2**32 - 1), (-(2**40), 2**40), (0, 2**63 - 1), (1, 2**31)])
def test_a_random_whole_number_stays_in_a_wide_range_and_covers_it(low, high):
    def draw(games, out):
        for n in range(len(out)):
            out[n] = integer(games[0], out[n], high)

    Notebook(REGISTER)
    rules, drawn = games.load("Toy-v0").rules, np.full(1000, low)
    rules.kernel(draw, type_of(drawn))(allocate(rules.dtype, 1), drawn)
    assert low <= drawn.min() < low + (high - low) // 50
    assert high - (high - low) // 50 < drawn.max() <= high


@pytest.mark.parametrize("declaration", ["lives: int", "lives: int = 3"])
def test_a_field_with_no_range_is_refused(declaration):
    with pytest.raises(TypeError, match="The field lives of Toy has no range"):
        Notebook(f"class Toy(Toy):\n    {declaration}", "build()")


@pytest.mark.parametrize(("name", "line"), [("Settings", "frameskip = 1"), ("Toy", "lives = rg.whole(1, 3)")])
def test_a_field_with_no_annotation_is_warned_of(name, line):
    notebook = Notebook(f"class {name}({name}):\n    {line}\nclass Toy(Toy):\n    settings: Settings")
    with pytest.warns(UserWarning, match=f"{name}.{line.split()[0]} has no annotation"):
        notebook.run(REGISTER)


def test_sound_splits_are_played_and_pass():
    Notebook("raingym.register('Toy-v0', build(splits={'duration': rg.Varied((5, 9), (1, 2), (10, 20))}))")
    raingym.check_game("Toy-v0")
