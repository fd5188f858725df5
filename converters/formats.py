"""Tell a file's format from its content, and read it in its own units and orientation."""

import re
import struct
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from xml.etree import ElementTree

import meshio
import numpy as np

from flowmend.converters import (
    dantec,
    davis,
    nektar_text,
    openpiv,
    pivlab,
    pivview,
    tables,
    tecplot,
    text,
    tsi,
)
from flowmend.converters.meshes import as_grid, check_size, from_labelled, quads, split_arrays
from flowmend.errors import InputError

MOST_BYTES = 8 * 2**30
TEXT_SUFFIXES = (".csv", ".txt", ".dat", ".tsv", ".tec", ".vec", ".v3d", ".xml")
MALFORMED = (
    ValueError,
    TypeError,
    LookupError,
    EOFError,
    struct.error,
    zlib.error,
    SyntaxError,
    meshio.ReadError,
)


@contextmanager
def blaming(path: Path) -> Iterator[None]:
    """Name the file in every failure to read it."""
    try:
        yield
    except InputError as error:
        raise InputError(f"Cannot read {path}. {error}") from error
    except FileNotFoundError as error:
        raise InputError(f"{error.filename} does not exist. Check the path.") from error
    except (OSError, *MALFORMED) as error:
        raise InputError(
            f"Cannot read {path} ({error}). It may be damaged, cut short or in another format "
            "than it claims: copy or export it again."
        ) from error


def is_nektar_folder(path: Path) -> bool:
    return (path / "Info.xml").is_file()


def frames(
    path: Path, meshes: Sequence[Path] = (), velocity: str | None = None
) -> Iterator[meshio.Mesh]:
    """The snapshots in a file: one, for most formats."""
    with blaming(path):
        for mesh in _frames(path, meshes, velocity):
            check_size(len(mesh.points))
            yield mesh


def _frames(path: Path, meshes: Sequence[Path], velocity: str | None) -> Iterator[meshio.Mesh]:
    head, suffix = _head(path), path.suffix.lower()
    kind = re.search(rb'<VTKFile[^>]*\btype="(\w+)"', head)
    nektar_xml = b"<NEKTAR" in head
    if nektar_xml and b"<POINTS" in head and b"<GEOMETRY" not in head:
        yield nektar_text.read_points(path, velocity)
    elif nektar_xml and (b"<GEOMETRY" in head or b"<CONDITIONS" in head):
        raise InputError(
            "It is a Nektar++ mesh or session. Give the .fld or .chk, with this as --mesh."
        )
    elif nektar_xml or (head.startswith(b"\x89HDF") and suffix in (".fld", ".chk", ".rst", ".bse")):
        from flowmend.converters import nektar

        yield nektar.read(path, meshes, velocity)
    elif kind and kind[1] == b"Collection":
        yield from _collection(path, velocity)
    elif kind or head.startswith(b"# vtk DataFile"):
        from flowmend.converters import vtk_files

        yield vtk_files.read(path, kind[1].decode() if kind else "legacy", velocity)
    elif head.startswith(b"MATLAB 7.3"):
        raise InputError(
            "It is a MATLAB 7.3 file. Save it with MATLAB's -v7 option, or export text."
        )
    elif head.startswith(b"MATLAB"):
        yield from pivlab.read_matlab(path)
    elif head.startswith(b"CDF") and b"PIV" in head:
        yield pivview.read_netcdf(path)
    elif suffix == ".vc7" and b"\0" in head:
        yield davis.read_binary(path)
    elif b"<Xdmf" in head:
        from flowmend.converters import xdmf

        yield from xdmf.read(path, velocity)
    elif suffix not in TEXT_SUFFIXES and _meshio_formats(suffix):
        yield _through_meshio(path, _meshio_formats(suffix)[-1], velocity)
    else:
        yield from _text_frames(text.read_lines(path), velocity)


