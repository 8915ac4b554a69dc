"""Firefly, the example game, with changes to its source."""

import importlib.util
import itertools
import sys

import raingym
from helpers.envs import ROOT

EXAMPLE = ROOT / "examples" / "firefly"
SOURCE = (EXAMPLE / "firefly.py").read_text(encoding="utf-8")
_numbers = itertools.count()


def firefly(folder, *changes, env_id="Firefly-v0", own_file=False):
    """Register Firefly with each (old, new) text replaced. Return its module.

    A checked kernel is cached by its file's name, so only a test of what errors say needs its `own_file`.
    """
    source = SOURCE
    for old, new in changes:
        assert source.count(old) == 1, old
        source = source.replace(old, new)
    path = folder / f"firefly{next(_numbers)}.py"
    path.write_text(source, encoding="utf-8")
    spec = importlib.util.spec_from_file_location("firefly", path)  # always one name, as after an edit
    module = sys.modules["firefly"] = importlib.util.module_from_spec(spec)
    exec(compile(source, path if own_file else EXAMPLE / "firefly.py", "exec"), vars(module))
    raingym.register(env_id, module.FIREFLY)
    return module
