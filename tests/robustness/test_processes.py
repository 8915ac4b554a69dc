"""raingym is a good guest in a process: light to import, and safe among threads, forks and other libraries."""

import random
from concurrent.futures import ThreadPoolExecutor

import gymnasium as gym
import numpy as np
import pytest

import raingym
import raingym_agents
from helpers.envs import assert_same, play, run_python


def test_importing_it_loads_no_heavy_library_and_nor_does_stepping_once_compiled():
    code = """
        import sys, gymnasium, raingym, raingym_agents

        def heavy():
            return [name for name in ("numba", "pygame", "torch") if name in sys.modules]

        print(heavy())
        env = gymnasium.make("Raindrop-v0", obs_type="pixels", render_mode="rgb_array")
        env.reset()
        env.step(0)
        print(heavy())
    """
    gym.make("Raindrop-v0", obs_type="pixels").reset()
    assert run_python(code).splitlines() == ["[]", "[]"]


@pytest.mark.needs("fork")
def test_a_fork_carries_on_from_a_threaded_batch():
    code = """
        import multiprocessing, gymnasium, numpy as np, raingym.engine.threads

        def carry_on(_=None):
            return [envs.step(np.full(64, 2))[0].tobytes() for _ in range(5)]

        def in_child(_):
            results = carry_on()
            envs.close()
            return results

        raingym.engine.threads.WORTH_A_THREAD = 1e-12
        envs = gymnasium.make_vec("Flood-v0", 64, num_threads=3)
        envs.reset(seed=0)
        carry_on()
        assert envs.core.batch.threads._pool
        with multiprocessing.get_context("fork").Pool(1) as pool:
            print(pool.apply_async(in_child, [0]).get(timeout=120) == carry_on())
    """
    assert run_python(code) == "True"


def test_two_threads_on_separate_envs_get_what_each_would_alone():
    def job(case):
        return play(gym.make_vec(case[0], 16, obs_type=case[1]), 40)

    cases = [(env_id, obs_type) for env_id in raingym.IDS for obs_type in ("vector", "pixels") for _ in range(2)]
    with ThreadPoolExecutor(2) as pool:
        for case, results in zip(cases, pool.map(job, cases), strict=True):
            assert_same(results, job(case))


def test_global_random_generators_are_left_alone(env_id):
    before = np.random.get_state(), random.getstate()
    env = gym.make(env_id, repeat_action_probability=0.5, render_mode="rgb_array")
    env.reset()
    env.step(env.action_space.sample())
    env.render()
    raingym.evaluate(raingym_agents.make("random", env_id), env_id, episodes=2)
    assert_same((np.random.get_state(), random.getstate()), before)


def test_several_envs_render_at_once_and_outlive_each_other():
    def start(env_id):
        env = gym.make(env_id, render_mode="rgb_array")
        env.reset(seed=0)
        return env

    alone = [start(env_id).render() for env_id in raingym.IDS]
    envs = [start(env_id) for env_id in raingym.IDS]
    with ThreadPoolExecutor(4) as pool:
        assert_same(list(pool.map(lambda env: env.render(), envs)), alone)
    for env, picture in zip(envs, alone, strict=True):
        assert_same(env.render(), picture)
        env.close()


def test_pictures_need_no_display_and_no_audio_device():
    code = """
        import gymnasium, raingym

        env = gymnasium.make("Raindrop-v0", render_mode="rgb_array")
        env.reset()
        picture = env.render()
        import pygame

        print(picture.shape, picture.any(), pygame.display.get_init(), pygame.mixer.get_init())
    """
    bare = dict.fromkeys(["DISPLAY", "WAYLAND_DISPLAY", "SDL_VIDEODRIVER", "SDL_AUDIODRIVER"])
    assert run_python(code, **bare).splitlines()[-1] == "(640, 640, 3) True False None"


@pytest.mark.needs("linux")
def test_absurd_sizes_are_refused_with_their_limit_under_a_memory_cap(tmp_path):
    code = """
        import resource, sys, gymnasium as gym, raingym, raingym_agents

        agent = raingym_agents.make("random", "Flood-v0")
        with open(sys.argv[1], "wb") as file:
            file.truncate(2**36)
        cap = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize() + 2**29
        resource.setrlimit(resource.RLIMIT_AS, (cap, cap))
        for attempt in (
            lambda: gym.make_vec("Flood-v0", 10**9),
            lambda: gym.make_vec("Flood-v0", 10**5, obs_type="pixels", pixel_size=640),
            lambda: gym.make_vec("Flood-v0", 10**6, obs_type="pixels", pixel_size=48, grayscale=True),
            lambda: gym.make_vec("Flood-v0", 10**6, obs_type="entities"),
            lambda: gym.make_vec("Flood-v0", 2, num_threads=10**6),
            lambda: gym.make("Flood-v0", obs_type="pixels", pixel_size=10**6),
            lambda: gym.make("Flood-v0", frameskip=10**12),
            lambda: gym.make_vec("Flood-v0", 2).reset(seed=range(10**12)),
            lambda: raingym.evaluate(agent, "Flood-v0", episodes=10**12),
            lambda: raingym.evaluate(agent, "Flood-v0", seeds=range(10**12)),
            lambda: raingym.State.load(sys.argv[1]),
            lambda: raingym.Replay.load(sys.argv[1]),
        ):
            try:
                sys.exit(f"Accepted: {attempt()}")
            except ValueError as problem:
                print(problem)
    """
    messages = run_python(code, tmp_path / "huge.zip").splitlines()
    assert len(messages) == code.count("lambda")
    for message in messages:
        assert any(words in message for words in ("limit", "from 1 to", "from 16 to", "at most", "of the 2 slots"))
