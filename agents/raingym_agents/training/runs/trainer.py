"""One run, from its folder: train or carry on, and at the end play the test episodes."""

import dataclasses
import pkgutil
from pathlib import Path
from typing import Any

import raingym
import raingym_agents
from raingym.files import write_atomically
from raingym.policies.agents import RUN_POLICY
from raingym.runs.run import MAX_NAME, Origin, Run, Score
from raingym.tracks.track import Trial
from raingym_agents.training.learners.base import Learner
from raingym_agents.training.learners.make_envs import MakeEnvs
from raingym_agents.training.recipes.plan import Plan
from raingym_agents.training.runs import advice, checkpoints, lock, run_files
from raingym_agents.training.runs.checkpoints import Progress
from raingym_agents.training.runs.keeper import Keeper, Watcher


def perform(plan: Plan, folder: Path) -> Run:
    """Do this run in `folder`, or the rest of it."""
    if not (folder / run_files.RUN).exists():
        run_files.start_run(plan, folder)
    if changed := run_files.read_plan(folder).differences(plan):
        raise ValueError(f"{folder} holds a run with {'; '.join(changed)}. Choose another folder")
    if not plan.is_scripted:
        return train(folder)
    with lock.only_process(folder):
        return run_files.read_result(folder) or _score_script(plan, folder)


def train(folder: Path, watcher: Watcher | None = None, steps: int | None = None) -> Run:
    """Carry the run in `folder` to its end, from its checkpoint if it has one. `steps` moves that end."""
    run_files.read_plan(folder)  # so that no lock is left in a folder that is not a run's
    with lock.only_process(folder) as require_held:

        def watch(progress: Progress) -> None:
            require_held()
            if watcher:
                watcher(progress)

        recorded, result = run_files.read_plan(folder), run_files.read_result(folder)
        plan = recorded if steps is None else recorded.with_values(steps=steps)
        if result and plan == recorded:
            return result
        if run_files.game_has_changed(folder, plan):
            raise ValueError(f"{plan.id} has been edited since the run in {folder} began. Start a new run")
        progress = checkpoints.read_progress(folder, recorded)
        if plan != recorded:
            _check_new_end(folder, plan, progress, result)
        kind: type[Learner] = pkgutil.resolve_name(plan.parts.spec.learner)
        trial = _resumed_trial(plan, progress)
        with kind.on_threads(plan.recipe["threads"]):
            keeper, learner = Keeper(folder, progress, watch), kind(plan, MakeEnvs(plan, trial))
            checkpoints.restore(folder, learner, progress)
            if plan != recorded:
                _move_end(folder, plan, result)
            keeper.train(learner)
            return _finish(folder, plan, _with_progress(_test(plan, learner, trial), plan, progress))


def _resumed_trial(plan: Plan, progress: Progress) -> Trial | None:
    if not plan.track:
        return None
    trial = plan.track.start(plan.id, plan.seed)
    trial.spend(progress.steps)
    return trial


def _check_new_end(folder: Path, plan: Plan, progress: Progress, result: Run | None) -> None:
    steps, taken = plan.recipe["steps"], progress.steps
    if result and not checkpoints.path_of(folder, plan).exists():
        raise FileNotFoundError(f"{folder} has no {plan.parts.spec.checkpoint}, so its run cannot be extended")
    if steps <= (max(taken, result.budget or 0) if result else taken):
        raise ValueError(
            f"--steps is a run's total, and the run in {folder} has already taken {taken:,}. "
            f"For {steps:,} more, give --steps {taken + steps}"
        )


def _move_end(folder: Path, plan: Plan, result: Run | None) -> None:
    """A finished run's result and model stay, with their steps in their names: the longer run may be worse."""
    if result:
        for path in (checkpoints.path_of(folder, plan), folder / RUN_POLICY):
            if path.exists():
                write_atomically(path.with_stem(f"{path.stem}-{result.steps}"), path.read_bytes())
        (folder / run_files.RESULT).replace(folder / f"result-{result.steps}.json")
    run_files.write_plan(folder, plan)


def score(agent: object, plan: Plan, keywords: dict[str, Any], batched: bool = False) -> raingym.Report:
    """Play a run's test episodes."""
    return raingym.evaluate(agent, plan.id, seeds=plan.episode_seeds, batched=batched, **keywords)


def _test(plan: Plan, learner: Learner, trial: Trial | None) -> Run:
    if trial:
        results = trial.finish(plan.agent, learner.policy(), batched=True, config=plan.recipe, **plan.policy_keywords)
        return results.records[0]
    report = score(learner.policy(), plan, plan.policy_keywords, batched=True)
    return Run(plan.agent, plan.id, plan.seed, report, steps=learner.steps)


def _with_progress(tested: Run, plan: Plan, progress: Progress) -> Run:
    random = score(raingym_agents.make("random", plan.id, **plan.random_keywords), plan, plan.random_keywords)
    return dataclasses.replace(
        tested,
        budget=plan.recipe["steps"],
        declared_steps=0,  # the steps of earlier sittings were counted too
        cpu_seconds=progress.cpu_seconds,
        wall_seconds=progress.wall_seconds,
        curve=tuple(progress.curve),
        curve_episodes=plan.recipe["evaluation_episodes"] if progress.curve else None,
        random=Score(random.mean_return, random.return_interval),
    )


def _score_script(plan: Plan, folder: Path) -> Run:
    keywords = plan.scripted_keywords
    report = score(raingym_agents.make(plan.algo, plan.id, **keywords), plan, keywords)
    tested = Run(plan.agent, plan.id, plan.seed, report, is_scripted=True, steps=0, cpu_seconds=0, wall_seconds=0)
    return _finish(folder, plan, tested)


def _finish(folder: Path, plan: Plan, tested: Run) -> Run:
    run = dataclasses.replace(
        tested,
        origin=Origin.SWEEP,
        algo=plan.algo[-MAX_NAME:],
        recipe=plan.recipe,
        notes=advice.notes(plan, tested),
        **run_files.provenance(plan),
    )
    run_files.write_result(folder, run)
    return run
