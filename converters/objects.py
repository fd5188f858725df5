"""Data in memory. No library is imported for it: whoever has such an object has loaded its own."""

from collections.abc import Iterator, Mapping
from typing import Any

import meshio
import numpy as np

from flowmend.converters import arrays
from flowmend.converters.containers import NUMERIC
from flowmend.converters.labelled import Labelled
from flowmend.converters.meshes import Table, split_arrays
from flowmend.converters.names import parse_label, with_unit
from flowmend.errors import InputError
from flowmend.settings import Reading

PLAIN_COLUMNS = {2: "xy", 4: "xyuv"}


def frames(data: Any, reading: Reading) -> Iterator[Labelled]:
    if isinstance(data, meshio.Mesh):
        yield Labelled.of_arrays(data.points, data.point_data, data.cells)
    elif _is(data, "vtkmodules", "vtkDataObject"):
        from flowmend.converters import vtk_files

        yield vtk_files.labelled(vtk_files.leaves(data), reading)
    elif _is(data, "xarray", "Dataset"):
        yield from _of_xarray(data, reading)
    elif _is(data, "xarray", "DataArray"):
        yield from _of_xarray(data.to_dataset(name=data.name or "values"), reading)
    elif _is(data, "pandas", "DataFrame"):
        yield Labelled(_of_pandas(data))
    elif isinstance(data, Mapping):
        yield from _of_mapping(data, reading)
    elif isinstance(data, np.ndarray) and data.dtype.names:
        yield from _of_mapping({name: data[name] for name in data.dtype.names}, reading)
    else:
        yield Labelled(_of_rows(data))


def _is(data: object, package: str, name: str) -> bool:
    return any(
        (kind.__module__.partition(".")[0], kind.__name__) == (package, name)
        for kind in type(data).__mro__
    )


def _of_rows(data: Any) -> Table:
    rows = np.asarray(data)
    if rows.dtype.kind not in NUMERIC or rows.ndim != 2:
        raise InputError(
            f"Flowmend cannot read a {type(data).__name__} like this. Give files, a dict of "
            "columns, rows of x, y, u and v, or a table or mesh of pandas, xarray or pyvista."
        )
    if rows.shape[1] not in PLAIN_COLUMNS:
        raise InputError(
            f"The array has shape {rows.shape}, so it is unclear what its columns are. Give rows "
            'of x, y, u and v, or name the columns: {"x": rows[:, 0], ...}.'
        )
    return dict(zip(PLAIN_COLUMNS[rows.shape[1]], rows.T.astype(float), strict=True))


def _of_mapping(given: Mapping[str, Any], reading: Reading) -> Iterator[Labelled]:
    """Arrays shaped (N,), (N, 1), (1, N) or as a grid all count as N values."""
    numeric = {
        str(name): np.ma.filled(array.astype(float), np.nan)
        for name, values in given.items()
        if (array := np.ma.asarray(values)).dtype.kind in NUMERIC
    }
    sizes = {parse_label(label).name: array.size for label, array in numeric.items()}
    size, grid = sizes.get("x"), sizes.get("x", 0) * sizes.get("y", 0)
    columns: Table = {}
    for name, values in numeric.items():
        if size in (None, values.size):
            columns[name] = values.ravel()
        elif values.shape in ((size, 2), (size, 3)) and sizes.get("y", size) == size:
            columns |= split_arrays({name: values})
        elif grid and any(own.ndim > 1 and not own.size % grid for own in numeric.values()):
            shaped = {label: arrays.Array(values) for label, values in numeric.items()}
            yield from arrays.frames(shaped, reading, "arrays")  # x and y are a grid's axes
            return
        else:
            raise InputError(
                f"{name} has shape {values.shape}, but x has {size} values. Give one per point."
            )
    yield Labelled(columns)


def _of_pandas(table: Any) -> Table:
    named = [name for name in table.index.names if name is not None and name not in table]
    table = table.reset_index(named) if named else table
    if table.columns.has_duplicates:
        twice = table.columns[table.columns.duplicated()][0]
        raise InputError(f"The table has two columns called {twice!r}. Remove or rename one.")
    columns: Table = {}
    for name, column in table.items():
        label, kind = str(name), column.dtype.kind
        if kind in "mM" and parse_label(label).name == "t":
            columns[with_unit(label, "s")] = _seconds(column.to_numpy(), label)
        elif parse_label(label).name == "body" and kind not in NUMERIC:
            number = column.factorize()[0]
            columns[label] = np.where(number < 0, np.nan, number)
        elif kind in NUMERIC or parse_label(label).name not in (None, "speed"):
            try:
                columns[label] = column.to_numpy(float, na_value=np.nan)
            except (TypeError, ValueError) as error:
                raise InputError(
                    f"The column {label!r} holds text ({error}). Make it numbers, as "
                    "pandas.to_numeric does."
                ) from error
    return columns


def _seconds(times: np.ndarray, label: str) -> np.ndarray:
    if times.dtype.kind != "m":
        raise InputError(f"{label!r} holds dates. Subtract the start, so that they are durations.")
    return np.asarray(times / np.timedelta64(1, "s"))


def _of_xarray(data: Any, reading: Reading) -> Iterator[Labelled]:
    """pivpy's `chc` is positive for a good vector, and its `t` may merely number the frames."""
    found, numbers = {}, []
    for name, own in data.variables.items():
        label, values = "valid" if name == "chc" else str(name), own.values
        unit = str(own.attrs.get("units", ""))
        if "chc" in data and unit == "pix":  # pivpy's default, also for a file in mm and m/s
            unit = ""
        if values.dtype.kind in "mM" and values.size > 1 and parse_label(label).name == "t":
            values, unit = _seconds(values, label), "s"
        if parse_label(label).name == "t" and "frame" in unit:
            numbers = np.ravel(values).tolist()
        elif values.dtype.kind in NUMERIC:
            dimensions = tuple(map(str, own.dims))
            found[with_unit(label, unit)] = arrays.Array(values.astype(float), dimensions)
    for index, frame in enumerate(arrays.frames(found, reading, "xarray")):
        frame.info |= {"frame": numbers[index]} if len(set(numbers)) == len(numbers) > 1 else {}
        frame.info["needs_units"] = "chc" in data
        yield frame
