"""The filter's runs, kept under a hash of what they were trained on."""

import os
from contextlib import suppress
from pathlib import Path

from flowmend.caches import cache_folder, trim_cache
from flowmend.errors import FlowmendError
from flowmend.run import Run, load


def fetch(key: str) -> Run | None:
    with suppress(FlowmendError, OSError):  # a damaged entry is trained again
        run = load(_folder(key))
        os.utime(_folder(key))
        return run
    return None


def keep(key: str, run: Run) -> None:
    with suppress(FlowmendError, OSError):  # a full or read-only cache must not cost the result
        run.save(_folder(key), results=False)
        trim_cache(cache_folder("runs"))


def _folder(key: str) -> Path:
    return cache_folder("runs") / Path(key).name
