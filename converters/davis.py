"""LaVision DaVis: text and Tecplot exports."""

import re
from pathlib import Path

from flowmend.converters import measures, piv, text
from flowmend.converters.labelled import Labelled
from flowmend.converters.meshes import Table
from flowmend.converters.names import parse_label
from flowmend.converters.tecplot import Zone
from flowmend.errors import InputError


def read_text(lines: list[str]) -> Labelled:
    header = lines[0]
    size = re.search(r"(?:vector|vector field)\s+\d+\s+(\d+)\s+(\d+)", header, re.IGNORECASE)
    if not size:
        raise InputError("It is a DaVis image or scalar map, not vectors. Export the vector field.")
    start = text.first_numbers(lines, 1)
    rows = text.numbers(lines, start, text.separator_of(lines[start]))
    if len(rows) != int(size[1]) * int(size[2]):
        raise InputError(
            f"Its header promises {size[2]} by {size[1]} vectors, but it has {len(rows)}. "
            "It may be cut short: export it again."
        )
    # Version 10 names each column, and earlier ones give three units. Spreadsheets add quotes.
    rest = header[size.end() :]
    labels = re.findall(r'[^\s";,][^";,\t]*\]', rest)
    if not (labels and parse_label(labels[0]).name == "x" and len(labels) == rows.shape[1]):
        units = list(filter(measures.looks_like, re.findall(r'[^\s";,\[\]]+', rest)))
        length, _, speed = units if len(units) == 3 else ("", "", "")
        labels = [f"{axis} [{length}]" for axis in "xy"] + [f"{c} [{speed}]" for c in "uvw"]
    return _vectors("davis-txt", dict(zip(labels, rows.T, strict=False)))


def recognises(zone: Zone) -> bool:
    names = {label.partition("[")[0].strip().lower() for label in zone.columns}
    framed = re.search(r'T\s*=\s*"Frame \d|TITLE\s*=\s*"B\d{4,}', zone.header, re.IGNORECASE)
    return bool(framed) or {"vx", "isvalid"} <= names


def read_zone(zone: Zone) -> Labelled:
    return _vectors("davis-dat", dict(zone.columns))


def _vectors(format: str, columns: Table) -> Labelled:
    flag = piv.pop(columns, "isvalid", "flag")
    return piv.vectors(format, columns, flag is None or flag > 0, zeros_masked=flag is None)


def recognises_table(labels: list[str]) -> bool:
    """Version 10 names its columns as CFD-Post does, but with no space inside the brackets."""
    return any(re.match(r"(?i)velocity u \[\S", label) for label in labels)


def read_table(columns: Table) -> Labelled:
    return _vectors("davis-csv", dict(columns))


def is_deviation(path: Path) -> bool:
    """Beside its mean, DaVis saves the standard deviation as if it were a second snapshot."""
    folder = path.resolve().parent.name.lower()
    paired = "avg" in folder and ("stdev" in folder or "rms" in folder)
    return paired and bool(re.fullmatch("b0*2", path.stem.lower()))
