"""Nektar++ fields (.fld, .chk). They hold modal coefficients, which FieldConvert evaluates."""

import gzip
import os
import re
import shutil
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from xml.etree import ElementTree

import numpy as np

from flowmend.converters import nektar_session, nektar_text, vtk_files
from flowmend.converters.labelled import Labelled
from flowmend.converters.meshes import Table
from flowmend.converters.signatures import GZIP, HDF5
from flowmend.errors import InputError, SetupError
from flowmend.scratch import scratch_in
from flowmend.settings import Reading

OUTSIDE = 1e30  # what FieldConvert is told to give for a point that is not in the mesh
WALL_POINTS, FACE_POINTS = 24, 8  # per edge: a curved wall becomes a polyline, or triangles


def find_fieldconvert() -> str:
    program = shutil.which(os.environ.get("FLOWMEND_FIELDCONVERT", "FieldConvert"))
    if program is None:
        raise SetupError(
            "Nektar++ fields need its FieldConvert, which was not found. Install Nektar++ "
            "(micromamba install -c conda-forge nektar) and put FieldConvert on the PATH, "
            "or name it in FLOWMEND_FIELDCONVERT."
        )
    return os.path.abspath(program)


def read(field: Path, meshes: Sequence[Path], reading: Reading) -> Labelled:
    with _workshop(field, meshes) as (folder, documents):
        _fieldconvert(folder, "session.xml", "field.fld", "field.vtu")
        mesh = vtk_files.read(folder / "field.vtu", "UnstructuredGrid", reading)
        stated = _metadata(field, folder)
    viscosity = stated.get("Kinvis") or nektar_session.parameters(documents).get("kinvis")
    mesh.info |= {"format": "nektar-fld", "source": (field, meshes)}
    mesh.info |= {"viscosity": float(viscosity)} if viscosity else {}
    mesh.info |= {"time": float(stated["Time"])} if "Time" in stated else {}
    return mesh


def walls(field: Path, meshes: Sequence[Path], volume: bool = False) -> list[Labelled]:
    """The boundaries that the session holds at rest: lines, faces, or a mesh that has them."""
    with _workshop(field, meshes, conditions=True) as (folder, documents):
        found = []
        count = FACE_POINTS if volume else WALL_POINTS
        sampling = ("--no-equispaced", "-n", str(count))  # `extract` aborts on even spacing
        regions = nektar_session.no_slip_regions(documents, volume)
        plane_mesh = any(own.get("DIM") == "2" for d in documents for own in d.findall("GEOMETRY"))
        if regions and volume and plane_mesh:  # `extract` crashes on a quasi-3D field
            return [read(field, meshes, Reading())]
        for region in regions:
            module = f"extract:bnd={int(region)}"
            _fieldconvert(folder, *sampling, "-m", module, "session.xml", "field.fld", "wall.vtu")
            wall = folder / f"wall_b{int(region)}.vtu"
            found.append(vtk_files.read(wall, "UnstructuredGrid", Reading()))
        return found


def sample(field: Path, meshes: Sequence[Path], points: Table) -> Table:
    """The expansion's own values at the points; NaN outside the mesh."""
    with _workshop(field, meshes) as (folder, _):
        nektar_text.write_points(folder / "points.pts", points | {"unused": 0 * points["x"]})
        module = "interppoints:fromxml=session.xml:fromfld=field.fld:topts=points.pts"
        module += f":defaultvalue={OUTSIDE}"
        _fieldconvert(folder, "-m", module, "values.csv")
        rows = np.genfromtxt(folder / "values.csv", delimiter=",", names=True, ndmin=1)
    values = {name: rows[name] for name in rows.dtype.names or ()}
    return {k: np.where(abs(c) < OUTSIDE / 2, c, np.nan) for k, c in values.items()} | points


