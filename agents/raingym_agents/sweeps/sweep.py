"""A sweep: which runs it holds, which of them are left to do, and the doing of one."""

import dataclasses
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import raingym
import raingym_agents
from raingym import games, user_modules
from raingym_agents.training.recipes import algos, planning
from raingym_agents.training.recipes.plan import Plan
from raingym_agents.training.runs import run_files
from raingym_agents.training.runs.results import Result

MAX_RUNS = 10_000
ATTEMPTS = 3  # for a run whose worker is lost


class Job(NamedTuple):
    """A run, and where it is kept."""

    plan: Plan
    folder: Path


Outcome = tuple[Job, str | None]  # and why it failed, if it did


def plans(
    ids: Sequence[str],
    names: Sequence[str],
    seeds: Sequence[int],
    file: Path | None = None,
    params: dict[str, Any] | None = None,
    settings: dict[str, Any] | None = None,
    budget: str = "quick",
) -> tuple[list[Plan], list[str]]:
    """Every run, first seeds first so that a sweep cut short covers all ids; and why any pair was left out.

    With no `names`, it has the scripted agents, a game's own among them, and each id's usual learner.
    """
    names, budget = (
        [name if user_modules.is_place(name) else name.lower() for name in names],
        algos.budget_named(budget),
    )
    for name in names:
        planning.check_algo(name, ids)
    pairs = [(games.load(each).id, algo) for each in ids for algo in names or _usual_algos(each, budget)]
    if (count := sum(1 if algo not in algos.by_name() else len(seeds) for _, algo in pairs)) > MAX_RUNS:
        raise ValueError(f"A sweep holds at most {MAX_RUNS:,} runs, and this has {count:,}")
    found: dict[str, Plan] = {}
    left_out = []
    for env_id, algo in pairs:
        try:
            if algo in algos.by_name():
                runs = [planning.plan(env_id, algo, seed, file, params, settings, budget) for seed in seeds]
            elif algo in raingym_agents.names(env_id) or user_modules.is_place(algo):
                runs = [planning.scripted(env_id, algo, settings or {})]
                if algo not in algos.SCRIPTED or algo in games.load(env_id).agents:  # the user's code: fail now
                    raingym_agents.make(algo, env_id, **runs[0].scripted_keywords)
            else:
                raise planning.UnsuitedError(f"{env_id} has no {algo} agent")
        except planning.UnsuitedError as reason:
            left_out.append(str(reason))
        else:
            found.update({plan.name: plan for plan in runs})
    if not found:
        raise ValueError(left_out[0] if left_out else "The sweep is empty")
    return sorted(found.values(), key=lambda plan: plan.seed), left_out


def _usual_algos(env_id: str, budget: str) -> list[str]:
    own = (name for name in games.load(env_id).agents if name not in algos.by_name())
    return list(dict.fromkeys([*algos.SCRIPTED, *own, planning.usual_algo(env_id, budget)]))


def jobs(wanted: Sequence[Plan], out: Path) -> list[Job]:
    """Each run with its folder. A run is known by its plan, whatever its folder is called."""
    begun: dict[tuple[str, str], list[Job]] = {}
    for folder in _folders(out, run_files.RUN):
        plan = run_files.read_plan(folder)
        begun.setdefault((plan.id, plan.agent), []).append(Job(plan, folder))
    return [_job(plan, begun.get((plan.id, plan.agent), []), out) for plan in wanted]


def _job(plan: Plan, row: list[Job], out: Path) -> Job:
    """The run among those of its `row` in the table, or else a new one, which must share their recipe."""
    if same := [job for job in row if job.plan == plan]:
        return max(same, key=lambda job: (job.folder / run_files.RESULT).exists())
    folder = out / run_files.RUNS / plan.name
    rivals = [(job.folder, dataclasses.replace(job.plan, seed=plan.seed)) for job in row]
    if (folder / run_files.RUN).exists():
        rivals.append((folder, run_files.read_plan(folder)))
    for place, rival in rivals:
        if changed := rival.differences(plan):
            raise ValueError(f"{place} was run with {'; '.join(changed)}. Choose another --out, or move that run away")
    return Job(plan, folder)


def results(out: Path) -> list[Result]:
    """Every finished run in a sweep's folder, whichever command began it."""
    return [result for folder in _folders(out, run_files.RESULT) if (result := run_files.read_result(folder))]


def _folders(out: Path, holding: str) -> list[Path]:
    return sorted(path.parent for path in (out / run_files.RUNS).glob(f"*/{holding}"))


def perform(plan: Plan, folder: Path) -> None:
    """Do one run, or the rest of it."""
    if not (folder / run_files.RUN).exists():
        run_files.start_run(plan, folder)
    if changed := run_files.read_plan(folder).differences(plan):  # another command has taken the folder meanwhile
        raise ValueError(f"{folder} holds a run with {'; '.join(changed)}")
    if not plan.is_scripted:
        from raingym_agents.training.runs.trainer import train

        train(folder)
        return
    keywords = plan.scripted_keywords
    report = raingym.evaluate(raingym_agents.make(plan.algo, plan.id, **keywords), plan.id, **keywords)
    untrained = {"steps": 0, "cpu_seconds": 0, "wall_seconds": 0, "curve": []}
    run_files.write_result(folder, plan, {**untrained, "report": report.to_dict()})


def explain(problem: BaseException) -> str:
    return " ".join(f"{type(problem).__name__}: {problem}".split())
