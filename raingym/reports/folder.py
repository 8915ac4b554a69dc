"""Putting a report in a folder that may hold an earlier report, and anyone's own files.

The new report is made whole in a hidden folder. Then the old report's files all leave before any new one comes in, so
even a process that is killed leaves no mix. A hidden list of checksums tells which files raingym wrote.
"""

import contextlib
import errno
import hashlib
import os
from collections.abc import Iterator
from pathlib import Path

from raingym import files
from raingym.reports.tables import MARKDOWN

CHECKSUMS, LOCK = ".raingym-report", ".raingym-report.lock"
TABLES = ("summary", "improvement", "scores", "also")
PLOTS = ("summary", "improvement", "profile", "curves_score", "curves_steps", "curves_cpu", "curves_wall")
NAMES = (
    MARKDOWN,
    "results.csv",
    *(f"{name}.{suffix}" for name in TABLES for suffix in ("csv", "tex")),
    *(f"{name}.{suffix}" for name in PLOTS for suffix in ("png", "pdf")),
)
_UNLISTED_STARTS = (b"% Brackets hold 95", b"id,algo,seed,", b"id,agent,runs,", b"suite,agent,")


@contextlib.contextmanager
def replacing_report(folder: Path, overwrite: bool) -> Iterator[Path]:
    """Give an empty folder. If the block ends well, its files take the place of the report in `folder`."""
    folder = folder.resolve()
    with files.draft_folder(folder) as new, files.draft_folder(folder) as old:
        yield new
        files.flush(new)
        names = [name for name in NAMES if (new / name).exists()]
        with files.taking_turns(folder / LOCK):
            ours = _written_by_raingym(folder)
            theirs = [name for name in names if os.path.lexists(folder / name) and name not in ours]
            if in_the_way := [name for name in theirs if not overwrite or (folder / name).is_dir()]:
                raise FileExistsError(
                    errno.EEXIST,
                    f"The report would replace {', '.join(in_the_way)}, which raingym did not write or which you have "
                    "edited. Choose another folder, or pass overwrite=True (--overwrite)",
                    str(folder),
                )
            listed = [folder / name for name in ours] + [new / name for name in names]
            files.write_atomically(folder / CHECKSUMS, "".join(f"{_checksum(path)}\n" for path in listed).encode())
            leaving = [(folder / name, old / name) for name in NAMES if name in ours or name in theirs]
            files.move_all([*leaving, *((new / name, folder / name) for name in reversed(names))])


def _written_by_raingym(folder: Path) -> list[str]:
    """The files that a report may replace or remove. An empty one holds nothing to lose."""
    present = [name for name in NAMES if (folder / name).is_file()]
    if not (folder / CHECKSUMS).is_file():
        return [name for name in present if _is_of_unlisted_report(folder / name) or not (folder / name).stat().st_size]
    listed = {*(folder / CHECKSUMS).read_bytes().decode(errors="replace").split(), hashlib.sha256().hexdigest()}
    return [name for name in present if _checksum(folder / name) in listed]


def _is_of_unlisted_report(path: Path) -> bool:
    """Earlier releases kept no list, and a copy of a folder may leave it out. Then each file must tell by itself."""
    page = path.with_name(MARKDOWN)
    if not page.is_file() or b"Brackets hold 95% intervals" not in page.read_bytes():
        return False
    if path.suffix in (".png", ".pdf"):  # of all matplotlib's PDFs, ours have no date
        plot = pdf.read_bytes() if (pdf := path.with_suffix(".pdf")).is_file() else b""
        return b"Matplotlib" in plot and b"/CreationDate" not in plot and b"Matplotlib" in path.read_bytes()
    data = path.read_bytes().removeprefix(b"\xef\xbb\xbf")
    return path == page or data.startswith(_UNLISTED_STARTS)


def _checksum(path: Path) -> str:
    """Version control may change the ends of lines, and that is no edit."""
    return hashlib.sha256(path.read_bytes().replace(b"\r\n", b"\n")).hexdigest()
