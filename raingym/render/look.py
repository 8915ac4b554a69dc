"""How a game's kinds of entity appear in the pixel observation."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

Colour = tuple[int, int, int]

# Shapes. A row's `size` is the radius of the first three, and the length of a bar, which starts at `x`.
HIDDEN, DISC, SQUARE, DIAMOND, BAR = range(5)
ROLES = ("prize", "hazard", "powerup", "burst", "other")


class Kind(NamedTuple):
    """One kind of row in the entity table: its name, what its columns hold, and how the pixels show it.

    A kind that is `HIDDEN` or a `BAR` is a number, such as a clock, and the rest are things on the field. `unit` is a
    typical size of its `value`, which tokens show as `value / (unit + abs(value))`. With `shared_spaces=True`,
    tokens show a thing other than the player by its `role`: `"prize"`, `"hazard"`, `"powerup"`, `"burst"` or `"other"`.
    """

    name: str
    doc: str = ""
    shape: int = HIDDEN
    colour: Colour = (255, 255, 255)
    opacity: float = 1.0
    smallest: float = 0.8  # the least radius, in pixels of the observation, so that small things stay visible
    unit: float = 1.0
    role: str = "other"

    @property
    def is_thing(self) -> bool:
        return self.shape not in (HIDDEN, BAR)


@dataclass(frozen=True)
class Look:
    """A game's background colour, its kinds by number, and the kind that is the `player`, if it has one.

    Rows are painted in the table's order, and then the bars.
    """

    background: Colour
    kinds: Mapping[int, Kind]
    player: int | None = None
