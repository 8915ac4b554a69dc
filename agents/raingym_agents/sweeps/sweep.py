"""A sweep: which runs it holds, which of them are left to do, and the doing of one."""

import dataclasses
import itertools
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import raingym
import raingym_agents
from raingym import games
from raingym.checks import unknown
from raingym.envs.vector import VectorEnv
from raingym_agents.training import recipes, records
from raingym_agents.training.recipes import Plan

SCRIPTED = ("random", "expert")  # they learn nothing, so each has one run
ALGOS = (*SCRIPTED, *recipes.NAMES)
MAX_RUNS = 10_000
ATTEMPTS = 3  # for a run whose worker is lost

Outcome = tuple[Plan, str | None]  # and why it failed, if it did


def plans(
    ids: Sequence[str],
    algos: Sequence[str],
    seeds: Sequence[int],
    file: Path | None = None,
    params: dict[str, Any] | None = None,
    settings: dict[str, Any] | None = None,
) -> tuple[list[Plan], list[str]]:
    """Every run, first seeds first so that a sweep cut short covers all ids; and why any pair was left out."""
    if len(ids) * len(algos) * len(seeds) > MAX_RUNS:
        raise ValueError(
            f"A sweep holds at most {MAX_RUNS:,} runs, and this has {len(ids) * len(algos) * len(seeds):,}"
        )
    found: dict[str, Plan] = {}
    left_out = []
    for env_id, algo in itertools.product([games.load(each).id for each in ids], map(str.lower, algos)):
        if algo not in ALGOS:
            raise ValueError(unknown("algorithm", algo, ALGOS))
        if algo in SCRIPTED:
            VectorEnv(env_id, 1, **(settings or {})).close()
            runs = [Plan(env_id, algo, 0, recipes.as_recorded({"env": settings or {}}))]
        else:
            try:
                runs = [recipes.plan(env_id, algo, seed, file, params, settings) for seed in seeds]
            except recipes.UnsuitedError as reason:
                left_out.append(str(reason))
                continue
        found.update({plan.name: plan for plan in runs})
    if not found:
        raise ValueError(left_out[0] if left_out else "The sweep is empty")
    return sorted(found.values(), key=lambda plan: plan.seed), left_out


def folder_of(plan: Plan, out: Path) -> Path:
    return out / records.RUNS / plan.name


def unfinished(wanted: Sequence[Plan], out: Path) -> list[Plan]:
    """The runs still to do. One that `out` holds with another recipe is an error, since results must not be mixed."""
    for plan in wanted:
        folder = folder_of(plan, out)
        if (folder / records.RUN).exists() and (changed := records.read_plan(folder).differences(plan)):
            raise ValueError(f"{folder} was run with {'; '.join(changed)}. Choose another --out, or move that run away")
    return [plan for plan in wanted if not (folder_of(plan, out) / records.RESULT).exists()]


def results(out: Path) -> list[dict[str, Any]]:
    """Every finished run in a sweep's folder, whichever command began it."""
    found = (records.read_result(path.parent) for path in sorted((out / records.RUNS).glob(f"*/{records.RESULT}")))
    return [result for result in found if result]


def perform(plan: Plan, folder: Path) -> None:
    """Do one run, or the rest of it."""
    if not (folder / records.RUN).exists():
        records.start_run(plan, folder)
    if plan.algo not in SCRIPTED:
        from raingym_agents.training.trainer import train

        train(folder)
        return
    settings = plan.recipe["env"]
    report = raingym.evaluate(raingym_agents.make(plan.algo, plan.id, **settings), plan.id, **settings)
    untrained = {"steps": 0, "cpu_seconds": 0, "wall_seconds": 0, "curve": []}
    result = {**dataclasses.asdict(plan), **records.provenance(), **untrained, "report": report.to_dict()}
    records.write(folder / records.RESULT, "result", result)


def explain(problem: BaseException) -> str:
    return " ".join(f"{type(problem).__name__}: {problem}".split())
