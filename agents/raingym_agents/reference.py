"""Measures our agents under the protocol: `python -m raingym_agents.reference [ID ...]` rewrites their stored scores.

Those of `random` and `expert` are the anchors of normalisation. The others' scores make up the arcade's ladder.
"""

import json
import re
import sys
from collections.abc import Iterable
from importlib.resources.abc import Traversable
from typing import Any

import raingym
import raingym_agents
from raingym import games
from raingym.envs.configuration import SPLITS
from raingym.evaluation.protocol import LADDER_FILE, REFERENCE_FILE, SPLITS_FILE
from raingym.files import write_atomically

ANCHORS = ("random", "expert")


def baselines(env_id: str) -> list[str]:
    """The agents beside the anchors. A planner that is the expert is not one."""
    classes = raingym_agents._classes(games.load(env_id))
    return ["greedy", "ppo", *(["planner"] if classes["planner"] != classes["expert"] else [])]


def reports(env_id: str, names: Iterable[str] = ANCHORS, **keywords: Any) -> dict[str, raingym.Report]:
    return {name: raingym.evaluate(raingym_agents.make(name, env_id), env_id, **keywords) for name in names}


def means(measured: dict[str, raingym.Report]) -> dict[str, float]:
    return {name: report.mean_return for name, report in measured.items()}


def returns(env_id: str, split: str) -> dict[str, list[int]]:
    """The anchors' scores in each episode, from which those of a split and of its parts are taken."""
    return {name: list(map(int, report.returns)) for name, report in reports(env_id, split=split).items()}


def store(path: Traversable, env_id: str, scores: dict[str, Any]) -> None:
    document = json.loads(path.read_text("utf-8"))
    document["scores"][env_id] = scores
    text = re.sub(r"\[[^]]*]", lambda numbers: "".join(numbers[0].split()), json.dumps(document, indent=2))
    write_atomically(str(path), f"{text}\n".encode())  # with each list on one line
    print(env_id, scores, flush=True)


if __name__ == "__main__":
    for chosen in sys.argv[1:] or raingym.IDS:
        store(REFERENCE_FILE, chosen, means(reports(chosen)))
        store(LADDER_FILE, chosen, means(reports(chosen, baselines(chosen))))
        if games.load(chosen).splits:
            store(SPLITS_FILE, chosen, {split: returns(chosen, split) for split in SPLITS})
