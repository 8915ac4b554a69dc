#!/usr/bin/env bash
# Run the tests on Python for Windows, under Wine, from x86-64 Linux.
#
#     tools/under_wine.sh                          every test
#     tools/under_wine.sh -m raingym_cli list      any other arguments for python.exe
#
# It needs micromamba, and Debian's wine and wine64. The first run installs into .venv-wine, which takes minutes.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
home=$root/.venv-wine
windows() { echo "Z:${1//\//\\}"; }

export WINEPREFIX=$home/wine WINEDEBUG=-all LC_ALL=C.UTF-8 OMP_NUM_THREADS=1
export WINEDLLOVERRIDES="mscoree,mshtml,winedbg.exe=;ucrtbase=n,b" # NumPy crashes on Wine's own C runtime
export KMP_AFFINITY=disabled                                       # and torch on asking Wine about the cores
WINEPATH="$(windows "$home/python");$(windows "$home/python/Library/bin");$(windows "$home/python/Scripts")"
export WINEPATH
unset PYTHONPATH
python() { true | wine "$home/python/python.exe" "$@" 2>&1 | cat; } # it cannot start unless its streams are pipes

if [[ ! -e $home/python/python.exe ]]; then
    micromamba create --yes --quiet --prefix "$home/python" --platform win-64 --channel conda-forge python=3.11
    rm -rf "$home/python/lib" # laid out for Linux, and Wine would take it for Lib
fi
if ! cmp --silent "$root/pyproject.toml" "$home/installed.toml"; then
    wine winecfg -v win10 # Wine 8 says that it is Windows 7, and Python's process pools then wait for ever
    python -m ensurepip
    # A newer Typer brings pydantic-core, which Wine cannot load.
    python -m pip install --no-compile --editable "$(windows "$root")[train,data]" torch==2.13.0 typer==0.20.0 \
        hatch-fancy-pypi-readme hatchling hypothesis pytest pytest-xdist
    cp "$root/pyproject.toml" "$home/installed.toml"
fi

(($#)) || set -- -m pytest "$(windows "$root/tests")"
python "$@"
