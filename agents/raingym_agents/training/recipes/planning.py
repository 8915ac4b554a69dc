"""Recipes: the tuned ones that ship, a user's file over them, and the plan for one run that comes of both."""

import functools
import json
import math
from collections.abc import Sequence
from importlib import resources
from pathlib import Path
from typing import Any

from raingym import games
from raingym.checks import brief, unknown, whole_number
from raingym.envs.core import Core
from raingym.envs.vector import VectorEnv
from raingym.schema import Check, list_of, such_that, whole
from raingym.tracks.track import CURVE_SEEDS, TRACKS, Track
from raingym_agents.training.learners.make_envs import MakeEnvs
from raingym_agents.training.learners.spec import LONG, QUICK, Recipe
from raingym_agents.training.recipes import algos, recipe_files
from raingym_agents.training.recipes.algos import Algo
from raingym_agents.training.recipes.plan import Plan

LONGER = 4  # times the quick recipe's steps, where a long recipe has none of its own
MAX_BUFFER_BYTES = 2**33
MAX_SEED = 2**32 - 1
BY_DAY = {"RaindropNight-v0": "Raindrop-v0", "FloodNight-v0": "Flood-v0"}  # whose recipes the night ids build on
_LABELS: dict[str, Check] = {  # what a command, and never a file, adds to a recipe
    "budget": lambda _, value: algos.budget_named(value),
    "track": such_that("the name of a track", lambda value: isinstance(value, str) and value in TRACKS),
    "episode_seeds": list_of(whole(0), range(2, 3), "[start, stop]"),
}
_NOT_FOR_TRAINING = {
    "num_envs": "Use --param n_envs=N",
    "n_envs": "It is a recipe key: use --param n_envs=N",
    "copy": "The learner knows whether it keeps the arrays that it is given",
    "game": "Give the id as an argument",
    "autoreset_mode": "Every learner resets in the same step",
    "disable_env_checker": "A batch has no checker",
}


class UnsuitedError(ValueError):
    """An algo cannot play an id."""


def plan(
    env_id: str,
    algo: str = "ppo",
    seed: int = 0,
    file: Path | None = None,
    params: dict[str, Any] | None = None,
    settings: dict[str, Any] | None = None,
    budget: str = QUICK,
    track: Track | None = None,
) -> Plan:
    """The shipped recipe, under a user's `file`, under `params` and the env's `settings`. All of it is checked."""
    env_id, parts, params = games.load(env_id).id, algos.named(str(algo).lower()), params or {}
    budget, theirs = algos.budget_named(budget), recipe_files.read(file) if file else {}

    def layered(parts: Algo, params: dict[str, Any]) -> dict[str, Any]:
        in_file = _layers(theirs, parts, parts.lineage, env_id)
        return _merged(
            _shipped(env_id, parts, budget, track), *in_file, algos.checked(parts, params), {"env": settings or {}}
        )

    obs_type = layered(parts, {"env": params.get("env", {})})["env"].get("obs_type")
    if not parts.view and obs_type in tuple(parts.spec.views):
        parts = parts._replace(view=obs_type)
    recipe = layered(parts, params)
    if parts.view:
        recipe["env"].setdefault("obs_type", parts.view)
    if track:
        if "steps" in params:
            raise ValueError(f"Every run on {track.name} has {track.steps:,} steps, so steps cannot be given")
        recipe |= {"track": track.name, "steps": track.steps}
    made = Plan(env_id, parts.name, whole_number("seed", seed, 0, MAX_SEED), _fitted(env_id, parts, recipe))
    if track:  # which refuses an id, a seed or a keyword that it does not allow
        MakeEnvs(made, track.start(env_id, seed))(1).close()
    return made


def usual_algo(env_id: str, budget: str) -> str:
    """The learner when none is named. A long run of Story needs the masks, to learn to shop."""
    return "ppo-masked" if algos.budget_named(budget) == LONG and lineage(env_id)[0] == "RaindropStory-v0" else "ppo"


