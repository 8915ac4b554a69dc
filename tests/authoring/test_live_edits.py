"""After an edit in a live process, a new env plays the new source, and what was made before works or is refused."""

import copy
import importlib
import pickle
import sys
import textwrap

import gymnasium as gym
import pytest

import raingym
from helpers.kernels import afresh
from helpers.notebook import FIRST_CELL, REGISTER, Notebook, paid, toy
from raingym import games
from raingym.engine.records import allocate

pytestmark = pytest.mark.filterwarnings("error::UserWarning", "ignore:.*Overriding environment")

PAYS_5 = "@rg.rule\ndef bonus(game):\n    return 5"


@pytest.mark.parametrize("edit", ["PAY = 5", PAYS_5], ids=["constant", "helper"])
@pytest.mark.parametrize(
    "then", [REGISTER, "raingym.register('Toy-v0', GAME)", ""], ids=["new", "same", "unregistered"]
)
def test_a_new_env_plays_the_edit_and_an_old_one_keeps_its_game(edit, then):
    notebook = Notebook(REGISTER, "raingym.register('Long-v0', base='Toy-v0', duration=99)")
    played, unplayed = toy(), toy()
    assert paid(played) == 1
    notebook.run(edit, then)
    assert [paid(), paid(gym.make("Long-v0", frameskip=1))] == [5, 5]
    assert [paid(played), paid(unplayed), paid(copy.deepcopy(played))] == [1, 1, 1]


@pytest.mark.parametrize(
    ("helper", "edit"),
    [
        ("N = np.array([1, 2])\npay = rg.rule(lambda: N[0])", "N[0] = 5"),
        ("N = np.ones(200_000)\npay = rg.rule(lambda: N[9])", "N[9] = 5"),
        ("N = (np.ones(2), 0)\npay = rg.rule(lambda: N[0][1])", "N[0][1] = 5"),
        ("m = types.ModuleType('m'); m.N = 1\npay = rg.rule(lambda: m.N)", "m.N = 5"),
        ("m = types.ModuleType('m'); m.N = 1\nf = rg.rule(lambda of: of.N)\npay = rg.rule(lambda: f(m))", "m.N = 5"),
        ("pay = numba.njit(lambda: PAY); pay()", "PAY = 5"),
        ("pay = numba.njit('i8()')(lambda: PAY)", "PAY = 5"),
        ("f = numba.njit(lambda n: PAY)\npay = rg.rule(lambda: f(0))", "PAY = 5"),
        ("f = numba.vectorize(['i8(i8)'])(lambda n: n + PAY)\npay = rg.rule(lambda: f(0))", "PAY = 5"),
        ("def pay(): pass\nnumba.extending.overload(pay)(lambda: lambda: PAY)", "PAY = 5"),
        ("pay = rg.rule(lambda: 1)", "pay.__code__ = (lambda: 5).__code__"),  # as IPython's autoreload does
        ("pay = rg.rule(lambda n=1: n)", "pay.__defaults__ = (5,)"),
        ("pay = (lambda n: rg.rule(lambda: n))(1)", "pay.__closure__[0].cell_contents = 5"),
    ],
)
@pytest.mark.filterwarnings("ignore:Cannot cache")  # with the large table
def test_whatever_a_rule_reaches_is_frozen_and_watched(helper, edit):
    notebook = Notebook(
        helper, "bonus = rg.rule(lambda game: pay())", REGISTER, "def first(games): return bonus(games[0])"
    )

    def bonus(game):
        return game.rules.kernel(notebook.names["first"])(allocate(game.rules.dtype, 1))

    compiled = games.load("Toy-v0")
    notebook.run("raingym.register('Toy-v0', GAME)")
    not_compiled = games.load("Toy-v0")
    assert bonus(compiled) == 1
    notebook.run(edit)
    assert [bonus(games.load("Toy-v0")), bonus(compiled), bonus(not_compiled)] == [5, 1, 1]


def test_the_disk_cache_holds_the_code_that_its_name_says(tmp_path, monkeypatch):
    monkeypatch.setenv("RAINGYM_CACHE", str(tmp_path))
    cells = ["pay = rg.rule(lambda: PAY)", "def kernel(): return pay()"]
    edited = Notebook(*cells)
    assert afresh(edited.names["kernel"])[0]() == 1
    edited.run("PAY = 5")
    assert afresh(edited.names["kernel"])[0]() == 5
    restarted, origin = afresh(Notebook("PAY = 5", *cells).names["kernel"])
    assert (restarted(), origin) == (5, "loaded")


