"""Agents by their files in a sweep: a class's, and those that are edited between two commands."""

import os
import sys
import time
from pathlib import Path

import pytest

import raingym
from helpers.training import CLASSIC, command
from raingym.runs import file
from raingym_agents.sweeps import sources, workers

pytestmark = pytest.mark.usefixtures("no_plots")

OUT = Path("sweeps/main")


def write(files):
    for name, text in files.items():
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).write_text(text, "utf-8")


def scores():
    return {run.name: run.report.returns for run in file.read(OUT / "results.json")}


def always(action, **options):
    return raingym.evaluate(lambda _: action, CLASSIC, **options).returns


def test_each_file_of_a_class_gets_a_score_or_a_row_that_says_why_not(monkeypatch):
    monkeypatch.setattr("raingym_agents.sweeps.sweep.ATTEMPTS", 1)
    write(
        {
            "class/Lee, Ann.py": "def policy(observation): return 137",
            "class/crash.py": "def policy(observation): return {}['gone']",
            "class/dies.py": "import os\ndef policy(observation): os._exit(3)",
            "class/exits.py": "raise SystemExit(0)",
            "class/syntax.py": "def policy(:",
        }
    )
    files = sorted(map(str, Path("class").iterdir()))  # as a shell gives them
    status, printed = command("benchmark", CLASSIC, "--episode-seeds", "700:705", "--time-limit", 240, "--algo", *files)
    assert (status, "4 of the 5 runs failed" in printed) == (1, True)
    assert scores() == {"class/Lee, Ann.py": always(137, seeds=range(700, 705))}
    rows = [line for line in (OUT / "table.md").read_text("utf-8").splitlines() if line.startswith("|")]
    for name, reason in {"crash": "gone", "dies": "status 3", "exits": "SystemExit", "syntax": "SyntaxError"}.items():
        assert any(f"class/{name}.py" in row and reason in row for row in rows), printed


def test_a_file_that_hangs_is_stopped_at_the_time_limit():
    write({"hangs.py": "import time\ntime.sleep(10**6)"})
    status, printed = command("benchmark", CLASSIC, "--algo", "*.py", "--time-limit", 0.2)
    assert (status, "FAILED: it passed the time limit of 0.2 s" in printed) == (1, True)
    assert "time limit" in next(OUT.glob("runs/*/failure.txt")).read_text()


def test_an_edit_of_an_agents_helper_or_data_scores_it_again_and_keeps_the_old_run(monkeypatch):
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    agent = "from helper import ADDED\nACTION = int(open('weights.txt').read()) + ADDED\npolicy = lambda _: ACTION"
    write({"mine.py": agent, "helper.py": "ADDED = 0", "weights.txt": "137"})
    assert command("benchmark", CLASSIC, "--algo", "mine.py")[0] == 0
    (folder,) = (OUT / "runs").iterdir()
    assert sorted(sources.read(folder).files) == ["helper.py", "mine.py", "weights.txt"]
    assert "1 finished, 0 to do" in command("benchmark", CLASSIC, "--algo", "./mine.py")[1]
    write({"weights.txt": "1"})
    assert "weights.txt has been edited or moved" in command("benchmark", CLASSIC, "--algo", "random")[1]
    assert "again, as weights.txt has been edited" in command("benchmark", CLASSIC, "--algo", "mine.py")[1]
    assert scores()["mine.py"] == always(1) != always(137)
    assert file.read_result(OUT / ".outdated" / folder.name / "result.json").report.returns == always(137)
    assert "took longer than 0.001 s" in command("benchmark", CLASSIC, "--algo", "mine.py", "--time-limit", 0.001)[1]


def test_data_counts_wherever_it_lies_and_even_if_it_was_missing(tmp_path_factory):
    weights, scratch = (tmp_path_factory.mktemp("elsewhere") / name for name in ("weights.txt", "scratch.txt"))
    agent = f"""
import os
open({str(scratch)!r}, "w").close(), open({str(scratch)!r}).close(), os.remove({str(scratch)!r})
try:
    ACTION = int(open({str(weights)!r}).read())
except OSError:
    ACTION = 1
policy = lambda _: ACTION
"""
    write({"mine.py": agent})
    assert "has been edited" not in command("benchmark", CLASSIC, "--algo", "mine.py")[1]
    weights.write_text("137")
    assert command("benchmark", CLASSIC, "--algo", "mine.py")[0] == 0
    assert scores()["mine.py"] == always(137)


def call(*arguments, **options):
    return workers.Worker(*arguments, **options).result()


def test_a_call_in_a_worker_returns_its_value_or_says_what_went_wrong():
    assert call(divmod, 7, 2, time_limit=240) == (3, 1)
    for arguments, message in [
        ((int, "a\nb"), r"^invalid literal .*'a\\nb'$"),
        ((sys.exit, 4), "^SystemExit: 4$"),
        ((os._exit, 5), "^its process ended with status 5$"),
    ]:
        with pytest.raises(workers.WorkerError, match=message):
            call(*arguments)
    with pytest.raises(workers.WorkerError, match=r"time limit of 0\.05 s"):
        call(time.sleep, 10**6, time_limit=0.05)


def test_an_agents_module_is_checked_before_the_sweep_but_not_in_its_process(monkeypatch):
    monkeypatch.setattr(workers, "EXIT_SECONDS", 0.01)
    write({"slips.py": "import threading\nthreading.Thread(target=threading.Event().wait).start()\npolicy = 3"})
    status, printed = command("benchmark", CLASSIC, "--algo", "slips:policy")
    assert (status, "An agent must have predict()" in printed) == (1, True)
    assert ("slips" in sys.modules, OUT.exists()) == (False, False)


def test_a_thread_that_never_ends_does_not_hold_a_worker(monkeypatch):
    monkeypatch.setattr(workers, "EXIT_SECONDS", 0.01)
    assert call(exec, "import threading; threading.Thread(target=threading.Event().wait).start()", {}) is None
