"""Set raingym up in .venv, then run it. This needs nothing but Python 3.11 or newer.

    python start.py              install with the train extra, and score the kinematic catcher on Raindrop-v0
    python start.py play         install the base only, and open the arcade
    python start.py test [...]   install everything, and run pytest
    python start.py COMMAND ...  install what `raingym COMMAND` needs, and run it

Later runs reuse what is installed.
"""

from __future__ import annotations

import hashlib
import os
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
PYTHON = VENV / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
OLDEST_PYTHON = (3, 11)
MAIN_JOB = ["eval", "Raindrop-v0", "--agent", "kinematic"]
TESTED_TORCH = "torch==2.13.0"

BASE = "base"
EXTRAS = {
    "eval": "train",
    "train": "train",
    "benchmark": "train",
    "report": "plots",
    "replay": "data",
    "dataset": "data",
    "test": "dev",
}


def main(words: list[str]) -> None:
    if words[:1] in (["-h"], ["--help"]):
        print(__doc__)
        return
    words = words or MAIN_JOB
    set_up(EXTRAS.get(words[0], BASE))
    os.environ["PATH"] = os.pathsep.join([str(PYTHON.parent), os.environ.get("PATH", os.defpath)])
    if words[0] == "test":
        os.chdir(ROOT)
        hand_over([str(PYTHON), "-m", "pytest", *words[1:]])
    else:
        hand_over([str(PYTHON), "-m", "raingym_cli", *words])


def set_up(extra: str) -> None:
    """Make .venv and install this checkout into it, unless that was done for the same requirements."""
    wanted = hashlib.sha256(os.fsencode(ROOT) + (ROOT / "pyproject.toml").read_bytes()).hexdigest()
    stamps = {name: VENV / f"raingym-{name}.installed" for name in (BASE, *EXTRAS.values())}
    enough = stamps.values() if extra == BASE else (stamps[extra], stamps["dev"])
    if PYTHON.exists() and any(stamp.exists() and stamp.read_text() == wanted for stamp in enough):
        return
    if not succeeds("-m", "pip", "--version"):
        make_venv()
    print(f"Installing raingym ({extra}) into {VENV}", file=sys.stderr, flush=True)
    if extra in ("train", "dev") and not succeeds("-m", "pip", "show", "torch"):
        install(TESTED_TORCH)  # where there is no such build, the next line takes any that fits
    if not install("--editable", "." if extra == BASE else f".[{extra}]"):
        sys.exit("start.py: pip could not install raingym. Its messages above say why.")
    stamps[extra].write_text(wanted)


def make_venv() -> None:
    if sys.version_info < OLDEST_PYTHON:
        sys.exit(f"start.py: raingym needs Python 3.11 or newer, and this is {sys.version.split()[0]}.")
    if subprocess.call([sys.executable, "-m", "venv", str(VENV)], stdout=sys.stderr):
        sys.exit(f"start.py: could not make {VENV}. On Debian and Ubuntu, install the package python3-venv.")


def install(*requirements: str) -> bool:
    # Python compiles the few modules that get imported as it goes, unless it is told to keep no bytecode.
    lazily = [] if sys.dont_write_bytecode else ["--no-compile"]
    command = [str(PYTHON), "-m", "pip", "install", "--disable-pip-version-check", *lazily, *requirements]
    return subprocess.call(command, cwd=ROOT, stdout=sys.stderr) == 0


def succeeds(*arguments: str) -> bool:
    return PYTHON.exists() and subprocess.run([str(PYTHON), *arguments], capture_output=True).returncode == 0


def hand_over(command: list[str]) -> None:
    if os.name == "nt":  # Windows has no true exec
        sys.exit(subprocess.call(command))
    os.execv(command[0], command)


if __name__ == "__main__":
    try:
        main(sys.argv[1:])
    except KeyboardInterrupt:
        sys.exit(130)
