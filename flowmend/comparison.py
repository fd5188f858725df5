"""Errors of a run against a reference flow."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from os import PathLike
from typing import Any, NamedTuple

import meshio
import numpy as np
from scipy.spatial import Delaunay, QhullError

from flowmend.converters.formats import blaming
from flowmend.converters.labelled import notice
from flowmend.converters.meshes import Table, as_grid, make_mesh, table_of, with_table
from flowmend.converters.series import Paths, as_paths, by_time, snapshots
from flowmend.converters.slabs import flattened
from flowmend.converters.units import KINEMATIC, PASCAL, require_consistent
from flowmend.errors import InputError
from flowmend.files import Source, files_of, mesh_of
from flowmend.geometry import require_same_units
from flowmend.run import Run, load
from flowmend.settings import Reading, Settings, split_options

COMPARED = ("u", "v", "w", "p", "uu", "uv", "vv", "vorticity", "curl_f")
IN_VOLUMES = ("uw", "vw", "ww", "vorticity_x", "vorticity_y", "vorticity_z")
TETRAHEDRA = {
    "tetra": [[0, 1, 2, 3]],
    "pyramid": [[0, 1, 2, 4], [0, 2, 3, 4]],
    "wedge": [[0, 1, 2, 3], [1, 2, 3, 4], [2, 3, 4, 5]],
    "hexahedron": [[0, 1, 3, 4], [1, 2, 3, 6], [1, 4, 5, 6], [3, 4, 6, 7], [1, 3, 4, 6]],
}
SPECTRAL_RESOLUTION = 301
FEWEST_FOR_A_FIELD = 20  # points at one time


@dataclass(frozen=True)
class Comparison:
    """`errors[field]` has E2 and Einf in percent, and H1 seminorms where gradients can be taken."""

    errors: dict[str, dict[str, float]]
    frames: list[meshio.Mesh]  # each with `field`, `field_reference` and `field_error`

    def __str__(self) -> str:
        columns = {
            "E2": "E2 %",
            "Einf": "Einf %",
            "H1": "H1",
            "H1_reference": "H1 reference",
            "H1_error": "H1 error %",
        }
        lines = [f"{'':10}" + "".join(f"{title:>14}" for title in columns.values())]
        for name, found in self.errors.items():
            lines.append(f"{name:10}" + "".join(f"{found[c]:14.4g}" for c in columns if c in found))
        return "\n".join(lines)


def compare(
    run: Run | str | PathLike[str],
    reference: Source,
    *,
    mesh: Paths | None = None,
    box: Sequence[float] | None = None,
    **options: Any,
) -> Comparison:
    """Compare at the reference's own points, weighted by area or volume, within `box`."""
    run = run if isinstance(run, Run) else load(run)
    (settings, reading), box = split_options(options), Settings(bounds=box).bounds
    files = files_of(reference)
    parts = (
        snapshots(files, as_paths(mesh), reading) if files else [mesh_of(reference, None, reading)]
    )
    frames, sums = [], []
    if box and len(box) != 2 * len(run.plane.space):
        raise InputError(f"Give the box as two numbers for each of {', '.join(run.plane.space)}.")
    for part in parts if run.plane.volume else map(flattened, parts):
        require_consistent(part)
        require_same_units(part, run.plane, run.solution.problem.domain.bounds)
        part = _over_density(part, settings.density or run.settings.density)
        for frame in _instants(run, _sampled(run, part, reading)):
            fields, own = _compare_frame(run, frame, box)
            frames.append(fields)
            sums += [own] * bool(own)
    if not sums:
        raise InputError(
            f"The reference has none of {', '.join(COMPARED)} at points and times that the run "
            "covers. Give it in the run's units, and check the box."
        )
    names = dict.fromkeys(name for own in sums for name in own)
    return Comparison(
        {name: _norms([own[name] for own in sums if name in own]) for name in names}, frames
    )


def _over_density(reference: meshio.Mesh, density: float | None) -> meshio.Mesh:
    unit, table = reference.info["units"].get("p"), table_of(reference)
    if unit in (None, KINEMATIC):
        return reference
    pressure = table.pop("p")
    if unit == PASCAL and density:
        return with_table(reference, table | {"p": pressure / density})
    remedy = " Give the density (--density)." * (unit == PASCAL)
    notice(f"The reference's pressure is in {unit}, and is not compared.{remedy}")
    return with_table(reference, table)


def _sampled(run: Run, reference: meshio.Mesh, reading: Reading) -> meshio.Mesh:
    """A plane Nektar++ field is sampled by its own polynomials: linear cells are too coarse."""
    plain = "source" not in reference.info or reading.average or run.plane.volume
    if plain or reference.info["to_metres"] != 1:
        return reference
    from flowmend.converters import nektar

    grid = run.grid_points(SPECTRAL_RESOLUTION)
    field, meshes = reference.info["source"]
    with blaming(field):
        values = nektar.sample(field, meshes, table_of(grid))
    return make_mesh(values, grid.cells, **reference.info | grid.info)


def _instants(run: Run, reference: meshio.Mesh) -> list[meshio.Mesh]:
    times = len(np.unique(reference.point_data.get("t", [0])))
    if times > 1 and not run.unsteady:
        raise InputError("The reference varies in time, but the run is a mean flow. Use --average.")
    if len(reference.points) < FEWEST_FOR_A_FIELD * times:
        return [reference]
    return [as_grid(frame) for frame in by_time(reference)]


