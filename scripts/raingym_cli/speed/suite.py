"""The benchmark's parts, and its results. Each part yields rows of plain values, as soon as they are measured."""

import importlib.util
import itertools
import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import gymnasium

from raingym import games
from raingym.checks import counted
from raingym.envs.observations.observer import OBS_TYPES
from raingym.files import write_atomically
from raingym.runs.provenance import provenance
from raingym_cli.speed import loops, peers, processes, simulation, timing, training
from raingym_cli.speed.timing import YARDSTICK, Clock, Comparison, Row, batch, single, unhurried

VERSION = 2  # of the results file
SLOTS = (1, 16, 256, 4096, 65_536)
LONG_RUN = 1_000_000  # steps
RAIN, FLOOD, CLASSIC = "Raindrop-v0", "Flood-v0", "BoomshineClassic-v0"


def _common_uses() -> Iterator[Comparison]:
    for env_id in (RAIN, FLOOD):
        yield Comparison(env_id, "gym.make", partial(single, env_id), "CartPole", partial(single, YARDSTICK))
        ours = partial(batch, env_id)
        yield Comparison(env_id, "64 slots", partial(ours, 64), "CartPole at 64", partial(batch, YARDSTICK, 64))
        yield Comparison(env_id, "4,096 slots", partial(ours, 4096))
        yield Comparison(env_id, "pixels, 256 slots", partial(ours, 256, obs_type="pixels"))
    yield Comparison(CLASSIC, "4,096 slots", partial(batch, CLASSIC, 4096, count_games=True), unit="games")
    for slots in (65_536, 64):
        alone = partial(batch, RAIN, slots)
        yield Comparison(RAIN, f"{slots:,} slots, 2 threads", partial(alone, num_threads=2), "1 thread", alone)
    yield Comparison(RAIN, "655,360 slots", partial(batch, RAIN, 655_360), "65,536", partial(batch, RAIN, 65_536))


def _keywords(env_id: str) -> Iterator[Comparison]:
    """Work with each keyword that bears on speed, against what one would do without it."""
    plain: dict[str, Any] = {"frameskip": 1, **unhurried(env_id)}
    ours, row = partial(batch, env_id, **plain), partial(Comparison, env_id)
    for obs_type, slots in (("vector", 4096), ("pixels", 256), ("pixels", 4096)):
        copying = partial(ours, slots, obs_type=obs_type)
        yield row(f"copy=False, {obs_type}, {slots:,} slots", partial(copying, copy=False), "copy=True", copying)
    tokens, entities = (partial(ours, 4096, obs_type=obs_type, copy=False) for obs_type in ("tokens", "entities"))
    yield row("tokens, 4,096 slots, copy=False", tokens, "entities", entities)
    gray: dict[str, Any] = plain | {"obs_type": "pixels", "grayscale": True, "frame_stack": 4}
    stacked, by_sb3 = partial(ours, 256, **gray), partial(timing.stacked_by_sb3, env_id, 256, **gray)
    yield row("frame_stack=4, gray, 256 slots", stacked, "VecFrameStack", by_sb3, needs="Stable-Baselines3")
    fixed = partial(ours, 4096)
    yield row("randomize, 4,096 slots", partial(fixed, randomize=_slight_ranges(env_id)), "fixed settings", fixed)


def _slight_ranges(env_id: str) -> dict[str, tuple[float, float]]:
    """A range for each of a game's real settings, so narrow that the games themselves cost what they did."""
    reals = {name: each for name, each in games.load(env_id).settings.items() if isinstance(each.default, float)}
    nudged = {name: (each.default, min(each.default * 1.001, each.high)) for name, each in reals.items()}
    return {name: (low, high) for name, (low, high) in nudged.items() if low < high and not reals[name].at_most}


@dataclass(frozen=True)
class Suite:
    ids: Sequence[str]
    clock: Clock
    slots: Sequence[int] = SLOTS
    keywords: dict[str, Any] = field(default_factory=dict)  # for the grid

    def check(self) -> None:
        """Refuse bad keywords and sizes before any time is spent."""
        for env_id, keywords, slots in self._cells():
            gymnasium.make_vec(env_id, slots, **keywords)

    def header(self) -> Row:
        method = {**self.clock._asdict(), "keywords": self.keywords}
        return {"format": "raingym-speed", "version": VERSION, **provenance(), "method": method}

    def targets(self) -> Iterator[Row]:
        return self._measured(_common_uses())

    def options(self) -> Iterator[Row]:
        return self._measured(each for env_id in self.ids for each in _keywords(env_id))

    def loops(self) -> Iterator[Row]:
        return self._measured(loops.comparisons())

    def simulator(self) -> Iterator[Row]:
        for env_id in self.ids:
            yield from simulation.measure_simulator(env_id, self.clock)
            in_jax = partial(simulation.measure_jax, games.portable(env_id), self.clock)
            yield from processes.on_one_core(in_jax) if importlib.util.find_spec("jax") else in_jax()

    def grid(self) -> Iterator[Row]:
        for env_id, keywords, slots in self._cells():
            work, obs_type = partial(batch, env_id, slots, **keywords), keywords["obs_type"]
            row = Comparison(env_id, f"{obs_type}, {counted(slots, 'slot')}", work).measure(self.clock)
            yield row | {"obs_type": obs_type, "slots": slots}

    def footprint(self) -> Iterator[Row]:
        for env_id in self.ids:
            cold, warm = processes.start_up(env_id)
            row = {"id": env_id, "state_bytes": timing.bytes_a_slot(env_id), "cold": cold, "warm": warm}
            yield {**row, "growth_bytes": processes.memory_growth(env_id, LONG_RUN)}

    def peers(self) -> Iterator[Row]:
        yield from processes.on_one_core(partial(peers.measure, self.ids, self.clock))

    def training(self) -> Iterator[Row]:
        return training.rows(self.ids)

    def _measured(self, comparisons: Iterable[Comparison]) -> Iterator[Row]:
        return (each.measure(self.clock) for each in comparisons if each.id in self.ids)

    def _cells(self) -> Iterator[tuple[str, dict[str, Any], int]]:
        obs_types = [self.keywords["obs_type"]] if "obs_type" in self.keywords else OBS_TYPES
        return itertools.product(self.ids, [self.keywords | {"obs_type": each} for each in obs_types], self.slots)


def line(row: Row) -> str:
    """A row of any part, as the command prints it."""
    if "algo" in row:
        return f"{row['id']:<22}{training.line(row)}"
    if "state_bytes" in row:
        times = f"{row['cold']:5.1f} s cold {row['warm']:5.2f} s warm"
        growth = "" if row["growth_bytes"] is None else f" {row['growth_bytes']:>10,} bytes of growth"
        return f"{row['id']:<22}{row['state_bytes']:>6,} bytes {times}{growth}"
    name = f"{row['id']}, {row['work']}"
    if "rate" in row:
        return f"{name:<60}{row['rate']:>12,.0f} {row['unit']}/s {row['ratio']:>8.3g} x {row['against']}"
    return f"{name:<60}beside {row['against']}: " + (row.get("error") or f"needs {row['needs']}")


def save(results: Row, out: Path) -> None:
    write_atomically(out / "speed.json", json.dumps(results, indent=1).encode() + b"\n")
    print(f"Wrote {out / 'speed.json'}")
    if importlib.util.find_spec("matplotlib") is None:
        print('The plot needs Matplotlib. In the raingym folder, run: pip install ".[plots]"')
        return
    from raingym_cli.speed import plot

    plot.draw(results, out / "speed.png")
    print(f"Wrote {out / 'speed.png'}")
