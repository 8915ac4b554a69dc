import contextlib
import errno
import json
import os
import signal
import sys
import threading
from dataclasses import replace
from pathlib import Path

import pygame
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from helpers.arcade_driver import Driver
from raingym import FormatError
from raingym.arcade.play import saves
from raingym.arcade.play.saves import Save, SaveFile, Settings, Story

SAMPLES = Path(__file__).parents[1] / "samples"
SAMPLE = (SAMPLES / "save-v2.json").read_text()
SAVED = Save(
    {"Raindrop-v0": 131, "Flood-v0 agent speed": 48},
    Story(1250, 7, {"size": 2, "thrust": 1, "rod": 0, "life": 4}),
    Settings(soft_flash=True),
    {"Flood-v0": "greedy"},
)
AS_EDITORS_WRITE_IT = {
    "clean": SAMPLE.encode(),
    "bom": SAMPLE.encode("utf-8-sig"),
    "crlf": SAMPLE.replace("\n", "\r\n").encode("utf-8-sig"),
    "cr": SAMPLE.replace("\n", "\r").encode(),
    "utf-16": SAMPLE.replace("\n", "\r\n").encode("utf-16"),
    "utf-16-be": SAMPLE.encode("utf-16-be"),
    "spacing": ("\n\n" + SAMPLE.replace("  ", "\t").replace(":", " :  ") + " \n").encode(),
    "floats": SAMPLE.replace("1250", "1.25e3").replace("131", "131.0").replace('": 1,', '": 1.0,').encode(),
    "sorted": json.dumps(json.loads(SAMPLE), sort_keys=True).encode(),
}
BAD = {  # each with what its message must say
    "empty": (b"", "is empty"),
    "blank": (b"\xef\xbb\xbf \r\n", "is empty"),
    "cut short": (SAMPLE[:90].encode(), "line 6"),
    "binary": (bytes(range(128, 256)), "damaged"),
    "zeros": (bytes(300), "damaged"),
    "a list": (b"[1]", "must be a JSON object"),
    "no version": (b"{}", "version"),
    "newer": (b'{"version": 3, "anything": []}', "newer raingym"),
    "negative": (SAMPLE.replace("1250", "-5").encode(), "money must be a whole number"),
    "quoted": (SAMPLE.replace("1250", '"1,250"').encode(), "money must be a whole number"),
    "nan": (SAMPLE.replace("131", "NaN").encode(), "Raindrop-v0"),
    "level": (SAMPLE.replace('"life": 4', '"life": 99').encode(), "life must be"),
    "misspelt": (SAMPLE.replace("money", "monye").encode(), "Did you mean 'money'"),
    "twice": (SAMPLE.replace("games", "money").encode(), "twice"),
    "medal": (SAMPLE.replace('"greedy"', "3").encode(), "must be text"),
    "deep": (b"[" * 100_000, "nested too deeply"),
    "huge": (SAMPLE.encode() + b" " * saves.MAX_BYTES, "limit is 1 MiB"),
}


@pytest.fixture
def path():
    saves.home().mkdir()
    return saves.home() / saves.FILE_NAME


def test_this_release_writes_the_sample():
    assert saves.encode(SAVED).decode() == SAMPLE


def test_a_version_1_save_opens_whole_and_is_stored_whole(path):
    path.write_bytes((SAMPLES / "save-v1.json").read_bytes())
    SaveFile(path.parent, pytest.fail).store()
    assert saves.decode(path.read_bytes()) == Save(SAVED.best, SAVED.story, SAVED.settings)


@pytest.mark.parametrize("data", AS_EDITORS_WRITE_IT.values(), ids=list(AS_EDITORS_WRITE_IT))
def test_the_sample_loads_however_an_editor_saved_it(path, data):
    path.write_bytes(data)
    assert SaveFile(path.parent, pytest.fail).save == SAVED


@pytest.mark.parametrize(("data", "cause"), BAD.values(), ids=list(BAD))
def test_a_bad_save_is_kept_aside_untouched_with_a_message(path, data, cause):
    path.write_bytes(data)
    warnings = []
    SaveFile(path.parent, warnings.append).store()
    (aside,) = set(path.parent.iterdir()) - {path}
    assert aside.read_bytes() == data
    (warning,) = warnings
    assert cause in warning
    assert aside.name in warning
    assert saves.decode(path.read_bytes()) == Save()


