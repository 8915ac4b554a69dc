"""The observation that a caller chose, of one type or of several: its space, its names, and how it is made."""

import functools
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from gymnasium import spaces

from raingym.checks import brief, is_sequence, true_or_false, unknown, whole_number
from raingym.engine.batch import Batch, Outputs
from raingym.engine.entry import NO_OBSERVATIONS
from raingym.envs.observations.dicts import for_each
from raingym.envs.observations.frame_stack import MAX_FRAMES, Stack, stacked_space
from raingym.envs.observations.frame_type import IMAGES, FrameType, Shaping
from raingym.envs.observations.frame_type import OBS_TYPES as OBS_TYPES
from raingym.games.game import Game
from raingym.render import palettes, pixels
from raingym.render.tokens import MAX_TOKENS

KEYWORDS = ("obs_type", *Shaping._fields, "frame_stack")


class Observer:
    """`keywords` holds the checked value of each of the `KEYWORDS`.

    For a tuple of types, `types`, `names`, stacks and observations are dicts by type. An observer `is_direct` if one
    call of the entry makes its frames whole, so that a step can write them. Any other observes after the step.
    """

    def __init__(
        self,
        game: Game,
        obs_type: Any = "vector",
        pixel_size: int = 84,
        grayscale: bool = False,
        channels_first: bool = False,
        palette: str = "default",
        max_tokens: int | None = None,
        shared_spaces: bool = False,
        frame_stack: int = 1,
    ) -> None:
        chosen = _obs_type(obs_type)
        shaping = Shaping(
            whole_number("pixel_size", pixel_size, pixels.MIN_SIZE, pixels.MAX_SIZE),
            true_or_false("grayscale", grayscale),
            true_or_false("channels_first", channels_first),
            _one_of("palette", palette, palettes.NAMES),
            None if max_tokens is None else whole_number("max_tokens", max_tokens, 1, MAX_TOKENS),
            true_or_false("shared_spaces", shared_spaces),
        )
        self.depth = whole_number("frame_stack", frame_stack, 1, MAX_FRAMES)
        self.keywords: dict[str, Any] = {"obs_type": chosen, **shaping._asdict(), "frame_stack": self.depth}
        listed = [chosen] if isinstance(chosen, str) else sorted(chosen)  # as Gymnasium sorts the keys of a Dict
        self.by_name = {name: FrameType(game, name, shaping) for name in listed}
        types: Any = self.by_name[chosen] if isinstance(chosen, str) else self.by_name
        self.types, self.is_direct = types, isinstance(chosen, str) and not types.is_padded
        # For so many games, the frames that a step writes, and the same as the entry takes them.
        self.new: Callable[[int], tuple[Any, Outputs]] = self.types.new if self.is_direct else _no_frames
        self.names = self.names_with()

    def names_with(self, **others: Sequence[str]) -> Any:
        """The names along each type's named axis. `others` stand in for those of one frame of some types."""
        ages = [f"[-{age}]" if age else "" for age in reversed(range(self.depth))]
        return for_each(
            lambda each: tuple(name + age for age in ages for name in others.get(each.name, each.names)), self.types
        )

    @functools.cached_property
    def space(self) -> Any:
        """Its bounds may be hundreds of megabytes, so it waits until the env's limits have been checked."""
        return spaces.Dict(self._boxes) if isinstance(self._boxes, dict) else self._boxes

    def empty(self, count: int) -> Any:
        """Room for so many observations of the `space`."""
        return for_each(lambda box: np.empty((count, *box.shape), box.dtype), self._boxes)

    def new_stack(self, count: int) -> Any:
        """A `Stack`, or a dict of them. None if frames are not stacked."""
        if self.depth == 1:
            return None
        return for_each(lambda each: Stack(each.space, count, self.depth, each.named_axis), self.types)

    def write(self, frames: Any, observe: Callable[[Outputs], None]) -> None:
        """Fill frames of every type, given a function that has the entry observe the games."""
        for_each(lambda each, part: each.write(part, observe), self.types, frames)

    def observed(self, count: int, observe: Callable[[Outputs], None]) -> Any:
        """What `write` gives, in new arrays."""
        if self.is_direct:
            frames, out = self.new(count)
            observe(out)
        else:
            frames = for_each(lambda each: np.empty((count, *each.space.shape), each.space.dtype), self.types)
            self.write(frames, observe)
        return frames

    def frames(self, batch: Batch, indices: np.ndarray) -> Any:
        """What these slots show now, with no stack."""
        return self.observed(len(indices), functools.partial(batch.observe, indices))

    def bytes_a_slot(self) -> int:
        """Of one step's observation, and of the stack that is kept."""
        return sum(each.space.low.nbytes for each in self.by_name.values()) * (1 if self.depth == 1 else 2 * self.depth)

    def check_sb3_finds_channels(self, frame_stack: int) -> None:
        """Stable-Baselines3 takes the first of an image's shortest axes for its channels."""
        side = self.keywords["pixel_size"]
        for image in (self.by_name[name] for name in IMAGES if name in self.by_name):
            if (channels := frame_stack * len(image.names)) >= side + self.keywords["channels_first"]:
                raise ValueError(
                    f"frame_stack={frame_stack} gives {channels} channels at pixel_size={side}, and Stable-Baselines3 "
                    "would convolve the wrong axis: it takes an image's shortest axis for its channels. Use a "
                    f"pixel_size above {channels}, or fewer frames{', or grayscale=True' * ('red' in image.names)}"
                )

    @functools.cached_property
    def _boxes(self) -> Any:
        if self.depth == 1:
            return for_each(lambda each: each.space, self.types)
        return for_each(lambda each: stacked_space(each.space, self.depth, each.named_axis), self.types)


def _no_frames(count: int) -> tuple[None, Outputs]:
    return None, NO_OBSERVATIONS


def _obs_type(given: Any) -> str | tuple[str, ...]:
    if not is_sequence(given):
        return _one_of("obs_type", given, OBS_TYPES)
    names = tuple(_one_of("obs_type", name, OBS_TYPES) for name in given)
    if not names or len(set(names)) < len(names):
        raise ValueError(f"A tuple for obs_type must name one or more types, and each only once, not {brief(given)}")
    return names


def _one_of(name: str, value: Any, known: tuple[str, ...]) -> str:
    if not isinstance(value, str) or value not in known:
        raise ValueError(unknown(name, value, known))
    return str(value)
