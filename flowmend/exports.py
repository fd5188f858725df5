"""A run's fields as the objects of xarray and pyvista, which are imported only here."""

from importlib import import_module
from typing import Any

import meshio
import numpy as np
from numpy.typing import ArrayLike

from flowmend.backend.problem.scales import DIMENSIONS
from flowmend.converters.meshes import table_of, without_solids
from flowmend.errors import SetupError
from flowmend.result import Result


def as_xarray(run: Result, time: ArrayLike | None, resolution: int | None) -> Any:
    xarray = _library("xarray")
    time = run.times if time is None and run.unsteady else time
    times = [None] if time is None else np.ravel(time).tolist()
    grids = [run.grid(own, resolution) for own in times]
    tables, spanned = list(map(table_of, grids)), run.plane.axes[: len(run.plane.space)]
    sizes = {"t": len(times)} if np.ndim(np.asarray(time)) else {}
    sizes |= dict(zip(spanned[::-1], grids[0].info["grid_shape"][::-1], strict=True))
    fields = {
        name: (tuple(sizes), np.reshape([own[name] for own in tables], tuple(sizes.values())))
        for name in tables[0]
        if name not in tuple(run.plane.axes)
    }
    places: dict[str, Any] = {axis: np.unique(tables[0][axis]) for axis in spanned}
    places |= {axis: run.plane.offset for axis in tables[0].keys() & {*"xyz"} - {*spanned}}
    places |= {} if time is None else {"t": np.asarray(time, float)}
    stated = {"model": run.solution.problem.model.name, "verdict": verdict_of(run)}
    data = xarray.Dataset(fields, places, stated)
    for name, variable in data.variables.items():
        variable.attrs |= {"units": unit} if (unit := unit_of(run, name)) else {}
    return data


def as_pyvista(field: meshio.Mesh) -> Any:
    from flowmend.converters.vtk_files import unstructured

    return _library("pyvista").wrap(unstructured(without_solids(field, cropped=True)))


def verdict_of(run: Result) -> str:
    return str(run.solution.assessment.verdict or "not judged")


def unit_of(run: Result, name: str) -> str | None:
    """As the CF conventions spell it. A name such as u_cos1_std has the unit of u."""
    if name.endswith("_Pa"):
        return "Pa"
    if not run.plane.si:
        return None
    if name in ("x", "y", "z", "t"):
        return "s" if name == "t" else "m"
    while name and (name := name.replace("fs_", "f_")) not in DIMENSIONS:
        name = name.rpartition("_")[0]
    speed, length = DIMENSIONS.get(name, (0, 0))
    powers = {"m": speed + length, "s": -speed}
    return " ".join(f"{base}{n if n != 1 else ''}" for base, n in powers.items() if n) or None


def _library(name: str) -> Any:
    try:
        return import_module(name)
    except ImportError as error:
        raise SetupError(f"This needs {name} ({error}). Run pip install {name}") from error
