"""The `ppo` agent: a trained policy for each id, which runs without torch.

`python -m raingym_agents.shipped RUN_FOLDER ...` replaces the policies with those of finished runs.
"""

import dataclasses
import sys
from importlib import resources
from pathlib import Path

import numpy as np

from raingym.envs.core import Core
from raingym.files import as_path, write_atomically
from raingym.policies.network import Network
from raingym.policies.sb3.files import RUN_MODEL, load
from raingym_agents.base import Agent

POLICIES = resources.files("raingym_agents") / "policies"


class Shipped(Agent):
    """It always takes its best action. `about` says which run it came from."""

    def __init__(self, env: Core) -> None:
        super().__init__(env)
        if self.continuous:
            raise ValueError(
                "The ppo agent has discrete actions. For continuous ones: raingym train --set continuous=true"
            )
        self.network = Network.from_bytes((POLICIES / f"{self.game.base or self.game.id}.policy").read_bytes())
        self.about = self.network.about

    def act(self, observations: np.ndarray) -> np.ndarray:
        return self.network(observations)


def export(run: Path, folder: Path) -> Path:
    from raingym_agents.training.export import network_of
    from raingym_agents.training.runs import run_files

    result = run_files.read_result(run)
    if result is None or result.recipe is None or result.algo not in ("ppo", "ppo-masked"):
        raise ValueError(f"{run} is not a finished run of ppo or ppo-masked")
    if result.recipe["env"] or result.recipe["frame_stack"] > 1:
        raise ValueError(f"{run} is not a run at the default settings")
    about = {key: getattr(result, key) for key in ("id", "algo", "seed", "steps", "recipe", "versions")}
    about["mean_return"] = result.report.mean_return
    path = folder / f"{result.id}.policy"
    gates = _gates(result.id) if result.algo == "ppo-masked" else ()
    write_atomically(path, dataclasses.replace(network_of(load(run / RUN_MODEL)[0], gates), about=about).to_bytes())
    return path


def _gates(env_id: str) -> tuple[int | None, ...]:
    """An agent sees no masks, but the vector observation has `can_buy_size` for `buy_size`, and so on."""
    core = Core(env_id, 1)
    columns = {name: column for column, name in enumerate(core.observation_names)}
    gates = tuple(columns.get(f"can_{action}") for action in core.action_names)
    return gates if set(gates) != {None} else ()


if __name__ == "__main__":
    for argument in sys.argv[1:]:
        print(export(as_path(argument), Path(str(POLICIES))))
