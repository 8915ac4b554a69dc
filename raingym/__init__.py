"""Three arcade games as Gymnasium environments. Importing this package registers their ids.

`IDS` holds the built-in ids, and `SUITES` maps `"core"` and `"memory"` to the ids that scores are aggregated over.
`TRACKS` maps `"core-1M"`, `"core-10M"` and `"memory-10M"` to the released tracks.
`TEST_SEEDS` are the episode seeds that evaluation plays, and `VALIDATION_SEEDS` are those for learning curves and
tuning. Training never meets either. Most names load on first use, so that the import itself stays light.
"""

import importlib
from typing import TYPE_CHECKING, Any

from raingym import games
from raingym.games import IDS as IDS
from raingym.games import register as register
from raingym.version import __version__ as __version__

if TYPE_CHECKING:
    from raingym.envs.make import make_mixed as make_mixed
    from raingym.envs.make import make_sb3_env as make_sb3_env
    from raingym.envs.simulator import Simulator as Simulator
    from raingym.envs.snapshot import State as State
    from raingym.evaluation.animation import show as show
    from raingym.evaluation.datasets import make_dataset as make_dataset
    from raingym.evaluation.protocol import SUITES as SUITES
    from raingym.evaluation.protocol import TEST_SEEDS as TEST_SEEDS
    from raingym.evaluation.protocol import VALIDATION_SEEDS as VALIDATION_SEEDS
    from raingym.evaluation.recording import record as record
    from raingym.evaluation.report import Report as Report
    from raingym.evaluation.scoring import evaluate as evaluate
    from raingym.file_format import FormatError as FormatError
    from raingym.game_checker import ContractError as ContractError
    from raingym.game_checker import check_game as check_game
    from raingym.replay.recorder import RecordReplay as RecordReplay
    from raingym.replay.replay import Replay as Replay
    from raingym.reports.collection import Results as Results
    from raingym.tracks.budget import BudgetError as BudgetError
    from raingym.tracks.track import TRACKS as TRACKS
    from raingym.tracks.track import Track as Track
    from raingym.tracks.track import Trial as Trial

_NAMES_BY_MODULE = {
    "envs.make": ["make_mixed", "make_sb3_env"],
    "envs.simulator": ["Simulator"],
    "envs.snapshot": ["State"],
    "evaluation.animation": ["show"],
    "evaluation.datasets": ["make_dataset"],
    "evaluation.protocol": ["SUITES", "TEST_SEEDS", "VALIDATION_SEEDS"],
    "evaluation.recording": ["record"],
    "evaluation.report": ["Report"],
    "evaluation.scoring": ["evaluate"],
    "file_format": ["FormatError"],
    "game_checker": ["ContractError", "check_game"],
    "replay.recorder": ["RecordReplay"],
    "replay.replay": ["Replay"],
    "reports.collection": ["Results"],
    "tracks.budget": ["BudgetError"],
    "tracks.track": ["TRACKS", "Track", "Trial"],
}
_HOMES = {name: f"raingym.{module}" for module, names in _NAMES_BY_MODULE.items() for name in names}
if not TYPE_CHECKING:  # a type checker would take only the names that are spelt out here
    __all__ = sorted(["IDS", "register", *_HOMES], key=lambda name: (not name.isupper(), name))


def __getattr__(name: str) -> Any:
    if name == "jax":
        return importlib.import_module("raingym.jax")
    if name not in _HOMES:
        raise AttributeError(f"module 'raingym' has no attribute {name!r}")
    return getattr(importlib.import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return ["IDS", "register", "__version__", *_HOMES]


games.register_all()  # last, since another package's entry point may use any name above
