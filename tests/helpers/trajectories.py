"""Checksums of fixed play, which pin each released id. They are in three JSON files in samples/.

Run this file to add the checksums of a new id. It never changes one that is stored.
"""

import hashlib
import json
from pathlib import Path

import gymnasium as gym
import numpy as np

import raingym_agents
from raingym import games
from raingym.game_checker.play import extremes as extremes_of
from raingym.render import palettes

PINS = Path(__file__).parents[1] / "samples" / "trajectories.json"
KEYWORD_PINS = PINS.with_name("keywords.json")
SHARED_PINS = PINS.with_name("shared_spaces.json")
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


def description_of(envs):
    space = envs.single_observation_space
    names = json.dumps([space.shape, envs.observation_names, envs.action_names])
    return space.low.tobytes() + space.high.tobytes() + names.encode()


def scripted_checksum(env_id, each_slot, **keywords):
    """Spaces and play across several episodes, with one slot for each dict of settings."""
    envs, digest = gym.make_vec(env_id, len(each_slot), frameskip=FRAMESKIP, **keywords), hashlib.sha256()
    for slot, settings in enumerate(each_slot):
        envs.configure(slot, **settings)
    digest.update(description_of(envs))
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


def keyword_checksums(env_id, ranges):
    """Those of tokens, of each set of palettes, and of settings drawn from these ranges."""
    cases = {
        "tokens": {"obs_type": "tokens"},
        "nearest tokens": {"obs_type": "tokens", "max_tokens": 4},
        "train palette": {"obs_type": "pixels", "pixel_size": 32, "palette": "train"},
        "held_out palette": {"obs_type": "pixels", "pixel_size": 32, "palette": "held_out", "grayscale": True},
        "randomize": {"obs_type": "entities", "randomize": ranges},
    }
    found = {name: scripted_checksum(env_id, [{}] * 2, max_episode_steps=40, **case) for name, case in cases.items()}
    every_colour = b"".join(palettes.colours(games.load(env_id).look, name).tobytes() for name in palettes.NAMES)
    return found | {"colours": hashlib.sha256(every_colour).hexdigest()[:32]}


def shared_checksums(env_id):
    """Those of segmentation, and of the shared spaces with both types of action."""
    cases = {
        "segmentation": {"obs_type": "segmentation", "pixel_size": 32},
        "shared tokens": {"obs_type": "tokens", "shared_spaces": True},
        "shared vector continuous": {"shared_spaces": True, "continuous": True},
    }
    return {name: scripted_checksum(env_id, [{}] * 2, max_episode_steps=40, **case) for name, case in cases.items()}


def widest_ranges(env_id):
    """Every setting that can vary alone, over its whole range."""
    offered = games.load(env_id).settings
    paired = {name for name, each in offered.items() if each.at_most} | {each.at_most for each in offered.values()}
    free = {name: each for name, each in offered.items() if name not in paired and each.dtype.kind != "b"}
    return {name: (each.low, each.high) for name, each in free.items()}


def all_checksums(env_id):
    first = checksums(env_id, stored()[env_id]["extremes"])
    return first | keyword_checksums(env_id, stored(KEYWORD_PINS)[env_id]["ranges"]) | shared_checksums(env_id)


def pinned_checksums(env_id):
    return stored()[env_id]["checksums"] | stored(KEYWORD_PINS)[env_id]["checksums"] | stored(SHARED_PINS)[env_id]


def extreme_settings(env_id):
    return list(extremes_of(games.load(env_id)))


def stored(path=PINS):
    return json.loads(path.read_bytes()) if path.exists() else {}


def pin_new_ids():
    pins, keyword_pins, shared_pins = stored(), stored(KEYWORD_PINS), stored(SHARED_PINS)
    for env_id in games.IDS:
        if env_id not in pins:
            extremes = extreme_settings(env_id)
            defaults = gym.make(env_id).unwrapped.settings
            pins[env_id] = {"checksums": checksums(env_id, extremes), "defaults": defaults, "extremes": extremes}
            print(f"Pinned {env_id}")
        if env_id not in keyword_pins:
            ranges = {name: ends for name, ends in widest_ranges(env_id).items() if name != "frameskip"}
            keyword_pins[env_id] = {"checksums": keyword_checksums(env_id, ranges), "ranges": ranges}
        if env_id not in shared_pins:
            shared_pins[env_id] = shared_checksums(env_id)
    for path, contents in ((PINS, pins), (KEYWORD_PINS, keyword_pins), (SHARED_PINS, shared_pins)):
        path.write_text(json.dumps(contents, indent=1) + "\n", encoding="utf-8")


if __name__ == "__main__":
    pin_new_ids()
