"""Three arcade games as Gymnasium environments. Importing this package registers their ids.

`IDS` holds the built-in ids, and `SUITES` maps `"core"` and `"memory"` to the ids that scores are aggregated over.
`TRACKS` maps `"core-1M"`, `"core-10M"` and `"memory-10M"` to the released tracks.
`TEST_SEEDS` are the episode seeds that evaluation plays, and `VALIDATION_SEEDS` are those for learning curves and
tuning. Training never meets either. Most names load on first use, so that the import itself stays light.
"""

import importlib
from typing import TYPE_CHECKING, Any

from raingym import games
from raingym.games import IDS, register
from raingym.version import __version__ as __version__

if TYPE_CHECKING:
    from raingym.envs.make import make_mixed, make_sb3_env
    from raingym.envs.simulator import Simulator
    from raingym.envs.snapshot import State
    from raingym.evaluation.animation import show
    from raingym.evaluation.datasets import make_dataset
    from raingym.evaluation.protocol import SUITES, TEST_SEEDS, VALIDATION_SEEDS
    from raingym.evaluation.recording import record
    from raingym.evaluation.report import Report
    from raingym.evaluation.scoring import evaluate
    from raingym.file_format import FormatError
    from raingym.game_checker import ContractError, check_game
    from raingym.replay.recorder import RecordReplay
    from raingym.replay.replay import Replay
    from raingym.reports.collection import Results
    from raingym.tracks.budget import BudgetError
    from raingym.tracks.track import TRACKS, Track, Trial

__all__ = [
    "IDS",
    "SUITES",
    "TEST_SEEDS",
    "TRACKS",
    "VALIDATION_SEEDS",
    "BudgetError",
    "ContractError",
    "FormatError",
    "RecordReplay",
    "Replay",
    "Report",
    "Results",
    "Simulator",
    "State",
    "Track",
    "Trial",
    "check_game",
    "evaluate",
    "make_dataset",
    "make_mixed",
    "make_sb3_env",
    "record",
    "register",
    "show",
]

_HOMES = {
    "TEST_SEEDS": "raingym.evaluation.protocol",
    "VALIDATION_SEEDS": "raingym.evaluation.protocol",
    "SUITES": "raingym.evaluation.protocol",
    "Results": "raingym.reports.collection",
    "ContractError": "raingym.game_checker",
    "FormatError": "raingym.file_format",
    "Report": "raingym.evaluation.report",
    "Simulator": "raingym.envs.simulator",
    "State": "raingym.envs.snapshot",
    "check_game": "raingym.game_checker",
    "evaluate": "raingym.evaluation.scoring",
    "make_mixed": "raingym.envs.make",
    "make_sb3_env": "raingym.envs.make",
    "Replay": "raingym.replay.replay",
    "RecordReplay": "raingym.replay.recorder",
    "make_dataset": "raingym.evaluation.datasets",
    "record": "raingym.evaluation.recording",
    "show": "raingym.evaluation.animation",
    "TRACKS": "raingym.tracks.track",
    "Track": "raingym.tracks.track",
    "Trial": "raingym.tracks.track",
    "BudgetError": "raingym.tracks.budget",
}


def __getattr__(name: str) -> Any:
    if name == "jax":
        return importlib.import_module("raingym.jax")
    if name not in _HOMES:
        raise AttributeError(f"module 'raingym' has no attribute {name!r}")
    return getattr(importlib.import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]


games.register_all()  # last, since another package's entry point may use any name above