def test_a_second_bad_save_does_not_replace_the_first(path):
    for data in (b"first", b"second"):
        path.write_bytes(data)
        SaveFile(path.parent, print)
    assert {aside.read_bytes() for aside in path.parent.iterdir()} == {b"first", b"second"}


def test_a_newer_save_that_appears_during_play_is_not_overwritten(path):
    file = SaveFile(path.parent, print)
    path.write_bytes(b'{"version": 3}')
    file.store()
    assert (path.parent / "save-newer-1.json").read_bytes() == b'{"version": 3}'


def test_two_arcades_keep_each_others_best_scores_and_medals(path):
    one, other = SaveFile(path.parent, pytest.fail), SaveFile(path.parent, pytest.fail)
    one.save.best.update(a=5, b=1)
    other.save.best.update(b=3)
    one.save.beaten.update({"Flood-v0": "greedy", "Raindrop-v0": "expert"})
    other.save.beaten.update({"Flood-v0": "expert", "Raindrop-v0": "random"})
    other.store()
    one.store()
    assert saves.decode(path.read_bytes()).best == {"a": 5, "b": 3}
    assert saves.decode(path.read_bytes()).beaten == {"Flood-v0": "expert", "Raindrop-v0": "expert"}


def test_two_arcades_keep_each_others_story_and_settings(path):
    path.write_text(SAMPLE)
    one, other = SaveFile(path.parent, pytest.fail), SaveFile(path.parent, pytest.fail)
    one.save.story = Story(1000, 8, {"size": 3, "thrust": 1, "rod": 0, "life": 4})
    one.switch("music")
    other.save.story.money, other.save.story.games = 1290, 8
    other.switch("muted")
    one.store()
    stored = saves.decode(path.read_bytes())
    assert stored.story == one.save.story == Story(1040, 9, {"size": 3, "thrust": 1, "rod": 0, "life": 4})
    assert (stored.settings, one.save.settings.muted) == (Settings(muted=True, music=False, soft_flash=True), False)
    path.unlink()  # which is no new story
    one.store()
    assert saves.decode(path.read_bytes()) == stored


@pytest.mark.parametrize("no_flock", [None, errno.ENOLCK, errno.ENOSYS], ids=["flock", "ENOLCK", "ENOSYS"])
def test_an_arcade_that_stores_in_the_middle_of_anothers_write_waits_its_turn(path, monkeypatch, no_flock):
    def refuse(*_):
        raise OSError(no_flock, os.strerror(no_flock))

    def write_late(*given):
        monkeypatch.setattr(saves, "write_atomically", write)
        meanwhile.start()
        meanwhile.join(0.1)  # without a lock, it has stored by now
        write(*given)

    if no_flock and os.name == "posix":
        monkeypatch.setattr("fcntl.flock", refuse)
    one, other = SaveFile(path.parent, pytest.fail), SaveFile(path.parent, pytest.fail)
    one.save.story.money, other.save.story.money, other.save.best["a"] = 5, 7, 3
    write, meanwhile = saves.write_atomically, threading.Thread(target=other.store)
    monkeypatch.setattr(saves, "write_atomically", write_late)
    one.store()
    meanwhile.join()
    assert saves.decode(path.read_bytes()) == Save({"a": 3}, Story(money=12))
    assert list(path.parent.iterdir()) == [path]


def test_the_lock_of_an_arcade_that_was_killed_on_another_machine_is_taken_over(path, monkeypatch):
    monkeypatch.setattr("raingym.files.LOCK_SECONDS", 0.01)
    (path.parent / saves.LOCK_NAME).write_text("4321\nanother-node\n")
    SaveFile(path.parent, pytest.fail).switch("muted")
    assert saves.decode(path.read_bytes()).settings.muted
    assert list(path.parent.iterdir()) == [path]


def test_ctrl_c_just_after_a_write_does_not_count_the_coins_twice(path, monkeypatch):
    file, write = SaveFile(path.parent, pytest.fail), saves.write_atomically
    file.save.story.money = 5
    before = signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job starts with it ignored
    try:
        with monkeypatch.context() as patch:
            patch.setattr(saves, "write_atomically", lambda *given: (write(*given), signal.raise_signal(signal.SIGINT)))
            with pytest.raises(KeyboardInterrupt):
                file.store()
    finally:
        signal.signal(signal.SIGINT, before)
    file.store()
    assert saves.decode(path.read_bytes()).story.money == 5


