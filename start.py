"""Set raingym up in .venv, then run it. This needs nothing but Python 3.11 or newer.

    python start.py              score the kinematic catcher on Raindrop-v0
    python start.py play         open the arcade
    python start.py test [...]   run pytest, on every core
    python start.py COMMAND ...  run `raingym COMMAND ...`

Each installs only what it needs, and later runs reuse that. Libraries get the tested versions in constraints.txt if
those fit this Python and system, and otherwise the newest that do. With RAINGYM_UNPINNED=1, that file is ignored.
"""

from __future__ import annotations

import hashlib
import itertools
import os
import re
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
PYTHON = VENV / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
LIBRARIES = VENV / ("Lib" if os.name == "nt" else "lib")
INSTALLED = VENV / "raingym-installed.txt"  # a digest of the project's files, then each requirement that was met
CONSTRAINTS = VENV / "raingym-constraints.txt"  # those that pip was last given
SOURCE = ("raingym", "agents", "scripts")
OLDEST_PYTHON = (3, 11)
MAIN_JOB = ["eval", "Raindrop-v0", "--agent", "kinematic"]
ON_EVERY_CORE = ["--numprocesses=auto", "--maxprocesses=8", "--dist=worksteal"]  # each process takes up to 2 GB

COMMAND_EXTRAS = {"benchmark": "plots", "report": "plots", "dataset": "data", "test": "dev"}
TORCH_ALGO = re.compile(r"(ppo|dqn|sac)(-(masked|lstm))?(-(pixels|tokens))?", re.IGNORECASE)  # Stable-Baselines3's
LARGE_DOWNLOADS = {
    "numba": "Numba, NumPy and pygame are about 90 MB.",
    "stable-baselines3": "Stable-Baselines3 brings torch, which on Linux is usually the CUDA build of about 3 GB. "
    "raingym trains on the CPU, so you can stop now, install a CPU build of torch into .venv, and run this again.",
}


def main(words: list[str]) -> None:
    if words[:1] in (["-h"], ["--help"]):
        print(__doc__)
        return
    if sys.version_info < OLDEST_PYTHON:
        sys.exit(f"start.py: raingym needs Python 3.11 or newer, and this is {sys.version.split()[0]}.")
    words = words or MAIN_JOB
    set_up(extras_for(words))
    os.environ["PATH"] = os.pathsep.join([str(PYTHON.parent), os.environ.get("PATH", os.defpath)])
    if words[0] == "test":
        os.chdir(ROOT)
        hand_over([str(PYTHON), "-m", "pytest", *ON_EVERY_CORE, *words[1:]])
    else:
        hand_over([str(PYTHON), "-m", "raingym_cli", *words])


def extras_for(words: list[str]) -> list[str]:
    """The extras of pyproject.toml that this command line needs."""
    words = [part for word in words for part in (word.split("=", 1) if word.startswith("--") else [word])]
    while words[:1] == ["--import"]:
        words = words[2:]
    command, options = words[0] if words else "", dict(zip(words, [*words[1:], ""], strict=False))
    if command != "test" and options.keys() & {"-h", "--help", "--dry-run", "--show-recipes"}:
        return []
    if command == "benchmark" and "--from" in options:
        return ["plots"]
    agents = [os.path.expanduser(options[flag]) for flag in ("--agent", "--versus") if flag in options]
    wanted = {
        "train": any(map(needs_torch, agents)) or (command in ("train", "benchmark") and trains_with_torch(words)),
        "video": options.get("--export", "").lower().endswith((".gif", ".mp4")),
        "plots": command == "speed" and "--out" in options,
        "ray": "--ray" in options,
    }
    return [extra for extra in dict.fromkeys([COMMAND_EXTRAS.get(command), *filter(wanted.get, wanted)]) if extra]


def needs_torch(agent: str) -> bool:
    """A folder of replays or results may well have the name of a shipped agent, and that needs no torch."""
    if agent.lower().endswith((".py", ".policy")) or Path(agent, "model.policy").is_file():
        return False
    return os.path.isfile(agent) or os.path.isfile(f"{agent}.zip") or any(Path(agent).glob("*.zip"))


def trains_with_torch(words: list[str]) -> bool:
    """Whether a line of `train` or `benchmark` means one of Stable-Baselines3's algorithms, as it does by default."""
    named = [value for flag, value in itertools.pairwise(words) if flag in ("--algo", "--agent")]
    algos = [name for value in named for name in re.split(r"[,\s]+", value)]
    if not algos and "--resume" in words:
        given = [path for word in words[1:] if os.path.isfile(path := Path(os.path.expanduser(word), "run.json"))]
        texts = (path.read_text("utf-8", errors="replace") for path in given or Path("runs").glob("*/run.json"))
        algos = [name for text in texts for name in re.findall(r'"algo":\s*"(.*?)"', text)]
    return not algos or any(map(TORCH_ALGO.fullmatch, algos)) or any(".zip" in word.lower() for word in words)


