"""Many files as one input: a time series, its average, or the parts of one flow."""

import glob
import itertools
import os
import re
from collections.abc import Iterator, Sequence
from itertools import chain, combinations_with_replacement
from pathlib import Path

import meshio
import numpy as np

from flowmend.converters import davis, numbering, tracks
from flowmend.converters.formats import blaming, frames, is_one_input
from flowmend.converters.meshes import Table, as_grid, make_mesh, table_of, velocity_of, with_table
from flowmend.converters.names import COMPONENTS, VELOCITIES
from flowmend.converters.units import standardise
from flowmend.errors import InputError
from flowmend.settings import Reading

Paths = str | os.PathLike[str] | Sequence[str | os.PathLike[str]]
SUFFIXES = (
    *(".vec", ".v3d", ".vc7", ".dat", ".txt", ".csv", ".tec", ".nc", ".mat", ".chk", ".fld"),
    *(".vtu", ".vti", ".vtp", ".vtk", ".vtr", ".vts", ".pvtu"),
)
# These often lie beside the data, as notes or images, so they count only where no others do.
RARER_SUFFIXES = (".tsv", ".gz", ".xlsx", ".npz", ".h5", ".hdf5", ".raw", ".xy")
DERIVED = re.compile(r"(?i)mean|avg|average|std|rms|wall")  # in the name of what is no snapshot
UNCORRELATED = 0.7  # mean squared step between frames, over twice the variance


def as_paths(paths: Paths | None) -> list[Path]:
    return [
        Path(path) for path in ([paths] if isinstance(paths, str | os.PathLike) else paths or ())
    ]


def expand(paths: Paths) -> list[Path]:
    """The files that a list of files, folders and patterns means, in natural order."""
    files: list[Path] = []
    for path in as_paths(paths):
        if path.is_dir() and not is_one_input(path):
            shown = [p for p in path.iterdir() if p.name[0] not in ".~"]
            inside = [p for p in shown if p.suffix.lower() in SUFFIXES]
            inside = inside or [p for p in shown if p.suffix.lower() in RARER_SUFFIXES]
            kinds = sorted({p.suffix.lower() for p in inside})
            if linked := [p for p in shown if tracks.OPENPTV.fullmatch(p.name)]:
                inside = linked
            elif len(kinds) != 1:
                found = f"files of several kinds ({', '.join(kinds)})" if kinds else "no data files"
                raise InputError(
                    f"The folder {path} holds {found}. Name the files, as in '{path}/*.vec'."
                )
            files += inside
        else:
            files += [path] if path.exists() else list(map(Path, glob.glob(str(path)))) or [path]
    if not files:
        raise InputError("No file is given. Name at least one.")
    return numbering.in_order(list(dict.fromkeys(files)))


def snapshots(
    files: Sequence[Path], meshes: Sequence[Path], reading: Reading, as_listed: bool = False
) -> Iterator[meshio.Mesh]:
    """One at a time and in Flowmend's convention; with `average`, only their statistics."""
    if any(map(davis.is_deviation, files)):
        yield _mean_and_deviation(files, reading)
        return
    if all(tracks.OPENPTV.fullmatch(path.name) for path in files):
        with blaming(files[0] if len(files) == 1 else files[0].parent):
            yield timed_tracks(
                standardise(tracks.read_openptv(files).mesh(reading), reading), reading
            )
        return
    if reading.average or reading.frame_interval:
        _require_only_snapshots(files)
    streams = (_standard_frames(path, meshes, reading, as_listed) for path in files)
    if reading.average:
        yield average(frame for stream in streams for mesh in stream for frame in by_time(mesh))
    elif reading.frame_interval:
        index = itertools.count()
        for number, (step, stream) in enumerate(zip(numbering.steps(files), streams, strict=True)):
            for mesh in stream:
                if "time" in mesh.info or "t" in mesh.point_data:
                    raise InputError(
                        "The data state their own times. Leave the frame interval out."
                    )
                if (timed := timed_tracks(mesh, reading)) is mesh:
                    mesh.info["time"] = (next(index) + step - number) * reading.frame_interval
                yield timed
    else:
        yield from chain.from_iterable(streams)


