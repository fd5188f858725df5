"""Check the user's probes, walls and settings, and join them into a problem to train on."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from flowmend.backend.calculus.kinematics import (
    Kinematics,
    Plane,
    Potential,
    Primitive,
    PrimitiveVolume,
    Round,
)
from flowmend.backend.geometry.axis import Axis
from flowmend.backend.geometry.boxes import describe
from flowmend.backend.geometry.cutting import Outline
from flowmend.backend.geometry.region import Region
from flowmend.backend.geometry.regions import on_both_sides, region_of
from flowmend.backend.geometry.tracking import frames_of
from flowmend.backend.geometry.triangles import Triangles
from flowmend.backend.geometry.wetting import shells_of
from flowmend.backend.physics.measurements import MEASUREMENTS, STRESSES
from flowmend.backend.physics.models import Model
from flowmend.backend.plan import Plan
from flowmend.backend.problem.models import for_turbulence, model_for
from flowmend.backend.problem.probes import (
    bounds_of,
    fewest_probes,
    in_range,
    likely_velocities,
    refuse_placeholders,
    require_enough,
    valid_probes,
)
from flowmend.backend.problem.problem import Problem
from flowmend.backend.problem.scales import Scales, absurd, radii
from flowmend.backend.problem.stresses import require_production, require_realisable
from flowmend.backend.problem.survey import with_times
from flowmend.backend.problem.symmetry import mirrored_into, swirl_converted, with_swirl_sense
from flowmend.backend.problem.taps import usable_taps
from flowmend.backend.problem.thinning import merged, thin
from flowmend.backend.problem.tracks import DERIVED, at_once, from_tracks, particles
from flowmend.backend.problem.windows import windows_of
from flowmend.backend.tables import COMPONENT, Table, columns, coordinates, take
from flowmend.errors import InputError
from flowmend.settings import OPTIONS, Condition, Settings

# Columns that describe the others.
UNMEASURED = re.compile(
    r"(?i)z|t|track|a_(?:[xyz]|err)|rho|valid|replaced|mask|flags?|status|count|n|#|vtk.*|(?:unused_)?[xyz]\b.*"
    r"|(?:point|node|cell|probe|patch)?[ _]?(?:ids?|index|number|no\.?)"
)


def pose(
    probes: Table,
    walls: Sequence[np.ndarray],
    taps: Table | None,
    settings: Settings,
    space: str = "xy",
) -> Problem:
    """A wall has rows of x and y, or of x, y and t if it moves. In a volume, it has the three
    corners of each triangle."""
    total, plan = len(probes["x"]), Plan()
    _require_space(settings, space)
    stated = [name for name in DERIVED if np.nan_to_num(probes.get(name, 0)).any()]
    probes = valid_probes(from_tracks(probes, space, plan.tracks), space, plan)
    model = model_for(probes, space, settings)
    axes, spanned = space + "t" * model.unsteady, (*(COMPONENT[own] for own in space), "speed")
    dropped = {"invalid": total - len(probes["x"])}
    outlines, axis = _outlines(walls, settings, space), None
    if settings.axis:
        places = (
            np.reshape(settings.bounds, (2, 2)).T if settings.bounds else coordinates(probes, space)
        )
        axis = with_swirl_sense(Axis.through(settings.axis, places), probes)
        probes = swirl_converted(probes, coordinates(probes, space), axis)
        outlines = on_both_sides(outlines, axis, plan.cutting)
    bounds = bounds_of(coordinates(probes, space), _edges(outlines, axis, probes), settings, plan)
    if axis:
        probes = mirrored_into(bounds, probes, axis)
        taps = mirrored_into(bounds, taps, axis) if taps and taps.keys() >= {*space} else taps
    within = in_range(probes, bounds, settings) & np.isfinite(columns(probes, spanned)).any(1)
    dropped["outside_bounds"] = int((~within).sum())
    require_enough(within, "the bounds", probes, bounds, settings, plan)

    if space == "xy":
        probes = _without_idle_w(probes, plan)
        swirl = "w" in probes or any(own.spin for own in outlines)
        kinematics = _kinematics(settings, axis, swirl, plan)
    else:  # thin layers on walls need mass to be conserved exactly
        kinematics = PrimitiveVolume() if model.unsteady and not outlines else Potential()
    probes, unused = _wanted(take(probes, within), axes, model, kinematics)
    probes, unused = merged(probes, axes), (*unused, *stated)
    dropped["repeated"] = int(within.sum()) - len(probes["x"])

    names = tuple(COMPONENT[own] for own in kinematics.moving)
    points, velocity = coordinates(probes, axes), likely_velocities(probes, names, settings)
    moving = np.nan_to_num(velocity).any(1)  # solids are often saved as zeros
    if not moving.any():
        raise InputError("The velocity is zero at every probe. Check which arrays were chosen.")
    refuse_placeholders(velocity[moving], plan)
    if kinematics.volume:
        seeing = points[moving, :3], np.linalg.norm(np.nan_to_num(velocity[moving]), axis=1)
        shells = shells_of(bounds, outlines, *seeing, bool(settings.bounds), plan.cutting)
        domain: Region = Triangles(bounds, shells)
    else:
        domain = region_of(bounds, outlines, points[moving], axis, plan.cutting)
    wet = domain.contains(points)
    dropped["inside_solid"] = int((~wet).sum())
    buried = take(probes, moving & ~wet)
    require_enough(wet, "the fluid", probes, bounds, settings, plan)
    probes = thin(take(probes, wet), space, settings)
    dropped["thinned_out"] = int(wet.sum()) - len(probes["x"])
    if len(probes["x"]) < fewest_probes(bounds, plan):
        raise InputError(
            f"Thinning leaves {len(probes['x'])} probes in the bounds ({describe(bounds)}). "
            "Choose a smaller probe spacing or a larger probe count."
        )

    points, velocity = coordinates(probes, axes), likely_velocities(probes, names, settings)
    sensible = ~absurd(points[:, : len(space)], velocity, plan.scaling)
    scales = Scales.of(domain, points[sensible], velocity[sensible], plan.scaling)
    if isinstance(kinematics, Round):  # to a half, so that like flows share compiled code
        kinematics = replace(kinematics, middle=round(sum(radii(domain)) / scales.length) / 2)
    used = {name: c for name, c in probes.items() if name != "p" and np.isfinite(c).any()}
    share = 1.0
    if kinematics.volume:
        each = particles(used, space, plan.tracks) if model.unsteady else None
        share = at_once(points[:, :3], used, each) / len(points)
    windows = windows_of(points, share, domain, scales, plan.windows)
    problem = Problem(
        settings,
        model,
        domain,
        scales,
        used,
        {},
        windows,
        dropped,
        unused,
        buried=buried,
        kinematics=kinematics,
        plan=plan,
    )
    problem = _with_final_model(problem)
    taps = usable_taps(taps, probes, problem.model, domain, settings, plan)
    offset = float(taps["p"].mean()) if len(taps["p"]) else 0.0
    return _checked(replace(problem, taps=taps, scales=replace(scales, pressure_offset=offset)))


def _require_space(settings: Settings, space: str) -> None:
    where = "fill a volume" if len(space) > 2 else "lie in a plane"
    for name, each in (("bounds", 2), ("pressure_origin", 1), ("moment_centre", 1)):
        if (given := getattr(settings, name)) and len(given) != each * len(space):
            parts = " ".join(OPTIONS[name].parts[: each * len(space)])
            raise InputError(f"The data {where}. Give the {name.replace('_', ' ')} as {parts}.")


def _with_final_model(problem: Problem) -> Problem:
    """Only the scales tell whether the flow is turbulent, and so whether its stresses serve."""
    problem = replace(problem, model=for_turbulence(problem))
    if problem.settings.closure != Settings().closure:
        if not problem.model.layered:
            raise InputError(
                "A closure is given, but these data, with a Reynolds number of "
                f"{problem.reynolds:.3g}, call for the {problem.model.name} model, which has none. "
                "Leave it out or, for a turbulent mean flow, check the viscosity or give "
                "--model turbulent."
            )
        # Or a steady flow would be tried first.
        problem = replace(problem, settings=replace(problem.settings, model=problem.model.name))
    spare = [n for n in problem.probes if n in STRESSES and n not in problem.measured]
    return replace(
        problem,
        probes={name: own for name, own in problem.probes.items() if name not in spare},
        unused=(
            *(name for name in spare if np.nan_to_num(problem.probes[name]).any()),
            *problem.unused,
        ),
    )


def _outlines(walls: Sequence[np.ndarray], settings: Settings, space: str) -> list[Outline]:
    conditions = settings.conditions or [Condition()] * len(walls)
    if any(own.speed if len(space) > 2 else own.sliding for own in conditions):
        raise InputError(
            "A wall that slides has a speed as its condition in a plane, and velocity=U,V,W in a "
            "volume. Give the other."
        )
    if len(conditions) != len(walls):
        raise InputError(
            f"There are {len(walls)} walls and {len(conditions)} wall conditions. "
            "Give one condition for each wall, in the walls' order."
        )
    for number, points in enumerate(walls):
        places = points[..., : len(space)].reshape(-1, len(space))
        if not np.isfinite(points).all() or not np.ptp(places, axis=0).any():
            raise InputError(
                f"Wall {number} needs at least two different points, each with x and y."
            )
    return [Outline(own, i, *conditions[i]) for i, own in enumerate(walls)]


def _edges(outlines: list[Outline], axis: Axis | None, probes: Table) -> list[np.ndarray]:
    """What default bounds reach out to, if it lies just beside the probes."""
    edges = [
        line
        for own in outlines
        for line in (frames_of(own.points)[1] if own.moves else [own.points])
    ]
    if axis:
        places = axis.projected(coordinates(probes, "xy"))
        along = places @ axis.direction
        edges.append(places[[along.argmin(), along.argmax()]])
    return edges


def _without_idle_w(probes: Table, plan: Plan) -> Table:
    """Plane data are often saved as vectors of three."""
    w, others = (np.nan_to_num(columns(probes, names)) for names in (("w",), ("u", "v", "speed")))
    idle = abs(w).mean() <= plan.scaling.least_w * abs(others).sum(1).mean()
    return {name: column for name, column in probes.items() if name != "w" or not idle}


def _kinematics(settings: Settings, axis: Axis | None, swirl: bool, plan: Plan) -> Kinematics:
    if axis:
        return Round(axis.direction, plan.scaling.core, 0.0, swirl)
    return Primitive() if settings.recipe == "mean-flow-paper" else Plane()


def _wanted(
    probes: Table, axes: str, model: Model, kinematics: Kinematics
) -> tuple[Table, tuple[str, ...]]:
    """The columns that the model has a use for, and the names of the other measured ones."""
    served = [own for own in MEASUREMENTS if own.serves(model, kinematics) or own.name in STRESSES]
    errors = (f"{own.name}_err" for own in served if own.of_velocity)
    wanted = (*axes, *(own.name for own in served), *errors, *["p"] * (model.pressure_name == "p"))
    wanted += ("track", "a_err") * model.unsteady
    unused = tuple(
        name
        for name, column in probes.items()
        if name not in wanted and not UNMEASURED.fullmatch(name) and np.nan_to_num(column).any()
    )
    return {name: probes[name] for name in wanted if name in probes}, unused


def _checked(problem: Problem) -> Problem:
    settings, model = problem.settings, problem.model
    require_realisable(problem)
    require_production(problem)
    if origin := settings.pressure_origin:
        always = with_times(np.tile(origin, (200, 1)), np.linspace(0, 1, 200), problem.whole_window)
        if not problem.domain.contains(always).all():
            raise InputError(
                f"The pressure origin {origin} is not in the fluid. Choose a point with "
                f"{describe(problem.domain.bounds)}, outside the solids."
            )
    spins = any(wall.spin for wall in problem.domain.walls)
    if spins and "w" not in problem.measured and _is_open(problem):
        raise InputError(
            "A wall spins, but no probe measures the swirl. Where walls do not enclose the flow, "
            "it could then be anything. Add a column w."
        )
    if model.periodic and not problem.has_stream:
        raise InputError(
            "The harmonic model looks for a wake, but the probes show no stream that runs one way. "
            "Add probes outside the wake, or use the forcing model."
        )
    return problem


def _is_open(problem: Problem) -> bool:
    """Whether a round flow meets its bounds anywhere but at walls and the axis."""
    domain, reach = problem.domain, problem.plan.corners.singular * problem.scales.length
    assert domain.axis
    edge = domain.on_bounds(np.linspace(0, 1, 200))[0]
    clear = np.minimum(domain.nearest_wall(edge)[1], abs(domain.axis.offsets(edge))) > reach
    return bool((clear & domain.contains(edge)).any())
