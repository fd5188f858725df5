"""Keep a few of many points. They keep their own positions, so nothing is interpolated."""

import numpy as np

from flowmend.backend.scales import Table, coordinates, take
from flowmend.settings import Settings


def thin(probes: Table, space: str, settings: Settings) -> Table:
    if settings.probe_spacing or settings.probe_count:  # meshes repeat points on element edges
        places = coordinates(probes, space + "t" * ("t" in probes))
        probes = take(probes, np.sort(np.unique(places, axis=0, return_index=True)[1]))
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
