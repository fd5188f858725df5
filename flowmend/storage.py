"""A run's folder appears whole or not at all, and replaces nothing but a run's own files."""

import json
import os
import shutil
import tempfile
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from flowmend.backend.archive import FORMAT
from flowmend.errors import InputError

DESCRIPTION, ARRAYS = "run.flowmend", "weights.npz"


def check_destination(folder: Path) -> None:
    """Called before training too, so that no time is spent on a run that cannot be saved."""
    if folder.exists() and not (folder.is_dir() and (_is_run(folder) or not any(folder.iterdir()))):
        raise InputError(f"{folder} exists and is not a Flowmend run. Choose another name.")
    if Path.cwd().is_relative_to(folder.resolve()):
        raise InputError(
            f"The run would replace the working folder, {folder}. Name a folder inside it."
        )
    parent = next(path for path in folder.resolve().parents if path.exists())
    if not parent.is_dir() or not os.access(parent, os.W_OK):
        raise InputError(f"Cannot write to {parent}. Choose another place for the run.")


def _is_run(folder: Path) -> bool:
    return (folder / DESCRIPTION).is_file()


@contextmanager
def new_run(folder: Path, description: dict[str, Any], arrays: dict[str, Any]) -> Iterator[Path]:
    """A scratch folder to fill, which takes the place of `folder` if nothing goes wrong."""
    check_destination(folder)
    folder = folder.resolve()
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=f".{folder.name}-", dir=folder.parent) as scratch:
        new, old = Path(scratch, "new"), Path(scratch, "old")
        new.mkdir()
        yield new
        np.savez(new / ARRAYS, **arrays)
        files = [path.relative_to(new).as_posix() for path in new.rglob("*")]
        (new / DESCRIPTION).write_text(json.dumps(description | {"files": sorted(files)}, indent=1))
        check_destination(folder)
        try:
            if folder.exists():
                _keep_foreign_files(folder, new)
                folder.rename(old)
            new.rename(folder)
        finally:
            if old.exists() and not folder.exists():
                old.rename(folder)


def _keep_foreign_files(old: Path, new: Path) -> None:
    """What the user put into the earlier run stays."""
    own = {DESCRIPTION, *_description(old).get("files", ())} if _is_run(old) else set()
    for path in sorted(old.rglob("*")):
        name = path.relative_to(old)
        if name.as_posix() in own or (path.is_dir() and not path.is_symlink()):
            continue
        target = new / name
        target.parent.mkdir(parents=True, exist_ok=True)
        while target.exists():
            target = target.with_stem(f"{target.stem}-kept")
        shutil.copy2(path, target, follow_symlinks=False)


def _description(folder: Path) -> dict[str, Any]:
    try:
        return dict(json.loads((folder / DESCRIPTION).read_text()))
    except (ValueError, TypeError) as error:
        raise InputError(
            f"The run {folder} is damaged ({error}). Delete it and reconstruct again."
        ) from error


def open_run(path: Path) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
    folder = path.parent if path.name == DESCRIPTION else path
    if not _is_run(folder):
        raise InputError(
            f"{path} is not a Flowmend run. Name a folder that `flowmend reconstruct` wrote."
        )
    description = _description(folder)
    if description.get("format") != FORMAT:
        raise InputError(
            f"The run {folder} has format {description.get('format')}, and this Flowmend reads "
            f"format {FORMAT}. Upgrade Flowmend."
        )
    try:
        with np.load(folder / ARRAYS, allow_pickle=False) as arrays:
            return description, dict(arrays)
    except (OSError, ValueError, EOFError, zipfile.BadZipFile) as error:
        raise InputError(
            f"The run {folder} is damaged ({error}). Copy it again, or reconstruct."
        ) from error
