"""Boxes, as one row of lowest and highest value per axis."""

import numpy as np

from flowmend.backend.shapes import Bounds, Cloud, Mask, Points

TOLERANCE = 1e-5  # of the domain's size: a point this near a wall or a bound is in the flow


def describe(bounds: Bounds) -> str:
    return ", ".join(
        f"{axis} from {low:.4g} to {high:.4g}"
        for axis, (low, high) in zip("xyz", bounds, strict=False)
    )


def extent(points: Cloud) -> Bounds:
    return np.column_stack([points.min(0), points.max(0)])


def size(bounds: Bounds) -> float:
    return float(np.ptp(bounds, axis=1).max())


def within(bounds: Bounds, points: Points) -> Mask:
    places, slack = points[:, : len(bounds)], TOLERANCE * size(bounds)
    return np.asarray(((places > bounds[:, 0] - slack) & (places < bounds[:, 1] + slack)).all(1))


def meeting(bounds: Bounds, corners: np.ndarray) -> np.ndarray:
    """Which triangles or segments, given by their corners, have a box that meets the bounds."""
    low, high = bounds.T + TOLERANCE * size(bounds) * np.array([[-1], [1]])
    return np.asarray(((corners.max(1) >= low) & (corners.min(1) <= high)).all(1))


def even_sequence(count: int, dimensions: int, rng: np.random.Generator) -> Cloud:
    """Roberts's sequence in the unit cube: every run of consecutive points covers it evenly.

    Ask for no more dimensions than are used: without its last, the points lie on a few stripes.
    """
    ratio = max(np.roots([1, *[0] * (dimensions - 1), -1, -1]).real)
    strides = ratio ** -np.arange(1.0, dimensions + 1)
    return np.asarray((rng.random(dimensions) + np.arange(count)[:, None] * strides) % 1)
