"""The benchmark's parts. Each yields rows of plain values, as soon as they are measured."""

import importlib.util
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import gymnasium

from raingym import games
from raingym.envs.observations.observer import OBS_TYPES
from raingym.runs.provenance import provenance
from raingym_cli.speed import loops, peers, processes, simulation, training
from raingym_cli.speed.timing import (
    YARDSTICK,
    Clock,
    Comparison,
    Row,
    Work,
    batch,
    bytes_a_slot,
    single,
    stacked_by_sb3,
    unhurried,
    yardstick,
)

VERSION = 2  # of the results file
SLOTS = (1, 16, 256, 4096, 65_536)
LONG_RUN = 1_000_000  # steps
RAIN, FLOOD, CLASSIC = "Raindrop-v0", "Flood-v0", "BoomshineClassic-v0"


def _common_uses() -> Iterator[Comparison]:
    for env_id in (RAIN, FLOOD):
        yield Comparison(env_id, "gym.make", partial(single, env_id), "CartPole", partial(single, YARDSTICK))
        yield Comparison(
            env_id, "64 slots", partial(batch, env_id, 64), "CartPole at 64", partial(batch, YARDSTICK, 64)
        )
        yield Comparison(env_id, "4,096 slots", partial(batch, env_id, 4096))
        yield Comparison(env_id, "pixels, 256 slots", partial(batch, env_id, 256, obs_type="pixels"))
    yield Comparison(CLASSIC, "4,096 slots", partial(batch, CLASSIC, 4096, count_games=True), unit="games")
    for slots in (65_536, 64):
        alone = partial(batch, RAIN, slots)
        yield Comparison(RAIN, f"{slots:,} slots, 2 threads", partial(alone, num_threads=2), "1 thread", alone)
    yield Comparison(RAIN, "655,360 slots", partial(batch, RAIN, 655_360), "65,536", partial(batch, RAIN, 65_536))


def _comparisons(env_id: str) -> Iterator[tuple[str, str, Callable[[], Work], Callable[[], Work] | None]]:
    """Work with a keyword, and what one would do without it: their names, and how to build each."""
    one_frame = partial(batch, env_id, frameskip=1, **unhurried(env_id))
    for obs_type, slots in (("vector", 4096), ("pixels", 256), ("pixels", 4096)):
        new = partial(one_frame, slots, obs_type=obs_type)
        yield f"copy=False, {obs_type}, {slots:,} slots", "copy=True", partial(new, copy=False), new
    tokens, entities = (partial(one_frame, 4096, obs_type=obs_type, copy=False) for obs_type in ("tokens", "entities"))
    yield "tokens, 4,096 slots, copy=False", "entities", tokens, entities
    gray: dict[str, Any] = {
        "obs_type": "pixels",
        "grayscale": True,
        "frame_stack": 4,
        "frameskip": 1,
        **unhurried(env_id),
    }
    by_sb3 = partial(stacked_by_sb3, env_id, 256, **gray) if importlib.util.find_spec("stable_baselines3") else None
    yield "frame_stack=4, gray, 256 slots", "VecFrameStack", partial(batch, env_id, 256, **gray), by_sb3
    fixed = partial(one_frame, 4096)
    yield "randomize, 4,096 slots", "fixed settings", partial(fixed, randomize=_slight_ranges(env_id)), fixed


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
        for env_id in self.ids:
            for obs_type in self._obs_types():
                for slots in self.slots:
                    gymnasium.make_vec(env_id, slots, **{**self.keywords, "obs_type": obs_type})

    def header(self) -> dict[str, Any]:
        method = {**self.clock._asdict(), "keywords": self.keywords}
        return {"format": "raingym-speed", "version": VERSION, **provenance(), "method": method}

    def targets(self) -> Iterator[Row]:
        return (each.measure(self.clock) for each in _common_uses() if each.id in self.ids)

    def options(self) -> Iterator[Row]:
        """What each keyword that bears on speed gains or costs."""
        for env_id in self.ids:
            for name, against, work, peer in _comparisons(env_id):
                rates = self.clock.compare(work(), peer())._asdict() if peer else {}
                yield {"id": env_id, "work": name, "against": against, **rates}

    def loops(self) -> Iterator[Row]:
        return (each.measure(self.clock) for each in loops.comparisons() if each.id in self.ids)

    def simulator(self) -> Iterator[Row]:
        for env_id in self.ids:
            yield from (each.measure(self.clock) for each in simulation.of_the_simulator(env_id))
            in_jax = partial(simulation.measure_jax, games.portable(env_id), self.clock)
            yield from processes.on_one_core(in_jax) if importlib.util.find_spec("jax") else in_jax()

    def grid(self) -> Iterator[Row]:
        """Every id, observation type and batch size, against Y."""
        peer = yardstick()
        for env_id in self.ids:
            for obs_type in self._obs_types():
                for slots in self.slots:
                    work = batch(env_id, slots, **{**self.keywords, "obs_type": obs_type})
                    rates = self.clock.compare(work, peer)
                    del work  # before the next is built, since each can take gigabytes
                    yield {"id": env_id, "obs_type": obs_type, "slots": slots, **rates._asdict()}

    def footprint(self) -> Iterator[Row]:
        for env_id in self.ids:
            cold, warm = processes.start_up(env_id)
            row = {"id": env_id, "state_bytes": bytes_a_slot(env_id), "cold": cold, "warm": warm}
            yield {**row, "growth_bytes": processes.memory_growth(env_id, LONG_RUN)}

    def peers(self) -> Iterator[Row]:
        yield from processes.on_one_core(partial(peers.measure, self.ids, self.clock))

    def training(self) -> Iterator[Row]:
        return training.rows(self.ids)

    def _obs_types(self) -> Sequence[str]:
        return [self.keywords["obs_type"]] if "obs_type" in self.keywords else OBS_TYPES
