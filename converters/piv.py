"""What all PIV vendors' formats have in common."""

from typing import Any

import numpy as np

from flowmend.converters.labelled import Labelled
from flowmend.converters.meshes import Table
from flowmend.converters.names import parse_label


def vectors(
    format: str,
    columns: Table,
    valid: np.ndarray | bool = True,
    replaced: np.ndarray | bool = False,
    **info: Any,
) -> Labelled:
    """`replaced` marks what the PIV program filled in. Its units must be stated, never assumed."""
    size = len(next(iter(columns.values())))
    if np.ndim(valid):
        columns = {label: c for label, c in columns.items() if parse_label(label).name != "valid"}
        columns["valid"] = np.broadcast_to(valid, size)
    if np.ndim(replaced):  # even if none is, so that all frames of a series have the same columns
        columns = columns | {"replaced": np.broadcast_to(replaced, size)}
    return Labelled(columns, format=format, needs_units=True, **info)


def pop(columns: Table, *names: str) -> np.ndarray | None:
    """Take out the first column with one of these names, whatever its case and unit."""
    for label in columns:
        if parse_label(label).stem.lower() in names:
            return columns.pop(label)
    return None
