"""The last few observations of each slot, side by side, as Stable-Baselines3's `VecFrameStack` gives them."""

import functools

import numpy as np
from gymnasium import spaces

from raingym.envs.pickling import Picklable

MAX_FRAMES = 64


def stacked_space(space: spaces.Box, depth: int, axis: int) -> spaces.Box:
    """Frames from before the episode began are 0, so the bounds take that in."""
    ends = np.minimum(space.low, 0), np.maximum(space.high, 0)
    low, high = (np.concatenate([end] * depth, axis) for end in ends)
    return spaces.Box(low, high, dtype=space.low.dtype.type)


class Stack(Picklable):
    """The oldest frame comes first. `axis` is the first or the last of a frame."""

    def __init__(self, frame: spaces.Box, size: int, depth: int, axis: int) -> None:
        self.frames = np.zeros((size, *stacked_space(frame, depth, axis).shape), frame.dtype)
        self._one_frame = frame.shape
        # The run of one frame's bytes that stays together, which NumPy then moves as one item.
        run = frame.low.nbytes if axis == 0 else frame.shape[-1] * frame.low.itemsize
        self._depth, self._run = depth, np.dtype(np.uint8 if run == 1 else (np.void, run))

    @functools.cached_property
    def incoming(self) -> np.ndarray:
        """Where each slot's next frame is written, before `push`."""
        return np.empty((len(self.frames), *self._one_frame), self.frames.dtype)

    def push(self) -> None:
        """Add each slot's incoming frame. One move shifts them all, and its spill into a neighbour is written over."""
        earlier, later, last, incoming = self._views
        earlier[:] = later
        last[...] = incoming

    def push_and_copy(self, stacked: np.ndarray) -> None:
        self.push()
        stacked[...] = self.frames

    def clear(self, slots: np.ndarray) -> None:
        self.frames[slots] = 0

    def restart(self, slots: np.ndarray, first: np.ndarray) -> None:
        self.clear(slots)
        if len(slots):
            self._runs(self.frames)[slots, self._depth - 1 :: self._depth] = self._runs(first)

    @functools.cached_property
    def _views(self) -> tuple[memoryview, memoryview, np.ndarray, np.ndarray]:
        """All the bytes but the last run, all but the first, each slot's newest frame, and its incoming one."""
        runs, size = self._runs(self.frames).reshape(-1), self._run.itemsize
        data, newest = runs.view(np.uint8).data, runs[self._depth - 1 :: self._depth]
        return data[:-size], data[size:], newest, self._runs(self.incoming).reshape(-1)

    def _runs(self, frames: np.ndarray) -> np.ndarray:
        return frames.reshape(len(frames), -1).view(self._run)
