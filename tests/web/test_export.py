"""`raingym web`, and what can be checked of a page without a browser."""

import pytest

import raingym
from helpers.firefly import firefly
from helpers.states import run_command
from raingym import games
from raingym.engine.jit import wasm
from raingym.web import pages, wasm_entry


def test_one_id_with_its_agents_is_under_a_megabyte(tmp_path, capsys):
    path = tmp_path / "game.html"
    assert run_command("web", "BoomshineClassic-v0", "--races", 1, "--out", path) == 0  # its sounds are the largest
    assert path.stat().st_size < 10**6
    assert str(path) in capsys.readouterr().out


@pytest.mark.needs("data")
def test_a_replays_page_is_many_times_smaller_than_a_gif_of_a_third_of_it():
    (replay,) = raingym.record(lambda _: 0, "Raindrop-v0", seeds=[0], max_episode_steps=225)  # a notebook's 15 seconds
    assert len(replay.to_html()) * 4 < len(raingym.show(lambda _: 0, "Raindrop-v0", seconds=5).gif)


def test_the_module_comes_from_the_cache_the_second_time(monkeypatch):
    first = wasm_entry.module_of(games.load("Raindrop-v0"))
    monkeypatch.delattr(wasm, "_compile")
    assert wasm_entry.module_of(games.load("Raindrop-v0")) == first
    assert (first.code[:4], first.functions) == (b"\0asm", ())


def test_rules_that_call_python_are_refused_by_name(tmp_path):
    firefly(tmp_path, ("        game.score += 1\n", "        game.score += 1\n        print(game.score)\n"))
    with pytest.raises(ValueError, match=r"Firefly-v0 cannot run in a browser, because its rules call .*print"):
        pages.play_page(["Firefly-v0"])


@pytest.mark.filterwarnings("ignore:.*Overriding environment")
def test_other_settings_or_rules_under_the_same_id_make_another_study(monkeypatch):
    monkeypatch.setattr(pages, "document", lambda title, script, data, may_reach: data["study"]["design"])
    monkeypatch.setattr(pages, "shared_data", lambda *_: {})

    def design(duration, rules):
        raingym.register("Lab-v0", base="Raindrop-v0", duration=duration)
        monkeypatch.setattr(pages, "fingerprint", lambda env_id: rules)
        return pages.study_page(["Lab-v0"], 1)

    first = design(600, "a")
    assert [design(600, "a") == first, design(601, "a") == first, design(600, "b") == first] == [True, False, False]


STUDY = ("Flood-v0", "--study", "--episodes")


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (("Flod-v0",), "Flood-v0"),
        (("--out", "game.gif"), "must end in .html"),
        (("--out", "missing/game.html"), "missing"),
        (("--races", -1), "--races"),
        (("--episodes", 3), "--episodes goes with --study"),
        (("--study", "--episodes", 3), "A study needs its ids"),
        (("Flood-v0", "--study"), "--episodes N"),
        ((*STUDY, 0), "from 1 to 1,000"),
        ((*STUDY, 1, "--races", 1), "takes no --races"),
        ((*STUDY, 1, "--finish", "javascript:alert(1)"), "--finish must be an address"),
        ((*STUDY, 1, "--post", "lab.example/post"), "--post must be an address"),
        ((*STUDY, 1, "--post", "https://lab.example;script-src/"), "--post must be an address"),
        ((*STUDY, 1, "--post", "https://lab..example/"), "--post must be an address"),
        ((*STUDY, 1, "--post", "http://lab.example/post"), "A page on https cannot post"),
        ((*STUDY, 1, "--post", "HTTP://localhost.lab.example/"), "A page on https cannot post"),
        ((*STUDY, 1, "--post", "http://localhost:6000/"), "the port 6000"),
        ((*STUDY, 1, "--finish", "https://lab.example:80000/"), "the port 80000"),
    ],
)
def test_a_wrong_command_names_the_cause_and_writes_nothing(words, cause, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    assert run_command("web", *words) != 0
    assert cause in capsys.readouterr().err
    assert list(tmp_path.iterdir()) == []
