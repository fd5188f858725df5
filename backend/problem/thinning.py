"""Keep a few of many points. They keep their own positions, so nothing is interpolated."""

import numpy as np

from flowmend.backend.tables import Table, coordinates, take
from flowmend.settings import Settings


def merged(probes: Table, axes: str) -> Table:
    """Sorted by place, with the mean of the rows that share one: their order then has no say."""
    probes = take(probes, np.lexsort([probes[axis] for axis in reversed(axes)]))
    starts = np.flatnonzero(np.r_[True, np.diff(coordinates(probes, axes), axis=0).any(1)])
    if len(starts) == len(probes["x"]):
        return probes

    def mean(column: np.ndarray) -> np.ndarray:
        low, high = np.fmin.reduceat(column, starts), np.fmax.reduceat(column, starts)
        count = np.add.reduceat(np.isfinite(column), starts)
        total = np.add.reduceat(np.nan_to_num(column), starts)
        return np.where(low < high, total / np.maximum(count, 1), low)  # copies stay exact

    found = {name: mean(column) for name, column in probes.items()}
    if "track" in probes:  # the mean of two numbers would be a third particle's
        found["track"] = np.minimum.reduceat(probes["track"], starts)
    return found


def thin(probes: Table, space: str, settings: Settings) -> Table:
    if settings.probe_spacing:
        probes = take(probes, _nearest_to_grid(coordinates(probes, space), settings.probe_spacing))
    if settings.probe_count:
        order = np.random.default_rng(settings.seed).permutation(len(probes["x"]))
        probes = take(probes, np.sort(order[: settings.probe_count]))
    return probes


def _nearest_to_grid(points: np.ndarray, spacing: float) -> np.ndarray:
    """A chosen place keeps all its samples in time. The grid is centred on the points."""
    low, sides = points.min(0), np.ptp(points, axis=0)
    steps = (points - low - (sides * (1 + 1e-6) % spacing) / 2) / spacing
    node = np.unique(steps.round().astype(int), axis=0, return_inverse=True)[1]
    order = np.lexsort((np.linalg.norm(steps - steps.round(), axis=1), node))
    nearest = order[np.unique(node[order], return_index=True)[1]]
    return np.asarray((points == points[nearest[node]]).all(1))
