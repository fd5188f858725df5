"""From the user's files or arrays to a problem for the backend."""

from dataclasses import replace

import meshio
import numpy as np

from flowmend.backend.geometry.coverage import require_walls_used
from flowmend.backend.problem.models import asked_model
from flowmend.backend.problem.posing import pose
from flowmend.backend.problem.problem import Problem
from flowmend.converters.meshes import Table, table_of
from flowmend.converters.names import UNUSED, parse_label
from flowmend.converters.series import Paths
from flowmend.converters.units import KINEMATIC, PASCAL, require_consistent
from flowmend.errors import InputError
from flowmend.files import Source, mesh_of
from flowmend.geometry import Geometry, Outline, Walls
from flowmend.plane import Plane
from flowmend.settings import Reading, Settings

MOST_DENSITY_SPREAD = 0.02


def prepare(
    data: Source,
    mesh: Paths | None,
    wall: Walls | None,
    pressure: Source | None,
    settings: Settings,
    reading: Reading,
) -> tuple[Problem, Plane]:
    field = mesh_of(data, mesh, reading, for_training=True)
    plane = _plane_of(field)
    if (placed := _with_pair_placed(reading, field, plane)) != reading:
        field = mesh_of(data, mesh, placed, for_training=True)
    require_consistent(field)
    probes = table_of(field)
    rho = probes.get("rho", np.ones(1))
    if np.nanmax(abs(rho / np.nanmean(rho) - 1)) > MOST_DENSITY_SPREAD:
        raise InputError(
            f"The density varies from {np.nanmin(rho):.4g} to {np.nanmax(rho):.4g}, "
            "and Flowmend's equations are incompressible. Use data of constant density."
        )
    if "p" in probes and settings.pressure_unit in ("Pa", "Cp"):  # and not a speed squared
        probes["p"] = probes["p"] / field.info.get("pressure_scaled", 1.0)
    elif "rho" in probes and "p" in probes and "p" not in field.info["units"]:
        probes["p"] = probes["p"] / probes["rho"]
    if settings.viscosity is None and "viscosity" not in settings.identify:
        settings = replace(settings, viscosity=field.info.get("viscosity"))

    geometry = Geometry(field, plane, settings, reading)
    outlines = geometry.outlines(wall, mesh)
    settings = _with_conditions(settings, outlines)
    taps, replaced = None, []
    if pressure is not None:
        tap_mesh = geometry.read(pressure, "pressure taps")
        taps = plane.flatten(table_of(tap_mesh))
        settings = _with_pressure_unit(settings, taps, tap_mesh.info["units"].get("p"))
        taps["p"] = taps["p" if "p" in taps else "Cp"] * pressure_factor(settings)
        own = probes.pop("p", 0)  # its level need not be that of the taps
        replaced = ["p"] * bool(np.nan_to_num(own).any())
    elif "p" in probes and _uses_pressure(probes, plane, settings):
        settings = _with_pressure_unit(settings, probes, field.info["units"].get("p"))
        probes["p"] = probes["p"] * pressure_factor(settings)
    lines = [own.points for own in outlines]
    problem = pose(plane.flatten(probes), lines, taps, settings, plane.space)
    if not plane.volume:
        given = {number: own.points for number, own in enumerate(outlines) if own.given}
        require_walls_used(problem.domain, given, bool(settings.bounds), problem.plan.cutting)
    unused = [name.removeprefix(UNUSED) for name in plane.own_names(problem.unused)]
    return replace(problem, unused=(*unused, *replaced)), plane


def _plane_of(field: meshio.Mesh) -> Plane:
    probes = table_of(field)
    valid = probes["valid"] > 0 if "valid" in probes else slice(None)
    plane = Plane.of({axis: probes[axis][valid] for axis in (*"xyz", "track") if axis in probes})
    return replace(plane, si=any(name in field.info["units"] for name in "xu"))


def _with_pair_placed(reading: Reading, field: meshio.Mesh, plane: Plane) -> Reading:
    """Two named components are those in the plane. In a volume, only their labels can tell."""
    labels = (reading.velocity or "").split(",")
    if len(labels) != 2 or "w" in table_of(field):
        return reading
    names = plane.axes[:2].translate(str.maketrans("xyz", "uvw"))
    if plane.volume:
        names = "".join(parse_label(label).name or "?" for label in labels)
    if names not in ("uv", "uw", "vw"):
        raise InputError(
            f"The data fill a volume, and {reading.velocity!r} does not say which two of the three "
            "components it names. Name all three or, instead of --velocity, say which each is, as "
            f'in --columns "u={labels[0]},v=,w={labels[1]}".'
        )
    if names == "uv":
        return reading
    chosen = dict.fromkeys("uvw", "") | dict(zip(names, labels, strict=True))
    entries = [f"{name}={label}" for name, label in chosen.items()]
    return replace(reading, columns=",".join(filter(None, [*entries, reading.columns])))


def _with_conditions(settings: Settings, outlines: list[Outline]) -> Settings:
    """The user's words may leave out the faces whose condition a mesh's own flow shows."""
    words = (settings.wall_conditions or "").split()
    rest = [own.condition for own in outlines[len(words) :]]
    if set(rest) <= {"0"} or (words and not all(own.shown for own in outlines[len(words) :])):
        return settings
    return replace(settings, wall_conditions=" ".join(words + rest))


def _uses_pressure(probes: Table, plane: Plane, settings: Settings) -> bool:
    return asked_model(plane.flatten(probes), plane.space, settings).pressure_name == "p"


def _with_pressure_unit(settings: Settings, table: Table, stated: str | None) -> Settings:
    if "p" not in table and "Cp" not in table:
        raise InputError(f"The pressure taps have no column p or Cp, only {', '.join(table)}.")
    units = {None: "auto", PASCAL: "Pa", KINEMATIC: "kinematic"}
    if stated not in units:
        raise InputError(
            f"The pressure is in {stated!r}, which Flowmend cannot convert. Give it in a unit such "
            "as Pa, as Cp, or over the density; or leave it out of the data (--columns p=)."
        )
    own, given = "Cp" if "p" not in table else units[stated], settings.pressure_unit
    if "auto" not in (own, given) and own != given:
        raise InputError(f"The pressure's column says {own}, but the pressure unit is {given}.")
    unit = given if own == "auto" else own
    if unit == "auto" and settings.density:
        raise InputError(
            "With a density, the measured pressure could be in Pa or over the density. "
            "Say which (--pressure-unit Pa or kinematic)."
        )
    return replace(settings, pressure_unit="kinematic" if unit == "auto" else unit)


def pressure_factor(settings: Settings) -> float:
    """From the unit of the measured pressures to pressure over density."""
    if settings.pressure_unit == "Pa":
        if not settings.density:
            raise InputError("Pressures in Pa need the density. Give it in kg/m3 (--density).")
        return 1 / settings.density
    if settings.pressure_unit == "Cp":
        if not settings.reference_speed:
            raise InputError("Pressures as Cp need the free-stream speed (--reference-speed).")
        return settings.reference_speed**2 / 2
    return 1.0
