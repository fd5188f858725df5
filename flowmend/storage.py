"""A run's folder. Saving replaces nothing but a run's own files, and never leaves half a run."""

import hashlib
import json
import os
import secrets
import shutil
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import numpy as np

from flowmend.backend.solution.archive import FORMAT
from flowmend.converters.targets import DESCRIPTION
from flowmend.errors import FlowmendError, InputError
from flowmend.scratch import scratch_in, sweep
from flowmend.settings import OPTIONS

ARRAYS = "weights.npz"
EARLIER = "earlier"  # in a scratch folder: holds the run that is being replaced
DAMAGE = (
    *(OSError, ValueError, TypeError, LookupError, AttributeError, EOFError),
    *(zipfile.BadZipFile, zlib.error),
)


def check_destination(folder: Path, sources: Iterable[str | Path] = ()) -> None:
    """Called before training too, so that no time is spent on a run that cannot be saved."""
    sweep(folder.resolve().parent, "run", _put_back)
    if folder.exists() and not (folder.is_dir() and (_is_run(folder) or not any(folder.iterdir()))):
        raise InputError(f"{folder} exists and is not a Flowmend run. Choose another name.")
    if Path.cwd().is_relative_to(folder.resolve()):
        raise InputError(
            f"The run would replace the working folder, {folder}. Name a folder inside it."
        )
    parent = next(path for path in folder.resolve().parents if path.exists())
    if not parent.is_dir() or not os.access(parent, os.W_OK):
        raise InputError(f"Cannot write to {parent}. Choose another place for the run.")
    replaced = {folder.resolve() / name for name in _own_files(folder)}
    if lost := replaced.intersection(Path(source).resolve() for source in sources):
        raise InputError(
            f"{min(lost)} is an input, and the new run would replace it. "
            "Choose another name for the run."
        )


def _is_run(folder: Path) -> bool:
    return (folder / DESCRIPTION).is_file()


def _recorded(folder: Path, key: str) -> Any:
    """None if there is no such run, or its description is damaged."""
    with suppress(*DAMAGE):
        return json.loads((folder / DESCRIPTION).read_text())[key]
    return None


def _own_files(folder: Path) -> set[str]:
    listed = _recorded(folder, "files")
    return {DESCRIPTION, ARRAYS, *map(str, listed if isinstance(listed, list) else ())}


@contextmanager
def new_run(
    folder: Path,
    description: dict[str, Any],
    arrays: dict[str, Any],
    sources: Iterable[Path] = (),
    results: bool = True,
) -> Iterator[Path]:
    """A scratch folder to fill with results, which then takes the place of `folder`.

    The weights are saved first, so that a failure or a kill meanwhile does not cost the training.
    """
    sources = [source.resolve() for source in sources]
    check_destination(folder, sources)
    folder = folder.resolve()
    folder.parent.mkdir(parents=True, exist_ok=True)
    description = description | {
        "digest": _digest(arrays),
        # Either may hold after a move: that of the run alone, or of the run with its data.
        "sources": [name for path in sources for name in _spellings(path, folder)],
    }
    modes = {name: (folder / name).stat().st_mode for name in _present(folder)}
    if results and _recorded(folder, "digest") != description["digest"]:
        with _replacing(folder, description, arrays, modes):
            pass
    with _replacing(folder, description, arrays, modes) as new:
        yield new


def _present(folder: Path) -> list[str]:
    return [name for name in _own_files(folder) if (folder / name).exists()]


def _spellings(path: Path, folder: Path) -> list[str]:
    return [str(path), *([os.path.relpath(path, folder)] if path.drive == folder.drive else [])]


def sources_of(path: Path) -> list[Path]:
    """The files that a saved run was made from."""
    folder = _folder(path).resolve()
    names = _recorded(folder, "sources") or ()
    return list(dict.fromkeys((folder / name).resolve() for name in names))


def _digest(arrays: dict[str, Any]) -> str:
    digest = hashlib.sha256()
    for name in sorted(arrays):
        digest.update(name.encode() + np.asarray(arrays[name]).tobytes())
    return digest.hexdigest()


