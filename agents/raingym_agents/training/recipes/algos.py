"""The names that `--algo` takes. A learner's name may have a view after it, as in ppo-lstm-pixels."""

import re
from typing import Any, NamedTuple

from raingym import user_modules
from raingym.checks import unknown
from raingym.schema import Check, table
from raingym_agents.training.learners.sb3_specs import SHARED_KEYS
from raingym_agents.training.learners.spec import BUDGETS, LearnerSpec, Recipe
from raingym_agents.training.learners.table import LEARNERS
from raingym_agents.training.recipes import keys

SCRIPTED = ("random", "greedy", "expert", "planner")  # they learn nothing, so in a sweep each has one run


class Algo(NamedTuple):
    """A learner, and the view that it learns from, if that is not its usual observation."""

    learner: str
    view: str | None

    @property
    def spec(self) -> LearnerSpec:
        return LEARNERS[self.learner]

    @property
    def name(self) -> str:
        return f"{self.learner}-{self.view}" if self.view else self.learner

    @property
    def lineage(self) -> list[str]:
        """The names whose recipes this one builds on, from the most general to its own."""
        root = self.spec.builds_on or self.learner
        return list(dict.fromkeys([root, self.learner, Algo(root, self.view).name, self.name]))

    @property
    def required_keys(self) -> dict[str, Check]:
        return {**keys.COMMON, **self.spec.keys, **(self.spec.views[self.view] if self.view else {})}

    @property
    def allowed_keys(self) -> dict[str, Check]:
        return {**self.required_keys, **keys.OPTIONAL, **self.spec.optional_keys}


def by_name() -> dict[str, Algo]:
    """Every algo that learns."""
    plain = [Algo(learner, None) for learner in LEARNERS]
    return {algo.name: algo for algo in [*plain, *(Algo(a.learner, view) for a in plain for view in a.spec.views)]}


def named(name: str) -> Algo:
    if name not in (known := by_name()):
        raise ValueError(unknown("algorithm", name, known))
    return known[name]


def agent_file(name: object) -> str | None:
    """The file of an agent that is given by its path: `file.py`, `file.py:name`, or a saved model."""
    found = isinstance(name, str) and re.fullmatch(r"(.+\.(?:py|policy|zip))(?::[\w.]+)?", name, re.IGNORECASE)
    return found[1] if found else None


def is_users(name: object) -> bool:
    """Whether this names an agent of the user's own, by its file or as `module:name`."""
    return agent_file(name) is not None or user_modules.is_place(name)


def budget_named(name: str) -> str:
    if str(name).lower() not in BUDGETS:
        raise ValueError(unknown("budget", name, BUDGETS))
    return name.lower()


def checked(algo: Algo | None, values: dict[str, Any]) -> Recipe:
    """`values`, if each is allowed for the algo; for None, if it is allowed at the top of a recipe file."""
    allowed = algo.allowed_keys if algo else keys.COMMON | keys.OPTIONAL | SHARED_KEYS
    check = table({}, allowed, unknown_key=f"{algo.name if algo else 'shared'} recipe key")
    return check("recipe", {key: keys.unquoted(value) for key, value in values.items()})
