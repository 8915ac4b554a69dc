"""gymnax and Flax, which raingym suits where they are installed, and does not need."""

import importlib
from types import ModuleType

import jax


def if_installed(name: str) -> ModuleType | None:
    """The module, unless it is missing or was written for another release of JAX."""
    try:
        with jax.ensure_compile_time_eval():  # under jit, the arrays that it makes as it loads would be tracers
            return importlib.import_module(name)
    except (ImportError, AttributeError):
        return None
