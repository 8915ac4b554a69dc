"""High scores, medals, the story and the settings, as one JSON file that is never lost and never stops play."""

import contextlib
import copy
import itertools
import json
import math
import os
import re
from collections.abc import Callable
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path

import platformdirs

from raingym.checks import true_or_false
from raingym.engine.episode import MAX_SCORE
from raingym.evaluation.protocol import ladder
from raingym.file_format import FormatError
from raingym.files import as_path, taking_turns, writable_folder, write_atomically
from raingym.games.raindrop.state import TOP_LEVEL, UPGRADES
from raingym.games.raindrop.story import MAX_START_MONEY
from raingym.schema import NewerFileError, checking, mapping_of, of_type, parse, pop_version, table, whole

VERSION = 2  # version 1 had no medals
FILE_NAME, LOCK_NAME = "save.json", ".save.lock"
MAX_BYTES = 2**20


@dataclass
class Story:
    money: int = 0
    games: int = 0  # played so far
    upgrades: dict[str, int] = field(default_factory=lambda: dict.fromkeys(UPGRADES, 0))

    def follow(self, before: "Story", after: "Story") -> None:
        """Gain and spend what another copy of the story has, on top of whatever this one has."""
        self.money = min(max(self.money + after.money - before.money, 0), MAX_START_MONEY)
        self.games = min(max(self.games + after.games - before.games, 0), MAX_SCORE)
        for name, level in self.upgrades.items():
            self.upgrades[name] = min(max(level + after.upgrades[name] - before.upgrades[name], 0), TOP_LEVEL)


@dataclass
class Settings:
    muted: bool = False
    music: bool = True
    soft_flash: bool = False
    flood_agent_speed: bool = False


@dataclass
class Save:
    best: dict[str, int] = field(default_factory=dict)
    story: Story = field(default_factory=Story)
    settings: Settings = field(default_factory=Settings)
    beaten: dict[str, str] = field(default_factory=dict)  # for each id, the strongest agent beaten

    def note_score(self, name: str, score: int) -> None:
        self.best[name] = min(max(score, self.best.get(name, 0)), MAX_SCORE)

    def note_win(self, env_id: str, agent: str) -> bool:
        """Say whether this agent is now the strongest that has been beaten, and was not before."""
        scores, old = ladder(env_id), self.beaten.get(env_id)
        is_stronger = old is None or scores.get(agent, -math.inf) > scores.get(old, -math.inf)
        if is_stronger:
            self.beaten[env_id] = agent
        return is_stronger


_UPGRADES = table({}, dict.fromkeys(UPGRADES, whole(0, TOP_LEVEL)))
_STORY = table({}, {"money": whole(0, MAX_START_MONEY), "games": whole(0, MAX_SCORE), "upgrades": _UPGRADES})
_SETTINGS = table({}, dict.fromkeys(asdict(Settings()), true_or_false))
_BEST, _BEATEN = mapping_of(whole(0, MAX_SCORE)), mapping_of(of_type(str))
_CHECK = table({}, {"best": _BEST, "story": _STORY, "settings": _SETTINGS, "beaten": _BEATEN})


def home() -> Path:
    chosen = os.environ.get("RAINGYM_HOME")
    return as_path(chosen) if chosen else platformdirs.user_data_path("raingym", appauthor=False)


def encode(save: Save) -> bytes:
    return (json.dumps({"version": VERSION, **asdict(save)}, indent=2) + "\n").encode()


def decode(data: bytes) -> Save:
    """Read a save in UTF-8, -16 or -32, or raise FormatError. A part that is left out has its default."""
    document = parse("Your save", data, MAX_BYTES)
    pop_version("Your save", document, VERSION)
    with checking("Your save"):
        given = _CHECK("it", document)
    story = Story(**given.pop("story", {}))
    story.upgrades = Story().upgrades | story.upgrades
    return Save(story=story, settings=Settings(**given.pop("settings", {})), **given)


class SaveFile:
    """`save` is always usable. Whatever goes wrong on disk is told to `warn`. Other arcades may share the file."""

    def __init__(self, folder: Path, warn: Callable[[str], None]) -> None:
        self.path, self._warn = folder / FILE_NAME, warn
        self._has_warned = False
        self.save, self._stored = Save(), Save()  # the second is the file, as this arcade last saw it
        self._switched: dict[str, bool] = {}  # the settings that it has yet to store
        try:
            self._stored = self._read() or Save()
            self.save = copy.deepcopy(self._stored)
            writable_folder(folder)
        except OSError as problem:
            self._cannot_save(problem)

    def switch(self, setting: str) -> None:
        self._switched[setting] = not getattr(self.save.settings, setting)
        setattr(self.save.settings, setting, self._switched[setting])
        self.store()

    def refresh(self) -> None:
        """Take in the scores, medals and story that another arcade has stored. Its settings stay its own."""
        with contextlib.suppress(OSError):  # `store` says so
            self._merge()

    def store(self) -> None:
        """Merge this arcade's progress into the file. One that cannot be read is not replaced."""
        try:
            folder = writable_folder(self.path.parent)  # on Windows, filelock would take a refusal for a lock, and wait
            with taking_turns(folder / LOCK_NAME):
                self._merge()
                merged = replace(copy.deepcopy(self.save), settings=replace(self._stored.settings, **self._switched))
                write_atomically(self.path, encode(merged))
                self._stored, self._switched = merged, {}
        except OSError as problem:
            self._cannot_save(problem)

    def _merge(self) -> None:
        stored = self._read() or self._stored
        for name, score in stored.best.items():
            self.save.note_score(name, score)
        for env_id, agent in stored.beaten.items():
            self.save.note_win(env_id, agent)
        self.save.story.follow(self._stored.story, stored.story)
        self._stored = stored

    def _read(self) -> Save | None:
        try:
            with open(self.path, "rb") as file:
                return decode(file.read(MAX_BYTES + 1))
        except FileNotFoundError:
            return None
        except FormatError as problem:
            self._set_aside(problem)
            return None

    def _set_aside(self, problem: FormatError) -> None:
        reason = "newer" if isinstance(problem, NewerFileError) else "damaged"
        names = (self.path.with_name(f"save-{reason}-{number}.json") for number in itertools.count(1))
        aside = next(name for name in names if not os.path.lexists(name))
        told = re.sub(r"(?<![.?])$", ".", str(problem).partition(" Choose from")[0])  # short enough for a notice
        try:
            self.path.rename(aside)
        except OSError:
            if not self._has_warned:
                self._warn(f"{told} It is left as it is.")
            raise
        self._warn(f"{told} It is kept as {aside}, and a new one begins.")

    def _cannot_save(self, problem: OSError) -> None:
        if not self._has_warned:
            self._has_warned = True
            advice = "Set RAINGYM_HOME to a folder that you can write to"
            self._warn(f"Progress cannot be saved to {self.path}: {problem.strerror}. {advice}.")
