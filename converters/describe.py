"""What a file holds, in its own units and orientation."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from flowmend.converters import davis
from flowmend.converters.formats import frames
from flowmend.converters.meshes import as_grid, table_of
from flowmend.converters.names import AXES, COMPONENTS, VELOCITIES
from flowmend.converters.units import stated_unit
from flowmend.settings import Reading


def describe(
    path: Path, meshes: Sequence[Path] = (), velocity: str | None = None, columns: str | None = None
) -> dict[str, Any]:
    """Of a file with several snapshots, the first."""
    stream = frames(path, meshes, Reading(velocity, columns))
    mesh = as_grid(next(stream))
    table, info = table_of(mesh), mesh.info
    placed, valid = "x" in table, table.get("valid", np.zeros(len(mesh.points))) > 0
    measured = any(name in table for name in VELOCITIES)
    # History points repeat their places at every time.
    place = (
        np.unique(mesh.points, axis=0, return_inverse=True)[1]
        if "t" in table
        else np.arange(len(valid))
    )
    return {
        "format": info["format"] + " (standard deviation)" * davis.is_deviation(path),
        "n_points": int(place.max() + 1) if placed else None,
        "n_valid": int(np.count_nonzero(np.bincount(place[valid]))) if measured else None,
        "n_replaced": int(np.sum(table.get("replaced", 0))),
        "n_cells": sum(len(block.data) for block in mesh.cells),
        "n_frames": 1 + sum(1 for _ in stream),
        "n_times": len(np.unique(table["t"])) if "t" in table else None,
        "grid_shape": info.get("grid_shape"),
        **{f"{a}_bounds": _range(table[a]) if a in table else None for a in "xy"},
        "length_unit": stated_unit(mesh, AXES),
        "velocity_unit": stated_unit(mesh, VELOCITIES),
        **{f"mean_{c}": _mean(table[c][valid]) if c in table else None for c in COMPONENTS},
        "fields": [name for name in table if name not in (*AXES, "valid", "replaced")],
        "time": info.get("time"),
        "viscosity": info.get("viscosity"),
    }


def _range(values: np.ndarray) -> list[float] | None:
    values = values[np.isfinite(values)]
    return [float(values.min()), float(values.max())] if len(values) else None


def _mean(values: np.ndarray) -> float | None:
    values = values[np.isfinite(values)]
    return float(values.mean()) if len(values) else None
