"""The observation that a caller chose, of one type or of several: its space, its names, and how it is made."""

import functools
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from gymnasium import spaces

from raingym.checks import brief, is_sequence, one_of, true_or_false, whole_number
from raingym.engine.batch import Batch, Outputs
from raingym.engine.entry import NO_OBSERVATIONS
from raingym.envs.observations.dicts import Observations, for_each
from raingym.envs.observations.frame_stack import MAX_FRAMES, Stack, stacked_space
from raingym.envs.observations.frame_type import IMAGES, FrameType, View
from raingym.envs.observations.frame_type import OBS_TYPES as OBS_TYPES
from raingym.games.game import Game
from raingym.render import palettes, pixels
from raingym.render.tokens import MAX_TOKENS

KEYWORDS = View._fields
DEFAULTS = View._field_defaults


class Observer:
    """`keywords` holds the checked value of each of the `KEYWORDS`.

    For a tuple of types, `types`, `names`, stacks and observations are dicts by type. An observer `is_direct` if one
    call of the entry makes its frames whole, so that a step can write them. Any other observes after the step.
    """

    def __init__(self, game: Game, **keywords: Any) -> None:
        self.view = view = _checked(View(**keywords))
        self.keywords, self._depth, chosen = view._asdict(), view.frame_stack, view.obs_type
        listed = [chosen] if isinstance(chosen, str) else sorted(chosen)  # as Gymnasium sorts the keys of a Dict
        self.by_name = {name: FrameType(game, name, view) for name in listed}
        types: Any = self.by_name[chosen] if isinstance(chosen, str) else self.by_name
        self.types, self.is_direct = types, isinstance(chosen, str) and not types.is_padded
        # For so many games, the frames that a step writes, and the same as the entry takes them.
        self.new: Callable[[int], tuple[Observations, Outputs]] = self.types.new if self.is_direct else _no_frames
        self.names = self.names_with()

    def names_with(self, **others: Sequence[str]) -> Any:
        """The names along each type's named axis. `others` stand in for those of one frame of some types."""
        ages = [f"[-{age}]" if age else "" for age in reversed(range(self._depth))]
        return for_each(
            lambda each: tuple(name + age for age in ages for name in others.get(each.name, each.names)), self.types
        )

    @functools.cached_property
    def space(self) -> Any:
        """Its bounds may be hundreds of megabytes, so it waits until the env's limits have been checked."""
        return spaces.Dict(self._boxes) if isinstance(self._boxes, dict) else self._boxes

    def empty_frames(self, count: int) -> Observations:
        """Room for so many observations with no stack."""
        return for_each(lambda each: np.empty((count, *each.space.shape), each.space.dtype), self.types)

    def empty(self, count: int) -> Observations:
        """Room for so many observations of the `space`."""
        return for_each(lambda box: np.empty((count, *box.shape), box.dtype), self._boxes)

    def new_stack(self, count: int) -> Any:
        """A `Stack`, or a dict of them. None if frames are not stacked."""
        if self._depth == 1:
            return None
        return for_each(lambda each: Stack(each.space, count, self._depth, each.named_axis), self.types)

    def write(self, frames: Observations, observe: Callable[[Outputs], None]) -> None:
        """Fill frames of every type, given a function that has the entry observe the games."""
        for_each(lambda each, part: each.write(part, observe), self.types, frames)

    def observed(self, count: int, observe: Callable[[Outputs], None]) -> Observations:
        """What `write` gives, in new arrays."""
        if self.is_direct:
            frames, out = self.new(count)
            observe(out)
        else:
            frames = self.empty_frames(count)
            self.write(frames, observe)
        return frames

    def frames(self, batch: Batch, indices: np.ndarray) -> Observations:
        """What these slots show now, with no stack."""
        return self.observed(len(indices), functools.partial(batch.observe, indices))

    def bytes_a_slot(self) -> int:
        """Of one step's observation, and of the stack that is kept."""
        frame = sum(each.space.low.nbytes for each in self.by_name.values())
        return frame if self._depth == 1 else 2 * self._depth * frame

    def check_sb3_finds_channels(self, frame_stack: int) -> None:
        """Stable-Baselines3 takes the first of an image's shortest axes for its channels."""
        side = self.view.pixel_size
        for image in (self.by_name[name] for name in IMAGES if name in self.by_name):
            if (channels := frame_stack * len(image.names)) >= side + self.view.channels_first:
                gray = ", or grayscale=True" if "red" in image.names else ""
                raise ValueError(
                    f"frame_stack={frame_stack} gives {channels} channels at pixel_size={side}, and Stable-Baselines3 "
                    "would convolve the wrong axis: it takes an image's shortest axis for its channels. Use a "
                    f"pixel_size above {channels}, or fewer frames{gray}"
                )

    @functools.cached_property
    def _boxes(self) -> Any:
        if self._depth == 1:
            return for_each(lambda each: each.space, self.types)
        return for_each(lambda each: stacked_space(each.space, self._depth, each.named_axis), self.types)


def _no_frames(count: int) -> tuple[None, Outputs]:
    return None, NO_OBSERVATIONS


def _checked(given: View) -> View:
    return View(
        _obs_type(given.obs_type),
        whole_number("pixel_size", given.pixel_size, pixels.MIN_SIZE, pixels.MAX_SIZE),
        true_or_false("grayscale", given.grayscale),
        true_or_false("channels_first", given.channels_first),
        one_of("palette", given.palette, palettes.NAMES),
        None if given.max_tokens is None else whole_number("max_tokens", given.max_tokens, 1, MAX_TOKENS),
        true_or_false("shared_spaces", given.shared_spaces),
        whole_number("frame_stack", given.frame_stack, 1, MAX_FRAMES),
    )


def _obs_type(given: Any) -> str | tuple[str, ...]:
    if not is_sequence(given):
        return one_of("obs_type", given, OBS_TYPES)
    names = tuple(one_of("obs_type", name, OBS_TYPES) for name in given)
    if not names or len(set(names)) < len(names):
        raise ValueError(f"A tuple for obs_type must name one or more types, and each only once, not {brief(given)}")
    return names
