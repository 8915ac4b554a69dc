"""start.py installs what a command needs, once and quietly, at the tested versions where those fit."""

import importlib.util
import re
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

from helpers.envs import ROOT
from raingym_agents.training.learners.table import LEARNERS

PINS = re.findall(r"^\w.*", (ROOT / "constraints.txt").read_text(), re.MULTILINE)
TORCH = [pin for pin in PINS if pin.startswith("torch==")]


class Checkout:
    """The launcher in a new checkout, with a stand-in for the Python of its .venv."""

    def __init__(self, folder):
        (folder / "raingym").mkdir()
        for name in ("start.py", "pyproject.toml", "constraints.txt", "raingym/version.py"):
            shutil.copy(ROOT / name, folder / name)
        spec = importlib.util.spec_from_file_location("start", folder / "start.py")
        self.launcher = launcher = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(launcher)
        launcher.PYTHON.parent.mkdir(parents=True)
        launcher.PYTHON.touch()
        launcher.run, launcher.hand_over = self._pip, lambda command: setattr(self, "ran", command[2:])
        launcher.installed_version = lambda name: self.versions.get(name, "")
        self.versions, self.unavailable = {"pip": "1"}, set()

    def start(self, *words):
        """What pip was asked to install. `constraints` has those of each request, and `ran` the command."""
        self.targets, self.constraints = [], []
        self.launcher.main(list(words))
        return self.targets

    def _pip(self, *arguments):
        given = Path(arguments[arguments.index("--constraint") + 1]).read_text() if "--constraint" in arguments else ""
        assert ("--only-binary=:all:" in arguments) == bool(given)
        self.targets.append(arguments[-1])
        self.constraints.append(sorted(given.split()))
        failed = bool(self.unavailable & {*given.split(), arguments[-1]})
        return subprocess.CompletedProcess(arguments, int(failed), "pip's own words")


ON_EVERY_CORE = ["--numprocesses=auto", "--maxprocesses=8", "--dist=worksteal"]


@pytest.fixture
def checkout(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", "")
    monkeypatch.setattr(sys, "dont_write_bytecode", False)
    monkeypatch.delenv("RAINGYM_UNPINNED", raising=False)
    return Checkout(tmp_path)


@pytest.mark.parametrize(
    ("line", "target"),
    [
        ("", "."),
        ("play Flood-v0 --versus expert", "."),
        ("eval Flood-v0 --agent ppo", "."),
        ("eval Flood-v0 --agent model.zip", ".[train]"),
        ("watch Flood-v0 --agent=model", ".[train]"),
        ("play Flood-v0 --versus .", ".[train]"),
        ("--import mine train Mine-v0", ".[train]"),
        ("train --help", "."),
        ("train Flood-v0 --algo fast-ppo", "."),
        ("train Flood-v0 --algo=PPO-lstm-pixels", ".[train]"),
        ("train --resume runs/own", "."),
        ("train Flood-v0 --resume", "."),
        ("train --resume theirs", ".[train]"),
        ("eval Flood-v0 --agent runs/own", "."),
        ("watch Flood-v0 --agent runs/own/model.policy", "."),
        ("eval Flood-v0 --agent start.py", "."),
        ("benchmark --track core-1M --algo fast-ppo,pqn", ".[plots]"),
        ("benchmark --algo pqn --algo random,dqn", ".[plots,train]"),
        ("benchmark --algo start.py", ".[plots]"),
        ("train Flood-v0 --dry-run", "."),
        ("benchmark --ray auto", ".[plots,train,ray]"),
        ("benchmark --from results.json", ".[plots]"),
        ("report --baselines", ".[plots]"),
        ("speed", "."),
        ("speed --out speed", ".[plots]"),
        ("replay a.replay --watch", "."),
        ("replay a.replay --export a.html", "."),
        ("web Flood-v0 --out flood.html", "."),
        ("replay a.replay --export a.GIF", ".[video]"),
        ("dataset a-v0 Flood-v0 --agent model.zip", ".[data,train]"),
        ("test --help", ".[dev]"),
    ],
)
def test_a_command_installs_only_the_extras_that_it_needs(checkout, line, target):
    Path("model.zip").touch()
    Path("expert").mkdir()  # as `--record expert` leaves
    for folder, algo, files in [("runs/own", "pqn", ["model.policy", "checkpoint.zip"]), ("theirs", "sac", [])]:
        Path(folder).mkdir(parents=True)
        for name in ["run.json", *files]:
            Path(folder, name).write_text(f'{{"algo": "{algo}"}}')
    assert checkout.start(*line.split()) == [target]


def test_the_launcher_knows_which_algorithms_need_torch(checkout):
    for name, spec in LEARNERS.items():
        assert checkout.launcher.trains_with_torch(["train", "--algo", name]) == ("torch" in spec.requires)


def test_each_library_is_announced_and_installed_once(checkout, capsys):
    checkout.start()
    assert checkout.ran == ["raingym_cli", "eval", "Raindrop-v0", "--agent", "kinematic"]
    assert re.fullmatch(r"Installing into .*: filelock, gymnasium, numba, .*\n.* MB\.\n", capsys.readouterr().err)
    checkout.start("train")
    assert re.fullmatch(r"Installing into .*: stable-baselines3, .*\n.* 3 GB\. .*\n", capsys.readouterr().err)
    assert checkout.start("report") == []
    assert (checkout.start("test", "-x"), checkout.ran) == ([".[dev]"], ["pytest", *ON_EVERY_CORE, "-x"])
    assert [checkout.start(word) for word in ("play", "train", "dataset", "test")] == [[]] * 4
    for name in ("pyproject.toml", "constraints.txt", "raingym/version.py"):
        Path(name).write_text(Path(name).read_text() + "# changed\n")
        assert checkout.start("play") == ["."]


@pytest.mark.parametrize(
    ("unavailable", "tried"), [([], [PINS]), (PINS[:1], [PINS, TORCH]), (TORCH, [PINS, TORCH, []])]
)
def test_pins_that_do_not_fit_block_nobody(checkout, unavailable, tried):
    checkout.unavailable = set(unavailable)
    checkout.start("train")
    assert (checkout.constraints, checkout.ran) == (list(map(sorted, tried)), ["raingym_cli", "train"])


def test_the_users_own_torch_stays(checkout, capsys):
    checkout.versions["torch"] = "2.99.0+rocm"
    checkout.start("train")
    assert [pin for pin in checkout.constraints[0] if pin.startswith("torch==")] == ["torch==2.99.0+rocm"]
    assert "3 GB" not in capsys.readouterr().err


def test_the_pins_can_be_ignored(checkout, monkeypatch):
    monkeypatch.setenv("RAINGYM_UNPINNED", "1")
    checkout.start("test")
    assert checkout.constraints == [[]]


def test_a_failed_install_shows_what_pip_said_and_is_tried_again(checkout):
    checkout.unavailable = {"."}
    with pytest.raises(SystemExit, match=r"pip's own words\n.*pip could not install"):
        checkout.start("play")
    checkout.unavailable = set()
    assert checkout.start("play") == ["."]


def test_every_library_has_a_tested_version(checkout):
    extras = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["optional-dependencies"]
    wanted = {name.lower().replace("_", "-") for name in checkout.launcher.requirements(list(extras))}
    assert wanted - {pin.partition("==")[0] for pin in PINS} == set(), "run tools/pin_versions.py"


def test_the_launcher_needs_only_the_standard_library():
    done = subprocess.run([sys.executable, "-S", ROOT / "start.py", "--help"], capture_output=True, text=True)
    assert "python start.py test" in done.stdout
