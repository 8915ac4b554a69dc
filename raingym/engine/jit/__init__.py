"""All that touches the insides of Numba or LLVM. Look here first when an upgrade of either breaks something."""

import numba

NUMBA_VERSION = tuple(map(int, numba.__version__.split(".")[:2]))
if NUMBA_VERSION < (0, 62):
    raise ImportError(
        f"raingym needs Numba 0.62.1 or newer, but {numba.__version__} is loaded. "
        "Run `pip install --upgrade numba`, then restart Python or the notebook's runtime"
    )
