"""A file's columns under its own labels, and from them a mesh in Flowmend's names."""

import logging
from collections.abc import Mapping, Sequence
from typing import Any

import meshio
import numpy as np

from flowmend.converters import measures
from flowmend.converters.choosing import recognise
from flowmend.converters.meshes import VECTORS, Table, make_mesh, split_arrays
from flowmend.converters.names import (
    AXES,
    COMPONENTS,
    KINDS,
    UNUSED,
    VELOCITIES,
    Label,
    parse_label,
)
from flowmend.errors import InputError
from flowmend.settings import Reading

notice = logging.getLogger("flowmend").warning  # for what is left out on purpose


class Labelled:
    """What every format's reader returns.

    Beside what goes into the mesh's `info`, it may state `units` for columns that name none,
    `preferred` columns, and `zeros_masked` if a masked vector is written as zeros.
    """

    def __init__(self, columns: Table, cells: Sequence[meshio.CellBlock] = (), **info: Any) -> None:
        self.columns, self.cells, self.info = columns, cells, info

    @staticmethod
    def of_arrays(
        points: np.ndarray,
        arrays: Mapping[str, Any],
        cells: Sequence[meshio.CellBlock] = (),
        axes: Sequence[str] = AXES,
        **info: Any,
    ) -> Labelled:
        columns = split_arrays(arrays)
        columns = {k: c for k, c in columns.items() if parse_label(k).name not in tuple(AXES)}
        positions = dict(zip(axes, np.asarray(points).T, strict=False))
        return Labelled(positions | columns, cells, **info)

    def mesh(self, reading: Reading) -> meshio.Mesh:
        """In the file's own units. Unknown columns keep their labels."""
        info = dict(self.info)
        found = recognise(self.columns, reading, info.pop("preferred", None), bool(self.cells))
        if sum(axis in found for axis in AXES) < 2 and not info.pop("placeless", False):
            raise InputError(
                f"There are no coordinates x and y among {', '.join(self.columns)}. "
                "Name their columns (--columns x=NAME,y=NAME)."
            )
        table = {name: _values(self.columns[label], said) for name, (label, said) in found.items()}
        units = {name: unit for name, (_, said) in found.items() if (unit := _unit(said))}
        # A file's unit of velocity is noted under u, whatever it has of the velocity.
        present = {*table, *["u"] * any(name in table for name in VELOCITIES)}
        units = {k: u for k, u in info.get("units", {}).items() if k in present} | units
        if "u" not in table and {"rho", "rhou", "rhov"} <= table.keys():
            for c in (c for c in COMPONENTS if f"rho{c}" in table):
                table[c] = table[f"rho{c}"] / table["rho"]
                if {"rho", f"rho{c}"} <= units.keys():
                    units[c] = f"({units[f'rho{c}']})/({units['rho']})"
        others = {k: c for k, c in self.columns.items() if k not in [k for k, _ in found.values()]}
        _mark_valid(table, others, info.pop("zeros_masked", False), reading)
        for label, column in others.items():
            taken = _is_taken(label, table)
            if not (taken and np.array_equal(column, table.get(parse_label(label).name or "", ()))):
                table[UNUSED * taken + label] = column
        return make_mesh(table, self.cells, **info | {"units": units})


def _values(column: np.ndarray, said: Label) -> np.ndarray:
    values = np.asarray(column, float)
    return values**2 if said.root else -values if said.sign < 0 else values


def _unit(said: Label) -> str | None:
    if not said.unit or not said.root:
        return said.unit
    unit = "px/frame" if measures.looks_like(said.unit, measures.LENGTH) else said.unit
    unit = unit if measures.unit_of(said.unit, measures.SPEED) else said.unit
    return f"/({unit[1:]})^2" if unit.startswith("/") else f"({unit})^2"


def _is_taken(label: str, table: Table) -> bool:
    """Whether it would be read as one of the quantities, were it written under this label."""
    passes = parse_label(label).name in tuple(AXES + COMPONENTS)
    return passes or label in (*table, *KINDS.keys() - {"speed"}, *VECTORS, "pressure")


def _mark_valid(table: Table, others: Table, zeros_masked: bool, reading: Reading) -> None:
    components = np.array([table[name] for name in VELOCITIES if name in table])
    if not len(components):
        return
    finite = np.isfinite(components)
    valid = finite.any(0)
    if table.keys() >= set(COMPONENTS):  # one may be a filler of zeros, and w is not in the plane
        valid = (finite.sum(0) > 1) | np.nan_to_num(np.delete(components, 2, 0)).any(0)
    if "invalid" in table:
        valid &= table.pop("invalid") == 0
    elif "valid" not in table and "valid" not in (reading.columns or ""):
        valid &= _unmasked(others, valid & np.nan_to_num(components).any(0))
    if zeros_masked:
        valid &= components.any(0)
    table["valid"] = np.array(valid & (table.get("valid", 1) > 0), np.uint8)


def _unmasked(others: Table, moving: np.ndarray) -> np.ndarray | bool:
    """Programs differ in whether a mask's 1 keeps or removes. Removed vectors are 0 or NaN."""
    label = next((k for k in others if parse_label(k).stem.lower() == "mask"), None)
    if label is None or (marked := np.nan_to_num(others[label]) != 0).all() or not marked.any():
        return True
    for kept in (marked, ~marked):
        if not moving[~kept].any():
            return np.asarray(kept)
    raise InputError(
        f"Its column {label!r} could mark the good vectors or the bad ones. Say which: "
        f'--columns "valid={label}" or "invalid={label}", or valid= to use them all.'
    )
