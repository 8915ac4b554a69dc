"""Any sequence or mapping serves as a list or a dict, and a refusal comes before anything large is allocated."""

import tracemalloc
from collections.abc import Mapping, Sequence

import gymnasium as gym
import numpy as np
import pytest

import raingym
import raingym_agents
from helpers.envs import assert_same

ID, STORY = "Raindrop-v0", "RaindropStory-v0"
SHORT = {"duration": 40}


class Listed(Sequence):
    """As strict as OmegaConf's list, which takes only Python's own ints as indices."""

    def __init__(self, items):
        self._items = items

    def __len__(self):
        return len(self._items)

    def __getitem__(self, index):
        assert type(index) is int
        return self._items[index]


class Keyed(Mapping):
    def __init__(self, items):
        self._items = items

    def __len__(self):
        return len(self._items)

    def __iter__(self):
        return iter(self._items)

    def __getitem__(self, key):
        return self._items[key]


def as_config(value):
    if isinstance(value, dict):
        return Keyed({key: as_config(each) for key, each in value.items()})
    return Listed([as_config(each) for each in value]) if isinstance(value, list) else value


def vector_env(given, _):
    envs = gym.make_vec(ID, 2, seed_range=given([0, 200]), randomize=given({"gravity": [0.02, 0.08]}))
    envs.configure(given([1, 0]), thrust=given([0.3, 0.4]), seed_range=given([[0, 5], None]))
    seen = [envs.reset(seed=given([1, 2])), envs.step(given([0, 2])), envs.episode_settings(given([False, True]))]
    seen.append(envs.set_state(given(list(envs.get_state(given([1, 0])))), indices=given([0, 1])))
    seen.append(envs.reset(options=given({"episode_seed": [3, 4], "reset_mask": [True, False]})))
    single = gym.make(ID, seed_range=given([0, 200]))
    return [*seen, *(spec.to_json() for spec in (envs.get_attr("spec")[0], envs.spec, single.spec))]


def sb3_env(given, _):
    venv = raingym.make_sb3_env(STORY, 2, seed=0)
    venv.set_options(given({"upgrades": {"size": 2}}))
    first = venv.reset()
    venv.set_options(given([{"money": 1}, {"money": 2}]))
    return [first, venv.reset(), venv.get_attr("settings", given([1]))]


def simulator(given, _):
    sim = raingym.Simulator(ID)
    states = sim.reseed(sim.reset(given([1, 2]))[0], given([3, 4]))
    return [*sim.rollout(states, given([[0, 1], [2, 2]])), sim.pack(given(list(sim.unpack(states))))]


def recording(given, folder):
    with raingym.RecordReplay(gym.make(STORY), folder) as env:
        env.reset(seed=0, options=given({"upgrades": {"size": 2}}))
        env.step(0)
    return [env.paths[0].read_bytes()]


def scoring(given, _):
    keywords = {"seeds": [1, 2], "anchors": [0, 10], "randomize": {"thrust": [0.3, 0.4]}, **SHORT}
    report = raingym.evaluate(raingym_agents.make("greedy", ID), ID, **given(keywords)).to_dict()
    results = raingym.Results()
    results.add("mine", given(report), curve=given([[0, 1], [5, 2]]))
    return [repr(raingym.Results.from_runs(given(results.runs)).runs)]


@pytest.mark.parametrize(
    "use", [vector_env, pytest.param(sb3_env, marks=pytest.mark.needs("train")), simulator, recording, scoring]
)
def test_any_sequence_or_mapping_serves_as_a_list_or_a_dict(use, tmp_path):
    assert_same(use(as_config, tmp_path / "config"), use(lambda value: value, tmp_path / "plain"))


@pytest.mark.parametrize("text", ["12", b"12"])
def test_text_is_no_list(text):
    with pytest.raises(ValueError, match="seed must be a whole number"):
        gym.make_vec(ID, 2).reset(seed=text)


HUGE, DEEP = range(10**8), {"obs_type": "pixels", "pixel_size": 640, "frame_stack": 64}
TOO_LARGE = {
    "slots": lambda envs: gym.make_vec(ID, 100, **DEEP),
    "threads": lambda envs: gym.make_vec(ID, 1, num_threads=1000, **DEEP),
    "setting": lambda envs: gym.make(ID, gravity=1000, **DEEP),
    "indices": lambda envs: envs.get_state(HUGE),
    "actions": lambda envs: envs.step(HUGE),
    "seeds": lambda envs: envs.reset(seed=HUGE),
    "values": lambda envs: envs.configure(seed_range=np.broadcast_to(1, (len(HUGE), 2))),
    "states": lambda envs: envs.set_state([envs.get_state()] * 4000),
    "anchors": lambda envs: raingym.evaluate(len, ID, anchors=HUGE),
    "rows": lambda envs: raingym.Simulator(ID).reset(HUGE),
    "packing": lambda envs: raingym.Simulator(ID).pack([envs.get_state()] * 20_000),
}


@pytest.mark.parametrize("use", TOO_LARGE.values(), ids=list(TOO_LARGE))
def test_a_refusal_comes_before_anything_large_is_allocated(use):
    envs = gym.make_vec(ID, 64)
    envs.reset()
    tracemalloc.start()
    try:
        with pytest.raises(ValueError, match=r"must|limit|does not fit"):
            use(envs)
        assert tracemalloc.get_traced_memory()[1] < 2**25
    finally:
        tracemalloc.stop()
