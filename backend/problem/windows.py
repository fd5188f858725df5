"""A long record is cut into windows, and a large volume into tiles. Each has its own network.

A window is a box in space and time, which overlaps its neighbours.
"""

from itertools import product

import numpy as np

from flowmend.backend.geometry.boxes import within
from flowmend.backend.geometry.region import Region
from flowmend.backend.plan.posing import Windows
from flowmend.backend.problem.scales import Scales
from flowmend.backend.shapes import Cloud, Mask, Points, Values
from flowmend.errors import InputError

GROWTH = 1.2  # of tiles that hold too few probes


def windows_of(
    points: Cloud, at_once: float, domain: Region, scales: Scales, plan: Windows
) -> np.ndarray:
    """By window, axis and end. The tiles of one time follow each other.

    `at_once` is the share of the points that tell of the flow at any one time.
    """
    tiles = _tiles(points, at_once, domain, scales, plan)
    if points.shape[1] == len(domain.bounds):
        return tiles
    spans = _spans(points[:, -1], scales, plan)
    return np.array([np.vstack([tile, span]) for span, tile in product(spans, tiles)])


def _cut(first: float, last: float, longest: float, overlap: float) -> np.ndarray:
    count = max(1, int(np.ceil((last - first - overlap) / (longest - overlap))))
    starts = first + (last - first - overlap) / count * np.arange(count + 1)
    return np.column_stack([starts[:-1], np.r_[starts[1:-1] + overlap, last]])


def _spans(times: Values, scales: Scales, plan: Windows) -> np.ndarray:
    first, last = times.min(), times.max()
    if 0 < last - first <= plan.longest * scales.time * len(times) / plan.fewest_samples:
        spans = _cut(first, last, plan.longest * scales.time, plan.overlap * scales.time)
        counts = np.diff(np.searchsorted(np.sort(times), spans, "right"))
        if counts.min() >= plan.fewest_samples - 1:
            return spans
    raise InputError(
        f"The {len(times)} samples from t = {first:.6g} to {last:.6g} cannot follow the "
        f"flow: it changes within about {scales.time:.3g}, and every {plan.longest:.0f} such "
        f"times need {plan.fewest_samples} samples at several instants. Check that t is in the "
        "time unit of the velocity, or choose a time range without gaps."
    )


def _tiles(
    points: Cloud, at_once: float, domain: Region, scales: Scales, plan: Windows
) -> np.ndarray:
    """A vessel fills little of its tiles, which are larger for it. Those in the solid are none."""
    if len(domain.bounds) < 3:
        return domain.bounds[None]
    filled = domain.measure / np.ptp(domain.bounds, axis=1).prod()
    widest, overlap = plan.widest * scales.length / filled ** (1 / 3), plan.tile_overlap
    stride = len(points) // 200_000 + 1
    while True:
        cuts = [_cut(low, high, widest, overlap * scales.length) for low, high in domain.bounds]
        count = np.prod(list(map(len, cuts)))
        if count == 1:
            return domain.bounds[None]
        if count * filled * plan.fewest_in_tile <= at_once * len(points):
            tiles = np.array(list(product(*cuts)))
            probes = np.array([stride * within(own, points[::stride]).sum() for own in tiles])
            poor = at_once * probes < plan.fewest_in_tile
            if not any(domain.cropped(own).measure for own in tiles[poor]):
                return np.asarray(tiles[~poor])
        widest *= GROWTH


def covered(window: np.ndarray, windows: np.ndarray, points: Points) -> Mask:
    """By one of the windows. The outer ones also take what lies just beyond them."""
    clipped = points.clip(windows[..., 0].min(0), windows[..., 1].max(0))
    return np.asarray(((clipped >= window[:, 0]) & (clipped <= window[:, 1])).all(1))


def shares_of(windows: np.ndarray, points: Cloud) -> np.ndarray:
    """A row for each window. They sum to 1 at each point, and hand over smoothly."""
    shares = np.ones((len(windows), len(points)))
    for axis in np.flatnonzero(np.ptp(windows, axis=0).any(1)):
        starts, ends = windows[:, axis].T[..., None]
        slack = 1e-9 * (ends.max() - starts.min())
        place = np.clip(points[:, axis], starts.min() + slack, ends.max() - slack)
        shares *= np.maximum(np.minimum(place - starts, ends - place), 0) ** 2
    if (lost := np.flatnonzero(~shares.any(0))).size:  # in a tile of solid
        offsets = points[lost, None, : windows.shape[1]] - windows.mean(2)
        shares[(abs(offsets) / np.ptp(windows, axis=2)).max(2).argmin(1), lost] = 1
    return np.asarray(shares / shares.sum(0))
