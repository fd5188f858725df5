"""Check the user's probes, walls and settings, and join them into a problem to train on."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from flowmend.backend.calculus.kinematics import Plane, Primitive
from flowmend.backend.geometry.boxes import describe
from flowmend.backend.geometry.cutting import cut
from flowmend.backend.physics.measurements import MEASUREMENTS
from flowmend.backend.physics.models import MODELS
from flowmend.backend.plan import Plan
from flowmend.backend.problem.models import model_for
from flowmend.backend.problem.probes import (
    bounds_of,
    in_range,
    refuse_placeholders,
    require_enough,
    valid_probes,
)
from flowmend.backend.problem.problem import Problem
from flowmend.backend.problem.scales import Scales, absurd
from flowmend.backend.problem.taps import usable_taps
from flowmend.backend.problem.thinning import merged, thin
from flowmend.backend.problem.windows import windows_of
from flowmend.backend.tables import Table, coordinates, take, velocities
from flowmend.errors import InputError
from flowmend.settings import Settings

SPACE = "xy"
# Columns that describe the others.
UNMEASURED = re.compile(
    r"(?i)z|t|rho|valid|replaced|mask|flags?|status|count|n|#|vtk.*|(?:unused_)?[xyz]\b.*"
    r"|(?:point|node|cell|probe|patch)?[ _]?(?:ids?|index|number|no\.?)"
)


def pose(
    probes: Table, outlines: Sequence[np.ndarray], taps: Table | None, settings: Settings
) -> Problem:
    total, plan = len(probes["x"]), Plan()
    probes = valid_probes(probes, SPACE, plan)
    model = model_for(probes, settings)
    axes = SPACE + "t" * model.unsteady
    dropped = {"invalid": total - len(probes["x"])}
    bounds = bounds_of(coordinates(probes, SPACE), outlines, settings, plan)
    within = in_range(probes, bounds, settings)
    dropped["outside_bounds"] = int((~within).sum())
    require_enough(within, "the bounds", probes, bounds, settings, plan)
    kinematics = Primitive() if settings.recipe == "mean-flow-paper" else Plane()
    served = [own for own in MEASUREMENTS if own.serves(model, kinematics)]
    errors = (f"{own.name}_err" for own in served if own.of_velocity)
    wanted = (*axes, *(own.name for own in served), *errors, *["p"] * (model.pressure_name == "p"))
    unused = tuple(
        name
        for name, column in probes.items()
        if name not in wanted and not UNMEASURED.fullmatch(name) and np.nan_to_num(column).any()
    )
    probes = take({name: probes[name] for name in wanted if name in probes}, within)
    probes = merged(probes, axes)
    dropped["repeated"] = int(within.sum()) - len(probes["x"])

    points = coordinates(probes, SPACE)
    moving = np.nan_to_num(velocities(probes, SPACE)).any(1)  # solids are often saved as zeros
    if not moving.any():
        raise InputError("The velocity is zero at every probe. Check which arrays were chosen.")
    refuse_placeholders(velocities(probes, SPACE)[moving], plan)
    domain = cut(bounds, outlines, points[moving], settings.wall_speeds, plan.cutting)
    wet = domain.contains(points)
    dropped["inside_solid"] = int((~wet).sum())
    buried = take(probes, moving & ~wet)
    require_enough(wet, "the fluid", probes, bounds, settings, plan)
    probes = thin(take(probes, wet), SPACE, settings)
    dropped["thinned_out"] = int(wet.sum()) - len(probes["x"])
    if len(probes["x"]) < plan.scaling.fewest_probes:
        raise InputError(
            f"Thinning leaves {len(probes['x'])} probes in the bounds ({describe(bounds)}). "
            "Choose a smaller probe spacing or a larger probe count."
        )

    taps = usable_taps(taps, probes, model, domain, settings, plan)
    velocity = velocities(probes, SPACE)
    sensible = ~absurd(coordinates(probes, SPACE), velocity, plan.scaling)
    scales = Scales.of(domain, velocity[sensible], taps["p"], plan.scaling)
    windows = windows_of(probes["t"], scales, plan.windows) if model.unsteady else np.empty((1, 0))
    if settings.pressure_origin and not domain.contains(np.array([settings.pressure_origin]))[0]:
        raise InputError(
            f"The pressure origin {settings.pressure_origin} is not in the fluid. "
            f"Choose a point with {describe(bounds)}, outside the solids."
        )
    used = {name: c for name, c in probes.items() if name != "p" and np.isfinite(c).any()}
    problem = Problem(
        settings,
        model,
        domain,
        scales,
        used,
        taps,
        windows,
        dropped,
        unused,
        buried,
        kinematics=kinematics,
        plan=plan,
    )
    if settings.model == "auto" and model.name == "forcing" and problem.regime.turbulent:
        return replace(problem, model=MODELS["eddy"])
    if model.periodic and not problem.has_stream:
        raise InputError(
            "The harmonic model looks for a wake, but the probes show no stream that runs one way. "
            "Add probes outside the wake, or use the forcing model."
        )
    return problem