def _head(path: Path) -> bytes:
    if is_nektar_folder(path):
        return b"<NEKTAR"
    size = path.stat().st_size
    if not 0 < size <= MOST_BYTES:
        found = f"larger than the {MOST_BYTES >> 30} GiB that Flowmend reads" if size else "empty"
        raise InputError(f"It is {found}. Export it again{', in parts' * bool(size)}.")
    with path.open("rb") as file:
        return file.read(4096)


def _text_frames(lines: list[str], velocity: str | None) -> Iterator[meshio.Mesh]:
    start = next((i for i, line in enumerate(lines) if line.strip()), 0)
    first = lines[start].strip().strip('"').lower()
    if marked := [i for i, line in enumerate(lines[:100]) if line.lstrip('"').startswith("#DaVis")]:
        yield davis.read_text(lines[marked[0] :])
    elif any(">>*DATA*<<" in line for line in lines[:100]):
        yield dantec.read_text(lines)
    elif first.startswith("pivlab") or any("vector type" in line.lower() for line in lines[:10]):
        yield pivlab.read_text(lines)
    elif first.startswith("# history data"):
        yield nektar_text.read_history(lines[start:])
    elif first.startswith("# forces"):
        yield nektar_text.read_forces(lines[start:])
    elif tecplot.recognises(lines):
        yield from (_from_zone(zone, velocity) for zone in tecplot.zones(lines))
    elif header := tables.find_header(lines):
        columns = tables.read_columns(lines, header)
        if openpiv.recognises(header.labels):
            yield openpiv.read_columns(columns)
        else:
            yield from_labelled(columns, velocity=velocity, format="csv")
    elif len(first.split()) >= 4 and all(map(text.NUMBER.fullmatch, first.split())):
        yield openpiv.read_headless(lines, start)
    else:
        raise InputError(
            "No line names the columns x and y above rows of numbers. Add a header such as "
            "x,y,u,v, or export the data in one of the formats that Flowmend reads."
        )


def _from_zone(zone: tecplot.Zone, velocity: str | None) -> meshio.Mesh:
    if tsi.recognises(zone):
        mesh = tsi.read(zone)
    elif "pivview" in zone.header.lower():
        mesh = pivview.read_zone(zone)
    elif "dynamicstudio" in zone.header.lower():
        mesh = dantec.read_columns(zone.columns)
    elif davis.recognises(zone):
        mesh = davis.read_zone(zone)
    else:
        mesh = from_labelled(zone.columns, zone.cells, velocity, format="tecplot")
    mesh = as_grid(mesh)
    if zone.shape and not mesh.cells:  # a curved grid
        mesh.cells, mesh.info["grid_shape"] = quads(zone.shape), zone.shape
    mesh.info |= {} if zone.time is None else {"time": zone.time}
    return mesh


def _collection(path: Path, velocity: str | None) -> Iterator[meshio.Mesh]:
    for entry in ElementTree.parse(path).iter("DataSet"):
        member = path.parent / entry.attrib["file"]
        if b'"Collection"' in _head(member):
            raise InputError(f"It lists another collection, {member.name}. Open that one instead.")
        for mesh in frames(member, (), velocity):
            mesh.info |= {"time": float(entry.attrib["timestep"])} if entry.get("timestep") else {}
            yield mesh


def _meshio_formats(suffix: str) -> list[str]:
    names = meshio.extension_to_filetypes.get(suffix, [])
    return [name for name in names if hasattr(meshio, name) and not name.startswith("vt")]


def _through_meshio(path: Path, format: str, velocity: str | None) -> meshio.Mesh:
    # meshio.read would print and exit on a malformed file.
    mesh = getattr(meshio, format).read(str(path))
    columns = dict(zip("xyz", np.asarray(mesh.points).T, strict=False)) | split_arrays(
        mesh.point_data
    )
    return from_labelled(columns, mesh.cells, velocity, format=format)
