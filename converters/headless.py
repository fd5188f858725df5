"""Rows of numbers with no header. OpenPIV, PIVlab, MyPTV and OpenFOAM write such files."""

import re
from pathlib import Path

import numpy as np

from flowmend.converters import openpiv, pivlab, text, tracks
from flowmend.converters.labelled import Labelled
from flowmend.converters.meshes import Table
from flowmend.errors import InputError

SAMPLED_SET = re.compile(r".*_(U(?:Mean)?)\.(?i:xy)")  # OpenFOAM names the file after its fields
REMEDY = "Add a header such as x y u v, with a name for each column"


def read(lines: list[str], path: Path) -> Labelled:
    start = text.first_numbers(lines)
    rows = text.numbers(lines, start, text.separator_of(lines[start]))
    if (field := SAMPLED_SET.fullmatch(path.name)) and rows.shape[1] == 6:
        labels = [*"xyz", *(f"{field[1]}:{i}" for i in range(3))]
        return Labelled(dict(zip(labels, rows.T, strict=True)), format="openfoam-set")
    if tracks.is_myptv(rows, path):
        return tracks.read_myptv(rows)
    if path.suffix.lower() == ".xy" or not _is_piv(rows):
        raise InputError(
            "It has no header, and is not a whole grid of x, y, u and v as PIV programs write "
            f"it. {REMEDY}, or export it again if it is cut short."
        )
    columns: Table = dict(zip("xyuv", rows.T, strict=False))
    flags = [column for column in rows.T[4:6] if np.isin(column, (0, 1, 2, 3)).all()]
    if not flags:
        return openpiv.read_columns(columns)
    # PIVlab writes column by column and gives good vectors a 1; OpenPIV row by row, and a 0.
    by_column = rows[0, 0] == rows[1, 0]
    usual = np.bincount(flags[0][np.isfinite(rows[:, 2])].astype(int), minlength=1).argmax()
    if by_column and usual == 1:
        return pivlab.vectors("pivlab-txt", columns, flags[0])
    if usual == 0 and (not by_column or not flags[0].any()):
        return openpiv.read_columns(columns | dict(zip(("flags", "mask"), flags, strict=False)))
    raise InputError(
        "It has no header, and its flags could be PIVlab's (1 is good) or OpenPIV's (0 is good). "
        f'{REMEDY}: "Vector type" for the first, or flags for the second.'
    )


def _is_piv(rows: np.ndarray) -> bool:
    """A third column that never changes is a z or a t."""
    if rows.shape[1] < 4 or len(rows) < 4:
        return False
    nx, ny, levels = (len(np.unique(column)) for column in rows.T[:3])
    whole = min(nx, ny) > 1 and nx * ny == len(rows) == len(np.unique(rows[:, :2], axis=0))
    by_column = rows[0, 0] == rows[1, 0]  # PIVlab may add what it derived
    flagged = np.isin(rows[:, 5:], (0, 1, 2)).all()
    return bool(whole and (levels > 1 or rows.shape[1] == 4) and (by_column or flagged))
