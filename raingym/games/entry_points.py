"""Finding the games of installed packages, in such a way that one package's failure stays its own."""

import contextlib
import importlib.metadata
import pkgutil
import sys
import warnings
from collections.abc import Iterator

GROUP = "raingym.games"


def installed() -> list[tuple[str, importlib.metadata.EntryPoint]]:
    """Each with its package's name. Packages are read one by one, since one malformed file would hide all of them."""
    found: dict[str, list[importlib.metadata.EntryPoint]] = {}  # a package may lie on the path twice
    for package in importlib.metadata.distributions():
        with skipping(f"a package in {package.locate_file('')}"):
            if GROUP in (package.read_text("entry_points.txt") or ""):
                name = package.name or "with no name"
                with skipping(f"the malformed entry points of the package {name}"):
                    found.setdefault(name, [point for point in package.entry_points if point.group == GROUP])
    return [(name, point) for name, points in found.items() for point in points]


@contextlib.contextmanager
def skipping(what: str) -> Iterator[None]:
    """Run somebody else's code, which may fail in any way, or print where a command writes its results."""
    try:
        with contextlib.redirect_stdout(sys.stderr):
            yield
    except KeyboardInterrupt:
        raise
    except BaseException as problem:
        warnings.warn(f"raingym skipped {what}: {_cause(problem)}", stacklevel=3)


@contextlib.contextmanager
def blaming(env_id: str, package: str) -> Iterator[None]:
    """Any failure to load an installed game, even an exit, is an ImportError that names its package."""
    try:
        yield
    except BaseException as problem:
        if not package or isinstance(problem, KeyboardInterrupt):
            raise
        raise ImportError(f"The package {package} fails to provide {env_id}: {_cause(problem)}") from problem


def _cause(problem: BaseException) -> str:
    is_clear = isinstance(problem, ImportError | TypeError | ValueError) and str(problem)
    return str(problem) if is_clear else f"{type(problem).__name__}: {problem}"


def found_at(place: object, lead: str) -> object:
    """What a `"module:name"` names, or else `place` itself. `lead` is the start of a sentence about it."""
    try:
        return pkgutil.resolve_name(place) if isinstance(place, str) else place
    except (ImportError, AttributeError) as problem:
        raise ImportError(f"{lead} {place!r}, which cannot be loaded: {problem}") from problem
