"""Measured stresses that no flow, or no ordinary one, can have."""

from itertools import combinations

import numpy as np
from scipy.spatial import KDTree

from flowmend.backend.problem.problem import Problem
from flowmend.backend.tables import columns, coordinates, velocities
from flowmend.errors import InputError

SLACK = 1.2  # on a correlation of 1, for stresses that were measured one at a time
NEIGHBOURS, MOST = 8, 5000  # probes that give a gradient, and those at which it is taken


def require_realisable(problem: Problem) -> None:
    """By their size, since the free stream's stresses are all rounding."""
    for a, b in combinations("uvw", 2):
        if not {a + a, a + b, b + b} <= set(problem.measured):
            continue
        first, shear, second = columns(problem.probes, (a + a, a + b, b + b)).T
        rows = np.isfinite(first + shear + second)
        first, shear, second = first[rows], abs(shear[rows]), second[rows]
        beyond = shear > SLACK * np.sqrt(first.clip(0) * second.clip(0))
        # A few wild probes must not decide.
        sizes = np.minimum(shear, np.quantile(shear, 0.9)) if rows.any() else shear
        if sizes[beyond].sum() > problem.plan.screening.unrealisable * sizes.sum():
            raise InputError(
                f"At {beyond.sum()} of {rows.sum()} probes, {a + b} exceeds the root of {a + a} "
                f"times {b + b}, which no fluctuation can. If those two columns hold rms values, "
                f"label them {a}_rms and {b}_rms; and give all stresses in one unit."
            )


def require_production(problem: Problem) -> None:
    """Turbulence draws on the mean flow's energy. A laminar wave may well give it back."""
    if "uv" not in problem.measured or problem.volume or not problem.regime.turbulent:
        return
    places, velocity = coordinates(problem.probes, "xy"), velocities(problem.probes, "xy")
    uu, uv, vv = np.nan_to_num(columns(problem.probes, ("uu", "uv", "vv"))).T
    known = np.flatnonzero(np.isfinite(velocity).all(1) & ~problem.absurd)
    if len(known) <= NEIGHBOURS:
        return
    rows, plan = known[:: len(known) // MOST + 1], problem.plan.screening
    near = known[KDTree(places[known]).query(places[rows], NEIGHBOURS + 1)[1]]
    # Along a traverse, nothing is known of the slope across it.
    inverse = np.linalg.pinv(places[near] - places[rows, None], rcond=0.02)
    slopes = inverse @ (velocity[near] - velocity[rows, None])
    normal = -uu[rows] * slopes[:, 0, 0] - vv[rows] * slopes[:, 1, 1]
    shear = -uv[rows] * (slopes[:, 0, 1] + slopes[:, 1, 0])
    given, turned = normal + shear, normal - shear
    backward = -given[given < 0].sum() > plan.backward * abs(given).sum()
    mended = turned[turned > 0].sum() > plan.backward * abs(turned).sum()
    if backward and mended and given.sum() ** 2 > plan.fewest_producing * (given**2).sum():
        raise InputError(
            "With this uv, the turbulence would feed the mean flow nearly everywhere, so its sign "
            "seems lost. If the column holds -u'v', label it -uv; if y was turned over, turn uv "
            "too. If the sign is right, as in a forced layer, leave it out (--columns uv=)."
        )
