"""`module:name` and `module:Id-v0` work from the working folder, and a stored file never causes an import."""

import json
import subprocess
import sys

import pytest

import raingym
from helpers.arcade_driver import Driver
from helpers.firefly import EXAMPLE, SOURCE
from helpers.training import CLASSIC, command
from raingym import user_modules
from raingym_agents.training.runs import run_files

GAME = "import raingym, my_rules\nraingym.register('Mine-v0', my_rules.FIREFLY, duration=200)\n"
AGENTS = """
def click(observation):
    return 137

class Clicker:
    obs_type = "entities"

    def predict(self, tables):
        return [137] * len(tables), None

clicker = Clicker()
"""
FILES = {
    "my_rules": f"exec(compile({SOURCE!r}, {str(EXAMPLE / 'firefly.py')!r}, 'exec'))",  # so that its kernels are cached
    "my_game": GAME,
    "my_agents": AGENTS,
    "my_noise": AGENTS + "print('loading')",
    "my_fault": "\n1 / 0",
    "my_script": "raise SystemExit(2)",
    "my_needy": "import no_such_library",
}


@pytest.fixture(autouse=True)
def working_folder(tmp_path, monkeypatch):
    for name, source in FILES.items():
        (tmp_path / f"{name}.py").write_text(source, "utf-8")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", [each for each in sys.path if each])
    monkeypatch.setattr(user_modules, "imported", [])
    monkeypatch.setattr(user_modules, "_from_files", [])
    yield
    for name in FILES:
        sys.modules.pop(name, None)


@pytest.mark.parametrize("name", ["click", "clicker", "Clicker"])
def test_a_function_an_object_or_a_class_is_an_agent(name):
    printed = command("eval", CLASSIC, "--agent", f"my_agents:{name}", "--episodes", 3, "--json", "--record", "demos")[
        1
    ]
    report = json.loads(printed)
    assert report["returns"] == raingym.evaluate(lambda _: 137, CLASSIC, episodes=3).returns
    assert report["obs_type"] == ("vector" if name == "click" else "entities")
    assert json.loads(command("replay", "demos", "--json")[1].splitlines()[0])["player"] == f"my_agents:{name}"


def test_what_a_module_prints_as_it_is_imported_stays_out_of_a_commands_output(capsys):
    assert user_modules.load("my_noise:click")(None) == 137
    assert capsys.readouterr() == ("", "loading\n")


NOISY = """
import atexit, os, threading, time

atexit.register(print, "goodbye")
threading.Thread(target=time.sleep, args=[600]).start()

def policy(observation):
    print("thinking")
    os.write(1, b"thinking in C")
    return 137
"""


def test_nothing_that_an_agent_prints_reaches_the_json(tmp_path):
    (tmp_path / "ann lee.py").write_text(NOISY)
    impatient = "import raingym_cli, raingym_agents.sweeps.workers as w; w.EXIT_SECONDS = 0.2; raingym_cli.main()"
    line = [sys.executable, "-c", impatient, "eval", CLASSIC, "--agent", "ann lee.py", "--episode-seeds=5:7", "--json"]
    done = subprocess.run(line, capture_output=True, text=True, check=True)
    assert json.loads(done.stdout)["returns"] == raingym.evaluate(lambda _: 137, CLASSIC, seeds=[5, 6]).returns
    assert done.stderr.count("thinking") == 4


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("sys.exit()", "The agent called exit(None)"),
        ("os._exit(0)", "its process ended with status 0"),
        ("raise typer.Exit(0)", "at line 3 of"),
        ("return {}['key']", "KeyError: 'key' (at line 3 of"),
        ("return (", "SyntaxError"),
        ("time.sleep(600)", "passed the time limit"),
    ],
)
def test_an_agent_that_stops_in_any_way_gives_one_line_and_a_failing_status(body, message, tmp_path):
    (tmp_path / "random.py").write_text(f"import os, sys, time, typer\ndef policy(seen):\n    {body}")
    limit = ["--time-limit=1"] if "sleep" in body else []
    status, printed = command("eval", CLASSIC, "--agent", "random.py", "--json", *limit)
    assert (status, printed.count("\n")) == (1, 1)
    assert message in printed


