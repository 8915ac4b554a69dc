"""A participant's file: the JSON that a study's page hands back. Anyone may have edited it.

It holds no checksums. Each episode is played again here, and must come to the score and the ending that it claims.
"""

import functools
from collections import Counter
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from gymnasium.error import ResetNeeded

from raingym import games, schema
from raingym.checks import brief, counted, require_known
from raingym.engine.episode import MAX_SCORE
from raingym.engine.seeds import TRAINING_SEEDS
from raingym.file_format import FormatError
from raingym.replay.file import MAX_STEPS
from raingym.replay.replay import Replay, play, with_outcome
from raingym.schema import list_of, of_type, such_that, table, whole

SUFFIX = ".json"
FORMAT, VERSION = "raingym participant", 1
MAX_BYTES, MAX_EPISODES, MAX_TOTAL_STEPS = 2**24, 1000, 2**21
MAX_ID = 200  # characters
# What a recruiting site leaves where it should have put an id, such as {{%PROLIFIC_PID%}}. The page reads it too.
UNFILLED_ID = r"^(\$?\{.*\}|%.*%|\[.*\]|<[^<>]*>|undefined|null)$"
PERSON = "person"  # in a replay from the arcade, in place of an agent's name

_ALTERED = "It has been altered, or the game has"
_FIRST_TEST_SEED = TRAINING_SEEDS[1]
_EPISODE = {
    "id": of_type(str),
    "episode_seed": whole(0),
    "settings": of_type(dict),
    "actions": such_that(
        f"a list of at most {MAX_STEPS:,} whole numbers",
        lambda value: type(value) is list and len(value) <= MAX_STEPS and set(map(type, value)) <= {int},
    ),
    "score": whole(-MAX_SCORE, MAX_SCORE),
    "terminated": of_type(bool),
}
_FILE = {
    "participant": such_that(f"text of up to {MAX_ID} characters", lambda id: type(id) is str and len(id) <= MAX_ID),
    "episodes": list_of(
        table(_EPISODE, unknown_key=None), range(1, MAX_EPISODES + 1), f"a list of 1 to {MAX_EPISODES:,} episodes"
    ),
}


class OtherJsonError(FormatError):
    """The file is whole JSON, but of another kind."""


class Origin(NamedTuple):
    """Whose episodes these are, in which study, and when they began. An unknown time is empty."""

    name: str
    study: str | None
    started: str


def origin_of(path: Path) -> Origin:
    contents = _read(path)
    return Origin(contents["participant"], contents.get("study"), str(contents["episodes"][0].get("started", "")))


def count_episodes(path: Path) -> int:
    """How many episodes the file has. None of them is played."""
    return len(_read(path)["episodes"])


def load_episode(path: Path, number: str) -> Replay:
    """Play the episode of this number, from 1, and return its replay. Raise FormatError if it goes otherwise."""
    contents = _read(path)
    if number not in map(str, range(1, len(contents["episodes"]) + 1)):
        raise FormatError(f"{path} has {counted(len(contents['episodes']), 'episode')}, from 1, and no {brief(number)}")
    claimed = contents["episodes"][int(number) - 1]
    with schema.checking(path / number):
        replay = _play(claimed, contents["participant"])
        claim = (claimed["score"], claimed["terminated"])
        was_under_way = claimed.get("ended", "") is None and claim == (0, False)  # the page claims only at the end
        if (replay.score, replay.terminated) != claim and not was_under_way:
            raise ValueError(
                f"it claims {_outcome(*claim)}, but its actions give "
                f"{_outcome(replay.score, replay.terminated)}. {_ALTERED}"
            )
    return replay


def _read(path: Path) -> dict[str, Any]:
    with path.open("rb") as file:
        return _parse(path, file.read(MAX_BYTES + 1))


@functools.lru_cache(maxsize=1)  # its episodes are loaded one after another
def _parse(path: Path, data: bytes) -> dict[str, Any]:
    contents = schema.parse(path, data, MAX_BYTES)
    if not isinstance(contents, dict) or contents.get("format") != FORMAT:
        raise OtherJsonError(f'{path} is not a participant\'s file: it lacks "format": "{FORMAT}"')
    schema.pop_version(path, contents, VERSION)
    with schema.checking(path):
        contents, played = table(_FILE, {"study": of_type(str)}, unknown_key=None)("it", contents), Counter[str]()
        if (steps := sum(len(episode["actions"]) for episode in contents["episodes"])) > MAX_TOTAL_STEPS:
            raise ValueError(f"it has {steps:,} steps, and the limit is {MAX_TOTAL_STEPS:,}")
        for number, episode in enumerate(contents["episodes"], 1):
            env_id, seed = episode["id"], episode["episode_seed"]
            if env_id not in games.ids():
                raise ValueError(f"episode {number} is of {games.unregistered(env_id)}")
            if seed != _FIRST_TEST_SEED + played[env_id]:
                raise ValueError(f"episode {number} is not the next test episode, so one has been removed or moved")
            played[env_id] += 1
    return contents


def _play(claimed: dict[str, Any], player: str) -> Replay:
    offered, settings = games.load(claimed["id"]).settings, {}
    require_known("setting", claimed["settings"], offered)
    for name, each in offered.items():  # one that the file lacks has been added since
        settings[name] = value = each.plain(
            name, each.default if name in claimed["settings"] else each.value_when_absent
        )
        if claimed["settings"].get(name, value) != value:
            raise ValueError(f"its {name} is {brief(claimed['settings'][name])}, not {value!r}. {_ALTERED}")
    actions, fields = np.array(claimed["actions"]), {"id": claimed["id"], "continuous": False, "player": player}
    unchecked = Replay(settings=settings, episode_seed=claimed["episode_seed"], actions=actions, checksum="", **fields)
    try:
        return with_outcome(play(unchecked), actions=actions.astype(np.int64), **fields)
    except ResetNeeded:
        raise ValueError(f"its game ends before its actions do. {_ALTERED}") from None


def _outcome(score: int, terminated: bool) -> str:
    return f"{'a finished' if terminated else 'an unfinished'} game with a score of {score:,}"
