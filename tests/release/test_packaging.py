"""The wheel is whole, the launcher installs only what is missing, and the lower bounds are the ones tested."""

import importlib.util
import re
import subprocess
import sys
import tomllib
import zipfile

import pytest

from helpers.envs import ROOT, run_python

PACKAGES = {"raingym": ROOT, "raingym_agents": ROOT / "agents", "raingym_cli": ROOT / "scripts"}


@pytest.mark.needs("hatchling")
def test_the_wheel_holds_every_file_of_the_three_packages(tmp_path):
    name = run_python(
        "import sys, hatchling.build; print(hatchling.build.build_wheel(sys.argv[1]))", tmp_path, cwd=ROOT
    )
    with zipfile.ZipFile(tmp_path / name) as wheel:
        shipped = {name for name in wheel.namelist() if ".dist-info/" not in name}
    files = ((path, home) for package, home in PACKAGES.items() for path in (home / package).rglob("*.*"))
    assert shipped == {path.relative_to(home).as_posix() for path, home in files if path.suffix != ".pyc"}
    assert {f"{package}/py.typed" for package in PACKAGES} <= shipped


def test_the_oldest_tested_libraries_are_the_lower_bounds():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    extras = [each for name, extra in project["optional-dependencies"].items() if name != "dev" for each in extra]
    bounds = {
        re.sub(r"(\[.*\])?>=", "==", each).partition(",<")[0]
        for each in project["dependencies"] + extras
        if ">=" in each
    }
    assert bounds == set(re.findall(r"^\w.*", (ROOT / ".ci" / "oldest.txt").read_text(), re.MULTILINE))


@pytest.fixture
def start(tmp_path, monkeypatch):
    """Runs the launcher in an empty checkout. Returns what it had pip install, and the command that it ran."""
    (tmp_path / "start.py").write_bytes((ROOT / "start.py").read_bytes())
    (tmp_path / "pyproject.toml").write_text("")
    spec = importlib.util.spec_from_file_location("start", tmp_path / "start.py")
    launcher = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(launcher)
    launcher.PYTHON.parent.mkdir(parents=True)
    launcher.PYTHON.touch()
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", "")

    def start(*words, pip_works=True):
        installed, ran = [], []
        launcher.succeeds = lambda *arguments: "show" not in arguments
        launcher.install = lambda *requirements: installed.append(requirements[-1]) or pip_works
        launcher.hand_over = lambda command: ran.extend(command[2:])
        launcher.main(list(words))
        return [each for each in installed if each != launcher.TESTED_TORCH], ran

    return start


def test_the_launcher_installs_what_each_command_needs_once(start, tmp_path):
    assert start("play") == (["."], ["raingym_cli", "play"])
    assert start() == ([".[train]"], ["raingym_cli", "eval", "Raindrop-v0", "--agent", "kinematic"])
    assert start("test", "-x") == ([".[dev]"], ["pytest", "-x"])
    assert [start(word)[0] for word in ("play", "train", "dataset", "test")] == [[]] * 4
    (tmp_path / "pyproject.toml").write_text("# new requirements")
    assert start("play")[0] == ["."]


def test_the_launcher_tries_again_after_a_failed_install(start):
    with pytest.raises(SystemExit, match="pip could not install"):
        start("play", pip_works=False)
    assert start("play")[0] == ["."]


def test_the_launcher_needs_only_the_standard_library():
    done = subprocess.run([sys.executable, "-S", ROOT / "start.py", "--help"], capture_output=True, text=True)
    assert "python start.py test" in done.stdout
