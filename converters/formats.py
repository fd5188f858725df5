"""Tell a file's format from its content, and read it in its own units and orientation."""

import csv
import gzip
import re
import struct
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from xml.etree import ElementTree

import meshio

from flowmend.converters import (
    arrays,
    containers,
    davis_binary,
    limits,
    nektar_text,
    pivlab,
    pivview,
    placeholders,
    text,
    text_formats,
)
from flowmend.converters.labelled import Labelled
from flowmend.converters.meshes import as_grid, check_size, grid_cells
from flowmend.converters.signatures import GZIP, HDF5, OFFICE, ZIP
from flowmend.errors import InputError
from flowmend.settings import Reading

TEXT_SUFFIXES = (".csv", ".txt", ".dat", ".tsv", ".tec", ".vec", ".v3d", ".xml")
UNREAD = {
    (b"#!TDV", b"#!SZPLT"): "It is binary Tecplot. Write it as ASCII, or save it as .vtu.",
    (struct.pack("<i", 535532),): "It is a binary SU2 restart. Write RESTART_ASCII or PARAVIEW.",
    (b"\x93NUMPY",): "It is one array without names. Save x, y, u and v with numpy.savez.",
    (b"CDF\x05",): "It is NetCDF in the CDF-5 layout. Convert it with nccopy -k nc4.",
    (b"\x89PNG", b"\xff\xd8\xff", b"II*\0", b"MM\0*", b"%PDF"): "It is a picture or a document. "
    "Give the vectors that a PIV program made of the images.",
}
MALFORMED = (
    *(ValueError, TypeError, LookupError, EOFError, SyntaxError, OverflowError),
    *(struct.error, zlib.error, csv.Error, zipfile.BadZipFile, meshio.ReadError),
)


@contextmanager
def blaming(path: Path) -> Iterator[None]:
    """Name the file in every failure to read it."""
    try:
        yield
    except InputError as error:
        raise InputError(f"Cannot read {path}. {error}") from error
    except FileNotFoundError as error:
        raise InputError(f"{error.filename or path} does not exist. Check the path.") from error
    except PermissionError as error:
        raise InputError(f"Reading {path} is not allowed. Check its permissions.") from error
    except MemoryError as error:
        raise InputError(
            f"Cannot read {path}. It holds or claims more than fits into memory. "
            "Export a part of it, or free some memory."
        ) from error
    except (OSError, *MALFORMED) as error:
        raise InputError(
            f"Cannot read {path} ({error}). It may be damaged, cut short or in another format "
            "than it claims: copy or export it again."
        ) from error


def _openfoam_case(path: Path) -> Path | None:
    folder = (
        path.parent if path.suffix.lower() in (".foam", ".openfoam") and path.is_file() else path
    )
    folder = path.resolve().parents[1] if path.name == "controlDict" else folder
    return folder if (folder / "system" / "controlDict").is_file() else None


def is_one_input(folder: Path) -> bool:
    """A Nektar++ field in parts, or an OpenFOAM case."""
    return (folder / "Info.xml").is_file() or bool(_openfoam_case(folder))


def frames(path: Path, meshes: Sequence[Path], reading: Reading) -> Iterator[meshio.Mesh]:
    """The snapshots in a file: one, for most formats."""
    with blaming(path):
        for found in _frames(path, meshes, reading):
            shape = found.info.pop("zone_shape", None)
            mesh = placeholders.blanked(found.mesh(reading), path)
            check_size(len(mesh.points))
            if shape and not (mesh := as_grid(mesh)).cells:  # a curved grid
                mesh.cells, mesh.info["grid_shape"] = grid_cells(shape), shape
            yield mesh


