"""Reports and results with chosen scores, made without playing."""

import csv
import functools

import raingym
from raingym.evaluation.protocol import anchors

CORE = raingym.SUITES["core"]
FLOOD = ["Flood-v0"]
published = functools.cache(raingym.Results.published)


@functools.cache
def _greedy(env_id):
    return next(run.report for run in published().records if (run.id, run.name) == (env_id, "greedy")).to_dict()


def report(env_id="Flood-v0", normalized=0.5, **changes):
    """A report under the protocol, as a dict, in which every episode has this normalised score."""
    random, expert = changes.pop("anchors", None) or anchors(env_id, changes.get("split"))
    score = random + normalized * (expert - random)
    scores = {"returns": [score] * 100, "mean_return": score, "normalized": normalized, "anchors": [random, expert]}
    return {**_greedy(env_id), **scores, **changes}


def runs_of(name="mine", ids=CORE, scores=(0.2, 0.5, 0.9), **keys):
    """A dict for each score on each id. The scores of each id are a hundredth above those of the one before."""
    return [
        {"name": name, "id": env_id, "seed": seed, "report": report(env_id, score + place / 100), **keys}
        for place, env_id in enumerate(ids)
        for seed, score in enumerate(scores)
    ]


def results_of(*arguments, **keywords):
    return raingym.Results.from_runs(runs_of(*arguments, **keywords))


def on_track(name="tiny", ids=FLOOD, steps=1000, seeds=(0, 1, 2)):
    """The keys that make a run a track's."""
    return {"track": name, "track_rules": {"ids": list(ids), "steps": steps, "seeds": list(seeds)}, "steps": steps}


def csv_rows(path):
    with open(path, newline="", encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))