def test_files_of_one_name_are_two_agents_and_may_import_what_lies_beside_them(tmp_path):
    for name, click in (("ann", 137), ("bo", 20)):
        (tmp_path / name).mkdir()
        (tmp_path / name / "my_helper.py").write_text(f"CLICK = {click}")
        source = "\ufefffrom my_helper import CLICK\r\npolicy = lambda _: CLICK\r\nother = lambda _: CLICK + 1"
        (tmp_path / name / "agent.py").write_bytes(source.encode())
    places = ["ann/agent.py", tmp_path / "bo" / "agent.py", "bo/agent.py:other"]
    assert [raingym.record(place, CLASSIC, seeds=[0])[0].actions.tolist() for place in places] == [[137], [20], [21]]
    (tmp_path / "bo" / "agent.py").write_text("policy = lambda _: 5")
    assert raingym.record("bo/agent.py", CLASSIC, seeds=[0])[0].actions.tolist() == [5]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ([CLASSIC, "--agent", "my_agents:clack"], "Did you mean 'click'"),
        ([CLASSIC, "--agent", "my_gone:click"], "There is no module my_gone in"),
        ([CLASSIC, "--agent", "my_rules:REACH"], "must have predict"),
        ([CLASSIC, "--agent", "my_script:policy"], "Importing my_script failed at line 1"),
        ([CLASSIC, "--agent", "my_needy:policy"], "No module named 'no_such_library'"),
        ([CLASSIC, "--agent", "gone.py"], "There is no file 'gone.py'"),
        ([CLASSIC, "--agent", "my_agents.py"], "Unknown name in my_agents.py 'policy'"),
        ([CLASSIC, "--episode-seeds", "5"], "takes START:STOP"),
        ([CLASSIC, "--episode-seeds", "5:5"], "STOP of --episode-seeds must be a whole number from 6 to 10,005"),
        ([CLASSIC, "--time-limit", "0"], "--time-limit must be"),
        (["my_fault:Mine-v0"], "my_fault.py: ZeroDivisionError"),
        (["my_agents:Mine-v0"], "Unknown id 'Mine-v0'"),
    ],
)
def test_mistakes_are_named(words, message):
    status, printed = command("eval", *words)
    assert (status, printed.count("\n")) == (1, 1)
    assert message in printed


@pytest.mark.parametrize(
    "line", ["list", "eval --episodes 1", "train --dry-run", "speed --part grid --slots 1 --rounds 1 --seconds 0"]
)
def test_an_id_brings_its_module(line):
    name, *rest = line.split()
    status, printed = command(name, "my_game:Mine-v0", *rest)
    assert status == 0, printed


def test_a_replay_opens_only_once_its_module_is_named(monkeypatch):
    assert command("eval", "my_game:Mine-v0", "--episodes", 1, "--record", "demos")[0] == 0
    del sys.modules["my_game"], raingym.games._entries["Mine-v0"], sys.modules["gymnasium"].registry["Mine-v0"]
    assert "raingym --import MODULE" in command("replay", "demos")[1]
    assert "my_game" not in sys.modules
    assert "verified" in command("--import", "my_game", "replay", "demos")[1]


def test_the_arcades_agent_process_finds_the_game_and_the_agent():
    user_modules.import_module("my_game")
    with Driver("Mine-v0", versus="my_rules:expert") as driver:
        driver.start()
        driver.play_on()
        driver.wait_for(lambda: driver.series.is_decided)
        opponent = driver.series.opponent.match
    assert [opponent.score] == raingym.evaluate(
        user_modules.load("my_rules:expert"), "Mine-v0", seeds=[opponent.episode_seed]
    ).returns


@pytest.mark.needs("train")
def test_a_sweeps_workers_import_the_game_and_the_agent(tmp_path):
    status, printed = command("benchmark", "my_game:Mine-v0", "--algo", "expert,my_rules:expert", "--out", "sweep")
    assert status == 0, printed
    assert "my_rules:expert" in printed
    folders = sorted((tmp_path / "sweep" / "runs").iterdir())
    assert [folder.name for folder in folders] == ["Mine-v0-expert-seed0", "Mine-v0-my_rules@expert-seed0"]
    first, second = (run_files.read_result(folder).report.returns for folder in folders)
    assert first == second
    assert user_modules.paths_in_working_folder() == [str(tmp_path / f"my_{name}.py") for name in ("game", "rules")]
