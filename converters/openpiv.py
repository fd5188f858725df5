"""OpenPIV's text files, which state no units."""

import numpy as np

from flowmend.converters import piv
from flowmend.converters.labelled import Labelled
from flowmend.converters.meshes import Table

INTERPOLATED = 2


def recognises(labels: list[str], commented: bool) -> bool:
    """Other programs have a column `mask` too, and may mean the opposite by it."""
    names = {label.lower() for label in labels}
    return {"x", "y", "u", "v"} <= names and ("flags" in names or ("mask" in names and commented))


def read_columns(columns: Table) -> Labelled:
    columns, none = dict(columns), np.zeros(len(next(iter(columns.values()))))
    flags, mask = (
        none if (c := piv.pop(columns, name)) is None else c for name in ("flags", "mask")
    )
    return piv.vectors(
        "openpiv", columns, (flags == 0) & (mask == 0), (flags == INTERPOLATED) & (mask == 0)
    )
