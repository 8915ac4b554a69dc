"""What people ordinarily type or pass works, or is refused in our own words."""

import importlib.util
import io
import signal
import sys
import types
from importlib.machinery import ModuleSpec

import gymnasium as gym
import numpy as np
import platformdirs
import pytest

import raingym
import raingym_agents
from helpers.envs import assert_same
from raingym import checks, games
from raingym.render.pygame_loader import require_pygame
from raingym_cli import list_command, main


@pytest.fixture
def home(tmp_path, monkeypatch):
    """The user's home. Nothing may be written into the working folder, where a `~` taken literally would be."""
    for name in ("home", "work"):
        (tmp_path / name).mkdir()
    monkeypatch.chdir(tmp_path / "work")
    monkeypatch.setenv("XDG_CACHE_HOME", str(platformdirs.user_cache_path()))  # the compiled games stay where they are
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(tmp_path / "home"))
    yield tmp_path / "home"
    assert not list((tmp_path / "work").iterdir())


def status_of(*words):
    with pytest.raises(SystemExit) as stop:
        main(words)
    return stop.value.code


def test_a_tilde_is_home_in_python(home):
    with raingym.RecordReplay(gym.make("Flood-v0"), "~/demos") as env:
        env.reset(seed=0)
        env.step(0)
        env.unwrapped.get_state().save("~/a.state")
    raingym.Replay.load("~/demos/Flood-v0-000000.replay").save("~/a.replay")
    assert raingym.State.load("~/a.state").id == "Flood-v0"
    assert sorted(path.name for path in home.iterdir()) == ["a.replay", "a.state", "demos"]


def test_a_tilde_is_home_on_the_command_line(home, capsys):
    assert status_of("eval", "BoomshineClassic-v0", "--agent=random", "--episodes=1", "--record=~/demos") == 0
    assert status_of("replay", "~/demos") == 0
    (home / "mine.toml").write_text("[ppo]\nsteps = 4321\n", "utf-8")
    assert status_of("train", "Flood-v0", "--dry-run", "--recipe=~/mine.toml") == 0
    assert '"steps": 4321' in capsys.readouterr().out


@pytest.mark.parametrize("narrowed", [np.float32, np.float16, lambda end: np.float32(end).item()])
def test_each_end_of_each_range_may_come_as_a_narrower_float(env_id, narrowed):
    for name, setting in games.load(env_id).settings.items():
        if setting.dtype.kind == "f":
            for end, outwards in ((setting.low, -np.inf), (setting.high, np.inf)):
                assert setting.low <= setting.encode(name, narrowed(end)) <= setting.high
                assert setting.encode(name, narrowed(end)) == pytest.approx(end, rel=1e-3)
                with pytest.raises(ValueError, match=f"{name} must be"):
                    setting.encode(name, np.nextafter(np.float32(end), np.float32(outwards)))


@pytest.mark.needs("train")
@pytest.mark.parametrize(("continuous", "action"), [(True, [0.5, -0.25]), (False, 3.0)])
def test_torchs_narrow_floats_are_actions_and_its_scalars_are_settings(continuous, action):
    import torch

    envs = gym.make_vec("Flood-v0", 2, continuous=torch.tensor(continuous), frameskip=torch.tensor(9))
    envs.reset(seed=0)
    wanted = envs.step(np.array([action] * 2))
    for dtype in (torch.bfloat16, torch.float16, torch.float8_e4m3fn):
        tensor = torch.tensor([action] * 2, requires_grad=True).to(dtype)
        for given in (tensor, list(tensor)):
            envs.reset(seed=0)
            assert_same(envs.step(given), wanted)


@pytest.mark.parametrize(
    "wrap", [gym.wrappers.NormalizeObservation, lambda env: gym.wrappers.RescaleObservation(env, -1, 1)]
)
@pytest.mark.parametrize(
    ("name", "env_id"), [("expert", "Flood-v0"), ("expert", "Boomshine-v0"), ("planner", "Raindrop-v0")]
)
def test_an_agent_that_reads_entities_says_when_a_wrapper_has_changed_them(name, env_id, wrap):
    with pytest.raises(ValueError, match="Take off any wrapper"):
        raingym.evaluate(raingym_agents.make(name, env_id), env_id, episodes=1, wrap=wrap)
    blind = raingym_agents.make("random", env_id, obs_type="entities")
    assert raingym.evaluate(blind, env_id, episodes=1, wrap=wrap, max_episode_steps=2).episodes == 1


@pytest.mark.parametrize("remains", [None, ModuleSpec("pygame", None, is_package=True)])
def test_a_pygame_that_is_gone_or_half_gone_gets_advice(remains, monkeypatch):
    monkeypatch.setattr(importlib.util, "find_spec", lambda name: remains)
    require_pygame.cache_clear()
    with pytest.raises(ImportError, match="pip install --force-reinstall pygame-ce"):
        require_pygame()


def test_a_name_outside_the_outputs_encoding_is_escaped(monkeypatch):
    monkeypatch.setattr(list_command, "command", lambda: print("é雨", end="", flush=True))
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(io.BytesIO(), "cp1252"))
    assert status_of("list") == 0
    assert sys.stdout.buffer.getvalue() == b"\xe9\\u96e8"


@pytest.mark.parametrize(
    ("system", "path", "typed"),
    [("nt", r"runs\a-0", r"runs\a-0"), ("nt", r"my runs\a&b", r'"my runs\a&b"'), ("posix", "my runs/a", "'my runs/a'")],
)
def test_a_suggested_path_is_quoted_for_the_systems_shell(system, path, typed, monkeypatch):
    monkeypatch.setattr(checks, "os", types.SimpleNamespace(name=system))
    assert checks.quoted(path) == typed


def test_sigterm_lets_a_command_tidy_up_even_when_it_comes_twice(monkeypatch):
    tidied = []

    def command():
        try:
            signal.raise_signal(signal.SIGTERM)
        finally:
            signal.raise_signal(signal.SIGTERM)
            tidied.append(True)

    monkeypatch.setattr(list_command, "command", command)
    assert (status_of("list"), tidied) == (130, [True])
    assert signal.getsignal(signal.SIGTERM) == signal.SIG_DFL
