"""The file of a Stable-Baselines3 model, and the settings that our runs and rl-zoo3's leave beside it."""

import contextlib
import json
import os
import re
import zipfile
from pathlib import Path
from typing import Any

from raingym.checks import require_extra
from raingym.files import as_path
from raingym.policies.sb3.policy_file import load_policy

RUN_MODEL = "model.zip"  # in the folder of a training run
CHECKPOINT = re.compile(r".*_\d+_steps")  # the stem of a file from CheckpointCallback
_ZOO_RUN = re.compile(r"(.+-v\d+)_\d+.*")  # rl-zoo3's folder for a run, which holds ID.zip
_ZOO_YAML = "!!python/object/apply:collections.OrderedDict"


def find_model(given: str | os.PathLike[str]) -> Path | None:
    """The file that a path means: itself, a run's model, or itself with the `.zip` that `model.save` adds."""
    path = as_path(given)
    candidates = [path, path / RUN_MODEL, Path(f"{path}.zip")]
    if zoo_run := _ZOO_RUN.fullmatch(path.absolute().name):
        candidates.append(path / f"{zoo_run[1]}.zip")
    return next((each for each in (*candidates, path / "best_model.zip") if each.is_file()), None)


def load(path: Path) -> tuple[Any, dict[str, Any]]:
    """The policy in a model's or a policy's file, and any attributes of the model. Its pickles must be trusted."""
    if not zipfile.is_zipfile(path):
        hint = ". Statistics or a replay buffer cannot play: give the model that was saved with them"
        raise ValueError(
            f"{path} is not a Stable-Baselines3 model: it is not a zip file, or it is cut short"
            + hint * (path.suffix == ".pkl")
        )
    require_extra("Opening a Stable-Baselines3 model", "train", "stable_baselines3", "torch")
    from stable_baselines3.common.save_util import load_from_zip_file

    try:
        with zipfile.ZipFile(path) as archive:
            if any(name.endswith("/data.pkl") for name in archive.namelist()):  # torch's own format
                return load_policy(path), {}
        data, parameters, _ = load_from_zip_file(path, device="cpu")
        if not data or "policy" not in parameters:
            raise ValueError("it holds no policy")
        schedule = () if "n_delta" in data else (lambda _: 0.0,)  # ARS has no optimizer, so its policies take no rate
        keywords = {**({"use_sde": True} if data.get("use_sde") else {}), **data["policy_kwargs"]}
        policy = data["policy_class"](data["observation_space"], data["action_space"], *schedule, **keywords)
        policy.load_state_dict(parameters["policy"])
    except Exception as problem:  # unpickling can raise anything
        raise ValueError(f"{path} is not a Stable-Baselines3 model that can be opened here: {problem}") from problem
    return policy, data


def training_env(model: Path) -> tuple[dict[str, Any], list[str] | None]:
    """The env keywords and the wrappers' names that a run of ours, or of rl-zoo3, has noted beside its model.

    The names are None if there is no such run.
    """
    with contextlib.suppress(OSError, ValueError, LookupError, TypeError):  # the name is common: it may be anyone's
        run = json.loads(model.with_name("run.json").read_bytes())
        if run["format"] == "raingym run":
            return dict(run["recipe"]["env"]), []
    keywords, wrappers, is_noted = dict[str, Any](), [], False
    for folder in zoo_folders(model):
        config, arguments = _zoo_file(folder / "config.yml"), _zoo_file(folder / "args.yml")
        is_noted |= bool(config)
        keywords |= config.get("env_kwargs") or arguments.get("env_kwargs") or {}
        for listed in filter(None, (config.get("env_wrapper"), config.get("vec_env_wrapper"))):
            for wrapper in listed if isinstance(listed, list) else [listed]:
                wrappers.append(str(next(iter(wrapper)) if isinstance(wrapper, dict) else wrapper).rpartition(".")[2])
    return keywords, wrappers if is_noted else None


def zoo_folders(model: Path) -> list[Path]:
    """rl-zoo3 keeps a run's settings and statistics in a folder named for the id. Its downloads are one folder."""
    folders = [model.with_suffix("")]
    if model.stem == "best_model" or CHECKPOINT.fullmatch(model.stem):
        folders = [path.parent for path in model.parent.glob("*-v[0-9]*/config.yml")]
    return [folder for folder in (*folders, model.parent) if folder.is_dir()]


def _zoo_file(path: Path) -> dict[str, Any]:
    """One of rl-zoo3's YAML files, with Python's objects read as plain lists and names. Anyone else's is empty."""
    text = path.read_text("utf-8", errors="replace") if path.is_file() else ""
    if not text.startswith(_ZOO_YAML):
        return {}
    require_extra("Reading the settings of an rl-zoo3 run", "train", "yaml")
    import yaml

    class Loader(yaml.SafeLoader):
        pass

    def plain(loader: Any, name: str, node: Any) -> Any:
        return loader.construct_sequence(node, deep=True) if isinstance(node, yaml.SequenceNode) else name

    Loader.add_multi_constructor("tag:yaml.org,2002:python/", plain)
    try:
        return dict(yaml.load(text, Loader)[0])
    except (yaml.YAMLError, LookupError, TypeError, ValueError) as problem:
        raise ValueError(f"{path} is damaged, so the model's env is unknown: {problem}") from None
