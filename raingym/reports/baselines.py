"""The published runs, and what a report learns from them."""

import functools
import json
from importlib import resources
from typing import Any

from raingym.runs import file
from raingym.runs.run import Run

CURVE_ANCHORS = resources.files(__package__) / "curve_anchors.json"  # written by tools/publish_baselines.py


@functools.cache
def runs() -> tuple[Run, ...]:
    stored = file.PUBLISHED, file.PUBLISHED_TRACKS
    return tuple(Run.from_dict(run) for each in stored for run in json.loads(each.read_bytes())["runs"])


@functools.cache
def _unchecked() -> list[dict[str, Any]]:
    """A report without the baselines need not wait for all their checks."""
    return json.loads(file.PUBLISHED.read_bytes())["runs"]


@functools.cache
def names() -> tuple[str, ...]:
    """Those of no track, in the order of a table."""
    return tuple(dict.fromkeys(run["name"] for run in _unchecked()))


@functools.cache
def rules() -> dict[str, str]:
    """The fingerprint of each built-in id's rules, as they were released."""
    return {run["id"]: run["report"]["rules"] for run in _unchecked()}


def stands_in_for(run: Run) -> str | None:
    """The baseline that uses this run's algorithm and budget on this id, although it is named for another one."""
    return _stand_ins().get((run.id, run.algo, str((run.recipe or {}).get("budget"))))


@functools.cache
def _stand_ins() -> dict[tuple[str, str | None, str], str]:
    others = (run for run in _unchecked() if not run["name"].startswith(run["algo"]))
    return {(run["id"], run["algo"], str(run["recipe"].get("budget"))): run["name"] for run in others}


def curve_anchors(run: Run) -> tuple[float, float] | None:
    """What random play and the expert score in the very episodes of a run's curve, if that is known."""
    returns = _anchors_returns().get(curve_key(run.id, run.curve_first_seed))
    count, report = run.curve_episodes, run.report
    if not returns or not count or count > len(returns["expert"]) or not report.on_protocol or report.split:
        return None
    return sum(returns["random"][:count]) / count, sum(returns["expert"][:count]) / count


def curve_key(env_id: str, first_seed: int | None) -> str:
    return env_id if first_seed is None else f"{env_id} from seed {first_seed}"


@functools.cache
def _anchors_returns() -> dict[str, dict[str, list[int]]]:
    return json.loads(CURVE_ANCHORS.read_bytes())
