"""Columns of measurements, and robust sizes of them."""

from typing import Any

import numpy as np

from flowmend.backend.shapes import Cloud, Points, Values

Table = dict[str, np.ndarray]  # columns of equal length; NaN is "not measured"
COMPONENT = {"x": "u", "y": "v", "z": "w"}


def columns(table: Table, names: tuple[str, ...] | str) -> Cloud:
    """Side by side. One that the table lacks was not measured."""
    missing = np.full(len(next(iter(table.values()))), np.nan)
    return np.column_stack([table.get(name, missing) for name in names])


def coordinates(table: Table, axes: str) -> Cloud:
    return np.column_stack([table[axis] for axis in axes])


def velocities(table: Table, space: str) -> Cloud:
    return columns(table, tuple(COMPONENT[axis] for axis in space))


def vectors(table: Table, name: str, space: str) -> Cloud:
    """Its components along these axes or, if it is a scalar, a single column."""
    return columns(table, (name,) if name in table else tuple(f"{name}_{a}" for a in space))


def stress_names(space: str) -> tuple[str, ...]:
    """Each entry of the tensor, so that a shear stress stands twice."""
    return tuple("".join(sorted(COMPONENT[a] + COMPONENT[b])) for a in space for b in space)


def stress_sizes(table: Table, space: str) -> np.ndarray:
    """The norm of the stress tensor, in the rows that have all of it."""
    sizes = np.linalg.norm(columns(table, stress_names(space)), axis=1)
    return np.asarray(sizes[np.isfinite(sizes)])


def lengths(vectors: Points, components: int) -> Values:
    """Of vectors with gaps, as if the missing components were as large as the others."""
    counts = np.maximum(np.isfinite(vectors).sum(1), 1)
    return np.asarray(np.sqrt(np.nansum(vectors**2, axis=1) * components / counts))


def take(table: Table, rows: np.ndarray | slice) -> Table:
    return {name: column[rows] for name, column in table.items()}


def rms(values: np.ndarray) -> float:
    return float(np.sqrt(np.mean(np.square(values))))


def typical(errors: Values) -> float:
    """The root mean square, without the worst twentieth: those may be wild vectors."""
    return rms(np.sort(abs(errors))[: len(errors) - len(errors) // 20])


def nested(value: Any) -> Any:
    """Lists within lists as tuples, which can be hashed."""
    return tuple(map(nested, value)) if isinstance(value, list) else value