@contextmanager
def _workshop(
    field: Path, meshes: Sequence[Path], conditions: bool = False
) -> Iterator[tuple[Path, list[ElementTree.Element]]]:
    """A folder with the field and one session under plain names, which FieldConvert can parse."""
    stated = _metadata(field) if not meshes else {}
    named = [field.parent / name for key, name in stated.items() if key.startswith("SessionName")]
    meshes = meshes or [path for path in named if path.is_file()]
    documents = [_document(path) for path in meshes]
    geometry = [
        (p, g) for p, d in zip(meshes, documents, strict=True) for g in d.findall("GEOMETRY")
    ]
    if not geometry:
        raise InputError(
            "A Nektar++ field holds no geometry. Name its mesh file (--mesh MESH.xml)."
        )
    with scratch_in(Path(tempfile.gettempdir()), "nektar") as folder:
        path, mesh = geometry[-1]
        _lend(field, folder / "field.fld")
        if "HDF5FILE" in mesh.attrib:
            _lend(path.parent / mesh.attrib["HDF5FILE"], folder / "mesh.nekg")
            mesh.set("HDF5FILE", "mesh.nekg")
        session = ElementTree.Element("NEKTAR")
        session.append(mesh)
        # The field knows its own expansion; a mesh has none, or a placeholder of lower order.
        ElementTree.SubElement(ElementTree.SubElement(session, "EXPANSIONS"), "F", FILE="field.fld")
        if conditions:
            session.extend([part for d in documents for part in d.findall("CONDITIONS")][-1:])
        ElementTree.ElementTree(session).write(folder / "session.xml", "utf-8")
        yield folder, documents


def _lend(source: Path, target: Path) -> None:
    try:
        target.symlink_to(source.resolve(), source.is_dir())
    except OSError:  # Windows grants links only to some users
        (shutil.copytree if source.is_dir() else shutil.copyfile)(source, target)


def _dimensions(mesh: Path) -> str:
    import h5py

    with h5py.File(mesh) as file:
        shapes = set(file.get("NEKTAR/GEOMETRY/MESH", ()))
    return "3" if shapes & {"HEX", "PRISM", "PYR", "TET"} else "2"


def _document(path: Path) -> ElementTree.Element:
    if not path.is_file():
        raise InputError(f"Its mesh {path} does not exist. Check the path.")
    data = path.read_bytes()
    if data.startswith(HDF5):
        root = ElementTree.Element("NEKTAR")
        size = _dimensions(path)
        ElementTree.SubElement(root, "GEOMETRY", DIM=size, SPACE=size, HDF5FILE=path.name)
        return root
    try:
        return ElementTree.fromstring(gzip.decompress(data) if data.startswith(GZIP) else data)
    except (ElementTree.ParseError, EOFError) as error:
        raise InputError(
            f"Its mesh {path} is not whole Nektar++ XML ({error}). Copy it again."
        ) from error


def _metadata(field: Path, folder: Path | None = None) -> dict[str, str]:
    """With a workshop `folder`, that of an HDF5 field too."""
    with (field / "Info.xml" if field.is_dir() else field).open("rb") as file:
        head = file.read(20_000)
    if head.startswith(HDF5) and folder:
        _fieldconvert(folder, "session.xml", "field.fld", "plain.fld")
        return _metadata(folder / "plain.fld")
    return dict(re.findall(r"<(\w+)>([^<]+)</\1>", head.decode(errors="replace")))


def _fieldconvert(folder: Path, *arguments: str) -> None:
    command = [find_fieldconvert(), "-f", *arguments]
    result = subprocess.run(
        command,
        cwd=folder,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        errors="replace",
        check=False,
    )
    if result.returncode:
        said = [
            line
            for line in result.stderr.rpartition("Fatal")[2].splitlines()
            if line.strip() and "\x1b" not in line
        ]
        cause = said[0].strip() if said else f"status {result.returncode}"
        raise InputError(
            f"FieldConvert failed on it ({cause}). "
            "Check that the field is whole and that the mesh is the one it was computed on."
        )
