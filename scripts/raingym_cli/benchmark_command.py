"""`raingym benchmark`."""

import glob
import os
import re
import sys
from pathlib import Path
from typing import Annotated

import typer

from raingym_cli import report_command
from raingym_cli.options import Assignments, EpisodeSeeds, TimeLimit, chosen_limit, chosen_seeds, parse_assignments
from raingym_cli.train_command import Budget, Params, RecipeFile, Steps, recipe_values, warn

SEEDS = 5


def command(
    ids: Annotated[list[str] | None, typer.Argument(metavar="[ID]...", help="By default, the built-in ones.")] = None,
    names: Annotated[
        list[str] | None,
        typer.Option(
            "--algo",
            "--agent",
            metavar="NAMES",
            help="Such as ppo,fast-ppo,module:name, or files: class/*.py. By default, the scripted agents and ppo.",
        ),
    ] = None,
    track_name: Annotated[
        str | None, typer.Option("--track", metavar="NAME", help="Train on this track's ids, seeds and budget.")
    ] = None,
    seeds: Annotated[
        int | None, typer.Option(metavar="N", help=f"Runs for each id and algorithm: {SEEDS}, or the track's.")
    ] = None,
    first_seed: Annotated[int, typer.Option(metavar="SEED", help="The runs' seeds count up from this.")] = 0,
    budget: Budget = None,
    steps: Steps = None,
    out: Annotated[
        Path | None, typer.Option(metavar="FOLDER", help="sweeps/main, or sweeps/TRACK. A rerun skips finished runs.")
    ] = None,
    episode_seeds: EpisodeSeeds = None,
    time_limit: TimeLimit = None,
    workers: Annotated[int | None, typer.Option(metavar="N", help="Local processes. By default, one a core.")] = None,
    ray: Annotated[str | None, typer.Option(metavar="ADDRESS", help="Run on this Ray cluster.")] = None,
    recipe: RecipeFile = None,
    params: Params = None,
    assignments: Assignments = None,
    others: Annotated[
        list[str] | None,
        typer.Option(
            "--also", metavar="KEY=VALUE", help="Score each run with this too, such as split=held_out. May be repeated."
        ),
    ] = None,
    source: Annotated[
        Path | None, typer.Option("--from", metavar="FILE", help="Run nothing: redraw the report of a results file.")
    ] = None,
) -> None:
    """Train and score ids x algorithms x seeds, then write tables and plots."""
    from raingym import IDS
    from raingym.checks import one_of, whole_number
    from raingym.tracks.track import TRACKS
    from raingym_agents.sweeps import runner, sweep, transfer
    from raingym_agents.training.recipes.plan import agent_file
    from raingym_agents.training.recipes.planning import Request
    from raingym_agents.training.runs import advice, lock, run_files

    track = None if track_name is None else TRACKS[one_of("track", track_name, TRACKS)]
    out = out or Path("sweeps", track_name or "main")
    if source:
        if (out / run_files.RUNS).exists():
            raise ValueError(f"{out} holds a sweep of its own, whose report this would replace. Choose another --out")
        return report_command.command([source], out=out, track=track_name)
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    at_once = whole_number("--workers", cores if workers is None else workers, 1, 1024)
    limit, chosen = chosen_limit(time_limit), chosen_seeds(episode_seeds)
    if track and chosen:
        raise ValueError("A track is scored on the protocol's episodes, so it takes no --episode-seeds")
    usual_seeds = len(track.seeds) - first_seed if track else SEEDS
    count = whole_number("--seeds", max(usual_seeds, 1) if seeds is None else seeds, 1, sweep.MAX_RUNS)
    places = _names(ids)  # a shell gives all but the first file of `--algo class/*.py` as ids
    env_ids = [name for name in places if not agent_file(name)] or (track.ids if track else IDS)
    agents = [*_names(names), *filter(agent_file, places)]
    request = Request(recipe, recipe_values(steps, params), parse_assignments(assignments), budget, track)
    wanted, left_out = sweep.plans(env_ids, agents, range(first_seed, first_seed + count), request)
    if chosen:
        wanted = [plan.with_values(episode_seeds=[chosen.start, chosen.stop]) for plan in wanted]
    if ray and (workers is not None or limit or any(agent_file(plan.algo) for plan in wanted)):
        raise ValueError("--workers, --time-limit and agents' files are for local sweeps, and not for --ray")
    run_files.require_libraries(wanted)
    runner.preload(wanted)
    if not limit:  # under one, each agent fails or hangs on its own
        runner.check_agents(wanted, here=bool(ray))  # which sends the nodes the modules that are imported here
    changes = [parse_assignments([each]) for each in others or ()]
    transfer.check(wanted, changes)
    jobs = sweep.jobs(wanted, out)
    for reason in left_out:
        print(f"Left out: {reason}")
    for warning in dict.fromkeys(map(advice.before_training, wanted)):
        warn(warning)
    try:
        failed = runner.run(jobs, changes, out, at_once, ray, limit)
    except KeyboardInterrupt:
        print("Stopped. The same command carries on.", file=sys.stderr)
        raise
    with lock.only_process(out, lock.TURN_SECONDS):  # so that, of two commands, the last has seen the other's runs
        if (results := sweep.collect(out)) is not None:
            print()
            report_command.print_report(results, out)
            print(f"The results, the tables and the plots are in {out}")
    if failed:
        sys.exit(f"raingym: {failed} of the {len(wanted)} runs failed. The same command tries them again")


def _names(given: list[str] | None) -> list[str]:
    """Names may be joined by commas or spaces, but a file's own name may have those too. `*` matches files."""
    from raingym_agents.training.recipes.plan import agent_file

    def split(text: str, separators: list[str]) -> list[str]:
        if file := agent_file(text := text.strip()):
            if os.path.isfile(path := os.path.expanduser(file)):
                return [text]
            if matches := sorted(glob.glob(path)):  # Windows's shells leave this to the program
                return [match + text[len(file) :] for match in matches]
        if not separators:
            return [text] if text else []
        return [name for part in re.split(separators[0], text) for name in split(part, separators[1:])]

    return [name for text in given or () for name in split(text, [",", r"\s+"])]