def test_the_padding_in_a_table_of_records_is_no_edit():
    table = "N = np.zeros(2, np.dtype([('a', 'i1'), ('b', 'f8')], align=True))"
    notebook = Notebook(table, "bonus = rg.rule(lambda game: N[1].a)", REGISTER)
    before = games.load("Toy-v0")
    notebook.run("N.view(np.uint8)[1:8] = 77")
    assert games.load("Toy-v0") is before
    notebook.run("N['a'] = 5")
    assert games.load("Toy-v0") is not before


def test_a_notebooks_own_variables_are_no_edit():
    notebook = Notebook(REGISTER)
    before = games.load("Toy-v0")
    notebook.run("x = frame = score = settings = np.zeros(3)")
    assert games.load("Toy-v0") is before


def test_a_rule_that_is_defined_again_needs_a_new_game_and_is_never_mixed_with_the_old():
    Notebook(REGISTER, "PAY = 5", "def reset(game): pass")
    with pytest.warns(UserWarning, match="before reset was defined again.*register"):
        assert paid() == 1


def test_the_next_game_in_a_notebook_may_use_the_same_names():
    notebook = Notebook(REGISTER)
    notebook.run("def describe(game, table): pass", REGISTER.replace("Toy", "Next"))
    assert paid() == 1


def test_a_reloaded_module_is_looked_up_again(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.delitem(sys.modules, "toy_game", raising=False)
    # Under the cell's name, it has the kernels of the other tests.
    source = f"exec(compile({textwrap.dedent(FIRST_CELL)!r}, '<cell 1>', 'exec'))\nGAME = build()"
    (tmp_path / "toy_game.py").write_text(source)
    raingym.register("Toy-v0", "toy_game:GAME")
    old = toy()
    (tmp_path / "toy_game.py").write_text(source.replace("PAY = 1", "PAY = 5").replace("setting(8,", "setting(9,"))
    importlib.reload(sys.modules["toy_game"])
    assert [paid(), toy().settings["duration"], paid(old), old.settings["duration"]] == [5, 9, 1, 8]


def test_lists_and_classes_that_are_edited_in_place_leave_old_envs_alone():
    notebook = Notebook(REGISTER)
    old = toy()
    notebook.run(
        "GAME.features.append(rg.Feature('y', 0, 1)); Toy.x = rg.real(0, 0.25)", "raingym.register('Toy-v0', GAME)"
    )
    assert (old.reset()[0].shape, toy().observation_space.shape) == ((1,), (2,))
    with pytest.raises(ValueError, match="its x is out of range"):
        raingym.Simulator("Toy-v0").pack(old.get_state())


def restore(state):
    env = toy()
    env.reset()
    env.set_state(state)
    return env


def with_fields(fields):
    return f"class Toy(rg.Episode):\n    settings: Settings\n    {fields}\n{REGISTER}"


def test_an_old_state_is_read_by_the_names_of_its_fields():
    notebook, old = Notebook(REGISTER), toy()
    paid(old)
    notebook.run(
        with_fields(
            "a: int = rg.whole(0, 2**40, absent=7); x: float = rg.real(0, 1); cells: rg.Array = rg.whole(0, 9, 4)"
        )
    )
    game = restore(old.get_state()).core.batch.games[0]
    assert (game["a"], game["x"], game["score"], game["frame"]) == (7, 0.5, 1, 1)


def test_an_old_state_that_no_longer_fits_is_refused_even_in_the_same_layout():
    notebook, old = Notebook(REGISTER), toy()
    paid(old)
    pickled = pickle.dumps(old.get_state())
    notebook.run(with_fields("x: float = rg.real(0.75, 1); cells: rg.Array = rg.whole(0, 9, 4)"))
    with pytest.raises(ValueError, match=r"another version of Toy-v0.*its x is out of range"):
        restore(old.get_state())
    with pytest.raises(raingym.FormatError, match="its x is out of range"):
        pickle.loads(pickled)


def test_a_pickled_env_opens_only_as_the_game_that_it_was():
    notebook = Notebook(REGISTER)
    pickled = pickle.dumps(toy())
    notebook.run(REGISTER)
    assert paid(pickle.loads(pickled)) == 1
    notebook.run("PAY = 5")
    with pytest.raises(ValueError, match="another version of Toy-v0"):
        pickle.loads(pickled)


@pytest.mark.needs("jax")
def test_a_copy_of_a_jax_env_keeps_its_game_and_an_older_pickle_is_refused():
    import jax

    import raingym.jax

    notebook = Notebook(REGISTER)
    env, key = raingym.jax.make("Toy-v0", frameskip=1)[0], jax.random.key(0)
    notebook.run("PAY = 5")
    twin = copy.deepcopy(env)
    assert twin.step(key, twin.reset(key)[1], 0)[2] == 1
    with pytest.raises(ValueError, match="another version of Toy-v0"):
        pickle.loads(pickle.dumps(env))
