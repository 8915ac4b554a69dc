"""What a release promises for good: each id's trajectories, and the public names."""

import importlib.util
import json
import re

import gymnasium as gym
import pytest

import raingym
import raingym_agents
from helpers import trajectories
from helpers.envs import ROOT, run_python
from raingym_cli import COMMANDS

ADVICE = "A released id never changes: give new rules a new id, and pin it with tests/helpers/trajectories.py"


def test_every_id_is_pinned_and_none_has_gone():
    assert set(trajectories.stored()) == set(raingym.IDS), ADVICE


def test_defaults_and_trajectories_are_as_pinned(env_id):
    pin = trajectories.stored()[env_id]
    assert gym.make(env_id).unwrapped.settings.items() >= pin["defaults"].items(), ADVICE
    assert trajectories.all_checksums(env_id) == trajectories.pinned_checksums(env_id), ADVICE


@pytest.mark.own_kernels
def test_they_hold_when_compiled_for_a_generic_cpu():
    code = """
        import json
        from helpers import trajectories
        from numba.core.registry import cpu_target

        print(cpu_target.target_context.codegen().magic_tuple()[1:])
        print(json.dumps({name: trajectories.all_checksums(name) for name in trajectories.stored()}))
    """
    target, found = run_python(code, cwd=ROOT / "tests", NUMBA_CPU_NAME="generic", NUMBA_CPU_FEATURES=None).splitlines()
    assert target == "('generic', '')"
    assert json.loads(found) == {name: trajectories.pinned_checksums(name) for name in trajectories.stored()}


def test_the_public_names():
    assert set(raingym.__all__) == {
        *("SUITES", "VALIDATION_SEEDS", "Results", "Simulator"),
        *("IDS", "TEST_SEEDS", "FormatError", "RecordReplay", "Replay", "Report", "State"),
        *("evaluate", "make_dataset", "make_mixed", "make_sb3_env", "record", "show"),
        *("register", "check_game", "ContractError"),
        *("TRACKS", "Track", "Trial", "BudgetError"),
    }
    assert set(raingym_agents.__all__) == {"make", "measure_anchors", "names", "train"}
    assert set(COMMANDS) == {
        "list",
        "play",
        "watch",
        "eval",
        "train",
        "benchmark",
        "report",
        "replay",
        "web",
        "dataset",
        "speed",
        "verify",
    }


def test_each_public_name_loads_and_is_in_the_versioning_policy():
    policy = (ROOT / "docs" / "versioning.md").read_text(encoding="utf-8")
    for package in (raingym, raingym_agents):
        for name in package.__all__:
            assert getattr(package, name) is not None
            assert f"`{name}`" in policy


def test_the_envs_own_public_attributes():
    shared = {"get_state", "set_state", "configure", "action_masks", "observation_names", "action_names"}
    shared |= {"episode_settings", "entity_kinds", "events"}
    assert {*shared, "settings", "human_action", "get_keys_to_action"} <= set(dir(gym.make("Raindrop-v0").unwrapped))
    assert shared <= set(dir(gym.make_vec("Raindrop-v0")))


def test_the_frozen_module_paths_exist_and_cover_the_first_releases_game():
    page = (ROOT / "docs" / "versioning.md").read_text(encoding="utf-8")
    listed = set(re.findall(r"`(raingym[\w.]+)`", page.partition("## Frozen module paths")[2].partition("\n## ")[0]))
    sources = "".join(path.read_text("utf-8") for path in (ROOT / "tests" / "samples" / "firefly-v1").glob("*.py"))
    assert listed > set(re.findall(r"^from (raingym(?!\.games\.firefly)\S+)", sources, re.MULTILINE))
    assert [name for name in listed if importlib.util.find_spec(name) is None] == []
