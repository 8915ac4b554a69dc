"""Scores of a finished run under other conditions than its own, such as a held-out split or palette."""

import dataclasses
import warnings
from collections.abc import Sequence
from typing import Any

from raingym.envs.keywords import FIXED_KEYWORDS
from raingym.envs.vector import VectorEnv
from raingym.evaluation.scoring import shows_palette
from raingym.policies.env_keywords import as_typed
from raingym_agents.sweeps.sweep import Job
from raingym_agents.training.recipes.plan import TRAINING_ONLY, Plan
from raingym_agents.training.runs import lock, run_files, trainer

Change = dict[str, Any]  # an env keyword and its value


def check(plans: Sequence[Plan], changes: Sequence[Change]) -> None:
    """Refuse, before any training, a change that some run could not be scored with."""
    for change in changes:
        if fixed := [key for key in change if key in (*FIXED_KEYWORDS, *TRAINING_ONLY) and key != "palette"]:
            raise ValueError(f"--also cannot change {fixed[0]}. It takes the game's settings, split and palette")
        for plan in {(plan.id, plan.algo): plan for plan in plans}.values():
            VectorEnv(plan.id, 1, **plan.scoring_keywords | change).close()
        if blind := dict.fromkeys(plan.agent for plan in plans if not _can_see(plan, change)):
            warnings.warn(f"A palette changes only pixels, so --also leaves out {', '.join(blind)}", stacklevel=2)


def lacking(job: Job, changes: Sequence[Change]) -> dict[str, Change]:
    """The changes that a finished run has no score for yet, by their names in its `also`."""
    if not changes or not (run := run_files.read_result(job.folder)):
        return {}
    named = {", ".join(f"{key}={as_typed(value)}" for key, value in each.items()): each for each in changes}
    return {name: change for name, change in named.items() if name not in run.also and _can_see(job.plan, change)}


def score(job: Job, changes: Sequence[Change]) -> None:
    """Add the reports that a run's result lacks. Another command may be adding others."""
    (plan, folder), before = job, run_files.read_result(job.folder)
    for name, change in lacking(job, changes).items():
        report = trainer.score(plan.algo if plan.is_scripted else folder, plan, plan.scoring_keywords | change)
        with lock.only_process(folder, lock.TURN_SECONDS):
            run = run_files.read_result(folder)
            if not run or not before or run.report != before.report:
                raise ValueError(f"The run in {folder} was extended or replaced while it was being scored")
            run_files.write_result(folder, dataclasses.replace(run, also={**run.also, name: report}))


def _can_see(plan: Plan, change: Change) -> bool:
    return "palette" not in change or shows_palette(plan.scoring_keywords.get("obs_type", "vector"))
