"""All that touches the insides of Numba or LLVM. Look here first when an upgrade of either breaks something."""

from raingym.engine.jit.lazy_numba import numba_version

NUMBA_VERSION = tuple(map(int, numba_version().split(".")[:2]))
if NUMBA_VERSION < (0, 62):
    raise ImportError(
        f"raingym needs Numba 0.62.1 or newer, but {numba_version()} is loaded. "
        "Run `pip install --upgrade numba`, then restart Python or the notebook's runtime"
    )
HAS_OWN_PIPELINE = NUMBA_VERSION <= (0, 68)  # the newest that `pipeline` was tested on
