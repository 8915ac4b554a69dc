"""Recipes: the tuned ones that ship, a user's file over them, and the plan for one run that comes of both."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass, field
from importlib import resources
from pathlib import Path
from typing import Any

from raingym import games
from raingym.checks import one_of, whole_number
from raingym.envs.core import Core
from raingym.envs.vector import VectorEnv
from raingym.schema import json_object, list_of, table, whole
from raingym.tracks.track import CURVE_SEEDS, TRACKS, Track
from raingym_agents.training.learners.spec import BUDGETS, COMMON, LONG, QUICK, VIEWS, Keys, LearnerSpec, Recipe, word
from raingym_agents.training.learners.table import LEARNERS, named
from raingym_agents.training.recipes import recipe_files
from raingym_agents.training.recipes.plan import SCRIPTED, Plan, is_users
from raingym_agents.training.recipes.recipe_files import Sections, allowed_keys, checked

LONGER = 4  # times the quick recipe's steps, where a long recipe has none of its own
MAX_SEED = 2**32 - 1
BY_DAY = {"RaindropNight-v0": "Raindrop-v0", "FloodNight-v0": "Flood-v0"}  # whose recipes the night ids build on
_LABELS: Keys = {  # what a command, and never a file, adds to a recipe
    "budget": word(*BUDGETS),
    "track": lambda name, value: one_of(name, value, TRACKS),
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


@dataclass
class Request:
    """What a user asks of each run: a recipe `file` over ours, and `params` and the env's `settings` over that."""

    file: Path | None = None
    params: Recipe = field(default_factory=dict)
    settings: dict[str, Any] = field(default_factory=dict)
    budget: str | None = None  # by default, QUICK for a new run, and its own for one that is resumed
    track: Track | None = None

    def __post_init__(self) -> None:
        self.budget = None if self.budget is None else _LABELS["budget"]("budget", self.budget)
        self._sections = recipe_files.read(self.file) if self.file else {}
        self._env = checked(None, {"env": self.params.get("env", {})})["env"] | self.settings

    def usual_algo(self, env_id: str) -> str:
        """The learner when none is named. A long run of Story needs the masks, to learn to shop."""
        return "ppo-masked" if self.budget == LONG and lineage(env_id)[0] == "RaindropStory-v0" else "ppo"

    def plan(self, env_id: str, algo: str = "ppo", seed: int = 0) -> Plan:
        """A new run of a learner. All of it is checked."""
        env_id, spec, track = games.load(env_id).id, named(algo), self.track
        obs_type = _merged(*_layers(self._sections, spec, env_id), {"env": self._env})["env"].get("obs_type")
        if obs_type in VIEWS:
            spec = LEARNERS.get(f"{spec.name}-{obs_type}", spec)
        recipe = self._over(self._shipped(env_id, spec), env_id, spec)
        if spec.view:
            recipe["env"].setdefault("obs_type", spec.view)
        if track:
            if "steps" in self.params:
                raise ValueError(f"Every run on {track.name} has {track.steps:,} steps, so steps cannot be given")
            recipe |= {"track": track.name, "steps": track.steps}
        made = Plan(env_id, spec.name, whole_number("seed", seed, 0, MAX_SEED), _fitted(env_id, spec, recipe))
        if track:  # which refuses an id, a seed or a keyword that it does not allow
            track.start(env_id, seed).make_vec(1, **made.training_keywords).close()
        return made

    def scripted(self, env_id: str, algo: str) -> Plan:
        """The one run of a scripted agent. It takes the env keywords that every learner is given."""
        _core(env_id, env := self._sections.get((), {}).get("env", {}) | self._env)
        return Plan(env_id, algo, 0, json_object("A recipe", {"env": env}))

    def resumed(self, recorded: Plan, env_id: str | None, algo: str | None, seed: int | None) -> Plan:
        """A run's own plan. What is given again must agree with it, but for `steps`, which may move its end."""
        if recorded.is_scripted:
            raise ValueError(f"That run is of {recorded.algo}, a scripted agent, so there is nothing to train")
        spec, planned = recorded.spec, recorded.recipe["steps"]
        steps = checked(spec, self.params).get("steps", planned)
        if recorded.track and steps != planned:
            raise ValueError(f"That run is on {recorded.track.name}, so its steps cannot change")
        recipe = self._over(recorded.recipe, recorded.id, spec)
        recipe |= {"steps": planned, "budget": self.budget or recorded.budget}
        recipe = json_object("A recipe", spec.fit(recipe, _core(recorded.id, recorded.recipe["env"])))
        algo = spec.name if algo is None or algo.lower() == spec.algorithm else algo.lower()
        env_id, seed = games.load(env_id or recorded.id).id, recorded.seed if seed is None else seed
        if changed := recorded.differences(Plan(env_id, algo, seed, recipe)):
            raise ValueError(f"That run has {changed}. A resumed run keeps its settings: only --steps may change")
        return recorded.with_values(steps=steps)

    def _over(self, recipe: Recipe, env_id: str, spec: LearnerSpec) -> Recipe:
        in_file = _layers(self._sections, spec, env_id)
        return _merged(recipe, *in_file, checked(spec, self.params), {"env": self.settings})

    def _shipped(self, env_id: str, spec: LearnerSpec) -> Recipe:
        recipe = _merged(*_layers(_shipped_file(spec.algorithm, QUICK), spec, env_id))
        if self.budget == LONG:  # only its own sections apply: ppo's steps would take an LSTM an hour
            own = _layers(_shipped_file(spec.algorithm, LONG), spec, env_id, inherits=False)
            recipe = _merged(recipe, {"budget": LONG, "steps": LONGER * recipe["steps"]}, *own)
        if self.track:
            recipe.pop("training_frameskip", None)
            on_track = _layers(_shipped_file(spec.algorithm, self.track.name), spec, env_id)
            recipe = _merged(recipe, {"evaluation_episodes": len(CURVE_SEEDS)}, *on_track)
        return recipe


