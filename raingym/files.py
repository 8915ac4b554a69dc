"""Publishing files safely."""

import os
import secrets
from pathlib import Path


def write_atomically(path: str | os.PathLike[str], data: bytes) -> None:
    """Replace a file in one move, so that a crash leaves either the old one or the new."""
    target = Path(path)
    draft = target.with_name(f".{secrets.token_hex(6)}.unfinished")
    try:
        with open(draft, "xb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    except OSError as problem:
        raise OSError(problem.errno, problem.strerror, str(target)) from None
    finally:
        if draft.exists():
            draft.unlink()
