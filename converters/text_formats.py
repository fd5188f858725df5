"""Tell the text formats apart."""

import re
from collections.abc import Iterator
from pathlib import Path

from flowmend.converters import (
    dantec,
    davis,
    headless,
    nektar_text,
    notes,
    openfoam_text,
    openpiv,
    pivlab,
    pivview,
    tables,
    tecplot,
    text,
    tsi,
)
from flowmend.converters.headers import Header, find_header
from flowmend.converters.labelled import Labelled
from flowmend.errors import InputError
from flowmend.settings import Reading


def read(lines: list[str], path: Path, reading: Reading) -> Iterator[Labelled]:
    start = next((i for i, line in enumerate(lines) if line.strip(" \t,;")), None)
    if start is None:
        raise InputError("It is empty. Export it again.")
    first, top = lines[start].strip().strip('"').lower(), [line.lower() for line in lines[:100]]
    if marked := [i for i, line in enumerate(top) if re.match(r'"?#davis', line)]:
        yield davis.read_text(lines[marked[0] :])
    elif any(">>*data*<<" in line for line in top):
        yield dantec.read_text(lines)
    elif first.startswith("# history data"):
        yield nektar_text.read_history(lines[start:])
    elif first.startswith("# forces"):
        yield nektar_text.read_forces(lines[start:])
    elif openfoam_text.recognises(lines):
        yield openfoam_text.read_probes(lines, path)
    elif any(line.strip() == "foamfile" for line in top):
        raise InputError("It is one file of an OpenFOAM case. Name the case's folder.")
    elif tecplot.recognises(lines):
        yield from map(_from_zone, tecplot.zones(lines))
    elif any(re.search(r"^\W*pivlab.*ascii chart|vector type", line) for line in top[:10]):
        yield pivlab.read_text(lines)
    elif header := find_header(lines):
        yield _from_table(lines, header, reading)
    elif text.is_numeric(text.cells(first[:20_000], text.separator_of(first[:20_000]))):
        yield headless.read(lines, path)
    elif header := find_header(lines, 1) or find_header(lines, 0):
        profiles = tables.read_profiles(lines, header, reading)
        yield profiles or tables.read(lines, header, reading)
    else:
        raise InputError(
            "No line names the columns x and y above rows of numbers. Add a header such as "
            "x,y,u,v, or export the data in one of the formats that Flowmend reads."
        )


def _from_table(lines: list[str], header: Header, reading: Reading) -> Labelled:
    found = tables.read(lines, header, reading)
    if openpiv.recognises(header.names, text.is_comment(lines[header.line])):
        return _with_units(openpiv.read_columns(found.columns), found.info["units"])
    return davis.read_table(found.columns) if davis.recognises_table(header.labels) else found


def _from_zone(zone: tecplot.Zone) -> Labelled:
    program = zone.header.lower()
    if tsi.recognises(zone):
        found = tsi.read(zone)
    elif "pivview" in program:
        found = pivview.read_zone(zone)
    elif "dynamicstudio" in program:
        found = dantec.read_columns(zone.columns)
    elif davis.recognises(zone):
        found = davis.read_zone(zone)
    else:
        found = Labelled(zone.columns, zone.cells, format="tecplot")
    found.info |= {"zone_shape": zone.shape} | ({} if zone.time is None else {"time": zone.time})
    return _with_units(found, notes.units_in(tecplot.remarks(zone.header)))


def _with_units(found: Labelled, units: dict[str, str]) -> Labelled:
    found.info["units"] = units
    return found
