"""Read and convert files, without loading JAX."""

from collections.abc import Iterator, Mapping
from os import PathLike
from pathlib import Path
from typing import Any, Protocol, TypeGuard, Unpack

import meshio

from flowmend.converters import components, objects, placeholders, writers
from flowmend.converters.meshes import table_of, with_table
from flowmend.converters.series import (
    Paths,
    as_paths,
    by_time,
    expand,
    join,
    snapshots,
    timed_tracks,
)
from flowmend.converters.series import average as average_of
from flowmend.converters.slabs import flattened
from flowmend.converters.units import standardise
from flowmend.options import ReadingOptions
from flowmend.settings import Reading, split_options
from flowmend.signatures import listing_options


class Arraylike(Protocol):
    """An array, a pandas table or an xarray data set."""

    def __array__(self) -> Any: ...


class VtkData(Protocol):
    """A data set of VTK's or pyvista's."""

    def GetDataObjectType(self) -> int: ...


type Source = Paths | meshio.Mesh | Mapping[str, Any] | Arraylike | VtkData


@listing_options(Reading)
def read(data: Source, mesh: Paths | None = None, **options: Unpack[ReadingOptions]) -> meshio.Mesh:
    """A file, list, folder or pattern, or data in memory, as one mesh."""
    return mesh_of(data, mesh, split_options(dict(options))[1])


@listing_options(Reading)
def convert(
    data: Source,
    output: str | PathLike[str],
    mesh: Paths | None = None,
    **options: Unpack[ReadingOptions],
) -> None:
    """Write the data again, in the format that the output's suffix names."""
    frames = frames_of(data, mesh, split_options(dict(options))[1])
    writers.write(Path(output), frames, files_of(data) + as_paths(mesh))


def mesh_of(
    source: Source,
    mesh: Paths | None,
    reading: Reading,
    for_training: bool = False,
    as_listed: bool = False,
) -> meshio.Mesh:
    """`as_listed` keeps the order of a table's rows, where they would be sorted into a grid."""
    parts = frames_of(source, mesh, reading, as_listed)
    if not for_training:
        return join(list(parts))
    found = join(list(map(flattened, parts)), for_training)
    table = table_of(found)
    checked = components.for_training(table, reading)
    return found if checked.keys() == table.keys() else with_table(found, checked)


def frames_of(
    source: Source, mesh: Paths | None, reading: Reading, as_listed: bool = False
) -> Iterator[meshio.Mesh]:
    if isinstance(source, meshio.Mesh) and isinstance(source.info, dict) and "axes" in source.info:
        found = [source]
    elif _names_files(source):
        return snapshots(expand(source), as_paths(mesh), reading, as_listed)
    else:
        labelled = objects.frames(source, reading)
        found = [placeholders.blanked(own.mesh(reading), "The data") for own in labelled]
    parts = [timed_tracks(standardise(own, reading), reading) for own in found]
    if reading.average:
        return iter([average_of(frame for part in parts for frame in by_time(part))])
    if reading.frame_interval and parts[1:] and "t" not in parts[0].point_data:
        for index, part in enumerate(parts):
            part.info["time"] = part.info.get("frame", index) * reading.frame_interval
    return iter(parts)


def _names_files(source: Any) -> TypeGuard[Paths]:
    listed = source if isinstance(source, list | tuple) else [source]
    return all(isinstance(own, str | PathLike) for own in listed)


def files_of(*sources: Any) -> list[Path]:
    """Of data, meshes, walls and taps, those that are files."""
    found = []
    for source in sources:
        listed = source if isinstance(source, list | tuple) else [source]
        names = [own for own in listed if isinstance(own, str | PathLike)]
        found += expand(names) if names else []
    return found
