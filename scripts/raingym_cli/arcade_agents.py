"""The agents that the commands hand to the arcade."""

import functools
import os
from typing import TYPE_CHECKING, Any

from raingym_cli.options import make_agent

if TYPE_CHECKING:
    from raingym.arcade.play.agent_process import Agents


def agents(env_id: str | None = None, named: str | None = None, vecnormalize: str | None = None) -> "Agents":
    """`named` is the agent that the command gives for `env_id`. A wrong name is refused now, before any window."""
    import raingym_agents
    from raingym import user_modules
    from raingym.arcade.play.agent_process import Agents
    from raingym.policies.agents import find_saved

    if env_id is not None and named is not None and named not in raingym_agents.names(env_id):
        if user_modules.is_place(named):
            user_modules.load(named)
        elif not find_saved(named):
            raingym_agents.make(named, env_id)  # which says what is wrong
    return Agents(offered, functools.partial(_make, {named: vecnormalize}))


def ranked(env_id: str) -> list[str]:
    """The measured agents, the weakest first. An id that has none gives all of its agents."""
    import raingym_agents
    from raingym.evaluation.protocol import ladder

    scores, every = ladder(env_id), [name for name in raingym_agents.names(env_id) if name != "kinematic"]
    return sorted(scores, key=scores.__getitem__) or every


def offered(env_id: str) -> list[str]:
    """The `ranked` agents, and then the id's runs in the working folder, the newest first."""
    from raingym.policies.agents import RUN_FILES
    from raingym_agents.training.runs.run_files import RUNS

    models = [model for name in RUN_FILES for model in RUNS.glob(f"{env_id}-*/{name}")]
    models.sort(key=os.path.getmtime, reverse=True)
    return [*ranked(env_id), *(str(model.parent) for model in models)]


def _make(statistics: dict[str | None, str | None], agent: str, env_id: str, /, **settings: Any) -> Any:
    return make_agent(agent, env_id, statistics.get(agent), settings)
