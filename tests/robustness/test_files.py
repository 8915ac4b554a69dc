"""The one way in which files and folders are published."""

import errno
import os
from pathlib import Path

import pytest

from raingym import files


def contents(folder):
    return {path.relative_to(folder).as_posix(): path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def make_file(draft, data=b"ours"):
    draft.write_bytes(data)


def make_folder(draft, data=b"ours"):
    draft.mkdir()
    (draft / "part").write_bytes(data)


def refuse(*_):
    raise PermissionError(errno.EPERM, "Operation not permitted")


@pytest.fixture(params=["with links", "without links"])
def any_disk(request, monkeypatch):
    if request.param == "without links":
        monkeypatch.setattr(os, "link", refuse)


@pytest.mark.parametrize(
    ("make", "made"), [(make_file, {"a": b"ours"}), (make_folder, {"a": False, "a/part": b"ours"})]
)
def test_nothing_has_the_name_until_all_is_written(make, made, any_disk, tmp_path):
    with files.publish(tmp_path / "a", replace=False) as draft:
        make(draft)
        assert not (tmp_path / "a").exists()
    assert contents(tmp_path) == made


@pytest.mark.parametrize("make", [make_file, make_folder])
def test_of_two_writers_the_first_to_finish_wins_and_keeps_its_work(make, any_disk, tmp_path):
    slow = files.publish(tmp_path / "a", replace=False)
    make(slow.__enter__(), b"slow")
    with files.publish(tmp_path / "a", replace=False) as draft:
        make(draft, b"quick")
    with pytest.raises(FileExistsError) as refusal:
        slow.__exit__(None, None, None)
    assert refusal.value.filename == str(tmp_path / "a")
    assert set(contents(tmp_path).values()) - {False} == {b"quick"}


def test_an_error_names_the_users_path_and_never_the_draft(tmp_path):
    with pytest.raises(FileNotFoundError) as refusal:
        files.write_atomically(tmp_path / "missing" / "a", b"")
    assert refusal.value.filename == str(tmp_path / "missing" / "a")
    with pytest.raises(FileNotFoundError, match="another file"), files.publish(tmp_path / "a"):
        (tmp_path / "another file").read_bytes()
    with pytest.raises(IsADirectoryError, match="is a folder"):
        files.write_atomically(tmp_path, b"")
    with pytest.raises(TypeError, match="A path must be"):
        files.write_atomically(None, b"")
    assert contents(tmp_path) == {}


@pytest.mark.needs("posix")
def test_a_link_stays_a_link_and_a_pipe_a_pipe(tmp_path):
    (tmp_path / "link").symlink_to("real")
    files.write_atomically(tmp_path / "link", b"new")
    assert ((tmp_path / "link").readlink(), (tmp_path / "real").read_bytes()) == (Path("real"), b"new")
    os.mkfifo(tmp_path / "pipe")
    with pytest.raises(OSError, match="a device or a pipe"):
        files.write_atomically(tmp_path / "pipe", b"")
    assert (tmp_path / "pipe").is_fifo()


def test_on_windows_a_reader_is_waited_for_and_then_named(tmp_path, monkeypatch):
    attempts = [refuse, refuse, os.replace, refuse]
    monkeypatch.setattr(files, "WINDOWS", True)
    monkeypatch.setattr(os, "replace", lambda *paths: attempts.pop(0)(*paths))
    files.write_atomically(tmp_path / "a", b"first")
    monkeypatch.setattr(files, "PATIENCE", -1)
    with pytest.raises(files.InUseError, match="Another program has this file open"):
        files.write_atomically(tmp_path / "a", b"second")
    assert contents(tmp_path) == {"a": b"first"}


def test_a_folder_is_made_and_tried_without_a_trace(tmp_path):
    assert files.writable_folder(tmp_path / "a" / "b") == tmp_path / "a" / "b"
    assert contents(tmp_path) == {"a": False, "a/b": False}
    (tmp_path / "file").touch()
    with pytest.raises(NotADirectoryError, match="This is a file"):
        files.writable_folder(tmp_path / "file")
