"""LaVision DaVis: text and Tecplot exports, and binary .vc7."""

import re
import struct
import zlib
from pathlib import Path

import meshio
import numpy as np

from flowmend.converters import piv, text
from flowmend.converters.meshes import Table, check_size
from flowmend.converters.names import parse_label
from flowmend.converters.tecplot import Zone
from flowmend.errors import InputError

HEADER = 256  # bytes
COMPONENTS_OF_LAYOUT = {3: 2, 5: 3}
SCALE_OF_ATTRIBUTE = {1: "X", 2: "Y", 4: "I"}


def read_text(lines: list[str]) -> meshio.Mesh:
    header = lines[0]
    size = re.search(r"(?:vector|vector field)\s+\d+\s+(\d+)\s+(\d+)", header, re.IGNORECASE)
    if not size:
        raise InputError("It is a DaVis image or scalar map, not vectors. Export the vector field.")
    start = next((i for i, line in enumerate(lines) if i and line.strip()), len(lines) - 1)
    rows = text.numbers(lines, 1, text.separator_of(lines[start]))
    if len(rows) != int(size[1]) * int(size[2]):
        raise InputError(
            f"Its header promises {size[2]} by {size[1]} vectors, but it has {len(rows)}. "
            "It may be cut short: export it again."
        )
    quoted = re.findall(r'"([^"]*)"', header)
    labels = quoted  # DaVis 10 names each column; earlier versions give a quantity and a unit
    if not (quoted and parse_label(quoted[0]).name == "x" and len(quoted) == rows.shape[1]):
        length, _, speed = [unit.strip("[] ") for unit in quoted[1::2]] or ["", "", ""]
        labels = [f"{axis} [{length}]" for axis in "xy"] + [f"{c} [{speed}]" for c in "uvw"]
    return _vectors("davis-txt", dict(zip(labels, rows.T, strict=False)))


def recognises(zone: Zone) -> bool:
    names = {label.partition("[")[0].strip().lower() for label in zone.columns}
    framed = re.search(r'T\s*=\s*"Frame \d|TITLE\s*=\s*"B\d{4,}', zone.header, re.IGNORECASE)
    return bool(framed) or {"vx", "isvalid"} <= names


def read_zone(zone: Zone) -> meshio.Mesh:
    return _vectors("davis-dat", dict(zone.columns))


def _vectors(format: str, columns: Table) -> meshio.Mesh:
    flag = piv.pop(columns, "isvalid", "flag")
    if flag is None:  # a masked vector is written as zeros
        flag = np.any([c for k, c in columns.items() if parse_label(k).name in ("u", "v", "w")], 0)
    return piv.vectors(format, columns, flag > 0)


def is_deviation(path: Path) -> bool:
    """Beside its mean, DaVis saves the standard deviation as if it were a second snapshot."""
    folder = path.resolve().parent.name.lower()
    paired = "avg" in folder and ("stdev" in folder or "rms" in folder)
    return paired and bool(re.fullmatch("b0*2", path.stem.lower()))


def read_binary(path: Path) -> meshio.Mesh:
    data = path.read_bytes()
    words = struct.unpack_from("<16h", data)
    packing, layout, nx, ny, spacing = words[1], words[2], words[4], words[6], words[13]
    if packing not in (0, 2) or layout not in COMPONENTS_OF_LAYOUT or words[8] > 1 or words[10] > 1:
        raise InputError(
            "It is not a single vector field in a .vc7 layout that Flowmend knows. "
            "Export it from DaVis as text or Tecplot."
        )
    check_size(min(nx, ny) > 0 and nx * ny)
    count = COMPONENTS_OF_LAYOUT[layout]
    size = 4 * nx * ny * (2 + 4 * count)  # choice, four candidates, peak ratio
    if packing:
        end = HEADER + 4 + struct.unpack_from("<I", data, HEADER)[0]
        raw = zlib.decompressobj().decompress(data[HEADER + 4 : end], size)
    else:
        end, raw = HEADER + size, data[HEADER : HEADER + size]
    scales = _scales(data[end:])
    if len(raw) < size or len(scales) < 3:
        raise InputError("It ends before its vectors and their scales do. Copy or export it again.")
    planes = np.frombuffer(raw, "<f4").reshape(-1, nx * ny).astype(float)
    choice = np.nan_to_num(planes[0]).astype(int)
    candidates = planes[1:-1].reshape(4, count, -1)
    velocity = np.take_along_axis(candidates, np.clip(choice - 1, 0, 3)[None, None], 0)[0]
    velocity *= scales["I"][0]
    velocity[1] *= np.sign(scales["Y"][0])
    columns = {}
    for axis, index in zip("YX", np.indices((ny, nx)).reshape(2, -1), strict=True):
        slope, offset, unit = scales[axis]
        columns[f"{axis} [{unit}]"] = offset + slope * spacing * (index + 0.5)
    columns |= {f"{c} [{scales['I'][2]}]": v for c, v in zip("uvw", velocity, strict=False)}
    return piv.vectors("davis-vc7", columns, choice > 0)


def _scales(attributes: bytes) -> dict[str, tuple[float, float, str]]:
    """Slope, offset and unit. The frame's own scales have more digits than the file's."""
    scales: dict[str, tuple[float, float, str]] = {}
    position = 0
    while position + 8 <= len(attributes):
        kind, size = struct.unpack_from("<iI", attributes, position)
        value = attributes[position + 8 : position + 8 + size].decode("latin-1")
        position += 8 + size
        if kind == 0 or position > len(attributes):
            break
        if kind in SCALE_OF_ATTRIBUTE:
            numbers, unit = value.split("\0")[:2]
            slope, offset = map(float, numbers.split())
            scales.setdefault(SCALE_OF_ATTRIBUTE[kind], (slope, offset, unit.strip("[]")))
        elif found := re.match(r"FrameScale([XYI])0=(.*)\n(.*)\n(.*)", value):
            scales[found[1]] = (float(found[2]), float(found[3]), found[4].strip("[]\0"))
    return scales
