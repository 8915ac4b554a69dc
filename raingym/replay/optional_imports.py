"""The libraries that only videos and datasets need."""

import importlib.util

_PACKAGES = {"PIL": "Pillow", "imageio_ffmpeg": "imageio-ffmpeg", "minari": "Minari", "h5py": "h5py"}


def require(purpose: str, extra: str, *modules: str) -> None:
    for module in modules:
        if importlib.util.find_spec(module) is None:
            raise ModuleNotFoundError(
                f'{purpose} needs {_PACKAGES[module]}. In the raingym folder, run: pip install ".[{extra}]"'
            )