def _shipped(env_id: str, algo: Algo, budget: str, track: Track | None) -> Recipe:
    def sections(file: str, names: list[str]) -> list[Recipe]:
        return _layers(_shipped_file(algo.learner, file), algo, names, env_id)

    recipe = _merged(*sections(QUICK, algo.lineage))
    if budget != QUICK:  # only its own sections apply: ppo's steps would take an LSTM an hour
        recipe = _merged(recipe, {"budget": budget, "steps": LONGER * recipe["steps"]}, *sections(budget, [algo.name]))
    if track:
        recipe.pop("training_frameskip", None)
        recipe = _merged(recipe, {"evaluation_episodes": len(CURVE_SEEDS)}, *sections(track.name, algo.lineage))
    return recipe


@functools.cache
def _shipped_file(learner: str, name: str) -> recipe_files.Sections:
    if (file := algos.named(learner).spec.recipes.get(name)) is None:
        return {}
    with resources.as_file(file) as path:
        return recipe_files.read(path)


def _layers(sections: recipe_files.Sections, algo: Algo, names: list[str], env_id: str) -> list[Recipe]:
    """The sections of a file that apply to these names on an id, from the most general."""
    shared = {key: value for key, value in sections.get((), {}).items() if key in algo.allowed_keys}
    places = [place for name in names for place in [(name,), *((name, each) for each in lineage(env_id))]]
    return [algos.checked(algo, shared), *(sections.get(place, {}) for place in places)]


def lineage(env_id: str) -> list[str]:
    """The ids whose recipes this one builds on, from the most general to its own."""
    root = games.load(env_id).base or env_id
    return list(dict.fromkeys([BY_DAY.get(root, root), root, env_id]))


def check_algo(algo: Any, env_ids: Sequence[str]) -> None:
    """Refuse a name that none of these ids has. It imports nothing."""
    known = [*algos.SCRIPTED, *algos.by_name(), *(name for env_id in env_ids for name in games.load(env_id).agents)]
    if algo not in known and not algos.is_users(algo):
        raise ValueError(unknown("algorithm", algo, known))


def scripted(
    env_id: str, algo: str, settings: dict[str, Any], file: Path | None = None, params: dict[str, Any] | None = None
) -> Plan:
    """The one run of a scripted agent. It takes the env keywords that a `file` and `params` give to every learner."""
    shared = recipe_files.read(file).get((), {}) if file else {}
    env = {**shared.get("env", {}), **algos.checked(None, {"env": (params or {}).get("env", {})})["env"], **settings}
    _core(env_id, env)
    return Plan(env_id, algo, 0, _as_recorded({"env": env}))


def stored(env_id: Any, algo: Any, seed: Any, recipe: Any) -> Plan:
    """A plan from a file. It is checked as one from the command line is, and nothing may be missing."""
    if env_id not in games.ids():
        raise ValueError(f"It is a run of {games.unregistered(env_id)}")
    seed = whole_number("seed", seed, 0, MAX_SEED)
    check_algo(algo, [env_id])
    if not isinstance(recipe, dict):
        raise ValueError(f"recipe must be a table of keys, not {brief(recipe)}")
    parts = algos.by_name().get(algo)
    labels = {key: check(key, recipe[key]) for key, check in _LABELS.items() if key in recipe}
    recipe = algos.checked(parts, {key: value for key, value in recipe.items() if key not in labels}) | labels
    if missing := [key for key in (parts.required_keys if parts else ["env"]) if key not in recipe]:
        raise ValueError(f"The recipe has no {missing[0]!r}")
    if not parts:
        return scripted(env_id, algo, recipe["env"]).with_values(**labels)
    recipe = _merged(recipe)
    for key, value in _fitted(env_id, parts, recipe).items():
        if value != recipe[key]:
            raise ValueError(f"{key} must be {value!r} for these spaces, not {recipe[key]!r}")
    return Plan(env_id, algo, seed, recipe)


