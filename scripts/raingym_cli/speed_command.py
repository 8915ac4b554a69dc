"""`raingym speed`."""

from pathlib import Path
from typing import Annotated

import typer

from raingym_cli.options import Assignments, parse_assignments

HEADINGS = {
    "peers": "The same rules in other code, on one core: raingym's rate, and its multiple of the other's.",
    "targets": "Common uses. Y is Gymnasium's vector CartPole-v1 at 4,096 slots, timed in turn with each row.",
    "options": "What keywords gain or cost, at one frame a step: the rate with each, over the rate of the alternative.",
    "loops": "Work around the plain step. The night ids, tokens and Storm have one frame a step, and copy=False.",
    "simulator": "The simulator and the JAX env, on one thread and at one frame a step.",
    "footprint": "State for each slot, time to the first step, and growth of memory over a million steps.",
    "training": "fast-ppo and pqn, in CPU time: whole runs beside Stable-Baselines3's quick PPO, and other batches.",
    "grid": "Every observation type and batch size. A step is `frameskip` frames, or in Boomshine up to a level.",
}


def command(
    ids: Annotated[list[str] | None, typer.Argument(metavar="[ID]...", help="All, if none is given.")] = None,
    parts: Annotated[list[str] | None, typer.Option("--part", help=f"Only this: {', '.join(HEADINGS)}.")] = None,
    slots: Annotated[list[int] | None, typer.Option("--slots", help="The grid's batch sizes. May be repeated.")] = None,
    rounds: Annotated[int, typer.Option(min=1, max=1000, help="Interleaved runs to take the median of.")] = 5,
    seconds: Annotated[float, typer.Option(min=0, max=60, help="The least length of one run.")] = 0.02,
    out: Annotated[Path | None, typer.Option(help="A folder for speed.json and speed.png.")] = None,
    assignments: Assignments = None,
) -> None:
    """Measure steps a second, beside C and any other suites that are installed. --set applies to the grid."""
    from raingym import games
    from raingym.checks import real_number, require_known
    from raingym.files import writable_folder
    from raingym_cli.speed import suite, timing

    require_known("part", parts or (), HEADINGS)
    chosen = [game.id for game in (map(games.load, ids) if ids else games.load_all())]
    clock = timing.Clock(rounds, real_number("seconds", seconds, 0, 60))
    bench = suite.Suite(chosen, clock, slots or suite.SLOTS, parse_assignments(assignments))
    bench.check()
    if out:
        writable_folder(out)
    results = bench.header()
    for part in dict.fromkeys(parts or HEADINGS):
        print(HEADINGS[part], flush=True)
        results[part] = []
        for row in getattr(bench, part)():
            results[part].append(row)
            print(f"  {suite.line(row)}", flush=True)
    if out:
        suite.save(results, out)
