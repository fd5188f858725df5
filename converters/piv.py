"""What all PIV vendors' formats have in common."""

from typing import Any

import meshio
import numpy as np

from flowmend.converters.meshes import Table, from_labelled
from flowmend.converters.names import parse_label


def vectors(
    format: str,
    columns: Table,
    valid: np.ndarray | bool = True,
    replaced: np.ndarray | bool = False,
    **info: Any,
) -> meshio.Mesh:
    """`replaced` marks what the PIV program filled in. Its units must be stated, never assumed."""
    size = len(next(iter(columns.values())))
    columns = {label: c for label, c in columns.items() if parse_label(label).name != "valid"}
    columns["valid"] = np.broadcast_to(valid, size)
    if np.any(replaced):
        columns["replaced"] = np.broadcast_to(replaced, size)
    return from_labelled(columns, format=format, needs_units=True, **info)


def pop(columns: Table, *names: str) -> np.ndarray | None:
    """Take out the first column with one of these names, whatever its case and unit."""
    for label in columns:
        if label.partition("[")[0].strip().lower() in names:
            return columns.pop(label)
    return None
