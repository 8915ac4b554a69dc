#!/usr/bin/env bash
# Check every id's pinned trajectories on 64-bit Arm, under qemu, from x86-64 Debian 12.
#
#     tools/under_qemu.sh                          the pins, which take a few minutes for each game
#     tools/under_qemu.sh -m raingym_cli list      any other arguments for python
#
# It needs Debian's qemu-user-static. The first run unpacks Debian's Arm Python into .venv-qemu, and installs nothing
# on the machine.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
home=$root/.venv-qemu

if [[ ! -e $home/system/usr/bin/python3.11 ]]; then
    mkdir -p "$home"/apt/{lists,archives}/partial
    touch "$home/apt/status"
    apt=(apt-get --quiet --quiet -o APT::Architecture=arm64 -o APT::Architectures=arm64
        -o "Dir::State=$home/apt" -o "Dir::State::status=$home/apt/status" -o "Dir::Cache=$home/apt")
    "${apt[@]}" update
    "${apt[@]}" install --download-only --no-install-recommends python3.11 libstdc++6 libgomp1
    for package in "$home"/apt/archives/*.deb; do dpkg --extract "$package" "$home/system"; done
fi
if ! cmp --silent "$root/pyproject.toml" "$home/installed.toml"; then
    rm -rf "$home/site"
    python3 -m pip install --quiet --no-compile --target "$home/site" --python-version 3.11 --only-binary=:all: \
        --platform manylinux_2_28_aarch64 --platform manylinux2014_aarch64 "$root" hypothesis pytest
    cp "$root/pyproject.toml" "$home/installed.toml"
fi

(($#)) || set -- -m pytest -v "$root/tests/release/test_frozen.py" -k as_pinned
export PYTHONHOME=$home/system/usr PYTHONPATH=$root:$root/agents:$root/scripts:$home/site RAINGYM_CACHE=$home/cache
exec qemu-aarch64-static -cpu neoverse-n1 -L "$home/system" "$home/system/usr/bin/python3.11" "$@"
