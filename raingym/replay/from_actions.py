"""Replays of episodes whose actions are known, made by playing them all again in one batch."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from raingym.envs.core import Core
from raingym.replay import checksum
from raingym.replay.replay import Outcome, Replay, with_outcome

Start = tuple[int, dict[str, Any]]  # an episode's seed, and all of its settings


def replays_from(
    env_id: str, continuous: bool, starts: Sequence[Start], actions: Sequence[np.ndarray], **facts: Any
) -> list[Replay]:
    """`actions` are each episode's, as the game's own. `facts` are the replays' `player` and `made_with`."""
    lengths = np.array([len(each) for each in actions])
    by_step = np.zeros((lengths.max(), len(actions), *actions[0].shape[1:]), actions[0].dtype)
    for slot, own in enumerate(actions):
        by_step[: len(own), slot] = own
    replays: dict[int, Replay] = {}
    core = Core(env_id, len(starts), continuous=continuous)
    core.configure(None, {name: [each[name] for _, each in starts] for name in starts[0][1]}, each_slot=True)
    core.reset(playing := core.everyone, None, {"episode_seed": [seed for seed, _ in starts]})
    digests = [checksum.chained(checksum.START, link) for link in checksum.links(core.batch.tables(playing))]
    for step, chosen in enumerate(by_step, 1):
        _, rewards, terminated, *_ = core.step(chosen)
        links = checksum.links(core.batch.tables(playing), rewards[playing], terminated[playing])
        for slot, link in zip(playing.tolist(), links, strict=True):
            digests[slot] = checksum.chained(digests[slot], link)
        for slot in (lengths == step).nonzero()[0].tolist():
            playing, end = playing[playing != slot], core.standing(slot)
            outcome = Outcome(end, end.frames, checksum.as_text(digests[slot]))
            replays[slot] = with_outcome(outcome, id=env_id, continuous=continuous, actions=actions[slot], **facts)
    return [replays[slot] for slot in range(len(starts))]
