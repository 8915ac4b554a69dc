"""A report's folder holds the old report or the new one, and keeps whatever else it held."""

import errno
import os
import threading
from pathlib import Path

import pytest

from helpers.reports import FLOOD, results_of
from helpers.training import command
from raingym.reports import folder
from raingym.reports.folder import replacing_report

OLD = {"table.md": b"old\n", "summary.tex": b"old\ntex", "curves_cpu.png": b"old png"}
NEW = {"table.md": b"new\n", "summary.tex": b"new\ntex", "profile.png": b"new png"}


def put(contents, overwrite=False):
    with replacing_report(Path(), overwrite) as draft:
        for name, data in contents.items():
            (draft / name).write_bytes(data)


def held():
    return {path.name: path.read_bytes() for path in Path().iterdir() if path.is_file() and path.name[0] != "."}


def lay_out(contents):
    for name, data in contents.items():
        Path(name).write_bytes(data)


def test_a_new_report_replaces_all_of_the_old_one_and_nothing_else():
    put(OLD)
    lay_out(theirs := {"paper.tex": b"mine", "curves_wall.pdf": b"mine"})
    Path("summary.tex").write_bytes(b"old\r\ntex")  # as version control gives it back on Windows
    put(NEW)
    assert held() == NEW | theirs
    assert [path.name for path in Path().glob(".*")] == [folder.CHECKSUMS]


@pytest.mark.parametrize("was_a_report", [False, True])
def test_a_file_that_raingym_did_not_write_as_it_is_stays_unless_told(was_a_report):
    if was_a_report:
        put(OLD)
    Path("summary.tex").write_bytes(b"mine")
    before = held()
    with pytest.raises(FileExistsError, match=r"would replace summary\.tex, which"):
        put(NEW)
    assert held() == before
    put(NEW, overwrite=True)
    assert held() == NEW


def test_a_folder_in_the_way_is_never_replaced():
    Path("summary.tex/chapter").mkdir(parents=True)
    with pytest.raises(FileExistsError):
        put(NEW, overwrite=True)
    assert Path("summary.tex/chapter").is_dir()


def test_a_report_of_an_earlier_release_is_replaced_and_a_users_plot_beside_it_stays():
    lay_out({"table.md": b"Brackets hold 95% intervals.", "summary.tex": rb"% Brackets hold 95\% intervals."})
    lay_out({"scores.csv": b"id,agent,runs,score", "curves_cpu.pdf": b"Matplotlib", "curves_cpu.png": b"Matplotlib"})
    theirs = {"curves_wall.pdf": b"Matplotlib /CreationDate", "curves_wall.png": b"Matplotlib", "also.csv": b"a,b"}
    lay_out(theirs)
    put(NEW)
    assert held() == NEW | theirs


def test_a_plot_is_not_taken_for_ours_without_our_page_beside_it():
    lay_out(theirs := {"curves_cpu.pdf": b"Matplotlib"})
    put(NEW)
    assert held() == NEW | theirs


def test_a_report_that_fails_half_way_leaves_the_old_one():
    put(OLD)
    with pytest.raises(TypeError):
        put(NEW | {"profile.pdf": None})
    assert held() == OLD
    assert [path.name for path in Path().glob(".*")] == [folder.CHECKSUMS]


@pytest.mark.parametrize("failing", range(6))
def test_no_moment_shows_a_mix_and_a_move_that_fails_brings_the_old_report_back(monkeypatch, failing):
    put(OLD)
    replace, moves = os.replace, []

    def watched(source, target):
        assert held().items() <= OLD.items() or held().items() <= NEW.items()
        if Path(target).name in folder.NAMES:
            moves.append(target)
            if len(moves) == failing + 1:
                raise OSError(errno.EIO, "The disk failed")
        replace(source, target)

    monkeypatch.setattr(os, "replace", watched)
    with pytest.raises(OSError, match="The disk failed"):
        put(NEW)
    assert held() == OLD
    put(NEW)
    assert held() == NEW


def test_a_writer_waits_for_another_and_not_for_ever(monkeypatch):
    Path(folder.LOCK).touch()
    writer = threading.Thread(target=put, args=[OLD])
    writer.start()
    writer.join(0.2)
    assert held() == {}
    Path(folder.LOCK).unlink()
    writer.join()
    assert held() == OLD
    Path(folder.LOCK).touch()
    monkeypatch.setattr("raingym.files.LOCK_SECONDS", 0.01)
    put(NEW)
    assert (held(), Path(folder.LOCK).exists()) == (NEW, False)


@pytest.mark.usefixtures("base_install")
def test_the_command_replaces_a_papers_own_table_only_with_overwrite():
    results_of(ids=FLOOD).save("mine.json")
    Path("summary.tex").write_text("mine")
    status, printed = command("report", "mine.json", "--out", ".")
    assert (status, "--overwrite" in printed, Path("summary.tex").read_text()) == (1, True, "mine")
    assert command("report", "mine.json", "--out", ".", "--overwrite")[0] == 0
    assert "tabular" in Path("summary.tex").read_text()
