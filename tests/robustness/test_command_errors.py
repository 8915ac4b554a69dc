"""Every command fails with one clear line and a non-zero status."""

import shlex

import pygame
import pytest

import raingym
from raingym.files import WINDOWS
from raingym_cli import COMMANDS, list_command, main
from raingym_cli.options import parse_assignments

TRAINERS, TRAINING = ("train", "benchmark"), pytest.mark.needs("train")


@pytest.fixture
def run(capfd, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("RAINGYM_DEBUG", raising=False)

    def run(line):
        with pytest.raises(SystemExit) as stop:
            main(shlex.split(line))
        return stop.value.code, *capfd.readouterr()

    return run


def assert_one_line(result, status, words):
    assert result[:2] == (status, "")
    (line,) = result[2].splitlines()
    assert line.startswith("raingym: ")
    assert words in line


@pytest.mark.parametrize("name", COMMANDS)
def test_each_command_has_help_and_refuses_an_unknown_flag(run, name):
    status, out, _ = run(f"{name} --help")
    assert (status, out.split()[:3]) == (0, ["Usage:", "raingym", name])
    assert_one_line(run(f"{name} --frobnicate"), 2, f"`raingym {name} --help`")


@pytest.mark.parametrize(
    ("line", "status", "words"),
    [
        ("evl", 2, "Did you mean 'eval'?"),
        ("eval", 2, "Missing argument"),
        ("eval Flood-v0 --episodes many", 2, "--episodes"),
        ("eval Flood-v0 --episodes 1000000000000", 1, "episodes"),
        ("eval Flood-v0 --agent exprt", 1, "Did you mean 'expert'?"),
        ("eval Flood-v0 --agent 'no such/modèle.zip'", 1, "no such/modèle.zip"),
        ("eval Flood-v0 --set frameskp=2", 1, "Did you mean 'frameskip'?"),
        ("eval Flood-v0 --set frameskip", 1, "KEY=VALUE"),
        ("eval Flood-v0 --set frameskip=0", 1, "frameskip must be"),
        ("watch Flood-v0 --agent exprt", 1, "Did you mean 'expert'?"),
        ("replay 'no such.replay'", 1, "no such.replay: No such file"),
        ("verify 'no such.json'", 1, "no such.json: " + ("" if WINDOWS else "No such file")),  # it has its own words
        ("report 'no such.json'", 1, "no such.json: No such file"),
        ("report --baselines --suite flod-v0", 1, "Did you mean 'Flood-v0'?"),
        ("dataset name-v0 flod-v0", 1, "Did you mean 'Flood-v0'?"),
        *(
            pytest.param(f"{name} flod-v0", 1, "Did you mean 'Flood-v0'?", marks=TRAINING if name in TRAINERS else ())
            for name in COMMANDS
            if name not in ("replay", "dataset", "report", "verify")
        ),
    ],
)
def test_a_mistake_is_one_line(run, line, status, words):
    assert_one_line(run(line), status, words)


@pytest.mark.needs("linux")  # elsewhere, no variable takes the display away
@pytest.mark.parametrize("line", ["play", "watch Raindrop-v0"])
def test_having_no_display_is_one_line(run, line, monkeypatch):
    for name in ("DISPLAY", "WAYLAND_DISPLAY", "XDG_RUNTIME_DIR", "SDL_VIDEODRIVER"):
        monkeypatch.delenv(name, raising=False)
    assert_one_line(run(line), 1, "no display")


def test_even_a_bug_is_one_line_unless_debugging(run, monkeypatch):
    def command():
        raise KeyError("lost")

    monkeypatch.setattr(list_command, "command", command)
    assert_one_line(run("list"), 1, "KeyError: 'lost' (RAINGYM_DEBUG=1")
    monkeypatch.setenv("RAINGYM_DEBUG", "1")
    with pytest.raises(KeyError):
        main(["list"])


def test_with_no_words_it_lists_the_commands(run):
    status, out, _ = run("")
    assert status == 0
    assert set(COMMANDS) <= set(out.split())
    assert run("--version")[:2] == (0, f"raingym {raingym.__version__}\n")


def test_values_are_read_as_people_type_them():
    typed = [" a = 1_000 ", "b=1e3", "c=.5", "d=TRUE", "e=None", "f=(0, 10)", "g=0,10", "h=pixels", "i=007", "j={[]}"]
    values = [1000, 1000.0, 0.5, True, None, (0, 10), (0, 10), "pixels", 7, "{[]}"]
    assert parse_assignments(typed) == dict(zip("abcdefghij", values, strict=True))


def test_a_window_that_cannot_be_made_is_explained(run, monkeypatch):
    def refuse(*_):
        raise pygame.error("Couldn't create window")

    monkeypatch.setattr(pygame.display, "set_mode", refuse)
    assert_one_line(run("play"), 1, "no display")


@pytest.mark.parametrize("text", ["5", "3,1", "mesure"])
def test_bad_anchors_are_refused_before_an_episode_is_played(run, tmp_path, text):
    status, _, error = run(f"eval Raindrop-v0 --episodes 1 --record played --anchors {text}")
    assert (status, "--anchors" in error, list(tmp_path.glob("played"))) == (1, True, [])
