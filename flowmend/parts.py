"""The checkpoints of an unfinished job, in the cache under the job's key."""

import logging
import re
from contextlib import suppress
from pathlib import Path

import numpy as np

from flowmend.backend.tables import Table
from flowmend.backend.training.checkpoints import Shelf
from flowmend.caches import MOST_BYTES, cache_folder, trim
from flowmend.scratch import drafted
from flowmend.storage import DAMAGE

ENTRY = re.compile(r"([0-9a-f]{32})-[0-9a-f]{16}\.npz")  # the user's own files may lie beside them


class Parts(Shelf):
    keeps = True

    def __init__(self, key: str) -> None:
        self._key, self._folder = key, cache_folder("parts")
        self.written = 0
        self._told = False

    def put(self, name: str, arrays: Table) -> None:
        with suppress(OSError):  # a full or read-only cache must not cost the result
            self._folder.mkdir(parents=True, exist_ok=True, mode=0o700)
            with drafted(self._file(name)) as draft:
                np.savez(draft, allow_pickle=False, **arrays)
            self.written += 1
            trim(self._folder, MOST_BYTES, lambda path: _key_of(path) not in (None, self._key))

    def get(self, name: str) -> Table | None:
        with suppress(*DAMAGE), self._file(name).open("rb") as file:  # if damaged, train again
            arrays = dict(np.load(file, allow_pickle=False))
            if not (self._told or self.written):
                logging.getLogger("flowmend").warning("Resumed an unfinished training of this job.")
            self._told = True
            return arrays
        return None

    def discard(self) -> None:
        with suppress(OSError):
            for path in self._folder.iterdir():
                if _key_of(path) == self._key:
                    path.unlink()

    def _file(self, name: str) -> Path:
        return self._folder / f"{self._key}-{name}.npz"


def _key_of(path: Path) -> str | None:
    entry = ENTRY.fullmatch(path.name)
    return entry[1] if entry else None
