"""From an outline per time to a wall that moves."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import shapely

from flowmend.backend.geometry.boxes import TOLERANCE, describe, extent, size, within
from flowmend.backend.geometry.cutting import Outline, line_of, sense
from flowmend.backend.geometry.motion import Motion
from flowmend.backend.geometry.moving import on_fluid_side
from flowmend.backend.geometry.wall import Wall
from flowmend.backend.plan.posing import Cutting
from flowmend.backend.shapes import Bounds, Cloud
from flowmend.errors import InputError

FEWEST_POINTS = 256  # of an outline that is resampled


def frames_of(outline: Cloud) -> tuple[np.ndarray, list[np.ndarray]]:
    """The times, and the points at each, from rows of x, y and t."""
    times = np.unique(outline[:, 2])
    return times, [outline[outline[:, 2] == time, :2] for time in times]


def tracked(outline: Outline, probes: Cloud, bounds: Bounds, plan: Cutting) -> Wall:
    """The fluid is on the side of most probes, each of which has a time."""
    number, (times, frames) = outline.body, frames_of(outline.points)
    if not within(bounds, outline.points).any():
        raise InputError(
            f"Wall {number} spans {describe(extent(outline.points[:, :2]))}, and never enters the "
            f"domain ({describe(bounds)}). Give walls and probes in the same units."
        )
    _require_times(number, times, probes[:, 2], plan)
    lines = [line_of(own, number, TOLERANCE * size(bounds)) for own in frames]
    if len({line.is_closed for line in lines}) > 1:
        raise InputError(f"Wall {number} is closed at some times only. Repeat each first point.")
    points = [shapely.get_coordinates(line) for line in lines]
    material = len(set(map(len, points))) == 1 and len(set(shapely.is_ccw(lines))) == 1
    outlines = np.array(points) if material else _matched(lines)
    stride = np.linalg.norm(np.diff(outlines, axis=0), axis=2).mean(1).max()
    if stride > plan.longest_stride * size(extent(outlines[0])):
        raise InputError(
            f"Wall {number} moves by {stride:.3g} from one outline to the next, too far to follow. "
            "Give more outlines, each starting at the same point of the body."
        )
    walls = (
        Wall(own[0], number, motion=Motion(times, own, material))
        for own in (outlines, outlines[:, ::-1])
    )
    wall = max(walls, key=lambda own: on_fluid_side(own, probes, bounds).sum())
    ends_inside = (
        not wall.closed
        and shapely.contains_xy(shapely.box(*bounds.T.ravel()), *wall.points[[0, -1]].T).any()
    )
    if ends_inside and 1 - on_fluid_side(wall, probes, bounds).mean() > plan.most_cut_off:
        raise InputError(
            f"Wall {number} ends inside the domain and has probes on both sides. Close its "
            "outline by repeating the first point (a plate needs a thickness)."
        )
    speed = outline.speed * sense(shapely.LineString(wall.points), wall.points)
    return replace(wall, slip=outline.slip, speed=speed, spin=outline.spin)


def _require_times(number: int, known: np.ndarray, needed: np.ndarray, plan: Cutting) -> None:
    early, late = plan.beyond_outlines * np.diff(known)[[0, -1]]
    if needed.min() < known[0] - early or needed.max() > known[-1] + late:
        raise InputError(
            f"Wall {number} has outlines from t = {known[0]:.6g} to {known[-1]:.6g}, but the "
            f"probes run from {needed.min():.6g} to {needed.max():.6g}. Give both the same clock, "
            "or choose the times that they share (--time-range)."
        )


def _matched(lines: Sequence[shapely.LineString]) -> np.ndarray:
    """Evenly spaced points, in the order that keeps each nearest to where it was before."""
    count = max(FEWEST_POINTS, *shapely.get_num_points(lines))
    shares, closed = np.linspace(0, 1, count + 1), lines[0].is_closed

    def points(line: shapely.LineString, shares: np.ndarray) -> np.ndarray:
        return np.asarray(
            shapely.get_coordinates(shapely.line_interpolate_point(line, shares, normalized=True))
        )

    found = [points(lines[0], shares)]
    for line in lines[1:]:
        own, before = points(line, shares), found[-1] - found[-1].mean(0)
        if closed:
            line = line if shapely.is_ccw(line) == shapely.is_ccw(lines[0]) else line.reverse()
            fine = np.arange(16 * count) / (16 * count)
            dense = points(line, fine)
            spikes = np.zeros_like(dense)
            spikes[::16] = before[:-1] - before[:-1].mean(0)
            spectra = np.fft.rfft(dense, axis=0) * np.fft.rfft(spikes, axis=0).conj()
            likeness = np.fft.irfft(spectra.sum(1))  # for every start at once
            own = points(line, (shares[:-1] + fine[np.argmax(likeness)]) % 1)
            found.append(np.vstack([own, own[0]]))
        else:
            found.append(max(own, own[::-1], key=lambda order: (order * before).sum()))
    return np.array(found)
