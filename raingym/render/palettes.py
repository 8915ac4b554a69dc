"""The colours of the pixel observation: a game's own, or one of two sets of palettes that have no colour in common.

What is drawn here is frozen, as observations are. It rests on `random.random`, whose numbers Python promises to keep.
"""

import functools
import random
from collections.abc import Sequence
from typing import Any, TypeVar

import numpy as np

from raingym.engine.compiler import rule
from raingym.engine.scene import MAX_KIND, PADDING
from raingym.render.look import BAR, Colour, Kind, Look

NAMES = ("default", "train", "held_out")
COUNT = 256  # palettes in each of the two sets
BACKGROUND = PADDING  # its place in a palette, among the kinds' colours
LUMA = np.array([299, 587, 114])  # thousandths of red, green and blue in gray
DARKEST, LIGHTEST = 10, 245  # grays
WIDEST_GAP = 64  # between the grays of two kinds. A game with many kinds gets the widest that fits them all
_GOLDEN, _SEEDS_A_PALETTE = np.uint64(0x9E3779B97F4A7C15), np.uint64(2**64 // COUNT)

Item = TypeVar("Item")
Ink = tuple[Colour, float]  # a colour in the game's own palette, and its opacity


def gray(colours: np.ndarray) -> np.ndarray:
    return (colours @ LUMA // 1000).astype(np.uint8)


@rule
def choices(episode_seeds: Any) -> Any:
    """An episode's palette, as an index into its set. In Python, it takes an array of seeds too."""
    return np.int64(np.uint64(episode_seeds) * _GOLDEN // _SEEDS_A_PALETTE)


def colours(look: Look, name: str) -> np.ndarray:
    """The palettes of one of the `NAMES`, as an array of palettes x kinds x RGB."""
    if name != "default":
        return _draw_set(name, tuple(look.kinds.items()), look.player, look.background)
    own = np.zeros((1, MAX_KIND + 1, 3), np.uint8)
    own[0, BACKGROUND] = look.background
    for number, kind in look.kinds.items():
        own[0, number] = kind.colour
    return own


@functools.cache
def _draw_set(name: str, kinds: tuple[tuple[int, Kind], ...], player: int | None, own_background: Colour) -> np.ndarray:
    """Kinds that have one colour in the game's own palette have one in every other."""
    things = {number: (kind.colour, kind.opacity) for number, kind in kinds if kind.is_thing}
    bars = {number: (kind.colour, kind.opacity) for number, kind in kinds if kind.shape == BAR}
    by_gray = _allowed(name, {own_background, *(colour for colour, _ in (things | bars).values())})
    chance, palettes = random.Random(NAMES.index(name)), np.zeros((COUNT, MAX_KIND + 1, 3), np.uint8)
    for palette in palettes:
        palette[BACKGROUND] = _pick(chance, by_gray[_pick(chance, range(DARKEST, LIGHTEST + 1))])
        for group in (things, bars):
            inks = list(dict.fromkeys(group.values()))
            grays = _spread_grays(chance, inks, group.get(player or 0), int(gray(palette[BACKGROUND])))
            drawn: dict[Ink, np.ndarray] = {ink: _pick(chance, by_gray[grays[ink]]) for ink in inks}
            for number, ink in group.items():
                palette[number] = drawn[ink]
    return palettes


def _allowed(name: str, taken: set[Colour]) -> dict[int, np.ndarray]:
    """For each gray, the colours within 1 of it that a set may use.

    The hue circle has six sectors, one for each order of red, green and blue by strength, and the two sets take them
    in turn. One set's grays are even and the other's odd, so they share none in gray either.
    """
    every = np.mgrid[:256:5, :256:5, :256:5].reshape(3, -1).T
    steps, is_train = every - np.roll(every, 1, axis=1), name == "train"
    fits = (np.abs(steps).min(axis=1) >= 10) & ((steps.prod(axis=1) > 0) == is_train) & (gray(every) % 2 == is_train)
    for colour in taken:
        fits &= (every != colour).any(axis=1)
    every, grays = every[fits], gray(every[fits]).astype(int)
    return {level: every[np.abs(grays - level) <= 1] for level in range(DARKEST, LIGHTEST + 1)}


def _spread_grays(chance: random.Random, inks: list[Ink], player: Ink | None, background: int) -> dict[Ink, int]:
    """A gray for each ink, which once painted is a different whole number of gaps from the background's gray.

    The player is small in some games, so it keeps two gaps away. The faintest inks have fewest choices, and go first.
    """
    order = sorted(inks, key=lambda ink: (ink != player, ink[1]))
    for gap in range(min(WIDEST_GAP, (LIGHTEST - DARKEST) // max(len(inks), 1)), 0, -1):
        free, grays = [n for n in range(-(background // gap), (255 - background) // gap + 1) if n], {}
        for ink in order:
            step = gap / max(ink[1], 0.1)
            multiples = [r for r in free if DARKEST <= background + r * step <= LIGHTEST and abs(r) > (ink == player)]
            if not multiples:
                break
            free.remove(multiple := _pick(chance, multiples))
            grays[ink] = background + round(multiple * step)
        else:
            return grays
    raise ValueError("This game has too many faint kinds to give each a colour of its own")


def _pick(chance: random.Random, items: Sequence[Item] | np.ndarray) -> Item:
    return items[int(chance.random() * len(items))]
