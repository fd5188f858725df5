"""File > Open: tables, PIV and Nektar++ files, as one VTK file per snapshot."""

from pathlib import Path
from typing import Any

import meshio
import numpy as np

from flowmend.converters import numbering, writers
from flowmend.converters.meshes import as_grid, polylines
from flowmend.converters.names import VELOCITIES
from flowmend.converters.series import as_paths, by_time, expand, snapshots
from flowmend.services.channel import Channel, Request
from flowmend.settings import split_options

MOST_TIMES, FEWEST_AT_A_TIME = 2000, 2
OF_A_FLOW = {"velocity", *VELOCITIES, "pressure", "Cp"}


class Service:
    def __init__(self, channel: Channel) -> None:
        self._channel = channel
        self._job: dict[str, Any] = {}
        self._converted: dict[int, Path] = {}
        self._times: list[float] = []
        self._timed = False  # the times are real, and not the numbers of the files

    def answer(self, request: Request) -> None:
        job = request["job"]
        if job != self._job:
            self._job = {}
            self._open(job)
            self._job = job
        index = min(request["index"], len(self._times) - 1)
        if index not in self._converted:
            file = expand(job["files"])[index]
            self._converted[index] = self._convert(job, [file])[0][1]
        found = {"file": self._converted[index], "times": self._times, "timed": self._timed}
        self._channel.reply("done", "Read.", **found)

    def _open(self, job: dict[str, Any]) -> None:
        """A series without times is read file by file, when each is shown."""
        files, reading = expand(job["files"]), split_options(job["options"])[1]
        whole = len(files) <= 2 or reading.average
        frames = self._convert(job, files if whole else files[:1])
        if not whole and (len(frames) > 1 or frames[0][0] is not None):
            whole, frames = True, frames + self._convert(job, files[1:])
        stated = [time for time, _ in frames if time is not None]
        own_times = len(set(stated)) == len(frames) and whole
        self._timed = own_times or bool(reading.frame_interval)
        if own_times:
            frames.sort()
            self._times = sorted(stated)
        else:
            count = len(frames) if whole else len(files)
            gaps = reading.frame_interval and count == len(files)
            indices = numbering.steps(files) if gaps else range(count)
            self._times = [index * (reading.frame_interval or 1.0) for index in indices]
        self._converted = dict(enumerate(file for _, file in frames))

    def _convert(self, job: dict[str, Any], files: list[Path]) -> list[tuple[float | None, Path]]:
        reading = split_options(job["options"] | {"frame_interval": None})[1]
        folder = self._channel.new_folder()
        frames: list[tuple[float | None, Path]] = []
        for mesh in snapshots(files, as_paths(job["meshes"]), reading, as_listed=True):
            for frame in _shown(mesh):
                frames.append((frame.info.get("time"), folder / f"{len(frames)}.vtu"))
                writers.write(frames[-1][1], [frame])
        return frames


def _shown(mesh: meshio.Mesh) -> list[meshio.Mesh]:
    """Samples that each have their own time stay one table, with t as an array."""
    outline = not mesh.cells and OF_A_FLOW.isdisjoint(mesh.point_data)
    times = mesh.point_data.get("t", np.zeros(1))
    count = len(np.unique(times))
    shared = count <= MOST_TIMES and len(mesh.points) >= FEWEST_AT_A_TIME * count
    frames = by_time(mesh, outline) if shared and np.isfinite(times).all() else [mesh]
    return list(map(_as_outline if outline else as_grid, frames))


def _as_outline(mesh: meshio.Mesh) -> meshio.Mesh:
    """A line through the points of each body, unless they are a grid to evaluate on."""
    if min(as_grid(mesh).info.get("grid_shape") or [0]) > 2 or len(mesh.points) < 2:
        return as_grid(mesh)
    none = np.zeros(len(mesh.points))
    keys = np.nan_to_num([mesh.point_data.get(name, none) for name in ("body", "t")], nan=np.inf)
    first, group = np.unique(keys, axis=1, return_index=True, return_inverse=True)[1:]
    order = np.argsort(first[group], kind="stable")
    cells = polylines(np.unique(first[group], return_counts=True)[1].tolist())
    data = {name: array[order] for name, array in mesh.point_data.items()}
    return meshio.Mesh(mesh.points[order], cells, data, info=mesh.info)
