"""Reports and results with chosen scores, made without playing."""

import functools

import raingym
from raingym.evaluation.protocol import anchors

CORE = raingym.SUITES["core"]
published = functools.cache(raingym.Results.published)


def report(env_id="Flood-v0", normalized=0.5, **changes):
    """A report under the protocol, as a dict, in which every episode has this normalised score."""
    stored = next(run["report"] for run in published().runs if (run["id"], run["name"]) == (env_id, "greedy"))
    random, expert = changes.pop("anchors", None) or anchors(env_id, changes.get("split")).values()
    score = random + normalized * (expert - random)
    scores = {"returns": [score] * 100, "mean_return": score, "normalized": normalized, "anchors": [random, expert]}
    return {**stored, **scores, **changes}


def results_of(name="mine", ids=CORE, scores=(0.2, 0.5, 0.9)):
    """A run for each score on each id. The scores of each id are a hundredth above those of the one before."""
    results = raingym.Results()
    for place, env_id in enumerate(ids):
        for seed, score in enumerate(scores):
            results.add(name, report(env_id, score + place / 100), seed=seed, curve=[(0, 0), (1000, score)])
    return results
