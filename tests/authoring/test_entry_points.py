"""Whatever an installed package does, raingym and the other ids work, and a warning names the package and the cause."""

import sys

import gymnasium as gym
import pytest

import raingym
import raingym_cli
from raingym import games

VARIANT = "import raingym\ndef register(): raingym.register('Bad-v0', base='Flood-v0', {})"
FAULTS = {
    "a missing dependency": ("Bad-v0 = bad:GAME", "import not_installed", "not_installed"),
    "a syntax error": ("Bad-v0 = bad:GAME", "def (", "SyntaxError"),
    "an exit in a game": ("Bad-v0 = bad:GAME", "raise SystemExit(3)", "SystemExit: 3"),
    "an exit in a function": ("ids = bad:register", "def register(): raise SystemExit(3)", "SystemExit: 3"),
    "noise": ("ids = bad", "print('hello'); 1 / 0", "ZeroDivisionError"),
    "no game": ("Bad-v0 = bad:GAME", "GAME = 7", "Game, not 7"),
    "a wrong keyword": ("ids = bad:register", VARIANT.format("puddle=3"), "Did you mean 'puddles'"),
    "a wrong value": ("ids = bad:register", VARIANT.format("puddles=0"), "puddles must be"),
    "a game under another name": ("game = bad:GAME", "GAME = object()", "for its id"),
    "one of our ids": ("Flood-v0 = bad:GAME", "", "Flood-v0 is taken"),
    "another package's id": ("z = bad:f", "import raingym\ndef f(): raingym.register('Good-v0', 'a:B')", "is taken"),
    "no place": ("Bad-v0 = not a place!", "", "not a place|malformed"),
    "a malformed file": ("Bad-v0", "", "malformed"),
}


def install(folder, name, points, source):
    info = folder / name / f"{name}_games-1.dist-info"
    info.mkdir(parents=True)
    (info / "METADATA").write_text(f"Name: {name}-games\nVersion: 1\n")
    (info / "entry_points.txt").write_text(f"[raingym.games]\n{points}\n")
    (folder / name / f"{name}.py").write_text(source)
    return str(folder / name)


@pytest.mark.parametrize(("points", "source", "cause"), FAULTS.values(), ids=FAULTS)
def test_a_broken_package_costs_only_a_warning(points, source, cause, tmp_path, monkeypatch, capsys):
    good = install(tmp_path, "good", "ids = good:register", VARIANT.format("puddles=9").replace("Bad", "Good"))
    monkeypatch.setattr(sys, "path", [good, good, install(tmp_path, "bad", points, source), *sys.path])
    monkeypatch.setattr(games, "_imported", False)
    try:
        with pytest.warns(UserWarning, match=f"(?=.*bad-games)(?=.*({cause}))") as warned:  # noqa: PT031
            games.register_all()
            loaded = [game.id for game in games.load_all()]
        assert (loaded, len(warned)) == ([*raingym.IDS, "Good-v0"], 1)
        assert gym.make("Good-v0").unwrapped.settings["puddles"] == 9
        assert capsys.readouterr().out == ""
    finally:
        for name in ("good", "bad"):
            sys.modules.pop(name, None)


@pytest.mark.filterwarnings("default")
def test_the_list_leaves_a_broken_game_out(capsys):
    raingym.register("Bad-v0", "not_installed:GAME")
    with pytest.raises(SystemExit) as end:
        raingym_cli.main(["list"])
    printed = capsys.readouterr()
    assert (end.value.code, "FloodNight-v0" in printed.out, "Bad-v0" in printed.out) == (0, True, False)
    assert "not_installed" in printed.err
