"""Install the last commit as a wheel, as an sdist and from a git URL, and use each as a new user would.

    python tools/check_install.py
    python tools/check_install.py dist/*    these files instead

Each goes into a clean environment outside the checkout, with no extras. This needs `build` and git.
"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent

USE_THE_LIBRARY = """
import importlib.resources, importlib.util, sys, gymnasium as gym, raingym, raingym_agents

KEYWORDS = (
    {"obs_type": "tokens", "max_tokens": 8, "frame_stack": 2, "randomize": {"frameskip": (2, 6)}},
    {"obs_type": "pixels", "palette": "held_out", "channels_first": True, "frame_stack": 4, "copy": False},
    {"obs_type": ("entities", "segmentation"), "shared_spaces": True},
)

assert raingym.__file__.startswith(sys.prefix) and importlib.util.find_spec("torch") is None
assert importlib.resources.files("raingym").joinpath("py.typed").is_file()
for env_id in raingym.IDS:
    for name in raingym_agents.names(env_id):
        agent = raingym_agents.make(name, env_id)
        env = gym.make(env_id, obs_type=agent.obs_type, continuous=agent.continuous, render_mode="rgb_array")
        env.step(agent.predict(env.reset(seed=0)[0])[0])
        assert env.render().any()
    for keywords in KEYWORDS:
        envs = gym.make_vec(env_id, 2, **keywords)
        envs.reset(seed=0)
        assert envs.step(envs.action_space.sample())[0] in envs.observation_space
    simulator = raingym.Simulator(env_id)
    simulator.step(simulator.reset([1])[0], [0])
for env_id in ("Raindrop-v0", "Flood-v0"):  # each split has reference scores of its own, in a file
    assert raingym.evaluate(raingym_agents.make("greedy", env_id), env_id, split="held_out").normalized is not None
"""

ENTER_A_TRACK = """
import raingym

track = raingym.Track("small", ["Flood-v0"], 6400, seeds=range(2))
for seed in track.seeds:
    trial = track.start("Flood-v0", seed)
    envs = trial.make_vec(64)
    envs.reset()
    while trial.steps_left >= 64:
        envs.step(envs.action_space.sample())
    trial.finish("circles", lambda seen: 1 + seed).save(f"entry/{seed}.json")
"""

# Opens the arcade, presses Enter to start a game, and closes the window once it has drawn enough frames.
PLAY_THE_ARCADE = """
import itertools, sys, pygame, raingym_cli

flip, frames = pygame.display.flip, itertools.count(1)

def count_frames():
    flip()
    frame = next(frames)
    if frame % 20 == 0:
        pygame.event.post(pygame.event.Event(pygame.KEYDOWN, key=pygame.K_RETURN, mod=0, unicode=""))
    if frame == 150:
        print("drawn")
        pygame.event.post(pygame.event.Event(pygame.QUIT))

pygame.display.flip = count_frames
raingym_cli.main(["play", *sys.argv[1:]])
"""


def run(*command: object, cwd: Path, **variables: str) -> str:
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"} | variables
    done = subprocess.run(list(map(str, command)), cwd=cwd, env=environment, capture_output=True, text=True)
    if done.returncode:
        sys.exit(f"Failed: {command}\n{done.stdout}{done.stderr}")
    return done.stdout


def check(requirement: object, folder: Path) -> None:
    folder.mkdir()
    run(sys.executable, "-m", "venv", "venv", cwd=folder)
    programs = folder / "venv" / ("Scripts" if os.name == "nt" else "bin")
    run(programs / "python", "-m", "pip", "install", "--no-compile", requirement, cwd=folder)
    variables = {"RAINGYM_HOME": str(folder / "home"), "RAINGYM_CACHE": str(folder / "cache")}
    variables |= {"SDL_VIDEODRIVER": "dummy", "SDL_AUDIODRIVER": "dummy"}
    run(programs / "python", "-c", USE_THE_LIBRARY, cwd=folder, **variables)
    for agent in ("expert", "ppo"):
        command = (programs / "raingym", "eval", "Raindrop-v0", "--agent", agent, "--episodes", 5, "--json")
        print(f"{folder.name}: {agent} scores {json.loads(run(*command, cwd=folder, **variables))['mean_return']}")
    run(programs / "raingym", "train", "Flood-v0", "--algo", "fast-ppo", "--out", "mine", cwd=folder, **variables)
    if "level" not in run(
        programs / "raingym", "eval", "Flood-v0", "--agent", "mine", "--explain", cwd=folder, **variables
    ):
        sys.exit("The score was not explained")
    run(programs / "python", "-c", ENTER_A_TRACK, cwd=folder, **variables)
    run(programs / "raingym", "verify", "entry", cwd=folder, **variables)
    run(programs / "raingym", "report", "--baselines", cwd=folder, **variables)
    run(programs / "raingym", "benchmark", "Raindrop-v0", "--algo", "greedy", cwd=folder, **variables)
    run(programs / "raingym", "web", "Flood-v0", "--out", "flood.html", cwd=folder, **variables)
    for words in ([], ["Flood-v0", "--versus", "mine"]):
        if "drawn" not in run(programs / "python", "-c", PLAY_THE_ARCADE, *words, cwd=folder, **variables):
            sys.exit("The arcade closed by itself")
    print(f"{folder.name}: every id, agent and kind of observation works, and so do the commands", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name).resolve()
        files = [Path(each).resolve() for each in sys.argv[1:]]
        if not files:
            run("git", "clone", "--quiet", ROOT, "clone", cwd=scratch)
            run(sys.executable, "-m", "build", "--outdir", "dist", "clone", cwd=scratch)
            check(f"git+{(scratch / 'clone').as_uri()}", scratch / "git")
        for file in files or (scratch / "dist").iterdir():
            check(file, scratch / f"{file.suffix[1:]} in a café")
