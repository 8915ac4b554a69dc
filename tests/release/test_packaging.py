"""The wheel is whole, raingym runs from a zip, and the lower bounds are the ones tested."""

import re
import tomllib
import zipfile

import pytest

import raingym
from helpers.envs import ROOT, run_python

PACKAGES = {"raingym": ROOT, "raingym_agents": ROOT / "agents", "raingym_cli": ROOT / "scripts"}


@pytest.mark.needs("hatchling", "hatch_fancy_pypi_readme")
def test_the_wheel_holds_every_file_of_the_three_packages_and_no_link_that_is_dead_on_pypi(tmp_path):
    name = run_python(
        "import sys, hatchling.build; print(hatchling.build.build_wheel(sys.argv[1]))", tmp_path, cwd=ROOT
    )
    with zipfile.ZipFile(tmp_path / name) as wheel:
        shipped = {name for name in wheel.namelist() if ".dist-info/" not in name}
        description = wheel.read(f"raingym-{raingym.__version__}.dist-info/METADATA").decode()
    assert set(re.findall(r"\]\((.{,6})", description)) == {"https:"}
    assert "python start.py play" in description
    files = ((path, home) for package, home in PACKAGES.items() for path in (home / package).rglob("*.*"))
    assert shipped == {path.relative_to(home).as_posix() for path, home in files if path.suffix != ".pyc"}
    assert {f"{package}/py.typed" for package in PACKAGES} <= shipped


def test_it_runs_from_a_zip_that_has_no_source_files(tmp_path):
    with zipfile.PyZipFile(tmp_path / "bundle.zip", "w") as bundle:
        for package, home in PACKAGES.items():
            bundle.writepy(home / package)
            for path in (home / package).rglob("*.*"):
                if path.suffix not in (".py", ".pyc"):
                    bundle.write(path, path.relative_to(home))
    code = """
        import sys
        sys.path.insert(0, "bundle.zip")
        import raingym, raingym_agents, raingym_cli
        assert all("bundle.zip" in each.__file__ for each in (raingym, raingym_agents, raingym_cli))
        assert "ppo" in raingym.Results.published().names
        for line in "eval Raindrop-v0 --agent ppo --episodes 1", "train Flood-v0 --dry-run", "list Raindrop-v0":
            raingym_cli.application()(line.split(), standalone_mode=False)
        raingym_cli.application()(["web", "Raindrop-v0", "--races", "0"], standalone_mode=False)
    """
    printed = run_python(code, cwd=tmp_path)
    assert [words in printed for words in ("mean return", '"n_envs"', "planner 158")] == [True] * 3
    assert "class RaindropPresenter" in (tmp_path / "raingym.html").read_text("utf-8")


def test_the_oldest_tested_libraries_are_the_lower_bounds():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    extras = [each for name, extra in project["optional-dependencies"].items() if name != "dev" for each in extra]
    bounds = {
        re.sub(r"(\[.*\])?>=", "==", each).partition(",<")[0]
        for each in project["dependencies"] + extras
        if ">=" in each
    }
    assert bounds == set(re.findall(r"^\w.*", (ROOT / ".ci" / "oldest.txt").read_text(), re.MULTILINE))
