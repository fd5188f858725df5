"""Where Flowmend keeps what saves time and can be made again."""

import os
import re
import shutil
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path

MOST_BYTES = 512 * 2**20  # in each cache
COMPILED = re.compile(r".+-[0-9a-f]{64}-(?:cache|atime)")  # as JAX names its entries
RUN, RUN_FILES = re.compile(r"[0-9a-f]{32}(?:-stopped)?"), {"run.flowmend", "weights.npz"}


def cache_folder(name: str) -> Path:
    home = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    return Path(os.environ.get("FLOWMEND_CACHE") or home / "flowmend") / name


@cache
def is_ready(folder: Path) -> bool:
    """Made and trimmed, once in a process. Without a cache, Flowmend is only slower."""
    with suppress(OSError):
        folder.mkdir(parents=True, exist_ok=True, mode=0o700)
        trim_cache(folder)
    return os.access(folder, os.W_OK)


def trim_cache(folder: Path) -> None:
    """The user may have named a folder that holds other things too."""
    trim(folder, MOST_BYTES, _is_entry)


def _is_entry(path: Path) -> bool:
    if path.is_symlink() or not path.is_dir():
        return bool(COMPILED.fullmatch(path.name))
    return bool(RUN.fullmatch(path.name)) and set(os.listdir(path)) == RUN_FILES


def trim(folder: Path, most_bytes: int, counts: Callable[[Path], bool]) -> None:
    """Of the entries that count, delete the oldest beyond the limit. The newest always stays."""
    with suppress(OSError):  # another process may be trimming too
        entries = filter(counts, folder.iterdir())
        total = 0
        for rank, entry in enumerate(sorted(entries, key=lambda path: -path.stat().st_mtime)):
            total += sum(path.stat().st_size for path in (entry, *entry.rglob("*")))
            if rank and total > most_bytes:
                shutil.rmtree(entry) if entry.is_dir() else entry.unlink()
