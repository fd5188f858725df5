"""Numbers that stand for a missing value, such as -9999."""

import re

import meshio
import numpy as np

from flowmend.converters.labelled import notice
from flowmend.converters.meshes import table_of, with_table
from flowmend.converters.names import AXES, COMPONENTS, STRESSES, VELOCITIES

NINES = re.compile(r"-?9\.9+0*")
ABSURD = 1e30
APART = 10  # times the largest of the other values
GROUPS = (tuple(COMPONENTS), ("speed",), STRESSES, ("p",), ("Cp",), tuple(AXES))


def blanked(mesh: meshio.Mesh, source: object) -> meshio.Mesh:
    """With NaN for each placeholder, and not valid where that leaves no vector."""
    table, changed = table_of(mesh), False
    usable = table["valid"] > 0 if "valid" in table else slice(None)
    for group in GROUPS if "valid" in table else GROUPS[:-1]:  # a wall may well end at 999
        names = [name for name in group if name in table]
        ends = [f.reduce(table[name]) for name in names for f in (np.fmin, np.fmax)]
        if not any(map(_is_suspect, ends)):
            continue
        values = np.array([table[name][usable] for name in names])
        while marks := _marks(values, group[0] == "u"):
            count = int(np.isin(values, marks).any(0).sum())
            rows = f"{count} row{'s' * (count > 1)}"
            listed = " and ".join(f"{mark:g}" for mark in marks)
            notice(f"{source}: {listed} in {', '.join(names)} counts as missing, in {rows}.")
            values = np.where(np.isin(values, marks), np.nan, values)
            table |= {k: np.where(np.isin(table[k], marks), np.nan, table[k]) for k in names}
            changed = True
    if not changed:
        return mesh
    if "valid" in table:
        measured = np.isfinite([table[c] for c in VELOCITIES if c in table]).any(0)
        placed = np.isfinite([table[axis] for axis in AXES if axis in table]).all(0)
        table["valid"] = table["valid"] * (measured & placed)
    return with_table(mesh, table)


def _is_nines(value: float) -> bool:
    return abs(value) >= 99 and bool(NINES.fullmatch(f"{value:.6e}".partition("e")[0]))


def _is_suspect(value: float) -> bool:
    return abs(value) >= 1000 or _is_nines(value)


def _marks(values: np.ndarray, velocity: bool) -> list[float]:
    """A lone 99 or 1234 may be a wild vector, which the training discounts."""
    values = np.where(np.isfinite(values), values, np.nan)
    ends = {float(f.reduce(values, axis=None, initial=np.nan)) for f in (np.fmin, np.fmax)}
    suspects = [end for end in ends if _is_suspect(end)]

    def is_mark(value: float) -> bool:
        same = values == value
        repeated, nines = same.any(0).sum() >= 3, _is_nines(value)
        others = abs(values[~same & ~np.isin(values, list(filter(_is_nines, suspects)))])
        largest = np.fmax.reduce(others, initial=0)
        whole = velocity and len(values) > 1 and same[:2].all(0).any()
        if nines and abs(value) >= 999 and whole and abs(value) > largest:
            return True
        apart = abs(value) > APART * largest > 0
        telling = nines or whole or abs(value) > APART**3 * largest
        return apart and ((nines and abs(value) >= 999) or (repeated and telling))

    return [value for value in suspects if abs(value) >= ABSURD or is_mark(value)]
