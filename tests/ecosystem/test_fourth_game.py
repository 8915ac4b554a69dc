"""The how-to's fourth game, added to a copy of the package just as the page says."""

import re
import shutil
from pathlib import Path

import raingym
from contract_tools import ROOT, run_python

PAGE = (ROOT / "docs" / "how-to.md").read_text(encoding="utf-8")


def add_firefly(checkout):
    shutil.copytree(Path(raingym.__file__).parent, checkout / "raingym")
    for name, source in re.findall(r"^```py\n# (\S+)\n(.*?)^```", PAGE, re.MULTILINE | re.DOTALL):
        (checkout / name).parent.mkdir(exist_ok=True)
        (checkout / name).write_text(source, encoding="utf-8")
    name, above, line = re.search(r"^```diff\n # (\S+)\n (.*\n)\+(.*\n)```", PAGE, re.MULTILINE).groups()
    table = checkout / name
    table.write_text(table.read_text(encoding="utf-8").replace(above, above + line), encoding="utf-8")


def test_one_folder_and_one_line_make_a_game_with_everything(tmp_path):
    import PIL  # noqa: F401

    add_firefly(tmp_path)
    code = """
        import gymnasium as gym
        from gymnasium.utils.env_checker import check_env
        from try_firefly import raingym, replay

        for obs_type in ("vector", "entities", "pixels"):
            check_env(gym.make("Firefly-v0", obs_type=obs_type).unwrapped, skip_render_check=True)
        env, observation = raingym.Replay.from_bytes(replay.to_bytes()).resume(9, render_mode="human")
        assert env.unwrapped.human_action().tolist() == [0, 0]
        assert len(env.unwrapped.get_keys_to_action()) == 5
        forks = gym.make_vec("Firefly-v0", 100)
        forks.reset()
        assert (forks.set_state(raingym.State.from_bytes(env.unwrapped.get_state().to_bytes())) == observation).all()
    """
    assert int(run_python(code, cwd=tmp_path, RAINGYM_CACHE=tmp_path / "cache")) > 20
    assert (tmp_path / "firefly.gif").stat().st_size > 0