def timed_tracks(mesh: meshio.Mesh, reading: Reading) -> meshio.Mesh:
    """Tracks that number their frames, with the times that the frame interval gives."""
    table = table_of(mesh)
    frame = next((k for k in table if re.fullmatch(r"(?i)frame[ _]?(?:id|number|no)?", k)), None)
    if not (frame and reading.frame_interval and "track" in table) or "t" in table:
        return mesh
    times = table.pop(frame) * reading.frame_interval
    return with_table(mesh, table | {"t": times})


def _require_only_snapshots(files: Sequence[Path]) -> None:
    derived = [path for path in files if DERIVED.search(path.stem)]
    if 0 < len(derived) < len(files):
        raise InputError(
            f"By its name, {derived[0]} is no snapshot like the others. Move it elsewhere, or "
            "name the snapshots with a pattern such as 'B*.csv'."
        )


def _name(mesh: meshio.Mesh) -> str:
    return str(mesh.info.get("file", "a snapshot"))


def _require_alike(mesh: meshio.Mesh, first: meshio.Mesh) -> None:
    means = [own for own in (mesh, first) if "uu" in own.point_data]
    if len(means) == 1:
        raise InputError(
            f"{_name(means[0])} has stresses, so it is a mean among snapshots. Move it "
            "elsewhere, or name the snapshots with a pattern such as 'B*.csv'."
        )


def _standard_frames(
    path: Path, meshes: Sequence[Path], reading: Reading, as_listed: bool = False
) -> Iterator[meshio.Mesh]:
    for mesh in frames(path, meshes, reading):
        with blaming(path):
            standard = standardise(mesh, reading)
        standard.info["file"] = path
        yield standard if as_listed else as_grid(standard)


def by_time(mesh: meshio.Mesh, as_listed: bool = False) -> Iterator[meshio.Mesh]:
    """A table with a column t, as snapshots. `as_listed` keeps the order of each one's rows."""
    table = table_of(mesh)
    if "t" not in table or not (axes := [axis for axis in "xyz" if axis in table]):
        yield mesh
        return
    times = table.pop("t")
    order = np.lexsort((times,) if as_listed else (*(table[axis] for axis in axes), times))
    for rows in np.split(order, np.flatnonzero(np.diff(times[order])) + 1):
        info = mesh.info | {"time": float(times[rows[0]]), "grid_shape": None}
        yield make_mesh({name: column[rows] for name, column in table.items()}, **info)


def _mean_and_deviation(files: Sequence[Path], reading: Reading) -> meshio.Mesh:
    if len(files) != 2 or davis.is_deviation(files[0]) or files[0].parent != files[1].parent:
        raise InputError(
            f"{next(filter(davis.is_deviation, files))} is DaVis's standard deviation, not a "
            "velocity. Give the mean (B00001) alone, or just that pair."
        )
    mean, deviation = (next(_standard_frames(path, (), reading)) for path in files)
    _require_same_points(deviation, mean)
    spread = table_of(deviation)
    return with_table(
        mean, table_of(mean) | {c + c: spread[c] ** 2 for c in COMPONENTS if c in spread}
    )


def _same_points(mesh: meshio.Mesh, first: meshio.Mesh) -> bool:
    tolerance = 1e-5 * np.ptp(first.points, axis=0).max()
    return bool(
        mesh.points.shape == first.points.shape
        and np.allclose(mesh.points, first.points, 0, tolerance)
    )


def _require_same_points(mesh: meshio.Mesh, first: meshio.Mesh) -> None:
    if not _same_points(mesh, first) or mesh.info["units"] != first.info["units"]:
        raise InputError(
            f"{_name(mesh)} has other points or units than {_name(first)}. "
            "Only snapshots of one grid can be averaged: leave it out."
        )


