"""The names that `--algo` takes. A name is an algorithm, then any variant of it, then any view: ppo-lstm-pixels."""

from typing import NamedTuple

from raingym.checks import unknown

ALGORITHMS = ("ppo", "dqn", "sac")
LEARNERS = (*ALGORITHMS, "ppo-masked", "ppo-lstm")
PIXELS, TOKENS = "pixels", "tokens"
VIEWS = (PIXELS, TOKENS)  # the observation types that need a network of their own
NAMES = (*LEARNERS, *(f"{learner}-{view}" for view in VIEWS for learner in LEARNERS))
SCRIPTED = ("random", "greedy", "expert", "planner")  # they learn nothing, so in a sweep each has one run
ALL = (*SCRIPTED, *NAMES)
QUICK, LONG = BUDGETS = ("quick", "long")


class Algo(NamedTuple):
    """One of NAMES, in its parts."""

    learner: str
    view: str | None

    @property
    def algorithm(self) -> str:
        return self.learner.partition("-")[0]

    @property
    def name(self) -> str:
        return f"{self.learner}-{self.view}" if self.view else self.learner

    @property
    def lineage(self) -> list[str]:
        """The names whose recipes this one builds on, from the most general to its own."""
        return list(dict.fromkeys([self.algorithm, self.learner, Algo(self.algorithm, self.view).name, self.name]))


def named(name: str) -> Algo:
    if name not in NAMES:
        raise ValueError(unknown("algorithm", name, NAMES))
    learner, _, view = name.rpartition("-")
    return Algo(learner, view) if view in VIEWS else Algo(name, None)


def is_scripted(name: str) -> bool:
    """Whether a checked name is of an agent that learns nothing: one of SCRIPTED, a game's own, or `module:name`."""
    return name not in NAMES


def budget_named(name: str) -> str:
    if str(name).lower() not in BUDGETS:
        raise ValueError(unknown("budget", name, BUDGETS))
    return name.lower()


def needs_contrib(name: str) -> bool:
    return name in NAMES and named(name).learner not in ALGORITHMS
