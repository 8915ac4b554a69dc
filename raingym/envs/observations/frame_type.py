"""One type of observation of one game, with no stack: its space, its names, and how the entry writes it."""

import functools
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from gymnasium import spaces

from raingym.engine import scene
from raingym.engine.batch import Outputs
from raingym.engine.entry import NO_BYTES, NO_FLOATS, NO_OBSERVATIONS, describer_of, frames_of
from raingym.engine.jit.build import address_of
from raingym.envs import shared_spaces
from raingym.envs.pickling import Picklable
from raingym.games.game import Game
from raingym.render.pixels import Painter, Segmenter
from raingym.render.tokens import Tokenizer

OBS_TYPES = ("vector", "entities", "pixels", "tokens", "segmentation")
IMAGES = ("pixels", "segmentation")
_NO_STYLE = NO_OBSERVATIONS.style


class View(NamedTuple):
    """The keywords that choose an observation, with their defaults."""

    obs_type: str | tuple[str, ...] = "vector"
    pixel_size: int = 84
    grayscale: bool = False
    channels_first: bool = False
    palette: str = "default"
    max_tokens: int | None = None
    shared_spaces: bool = False
    frame_stack: int = 1


class FrameType(Picklable):
    """The entry writes frames of `own_shape`. Shared spaces pad those with zeros, to the shape of the `space`."""

    def __init__(self, game: Game, name: str, view: View) -> None:
        self._game, self.name, self.is_vector = game, name, name == "vector"
        self.named_axis = 0 if name in IMAGES and view.channels_first else -1
        self._converter: Tokenizer | Painter | Segmenter | None = None
        self.space, self.names = self._describe(game, name, view)
        self.own_shape, self._dtype = self.space.shape, self.space.dtype
        if view.shared_spaces and self.is_vector:
            self.space, self.names = shared_spaces.padded_vector(game)
        elif view.shared_spaces and name == "entities":
            self.space = _table_space(shared_spaces.table_rows(game))
        self.is_padded = self.own_shape != self.space.shape

    def new(self, count: int) -> tuple[np.ndarray, Outputs]:
        """An array for so many frames with no padding, and the same as the entry takes it."""
        frames = np.empty((count,) + self.own_shape, self._dtype)  # noqa: RUF005 (unpacking is slower)
        return frames, (frames, NO_BYTES, 0, 0, _NO_STYLE) if self.is_vector else self.outputs(frames)

    def outputs(self, frames: np.ndarray) -> Outputs:
        """Frames with no padding, as the entry takes them."""
        if self.is_vector:
            return frames, NO_BYTES, 0, 0, _NO_STYLE
        return NO_FLOATS, frames_of(frames), *self.conversion

    @functools.cached_property
    def conversion(self) -> tuple[int, int, np.ndarray]:
        """The addresses of the kernels that write an entity table and make a frame of it, and the second's style."""
        describer = 0 if self.is_vector else describer_of(self._game.rules)
        if self._converter is None:
            return describer, NO_OBSERVATIONS.converter, NO_OBSERVATIONS.style
        return describer, address_of(self._converter.converter()), self._converter.style

    def write(self, frames: np.ndarray, observe: Callable[[Outputs], None]) -> None:
        """Fill frames of the space's shape. A game's rules never get a padded one, since they may go by its length."""
        if not self.is_padded:
            observe(self.outputs(frames))
            return
        own, out = self.new(len(frames))
        observe(out)
        frames.view(np.uint8).fill(0)
        frames[:, : self.own_shape[0]] = own

    def _describe(self, game: Game, name: str, view: View) -> tuple[spaces.Box, tuple[str, ...]]:
        _, size, grayscale, channels_first, palette, max_tokens, is_shared, _ = view
        if name == "vector":
            names, least, most, _ = zip(*game.features, strict=True)
            return spaces.Box(np.array(least, np.float32), np.array(most, np.float32)), names
        if name == "entities":
            return _table_space(game.rows), scene.COLUMNS
        if name == "tokens":
            rows = shared_spaces.token_rows(game, max_tokens) if is_shared else max_tokens
            self._converter = Tokenizer(game.look, game.rows, rows, shared_spaces.columns(game) if is_shared else None)
            return spaces.Box(-1, 1, self._converter.shape, np.float32), self._converter.names
        if name == "segmentation":
            self._converter, channels = Segmenter(game.look, size, channels_first), ("kind", "instance")
            return spaces.Box(0, 255, self._converter.shape, np.uint8), channels
        self._converter = Painter(game.look, size, grayscale, palette, channels_first)
        return spaces.Box(0, 255, self._converter.shape, np.uint8), ("gray",) if grayscale else ("red", "green", "blue")


def _table_space(rows: int) -> spaces.Box:
    return spaces.Box(np.tile(scene.LOWS, (rows, 1)), np.tile(scene.HIGHS, (rows, 1)))
