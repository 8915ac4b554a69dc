"""Recipes: the tuned ones that ship, a user's file over them, and the plan for one run that comes of both."""

import codecs
import dataclasses
import json
import math
import re
import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from raingym import games
from raingym.checks import unknown, whole_number
from raingym.envs.vector import VectorEnv
from raingym_agents.training import keys

SHIPPED = Path(__file__).with_name("recipes.toml")
VERSION = 1
MAX_FILE_BYTES = 2**20
MAX_BUFFER_BYTES = 2**33
MAX_SEED = 2**32 - 1
PIXELS = "pixels"
NAMES = (*keys.ALGORITHMS, *(f"{algorithm}-{PIXELS}" for algorithm in keys.ALGORITHMS))

_ENCODINGS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)

Sections = dict[tuple[str, ...], dict[str, Any]]  # by their place in the file: (), ("ppo",), ("ppo", "Flood-v0")


class UnsuitedError(ValueError):
    """An algorithm cannot play an id's actions."""


@dataclass(frozen=True)
class Plan:
    """All that decides a run. `recipe["env"]` holds the env's keywords."""

    id: str
    algo: str  # one of NAMES, or in a sweep `random` or `expert`
    seed: int
    recipe: dict[str, Any]

    @property
    def algorithm(self) -> str:
        return self.algo.removesuffix(f"-{PIXELS}")

    @property
    def name(self) -> str:
        return f"{self.id}-{self.algo}-seed{self.seed}"

    def differences(self, other: "Plan") -> list[str]:
        """Each value that `other` changes, in words."""
        mine, theirs = ({**dataclasses.asdict(plan), "recipe": None, **plan.recipe} for plan in (self, other))
        changed = (key for key in {**mine, **theirs} if mine.get(key) != theirs.get(key))
        return [f"{key}={mine.get(key)}, not {theirs.get(key)}" for key in changed]


def plan(
    env_id: str,
    algo: str = "ppo",
    seed: int = 0,
    file: Path | None = None,
    params: dict[str, Any] | None = None,
    settings: dict[str, Any] | None = None,
) -> Plan:
    """The shipped recipe, under a user's `file`, under `params` and the env's `settings`. All of it is checked."""
    env_id, algo = games.load(env_id).id, algo.lower()
    if algo not in NAMES:
        raise ValueError(unknown("algorithm", algo, NAMES))
    algorithm, _, variant = algo.partition("-")
    files = [read(SHIPPED), *([read(file)] if file else [])]
    asked = [keys.checked(algorithm, params or {}), {"env": settings or {}}]
    places = [(), (algorithm,), (algorithm, env_id)]
    recipe = _merged(files, places, asked)
    if variant or recipe["env"].get("obs_type") == PIXELS:
        algo, recipe = f"{algorithm}-{PIXELS}", _merged(files, [*places, (algorithm, PIXELS)], asked)
        if recipe["env"].setdefault("obs_type", PIXELS) != PIXELS:
            raise ValueError(f"{algo} learns from pixels, so obs_type cannot be {recipe['env']['obs_type']!r}")
    _check_fit(env_id, algorithm, recipe)
    return Plan(env_id, algo, whole_number("seed", seed, 0, MAX_SEED), as_recorded(recipe))


def resumed(
    recorded: Plan,
    env_id: str | None,
    algo: str | None,
    seed: int | None,
    file: Path | None,
    params: dict[str, Any],
    settings: dict[str, Any],
) -> Plan:
    """A run's own plan. What the caller gives again must agree with it, but for `steps`, which may move its end."""
    params = keys.checked(recorded.algorithm, params)
    steps = params.pop("steps", recorded.recipe["steps"])
    if algo is None or algo.lower() == recorded.algorithm:
        algo = recorded.algo
    recipe = _merged([], [], [recorded.recipe, params, {"env": settings}])
    if file:
        recipe = plan(recorded.id, recorded.algo, 0, file, params, recipe["env"]).recipe
    env_id, seed = games.load(env_id or recorded.id).id, recorded.seed if seed is None else seed
    asked = Plan(env_id, algo.lower(), seed, as_recorded({**recipe, "steps": recorded.recipe["steps"]}))
    if changed := recorded.differences(asked):
        raise ValueError(
            f"That run has {'; '.join(changed)}. A resumed run keeps its settings: only --steps may change"
        )
    return dataclasses.replace(recorded, recipe={**recorded.recipe, "steps": steps})


def as_recorded(recipe: dict[str, Any]) -> dict[str, Any]:
    """The recipe as it will come back from JSON, so that the two compare equal."""
    return json.loads(json.dumps(recipe))


def read(path: Path) -> Sections:
    """A recipe file's sections. Every one is checked, used or not, so that no slip goes unseen."""
    with open(path, "rb") as file:
        data = file.read(MAX_FILE_BYTES + 1)
    try:
        if len(data) > MAX_FILE_BYTES:
            raise ValueError("It is over the limit of 1 MiB for a recipe file")
        if not (text := _text(data)).strip():
            raise ValueError("It is empty")
        return _sections(_parse(text))
    except ValueError as problem:
        raise ValueError(f"{path}: {problem}") from None


