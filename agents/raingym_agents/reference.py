"""Measures the scores that normalisation rests on: `python -m raingym_agents.reference [ID ...]` rewrites them."""

import json
import sys

import raingym
import raingym_agents
from raingym.benchmark.protocol import REFERENCE_FILE, reference_scores
from raingym.files import write_atomically

AGENTS = ("random", "expert")


def reports(env_id: str) -> dict[str, raingym.Report]:
    return {name: raingym.evaluate(raingym_agents.make(name, env_id), env_id) for name in AGENTS}


def means(measured: dict[str, raingym.Report]) -> dict[str, float]:
    return {name: report.mean_return for name, report in measured.items()}


if __name__ == "__main__":
    scores = {**reference_scores(), **{env_id: means(reports(env_id)) for env_id in sys.argv[1:] or raingym.IDS}}
    write_atomically(REFERENCE_FILE, (json.dumps({"version": 1, "scores": scores}, indent=2) + "\n").encode())
    print(json.dumps(scores, indent=2))
