"""Count the instructions of a step with callgrind, and compare them with the stored counts.

    python tools/count_instructions.py [--save] [WORD ...]

Wall time on a shared machine hides a loss of a few percent, and these counts do not. Give words to count only the work
whose name holds one of them. `--save` stores the new counts. Without it, the exit status is 1 if a count has risen by
more than 2%. It needs valgrind, on x86-64. The games are compiled for AVX2, since valgrind has no AVX-512.
"""

import argparse
import json
import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import gymnasium
import numba
import numpy as np

import raingym

COUNTS = Path(__file__).resolve().parents[1] / "docs" / "results" / "instructions.json"
TOLERANCE = 1.02
WARM_STEPS, STEPS = 256, 32
TOKENS, PIXELS = {"obs_type": "tokens", "max_tokens": 16}, {"obs_type": "pixels"}
WORK: dict[str, tuple[str, int, dict[str, Any]]] = {
    **{env_id: (env_id, 1024, {}) for env_id in raingym.IDS if "Boomshine" not in env_id},
    "Boomshine-v0": ("Boomshine-v0", 256, {"fast_forward": False}),
    **{f"{env_id}, entities": (env_id, 256, {"obs_type": "entities"}) for env_id in ("Raindrop-v0", "Flood-v0")},
    **{f"{env_id}, 16 tokens": (env_id, 256, TOKENS) for env_id in ("Raindrop-v0", "Flood-v0")},
    **{f"{env_id}, pixels": (env_id, 32, PIXELS) for env_id in ("Raindrop-v0", "Flood-v0")},
    "Raindrop-v0, 1 slot": ("Raindrop-v0", 1, {}),
}


def in_mid_play(env_id: str, slots: int, keywords: dict[str, Any]) -> Callable[[], None]:
    envs = gymnasium.make_vec(env_id, slots, frameskip=1, copy=False, **keywords)
    envs.reset(seed=0)
    actions = np.random.default_rng(0).integers(envs.single_action_space.n, size=(WARM_STEPS + STEPS, slots))

    def play(some: np.ndarray = actions[WARM_STEPS:]) -> None:
        for action in some:
            envs.step(action)

    play(actions[:WARM_STEPS])
    return play


def play_under_callgrind(names: list[str]) -> None:
    """Callgrind writes its counts, and starts again from 0, at each call of getppid."""
    plays = [in_mid_play(*WORK[name]) for name in names]
    subprocess.run(["callgrind_control", "--instr=on", str(os.getpid())], check=True, capture_output=True)
    for play in plays:
        os.getppid()
        play()
    os.getppid()
    os._exit(0)


def count(names: list[str]) -> dict[str, int]:
    """Instructions for each slot's step, with Python's share of them."""
    environment = {**os.environ, "NUMBA_CPU_NAME": "x86-64-v3", "NUMBA_CPU_FEATURES": "", "PYTHONHASHSEED": "0"}
    environment["OMP_NUM_THREADS"] = "1"
    # Callgrind would count each byte of a `rep stosb` as an instruction, so glibc is kept to its vector loops.
    thresholds = (f"glibc.cpu.x86_rep_{kind}_threshold=99999999" for kind in ("stosb", "movsb"))
    environment["GLIBC_TUNABLES"] = ":".join(thresholds)
    subprocess.run([sys.executable, __file__, "--stage=compile", *names], env=environment, check=True)
    with tempfile.TemporaryDirectory() as folder:
        flags = ["--tool=callgrind", "-q", "--instr-atstart=no", "--dump-before=getppid", "--callgrind-out-file=counts"]
        command = ["valgrind", *flags, sys.executable, os.path.abspath(__file__), "--stage=play", *names]
        subprocess.run(command, env=environment, cwd=folder, check=True)
        dumps = [Path(folder, f"counts.{n + 2}").read_text() for n in range(len(names))]
    totals = [int(re.findall(r"^totals: (\d+)", dump, re.MULTILINE)[0]) for dump in dumps]
    return {name: round(total / STEPS / WORK[name][1]) for name, total in zip(names, totals, strict=True)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("words", nargs="*")
    parser.add_argument("--save", action="store_true")
    parser.add_argument("--stage", help=argparse.SUPPRESS)
    asked = parser.parse_args()
    if asked.stage == "play":
        play_under_callgrind(asked.words)
    if asked.stage == "compile":
        for name in asked.words:
            in_mid_play(*WORK[name])
        return
    stored = json.loads(COUNTS.read_text())["instructions"] if COUNTS.exists() else {}
    counts = count([name for name in WORK if any(word in name for word in asked.words or [""])])
    for name, found in counts.items():
        print(f"{name:28}{found:9,}" + (f"{found / stored[name] - 1:+9.1%}" if name in stored else ""))
    if asked.save:
        versions = {"python": sys.version.split()[0], "numba": numba.__version__, "numpy": np.__version__}
        COUNTS.write_text(json.dumps({**versions, "instructions": stored | counts}, indent=1) + "\n")
    elif risen := [name for name in counts.keys() & stored.keys() if counts[name] > TOLERANCE * stored[name]]:
        sys.exit(f"These take more instructions than they did: {', '.join(sorted(risen))}")


if __name__ == "__main__":
    main()