def _text(data: bytes) -> str:
    marked = next((encoding for mark, encoding in _ENCODINGS if data.startswith(mark)), None)
    if marked is None and b"\0" in data[:2]:
        marked = "utf-16-be" if data[0] == 0 else "utf-16-le"
    # Keys and values are ASCII, so a byte from an older encoding can only matter in a comment, where it does not.
    text = data.decode(marked or "utf-8-sig", errors="replace")
    return re.sub(r"\r\n?", "\n", text).translate(str.maketrans("\xa0\u201c\u201d\u2018\u2019", " \"\"''"))


def _parse(text: str) -> dict[str, Any]:
    try:
        return tomllib.loads(text)
    except RecursionError:
        raise ValueError("This is not a recipe: it is nested too deeply") from None
    except tomllib.TOMLDecodeError as problem:
        line = re.search(r"at line (\d+)", str(problem))
        quoted = text.rstrip().split("\n")[: int(line[1]) if line else None][-1].strip()
        raise ValueError(f"This is not valid TOML. {problem}: {quoted[:80]}") from None


def _sections(document: dict[str, Any]) -> Sections:
    version = whole_number("version", keys.unquoted(document.pop("version", VERSION)), 1)
    if version > VERSION:
        raise ValueError(f"It has version {version}, and this release reads up to {VERSION}. Upgrade raingym")
    sections: Sections = {}

    def add(place: tuple[str, ...], table: dict[str, Any]) -> None:
        inner = {name: value for name, value in table.items() if isinstance(value, dict) and name != "env"}
        known = [keys.ALGORITHMS, (*games.IDS, PIXELS), ()][len(place)]
        try:
            if strange := [name for name in inner if name not in known]:
                raise ValueError(unknown("section", strange[0], (*known, "env")))
            own = {key: value for key, value in table.items() if key not in inner}
            sections[place] = keys.checked(place[0] if place else None, own)
        except ValueError as problem:
            raise ValueError(f"In [{'.'.join(place)}]: {problem}" if place else str(problem)) from None
        for name, value in inner.items():
            add((*place, name), value)

    add((), document)
    return sections


def _merged(files: list[Sections], places: list[tuple[str, ...]], asked: list[dict[str, Any]]) -> dict[str, Any]:
    recipe: dict[str, Any] = {"env": {}}
    for layer in [*(sections.get(place, {}) for sections in files for place in places), *asked]:
        recipe = {**recipe, **layer, "env": {**recipe["env"], **layer.get("env", {})}}
    return recipe


def _check_fit(env_id: str, algorithm: str, recipe: dict[str, Any]) -> None:
    """Refuse now what would otherwise fail after the run's folder has been made."""
    if algorithm == "sac" and not games.load(env_id).axes:
        raise UnsuitedError(f"sac needs continuous actions, and {env_id} has discrete ones only. Use ppo or dqn")
    for name in ("autoreset_mode", "disable_env_checker"):
        if name in recipe["env"]:
            raise TypeError(f"{name} cannot be set for training")
    core = VectorEnv(env_id, 1, **recipe["env"]).core
    if algorithm != "ppo" and core.continuous != (algorithm == "sac"):
        raise ValueError(f"{algorithm} needs continuous={not core.continuous}")
    if algorithm == "ppo" and recipe["n_envs"] * recipe["n_steps"] < 2:
        raise ValueError("ppo needs n_envs x n_steps to be 2 or more")
    # One recipe serves an id whatever its spaces, so the policy gives way where they rule it out.
    if core.obs_type == PIXELS:
        recipe["policy"] = "cnn"
    elif recipe["policy"] == "cnn":
        raise ValueError('policy="cnn" needs obs_type=pixels')
    elif core.continuous or core.obs_type != "vector" or recipe["frame_stack"] > 1:
        recipe["policy"] = "mlp"
    elif recipe["policy"] == "grid" and not env_id.startswith("Boomshine"):
        raise ValueError(f'policy="grid" is for Boomshine, not for {env_id}')
    if core.obs_type == PIXELS:
        size = core.pixel_size
        for _, kernel, stride in recipe["cnn"]:
            if (size := (size - kernel) // stride + 1) < 1:
                raise ValueError(f"pixel_size={core.pixel_size} is too small for cnn={recipe['cnn']}")
    space = core.observation_space
    kept = recipe["n_envs"] * recipe["n_steps"] if algorithm == "ppo" else 2 * recipe["buffer_size"]
    size = kept * recipe["frame_stack"] * math.prod(space.shape) * space.low.itemsize
    if size > MAX_BUFFER_BYTES:
        lower = "n_envs or n_steps" if algorithm == "ppo" else "buffer_size"
        raise ValueError(
            f"This recipe would keep {size / 2**30:,.1f} GiB of observations, and the limit is "
            f"{MAX_BUFFER_BYTES // 2**30} GiB. Lower {lower}"
        )
