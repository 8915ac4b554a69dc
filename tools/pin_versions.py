"""Write the versions that are installed beside this Python into constraints.txt. That file's header says when."""

from importlib.metadata import distributions
from pathlib import Path

from packaging.utils import canonicalize_name
from packaging.version import Version

FILE = Path(__file__).resolve().parent.parent / "constraints.txt"
HEADER = """\
# The tested version of every library. start.py and .ci/run install these where they fit the Python and the system.
#
# After adding a library to pyproject.toml, install it into .venv and run:
#     .venv/bin/python tools/pin_versions.py
# To move everything to the newest versions, first delete .venv and see that this passes, on Python 3.11:
#     RAINGYM_UNPINNED=1 .ci/run
"""

if __name__ == "__main__":
    # A public version has no label such as +cpu, which only one build of torch would match.
    versions = {canonicalize_name(each.name): Version(each.version).public for each in distributions()}
    pins = [f"{name}=={versions[name]}\n" for name in sorted(versions.keys() - {"pip", "raingym"})]
    FILE.write_text(HEADER + "".join(pins), newline="\n")
    print(f"Wrote {len(pins)} versions to {FILE}")
