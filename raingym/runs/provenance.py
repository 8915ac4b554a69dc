"""What a result was measured on."""

import importlib.metadata
import os
import platform
import sys
from pathlib import Path
from typing import Any

from raingym.version import __version__

BASE_PACKAGES = ("gymnasium", "numba", "numpy")


def provenance(*packages: str) -> dict[str, Any]:
    """The software, these packages included, and the machine, with nothing that names the user."""
    versions = {"raingym": __version__, "python": platform.python_version()}
    versions.update({package: _version(package) for package in (*BASE_PACKAGES, *packages)})
    return {"versions": versions, "machine": {"system": platform.system(), "cpu": _cpu(), "cores": os.cpu_count()}}


def _version(package: str) -> str:
    """A loaded module's own word comes first: PyPI's torch names its CUDA build only there."""
    return str(getattr(sys.modules.get(package), "__version__", None) or importlib.metadata.version(package))


def _cpu() -> str:
    listing = Path("/proc/cpuinfo")
    lines = listing.read_text().splitlines() if listing.exists() else []
    names = (line.partition(":")[2].strip() for line in lines if line.startswith("model name"))
    return next(names, platform.processor() or platform.machine())