def _frames(path: Path, meshes: Sequence[Path], reading: Reading) -> Iterator[Labelled]:
    if case := _openfoam_case(path):
        from flowmend.converters import openfoam

        yield from openfoam.read(case, reading)
        return
    head, suffix = _head(path), path.suffix.lower()
    for starts, refusal in UNREAD.items():
        if head.startswith(starts):
            raise InputError(refusal)
    markup = head if head.lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"<") else b""
    kind = re.search(rb"""<VTKFile[^>]*\btype=["'](\w+)""", markup)
    nektar_xml = b"<NEKTAR" in markup
    if nektar_xml and b"<POINTS" in head and b"<GEOMETRY" not in head:
        yield nektar_text.read_points(path)
    elif nektar_xml and (b"<GEOMETRY" in head or b"<CONDITIONS" in head):
        raise InputError(
            "It is a Nektar++ mesh or session. Give the .fld or .chk, with this as --mesh."
        )
    elif nektar_xml or (head.startswith(HDF5) and suffix in (".fld", ".chk", ".rst", ".bse")):
        from flowmend.converters import nektar

        yield nektar.read(path, meshes, reading)
    elif kind and kind[1] == b"Collection":
        yield from _collection(path, reading)
    elif kind or head.startswith(b"# vtk DataFile") or suffix == ".stl":
        from flowmend.converters import vtk_files

        other = "stl" if suffix == ".stl" else "legacy"
        yield vtk_files.read(path, kind[1].decode() if kind else other, reading)
    elif b"<Xdmf" in markup:
        from flowmend.converters import xdmf

        yield from xdmf.read(path)
    elif suffix not in TEXT_SUFFIXES and _meshio_formats(suffix):
        # meshio.read would print and exit on a malformed file.
        mesh = getattr(meshio, format := _meshio_formats(suffix)[-1]).read(str(path))
        yield Labelled.of_arrays(mesh.points, mesh.point_data, mesh.cells, format=format)
    elif head.startswith(GZIP) or ("\0" not in text.decoded(head) and not head.startswith(ZIP)):
        yield from text_formats.read(_lines(path, head.startswith(GZIP)), path, reading)
    else:
        yield from _binary_frames(path, head, reading)


def _binary_frames(path: Path, head: bytes, reading: Reading) -> Iterator[Labelled]:
    if head.startswith((HDF5, b"MATLAB 7.3")):
        yield from arrays.frames(containers.read_hdf5(path), reading, "hdf5")
    elif head.startswith(b"MATLAB"):
        variables = containers.load_matlab(path)
        if pivlab.wrote(variables):
            yield from pivlab.read_matlab(variables)
        else:
            yield from arrays.frames(containers.matlab_arrays(variables), reading, "mat")
    elif head.startswith(b"CDF") and b"pivview" in head.lower():
        yield pivview.read_netcdf(path)
    elif head.startswith(b"CDF"):
        yield from arrays.frames(containers.read_netcdf(path), reading, "netcdf")
    elif head.startswith(ZIP) and containers.is_npz(path):
        yield from arrays.frames(containers.read_npz(path), reading, "npz")
    elif head.startswith((ZIP, OFFICE)):
        from flowmend.converters import spreadsheets

        yield from text_formats.read(spreadsheets.read_lines(path), path, reading)
    elif path.suffix.lower() == ".vc7":
        yield davis_binary.read(path)
    else:
        raise InputError(
            "It is binary, and in no format that Flowmend knows. Export it as CSV in UTF-8, "
            "as Tecplot text or as .vtu."
        )


def _head(path: Path) -> bytes:
    if (path / "Info.xml").is_file():
        return b"<NEKTAR"
    if path.is_dir():
        raise InputError("It is a folder, and neither an OpenFOAM case nor a field. Name a file.")
    if not (size := path.stat().st_size):
        raise InputError("It is empty. Export it again.")
    limits.check_bytes(size)
    with path.open("rb") as file:
        return file.read(4096)


def _lines(path: Path, packed: bool) -> list[str]:
    limits.check_bytes(path.stat().st_size, text=True)
    if packed:
        data = bytearray()
        with gzip.open(path) as file:
            while block := file.read(limits.ALWAYS_FITS):
                limits.check_bytes(len(data) + len(block), text=True)
                data += block
    content = text.decoded(bytes(data) if packed else path.read_bytes())
    if "\0" in content:
        raise InputError(
            "It is not text throughout. Unpack it if it is packed, or export it again."
        )
    return content.rstrip("\x1a").splitlines()


def _collection(path: Path, reading: Reading) -> Iterator[Labelled]:
    for entry in ElementTree.parse(path).iter("DataSet"):
        member = path.parent / entry.attrib["file"]
        with blaming(member):
            if b'"Collection"' in _head(member):
                raise InputError("It is a collection inside another. Open it directly.")
            for found in _frames(member, (), reading):
                if entry.get("timestep"):
                    found.info["time"] = float(entry.attrib["timestep"])
                found.info["series"] = "part" not in entry.attrib
                yield found


def members(path: Path) -> list[Path]:
    """The file, and those that it lists as its parts."""
    if path.suffix.lower() not in (".pvd", ".vtm", ".pvtu", ".pvtp", ".pvti") or not path.is_file():
        return [path]
    with blaming(path):
        names = (tag.get("file") or tag.get("Source") for tag in ElementTree.parse(path).iter())
        return [path, *(path.parent / name for name in names if name)]


def _meshio_formats(suffix: str) -> list[str]:
    names = meshio.extension_to_filetypes.get(suffix, [])
    return [name for name in names if hasattr(meshio, name) and not name.startswith("vt")]