@contextmanager
def _replacing(
    folder: Path, description: dict[str, Any], arrays: dict[str, Any], modes: dict[str, int]
) -> Iterator[Path]:
    """`modes` are the permissions that the run's own files had."""
    with scratch_in(folder.parent, "run", _put_back) as scratch:
        new = scratch / "new"
        new.mkdir()
        (scratch / EARLIER).mkdir()
        yield new
        np.savez(new / ARRAYS, **arrays)
        files = [path.relative_to(new).as_posix() for path in new.rglob("*")]
        (new / DESCRIPTION).write_text(json.dumps(description | {"files": sorted(files)}, indent=1))
        for name in modes.keys() & _present(new):
            (new / name).chmod(modes[name])
        check_destination(folder)
        try:
            if folder.exists():
                _take_over(folder, new, _own_files(folder))
                folder.rename(scratch / EARLIER / folder.name)
            new.rename(folder)
        except PermissionError as error:  # Windows moves no folder in which a file is open
            spare = new.rename(folder.with_name(f"{folder.name}-{secrets.token_hex(3)}"))
            raise InputError(
                f"{folder} cannot be replaced ({error.strerror}), so the new run is in {spare}. "
                "Close its files in other programs; then, in Python, "
                f"flowmend.load({str(spare)!r}).save({str(folder)!r})."
            ) from error
        finally:
            _put_back(scratch)


def _put_back(scratch: Path) -> None:
    """An earlier run that was moved aside for one that never arrived."""
    for earlier in scratch.glob(f"{EARLIER}/*"):
        if not (place := scratch.with_name(earlier.name)).exists():
            earlier.rename(place)


def _take_over(old: Path, new: Path, own: set[str], prefix: str = "") -> None:
    """What the user put into the earlier run stays, and so do the folders' permissions."""
    for path in sorted(old.iterdir()):
        name, target = prefix + path.name, new / path.name
        folder = path.is_dir() and not path.is_symlink()
        if name in own and not folder:
            continue
        while os.path.lexists(target) and not (folder and target.is_dir()):
            target = target.with_stem(f"{target.stem}-kept")
        if not folder:
            _link(path, target)
            continue
        target.mkdir(exist_ok=True)
        _take_over(path, target, own, f"{name}/")
        if name in own and not any(target.iterdir()):
            target.rmdir()
    with suppress(OSError, AttributeError):  # not every user, disk or system has groups
        os.chown(new, -1, old.stat().st_gid)
    shutil.copymode(old, new)


def _link(path: Path, target: Path) -> None:
    """The same file, not a copy, so that a log that is open goes on growing."""
    try:
        os.link(path, target, follow_symlinks=False)
    except OSError, NotImplementedError:  # a disk without hard links
        shutil.copy2(path, target, follow_symlinks=False)


@contextmanager
def damage_reported(path: Path) -> Iterator[None]:
    try:
        yield
    except FlowmendError as error:
        raise InputError(f"Cannot open the run {_folder(path)}. {error}") from error
    except DAMAGE as error:
        raise InputError(
            f"The run {_folder(path)} is damaged ({type(error).__name__}: {error}). "
            "Copy it again, or reconstruct."
        ) from error


def _folder(path: Path) -> Path:
    return path.parent if path.name == DESCRIPTION else path


def open_run(path: Path) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
    folder = _folder(path)
    if not _is_run(folder):
        raise InputError(
            f"{path} is not a Flowmend run. Name a folder that `flowmend reconstruct` wrote."
        )
    with damage_reported(path):
        description = json.loads((folder / DESCRIPTION).read_text())
        if description["format"] not in range(1, FORMAT + 1):
            raise InputError(
                f"It has format {description['format']}, and this Flowmend reads formats up to "
                f"{FORMAT}. Upgrade Flowmend."
            )
        if unknown := description["settings"].keys() - OPTIONS.keys():
            raise InputError(
                f"It has a setting {min(unknown)!r} that this Flowmend does not know. Upgrade "
                f"Flowmend or, if {DESCRIPTION} was edited, take that setting out."
            )
        with np.load(folder / ARRAYS, allow_pickle=False) as file:
            arrays = dict(file)
        if "digest" in description and description["digest"] != _digest(arrays):
            raise InputError(
                f"Its {ARRAYS} is damaged or comes from another run. "
                "Copy the whole run again, or reconstruct."
            )
    return description, arrays
