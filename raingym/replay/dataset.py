"""Replays as a Minari dataset."""

import hashlib
import itertools
import json
import warnings
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

import gymnasium

from raingym.checks import as_builtin, brief, counted, require_extra, require_known
from raingym.envs.env import Env
from raingym.envs.observations import observer
from raingym.files import publish
from raingym.replay.replay import Replay
from raingym.version import __version__

if TYPE_CHECKING:
    from minari import MinariDataset

VIEW_KEYWORDS = observer.KEYWORDS

# The rest of a dataset's metadata, from its first replay and the keywords of an env that resets into every episode.
Describe = Callable[[Replay, dict[str, Any] | None], dict[str, Any]]


def write(name: str, replays: Iterable[Replay], view: dict[str, Any], describe: Describe) -> "MinariDataset":
    """Write the dataset, whole or not at all. An exact copy of an earlier episode is left out."""
    home, view = check(name, view), as_builtin(view)  # Minari stores the env's keywords as JSON
    import minari

    from raingym.replay import minari_storage

    episodes = _distinct(filter(_has_steps, replays))
    first = next(episodes, None)
    if first is None:
        raise ValueError("A dataset needs at least one replay")
    first.verify()
    keywords, have_one_env, are_plain, have_ends, steps = first.env_keywords, True, True, False, 0
    env = gymnasium.make(first.id, continuous=first.continuous, **keywords, **view)
    minari_storage.make_namespaces(name, home)
    with publish(home, replace=False) as draft:
        stored = minari_storage.create(draft, name, env)
        for number, replay in enumerate(itertools.chain([first], episodes)):
            if _kind(replay) != _kind(first):
                raise ValueError(f"One dataset cannot hold both {_kind(first)} and {_kind(replay)}")
            minari_storage.add(stored, number, replay, cast(Env, env.unwrapped).core)
            steps += len(replay)
            have_one_env = have_one_env and replay.env_keywords == keywords
            are_plain = are_plain and not replay.options and replay.snapshot is None
            have_ends = have_ends or replay.terminated or "max_episode_steps" in keywords
        facts = {
            "total_episodes": number + 1,
            "total_steps": steps,
            "dataset_size": stored.get_size(),
            "description": f"Episodes of {first.id}, from raingym {__version__}.",
            "requirements": [f"raingym>={__version__}"],
            "env_spec": env.spec.to_json() if have_one_env and env.spec else None,
            **describe(first, keywords if have_one_env and are_plain and have_ends else None),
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
    require_extra("A dataset", "data", "minari", "h5py", "PIL")
    from minari.dataset.minari_dataset import DATASET_ID_RE
    from minari.storage import get_dataset_path

    require_known("keyword for a dataset of replays", view, VIEW_KEYWORDS, TypeError)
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


def _has_steps(replay: object) -> bool:
    """A baseline or a study records an episode even if it was ended before its first step."""
    if not isinstance(replay, Replay):
        raise TypeError(f"A dataset is made of replays, such as Replay.load(path), and this is {brief(replay)}")
    if not len(replay):
        warnings.warn(f"The replay of seed {replay.episode_seed} has no steps, and is left out", stacklevel=2)
    return len(replay) > 0


def _kind(replay: Replay) -> str:
    return f"{replay.id} with {'continuous' if replay.continuous else 'discrete'} actions"
