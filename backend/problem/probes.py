"""Which probes can be used, and the bounds that go with them."""

from collections.abc import Sequence

import numpy as np

from flowmend.backend.geometry import boxes
from flowmend.backend.geometry.boxes import describe, extent, size
from flowmend.backend.geometry.coverage import reaching_walls
from flowmend.backend.plan import Plan
from flowmend.backend.shapes import Bounds, Cloud
from flowmend.backend.tables import COMPONENT, Table, columns, coordinates, take
from flowmend.errors import InputError
from flowmend.settings import Settings


def valid_probes(probes: Table, space: str, plan: Plan) -> Table:
    """Those with a place, and with a component of the velocity or its size."""
    fewest, names = plan.scaling.fewest_probes, (*(COMPONENT[axis] for axis in space), "speed")
    if not probes.keys() & names:
        raise InputError(
            f"The data have no velocity; they hold {', '.join(probes)}. "
            "Say which columns hold it (--velocity NAME or U,V)."
        )
    probes = {name: np.where(np.isfinite(c), c, np.nan) for name, c in probes.items()}
    measured = np.isfinite(columns(probes, names))
    valid = np.isfinite(coordinates(probes, space + "t" * ("t" in probes))).all(1) & measured.any(1)
    if "valid" in probes:
        valid &= probes["valid"] > 0
    if len(space) > 2 and fewest <= valid.sum() < plan.scaling.fewest_in_volume:
        raise InputError(
            f"The {valid.sum()} valid probes are too few for a volume, which needs "
            f"{plan.scaling.fewest_in_volume} and is better served by some hundreds. Add probes "
            "or, if the flow is plane or round, give those of one plane."
        )
    if valid.sum() < fewest:
        raise InputError(
            f"Only {valid.sum()} of the {len(valid)} probes are valid and have a velocity; at "
            f"least {fewest} are needed. Check the mask, and that the probes hit the mesh that "
            "they sample."
        )
    if "speed" in probes:
        probes["speed"] = np.where(measured[:, :-1].all(1), np.nan, probes["speed"])
        if (probes["speed"][valid] < 0).any():
            raise InputError(
                "Some speeds are negative. If that column is a component of the velocity, say "
                "which (--columns u=NAME); if they mark missing values, leave those cells empty."
            )
    return take(probes, valid)


def likely_velocities(probes: Table, names: tuple[str, ...], settings: Settings) -> Cloud:
    """For the scales. A speed points with the stream, and what no probe measures is 0."""
    velocity = columns(probes, names)
    alone = np.isnan(velocity[:, :2]).all(1) & np.isfinite(probes.get("speed", np.nan))
    if alone.any():
        stream = np.nansum(velocity[:, :2], axis=0)
        if settings.reference_direction is not None:
            stream = np.cos(np.radians(settings.reference_direction - np.array([0, 90])))
        if not stream.any():
            raise InputError(
                "Speeds alone do not say which way the flow goes. Give the stream's direction in "
                "degrees anticlockwise from +x (--reference-direction)."
            )
        velocity[alone, :2] = np.outer(probes["speed"][alone], stream / np.hypot(*stream))
    return np.where(np.isnan(velocity).all(0), 0, velocity)


def refuse_placeholders(velocity: Cloud, plan: Plan) -> None:
    sizes = np.nan_to_num(abs(velocity)).max(1)
    usual = np.quantile(sizes, 0.9, method="lower")
    if sizes.max() > plan.scaling.placeholder * usual:
        raise InputError(
            f"A velocity of {sizes.max():.4g} stands among ones of up to {usual:.3g}. If it marks "
            "a missing value, leave those cells empty, or set a column `valid` to 0 there."
        )


def bounds_of(
    points: Cloud, outlines: Sequence[np.ndarray], settings: Settings, plan: Plan
) -> Bounds:
    span = extent(points)
    if not settings.bounds:
        if np.ptp(span, axis=1).min() <= 1e-6 * size(span):
            raise InputError(
                f"The probes lie on a line ({describe(span)}), so they give no domain. Add probes, "
                "or state the bounds."
            )
        if not outlines:
            return span
        return reaching_walls(span, outlines, len(np.unique(points, axis=0)), plan.cutting)
    bounds = np.reshape(settings.bounds, (-1, 2))
    if size(span) < size(bounds) / 20:
        raise InputError(
            f"The probes span {describe(span)}, a speck in the bounds ({describe(bounds)}). "
            "Give bounds and probes in the same units."
        )
    return bounds


def in_range(table: Table, bounds: Bounds, settings: Settings) -> np.ndarray:
    within = boxes.within(bounds, coordinates(table, "xyz"[: len(bounds)]))
    if settings.time_range:
        first, last = settings.time_range
        slack = 1e-6 * (last - first)
        within &= (table["t"] >= first - slack) & (table["t"] <= last + slack)
    return within


def fewest_probes(bounds: Bounds, plan: Plan) -> int:
    return plan.scaling.fewest_in_volume if len(bounds) > 2 else plan.scaling.fewest_probes


def require_enough(
    kept: np.ndarray, where: str, probes: Table, bounds: Bounds, settings: Settings, plan: Plan
) -> None:
    count, span = kept.sum(), extent(coordinates(probes, "xyz"[: len(bounds)]))
    # Bounds in metres on dense data in millimetres can still catch a handful of probes.
    if count < (fewest_probes(bounds, plan) if size(bounds) > size(span) / 50 else 100):
        times = ""
        if settings.time_range:
            times = (
                f" Their times run from {probes['t'].min():.6g} to {probes['t'].max():.6g}, "
                f"the time range is {settings.time_range}."
            )
        raise InputError(
            f"Only {count} of the {len(probes['x'])} valid probes lie in {where}: they span "
            f"{describe(span)}, the bounds {describe(bounds)}.{times} Give bounds, walls and "
            "probes in the same units."
        )