def test_a_save_that_could_not_be_read_is_left_alone_and_is_added_to_once_it_can_be(path, monkeypatch):
    def refuse(*_):
        raise OSError(errno.EIO, os.strerror(errno.EIO))

    path.write_text(SAMPLE)
    with monkeypatch.context() as patch:
        patch.setattr(saves, "open", refuse, raising=False)
        file = SaveFile(path.parent, print)
        file.save.story.money = 5
        file.store()
    assert path.read_text() == SAMPLE
    file.store()
    assert saves.decode(path.read_bytes()) == replace(SAVED, story=replace(SAVED.story, money=1255))


def test_a_write_that_fails_leaves_the_old_save_and_warns_once(path, monkeypatch):
    def fill_the_disk(file):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    path.write_text(SAMPLE)
    warnings = []
    file = SaveFile(path.parent, warnings.append)
    file.save.story.money = 0
    monkeypatch.setattr(os, "fsync", fill_the_disk)
    file.store()
    file.store()
    assert [each.read_text() for each in path.parent.iterdir()] == [SAMPLE]
    assert len(warnings) == 1


@pytest.mark.skipif(os.name != "posix" or os.geteuid() == 0, reason="permissions do not bind this user")
@pytest.mark.parametrize("text", [SAMPLE, "damaged"])
def test_a_read_only_folder_gives_a_warning_and_is_left_alone(path, text):
    path.write_text(text)
    path.parent.chmod(0o555)
    warnings = []
    try:
        file = SaveFile(path.parent, warnings.append)
        assert "cannot be saved" in warnings[-1]
        assert file.save == (SAVED if text == SAMPLE else Save())
        file.store()
    finally:
        path.parent.chmod(0o755)
    assert [each.read_text() for each in path.parent.iterdir()] == [text]


@pytest.mark.parametrize(("in_the_way", "told"), [("save", "is damaged"), ("folder", "cannot be saved")])
def test_the_arcade_says_what_is_wrong_and_plays_on(tmp_path, monkeypatch, capsys, in_the_way, told):
    home = tmp_path / "mes données"
    monkeypatch.setenv("RAINGYM_HOME", str(home))
    if in_the_way == "save":
        home.mkdir()
    (home / saves.FILE_NAME if in_the_way == "save" else home).write_text("{")
    with Driver("Raindrop-v0") as driver:
        assert told in driver.text()
        assert told in capsys.readouterr().err
        driver.key(pygame.K_SPACE)
        driver.wait(5)
        driver.key(pygame.K_r)
        assert driver.screen == "Result"


def reads_back_or_is_refused(data):
    with contextlib.suppress(FormatError):
        save = saves.decode(data)
        assert saves.decode(saves.encode(save)) == save
        assert all(type(number) is int and number >= 0 for number in (save.story.money, *save.best.values()))


def texts(letters, **sizes):
    """`st.text` would first spend seconds on a table of all Unicode."""
    return st.lists(letters, **sizes).map("".join)


JSON_SIGNS = texts(st.sampled_from('-.e019"{}[],:')).map(str.encode)
WORDS = texts((st.integers(0, 127) | st.integers(0, sys.maxunicode)).map(chr), max_size=5)


@settings(max_examples=300)
@given(st.integers(0, len(SAMPLE)), st.integers(0, 8), st.binary(max_size=4) | JSON_SIGNS)
def test_fuzzed_bytes_are_read_or_refused_and_nothing_else(start, length, inserted):
    reads_back_or_is_refused(SAMPLE.encode()[:start] + inserted + SAMPLE.encode()[start + length :])


LEAVES = st.none() | st.booleans() | st.integers() | st.floats() | WORDS
VALUES = st.recursive(LEAVES, lambda each: st.lists(each) | st.dictionaries(WORDS, each), max_leaves=4)
PLACES = ["version", "best", "best/Raindrop-v0", "story", "story/money", "story/upgrades", "story/upgrades/rod"]


@settings(max_examples=300)
@given(st.sampled_from([*PLACES, "settings", "settings/muted", "beaten", "beaten/Flood-v0"]), VALUES)
def test_fuzzed_values_are_read_or_refused_and_nothing_else(place, value):
    part = whole = json.loads(SAMPLE)
    *parents, key = place.split("/")
    for parent in parents:
        part = part[parent]
    part[key] = value
    reads_back_or_is_refused(json.dumps(whole).encode())
