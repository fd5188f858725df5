"""Results in Pa and N, and as coefficients, from the reference values that the user gave."""

from dataclasses import dataclass

import numpy as np

from flowmend.backend.solution.solution import Solution
from flowmend.backend.tables import vectors, velocities
from flowmend.converters.meshes import Table
from flowmend.inputs import pressure_factor
from flowmend.settings import Settings


@dataclass(frozen=True)
class References:
    settings: Settings
    free_stream_pressure: float  # over density
    level: float = 0.0  # of the model's pressure at the origin, where Bernoulli's is zero

    @staticmethod
    def of(solution: Solution) -> References:
        settings, problem = solution.problem.settings, solution.problem
        if not settings.reference_speed:
            return References(settings, 0.0)
        points = solution.pressure_origin[None]
        if problem.model.unsteady:
            points = np.c_[np.repeat(points, 100, 0), np.linspace(*problem.time_span, 100)]
        at = solution.fields(points)
        level = float(np.mean(at.get(problem.model.pressure_name, np.nan)))
        rise = (
            float(
                np.mean((velocities(at, problem.space) ** 2).sum(1)) - settings.reference_speed**2
            )
            / 2
        )
        if settings.pressure_unit == "Cp":
            return References(settings, 0.0, level)
        if settings.reference_pressure is not None and problem.tapped:
            return References(
                settings, settings.reference_pressure * pressure_factor(settings), level
            )
        if settings.reference_pressure is not None and settings.pressure_origin:
            return References(settings, level, level)  # it is the pressure at that point
        return References(settings, level + rise, level)

    def of_stresses(self, table: Table) -> Table:
        """For the columns of pressure and friction, where they exist."""
        density, speed = self.settings.density, self.settings.reference_speed
        added = {}
        if "friction_x" in table:
            table = table | {"friction": np.linalg.norm(vectors(table, "friction", "xyz"), axis=1)}
        for name, coefficient, zero in (
            ("p", "Cp", self.free_stream_pressure),
            ("p_bernoulli", "Cp_bernoulli", self.free_stream_pressure - self.level),
            ("friction", "Cf", 0),
        ):
            if name in table and density:
                added[f"{name}_Pa"] = density * table[name]
            if name in table and speed:
                added[coefficient] = (table[name] - zero) / (speed**2 / 2)
        return added

    def of_loads(self, loads: Table) -> Table:
        """For `force` and its parts, `lift` and `moment`. Time runs down the rows."""
        settings = self.settings
        added: Table = {}
        volume = np.shape(loads.get("force", ()))[-1:] == (3,)
        if settings.density:
            span = "" if settings.axis or volume else "_per_m"
            units = {name: ("Nm" if name == "moment" else "N") + span for name in loads}
            added |= {
                f"{name}_{units[name]}": settings.density * load for name, load in loads.items()
            }
        speed, length, degrees = (
            settings.reference_speed,
            settings.reference_length,
            settings.reference_direction,
        )
        area = length and (np.pi * length**2 / 4 if settings.axis else length)
        area = settings.reference_area if volume else area
        if speed and area and degrees is not None:
            unit, (cos, sin) = speed**2 / 2 * area, np.cos(np.radians([degrees, degrees - 90]))
            turned = np.array([[cos, sin, 0], [-sin, cos, 0], [0, 0, 1]])[
                : 2 + volume, : 2 + volume
            ]
            if "lift" in loads:
                added["Cl"] = loads["lift"] / unit
            for name in sorted(name for name in loads if name.endswith("force")):
                part = "" if name == "force" else f"_{name.removesuffix('_force')}"
                pairs = zip(("Cd", "Cl", "Cs"), turned, strict=False)
                added |= {own + part: loads[name] @ along / unit for own, along in pairs}
            if "moment" in loads and length:
                added["Cm"] = loads["moment"] / (unit * length)
        return added