def resumed(
    recorded: Plan,
    env_id: str | None,
    algo: str | None,
    seed: int | None,
    file: Path | None,
    params: dict[str, Any],
    settings: dict[str, Any],
    budget: str | None = None,
) -> Plan:
    """A run's own plan. What the caller gives again must agree with it, but for `steps`, which may move its end."""
    if recorded.is_scripted:
        raise ValueError(f"That run is of {recorded.algo}, a scripted agent, so there is nothing to train")
    params = algos.checked(recorded.parts, params)
    steps = params.pop("steps", recorded.recipe["steps"])
    if recorded.track and steps != recorded.recipe["steps"]:
        raise ValueError(f"That run is on {recorded.track.name}, so its steps cannot change")
    if algo is None or algo.lower() == recorded.parts.learner:
        algo = recorded.algo
    recipe = _merged(recorded.recipe, params, {"env": settings})
    if file:
        recipe |= plan(
            recorded.id, recorded.algo, 0, file, params, recipe["env"], recorded.budget, recorded.track
        ).recipe
    if budget is not None:
        recipe["budget"] = algos.budget_named(budget)
    env_id, seed = games.load(env_id or recorded.id).id, recorded.seed if seed is None else seed
    asked = Plan(env_id, algo.lower(), seed, _as_recorded(recipe)).with_values(steps=recorded.recipe["steps"])
    if changed := recorded.differences(asked):
        raise ValueError(
            f"That run has {'; '.join(changed)}. A resumed run keeps its settings: only --steps may change"
        )
    return recorded.with_values(steps=steps)


def _as_recorded(recipe: dict[str, Any]) -> dict[str, Any]:
    """The recipe as it will come back from JSON, so that the two compare equal."""
    return json.loads(json.dumps(recipe))


def _merged(*layers: dict[str, Any]) -> dict[str, Any]:
    recipe: dict[str, Any] = {"env": {}}
    for layer in layers:
        recipe = {**recipe, **layer, "env": {**recipe["env"], **layer.get("env", {})}}
        if "frame_stack" in recipe["env"]:  # it is a recipe key too, and so is recorded as one
            recipe |= algos.checked(None, {"frame_stack": recipe["env"].pop("frame_stack")})
    return recipe


def _core(env_id: str, keywords: dict[str, Any]) -> Core:
    """One game with these keywords, which checks them."""
    for name, advice in _NOT_FOR_TRAINING.items():
        if name in keywords:
            raise TypeError(f"{name} cannot be set as an env keyword here. {advice}")
    return VectorEnv(env_id, 1, **keywords).core


def _fitted(env_id: str, algo: Algo, recipe: Recipe) -> Recipe:
    """The recipe, fitted to the env's spaces. Refuse now what would fail once the run has a folder."""
    if not algo.spec.discrete and not games.load(env_id).axes:
        raise UnsuitedError(f"{algo.learner} needs continuous actions, and {env_id} has discrete ones only. Use ppo")
    core = _core(env_id, recipe["env"])
    if recipe.get("training_frameskip"):
        _core(env_id, Plan(env_id, algo.name, 0, recipe).training_keywords)
    _check_spaces(algo, core)
    space = core.observation_space
    kept = algo.spec.memory(recipe, recipe["frame_stack"] * math.prod(space.shape) * space.low.itemsize)
    if kept > MAX_BUFFER_BYTES:
        raise ValueError(
            f"This recipe would keep {kept / 2**30:,.1f} GiB of experience, and the limit is "
            f"{MAX_BUFFER_BYTES // 2**30} GiB. Lower {algo.spec.memory_keys}"
        )
    return _as_recorded(algo.spec.fit(recipe, core))


def _check_spaces(algo: Algo, core: Core) -> None:
    def sees(algo: Algo) -> bool:
        return core.obs_type == algo.view if algo.view else core.obs_type in algo.spec.obs_types

    def acts(algo: Algo) -> bool:
        return algo.spec.continuous if core.continuous else algo.spec.discrete

    able = [name for name, each in algos.by_name().items() if sees(each) and acts(each)]
    if not able:
        raise ValueError(
            f"No recipe has a network for obs_type={core.obs_type!r}. "
            "Train a policy of your own on raingym.make_sb3_env or gym.make_vec, which both take it"
        )
    if not sees(algo):
        seen = algo.view or "vectors"
        raise ValueError(f"{algo.name} learns from {seen}, so obs_type cannot be {core.obs_type!r}. Use {able[0]}")
    if not acts(algo):
        raise ValueError(f"{algo.learner} needs continuous={not core.continuous}. For these actions, use {able[0]}")
