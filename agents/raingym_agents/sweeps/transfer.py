"""Scores of a finished run under other conditions than its own, such as a held-out split or palette."""

import functools
import warnings
from collections.abc import Sequence
from typing import Any

import raingym
import raingym_agents
from raingym.envs.keywords import FIXED_KEYWORDS
from raingym.envs.vector import VectorEnv
from raingym.evaluation.scoring import shows_palette
from raingym.policies.describe_agent import as_typed
from raingym_agents.sweeps.sweep import Job
from raingym_agents.training.recipes.plan import TRAINING_ONLY, Plan
from raingym_agents.training.runs import run_files

Change = dict[str, Any]  # an env keyword and its value


def check(plans: Sequence[Plan], changes: Sequence[Change]) -> None:
    """Refuse, before any training, a change that some run could not be scored with."""
    for change in changes:
        if fixed := [key for key in change if key in (*FIXED_KEYWORDS, *TRAINING_ONLY) and key != "palette"]:
            raise ValueError(f"--also cannot change {fixed[0]}. It takes the game's settings, split and palette")
        for plan in {(plan.id, plan.algo): plan for plan in plans}.values():
            VectorEnv(plan.id, 1, **_keywords(plan, change)).close()
        if blind := dict.fromkeys(plan.agent for plan in plans if not _can_see(plan, change)):
            warnings.warn(f"A palette changes only pixels, so --also leaves out {', '.join(blind)}", stacklevel=2)


def score(job: Job, changes: Sequence[Change]) -> None:
    """Add the reports that a run's result lacks, under its key `also`."""
    for change in filter(functools.partial(_can_see, job.plan), changes):
        name = ", ".join(f"{key}={as_typed(value)}" for key, value in change.items())
        if (result := run_files.read_result(job.folder)) and name not in (also := result.get("also", {})):
            also[name] = _report(job, _keywords(job.plan, change)).to_dict()
            run_files.write(job.folder / run_files.RESULT, "result", {**result, "also": also})


def _can_see(plan: Plan, change: Change) -> bool:
    return "palette" not in change or shows_palette(_keywords(plan, change).get("obs_type", "vector"))


def _keywords(plan: Plan, change: Change) -> dict[str, Any]:
    if plan.is_scripted:
        return plan.scripted_keywords | change
    return {**plan.test_keywords, "frame_stack": plan.recipe["frame_stack"], **change}


def _report(job: Job, keywords: dict[str, Any]) -> raingym.Report:
    plan = job.plan
    agent = raingym_agents.make(plan.algo, plan.id, **keywords) if plan.is_scripted else job.folder
    return raingym.evaluate(agent, plan.id, **keywords)
