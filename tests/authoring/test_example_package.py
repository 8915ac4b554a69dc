"""The example game, installed with pip, through the command."""

import json
import os
import subprocess
import sys

import pytest

from helpers.envs import run_python
from helpers.firefly import EXAMPLE

pytestmark = pytest.mark.needs("hatchling", "train", "data")

SESSION = """
    import contextlib, io, json, shlex, sys, gymnasium, raingym_cli

    said = []
    for line in sys.argv[1:]:
        with contextlib.redirect_stdout(io.StringIO()) as out, contextlib.redirect_stderr(io.StringIO()) as errors:
            try:
                raingym_cli.main(shlex.split(line))
            except SystemExit as end:
                assert not end.code, (line, errors.getvalue())
        said.append(out.getvalue())
    print(json.dumps(said))
"""
COMMANDS = (
    "list",
    "eval Firefly-v0 --agent random --json",
    "benchmark Firefly-v0 --seeds 1 --steps 2000 --algo fast-ppo --out sweep",
    "dataset firefly/random-v0 Firefly-v0 --agent random --episodes 2",
    "watch Firefly-v0 --agent random --episodes 1 --set duration=8",
)


@pytest.mark.slow
def test_once_installed_it_works_in_the_command_and_its_workers(tmp_path):
    site = tmp_path / "site"
    pip = [sys.executable, "-m", "pip", "install", "--no-deps", "--no-build-isolation", "--no-index", "--target"]
    subprocess.run([*pip, str(site), str(EXAMPLE)], check=True, capture_output=True)
    variables = {"PYTHONPATH": os.pathsep.join([str(site), *sys.path]), "MINARI_DATASETS_PATH": tmp_path / "minari"}
    listed, scored, table, dataset, watched = json.loads(run_python(SESSION, *COMMANDS, cwd=tmp_path, **variables))
    assert "Net the firefly" in listed
    report = json.loads(scored)
    assert (report["id"], report["on_protocol"], report["normalized"]) == ("Firefly-v0", True, 0)
    assert "Firefly-v0" in table
    assert len(list(tmp_path.glob("sweep/**/model.policy"))) == 1
    assert "2 episodes, 900 steps" in dataset
    assert watched.startswith("Episode 1: score ")
