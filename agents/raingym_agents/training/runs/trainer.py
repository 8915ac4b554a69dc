"""One run, from its folder: train or carry on, and at the end play the test episodes."""

import dataclasses
import pkgutil
from pathlib import Path
from typing import Any

import raingym
import raingym_agents
from raingym.files import write_atomically
from raingym.policies.agents import RUN_POLICY
from raingym.runs.provenance import provenance
from raingym.runs.run import MAX_NAME, Origin, Run, Score
from raingym_agents.training.learners.base import Learner
from raingym_agents.training.recipes.plan import Plan
from raingym_agents.training.runs import advice, checkpoints, lock, run_files
from raingym_agents.training.runs.checkpoints import Progress
from raingym_agents.training.runs.keeper import Keeper, Watcher


def perform(plan: Plan, folder: Path) -> Run:
    """Do this run in `folder`, or the rest of it."""
    run_files.claim(plan, folder)
    if not plan.is_scripted:
        return train(folder)
    with lock.only_process(folder):
        if result := run_files.read_result(folder):
            return result
        report = score(plan.algo, plan, plan.scoring_keywords)
        tested = Run(plan.agent, plan.id, plan.seed, report, is_scripted=True, steps=0, cpu_seconds=0, wall_seconds=0)
        return _finish(folder, plan, tested)


def train(folder: Path, *watchers: Watcher, steps: int | None = None) -> Run:
    """Carry the run in `folder` to its end, from its checkpoint if it has one. `steps` moves that end."""
    with lock.only_process(folder) as require_held:
        recorded, result = run_files.read_plan(folder), run_files.read_result(folder)
        plan = recorded if steps is None else recorded.with_values(steps=steps)
        if result and plan == recorded:
            return result
        if run_files.game_has_changed(folder, plan):
            raise ValueError(f"{plan.id} has been edited since the run in {folder} began. Start a new run")
        progress = checkpoints.read_progress(folder, recorded)
        if plan != recorded:
            _check_new_end(folder, plan, progress.steps, result)
        kind: type[Learner] = pkgutil.resolve_name(plan.spec.learner)
        with kind.on_threads(plan.recipe["threads"]):
            keeper, learner = Keeper(folder, progress, lambda _: require_held(), *watchers), kind(plan)
            checkpoints.restore(folder, learner, progress)
            if plan != recorded:
                _move_end(folder, plan, result)
            keeper.train(learner)
            return _finish(folder, plan, _tested(learner, progress))


def _check_new_end(folder: Path, plan: Plan, taken: int, result: Run | None) -> None:
    if result and not (folder / plan.spec.checkpoint).exists():
        raise FileNotFoundError(f"{folder} has no {plan.spec.checkpoint}, so its run cannot be extended")
    if (steps := plan.recipe["steps"]) <= (max(taken, result.budget or 0) if result else taken):
        raise ValueError(
            f"--steps is a run's total, and the run in {folder} has already taken {taken:,}. "
            f"For {steps:,} more, give --steps {taken + steps}"
        )


def _move_end(folder: Path, plan: Plan, result: Run | None) -> None:
    """A finished run's result and model stay, with their steps in their names: the longer run may be worse."""
    if result:
        for path in (folder / plan.spec.checkpoint, folder / RUN_POLICY):
            if path.exists():
                write_atomically(path.with_stem(f"{path.stem}-{result.steps}"), path.read_bytes())
        (folder / run_files.RESULT).replace(folder / f"result-{result.steps}.json")
    run_files.write_plan(folder, plan)


def score(agent: str | Path, plan: Plan, keywords: dict[str, Any]) -> raingym.Report:
    """Have the agent of this name, or in this folder, play a run's test episodes."""
    made = raingym_agents.make(agent, plan.id, **keywords)
    return raingym.evaluate(made, plan.id, seeds=plan.episode_seeds, **keywords)


def _tested(learner: Learner, progress: Progress) -> Run:
    plan, policy, keywords = learner.plan, learner.policy(), learner.plan.scoring_keywords
    if learner.trial:
        (run,) = learner.trial.finish(plan.agent, policy, batched=True, config=plan.recipe, **keywords).records
    else:
        report = raingym.evaluate(policy, plan.id, seeds=plan.episode_seeds, batched=True, **keywords)
        run = Run(plan.agent, plan.id, plan.seed, report, steps=learner.steps)
    random = score("random", plan, plan.script_keywords)
    return dataclasses.replace(
        run,
        budget=plan.recipe["steps"],
        declared_steps=0,  # the steps of earlier sittings were counted too
        cpu_seconds=progress.cpu_seconds,
        wall_seconds=progress.wall_seconds,
        curve=tuple(progress.curve),
        curve_episodes=plan.recipe["evaluation_episodes"] if progress.curve else None,
        random=Score(random.mean_return, random.return_interval),
    )


def _finish(folder: Path, plan: Plan, tested: Run) -> Run:
    facts = {"algo": plan.algo[-MAX_NAME:], "recipe": plan.recipe, **provenance(*plan.requires)}
    run = dataclasses.replace(tested, origin=Origin.SWEEP, notes=advice.notes(plan, tested), **facts)
    run_files.write_result(folder, run)
    return run
