"""Read and convert files, without loading JAX."""

from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import Any, TypeAlias, Unpack

import meshio
import numpy as np

from flowmend.converters import placeholders, writers
from flowmend.converters.labelled import Labelled
from flowmend.converters.meshes import split_arrays
from flowmend.converters.series import Paths, as_paths, by_time, expand, join, snapshots
from flowmend.converters.series import average as average_of
from flowmend.converters.slabs import flattened
from flowmend.converters.units import standardise
from flowmend.errors import InputError
from flowmend.options import ReadingOptions
from flowmend.settings import Reading, split_options
from flowmend.signatures import listing_options

Source: TypeAlias = Paths | meshio.Mesh | Mapping[str, Any]


@listing_options(Reading)
def read(data: Paths, mesh: Paths | None = None, **options: Unpack[ReadingOptions]) -> meshio.Mesh:
    """A file, list, folder or pattern as one mesh."""
    return mesh_of(data, mesh, split_options(dict(options))[1])


@listing_options(Reading)
def convert(
    data: Paths,
    output: str | PathLike[str],
    mesh: Paths | None = None,
    **options: Unpack[ReadingOptions],
) -> None:
    """Write the data again, in the format that the output's suffix names."""
    files, meshes = expand(data), as_paths(mesh)
    writers.write(
        Path(output), snapshots(files, meshes, split_options(dict(options))[1]), files + meshes
    )


def mesh_of(
    source: Source,
    mesh: Paths | None,
    reading: Reading,
    for_training: bool = False,
    as_listed: bool = False,
) -> meshio.Mesh:
    """`as_listed` keeps the order of a table's rows, where they would be sorted into a grid."""
    if isinstance(source, meshio.Mesh) and isinstance(source.info, dict) and "axes" in source.info:
        found = source
    elif isinstance(source, meshio.Mesh):
        found = _from_memory(
            Labelled.of_arrays(source.points, source.point_data, source.cells), reading
        )
    elif isinstance(source, Mapping):
        found = _from_memory(Labelled(_columns(source)), reading)
    else:
        parts = snapshots(expand(source), as_paths(mesh), reading, as_listed)
        return join(list(map(flattened, parts) if for_training else parts), for_training)
    found = standardise(flattened(found) if for_training else found, reading)
    return average_of(by_time(found)) if reading.average else found


def _from_memory(arrays: Labelled, reading: Reading) -> meshio.Mesh:
    return placeholders.blanked(arrays.mesh(reading), "The data")


def files_of(*sources: Any) -> list[Path]:
    """Of data, meshes, walls and taps, those that are files."""
    found = []
    for source in sources:
        listed = source if isinstance(source, list | tuple) else [source]
        names = [own for own in listed if isinstance(own, str | PathLike)]
        found += expand(names) if names else []
    return found


def _columns(arrays: Mapping[str, Any]) -> dict[str, np.ndarray]:
    """Arrays shaped (N,), (N, 1), (1, N) or as a grid all count as N values."""
    size = next((np.size(arrays[name]) for name in ("x", "X") if name in arrays), None)
    columns = {}
    for name, values in arrays.items():
        array: Any = np.ma.asarray(values)
        if array.dtype.kind not in "biuf":
            continue
        array = np.ma.filled(array.astype(float), np.nan)
        if size in (None, array.size):
            columns[str(name)] = array.ravel()
        elif array.shape in ((size, 2), (size, 3)):
            columns |= split_arrays({name: array})
        else:
            raise InputError(
                f"{name} has shape {array.shape}, but x has {size} values. Give one per point."
            )
    return columns
