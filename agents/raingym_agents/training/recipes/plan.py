"""The plan of a run: all that decides it."""

import dataclasses
import re
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from raingym import games, user_modules
from raingym.envs.keywords import SPACE_KEYWORDS
from raingym.runs.run import MAX_NAME
from raingym.tracks.track import TRACKS, Track
from raingym_agents.training.learners.spec import QUICK, LearnerSpec, Recipe
from raingym_agents.training.learners.table import LEARNERS

SCRIPTED = ("random", "greedy", "expert", "planner")  # they learn nothing, so in a sweep each has one run
TRAINING_ONLY = ("max_episode_steps", "seed_range")  # a run is scored on whole episodes that it has never met
_NOT_IN_A_FILE_NAME = re.compile(r'[:/\\<>"|?*]')  # on Windows


def agent_file(name: object) -> str | None:
    """The file of an agent that is given by its path: `file.py`, `file.py:name`, or a saved model."""
    found = isinstance(name, str) and re.fullmatch(r"(.+\.(?:py|policy|zip))(?::[\w.]+)?", name, re.IGNORECASE)
    return found[1] if found else None


def is_users(name: object) -> bool:
    """Whether this names an agent of the user's own, by its file or as `module:name`."""
    return agent_file(name) is not None or user_modules.is_place(name)


class Seeds(NamedTuple):
    learner: int  # for its weights and its own random choices
    envs: int  # for `reset(seed=...)`


@dataclass(frozen=True)
class Plan:
    """`recipe["env"]` holds the env's keywords. The recipe also has a `budget` if that is long, a `track` if the run
    is on one, and `episode_seeds` if it is scored on other episodes than the protocol's.
    """

    id: str
    algo: str  # a learner's name with any view, or an agent that learns nothing: ours, the game's or a user's
    seed: int
    recipe: Recipe

    @property
    def is_scripted(self) -> bool:
        """Whether it only scores an agent, and so has no hyperparameters."""
        return "steps" not in self.recipe

    @property
    def spec(self) -> LearnerSpec:
        return LEARNERS[self.algo]

    @property
    def requires(self) -> tuple[str, ...]:
        return () if self.is_scripted else self.spec.requires

    @property
    def budget(self) -> str:
        return self.recipe.get("budget", QUICK)

    @property
    def track(self) -> Track | None:
        return TRACKS[self.recipe["track"]] if "track" in self.recipe else None

    @property
    def episode_seeds(self) -> range | None:
        return range(*self.recipe["episode_seeds"]) if "episode_seeds" in self.recipe else None

    @property
    def agent(self) -> str:
        """What a table calls it. Of a long path, that is the end."""
        return self.algo[-MAX_NAME:] if self.budget == QUICK else f"{self.algo}-{self.budget}"

    @property
    def name(self) -> str:
        return f"{self.id}-{_NOT_IN_A_FILE_NAME.sub('@', self.agent)}-seed{self.seed}"

    def seeds(self, steps_done: int = 0) -> Seeds:
        """For a sitting that begins here. Slot `i` takes `seed + i`, so only hashing parts neighbouring runs."""
        learner, envs = np.random.SeedSequence([self.seed, steps_done]).generate_state(2, np.uint64).tolist()
        return Seeds(learner % 2**32, envs % 2**62)

    @property
    def training_keywords(self) -> dict[str, Any]:
        """The env keywords that the run learns with."""
        skipping = {"frameskip": frames} if (frames := self.recipe.get("training_frameskip")) else {}
        return {**self.recipe["env"], "frame_stack": self.recipe["frame_stack"], **skipping}

    @property
    def scoring_keywords(self) -> dict[str, Any]:
        """Those that it is validated and tested with. A scripted run has no training, so a step cap applies here."""
        env = self.recipe["env"]
        kept = {key: value for key, value in env.items() if key not in (*TRAINING_ONLY, "render_mode")}
        if not self.is_scripted:
            return kept | {"frame_stack": self.recipe["frame_stack"]}
        cap = {key: value for key, value in env.items() if key == "max_episode_steps"}
        return (kept if is_users(self.algo) else self.script_keywords) | cap

    @property
    def game_keywords(self) -> dict[str, Any]:
        """Those that change the game, and not the way that an agent sees it or acts."""
        others = (*TRAINING_ONLY, *SPACE_KEYWORDS, "render_mode", "num_threads")
        return {key: value for key, value in self.recipe["env"].items() if key not in others}

    @property
    def script_keywords(self) -> dict[str, Any]:
        """The same game and actions, for an agent that chooses its own observations."""
        return {**self.game_keywords, "continuous": self.recipe["env"].get("continuous", False)}

    def with_values(self, **values: object) -> "Plan":
        return dataclasses.replace(self, recipe={**self.recipe, **values})

    def __reduce__(self) -> tuple[object, ...]:
        """So that a worker process learns of an id that was registered here."""
        return Plan, (games.portable(self.id), self.algo, self.seed, self.recipe)

    def differences(self, other: "Plan") -> str:
        """Each value that `other` changes, in words. It is empty if they agree."""
        mine, theirs = ({**vars(plan), "recipe": None, "budget": plan.budget, **plan.recipe} for plan in (self, other))
        changed = (key for key in {**mine, **theirs} if mine.get(key) != theirs.get(key))
        return "; ".join(f"{key}={mine.get(key)}, not {theirs.get(key)}" for key in changed)
