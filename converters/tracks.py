"""Particle tracks from OpenPTV and MyPTV. Both number their frames, and neither states a unit."""

import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from flowmend.converters import text
from flowmend.converters.labelled import Labelled
from flowmend.errors import InputError

OPENPTV = re.compile(r"(?i)ptv_is\.(\d+)")
MYPTV = re.compile(r"(?i).*trajector.*")
PREVIOUS, NEXT = 0, 1  # columns of OpenPTV's: the particle's row in those frames, or -1


def read_openptv(files: Sequence[Path]) -> Labelled:
    """A file for each frame: a count, and then rows of previous row, next row, x, y and z."""
    frames = sorted((int(path.suffix[1:]), path) for path in files)
    parts, tracks, heirs, count = [], np.zeros(0, int), np.zeros(0), 0
    for index, (number, path) in enumerate(frames):
        rows = _rows(path)
        follows = index and frames[index - 1][0] == number - 1
        previous = rows[:, PREVIOUS].astype(int).clip(-1) if follows else np.full(len(rows), -1)
        if previous.max(initial=-1) >= len(tracks):
            raise InputError(f"{path.name} links to particles that the frame before it lacks.")
        # Of several particles that claim one predecessor, that names its own.
        rivals = np.bincount(previous + 1)[previous + 1] > 1
        previous[rivals & (np.r_[heirs, -1][previous] != np.arange(len(rows)))] = -1
        tracks = np.where(previous < 0, count + np.arange(len(rows)), np.r_[tracks, -1][previous])
        heirs, count = rows[:, NEXT], count + len(rows)
        parts.append(np.c_[tracks, rows[:, 2:], np.full(len(rows), number - frames[0][0])])
    return _labelled(np.vstack(parts), "openptv")


def _rows(path: Path) -> np.ndarray:
    count, *lines = [own for own in text.decoded(path.read_bytes()).splitlines() if own.strip()]
    rows = text.numbers(lines, 0, text.separator_of(lines[0])) if lines else np.empty((0, 5))
    if rows.shape != (max(int(count.strip(" \t,;")), 0), 5):
        raise InputError(
            f"{path.name} should hold {count.strip()} rows of five numbers, but has {len(rows)} "
            f"of {rows.shape[1]}. It may be cut short: copy it again."
        )
    return rows


def is_myptv(rows: np.ndarray, path: Path) -> bool:
    """It has no header. Each row begins with a track's number, and ends with the frame's."""
    numbered = rows.shape[1] > 6 and not (rows[:, [0, -1]] % 1).any()
    return bool(numbered and MYPTV.fullmatch(path.name))


def read_myptv(rows: np.ndarray) -> Labelled:
    """The velocities of smoothed tracks are per frame, and say no more than the positions."""
    linked = rows[rows[:, 0] >= 0]
    return _labelled(linked[:, [0, 1, 2, 3, -1]], "myptv")


def _labelled(rows: np.ndarray, format: str) -> Labelled:
    columns = dict(zip(("track", "x", "y", "z", "frame"), rows.T, strict=True))
    return Labelled(columns, format=format, needs_units=True)
