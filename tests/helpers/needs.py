"""What a test may need that not every machine has. It says so with a marker, and is skipped where that is missing.

@pytest.mark.needs("data", "fork")              on one test
pytestmark = pytest.mark.needs("train")         on a whole file, which is then not even imported
"""

import ast
import importlib.util
import os
import shutil
import sys

import pytest


def installed(*modules):
    return all(importlib.util.find_spec(name) for name in modules)


DEV_LIBRARIES = (
    "hatch_fancy_pypi_readme",
    "hatchling",
    "mctx",
    "moviepy",
    "nbclient",
    "optax",
    "rl_zoo3",
    "sb3_contrib",
)
OTHER_LIBRARIES = ("gymnax", "rejax", "tianshou", "torchrl")
CHROMIUM = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
NEEDS = {
    "chromium": ("Chromium on PATH, and playwright from the dev extra", CHROMIUM and installed("playwright")),
    "train": ("the train extra", installed("filelock", "matplotlib", "stable_baselines3", "tensorboard", "torch")),
    "data": ("the data extra", installed("h5py", "imageio_ffmpeg", "minari", "PIL")),
    "jax": ("the jax extra", installed("jax")),
    "ray": ("the ray extra", installed("ray", "stable_baselines3")),
    **{name: (f"{name}, from the dev extra", installed(name)) for name in DEV_LIBRARIES},
    **{name: (f"{name}, which no extra installs", installed(name)) for name in OTHER_LIBRARIES},
    "cc": ("a C compiler", os.name == "posix" and shutil.which(os.environ.get("CC", "cc"))),
    "fork": ("fork", hasattr(os, "fork")),
    "posix": ("POSIX signals, file modes and resource limits", os.name == "posix"),
    "permissions": ("a user whom file permissions bind", os.name == "posix" and os.geteuid() != 0),
    "linux": ("Linux", sys.platform == "linux"),
}


def skip_without(names):
    for name in names:
        if name not in NEEDS:
            pytest.fail(f"Unknown need {name!r}. Choose from: {', '.join(NEEDS)}", pytrace=False)
        what, is_here = NEEDS[name]
        if not is_here:
            pytest.skip(f"needs {what}", allow_module_level=True)


def of_file(path):
    """The needs in a file's `pytestmark`, read without running its imports."""
    for statement in ast.parse(path.read_bytes()).body:
        if isinstance(statement, ast.Assign) and ast.unparse(statement.targets[0]) == "pytestmark":
            for node in ast.walk(statement.value):
                if isinstance(node, ast.Call) and ast.unparse(node.func) == "pytest.mark.needs":
                    yield from map(ast.literal_eval, node.args)


class NeedyModule(pytest.Module):
    def collect(self):
        skip_without(of_file(self.path))
        return super().collect()
