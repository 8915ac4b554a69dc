"""What a run from an earlier release lacks, worked out from what it has. No other module knows how old a run is."""

from typing import Any

from raingym.envs.keywords import SPACE_KEYWORDS
from raingym.envs.observations.observer import DEFAULTS
from raingym.evaluation.protocol import Anchors, anchors
from raingym.evaluation.scoring import shows_palette
from raingym.games import IDS
from raingym.schema import of_type

_DEFAULTS = {**DEFAULTS, "continuous": False}


def upgraded(given: object) -> dict[str, Any]:
    """A stored run with today's keys. Whatever has the wrong form is left for the checks to name."""
    run = dict(of_type(dict)("A run", given))
    recipe = _as_dict(run.get("recipe"))
    if "algo" in run:
        run["name"] = name_of(run)
    if run.get("origin") not in ("own", "sweep"):
        if "origin" in run:  # a key of the user's own, from before it had a meaning
            run["own_origin"] = run["origin"]
        run["origin"] = "sweep" if "recipe" in run else "own"
        planned = {"budget": recipe.get("steps")}
        if _as_dict(run.get("report")).get("version") != "0.1.0":  # which changed its validation seeds midway
            planned["curve_episodes"] = recipe.get("evaluation_episodes")
        run = {key: value for key, value in planned.items() if value} | run
    if "report" in run:
        run["report"] = _report(run["report"], recipe)
    if isinstance(run.get("also"), dict):
        _upgrade_conditions(run, recipe)
    return run


def name_of(stored: dict[str, Any]) -> Any:
    """A training run that has no name is called by its algorithm and budget."""
    if "name" in stored:
        return stored["name"]
    budget = _as_dict(stored.get("recipe")).get("budget", "quick")
    return stored["algo"] if budget == "quick" else f"{stored['algo']}-{budget}"


def _report(stored: object, recipe: dict[str, Any]) -> object:
    if not isinstance(stored, dict):
        return stored
    report = dict(stored)
    if not report.get("anchors") and report.get("normalized") is not None:
        report["anchors"] = standard_anchors(str(report.get("id")), str(report.get("split") or "") or None)
    if "keywords" not in report:
        used = {**_as_dict(recipe.get("env")), **recipe, **report}
        spaces = {key: used[key] for key in SPACE_KEYWORDS if used.get(key) is not None}
        report["keywords"] = {key: value for key, value in spaces.items() if value != _DEFAULTS[key]}
    return report


def _upgrade_conditions(run: dict[str, Any], recipe: dict[str, Any]) -> None:
    """raingym 0.1.0 scored a run in another palette even if its observations had no colours."""
    run["also"] = {condition: _report(each, recipe) for condition, each in run["also"].items()}
    for condition, report in list(run["also"].items()):
        seen = _as_dict(report).get("obs_type")
        if str(condition).startswith("palette=") and seen and isinstance(seen, str | list) and not shows_palette(seen):
            run.setdefault("also_unseen", {})[condition] = run["also"].pop(condition)
            note = f"{condition} is left out, because its observations show no colours"
            run["notes"] = [*of_type(list)("notes", run.get("notes", [])), note]


def _as_dict(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def standard_anchors(env_id: str, split: str | None = None) -> Anchors | None:
    """Those of a built-in id. No other game is loaded, since a stored file never causes an import."""
    return anchors(env_id, split) if env_id in IDS else None
