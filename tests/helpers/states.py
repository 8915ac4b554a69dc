"""What the state and replay tests share."""

import hashlib
import struct
import zlib

import gymnasium as gym
import numpy as np

from helpers.envs import random_actions
from raingym import games

STICKY = {"repeat_action_probability": 0.5}
ODD_VALUES = (None, -1, 2**70, 1.5, "", "é\n", [], [[1]], {"é": {}}, [{}])  # for any field of a JSON header


def under_way(env_id, seed=3, **keywords):
    """An env a few steps into an episode, with a move in force and any click still in hand."""
    env = gym.make(env_id, **keywords)
    env.reset(seed=seed)
    action = 0 if games.load(env_id).actions[-1].x and games.load(env_id).actions[-1].button else 2
    for _ in range(5):
        env.step(np.full(env.action_space.shape, -0.5, np.float32) if keywords.get("continuous") else action)
    return env


def future(env, steps=60, seed=0):
    """What an env returns for some random steps, or until its episode ends."""
    results = []
    for action in random_actions(env.action_space, steps, 1, seed)[:, 0]:
        results.append(env.step(action))
        if results[-1][2] or results[-1][3]:
            break
    return results


def streams(env):
    """The states of each slot's two random streams."""
    return env.unwrapped.core.batch.games[["rng", "sticky_rng"]].tolist()


def envelope(kind, header, packed, body_size, version=1):
    """A file with valid checksums around anything at all, written from the format's description."""
    front = f"raingym {kind} {version}\n".encode() + struct.pack("<QQQ", len(header), len(packed), body_size)
    data = front + struct.pack("<I", zlib.crc32(front)) + header + packed
    return data + hashlib.sha256(data).digest()


def run_command(*words):
    """Run `raingym` in this process, and return its exit status."""
    import raingym_cli

    try:
        raingym_cli.main([str(word) for word in words])
    except SystemExit as end:
        return end.code
    return 0
