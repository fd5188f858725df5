"""One pressure throughout a volume: each tile's network has a level of its own at each time."""

from collections.abc import Callable
from itertools import combinations

import numpy as np
from scipy.interpolate import CubicSpline

from flowmend.backend.geometry.boxes import even_sequence
from flowmend.backend.problem.problem import Problem

TRIED, USED = 4096, 128  # points in an overlap
PER_TIME_SCALE = 8  # instants


def levels(
    problem: Problem,
    windows: np.ndarray,
    tiles: list[int],
    pressure: Callable[[int, np.ndarray], np.ndarray],
) -> list[Callable[[np.ndarray], np.ndarray]]:
    """For each of these windows, which share their times: the level that best joins it to those
    with which it shares a face."""
    first, last = windows[tiles[0], -1]
    count = 4 + int(PER_TIME_SCALE * (last - first) / problem.scales.time)
    times = np.linspace(first, last, count if problem.model.unsteady else 1)
    unit = even_sequence(TRIED, 3, np.random.default_rng(0))
    links, steps = [np.ones(len(tiles))], [np.zeros(len(times))]
    for (a, i), (b, j) in combinations(enumerate(tiles), 2):
        pair = windows[[i, j], :3]
        low, high = pair[..., 0].max(0), pair[..., 1].min(0)
        if (high <= low).any() or np.ptp(pair, axis=0).any(1).sum() > 1:
            continue
        places = low + (high - low) * unit
        if len(places := places[problem.domain.contains(places)][:USED]):
            points = np.c_[np.tile(places, (len(times), 1)), times.repeat(len(places))]
            points = points[:, : len(problem.axes)]
            step = (pressure(i, points) - pressure(j, points)).reshape(len(times), -1).mean(1)
            links.append(np.subtract(*np.eye(len(tiles))[[a, b]]))
            steps.append(step)
    found = np.linalg.lstsq(np.array(links), np.array(steps))[0]
    if not problem.model.unsteady:
        return [np.polynomial.Polynomial(own) for own in found]
    return [CubicSpline(times, own) for own in found]
