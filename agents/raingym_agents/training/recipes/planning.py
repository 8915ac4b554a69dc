"""Recipes: the tuned ones that ship, a user's file over them, and the plan for one run that comes of both."""

import dataclasses
import json
import math
from collections.abc import Sequence
from dataclasses import dataclass
from importlib import resources
from pathlib import Path
from typing import Any

from raingym import games, user_modules
from raingym.checks import brief, unknown, whole_number
from raingym.envs.core import Core
from raingym.envs.keywords import SPACE_KEYWORDS
from raingym.envs.vector import VectorEnv
from raingym_agents.training.recipes import algos, keys, recipe_files
from raingym_agents.training.recipes.algos import LONG, PIXELS, QUICK, TOKENS, Algo

_HERE = resources.files("raingym_agents.training.recipes")
SHIPPED = {QUICK: _HERE / "recipes.toml", LONG: _HERE / "long_recipes.toml"}
LONGER = 4  # times the quick recipe's steps, where a long recipe has none of its own
MAX_BUFFER_BYTES = 2**33
MAX_SEED = 2**32 - 1
BY_DAY = {"RaindropNight-v0": "Raindrop-v0", "FloodNight-v0": "Flood-v0"}  # whose recipes the night ids build on
GRID_IDS = ("Boomshine-v0", "BoomshineClassic-v0")
GRID_POLICIES = ("grid", "threshold")
TRAINING_ONLY = ("max_episode_steps", "seed_range")  # a run is scored on whole episodes that it has never met
_NOT_FOR_TRAINING = {
    "num_envs": "Use --param n_envs=N",
    "n_envs": "It is a recipe key: use --param n_envs=N",
    "copy": "Stable-Baselines3 keeps the arrays that it is given",
    "game": "Give the id as an argument",
    "autoreset_mode": "Stable-Baselines3 always resets in the same step",
    "disable_env_checker": "A batch has no checker",
}


class UnsuitedError(ValueError):
    """An algo cannot play an id."""


@dataclass(frozen=True)
class Plan:
    """All that decides a run. `recipe["env"]` holds the env's keywords, and a long recipe has a `budget`."""

    id: str
    algo: str  # one of algos.ALL or of the game's own agents, or a user's agent as module:name
    seed: int
    recipe: dict[str, Any]

    @property
    def parts(self) -> Algo:
        return algos.named(self.algo)

    @property
    def budget(self) -> str:
        return self.recipe.get("budget", QUICK)

    @property
    def agent(self) -> str:
        """What a table calls it."""
        return self.algo + f"-{self.budget}" * (self.budget != QUICK)

    @property
    def name(self) -> str:
        return f"{self.id}-{self.agent.replace(':', '@')}-seed{self.seed}"  # Windows has no ":" in a file's name

    @property
    def training_keywords(self) -> dict[str, Any]:
        """The env keywords that the run learns with."""
        skipping = {"frameskip": frames} if (frames := self.recipe.get("training_frameskip")) else {}
        return {**self.recipe["env"], "frame_stack": self.recipe["frame_stack"], **skipping}

    @property
    def test_keywords(self) -> dict[str, Any]:
        """The env keywords that the run is validated and scored with."""
        return {key: value for key, value in self.recipe["env"].items() if key not in (*TRAINING_ONLY, "render_mode")}

    @property
    def game_keywords(self) -> dict[str, Any]:
        """Those of them that change the game, and not the way that an agent sees it or acts."""
        return {key: value for key, value in self.test_keywords.items() if key not in (*SPACE_KEYWORDS, "num_threads")}

    @property
    def scripted_keywords(self) -> dict[str, Any]:
        """The same game and actions for a scripted agent. It chooses its own observations, unless it is a user's."""
        if user_modules.is_place(self.algo):
            return self.test_keywords
        return {**self.game_keywords, "continuous": self.recipe["env"].get("continuous", False)}

    def with_steps(self, steps: int) -> "Plan":
        return dataclasses.replace(self, recipe={**self.recipe, "steps": steps})

    def __reduce__(self) -> tuple[Any, ...]:
        """So that a worker process learns of an id that was registered here."""
        return Plan, (games.portable(self.id), self.algo, self.seed, self.recipe)

    def differences(self, other: "Plan") -> list[str]:
        """Each value that `other` changes, in words."""
        mine, theirs = ({**vars(plan), "recipe": None, "budget": plan.budget, **plan.recipe} for plan in (self, other))
        changed = (key for key in {**mine, **theirs} if mine.get(key) != theirs.get(key))
        return [f"{key}={mine.get(key)}, not {theirs.get(key)}" for key in changed]


