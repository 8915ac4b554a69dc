"""An id that a user registers is scored, recorded and stored as ours are. It has no anchors."""

import json

import pytest

import raingym
import raingym_agents
from helpers.states import run_command
from raingym import games

MINE = "Pop-v0"


@pytest.fixture(autouse=True)
def registered(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path / "datasets"))
    raingym.register(MINE, base="BoomshineClassic-v0", frameskip=8)


def test_its_reports_have_no_normalized_score(capsys):
    assert run_command("eval", MINE, "--agent", "random", "--episodes", 3, "--record", "demos") == 0
    assert "unknown: this id has no reference scores" in capsys.readouterr().out
    assert run_command("replay", "demos", "--report", "--json") == 0
    report = json.loads(capsys.readouterr().out)
    assert (report["id"], report["normalized"], report["normalized_interval"]) == (MINE, None, None)
    assert report["off_protocol"] == ["episodes=3, not 100"]


@pytest.mark.needs("data")
def test_its_datasets_have_its_own_reference_scores():
    import minari

    assert run_command("dataset", "pop-v0", MINE, "--agent", "random", "--episodes", 2, "--set=click_time=3") == 0
    stored = minari.load_dataset("pop-v0")
    assert (stored.total_episodes, stored.recover_environment().unwrapped.settings["frameskip"]) == (2, 8)
    assert minari.get_normalized_score(stored, raingym_agents.measure_anchors(MINE, click_time=3)[1]) == 1


def test_its_replays_do_not_open_where_it_is_not_registered(monkeypatch):
    data = raingym.record(lambda _: 137, MINE, seeds=[0])[0].to_bytes()
    assert raingym.Replay.from_bytes(data).id == MINE
    with monkeypatch.context() as patch:  # put back in time for `own_registry` to forget it
        patch.delitem(games._entries, MINE)
        with pytest.raises(raingym.FormatError, match=f"'{MINE}', an id that is not registered"):
            raingym.Replay.from_bytes(data)
