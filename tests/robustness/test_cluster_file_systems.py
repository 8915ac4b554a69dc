"""File systems that lack locks, renames or fsync. Each lack is mocked in this process."""

import errno
import os

import pytest

import raingym
from helpers.training import SHORT, TINY, command
from raingym import files

pytestmark = pytest.mark.needs("posix")

ID = "Raindrop-v0"


def fail(number):
    def call(*_):
        raise OSError(number, os.strerror(number))

    return call


@pytest.fixture(autouse=True)
def own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path / "datasets"))


@pytest.fixture
def lock(monkeypatch):
    """The trainer's module of locks, where there is no flock, and with a quick heartbeat."""
    from raingym_agents.training.runs import lock

    monkeypatch.setattr("fcntl.flock", fail(errno.ENOLCK))
    monkeypatch.setattr(lock, "BEAT_SECONDS", 0.01)
    monkeypatch.setattr(lock, "SILENCE_SECONDS", 0.05)
    return lock


@pytest.fixture
def run():
    from raingym_agents.training.recipes import planning
    from raingym_agents.training.runs import run_files

    return run_files.start_run(planning.Request(params=TINY, settings=SHORT).plan(ID))


@pytest.mark.needs("train")
@pytest.mark.parametrize("number", [errno.ENOLCK, errno.ENOSYS, errno.EOPNOTSUPP], ids=errno.errorcode.get)
def test_without_flock_a_job_that_was_killed_on_another_node_is_resumed(number, lock, run, monkeypatch):
    monkeypatch.setattr("fcntl.flock", fail(number))
    (run / lock.HEARTBEAT).write_text("0123 another-node 7")
    (run / lock.LOCK).write_text("4321\nanother-node\n")  # as filelock left it in earlier releases
    status, printed = command("train", "--resume", run)
    assert (status, "no locks" in printed) == (0, True)
    assert (run / "result.json").exists()
    assert not (run / lock.HEARTBEAT).exists()


@pytest.mark.needs("train")
def test_without_flock_a_run_that_is_being_trained_is_still_refused(lock, run, monkeypatch):
    monkeypatch.setattr(lock, "SILENCE_SECONDS", 60)
    with lock.only_process(run) as require_held:
        assert "Another process" in command("train", "--resume", run)[1]
        require_held()


@pytest.mark.needs("train")
def test_without_flock_a_process_whose_run_was_taken_over_stops_and_saves_nothing(lock, run, monkeypatch):
    from raingym_agents.training.runs import trainer

    monkeypatch.setattr(lock, "BEAT_SECONDS", 600)
    with pytest.raises(OSError, match="Another process"):
        trainer.train(run, lambda progress: (run / lock.HEARTBEAT).write_text("0123 another-node 0"))
    assert (run / lock.HEARTBEAT).read_text() == "0123 another-node 0"
    assert not (run / "model.zip").exists()


@pytest.fixture
def no_folder_renames(monkeypatch):
    rename = os.rename
    monkeypatch.setattr(os, "rename", lambda old, new: (fail(errno.EMFILE) if old.is_dir() else rename)(old, new))


def replays():
    return raingym.record(lambda observation: 0, ID, seeds=[1, 2], duration=40)


@pytest.mark.needs("data")
@pytest.mark.filterwarnings("ignore:This dataset's reference scores")
def test_where_folders_cannot_be_renamed_a_dataset_is_written(no_folder_renames, tmp_path):
    assert [len(episode) for episode in raingym.make_dataset("rain/mine-v0", replays())] == [10, 10]
    assert not list(tmp_path.rglob(f"*{files.DRAFT_SUFFIX}"))


def test_where_folders_cannot_be_renamed_the_first_writer_still_wins(no_folder_renames, tmp_path):
    def write(text, meanwhile=lambda: None):
        with files.publish(tmp_path / "folder", replace=False) as draft:
            (draft / "inner").mkdir(parents=True)
            (draft / "inner" / "file").write_text(text)
            meanwhile()

    with pytest.raises(FileExistsError, match="is taken"):
        write("slow", lambda: write("quick"))
    assert [path.read_text() for path in tmp_path.rglob("file")] == ["quick"]


def test_a_folder_whose_files_cannot_all_follow_it_is_taken_back(tmp_path, monkeypatch):
    monkeypatch.setattr(os, "rename", fail(errno.EIO))
    with pytest.raises(OSError, match="Input/output"), files.publish(tmp_path / "folder") as draft:  # noqa: PT012
        draft.mkdir()
        (draft / "file").touch()
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("start", [files.writable_folder, lambda path: files.publish(path / "a.gif").__enter__()])
def test_where_nothing_can_be_renamed_the_refusal_comes_before_the_work(start, tmp_path, monkeypatch):
    monkeypatch.setattr(os, "replace", fail(errno.ENOSYS))
    with pytest.raises(OSError, match=r"cannot rename files.*local disk"):
        start(tmp_path)
    assert not list(tmp_path.iterdir())


def test_a_file_system_without_fsync_is_written_to(tmp_path, monkeypatch):
    monkeypatch.setattr(os, "fsync", fail(errno.EINVAL))
    files.write_atomically(tmp_path / "file", b"whole")
    assert (tmp_path / "file").read_bytes() == b"whole"