def requirements(extras: list[str]) -> list[str]:
    """The libraries that raingym asks for with these extras, by name."""
    import tomllib  # an older Python lacks it, and must get as far as the message in `main`

    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    names = []
    for requirement in project["dependencies"] + [each for x in extras for each in project["optional-dependencies"][x]]:
        name, inner = re.match(r"([\w.-]+)(?:\[(.*?)\])?", requirement).groups()
        names += requirements(inner.split(",")) if name == "raingym" else [name]
    return list(dict.fromkeys(names))


def set_up(extras: list[str]) -> None:
    """Make .venv and install this checkout into it, unless it has all that these extras need."""
    pinned = "" if os.environ.get("RAINGYM_UNPINNED") else (ROOT / "constraints.txt").read_text("utf-8")
    described = b"".join((ROOT / name).read_bytes() for name in ("pyproject.toml", "raingym/version.py"))
    digest = hashlib.sha256(os.fsencode(ROOT) + described + pinned.encode()).hexdigest()
    noted = INSTALLED.read_text().split() if PYTHON.exists() and INSTALLED.exists() else []
    met = noted[1:] if noted[:1] == [digest] else []
    missing = [name for name in requirements(extras) if name not in met]
    if not missing:
        return
    say(f"Installing into {VENV}: {', '.join(missing)}, and what they need.")
    if not installed_version("pip"):
        make_venv()
    for name in missing:
        if name in LARGE_DOWNLOADS and not installed_version("torch" if name == "stable-baselines3" else name):
            say(LARGE_DOWNLOADS[name])
    install(f".[{','.join(extras)}]" if extras else ".", re.findall(r"^[\w.-]+==\S+", pinned, re.MULTILINE))
    if sys.dont_write_bytecode:  # otherwise Python compiles the few modules that get imported, as it goes
        run("-m", "compileall", "-qq", "-j4", "-x", r"site-packages.*\Wtests\W", str(LIBRARIES), *SOURCE)
    INSTALLED.write_text("\n".join([digest, *met, *missing]))


def make_venv() -> None:
    if subprocess.call([sys.executable, "-m", "venv", str(VENV)], stdout=sys.stderr):
        sys.exit(f"start.py: could not make {VENV}. On Debian and Ubuntu, install the package python3-venv.")


def install(target: str, pins: list[str]) -> None:
    """Try all the pins, then only torch's, which is the costly one to change, then none. A torch that is here stays."""
    others, own_torch = [pin for pin in pins if not pin.startswith("torch==")], installed_version("torch")
    torch = [f"torch=={own_torch}"] if own_torch else [pin for pin in pins if pin not in others]
    for attempt, constraints in enumerate(dict.fromkeys([(*others, *torch), (*torch,), ()])):
        if attempt == 1 and others:
            say("pip could not install the tested versions here, so it is trying the newest that fit.")
        CONSTRAINTS.write_text("\n".join(constraints))
        # A pinned version that has no wheel for this Python must fail at once, and not be built from its source.
        pinning = ["--constraint", str(CONSTRAINTS), "--only-binary=:all:"] if constraints else ["--prefer-binary"]
        done = run("-m", "pip", "install", "--no-compile", *pinning, "--editable", target)
        if done.returncode == 0:
            return
    sys.exit(f"{done.stdout}\nstart.py: pip could not install raingym. Its messages above say why.")


def installed_version(name: str) -> str:
    """A library's version in .venv. It is empty if the library is not there, or .venv does not work."""
    done = PYTHON.exists() and run("-I", "-c", f"from importlib.metadata import version; print(version({name!r}))")
    return done.stdout.split()[-1] if done and done.returncode == 0 else ""


def run(*arguments: str) -> subprocess.CompletedProcess[str]:
    """Run the Python in .venv, and keep its output back."""
    command = [str(PYTHON), *arguments]
    return subprocess.run(command, cwd=ROOT, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, errors="replace")


def say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def hand_over(command: list[str]) -> None:
    if os.name == "nt":  # Windows has no true exec
        sys.exit(subprocess.call(command))
    os.execv(command[0], command)


if __name__ == "__main__":
    try:
        main(sys.argv[1:])
    except KeyboardInterrupt:
        sys.exit(130)
