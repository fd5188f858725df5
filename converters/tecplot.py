"""Tecplot ASCII: ordered and element zones, packed by point or by block."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import meshio
import numpy as np

from flowmend.converters import text
from flowmend.converters.meshes import Table, check_size
from flowmend.converters.tables import format_rows
from flowmend.errors import InputError

RECORD = re.compile(r"(?i)\s*(?:title|variables|zone|datasetauxdata|filetype|text|geometry)\b")
DATA = re.compile(r"\s*(?:[-+]?\.?\d|nan\b)", re.IGNORECASE)
KEYWORD = r"(?:zone|title|datasetauxdata|filetype|varauxdata)\b"
ELEMENTS = {"lineseg": ("line", 2), "triangle": ("triangle", 3), "quadrilateral": ("quad", 4)}


class Zone(NamedTuple):
    columns: Table
    cells: list[meshio.CellBlock]
    shape: list[int] | None  # of an ordered zone
    time: float | None
    header: str  # the file's first records, with its comments


def recognises(lines: list[str]) -> bool:
    head = "\n".join(line[:5000] for line in lines[:300] if not line.startswith("#"))
    return bool(re.search(r"\bvariables\s*=", head, re.IGNORECASE))


def zones(lines: list[str]) -> Iterator[Zone]:
    header = ""
    labels: list[str] = []
    empty = True
    for records, start, end in _sections(lines):
        plain = "\n".join(line for line in records if not line.lstrip().startswith("#"))
        header = header or "\n".join(records)
        labels = _variables(plain) or labels
        zone = re.search(r'^(?:"[^"]*"|[^"])*?\bzone\b(.*)', plain, re.IGNORECASE | re.DOTALL)
        if start < end:
            empty = False
            yield _zone(labels, _keys(zone[1] if zone else ""), lines[:end], start, header)
        elif zone or empty:
            raise InputError("Its last zone has no data. The file is cut short: export it again.")


def _sections(lines: list[str]) -> Iterator[tuple[list[str], int, int]]:
    """Each run of records, and the range of the lines of numbers after it."""
    starts = [
        i for i, line in enumerate(lines) if line[:1] not in "0123456789-" and RECORD.match(line)
    ]
    position = 0
    while position < len(lines):
        start = next((i for i in range(position, len(lines)) if DATA.match(lines[i])), len(lines))
        end = next((i for i in starts if i > start), len(lines))
        yield lines[position:start], start, end
        position = end


def _variables(records: str) -> list[str]:
    found = re.search(
        rf'^(?:"[^"]*"|[^"])*?\bvariables\s*=((?:"[^"]*"|(?!\b{KEYWORD})[^"])*)',
        records,
        re.IGNORECASE | re.DOTALL,
    )
    names = re.findall(r'"([^"]*)"|([^\s,"]+)', found[1]) if found else []
    return [quoted or bare for quoted, bare in names]


def _keys(record: str) -> dict[str, str]:
    pairs = re.findall(r'(\w+)\s*=\s*("[^"]*"|\([^)]*\)|[^\s,]+)', record)
    return {key.lower(): value.strip('"').lower() for key, value in pairs}


def _zone(
    labels: list[str], keys: dict[str, str], lines: list[str], start: int, header: str
) -> Zone:
    if not labels:
        raise InputError("It has no VARIABLES record. Export it with the names of its columns.")
    unsupported = {"varsharelist", "passivevarlist", "connectivitysharezone"} & keys.keys()
    if unsupported or "cellcentered" in keys.get("varlocation", ""):
        raise InputError(
            "A zone has cell-centred or shared variables, which Flowmend does not read. "
            "Export every variable at the nodes, or open it in ParaView and save it as .vtu."
        )
    by_block = "block" in keys.get("datapacking", keys.get("f", "block" * ("zonetype" in keys)))
    shape = [int(keys[axis]) for axis in "ijk" if int(keys.get(axis, 1)) > 1]
    nodes, elements = (
        int(keys.get(a, keys.get(b, 0))) for a, b in (("n", "nodes"), ("e", "elements"))
    )
    claimed = nodes or (int(np.prod(shape, dtype=object)) if shape else 0)
    check_size(claimed or 1)
    values = _values(lines, start, rows=not by_block and not nodes)
    count = claimed or len(values) // len(labels)
    kind, corners = ELEMENTS.get(
        keys.get("et", keys.get("zonetype", "")).removeprefix("fe"), ("", 0)
    )
    if nodes and not kind:
        raise InputError(
            "A zone has volume or polygon elements. Export a slice of triangles or quads."
        )
    if len(values) != (expected := count * len(labels) + elements * corners):
        raise InputError(
            f"A zone should hold {expected} numbers ({count} points of {len(labels)} variables) "
            f"but has {len(values)}. It may be cut short: export it again."
        )
    data, links = np.split(values, [count * len(labels)])
    data = data.reshape(len(labels), count) if by_block else data.reshape(count, len(labels)).T
    if len(links) and not (links.min() >= 1 and links.max() <= count):
        raise InputError("Its elements refer to nodes that it does not have. Export it again.")
    cells = [meshio.CellBlock(kind, links.astype(int).reshape(-1, corners) - 1)] if nodes else []
    time = float(keys["solutiontime"]) if "solutiontime" in keys else None
    return Zone(
        dict(zip(labels, data, strict=True)),
        cells,
        shape if len(shape) == 2 else None,
        time,
        header,
    )


def _values(lines: list[str], start: int, rows: bool) -> np.ndarray:
    separator = text.separator_of(lines[start])
    if rows:
        try:
            return text.numbers(lines, start, separator).ravel()
        except InputError:
            pass  # a point may run over several lines
    body = " ".join(line for line in lines[start:] if not line.lstrip().startswith("#"))
    words = (body.replace(",", " ") if separator == "," else body.replace(",", ".")).lower().split()
    if "*" in body:  # 3*0.5 is 0.5 three times
        runs = [word.rpartition("*") for word in words]
        counts = [int(count or 1) for count, _, _ in runs]
        check_size(sum(counts) // 10 + 1)
        return np.repeat(np.array([value for _, _, value in runs], float), counts)
    return np.array([word.replace("d", "e") for word in words], float)


def write(path: Path, frames: Iterator[tuple[Table, meshio.Mesh]]) -> None:
    with path.open("w", encoding="utf-8") as file:
        for number, (table, mesh) in enumerate(frames):
            if not number:
                names = (" ".join(name.replace('"', "'").split()) for name in table)
                file.write("VARIABLES = " + ", ".join(f'"{name}"' for name in names) + "\n")
            faces = [c.data[:, [0, 1, 2, -1]] for c in mesh.cells if c.type in ("triangle", "quad")]
            shape, time = mesh.info.get("grid_shape"), mesh.info.get("time")
            layout = f"I={shape[0]}, J={shape[1]}" if shape else f"I={len(mesh.points)}"
            if faces and not shape:
                layout = f"N={len(mesh.points)}, E={sum(map(len, faces))}, ZONETYPE=FEQUADRILATERAL"
            when = "" if time is None else f", SOLUTIONTIME={time!r}"
            file.write(f"ZONE {layout}, DATAPACKING=POINT{when}\n")
            file.writelines(format_rows(table, " "))
            if faces and not shape:
                np.savetxt(file, np.concatenate(faces) + 1, "%d")
