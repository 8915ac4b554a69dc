"""The benchmark's four parts. Each yields rows of plain values, as soon as they are measured."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from raingym.benchmark.provenance import provenance
from raingym.benchmark.speed import processes
from raingym.benchmark.speed.peers import PEERS
from raingym.benchmark.speed.timing import YARDSTICK, Clock, Work, batch, single, yardstick
from raingym.envs.core import OBS_TYPES, Core

VERSION = 1  # of the results file
SLOTS = (1, 16, 256, 4096, 65_536)
LONG_RUN = 1_000_000  # steps
RAIN, FLOOD, CLASSIC = "Raindrop-v0", "Flood-v0", "BoomshineClassic-v0"

Row = dict[str, Any]


@dataclass(frozen=True)
class Target:
    """Work that should run at least `least` times as fast as its peer."""

    name: str
    work: partial[Work]
    least: float
    peer: Callable[[], Work] = yardstick
    against: str = "Y"
    unit: str = "steps"


def _targets() -> Iterator[Target]:
    yield Target(f"{RAIN}, 4,096 slots, frameskip=1", partial(batch, RAIN, 4096, frameskip=1), 3)
    yield Target(f"{RAIN}, 4,096 slots", partial(batch, RAIN, 4096), 1.5)
    yield Target(f"{FLOOD}, 4,096 slots, frameskip=1", partial(batch, FLOOD, 4096, frameskip=1), 0.3)
    yield Target(f"{CLASSIC}, 4,096 slots", partial(batch, CLASSIC, 4096, True), 1 / 600, unit="games")
    for env_id in (RAIN, FLOOD, CLASSIC):
        frames = {"frameskip": 1, **({"fast_forward": False} if env_id == CLASSIC else {})}
        work = partial(batch, env_id, 256, False, obs_type="pixels", **frames)
        yield Target(f"{env_id}, pixels, 256 slots, frameskip=1", work, 1 / 100)
    yield Target(f"{RAIN}, 64 slots", partial(batch, RAIN, 64), 8, partial(batch, YARDSTICK, 64), "CartPole at 64")
    for env_id in (RAIN, FLOOD):
        yield Target(f"{env_id}, gym.make", partial(single, env_id), 2, partial(single, YARDSTICK), "CartPole")
    for slots, least in ((65_536, 1.5), (64, 0.9)):
        alone = partial(batch, RAIN, slots)
        yield Target(f"{RAIN}, {slots:,} slots, 2 threads", partial(alone, num_threads=2), least, alone, "1 thread")
    yield Target(f"{RAIN}, 655,360 slots", partial(batch, RAIN, 655_360), 0.5, partial(batch, RAIN, 65_536), "65,536")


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
                    Core(env_id, slots, **{**self.keywords, "obs_type": obs_type})

    def header(self) -> dict[str, Any]:
        method = {**self.clock._asdict(), "keywords": self.keywords}
        return {"format": "raingym-speed", "version": VERSION, **provenance(), "method": method}

    def targets(self) -> Iterator[Row]:
        for target in _targets():
            if target.work.args[0] in self.ids:
                rates = self.clock.compare(target.work(), target.peer())
                described = {"work": target.name, "unit": target.unit, "against": target.against}
                yield {**described, **rates._asdict(), "target": target.least, "met": rates.ratio >= target.least}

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
            slot = Core(env_id, 1).batch
            state_bytes = sum(part.nbytes for part in (slot.games, slot.slots, slot.steps, slot.everyone))
            row = {"id": env_id, "state_bytes": state_bytes, "cold": cold, "warm": warm}
            yield {**row, "growth_bytes": processes.memory_growth(env_id, LONG_RUN)}

    def peers(self) -> Iterator[Row]:
        for peer in PEERS:
            row = {
                "version": peer.version,
                **{name: value for name, value in peer._asdict().items() if name != "build"},
            }
            if peer.version:
                try:
                    row.update(self.clock.compare(peer.build(peer.slots), yardstick())._asdict())
                except Exception as problem:  # another project's release must not cost us the other results
                    row["error"] = f"{type(problem).__name__}: {problem}"
            yield row

    def _obs_types(self) -> Sequence[str]:
        return [self.keywords["obs_type"]] if "obs_type" in self.keywords else OBS_TYPES