def stored(env_id: Any, algo: Any, seed: object, recipe: object) -> Plan:
    """A plan from a file. It is checked as one from the command line is, and nothing may be missing."""
    if env_id not in games.ids():
        raise ValueError(f"It is a run of {games.unregistered(env_id)}")
    seed = whole_number("seed", seed, 0, MAX_SEED)
    check_algo(algo, [env_id])
    if not (spec := LEARNERS.get(algo)):
        labels = table({"env": COMMON["env"]}, _LABELS, unknown_key="recipe key")("recipe", recipe)
        return Request(settings=labels.pop("env")).scripted(env_id, algo).with_values(**labels)
    values = _merged(
        table(COMMON | spec.keys, allowed_keys(spec) | _LABELS, unknown_key="recipe key")("recipe", recipe)
    )
    for key, value in _fitted(env_id, spec, values).items():
        if value != values[key]:
            raise ValueError(f"{key} must be {value!r} for these spaces, not {values[key]!r}")
    return Plan(env_id, algo, seed, values)


def check_algo(algo: object, env_ids: Sequence[str]) -> None:
    """Refuse a name that none of these ids has. It imports nothing."""
    if not is_users(algo):
        own = (name for env_id in env_ids for name in games.load(env_id).agents)
        one_of("algorithm", algo, [*SCRIPTED, *LEARNERS, *own])


def lineage(env_id: str) -> list[str]:
    """The ids whose recipes this one builds on, from the most general to its own."""
    root = games.load(env_id).base or env_id
    return list(dict.fromkeys([BY_DAY.get(root, root), root, env_id]))


@functools.cache
def _shipped_file(algorithm: str, name: str) -> Sections:
    if (file := LEARNERS[algorithm].recipes.get(name)) is None:
        return {}
    with resources.as_file(file) as path:
        return recipe_files.read(path)


def _layers(sections: Sections, spec: LearnerSpec, env_id: str, inherits: bool = True) -> list[Recipe]:
    """The sections of a file that apply to a learner on an id, from the most general."""
    allowed, names = allowed_keys(spec), dict.fromkeys([*(spec.builds_on if inherits else ()), spec.name])
    shared = {key: value for key, value in sections.get((), {}).items() if key in allowed}
    places = [place for name in names for place in [(name,), *((name, each) for each in lineage(env_id))]]
    return [checked(spec, shared), *(sections.get(place, {}) for place in places)]


def _merged(*layers: Recipe) -> Recipe:
    recipe: Recipe = {"env": {}}
    for layer in layers:
        recipe = {**recipe, **layer, "env": {**recipe["env"], **layer.get("env", {})}}
        if "frame_stack" in recipe["env"]:  # it is a recipe key too, and so is recorded as one
            recipe |= checked(None, {"frame_stack": recipe["env"].pop("frame_stack")})
    return recipe


def _core(env_id: str, keywords: dict[str, Any]) -> Core:
    """One game with these keywords, which checks them."""
    for name, advice in _NOT_FOR_TRAINING.items():
        if name in keywords:
            raise TypeError(f"{name} cannot be set as an env keyword here. {advice}")
    return VectorEnv(env_id, 1, **keywords).core


def _fitted(env_id: str, spec: LearnerSpec, recipe: Recipe) -> Recipe:
    """The recipe, fitted to the env's spaces, and as it will come back from JSON, so that the two compare equal."""
    if "discrete" not in spec.actions and not games.load(env_id).axes:
        raise UnsuitedError(f"{spec.algorithm} needs continuous actions, and {env_id} has discrete ones only. Use ppo")
    core = _core(env_id, recipe["env"])
    if recipe.get("training_frameskip"):
        _core(env_id, Plan(env_id, spec.name, 0, recipe).training_keywords)
    _check_spaces(spec, core)
    return json_object("A recipe", spec.fit(recipe, core))


def _check_spaces(spec: LearnerSpec, core: Core) -> None:
    obs_type, actions = core.obs_type, "continuous" if core.continuous else "discrete"
    able = [name for name, each in LEARNERS.items() if obs_type in each.obs_types and actions in each.actions]
    if not able:
        raise ValueError(
            f"No recipe has a network for obs_type={obs_type!r}. "
            "Train a policy of your own on raingym.make_sb3_env or gym.make_vec, which both take it"
        )
    if obs_type not in spec.obs_types:
        seen = spec.view or "vectors"
        raise ValueError(f"{spec.name} learns from {seen}, so obs_type cannot be {obs_type!r}. Use {able[0]}")
    if actions not in spec.actions:
        raise ValueError(f"{spec.algorithm} needs continuous={not core.continuous}. For these actions, use {able[0]}")
