"""The kind of observation that a caller chose: its space, its names, and how it is made from a batch."""

import functools
from typing import Any

import numpy as np
from gymnasium import spaces

from raingym.checks import true_or_false, unknown, whole_number
from raingym.engine import scene
from raingym.engine.batch import Batch, Outputs
from raingym.engine.entry import NO_FLOATS, NO_OBSERVATIONS, frames_of
from raingym.engine.jit.build import address_of
from raingym.envs.frame_stack import MAX_FRAMES, stacked_space
from raingym.games.game import Game
from raingym.render import palettes, pixels
from raingym.render.tokens import MAX_TOKENS, Tokenizer

OBS_TYPES = ("vector", "entities", "pixels", "tokens")
KEYWORDS = ("obs_type", "pixel_size", "grayscale", "channels_first", "palette", "max_tokens", "frame_stack")
_NO_FRAMES = NO_OBSERVATIONS[1:]


class Observer:
    """Each of the `KEYWORDS` is an attribute. `frame_space` is that of one frame, and `space` that of the stack."""

    def __init__(
        self,
        game: Game,
        obs_type: str = "vector",
        pixel_size: int = 84,
        grayscale: bool = False,
        channels_first: bool = False,
        palette: str = "default",
        max_tokens: int | None = None,
        frame_stack: int = 1,
    ) -> None:
        self.obs_type = _one_of("obs_type", obs_type, OBS_TYPES)
        self.pixel_size = whole_number("pixel_size", pixel_size, pixels.MIN_SIZE, pixels.MAX_SIZE)
        self.grayscale = true_or_false("grayscale", grayscale)
        self.channels_first = true_or_false("channels_first", channels_first)
        self.palette = _one_of("palette", palette, palettes.NAMES)
        self.max_tokens = None if max_tokens is None else whole_number("max_tokens", max_tokens, 1, MAX_TOKENS)
        self.frame_stack = whole_number("frame_stack", frame_stack, 1, MAX_FRAMES)
        self.named_axis = 0 if self.obs_type == "pixels" and self.channels_first else -1
        self._converter: Tokenizer | pixels.Painter | None = None
        self.frame_space, self.names = self._describe(game)
        self._shape, self._dtype = self.frame_space.shape, self.frame_space.dtype
        if self.frame_stack > 1:
            ages = [f"[-{age}]" if age else "" for age in reversed(range(self.frame_stack))]
            self.names = tuple(name + age for age in ages for name in self.names)

    @functools.cached_property
    def space(self) -> spaces.Box:
        """Its bounds may be hundreds of megabytes, so it waits until the env's limits have been checked."""
        depth = self.frame_stack
        return stacked_space(self.frame_space, depth, self.named_axis) if depth > 1 else self.frame_space

    def new(self, count: int) -> tuple[np.ndarray, Outputs]:
        """An array for so many frames, and the same as the entry takes it."""
        frames = np.empty((count, *self._shape), self._dtype)
        if self.obs_type == "vector":
            return frames, (frames, *_NO_FRAMES)
        return frames, (NO_FLOATS, frames_of(frames), *self.conversion())

    def conversion(self) -> tuple[int, np.ndarray]:
        """The address and the style of the converter that makes a frame from an entity table, if there is one."""
        if self._converter is None:
            return NO_OBSERVATIONS.converter, NO_OBSERVATIONS.style
        return address_of(self._converter.converter()), self._converter.style

    def frames(self, batch: Batch, indices: np.ndarray) -> np.ndarray:
        """What these slots show now, with no stack."""
        frames, out = self.new(len(indices))
        batch.observe(indices, out)
        return frames

    def bytes_a_slot(self) -> int:
        """Of one step's observation, and of the stack that is kept."""
        return self.frame_space.low.nbytes * (1 if self.frame_stack == 1 else 2 * self.frame_stack)

    def check_sb3_finds_channels(self, frame_stack: int) -> None:
        """Stable-Baselines3 takes the first of an image's shortest axes for its channels."""
        channels, side = frame_stack * (1 if self.grayscale else 3), self.pixel_size
        if self.obs_type == "pixels" and channels >= side + self.channels_first:
            raise ValueError(
                f"frame_stack={frame_stack} gives {channels} channels at pixel_size={side}, and Stable-Baselines3 "
                "would convolve the wrong axis: it takes an image's shortest axis for its channels. "
                f"Use a pixel_size above {channels}, or fewer frames{'' if self.grayscale else ', or grayscale=True'}"
            )

    def _describe(self, game: Game) -> tuple[spaces.Box, tuple[str, ...]]:
        if self.obs_type == "vector":
            names, least, most, _ = zip(*game.features, strict=True)
            return spaces.Box(np.array(least, np.float32), np.array(most, np.float32)), names
        if self.obs_type == "entities":
            lows, highs = (np.tile(ends, (game.rows, 1)) for ends in (scene.LOWS, scene.HIGHS))
            return spaces.Box(lows, highs), scene.COLUMNS
        if self.obs_type == "tokens":
            self._converter = Tokenizer(game.look, game.rows, self.max_tokens)
            return spaces.Box(-1, 1, self._converter.shape, np.float32), self._converter.names
        self._converter = pixels.Painter(game.look, self.pixel_size, self.grayscale, self.palette, self.channels_first)
        channels = ("gray",) if self.grayscale else ("red", "green", "blue")
        return spaces.Box(0, 255, self._converter.shape, np.uint8), channels


def _one_of(name: str, value: Any, known: tuple[str, ...]) -> str:
    if not isinstance(value, str) or value not in known:
        raise ValueError(unknown(name, value, known))
    return value