def plan(
    env_id: str,
    algo: str = "ppo",
    seed: int = 0,
    file: Path | None = None,
    params: dict[str, Any] | None = None,
    settings: dict[str, Any] | None = None,
    budget: str = QUICK,
) -> Plan:
    """The shipped recipe, under a user's `file`, under `params` and the env's `settings`. All of it is checked."""
    env_id, parts, params = games.load(env_id).id, algos.named(algo.lower()), params or {}
    budget, theirs = algos.budget_named(budget), recipe_files.read(file) if file else {}

    def layered(parts: Algo, params: dict[str, Any]) -> dict[str, Any]:
        in_file = _layers(theirs, parts.lineage, env_id)
        return _merged(_shipped(env_id, parts, budget), *in_file, keys.checked(parts, params), {"env": settings or {}})

    obs_type = layered(parts, {"env": params.get("env", {})})["env"].get("obs_type")
    if not parts.view and obs_type in algos.VIEWS:
        parts = parts._replace(view=obs_type)
    recipe = layered(parts, params)
    if parts.view:
        recipe["env"].setdefault("obs_type", parts.view)
    return Plan(env_id, parts.name, whole_number("seed", seed, 0, MAX_SEED), _fitted(env_id, parts, recipe))


def usual_algo(env_id: str, budget: str) -> str:
    """The learner when none is named. A long run of Story needs the masks, to learn to shop."""
    return "ppo-masked" if algos.budget_named(budget) == LONG and lineage(env_id)[0] == "RaindropStory-v0" else "ppo"


def _shipped(env_id: str, algo: Algo, budget: str) -> dict[str, Any]:
    quick = _merged(*_layers(_shipped_file(QUICK), algo.lineage, env_id))
    if budget == QUICK:
        return quick
    own = _layers(_shipped_file(budget), [algo.name], env_id)  # ppo's steps would take an LSTM an hour
    return _merged(quick, {"budget": budget, "steps": LONGER * quick["steps"]}, *own)


def _shipped_file(budget: str) -> recipe_files.Sections:
    with resources.as_file(SHIPPED[budget]) as path:
        return recipe_files.read(path)


def _layers(sections: recipe_files.Sections, names: list[str], env_id: str) -> list[dict[str, Any]]:
    """The sections of a file that apply to these algos on an id, from the most general."""
    places = [(), *(place for name in names for place in [(name,), *((name, each) for each in lineage(env_id))])]
    return [sections.get(place, {}) for place in places]


def lineage(env_id: str) -> list[str]:
    """The ids whose recipes this one builds on, from the most general to its own."""
    root = games.load(env_id).base or env_id
    return list(dict.fromkeys([BY_DAY.get(root, root), root, env_id]))


def check_algo(algo: Any, env_ids: Sequence[str]) -> None:
    """Refuse a name that none of these ids has. It imports nothing."""
    known = [*algos.ALL, *(name for env_id in env_ids for name in games.load(env_id).agents)]
    if algo not in known and not user_modules.is_place(algo):
        raise ValueError(unknown("algorithm", algo, known))


def scripted(env_id: str, algo: str, settings: dict[str, Any]) -> Plan:
    """The one run of a scripted agent."""
    _core(env_id, settings)
    return Plan(env_id, algo, 0, _as_recorded({"env": settings}))


def stored(env_id: Any, algo: Any, seed: Any, recipe: Any) -> Plan:
    """A plan from a file. It is checked as one from the command line is, and nothing may be missing."""
    if env_id not in games.ids():
        raise ValueError(f"It is a run of {games.unregistered(env_id)}")
    seed = whole_number("seed", seed, 0, MAX_SEED)
    check_algo(algo, [env_id])
    if not isinstance(recipe, dict):
        raise ValueError(f"recipe must be a table of keys, not {brief(recipe)}")
    parts = None if algos.is_scripted(algo) else algos.named(algo)
    budget = {"budget": algos.budget_named(recipe["budget"])} if "budget" in recipe else {}
    recipe = keys.checked(parts, {key: value for key, value in recipe.items() if key not in budget}) | budget
    if missing := [key for key in (keys.of(parts) if parts else ["env"]) if key not in recipe]:
        raise ValueError(f"The recipe has no {missing[0]!r}")
    if not parts:
        return scripted(env_id, algo, recipe["env"])
    recipe = _merged(recipe)
    if (policy := _fitted(env_id, parts, recipe)["policy"]) != recipe["policy"]:
        raise ValueError(f"policy must be {policy!r} for these spaces, not {recipe['policy']!r}")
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
    if algos.is_scripted(recorded.algo):
        raise ValueError(f"That run is of {recorded.algo}, a scripted agent, so there is nothing to train")
    params = keys.checked(recorded.parts, params)
    steps = params.pop("steps", recorded.recipe["steps"])
    if algo is None or algo.lower() == recorded.parts.learner:
        algo = recorded.algo
    recipe = _merged(recorded.recipe, params, {"env": settings})
    if file:
        recipe = plan(recorded.id, recorded.algo, 0, file, params, recipe["env"], recorded.budget).recipe
    if budget is not None:
        recipe["budget"] = algos.budget_named(budget)
    env_id, seed = games.load(env_id or recorded.id).id, recorded.seed if seed is None else seed
    asked = Plan(env_id, algo.lower(), seed, _as_recorded(recipe)).with_steps(recorded.recipe["steps"])
    if changed := recorded.differences(asked):
        raise ValueError(
            f"That run has {'; '.join(changed)}. A resumed run keeps its settings: only --steps may change"
        )
    return recorded.with_steps(steps)


