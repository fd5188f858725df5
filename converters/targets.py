"""Which files an output may replace: no input, and nothing in a run that it did not write."""

import hashlib
import json
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from flowmend.errors import InputError

DESCRIPTION = "run.flowmend"
WRITTEN = ".flowmend-outputs"  # in a run: the digests of the outputs that were written into it


def require_replaceable(path: Path, inputs: Iterable[Path]) -> None:
    if not path.exists():
        return
    if path.is_dir():
        raise InputError(f"{path} is a folder. Choose another name for the output.")
    if any(other.exists() and path.samefile(other) for other in inputs):
        raise InputError(
            f"{path} is an input and would be lost. Choose another name for the output."
        )
    if (run := _run_around(path)) and _written(run).get(_name(path, run)) != _digest(path):
        raise InputError(
            f"{path} belongs to the run {run} and would be lost. "
            "Choose another name for the output."
        )


def note_written(paths: list[Path]) -> None:
    """So that the same command can be given again."""
    if paths and (run := _run_around(paths[-1])):
        digests = {_name(path, run): _digest(path) for path in paths}
        (run / WRITTEN).write_text(json.dumps(_written(run) | digests))


def _run_around(path: Path) -> Path | None:
    return next((p for p in path.resolve().parents if (p / DESCRIPTION).is_file()), None)


def _name(path: Path, run: Path) -> str:
    return path.resolve().relative_to(run).as_posix()


def _written(run: Path) -> dict[str, str]:
    with suppress(OSError, ValueError, TypeError):
        return dict(json.loads((run / WRITTEN).read_text()))
    return {}


def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
