"""OpenPIV's text files, which state no units."""

import meshio
import numpy as np

from flowmend.converters import piv, text
from flowmend.converters.meshes import Table
from flowmend.errors import InputError

INTERPOLATED = 2


def recognises(labels: list[str]) -> bool:
    names = [label.lower().strip("# ") for label in labels]
    return {"x", "y", "u", "v"} <= set(names) and ("flags" in names or "mask" in names)


def read_columns(columns: Table) -> meshio.Mesh:
    columns, none = dict(columns), np.zeros(len(next(iter(columns.values()))))
    flags, mask = (
        none if (c := piv.pop(columns, name)) is None else c for name in ("flags", "mask")
    )
    return piv.vectors(
        "openpiv", columns, (flags == 0) & (mask == 0), (flags == INTERPOLATED) & (mask == 0)
    )


def read_headless(lines: list[str], start: int) -> meshio.Mesh:
    """Column 5 is a flag if it holds only 0, 1 and 2, and otherwise a signal-to-noise ratio."""
    rows = text.numbers(lines, start, None)
    columns = dict(zip("xyuv", rows.T, strict=False))
    extras = [column for column in rows.T[4:] if np.isin(column, (0, 1, 2)).all()]
    mesh = read_columns(columns | dict(zip(("flags", "mask"), extras, strict=False)))
    if len(np.unique(rows[:, 0])) * len(np.unique(rows[:, 1])) != len(rows):
        raise InputError(
            "It has no header, and its first two columns are not a whole grid as in an OpenPIV "
            "file. Add a header such as x y u v, or export it again if it is cut short."
        )
    return mesh
