"""A sweep's runs as `Results`, and their copy in its results.json."""

import dataclasses
from pathlib import Path

from raingym import Results
from raingym.runs import file
from raingym.runs.run import Origin
from raingym_agents.sweeps import sources, sweep
from raingym_agents.training.runs import lock, run_files

RESULTS = "results.json"
EDITED = "has been edited or moved since this run was scored"


def check_folder(out: Path) -> None:
    """Refuse, before any work, a folder whose results.json is not a sweep's copy of the runs beside it."""
    if (path := out / RESULTS).exists():
        is_copy = (out / run_files.RUNS).is_dir() and all(run.origin is Origin.SWEEP for run in file.read(path))
        if not is_copy:
            raise FileExistsError(f"{path} holds other results, which a sweep would replace. Choose another --out")


def collect(out: Path) -> Results | None:
    """Every run in the folder, whichever command began it. It brings results.json up to date."""
    jobs = sweep.begun(out)
    for job in jobs:
        _note_edits(job.folder)
    results = Results.load(out / run_files.RUNS) if jobs else None
    if results:
        results.save(out / RESULTS, overwrite=True)
    else:
        (out / RESULTS).unlink(missing_ok=True)  # its runs have been set aside
    return results


def _note_edits(folder: Path) -> None:
    """For a run that was not scored again: another command's, or a learner's whose game still plays the same."""
    used = sources.read(folder)
    if used and used.files and (run := run_files.read_result(folder)):
        edits = [f"{Path(path).name} {EDITED}" for path in used.edited()[:1]]
        if edits != [note for note in run.notes if note.endswith(EDITED)]:
            with lock.in_turn(folder):
                if run := run_files.read_result(folder):
                    others = [note for note in run.notes if not note.endswith(EDITED)]
                    run_files.write_result(folder, dataclasses.replace(run, notes=(*others, *edits)))