def _compare_frame(
    run: Run, reference: meshio.Mesh, box: Sequence[float] | None
) -> tuple[meshio.Mesh, dict[str, Table]]:
    result = run.on(reference, whole=False)
    true, found = (run.plane.flatten(table_of(own)) for own in (reference, result))
    points = np.column_stack([true[axis] for axis in run.plane.space])
    inside = np.isfinite(found["u"]) & (true.get("valid", 1) > 0)
    if box:
        inside &= (points >= np.array(box[::2])).all(1) & (points <= np.array(box[1::2])).all(1)
    scattered = "t" in true and np.ptp(true["t"]) > 0
    corners = _corners(run, points[: 0 if scattered else None], reference.cells)
    simplices = Simplices.of(points, corners)
    fields = {name: true[name] for name in run.plane.space + "t" if name in true}
    sums = {}
    for name in (
        name for name in COMPARED + IN_VOLUMES * run.plane.volume if name in true and name in found
    ):
        known = inside & np.isfinite(true[name])
        if not known.any() or (name == "p" and scattered):
            continue
        own = simplices.among(known)
        weights = own.shares(len(points)) if len(own.areas) else known.astype(float)
        ours, theirs = (np.where(known, table[name], 0) for table in (found, true))
        level = weights @ theirs / weights.sum() if name == "p" else 0
        if name == "p":  # only its differences count
            ours = ours - weights @ ours / weights.sum() + level
        slopes = {
            key: own.areas @ (own.gradient(f) ** 2).sum(1)
            for key, f in (("H1", ours), ("H1_reference", theirs), ("H1_error", ours - theirs))
        }
        sums[name] = slopes | {
            "error": weights @ (ours - theirs) ** 2,
            "size": weights @ (theirs - level) ** 2,
            "largest_error": abs(ours - theirs)[known].max(),
            "largest": abs(theirs - level)[known].max(),
        }
        columns = {name: ours, f"{name}_reference": theirs, f"{name}_error": ours - theirs}
        fields |= {key: np.where(known, column, np.nan) for key, column in columns.items()}
    components = "uvw"[: len(run.plane.space)]
    if all(f"{own}_error" in fields for own in components):
        for name, part in (
            ("velocity_error", "_error"),
            ("speed", ""),
            ("speed_reference", "_reference"),
        ):
            fields[name] = np.linalg.norm([fields[own + part] for own in components], axis=0)
    return make_mesh(run.plane.restore(fields), reference.cells, **result.info), sums


def _corners(run: Run, points: np.ndarray, cells: Sequence[meshio.CellBlock]) -> np.ndarray:
    """Of triangles or tetrahedra. A section of a volume has its triangles too."""
    none, spans = (
        np.empty((0, points.shape[1] + 1), int),
        np.ptp(points, axis=0) if len(points) else 0,
    )
    if not np.any(spans):
        return none
    parts = [block.data[:, own] for block in cells for own in TETRAHEDRA.get(block.type, ())]
    if points.shape[1] == 2 or not parts:
        faces = [block.data for block in cells if block.type in ("triangle", "quad", "polygon")]
        parts = [own[:, [0, i, i + 1]] for own in faces for i in range(1, own.shape[1] - 1)]
    try:
        corners = np.concatenate(parts) if parts else Delaunay(points[:, spans > 0]).simplices
    except QhullError, ValueError:  # points on a line
        return none
    return np.asarray(corners[run.solution.problem.domain.contains(points[corners].mean(1))])


class Simplices(NamedTuple):
    corners: np.ndarray
    areas: np.ndarray  # or volumes
    inverse: np.ndarray  # of the edges from the first corner

    @staticmethod
    def of(points: np.ndarray, corners: np.ndarray) -> Simplices:
        edges, order = points[corners[:, 1:]] - points[corners[:, :1]], corners.shape[1] - 1
        metric = edges @ edges.mT
        areas = np.sqrt(abs(np.linalg.det(metric))) / math.factorial(order)
        proper = areas > 1e-6 * (edges**2).sum((1, 2)) ** (order / 2)
        inverse = np.linalg.solve(metric[proper], edges[proper]).mT
        return Simplices(corners[proper], areas[proper], inverse)

    def among(self, known: np.ndarray) -> Simplices:
        kept = known[self.corners].all(1)
        return Simplices(*(part[kept] for part in self))

    def shares(self, points: int) -> np.ndarray:
        """Each point's share of the area."""
        count = self.corners.shape[1]
        return np.bincount(self.corners.ravel(), np.repeat(self.areas / count, count), points)

    def gradient(self, values: np.ndarray) -> np.ndarray:
        rises = values[self.corners[:, 1:]] - values[self.corners[:, :1]]
        return np.asarray(np.einsum("tij,tj->ti", self.inverse, rises))


def _norms(sums: list[Table]) -> dict[str, float]:
    mean = {key: np.mean([own[key] for own in sums]) for key in sums[0]}
    largest = {key: max(float(own[key]) for own in sums) for key in ("largest_error", "largest")}
    with np.errstate(divide="ignore", invalid="ignore"):
        norms = {
            "E2": 100 * np.sqrt(mean["error"] / mean["size"]),
            "Einf": 100 * np.divide(largest["largest_error"], largest["largest"]),
        }
    if mean["H1_reference"]:
        norms |= {key: np.sqrt(mean[key]) for key in ("H1", "H1_reference")}
        norms["H1_error"] = 100 * np.sqrt(mean["H1_error"] / mean["H1_reference"])
    return {key: float(value) for key, value in norms.items()}
