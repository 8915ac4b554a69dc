"""Put a sweep's runs among the published baselines: `python tools/publish_baselines.py SWEEP...`.

They replace all the runs that the baseline had on their ids. An id that lacks them also gets the scores of random play
and the expert in the episodes of the learning curves. Run tools/benchmark_docs.py afterwards.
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
    file.write(Path(str(file.PUBLISHED)), file.Contents([run for runs in rows.values() for run in runs]))


def anchors_returns(env_id: str, first_seed: int | None, episodes: int) -> dict[str, list[int]]:
    first = raingym.VALIDATION_SEEDS[0] if first_seed is None else first_seed
    agents = {name: raingym_agents.make(name, env_id) for name in ("random", "expert")}
    reports = {
        name: raingym.evaluate(each, env_id, seeds=range(first, first + episodes)) for name, each in agents.items()
    }
    return {name: list(map(int, report.returns)) for name, report in reports.items()}


def complete_curve_anchors() -> None:
    wanted = {(env_id, None): VALIDATION_EPISODES for env_id in raingym.IDS}
    others = (run for run in baselines.runs() if run.curve_first_seed is not None)
    wanted |= {(run.id, run.curve_first_seed): run.curve_episodes for run in others}
    stored = json.loads(baselines.CURVE_ANCHORS.read_bytes())
    for place, episodes in wanted.items():
        if (key := baselines.curve_key(*place)) not in stored:
            stored[key] = anchors_returns(*place, episodes)
    lines = ",\n".join(f'"{key}": {json.dumps(returns)}' for key, returns in stored.items())
    Path(str(baselines.CURVE_ANCHORS)).write_text(f"{{\n{lines}\n}}\n", "utf-8")


if __name__ == "__main__":
    if sys.argv[1:]:
        publish(sys.argv[1:])
    complete_curve_anchors()