def average(stream: Iterator[meshio.Mesh]) -> meshio.Mesh:
    """Mean, covariances, count and standard error over the valid vectors, by Welford's updates."""
    first = next(stream)
    table = table_of(first)
    components = [c for c in COMPONENTS if c in table]
    measured = components if components[1:] else [c for c in VELOCITIES if c in table]
    if not measured:
        raise InputError(f"{_name(first)} has no velocity to average.")
    names, size = [*measured, *(["p"] if "p" in table else [])], len(first.points)
    count, mean = np.zeros(size), {name: np.zeros(size) for name in names}
    products = {a + b: np.zeros(size) for a, b in combinations_with_replacement(components, 2)}
    for mesh in chain([first], stream):
        _require_same_points(mesh, first)
        _require_alike(mesh, first)
        sample = table_of(mesh)
        values = {name: sample.get(name, np.full(size, np.nan)) for name in names}
        valid = np.isfinite([values[c] for c in measured]).all(0)
        count += valid
        before = {name: np.where(valid, values[name] - mean[name], 0) for name in names}
        for name in names:
            mean[name] += before[name] / np.maximum(count, 1)
        for pair, total in products.items():
            total += before[pair[0]] * before[pair[1]] * (count - 1) / np.maximum(count, 1)
    if count.max() < 2:
        raise InputError("No point has two valid vectors to average. Give several snapshots.")
    result = {name: table[name] for name in first.info["axes"]}
    result |= {name: np.where(count > 0, value, np.nan) for name, value in mean.items()}
    result |= {
        pair: total / np.where(count > 1, count - 1, np.nan) for pair, total in products.items()
    }
    result |= {f"{c}_err": np.sqrt(result[c + c] / np.maximum(count, 1)) for c in components}
    averaged = with_table(first, result | {"count": count, "valid": np.array(count > 0, np.uint8)})
    averaged.info.pop("time", None)
    return averaged


def join(parts: Sequence[meshio.Mesh], for_training: bool = False) -> meshio.Mesh:
    """One mesh: snapshots gain a column t, and parts without times are put side by side."""
    first = parts[0]
    if len(parts) == 1:
        return first
    timed = ["time" in part.info or "t" in part.point_data for part in parts]
    repeated = all(_same_points(part, first) for part in parts)
    if any(part.info["units"] != first.info["units"] for part in parts):
        raise InputError("The files state different units, or only some state them. Use one set.")
    for part in parts if repeated else ():
        _require_alike(part, first)
    if repeated and for_training and "track" not in first.point_data:
        _require_correlated(parts)
    if not all(timed) and (any(timed) or _same_points(parts[1], first)):
        raise InputError(
            f"{timed.count(False)} of the {len(parts)} snapshots state no time. Give the time "
            "between them (--frame-interval), or reduce them to a mean flow (--average)."
        )
    tables = [table_of(part) for part in parts]
    for table, part in zip(tables, parts, strict=True):
        if "time" in part.info:
            table.setdefault("t", np.full(len(part.points), part.info["time"]))
    blanks = [np.full(len(part.points), np.nan) for part in parts]
    joined: Table = {
        name: np.concatenate([t.get(name, blank) for t, blank in zip(tables, blanks, strict=True)])
        for name in dict.fromkeys(chain(*tables))
    }
    return make_mesh(
        joined, **{k: v for k, v in first.info.items() if k not in ("time", "grid_shape")}
    )


def with_cells(parts: Sequence[meshio.Mesh]) -> meshio.Mesh:
    """As `join`, but each part keeps its cells."""
    starts = np.cumsum([0, *(len(part.points) for part in parts)])
    joined = join(parts)
    cells = [
        meshio.CellBlock(block.type, block.data + start)
        for part, start in zip(parts, starts, strict=False)
        for block in part.cells
    ]
    return meshio.Mesh(joined.points, cells, joined.point_data, info=joined.info)


def _require_correlated(parts: Sequence[meshio.Mesh]) -> None:
    """Von Neumann's ratio is 1 for independent snapshots, and near 0 for a resolved flow."""
    each = list(map(velocity_of, sorted(parts, key=lambda part: part.info.get("time", 0))))
    if len(parts) < 4 or not all(own.size and own.shape == each[0].shape for own in each):
        return
    velocity = np.ma.masked_invalid(each)
    variance = velocity.var(0, ddof=1).mean()
    ratio = ((velocity[1:] - velocity[:-1]) ** 2).mean() / (2 * variance)
    if variance > 1e-8 * (velocity**2).mean() and ratio > UNCORRELATED:
        raise InputError(
            f"Successive snapshots are unrelated (their correlation is {1 - ratio:.2f}), so they "
            "do not resolve the flow in time. Reduce them to a mean flow with --average."
        )
