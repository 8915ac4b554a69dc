"""What the command has asked for, which holds until the window closes."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from raingym.arcade.bench import Bench
from raingym.arcade.shelf import Shelf


@dataclass
class Visit:
    bench: Bench
    shelf: Shelf
    defaults: bool = False  # games run as they do for agents
    seed: int | None = None  # of the next game
    chosen: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)  # env keywords, by the name of their mode
