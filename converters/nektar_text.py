"""Nektar++'s text files: points (.pts), history points (.his) and forces (.fce)."""

import re
from pathlib import Path
from xml.etree import ElementTree

import numpy as np

from flowmend.converters import text
from flowmend.converters.labelled import Labelled
from flowmend.converters.meshes import Table
from flowmend.converters.tables import format_rows
from flowmend.errors import InputError


def read_points(path: Path) -> Labelled:
    points = ElementTree.parse(path).find("POINTS")
    if points is None:
        raise InputError("It has no POINTS at its top level. Export it again.")
    names = [
        *"xyz"[: int(points.attrib["DIM"])],
        *filter(None, points.get("FIELDS", "").split(",")),
    ]
    rows = np.array((points.text or "").split(), float).reshape(-1, len(names))
    return Labelled(dict(zip(names, rows.T, strict=True)), format="nektar-pts")


def write_points(path: Path, table: Table) -> None:
    """FieldConvert cannot interpolate NaN, so points without a value are left out."""
    axes = [axis for axis in "xyz" if axis in table]
    fields = [
        name for name in table if name not in (*axes, "valid") and np.isfinite(table[name]).any()
    ]
    known = np.isfinite([table[name] for name in fields]).all(0)
    root = ElementTree.Element("NEKTAR")
    names = ",".join(name.replace(",", "_") for name in fields)
    points = ElementTree.SubElement(root, "POINTS", DIM=str(len(axes)), FIELDS=names)
    points.text = "\n" + "".join(format_rows({n: table[n][known] for n in (*axes, *fields)}, " "))
    ElementTree.ElementTree(root).write(path, "utf-8", xml_declaration=True)


def read_history(lines: list[str]) -> Labelled:
    listed = re.search(r"\(:?(.*)\)", lines[0])
    names = ["t", *filter(None, listed[1].split(","))] if listed else []
    start = next((i for i, line in enumerate(lines) if not line.startswith("#")), len(lines))
    places = np.array(
        [line[1:].split()[1:] for line in lines[1:start] if re.match(r"#\s*\d", line)], float
    )
    rows = text.numbers(lines, start, None)
    if not len(places) or len(rows) % len(places) or rows.shape[1] != len(names):
        raise InputError(
            f"Its {len(rows)} rows are not whole rounds of its {len(places)} points. "
            "If the solver is still writing, wait; otherwise delete the last, partial round."
        )
    columns = dict(zip("xyz", np.tile(places, (len(rows) // len(places), 1)).T, strict=False))
    return Labelled(columns | dict(zip(names, rows.T, strict=True)), format="nektar-his")


def read_forces(lines: list[str]) -> Labelled:
    """A table over time, with no positions."""
    start = next((i for i, line in enumerate(lines) if not line.startswith("#")), len(lines))
    names = ["t", *lines[start - 1][1:].split()[1:]]
    rows = text.numbers(lines, start, None)
    return Labelled(dict(zip(names, rows.T, strict=True)), format="nektar-fce", placeless=True)
