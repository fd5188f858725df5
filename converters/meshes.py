"""The one convention for meshes, and the same data as a table of columns.

A mesh has `velocity` as a vector (or else `u`, `v` or `speed` alone), `pressure`, stresses `uu`,
`uv`..., and `valid`. Its `info` is a dict with what the file stated: format, units, time,
viscosity, grid shape.
"""

import math
from collections.abc import Mapping, Sequence
from itertools import count, takewhile
from typing import Any

import meshio
import numpy as np

from flowmend.converters.names import AXES, COMPONENTS, VELOCITIES
from flowmend.errors import InputError

Table = dict[str, np.ndarray]
VECTORS = {
    "velocity": tuple(COMPONENTS),
    **{
        f"velocity_{part}": tuple(f"{component}_{part}" for component in COMPONENTS)
        for part in ("mean", *(f"{wave}{k}" for wave in ("cos", "sin") for k in range(1, 10)))
    },
    "vorticity": ("vorticity_x", "vorticity_y", "vorticity_z"),
    "friction": ("friction_x", "friction_y", "friction_z"),
    "forcing": ("f_x", "f_y", "f_z"),
    "forcing_solenoidal": ("fs_x", "fs_y", "fs_z"),
}
MOST_POINTS = 50_000_000


def make_mesh(table: Table, cells: Sequence[meshio.CellBlock] = (), **info: Any) -> meshio.Mesh:
    columns = dict(table)
    zeros = np.zeros(len(next(iter(table.values()))))
    points = np.column_stack([columns.pop(axis, zeros) for axis in AXES])
    data = {}
    for name, parts in VECTORS.items():
        several = sum(part in columns for part in parts) >= 2 and name not in columns
        if several and not _lacks_one(parts, columns, points):
            info[f"{name}_components"] = [part for part in parts if part in columns]
            data[name] = np.column_stack([columns.pop(part, zeros) for part in parts])
    for name in [label[:-2] for label in columns if label.endswith(":0")]:
        labels = takewhile(columns.__contains__, (f"{name}:{i}" for i in count()))
        data[name] = np.column_stack([columns.pop(label) for label in list(labels)])
    data |= {"pressure" if name == "p" else name: column for name, column in columns.items()}
    info["axes"] = "".join(axis for axis in AXES if axis in table)
    return meshio.Mesh(points, list(cells), point_data=data, info=info)


def _lacks_one(parts: Sequence[str], columns: Table, points: np.ndarray) -> bool:
    """In a vector, the u or v that was not measured would pass for a zero."""
    missing = [axis for axis in (0, 1) if parts[axis] not in columns]
    return bool(missing) and len(np.unique(points[:, missing[0]])) > 1 == len(
        np.unique(points[:, 2])
    )


def velocity_of(mesh: meshio.Mesh) -> np.ndarray:
    """A column for each component, or the speed, that the mesh has; there may be none."""
    table = table_of(mesh)
    columns = [table[name] for name in VELOCITIES if name in table]
    return np.reshape(columns, (len(columns), len(mesh.points))).T


def in_fluid(field: meshio.Mesh) -> np.ndarray:
    """Where a result has values. A measured w may have gaps there."""
    return np.asarray(np.isfinite(field.point_data["velocity"]).sum(1) > 1)


def without_solids(field: meshio.Mesh, cropped: bool = False) -> meshio.Mesh:
    """Solids are left without cells and, if `cropped`, without points."""
    fluid = in_fluid(field)
    kept = fluid if cropped else np.ones_like(fluid)
    number = kept.cumsum() - 1
    cells = [
        meshio.CellBlock(block.type, number[block.data[fluid[block.data].all(1)]])
        for block in field.cells
    ]
    data = {name: array[kept] for name, array in field.point_data.items()}
    info = field.info | {"blanked": False, "grid_shape": None}
    return meshio.Mesh(field.points[kept], cells, data, info=info)


def polylines(lengths: Sequence[int]) -> list[meshio.CellBlock]:
    """The cells of lines whose points follow each other."""
    ends = np.cumsum(lengths)
    starts = np.delete(np.arange(ends[-1]), ends - 1)
    return [meshio.CellBlock("line", np.column_stack([starts, starts + 1]))]


def table_of(mesh: meshio.Mesh) -> Table:
    table = {axis: mesh.points[:, AXES.index(axis)] for axis in mesh.info["axes"]}
    for name, array in mesh.point_data.items():
        if stated := mesh.info.get(f"{name}_components"):
            table |= {p: array[:, i] for i, p in enumerate(VECTORS[name]) if p in stated}
        else:
            table |= split_arrays({"p" if name == "pressure" else name: array})
    return table


def with_table(mesh: meshio.Mesh, table: Table, **info: Any) -> meshio.Mesh:
    return make_mesh(table, mesh.cells, **mesh.info | info)


def split_arrays(arrays: Mapping[str, Any]) -> Table:
    """One column for each component, named as ParaView names them."""
    columns: Table = {}
    for name, values in arrays.items():
        array = np.asarray(values)
        if array.ndim == 2 and array.shape[1] > 1:
            columns |= {f"{name}:{i}": array[:, i] for i in range(array.shape[1])}
        else:
            columns[name] = array.ravel()
    return columns


def grid_cells(shape: Sequence[int]) -> list[meshio.CellBlock]:
    """Of a grid of two or three dimensions, whose first index runs fastest."""
    if min(shape) < 2:
        return []
    index = np.arange(np.prod(shape)).reshape(shape[::-1])
    firsts = index[(slice(-1),) * len(shape)].reshape(-1, 1)
    square = np.array([0, 1, shape[0] + 1, shape[0]])
    if len(shape) == 2:
        return [meshio.CellBlock("quad", firsts + square)]
    return [meshio.CellBlock("hexahedron", firsts + np.r_[square, square + shape[0] * shape[1]])]


def as_grid(mesh: meshio.Mesh) -> meshio.Mesh:
    """If the points fill a rectangular grid: the same with rising axes, x fastest, and cells."""
    if mesh.cells or not np.isfinite(mesh.points).all():
        return mesh
    axes = mesh.points.T[: 2 + bool(np.ptp(mesh.points[:, 2]))]
    numbers, shape = zip(*map(_levels, axes), strict=True)
    if min(shape) < len(shape) or math.prod(shape) != len(mesh.points):
        return mesh
    order = np.full(len(mesh.points), -1)
    order[np.ravel_multi_index(numbers[::-1], shape[::-1])] = np.arange(len(order))
    if order.min() < 0:
        return mesh
    data = {name: array[order] for name, array in mesh.point_data.items()}
    info = mesh.info | {"grid_shape": list(shape)}
    return meshio.Mesh(mesh.points[order], grid_cells(shape), point_data=data, info=info)


def _levels(values: np.ndarray) -> tuple[np.ndarray, int]:
    """The number of each value among the distinct ones, whose last digits may differ."""
    distinct = np.unique(values)
    starts = distinct[np.r_[True, np.diff(distinct) > 1e-6 * np.ptp(distinct)]]
    return np.searchsorted(starts, values, "right") - 1, len(starts)


def check_size(points: int) -> None:
    if not 0 < points <= MOST_POINTS:
        raise InputError(
            f"It holds or claims {points:,} points; Flowmend reads from 1 to {MOST_POINTS:,}. "
            "Export it again, or a part of it."
        )
