"""Write docs/reference.md from the signatures and docstrings of the public Python names."""

import dataclasses
import inspect
from collections.abc import Iterator
from pathlib import Path
from types import ModuleType
from typing import Any

import raingym
import raingym.jax
import raingym_agents
from raingym import authoring

PAGE = Path(__file__).resolve().parent.parent / "docs" / "reference.md"
LEAD = """# Python reference

Every public name, from its docstring. `python tools/reference_docs.py` writes this page. The envs' keywords and methods
are in [Environments](environments.md), and `raingym COMMAND --help` describes the command.
"""
# Callers never construct these.
MADE_BY_US = {"Canvas", "Entity", "Env", "EnvParams", "Hands", "Replay", "Report", "Scene", "State", "Trial"}
INTERNAL = {"Game.load_picture", "Game.load_controls", "Game.with_defaults", "Rules.dtype", "Rules.kernel"}
INTERNAL |= {"Hands.feel", "Hands.forget", "Kind.is_thing", "Game.load_agent"}
INTERNAL |= {"Replay.begin", "Replay.env_keywords", "Track.require_place", "Track.require_keywords", "Track.to_dict"}
INTERNAL |= {"Rules.frozen", "Rules.fingerprint", "Rules.with_checks"}


def signature(function: Any) -> str:
    """Without types, which read better in an editor."""
    parameters = [each for each in inspect.signature(function).parameters.values() if each.name not in ("self", "cls")]
    plain = [each.replace(annotation=each.empty) for each in parameters]
    return str(
        inspect.Signature(
            [
                each.replace(default=...) if each.default is not each.empty and "<" in repr(each.default) else each
                for each in plain
            ]
        )
    )


def own_doc(thing: Any) -> str:
    return inspect.cleandoc(thing.__doc__ or "")


def members(cls: type) -> Iterator[str]:
    """A line for each of the class's own methods and properties that has a docstring."""
    for base in (base for base in cls.__mro__ if base.__module__.startswith("raingym")):
        for name, member in vars(base).items():
            function = getattr(member, "__func__", getattr(member, "fget", inspect.unwrap(member)))
            is_public = not name.startswith("_") and f"{cls.__name__}.{name}" not in INTERNAL
            if is_public and inspect.isfunction(function) and function.__doc__:
                call = "" if isinstance(member, property) else signature(function)
                yield f"- `{name}{call}`: {' '.join(own_doc(function).split())}"


def entry(name: str, thing: Any) -> str:
    if not own_doc(thing) or own_doc(thing).startswith(f"{name}("):
        raise ValueError(f"{name} is public, so it needs a docstring")
    is_class = inspect.isclass(thing)
    is_called = not is_class or not (
        name in MADE_BY_US or issubclass(thing, Exception) or thing.__init__ is object.__init__
    )
    is_called |= is_class and issubclass(thing, tuple) and name not in MADE_BY_US
    parts = [f"### `{name}`", *([f"`{name}{signature(thing)}`"] if is_called else []), own_doc(thing)]
    if name in MADE_BY_US and (fields := getattr(thing, "_fields", None) or _dataclass_fields(thing)):
        parts.append(f"Attributes: {', '.join(f'`{field}`' for field in fields)}.")
    return "\n\n".join(filter(None, [*parts, "\n".join(members(thing)) if is_class else ""])).replace("Ellipsis", "...")


def _dataclass_fields(cls: type) -> list[str]:
    return [field.name for field in dataclasses.fields(cls)] if dataclasses.is_dataclass(cls) else []


def section(module: ModuleType, names: list[str]) -> Iterator[str]:
    """Constants have no docstring of their own, so the module's must speak of them."""
    yield f"## `{module.__name__}`\n\n{own_doc(module)}"
    for name in sorted(names, key=str.lower):
        thing = getattr(module, name)
        if callable(thing) and thing.__module__.startswith("raingym"):
            yield entry(name, thing)
        elif f"`{name}`" not in own_doc(module):
            raise ValueError(f"The docstring of {module.__name__} must say what {name} is")


def page() -> str:
    parts = [
        *section(raingym, raingym.__all__),
        *section(raingym.jax, raingym.jax.__all__),
        *section(raingym_agents, raingym_agents.__all__),
        *section(authoring, [*authoring.__all__, *authoring.FOR_PEOPLE]),
    ]
    return LEAD + "\n" + "\n\n".join(parts) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
