"""Which of the walls' files, or of a file's frames, are one wall at several times."""

import re
from collections.abc import Sequence
from pathlib import Path

import meshio
import numpy as np

from flowmend.converters.series import with_cells
from flowmend.errors import InputError
from flowmend.settings import Reading


def walls_over_time(
    read: Sequence[tuple[object, list[meshio.Mesh]]], data: meshio.Mesh, reading: Reading
) -> list[meshio.Mesh]:
    """From each source and its frames: a mesh for each wall, with `t` if it has several times.

    Files are a series if their names differ only in numbers, and they state different times or
    are numbered as the data's snapshots are.
    """
    clock = np.unique(data.point_data.get("t", ()))
    alike: dict[object, list[int]] = {}
    for index, (source, frames) in enumerate(read):
        name = re.sub(r"\d[\d.]*", "", str(source)) if isinstance(source, Path) else ""
        alone = len(frames) > 1 or len(_times(frames[0])) > 1
        alike.setdefault(index if alone else name, []).append(index)
    found: dict[int, meshio.Mesh] = {}
    for key, members in alike.items():
        frames = [frame for index in members for frame in read[index][1]]
        times = [time for frame in frames for time in _times(frame)]
        as_the_data = len(frames) == len(clock) > 1 and reading.frame_interval and key != ""
        if not times and as_the_data:
            for frame, time in zip(frames, clock, strict=True):
                frame.info["time"] = time
        elif len(members) > 1 and (len(set(times)) < 2 or len(times) < len(frames)):
            found |= dict(zip(members, frames, strict=True))
            continue
        elif len(members) > 1 and len(set(times)) < len(times):
            raise InputError(
                "Several walls that are named alike state the same time. Name each body's "
                "series with its own word, or give one table with the columns t and body."
            )
        elif not times and frames[1:] and frames[0].info.get("series"):
            raise InputError(
                f"The walls are a series of {len(frames)} that states no times. State them, or "
                "give a wall for each snapshot of the data, and the --frame-interval."
            )
        found[members[0]] = with_cells(frames)
    return [found[index] for index in sorted(found)]


def _times(frame: meshio.Mesh) -> list[float]:
    stated = frame.point_data.get("t", [frame.info.get("time", np.nan)])
    return [time for time in np.unique(stated).tolist() if np.isfinite(time)]
