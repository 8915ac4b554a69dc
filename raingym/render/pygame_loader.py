"""What to do before pygame is first imported."""

import functools
import importlib.util
import os
from typing import Any


@functools.cache
def require_pygame() -> None:
    """Raise ImportError, with the cure, unless pygame is there and whole. It is kept from printing its greeting."""
    os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")
    found = importlib.util.find_spec("pygame")
    if found is None or found.origin is None:  # what is left of it still imports, as an empty package
        raise ImportError(
            "Pictures and the arcade need pygame, which is missing or broken here. pygame and pygame-ce share their "
            "files, so uninstalling either breaks the other. Run: pip install --force-reinstall pygame-ce"
        )


def load_with_pygame(module: str) -> Any:
    """Import a module that imports pygame."""
    require_pygame()
    return importlib.import_module(module)
