"""The numeric arrays in .npz, .mat, HDF5 and NetCDF files, with the units that they state."""

import math
import zipfile
from collections import Counter
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from flowmend.converters import limits
from flowmend.converters.arrays import Array
from flowmend.converters.meshes import check_size
from flowmend.converters.names import with_unit
from flowmend.errors import InputError

NUMERIC = "biuf"


def _check_shapes(shapes: Iterable[tuple[int, ...]]) -> None:
    sizes = [math.prod(shape) for shape in shapes]
    check_size(max([1, *sizes]) // limits.VALUES_PER_POINT + 1)
    limits.check_bytes(8 * sum(sizes))


def is_npz(path: Path) -> bool:
    with zipfile.ZipFile(path) as archive:
        return all(name.endswith(".npy") for name in archive.namelist())


def read_npz(path: Path) -> dict[str, Array]:
    found = {}
    with np.load(path, allow_pickle=False) as file:
        limits.check_bytes(sum(member.file_size for member in file.zip.infolist()))
        for name in file:
            try:
                found[name] = file[name]
            except ValueError as error:
                if "allow_pickle" not in str(error):  # objects are never loaded
                    raise
    return {name: Array(a) for name, a in found.items() if a.dtype.kind in NUMERIC}


def load_matlab(path: Path) -> dict[str, Any]:
    from scipy.io import loadmat, whosmat
    from scipy.io.matlab import MatReadError

    try:
        with path.open("rb") as file:
            _check_shapes(shape for _, shape, _ in whosmat(file))
            return {k: v for k, v in loadmat(file).items() if isinstance(v, np.ndarray)}
    except MatReadError as error:
        raise ValueError(error) from error


def matlab_arrays(variables: Mapping[str, Any]) -> dict[str, Array]:
    """With the fields of each struct."""
    found = dict(variables)
    for name, value in variables.items():
        if value.dtype.names and value.size == 1:
            found |= {f"{name}/{key}": np.asarray(value[key].item()) for key in value.dtype.names}
    return _shortened({k: (Array(a), "") for k, a in found.items() if a.dtype.kind in NUMERIC})


def read_hdf5(path: Path) -> dict[str, Array]:
    """NetCDF 4 and MATLAB 7.3 files are HDF5 too."""
    import h5py

    sets: dict[str, Any] = {}

    def visit(name: str, item: Any) -> None:
        if isinstance(item, h5py.Dataset) and item.dtype.kind in NUMERIC and item.shape is not None:
            bare = _text(item.attrs.get("NAME")).startswith("This is a netCDF dimension")
            if (
                not bare
                and not name.startswith("#")
                and _text(item.attrs.get("MATLAB_class")) != "char"
            ):
                sets[name] = item

    def dimensions(item: Any) -> tuple[str, ...]:
        names = [item.name] if item.is_scale else [own[0].name for own in item.dims if len(own)]
        return tuple(names) if len(names) == item.ndim else ()

    with h5py.File(path) as file:
        if any(name.startswith(("typevector", "resultslist")) for name in file):
            raise InputError(
                "It is PIVlab's, in MATLAB's format 7.3. Export it from PIVlab as text."
            )
        file.visititems(visit)
        _check_shapes(item.shape for item in sets.values())
        return _shortened(
            {k: _decoded(item[()], dimensions(item), item.attrs) for k, item in sets.items()}
        )


def read_netcdf(path: Path) -> dict[str, Array]:
    from scipy.io import netcdf_file

    with path.open("rb") as stream, netcdf_file(stream, mmap=False) as file:
        return _shortened(
            {
                name: _decoded(own.data, own.dimensions, own._attributes)
                for name, own in file.variables.items()
                if own.data.dtype.kind in NUMERIC
            }
        )


def _text(value: Any) -> str:
    value = np.ravel("" if value is None else value)[0]
    return value.decode(errors="replace") if isinstance(value, bytes) else str(value)


def _decoded(
    stored: Any, dimensions: tuple[str, ...], attributes: Mapping[str, Any]
) -> tuple[Array, str]:
    """The values and their unit, by the CF conventions."""
    marks = [attributes[key] for key in ("_FillValue", "missing_value") if key in attributes]
    missing = np.isin(stored, np.concatenate([[], *map(np.ravel, marks)]))
    values = np.where(missing, np.nan, np.asarray(stored, float))
    values = values * attributes.get("scale_factor", 1) + attributes.get("add_offset", 0)
    unit = next((attributes[key] for key in attributes if key.lower() in ("units", "unit")), None)
    return Array(np.asarray(values), dimensions), _text(unit).partition(" since ")[0]


def _shortened(arrays: dict[str, tuple[Array, str]]) -> dict[str, Array]:
    """Labels with the unit, and without the group where the name alone is enough."""
    uses = Counter(name.rpartition("/")[2] for name in arrays)
    labelled = {}
    for name, (array, unit) in arrays.items():
        short = name.rpartition("/")[2]
        label = short if uses[short] == 1 else name.replace("/", ".")
        labelled[with_unit(label, unit)] = array
    return labelled
