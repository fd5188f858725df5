"""Write NetCDF (classic, 64-bit offsets), with units as the CF conventions have them."""

import re
from pathlib import Path

import meshio
import numpy as np

from flowmend.converters.meshes import Table
from flowmend.converters.names import parse_label
from flowmend.errors import InputError


def write(path: Path, frames: list[tuple[Table, meshio.Mesh]], units: dict[str, str]) -> None:
    """A grid gets a dimension per axis, other points `point`, and a series `t` before them."""
    from scipy.io import netcdf_file

    table, first = frames[0]
    if not all(np.array_equal(mesh.points, first.points) for _, mesh in frames):
        raise InputError("A NetCDF series needs the same points at every time. Write .pvd.")
    axes = _axes(table, first.info.get("grid_shape"))
    sizes = {name: len(axis) for name, axis in axes.items()} or {"point": len(first.points)}
    variables: dict[str, tuple[np.ndarray, tuple[str, ...]]]
    variables = {name: (axis, (name,)) for name, axis in axes.items()}
    timed = {"t": len(frames)} if "time" in first.info else {}
    if timed:
        variables["t"] = np.array([mesh.info["time"] for _, mesh in frames]), ("t",)
    for name in (name for name in table if name not in variables):
        steady = name in ("x", "y", "z") or not timed
        values = table[name] if steady else np.array([own[name] for own, _ in frames])
        dimensions = sizes if steady else timed | sizes
        variables[name] = values.reshape(*dimensions.values()), tuple(dimensions)
    with netcdf_file(path, "w", version=2) as file:
        for name, size in (timed | sizes).items():
            file.createDimension(name, size)
        for label, (values, along) in variables.items():
            said = parse_label(label)
            own = said.unit and not said.unit.startswith("/")
            name = re.sub(r"[^ -.0-~]|^\W", "_", said.stem if own else label, flags=re.ASCII)
            while name in file.variables:
                name += "_"
            variable = file.createVariable(name, "d", along)
            variable[:] = values
            if unit := said.unit if own else units.get(label):
                variable.units = unit.encode()


def _axes(table: Table, shape: list[int] | None) -> Table:
    """Those of a rectangular grid, slowest first."""
    names = "xyz"[: len(shape or ())][::-1]
    if not shape or not {*names} <= table.keys():
        return {}
    axes = {}
    for i, name in enumerate(names):
        rows = np.moveaxis(table[name].reshape(shape[::-1]), i, 0).reshape(shape[::-1][i], -1)
        if (rows != rows[:, :1]).any():
            return {}
        axes[name] = rows[:, 0]
    return axes