def _as_recorded(recipe: dict[str, Any]) -> dict[str, Any]:
    """The recipe as it will come back from JSON, so that the two compare equal."""
    return json.loads(json.dumps(recipe))


def _merged(*layers: dict[str, Any]) -> dict[str, Any]:
    recipe: dict[str, Any] = {"env": {}}
    for layer in layers:
        recipe = {**recipe, **layer, "env": {**recipe["env"], **layer.get("env", {})}}
        if "frame_stack" in recipe["env"]:  # it is a recipe key too, and so is recorded as one
            recipe |= keys.checked(None, {"frame_stack": recipe["env"].pop("frame_stack")})
    return recipe


def _core(env_id: str, keywords: dict[str, Any]) -> Core:
    """One game with these keywords, which checks them."""
    for name, advice in _NOT_FOR_TRAINING.items():
        if name in keywords:
            raise TypeError(f"{name} cannot be set as an env keyword here. {advice}")
    return VectorEnv(env_id, 1, **keywords).core


def _fitted(env_id: str, algo: Algo, recipe: dict[str, Any]) -> dict[str, Any]:
    """The recipe, with the policy that its spaces allow. Refuse now what would fail once the run has a folder."""
    if algo.algorithm == "sac" and not games.load(env_id).axes:
        raise UnsuitedError(f"sac needs continuous actions, and {env_id} has discrete ones only. Use ppo or dqn")
    core = _core(env_id, recipe["env"])
    if recipe.get("training_frameskip"):
        _core(env_id, Plan(env_id, algo.name, 0, recipe).training_keywords)
    if core.obs_type not in ("vector", "entities", *algos.VIEWS):
        raise ValueError(
            f"No recipe has a network for obs_type={core.obs_type!r}. "
            "Train a policy of your own on raingym.make_sb3_env or gym.make_vec, which both take it"
        )
    if core.obs_type != algo.view and (algo.view or core.obs_type in algos.VIEWS):
        raise ValueError(f"{algo.name} learns from {algo.view or 'vectors'}, so obs_type cannot be {core.obs_type!r}")
    if algo.learner not in ("ppo", "ppo-lstm") and core.continuous != (algo.algorithm == "sac"):
        raise ValueError(f"{algo.learner} needs continuous={not core.continuous}")
    if algo.algorithm == "ppo" and recipe["n_envs"] * recipe["n_steps"] < 2:
        raise ValueError("ppo needs n_envs x n_steps to be 2 or more")
    _check_memory(algo, recipe, core)
    return _as_recorded({**recipe, "policy": _policy(algo, recipe, core)})


def _policy(algo: Algo, recipe: dict[str, Any], core: Core) -> str:
    """One recipe serves an id whatever its spaces, so its policy gives way where they rule it out."""
    if algo.view == PIXELS:
        core.observer.check_sb3_finds_channels(recipe["frame_stack"])
        size = core.pixel_size
        for _, kernel, stride in recipe["cnn"]:
            if (size := (size - kernel) // stride + 1) < 1:
                raise ValueError(f"pixel_size={core.pixel_size} is too small for cnn={recipe['cnn']}")
        return "cnn"
    if algo.view == TOKENS:
        return "set"
    if view := {"cnn": PIXELS, "set": TOKENS}.get(recipe["policy"]):
        raise ValueError(f'policy="{recipe["policy"]}" needs obs_type={view}')
    has_other_actions = core.continuous or core.shared_spaces
    if has_other_actions or core.obs_type != "vector" or recipe["frame_stack"] > 1 or algo.learner == "ppo-lstm":
        return "mlp"
    if recipe["policy"] in GRID_POLICIES and lineage(core.game.id)[0] not in GRID_IDS:
        raise ValueError(f'policy="{recipe["policy"]}" is for Boomshine, not for {core.game.id}')
    if recipe["policy"] == "threshold" and algo.learner != "ppo":
        raise ValueError(f'policy="threshold" is for ppo, not for {algo.learner}')
    return recipe["policy"]


def _check_memory(algo: Algo, recipe: dict[str, Any], core: Core) -> None:
    space, on_policy = core.observation_space, algo.algorithm == "ppo"
    kept = recipe["n_envs"] * recipe["n_steps"] if on_policy else 2 * recipe["buffer_size"]
    each = recipe["frame_stack"] * math.prod(space.shape) * space.low.itemsize
    each += 16 * recipe.get("lstm_size", 0)  # the actor and the critic each keep two float32 states
    if kept * each > MAX_BUFFER_BYTES:
        raise ValueError(
            f"This recipe would keep {kept * each / 2**30:,.1f} GiB of experience, and the limit is "
            f"{MAX_BUFFER_BYTES // 2**30} GiB. Lower {'n_envs or n_steps' if on_policy else 'buffer_size'}"
        )
