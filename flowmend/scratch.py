"""Scratch folders. Their names say whose they are, so that those of a killed process can go."""

import os
import platform
import shutil
import tempfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path


@contextmanager
def scratch_in(
    parent: Path, kind: str, rescue: Callable[[Path], None] | None = None
) -> Iterator[Path]:
    """`rescue` sees each abandoned folder of this kind before it is deleted."""
    sweep(parent, kind, rescue)
    with tempfile.TemporaryDirectory(prefix=f"{_prefix(kind)}{os.getpid()}-", dir=parent) as name:
        yield Path(name)


@contextmanager
def drafted(path: Path) -> Iterator[Path]:
    """Where to write a file that then takes the place of `path`, whole or not at all."""
    with scratch_in(path.parent, "draft") as scratch:
        yield scratch / path.name
        (scratch / path.name).replace(path)


def sweep(parent: Path, kind: str, rescue: Callable[[Path], None] | None = None) -> None:
    for folder in parent.glob(f"{_prefix(kind)}*-*"):
        from psutil import pid_exists

        with suppress(OSError, ValueError):
            if not pid_exists(int(folder.name.removeprefix(_prefix(kind)).partition("-")[0])):
                if rescue:
                    rescue(folder)
                shutil.rmtree(folder)


def _prefix(kind: str) -> str:
    """A process of another machine that shares the disk may well be alive."""
    return f".flowmend-{kind}-{zlib.crc32(platform.node().encode()):08x}-"
