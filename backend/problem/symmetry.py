"""The probes of a round flow, on either side of its axis."""

from dataclasses import replace

import numpy as np
from scipy.spatial import KDTree

from flowmend.backend.geometry.axis import Axis
from flowmend.backend.geometry.boxes import within
from flowmend.backend.shapes import Bounds
from flowmend.backend.tables import Table, coordinates

SWIRLING = ("w", "uw", "vw", "w_misfit")  # they change sign across the axis


def with_swirl_sense(axis: Axis, probes: Table) -> Axis:
    """Stereo PIV gives w along z, opposite on the two sides. Others give the swirl's own sign."""
    known = np.isfinite(probes.get("w", np.nan * probes["x"]))
    places = coordinates(probes, "xy")
    far = axis.side * axis.offsets(places) < 0
    if not (known & far).any() or not (known & ~far).any():
        return axis
    twins = KDTree(places[known & ~far]).query(axis.mirrored(places[known & far]))[1]
    likeness = probes["w"][known & far] @ probes["w"][known & ~far][twins]
    return replace(axis, even_swirl=bool(likeness > 0))


def swirl_converted(table: Table, places: np.ndarray, axis: Axis | None) -> Table:
    """From the data's sense of w to that along z, or back."""
    if not (axis and axis.even_swirl):
        return table
    sign = np.where(axis.side * axis.offsets(places) < 0, -1, 1)
    return table | {name: sign * table[name] for name in SWIRLING if name in table}


def mirrored_into(bounds: Bounds, table: Table, axis: Axis) -> Table:
    """Rows beyond the bounds count through their mirror images, if those lie within."""
    places = coordinates(table, "xy")
    images = axis.mirrored(places)
    moved = ~within(bounds, places) & within(bounds, images)
    matrix = np.pad(axis.reflection.round(12), (0, 1)) - np.diag([0, 0, 1])
    turned = dict(zip("xy", images.T, strict=True))
    for name in table.keys() & {"u", "v", "w", "uu", "uv", "vv", "uw", "vw"}:
        rows = [matrix["uvw".index(letter)] for letter in name]
        factors = rows[0] if len(rows) == 1 else np.outer(*rows)
        turned[name] = sum(
            factors[tuple(at)] * table.get("".join("uvw"[i] for i in sorted(at)), np.nan)
            for at in np.argwhere(factors)
        )
    return table | {name: np.where(moved, own, table[name]) for name, own in turned.items()}
