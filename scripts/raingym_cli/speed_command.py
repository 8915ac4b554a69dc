"""`raingym speed`."""

import importlib.util
import json
from pathlib import Path
from typing import Annotated, Any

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
PARTS = tuple(HEADINGS)


def command(
    ids: Annotated[list[str] | None, typer.Argument(metavar="[ID]...", help="All, if none is given.")] = None,
    parts: Annotated[list[str] | None, typer.Option("--part", help=f"Only this: {', '.join(PARTS)}.")] = None,
    slots: Annotated[list[int] | None, typer.Option("--slots", help="The grid's batch sizes. May be repeated.")] = None,
    rounds: Annotated[int, typer.Option(min=1, max=1000, help="Interleaved runs to take the median of.")] = 5,
    seconds: Annotated[float, typer.Option(min=0, max=60, help="The least length of one run.")] = 0.02,
    out: Annotated[Path | None, typer.Option(help="A folder for speed.json and speed.png.")] = None,
    assignments: Assignments = None,
) -> None:
    """Measure steps a second, beside C and any other suites that are installed. --set applies to the grid."""
    from raingym import games
    from raingym.checks import real_number, unknown
    from raingym.files import writable_folder
    from raingym_cli.speed import suite
    from raingym_cli.speed.timing import Clock

    for part in parts or ():
        if part not in PARTS:
            raise ValueError(unknown("part", part, PARTS))
    chosen = [game.id for game in (map(games.load, ids) if ids else games.load_all())]
    clock = Clock(rounds, real_number("seconds", seconds, 0, 60))
    bench = suite.Suite(chosen, clock, slots or suite.SLOTS, parse_assignments(assignments))
    bench.check()
    if out:
        writable_folder(out)
    results: dict[str, Any] = bench.header()
    for part in dict.fromkeys(parts or PARTS):
        print(HEADINGS[part], flush=True)
        results[part] = []
        for row in getattr(bench, part)():
            results[part].append(row)
            print("  " + _LINES[part](row), flush=True)
    if out:
        _save(results, out)


def _save(results: dict[str, Any], out: Path) -> None:
    from raingym.files import write_atomically

    write_atomically(out / "speed.json", json.dumps(results, indent=1).encode() + b"\n")
    print(f"Wrote {out / 'speed.json'}")
    if importlib.util.find_spec("matplotlib") is None:
        print('The plot needs Matplotlib. In the raingym folder, run: pip install ".[train]"')
        return
    from raingym_cli.speed import plot

    plot.draw(results, out / "speed.png")
    print(f"Wrote {out / 'speed.png'}")


def _comparison(row: dict[str, Any]) -> str:
    name = f"{row['id']}, {row['work']}"
    if "rate" not in row:
        cause = row.get("error") or f"needs {row.get('needs', 'Stable-Baselines3')}"
        return f"{name:<60}beside {row['against']}: {cause}"
    return f"{name:<60}{row['rate']:>12,.0f} {row.get('unit', 'steps')}/s {row['ratio']:>8.3g} x {row['against']}"


def _footprint(row: dict[str, Any]) -> str:
    times = f"{row['cold']:5.1f} s cold {row['warm']:5.2f} s warm"
    growth = "" if row["growth_bytes"] is None else f" {row['growth_bytes']:>10,} bytes of growth"
    return f"{row['id']:<22}{row['state_bytes']:>6,} bytes {times}{growth}"


def _training(row: dict[str, Any]) -> str:
    from raingym_cli.speed import training

    return f"{row['id']:<22}{training.line(row)}"


def _cell(row: dict[str, Any]) -> str:
    from raingym.checks import counted

    return _comparison(row | {"work": f"{row['obs_type']}, {counted(row['slots'], 'slot')}", "against": "Y"})


_LINES = {**dict.fromkeys(PARTS, _comparison), "footprint": _footprint, "grid": _cell, "training": _training}
