"""`as_policy`: from anything that a user calls an agent to its `Policy`."""

import os
from dataclasses import replace
from pathlib import Path
from typing import Any

from gymnasium import spaces

from raingym import user_modules
from raingym.checks import brief
from raingym.envs.keywords import SPACE_KEYWORDS, recorded_on
from raingym.files import as_path
from raingym.policies import network
from raingym.policies.calls import Instances, OneByOne, Predict
from raingym.policies.policy import Policy
from raingym.policies.sb3 import files, models
from raingym.policies.sb3.vecnormalize import Statistics, with_statistics

RUN_POLICY = "model.policy"  # in the folder of a run whose policy is plain arrays
RUN_FILES = (RUN_POLICY, files.RUN_MODEL)


def as_policy(agent: object, batched: bool = False, vecnormalize: Statistics = None) -> Policy:
    """Any of the agents that `evaluate` takes. A function gets one observation at a time, unless it is `batched`."""
    if isinstance(agent, str | os.PathLike):
        return _stored(agent, batched, vecnormalize)
    if models.is_model(agent):
        return models.live(agent, vecnormalize)
    if isinstance(agent, Policy):
        policy = agent
    elif hasattr(type(agent), "as_policy") and "predict" not in vars(agent):  # so neither a proxy nor a patched one
        policy = agent.as_policy()  # type: ignore[attr-defined]
    else:
        policy = _of_users_code(Instances(agent), batched)
    return with_statistics(policy, vecnormalize, {}, None)


def find_saved(given: str | os.PathLike[str]) -> Path | None:
    """The file of the trained agent that a path means, which may be the folder of its run."""
    in_run = as_path(given) / RUN_POLICY
    return in_run if in_run.is_file() else files.find_model(given)


def short_name(path: str | os.PathLike[str]) -> str:
    """What to call a trained agent: by its run's folder, or else by its file."""
    whole = Path(path).absolute()
    return (whole.parent if whole.name in RUN_FILES else whole).name.removesuffix(".zip").removesuffix(".policy")


def _stored(given: str | os.PathLike[str], batched: bool, vecnormalize: Statistics) -> Policy:
    text = os.fspath(given)
    if user_modules.is_place(text):
        return replace(as_policy(user_modules.load(text), batched, vecnormalize), name=text)
    if (path := find_saved(given)) is None:
        raise FileNotFoundError(
            f"There is no model at {text!r}. For an agent by name, pass raingym_agents.make(name, id)"
        )
    if path.suffix == ".policy":
        policy = as_policy(network.Network.from_bytes(network.FORMAT.read(path)), vecnormalize=vecnormalize)
    else:
        policy = models.saved(path, vecnormalize)
    return replace(policy, name=short_name(path))


def _of_users_code(instances: Instances, batched: bool) -> Policy:
    agent = instances.current
    if hasattr(agent, "predict"):
        policy = Policy(Predict(instances), stateless=bool(getattr(agent, "stateless", False)))
    elif callable(agent):
        policy = Policy(instances.call_batch) if batched else Policy(OneByOne(instances), one_at_a_time=True)
    else:
        raise TypeError(f"An agent must have predict(), or be a function or a model's path, and this is {brief(agent)}")
    observation_space, action_space = (
        _declared(agent, f"{kind}_space", spaces.Space) for kind in ("observation", "action")
    )
    recorded, shape = recorded_on(action_space)
    both_spaces_from_one_env = getattr(observation_space, "shape", ()) == shape
    keywords = {name: recorded[name] for name in SPACE_KEYWORDS if name in recorded and both_spaces_from_one_env}
    keywords |= {name: getattr(agent, name) for name in ("obs_type", "continuous") if hasattr(agent, name)}
    return replace(
        policy,
        name=_declared(agent, "name", str) or "",
        env_keywords=keywords | getattr(agent, "env_keywords", {}),
        observation_space=observation_space,
        action_space=action_space,
    )


def _declared(agent: object, name: str, kind: type) -> Any:
    value = getattr(agent, name, None)
    return value if isinstance(value, kind) else None
