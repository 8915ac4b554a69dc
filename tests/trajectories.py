"""Checksums of fixed play, which pin each released id. They are stored in samples/trajectories.json.

Run this file to add the checksums of a new id. It never changes one that is stored.
"""

import hashlib
import json
from pathlib import Path

import gymnasium as gym
import numpy as np

import raingym_agents
from raingym import games
from raingym.contract import extremes as extremes_of

PINS = Path(__file__).with_name("samples") / "trajectories.json"
OBS_TYPES = ("vector", "entities", "pixels")
INFO = ("score", "episode_seed", "is_success")
SLOTS, STEPS, FRAMESKIP = 4, 200, 40
EXPERT_SLOTS, EXPERT_STEPS = 2, 6000


def scripted_actions(envs, steps):
    """Actions from a hash, since NumPy does not promise that its generators never change."""
    space = envs.single_action_space
    shape = (steps, envs.num_envs, *space.shape)
    noise = np.frombuffer(hashlib.shake_128(b"raingym").digest(4 * int(np.prod(shape))), "<u4").reshape(shape)
    if isinstance(space, gym.spaces.Discrete):
        return noise % space.n * (noise >> 31)  # half are 0, so that games of one click also wait
    return (noise % 2049).astype(np.float32) / 1024 - 1


def absorb(digest, results):
    *arrays, info = results
    for array in (*arrays, *(info[name] for name in INFO)):
        digest.update(array.astype(array.dtype.newbyteorder("<")).tobytes())


def scripted_checksum(env_id, each_slot, **keywords):
    """Spaces and play across several episodes, with one slot for each dict of settings."""
    envs, digest = gym.make_vec(env_id, len(each_slot), frameskip=FRAMESKIP, **keywords), hashlib.sha256()
    for slot, settings in enumerate(each_slot):
        envs.configure(slot, **settings)
    space = envs.single_observation_space
    digest.update(space.low.tobytes() + space.high.tobytes())
    digest.update(json.dumps([space.shape, envs.observation_names, envs.action_names]).encode())
    absorb(digest, envs.reset(seed=1))
    for actions in scripted_actions(envs, STEPS):
        absorb(digest, envs.step(actions))
    return digest.hexdigest()[:32]


def expert_checksum(env_id):
    """Whole episodes at the defaults. The expert anchors the scores, and it reaches the rules of late levels."""
    agent, digest = raingym_agents.make("expert", env_id), hashlib.sha256()
    envs = gym.make_vec(env_id, EXPERT_SLOTS, obs_type=agent.obs_type, continuous=agent.continuous)
    results, ended = envs.reset(seed=1), np.zeros(EXPERT_SLOTS, bool)
    state = starting = ending = None
    for _ in range(EXPERT_STEPS):
        actions, state = agent.predict(results[0], state, starting, deterministic=True)
        starting = ending  # the step after an ending is a reset
        results = envs.step(actions)
        absorb(digest, results)
        ending = results[2]
        ended |= ending
        if ended.all():
            break
    return digest.hexdigest()[:32]


def checksums(env_id, extremes):
    """Every checksum of one id, by name."""
    found = {}
    usual = [{}] * (SLOTS - 1) + [{"repeat_action_probability": 0.25}]
    for continuous in (False, True) if games.load(env_id).axes else (False,):
        for obs_type in OBS_TYPES:
            name = f"{obs_type} {'continuous' if continuous else 'discrete'}"
            found[name] = scripted_checksum(env_id, usual, obs_type=obs_type, continuous=continuous)
    found["small gray pixels"] = scripted_checksum(env_id, usual, obs_type="pixels", pixel_size=42, grayscale=True)
    for obs_type in OBS_TYPES[:2]:
        found[f"{obs_type} extremes"] = scripted_checksum(env_id, extremes, obs_type=obs_type)
    return found | {"expert": expert_checksum(env_id)}


def extreme_settings(env_id):
    return list(extremes_of(games.load(env_id)))


def stored():
    return json.loads(PINS.read_text()) if PINS.exists() else {}


def pin_new_ids():
    pins = stored()
    for env_id in games.IDS:
        if env_id not in pins:
            extremes = extreme_settings(env_id)
            defaults = gym.make(env_id).unwrapped.settings
            pins[env_id] = {"checksums": checksums(env_id, extremes), "defaults": defaults, "extremes": extremes}
            print(f"Pinned {env_id}")
    PINS.write_text(json.dumps(pins, indent=1) + "\n")


if __name__ == "__main__":
    pin_new_ids()
