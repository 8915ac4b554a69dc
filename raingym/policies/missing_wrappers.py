"""Noticing that a model plays without a wrapper that it was trained under, by the wrapper's name or by its bounds."""

import re
from collections.abc import Iterable

from gymnasium import spaces

from raingym.policies.env_keywords import bounds
from raingym.policies.policy import Policy, warn

# Wrappers that evaluation reproduces, or that change neither observations nor actions. So do those named for rewards.
ACCOUNTED_FOR = {
    *("VecNormalize", "VecFrameStack", "VecTransposeImage", "VecMonitor", "VecCheckNan", "VecVideoRecorder"),
    *("Monitor", "TimeLimit", "OrderEnforcing", "PassiveEnvChecker", "RecordEpisodeStatistics", "RecordVideo"),
    *("RecordReplay", "PatchedTimeLimit", "_Tap", "Recorder", "Slipping", "ActionLog"),
}
ADVICE = (
    "Give evaluate() a `wrap` that does what the wrapper did, with any statistics from training frozen. "
    "If it changed neither observations nor actions, pass wrap=gymnasium.Wrapper"
)


def wrapper_names(env_text: str) -> list[str]:
    """The wrappers in an env's `str`, which is "<Monitor<Env<ID>>>" or, for a vector env, "<Clip, VectorEnv(ID)>"."""
    return [name for name in re.findall(r"<(\w+)(?=<|, )", env_text) if name != "Env"]


def missing_wrappers(policy: Policy, env: object, observations: spaces.Space, actions: spaces.Space) -> list[str]:
    """The reasons to think that this env, which has these spaces, lacks one. It warns of each.

    A wrapper of another name may stand for one, since a `VecEnvWrapper` has to be written again for Gymnasium.
    """
    if policy.training is None or policy.training.explore is None:  # only a model's spaces are exactly its env's
        return []
    then, now = (_unaccounted(names) for names in (policy.training.wrappers or (), wrapper_names(str(env))))
    if len(then) > len(now):
        missing = [name for name in then if name not in now] or then
        reasons = [f"the agent was trained under {' and '.join(missing)}, and played without"]
    else:
        pairs = {"observations": (policy.observation_space, observations), "actions": (policy.action_space, actions)}
        reasons = [
            f"the agent's {what} had other bounds in training, as under a wrapper"
            for what, (theirs, ours) in pairs.items()
            if bounds(theirs) != bounds(ours) and not (policy.normalizers and ours.dtype == "uint8")
        ]
    for reason in reasons:
        warn(f"The score may be far too low: {reason}. {ADVICE}")
    return reasons


def _unaccounted(names: Iterable[str]) -> list[str]:
    return [name for name in names if name not in ACCOUNTED_FOR and "Reward" not in name]
