"""The one description of an agent that evaluation works from. `describe_agent` fills it in."""

import warnings
from dataclasses import dataclass, field
from typing import Any


@dataclass
class AgentInfo:
    """An agent, and what is known of the env that it was made for. What is not known is left empty."""

    agent: Any  # it has `predict`, or is a function
    name: str = ""
    env_keywords: dict[str, Any] = field(default_factory=dict)  # used unless the caller gives others
    training_keywords: dict[str, Any] = field(default_factory=dict)  # its settings are warned of, and not used
    training_wrappers: list[str] = field(default_factory=list)  # their class names
    normalizers: list[Any] = field(default_factory=list)  # each `VecNormalize` of observations, innermost first
    last_observations: Any = None  # a raw batch from training, for a file that records no keywords
    is_sb3: bool = False  # if so, its spaces are exactly those that it was trained with


def warn(message: str) -> None:
    """Tell the user of something that may make an agent play worse than it did in training."""
    warnings.warn(message, stacklevel=2)
