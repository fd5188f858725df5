"""How far a training has come, as plain arrays from which it can go on."""

import time
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from flowmend.backend.tables import Table

INTERVAL = 15.0  # seconds between checkpoints, at least
SHARE = 0.02  # of the time, that they may take


class Shelf:
    """Where checkpoints outlast the process. This one keeps nothing."""

    keeps = False

    def put(self, name: str, arrays: Table) -> None:
        pass

    def get(self, name: str) -> Table | None:
        return None


class Checkpoint(NamedTuple):
    step: int
    skipped: int
    history: list[dict[str, float]]
    changes: np.ndarray  # of each network's coefficients
    leaves: list[list[np.ndarray]]  # of each network's state

    def packed(self) -> Table:
        return {
            "place": np.array([self.step, self.skipped]),
            "changes": self.changes,
            **{f"history.{n}": np.array([row[n] for row in self.history]) for n in self.history[0]},
            **{f"leaf.{i}": np.stack(own) for i, own in enumerate(zip(*self.leaves, strict=True))},
        }

    @staticmethod
    def unpacked(arrays: Table) -> "Checkpoint":
        def group(prefix: str) -> Table:
            return {n.removeprefix(prefix): a for n, a in arrays.items() if n.startswith(prefix)}

        (step, skipped), history = arrays["place"].tolist(), group("history.")
        rows = zip(*(column.tolist() for column in history.values()), strict=True)
        return Checkpoint(
            step,
            skipped,
            [dict(zip(history, row, strict=True)) for row in rows],
            arrays["changes"],
            [list(map(np.asarray, own)) for own in zip(*group("leaf.").values(), strict=True)],
        )


class Leg:
    """The steps between two decisions. Each leg has its own checkpoint, so that a training that
    resumes takes the same decisions on the same weights."""

    def __init__(self, shelf: Shelf, name: str) -> None:
        self._shelf, self._name, self._due = shelf, name, time.monotonic() + INTERVAL

    def resumed(self) -> Checkpoint | None:
        arrays = self._shelf.get(self._name)
        return Checkpoint.unpacked(arrays) if arrays else None

    def keep(self, checkpoint: Callable[[], Checkpoint], last: bool) -> None:
        began = time.monotonic()
        if self._shelf.keeps and (last or began >= self._due):
            self._shelf.put(self._name, checkpoint().packed())
            self._due = began + max(INTERVAL, (time.monotonic() - began) / SHARE)
