"""Where Flowmend keeps what saves time and can be made again."""

import os
import shutil
from contextlib import suppress
from functools import cache
from pathlib import Path

MOST_BYTES = 512 * 2**20  # in each cache


def cache_folder(name: str) -> Path:
    home = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    return Path(os.environ.get("FLOWMEND_CACHE") or home / "flowmend") / name


@cache
def is_ready(folder: Path) -> bool:
    """Made and trimmed, once in a process. Without a cache, Flowmend is only slower."""
    with suppress(OSError):
        folder.mkdir(parents=True, exist_ok=True, mode=0o700)
        trim(folder)
    return os.access(folder, os.W_OK)


def trim(folder: Path, most_bytes: int = MOST_BYTES) -> None:
    """Delete the oldest entries beyond the limit. The newest always stays."""
    with suppress(OSError):  # another process may be trimming too
        entries = [path for path in folder.iterdir() if not path.name.startswith(".")]
        total = 0
        for rank, entry in enumerate(sorted(entries, key=lambda path: -path.stat().st_mtime)):
            total += sum(path.stat().st_size for path in (entry, *entry.rglob("*")))
            if rank and total > most_bytes:
                shutil.rmtree(entry) if entry.is_dir() else entry.unlink()
