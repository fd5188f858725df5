"""Where the data lie: in a volume, or in a plane of constant x, y or z that is seen as x-y."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from flowmend.converters.meshes import Table
from flowmend.errors import InputError

FLAT = 1e-4  # a plane's thickness over its size
SHEET = 0.1  # the thickness of a light sheet with tracks in it, over its shorter side
DIRECTED = re.compile(
    r"(fs?_|a_)?([xyzuvw]{1,2})(_(?:err|std|mean|misfit|held_out|reference|error|cos\d|sin\d)(?:_std)?)?"
)  # names that contain a direction


@dataclass(frozen=True)
class Plane:
    axes: str = "xyz"  # the two in the plane, then the normal
    offset: float = 0.0
    si: bool = False  # the data stated their units, and are now in metres and seconds
    volume: bool = False

    @property
    def space(self) -> str:
        """As the backend has it."""
        return "xyz" if self.volume else "xy"

    @staticmethod
    def of(table: Table) -> Plane:
        if not {"x", "y", "z"} <= table.keys():
            present = [axis for axis in "xyz" if axis in table]
            if len(present) < 2:
                raise InputError("The data have no positions. Give a flow field or probes.")
            return Plane("".join(present) + next(axis for axis in "xyz" if axis not in present))
        points = np.column_stack([table[axis] for axis in "xyz"])
        points = points[np.isfinite(points).all(1)]
        if not len(points):
            return Plane()
        sides = np.ptp(points, axis=0)
        flat = [axis for axis, side in zip("xyz", sides, strict=True) if side <= FLAT * sides.max()]
        if not flat and "track" in table and sides.min() <= SHEET * np.median(sides):
            normal = "xyz"[sides.argmin()]
            return Plane("xyz".replace(normal, "") + normal, float(np.nanmedian(table[normal])))
        if not flat:
            spreads = np.linalg.svd(points - points.mean(0), compute_uv=False)
            if len(points) < 4 or spreads[-1] <= 10 * FLAT * spreads[0]:
                size = " by ".join(f"{side:.3g}" for side in sides)
                raise InputError(
                    f"The points lie in a tilted plane ({size}). Turn the data so that x, y or z "
                    "is constant, or add probes off that plane."
                )
            return Plane(volume=True)
        offset = float(points[0, "xyz".index(flat[-1])])
        return Plane("xyz".replace(flat[-1], "") + flat[-1], offset)

    def flatten(self, table: Table) -> Table:
        """Walls and points that have only x and y are taken to be in the plane already."""
        if self.axes != "xyz" and table.keys() >= set(self.axes[:2]):
            return _renamed(table, self.axes, "xyz")
        return table

    def restore(self, table: Table) -> Table:
        if (self.axes, self.offset) == ("xyz", 0):
            return table
        return _renamed(table | {"z": np.full(len(table["x"]), self.offset)}, "xyz", self.axes)

    def own_names(self, names: Iterable[str]) -> list[str]:
        """As the user's axes have them."""
        return list(_renamed(dict.fromkeys(names, np.empty(0)), "xyz", self.axes))


def _renamed(table: Table, old: str, new: str) -> Table:
    component = str.maketrans("xyz", "uvw")
    letters = str.maketrans(old + old.translate(component), new + new.translate(component))

    def rename(name: str) -> str:
        parts = DIRECTED.fullmatch(name)
        if not parts:
            return name
        return f"{parts[1] or ''}{''.join(sorted(parts[2].translate(letters)))}{parts[3] or ''}"

    return {rename(name): column for name, column in table.items()}
