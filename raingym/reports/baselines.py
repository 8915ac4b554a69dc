"""The published runs, and what a report learns from them."""

import functools
import json
from importlib import resources
from typing import Any

from raingym.runs.file import PUBLISHED, PUBLISHED_TRACKS
from raingym.runs.run import Run

CURVE_ANCHORS = resources.files(__package__) / "curve_anchors.json"  # written by tools/publish_baselines.py


@functools.cache
def _read(name: str) -> dict[str, Any]:
    """With no checks, for which a report without the baselines need not wait."""
    return json.loads((resources.files(__package__) / name).read_bytes())


@functools.cache
def runs() -> tuple[Run, ...]:
    return tuple(Run.from_dict(run) for each in (PUBLISHED, PUBLISHED_TRACKS) for run in _read(each.name)["runs"])


@functools.cache
def names() -> tuple[str, ...]:
    """Those of no track, in the order of a table."""
    return tuple(dict.fromkeys(run["name"] for run in _read(PUBLISHED.name)["runs"]))


@functools.cache
def rules() -> dict[str, str]:
    """The fingerprint of each built-in id's rules, as they were released."""
    return {run["id"]: run["report"]["rules"] for run in _read(PUBLISHED.name)["runs"]}


def stands_in_for(run: Run) -> str | None:
    """The baseline that uses this run's algorithm and budget on this id, although it is named for another one."""
    made, ours = (run.id, run.algo, (run.recipe or {}).get("budget")), _read(PUBLISHED.name)["runs"]
    alike = (each for each in ours if (each["id"], each["algo"], each["recipe"].get("budget")) == made)
    return next((each["name"] for each in alike if not each["name"].startswith(each["algo"])), None)


def curve_anchors(run: Run) -> tuple[float, float] | None:
    """What random play and the expert score in the very episodes of a run's curve, if that is known."""
    returns = _read(CURVE_ANCHORS.name).get(curve_key(run.id, run.curve_first_seed))
    count, report = run.curve_episodes, run.report
    if not returns or not count or count > len(returns["expert"]) or not report.on_protocol or report.split:
        return None
    return sum(returns["random"][:count]) / count, sum(returns["expert"][:count]) / count


def curve_key(env_id: str, first_seed: int | None) -> str:
    return env_id if first_seed is None else f"{env_id} from seed {first_seed}"
