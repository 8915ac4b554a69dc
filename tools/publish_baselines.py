"""Put a sweep's runs among the published baselines: `python tools/publish_baselines.py SWEEP...`.

They replace all the runs that the baseline had on their ids. Run tools/benchmark_docs.py afterwards.
"""

import sys

import raingym
from raingym.reports.grouping import BASELINES, grouped
from raingym.runs.file import PUBLISHED
from raingym_agents.sweeps import report

if __name__ == "__main__":
    rows = grouped(raingym.Results.published().runs)[0]
    for (env_id, name), runs in grouped(report.with_notes(raingym.Results.load(*sys.argv[1:]).runs).runs)[0].items():
        if (env_id, name) in rows and all(run["report"]["on_protocol"] and not run["recipe"]["env"] for run in runs):
            rows[env_id, name] = [{**run, "name": name, "published": True} for run in runs]
        else:
            print(f"Left out: {name} on {env_id}. A baseline is one of {', '.join(BASELINES)}, with no env keywords")
    raingym.Results.from_runs(run for runs in rows.values() for run in runs).save(PUBLISHED)
