"""Replays as a Minari dataset."""

import hashlib
import itertools
import json
import warnings
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

import gymnasium
import numpy as np

from raingym.checks import as_builtin, brief, counted, unknown
from raingym.envs.env import Env
from raingym.envs.observations import observer
from raingym.envs.observations.dicts import for_each
from raingym.files import publish
from raingym.replay import optional_imports
from raingym.replay.replay import Replay
from raingym.version import __version__

if TYPE_CHECKING:
    from minari import MinariDataset

VIEW_KEYWORDS = observer.KEYWORDS
CHUNK_BYTES = 2**20  # observations are compressed, and held in memory, about this much at a time

# The rest of a dataset's metadata, from its id and the keywords of an env that simply resets into all of its episodes.
Describe = Callable[[str, dict[str, Any] | None], dict[str, Any]]


def write(name: str, replays: Iterable[Replay], view: dict[str, Any], describe: Describe) -> "MinariDataset":
    """Write the dataset, whole or not at all. An exact copy of an earlier episode is left out."""
    home, view = check(name, view), as_builtin(view)  # Minari stores the env's keywords as JSON
    import minari

    from raingym.replay import minari_storage

    episodes = _distinct(map(_checked, replays))
    first = next(episodes, None)
    if first is None:
        raise ValueError("A dataset needs at least one replay")
    first.verify()
    keywords, have_one_env, are_plain = first.env_keywords, True, True
    with gymnasium.make(first.id, continuous=first.continuous, **keywords, **view) as env:
        pass
    minari_storage.make_namespaces(name, home)
    with publish(home, replace=False) as draft:
        stored = minari_storage.create(draft, name, env)
        for number, replay in enumerate(itertools.chain([first], episodes)):
            if _kind(replay) != _kind(first):
                raise ValueError(f"One dataset cannot hold both {_kind(first)} and {_kind(replay)}")
            _add(stored, number, replay, view)
            have_one_env = have_one_env and replay.env_keywords == keywords
            are_plain = are_plain and not replay.options and replay.snapshot is None
        facts = {
            "description": f"Episodes of {first.id}, from raingym {__version__}.",
            "requirements": [f"raingym>={__version__}"],
            "env_spec": env.spec.to_json() if have_one_env and env.spec else None,
            **describe(first.id, keywords if have_one_env and are_plain else None),
        }
        stored.update_metadata({key: value for key, value in facts.items() if value is not None})
    if not have_one_env:
        warnings.warn(
            "These replays differ in their settings, so the dataset has no env for recover_environment(). "
            "Each episode's settings are in its metadata",
            stacklevel=2,
        )
    return minari.load_dataset(name)


def check(name: str, view: Iterable[str]) -> Path:
    """Refuse what can be refused before any episode is played. Return the folder that the dataset would have."""
    optional_imports.require("A dataset", "data", "minari", "h5py", "PIL")
    from minari.dataset.minari_dataset import DATASET_ID_RE
    from minari.storage import get_dataset_path

    for keyword in view:
        if keyword not in VIEW_KEYWORDS:
            raise TypeError(unknown("keyword for a dataset of replays", keyword, VIEW_KEYWORDS))
    parts = DATASET_ID_RE.fullmatch(name) if isinstance(name, str) else None
    if parts is None or parts["version"] is None or "//" in name:
        raise ValueError(f"A dataset's name must look like raindrop/expert-v0, with its version, not {brief(name)}")
    home = get_dataset_path(name)
    if home.exists():
        raise FileExistsError(f"The dataset {name} exists, in {home}. Choose another name or version")
    for namespace in home.parents[: name.count("/")]:
        if namespace.name.lower() == "data" or (namespace / "data").is_dir():  # which is how Minari knows a dataset
            raise ValueError(
                f"The name {name} would lie inside a dataset, where Minari cannot find it. "
                "No part of a name may be `data`, or the name of a dataset"
            )
    return home


def _distinct(replays: Iterable[Replay]) -> Iterator[Replay]:
    seen, copies = set(), 0
    for replay in replays:
        start = json.dumps([replay.id, replay.episode_seed, replay.settings, replay.checksum], sort_keys=True)
        if (digest := hashlib.sha256(start.encode() + replay.actions.tobytes()).digest()) in seen:
            copies += 1
        else:
            seen.add(digest)
            yield replay
    if copies:
        warnings.warn(
            f"The dataset leaves out {counted(copies, 'exact copy', 'exact copies')} of its episodes", stacklevel=2
        )


def _checked(replay: Any) -> Replay:
    if not isinstance(replay, Replay):
        raise TypeError(f"A dataset is made of replays, such as Replay.load(path), and this is {brief(replay)}")
    if not len(replay):
        raise ValueError("A replay with no steps cannot be an episode of a dataset")
    return replay


def _kind(replay: Replay) -> str:
    return f"{replay.id} with {'continuous' if replay.continuous else 'discrete'} actions"


def _by_path(observation: Any) -> dict[str, np.ndarray]:
    """Each array of an observation, by its path in an episode's part of the file."""
    if isinstance(observation, dict):
        return {f"observations/{name}": part for name, part in observation.items()}
    return {"observations": observation}


def _add(stored: Any, number: int, replay: Replay, view: dict[str, Any]) -> None:
    """Minari would hold an episode's observations all at once, and store them raw or as JPEG. So they are streamed
    into its file here, compressed without loss, and Minari appends the last one along with everything else."""
    import h5py
    from minari.data_collector import EpisodeBuffer

    from raingym.replay.minari_storage import guarded

    env, observation = replay.resume(**view)
    core = cast(Env, env.unwrapped).core
    actions = core.action_set.from_own(replay.actions, replay.continuous)
    infos = {name: [values[0]] for name, values in core.info(slice(None)).items()}
    rewards, terminations = np.zeros(len(replay)), np.zeros(len(replay), bool)
    rows = min(max(CHUNK_BYTES // sum(part.nbytes for part in _by_path(observation).values()), 1), len(replay) + 1)
    with env, guarded(stored) as (target, raise_pending), h5py.File(target, "a", track_order=True) as file:
        arrays = {
            path: file.create_dataset(
                f"episode_{number}/{path}",
                (len(replay), *part.shape),
                part.dtype,
                chunks=(rows, *part.shape),
                maxshape=(None, *part.shape),
                compression="gzip",
            )
            for path, part in _by_path(observation).items()
        }
        for start in range(0, len(replay), rows):
            chunk = []
            for step, action in enumerate(actions[start : start + rows], start):
                chunk.append(_by_path(observation))
                observation, rewards[step], terminations[step], _, info = env.step(action)
                for name, values in infos.items():
                    values.append(info[name])
            for path, observations in arrays.items():
                observations[start : start + rows] = [each[path] for each in chunk]
            raise_pending()
    truncations = np.zeros_like(terminations)
    truncations[-1] = not terminations[-1]
    episode = EpisodeBuffer(
        id=number,
        options={**replay.options, "episode_seed": replay.episode_seed} if replay.snapshot is None else None,
        observations=for_each(lambda part: [part], observation),
        actions=actions,
        rewards=rewards,
        terminations=terminations,
        truncations=truncations,
        infos={name: np.array(values) for name, values in infos.items()},
    )
    with guarded(stored) as (_, raise_pending):
        stored.update_episodes([episode])
        raise_pending()
        stored.update_episode_metadata([{"settings": json.dumps(replay.settings)}], [number])
