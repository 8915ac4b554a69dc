"""Put a sweep's runs among the published baselines: `python tools/publish_baselines.py SWEEP...`.

They replace all the runs that the baseline had on their ids. An id that lacks them also gets the scores of random play
and the expert in the validation episodes, which the learning curves show. Run tools/benchmark_docs.py afterwards.
"""

import dataclasses
import json
import sys
from pathlib import Path

import raingym
import raingym_agents
from raingym.reports import baselines
from raingym.reports.grouping import grouped
from raingym.runs import file

VALIDATION_EPISODES = 100


def publish(sweeps: list[str]) -> None:
    rows = grouped(file.read(Path(str(file.PUBLISHED))))[0]
    for (env_id, name), runs in grouped(raingym.Results.load(*sweeps).records)[0].items():
        is_plain = all(run.report.on_protocol and run.recipe and not run.recipe["env"] for run in runs)
        if name in baselines.names() and is_plain and not any(run.track for run in runs):
            rows[env_id, name] = [dataclasses.replace(run, name=name, is_published=True) for run in runs]
        else:
            print(f"Left out: {name} on {env_id}. A baseline is one of {baselines.names()}, with no keywords or track")
    file.write(Path(str(file.PUBLISHED)), [run for runs in rows.values() for run in runs])


def validation_returns(env_id: str) -> dict[str, list[int]]:
    seeds = raingym.VALIDATION_SEEDS[:VALIDATION_EPISODES]
    agents = {name: raingym_agents.make(name, env_id) for name in ("random", "expert")}
    return {name: list(map(int, raingym.evaluate(each, env_id, seeds=seeds).returns)) for name, each in agents.items()}


if __name__ == "__main__":
    if sys.argv[1:]:
        publish(sys.argv[1:])
    path = Path(str(baselines.VALIDATION))
    stored = json.loads(path.read_bytes()) if path.exists() else {}
    lines = (f'"{each}": {json.dumps(stored.get(each) or validation_returns(each))}' for each in raingym.IDS)
    path.write_text("{\n" + ",\n".join(lines) + "\n}\n", "utf-8")
