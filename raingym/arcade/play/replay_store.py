"""Where the arcade's replays go: every game to a folder of recent ones, and a person's to `--record` as well."""

import contextlib
import dataclasses
import os
import sys
from pathlib import Path

from raingym.arcade.ui.notices import Notices, print_line
from raingym.replay import folder
from raingym.replay.participant import PERSON
from raingym.replay.replay import Replay

RECENT, MAX_RECENT = "recent", 50  # the folder beside the save, and how many replays stay in it


class ReplayStore:
    def __init__(self, home: Path, record: Path | None, notices: Notices) -> None:
        self._recent, self._notices = home / RECENT, notices
        self._record = None if record is None else folder.Folder(record)
        self.last_added: Path | None = None  # among the recent ones, if that worked

    def add_recent(self, replay: Replay, player: str = PERSON) -> None:
        """Put a replay among the recent ones. Where that fails the save does too, and has said so."""
        self.last_added = None
        with contextlib.suppress(OSError):
            recent = folder.Folder(self._recent)
            recent.add(dataclasses.replace(replay, player=player))
            self.last_added = recent.paths[0]
            for path in replays_in(self._recent)[MAX_RECENT:]:
                path.unlink()

    def record(self, replay: Replay) -> None:
        """Keep a person's replay, and write it to the folder that they have named, if any."""
        self.add_recent(replay)
        if self._record is None:
            return
        try:
            self._record.add(dataclasses.replace(replay, player=PERSON))
        except OSError as problem:
            self._notices.warn(f"The replay could not be written to {problem.filename}: {problem.strerror}.")
        else:
            self.announce(self._record.paths[-1])

    def announce(self, path: Path) -> None:
        print_line(path, sys.stdout)
        self._notices.note(f"Recorded as {path.name}")

    def paths(self) -> list[Path]:
        """The recent replays, and then those that the named folder held before the arcade opened."""
        if self._record is None:
            return replays_in(self._recent)
        earlier = (path for path in replays_in(self._record.path) if path not in self._record.paths)
        return [*replays_in(self._recent), *earlier]


def replays_in(path: Path) -> list[Path]:
    """The newest first. A folder that is missing or cannot be read has none."""
    try:
        return sorted(folder.files_in(path), key=os.path.getmtime)[::-1]
    except OSError:
        return []
