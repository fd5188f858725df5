"""What a run's flow does to its walls: friction, pressure and forces."""

import re
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from flowmend.backend.analysis.control_volume import balances
from flowmend.backend.analysis.fields import Fields
from flowmend.backend.analysis.skin import Skin, surfaces
from flowmend.backend.analysis.surface import Surface
from flowmend.backend.solution.solution import Solution
from flowmend.converters.meshes import Table
from flowmend.references import References


@dataclass(frozen=True)
class Loads:
    fields: Fields
    references: References
    times: np.ndarray | None

    @cached_property
    def surfaces(self) -> list[Surface | Skin]:
        return surfaces(self.fields.solution, self.times)

    @property
    def _withheld(self) -> bool:
        return self.fields.solution.assessment.withholds("force")

    def wall_table(self, times: np.ndarray | None) -> Table:
        solution = self.fields.solution
        table = _along_walls(solution, times)
        if solution.problem.settings.uncertainty:
            each = [_along_walls(replica, times) for replica in solution.replicas]
            for name in [own for own in table if re.fullmatch("p|friction(_[xyz])?", own)]:
                stacked = np.stack([own[name] for own in each])
                table[f"{name}_std"] = solution.deviation(name.partition("_")[0], stacked)
        return table | self.references.of_stresses(table)

    @property
    def centre(self) -> np.ndarray | None:
        """Of moments, unless that is each wall's centroid."""
        given = self.references.settings.moment_centre
        return None if given is None else np.array(given)

    def on(self, surface: Surface | Skin) -> Table:
        loads = {} if self._withheld else surface.loads(self.centre)
        return loads | self.references.of_loads(loads)

    @cached_property
    def total(self) -> Table:
        """The forces on all bodies together, with a row per time; none if the bounds clip one."""
        bodies = [surface for surface in self.surfaces if surface.wall.of_body]
        if (
            self._withheld
            or not bodies
            or not all(own.domain.holds_whole(own.wall) for own in bodies)
        ):
            return {}
        each = [surface.loads() for surface in bodies]
        forces = (name for name in each[0] if name != "moment")
        total = {name: np.sum([own[name] for own in each], axis=0) for name in forces}
        return total | self.references.of_loads(total)

    @cached_property
    def on_contours(self) -> Table:
        """The mean loads on all bodies from the momentum balance, with a row per contour."""
        loads = {} if self._withheld else balances(self.fields)
        of_force = {name: own for name, own in loads.items() if name != "circulation"}
        return loads | self.references.of_loads(of_force)

    @cached_property
    def mean(self) -> Table:
        """On all bodies: from their walls or, where those tell nothing, from the contours."""
        loads = {name: load.mean(0) for name, load in self.total.items()}
        if "force" in loads and np.isnan(loads["force"]).any():
            loads |= {name: load.mean(0) for name, load in self.on_contours.items()}
        return loads

    def over_time(self) -> Table:
        """On each closed or moving wall at each time, with a column per component."""
        if self.times is None or self._withheld:
            return {}
        parts = []
        for surface in (s for s in self.surfaces if s.domain.holds_whole(s.wall) or s.wall.motion):
            part = {"t": self.times, "body": np.full(len(self.times), surface.wall.body)}
            for name, load in self.on(surface).items():
                names = [name] if load.ndim == 1 else [f"{name}_{a}" for a in surface.domain.space]
                part |= zip(names, load.reshape(len(load), -1).T, strict=True)
            parts.append(part)
        return _joined(parts)


def _along_walls(solution: Solution, times: np.ndarray | None) -> Table:
    parts = []
    for surface in surfaces(solution, times):
        shape, body = surface.pressure.shape, np.array(float(surface.wall.body))
        if isinstance(surface, Skin):
            places, size = surface.wall.points, np.linalg.norm(surface.friction, axis=2)
            own = {f"friction_{a}": surface.friction[..., i] for i, a in enumerate("xyz")}
        else:
            steps = np.linalg.norm(np.diff(surface.points, axis=1), axis=2)
            places, size = surface.points, abs(surface.friction)
            own = {"s": np.pad(steps.cumsum(1), ((0, 0), (1, 0))), "friction": surface.friction}
        columns = dict(zip("xyz", np.moveaxis(places, -1, 0), strict=False))
        columns |= {} if times is None else {"t": times[:, None]}
        columns |= {"body": body, **own, "p": surface.pressure}
        if solution.problem.model.layered:
            columns["u_tau"] = np.sqrt(size)
            height = surface.layer.height if surface.layer else np.nan
            columns["y_plus"] = height * columns["u_tau"] / solution.viscosity
        if isinstance(surface, Surface) and surface.swirl_friction is not None:
            columns["swirl_friction"] = surface.swirl_friction
        parts.append({name: np.broadcast_to(c, shape).ravel() for name, c in columns.items()})
    return _joined(parts) or dict.fromkeys(("x", "y", "body", "s", "friction", "p"), np.empty(0))


def _joined(parts: list[Table]) -> Table:
    names = parts[0] if parts else ()
    return {name: np.concatenate([part[name] for part in parts]) for name in names}
