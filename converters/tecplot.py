"""Tecplot ASCII: ordered and element zones, packed by point or by block."""

import math
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import meshio
import numpy as np

from flowmend.converters import notes, text
from flowmend.converters.labelled import notice
from flowmend.converters.meshes import Table, check_size
from flowmend.converters.names import parse_label
from flowmend.converters.tables import distinct_columns, format_rows
from flowmend.errors import InputError

RECORD = re.compile(r"(?i)\s*(?:title|variables|zone|datasetauxdata|filetype|text|geometry)\b")
DATA = re.compile(
    r"\s*(?:\d+\*)?(?:[-+]?[.,]?\d[\d.,ed+-]*|[-+]?nan|[-+]?inf)(?:[\s,;]|$)", re.IGNORECASE
)
KEYWORD = r"(?:zone|title|datasetauxdata|filetype|varauxdata)\b"
ELEMENTS = {
    "lineseg": ("line", 2),
    "triangle": ("triangle", 3),
    "quadrilateral": ("quad", 4),
    "tetrahedron": ("tetra", 4),
    "brick": ("hexahedron", 8),
}


class Zone(NamedTuple):
    columns: Table
    cells: list[meshio.CellBlock]
    shape: list[int] | None  # of an ordered zone
    time: float | None
    header: str  # the file's first records, with its comments


def recognises(lines: list[str]) -> bool:
    head = "\n".join(line[:5000] for line in lines[:300] if not line.startswith("#"))
    return bool(re.search(r"(?i)\bvariables\s*=", head))


def remarks(header: str) -> list[str]:
    """What the first records say beside the variables' names."""
    return re.sub(r'(?i)\bvariables\s*=(?:[\s,]*"[^"]*")+|\bDATASETAUXDATA', "\n", header).split(
        "\n"
    )


def zones(lines: list[str]) -> Iterator[Zone]:
    header = ""
    labels: list[str] = []
    earlier: list[tuple[list[np.ndarray], np.ndarray]] = []  # variables and elements, to share
    for records, start, end in _sections(lines):
        plain = "\n".join(line for line in records if not line.lstrip().startswith("#"))
        header = header or "\n".join(records)
        labels = _variables(plain) or labels
        zone = re.search(r'^(?:"[^"]*"|[^"])*?\bzone\b(.*)', plain, re.IGNORECASE | re.DOTALL)
        if start < end:
            keys = _keys(zone[1] if zone else "")
            found = _zone(labels, keys, lines[:end], start, earlier)
            yield _placed(found, keys.get("t", ""), records)._replace(header=header)
        elif zone or not earlier:
            raise InputError("Its last zone has no data. The file is cut short: export it again.")


def _sections(lines: list[str]) -> Iterator[tuple[list[str], int, int]]:
    """Each run of records and notes, and the range of the lines of numbers after it."""
    starts = [
        i for i, line in enumerate(lines) if line[:1] not in "0123456789-" and RECORD.match(line)
    ]
    position = 0
    while position < len(lines):
        first = position or next(iter(starts), 0)
        start = next((i for i in range(first, len(lines)) if DATA.match(lines[i])), len(lines))
        end = next((i for i in starts if i > start), len(lines))
        while end > start + 1 and not DATA.match(lines[end - 1]):
            end -= 1
        yield lines[position:start], start, end
        position = end


def _variables(records: str) -> list[str]:
    found = re.search(
        rf'^(?:"[^"]*"|[^"])*?\bvariables\s*=((?:"[^"]*"|(?!\b{KEYWORD})[^"])*)',
        records,
        re.IGNORECASE | re.DOTALL,
    )
    pattern = r"""["]([^"]*)["]|'([^',]*)'(?![^\s,])|([^\s,;"]+(?: +[\[(][^\])]*[\])])?)"""
    return ["".join(parts) for parts in re.findall(pattern, found[1])] if found else []


def _keys(record: str) -> dict[str, str]:
    pairs = re.findall(r'(\w+)\s*=\s*("[^"]*"|\([^)]*\)|\[[^\]]*\]|[^\s,]+)', record)
    return {key.lower(): value.strip('"') for key, value in pairs}


def _listed(ranges: str, count: int) -> list[int]:
    """[1,3-4] is 0, 2 and 3."""
    found = re.findall(r"(\d+)(?:\s*-\s*(\d+))?", ranges)
    return [i for low, high in found for i in range(int(low) - 1, min(int(high or low), count))]


def _zone(
    labels: list[str],
    keys: dict[str, str],
    lines: list[str],
    start: int,
    earlier: list[tuple[list[np.ndarray], np.ndarray]],
) -> Zone:
    if not labels:
        raise InputError("It has no VARIABLES record. Export it with the names of its columns.")
    keys = {key: value.lower() for key, value in keys.items()}
    shape = [int(keys[axis]) for axis in "ijk" if int(keys.get(axis, 1)) > 1]
    nodes, elements = (
        int(keys.get(a, keys.get(b, 0))) for a, b in (("n", "nodes"), ("e", "elements"))
    )
    claimed = nodes or (math.prod(shape) if shape else 0)
    check_size(claimed or 1)
    kind, corners = ELEMENTS.get(
        keys.get("et", keys.get("zonetype", "")).removeprefix("fe"), ("", 0)
    )
    if nodes and not kind:
        raise InputError("A zone has polygons or polyhedra. Export its points alone, or as .vtu.")
    centred = _centred(keys.get("varlocation", ""), len(labels))
    shared = {
        i: earlier[int(zone or 0) - 1][0][i]
        for ranges, zone in re.findall(r"\[(.*?)\](?:\s*=\s*(\d+))?", keys.get("varsharelist", ""))
        for i in _listed(ranges, len(labels))
    }
    absent = {*shared, *_listed(keys.get("passivevarlist", ""), len(labels))}
    stored = [i for i in range(len(labels)) if i not in absent]
    packing = keys.get("datapacking", keys.get("f", "block" * ("zonetype" in keys)))
    by_block = "block" in packing or bool(centred)
    values = _values(lines, start, rows=not by_block and not nodes)
    count = claimed or len(values) // len(stored)
    faces = elements or math.prod(side - 1 for side in shape)
    sizes = [faces if i in centred else count for i in stored]
    lender = int(keys.get("connectivitysharezone", 0))
    if len(values) != (expected := sum(sizes) + elements * corners * (not lender)):
        raise InputError(
            f"A zone should hold {expected} numbers ({count} points of {len(labels)} variables) "
            f"but has {len(values)}. It may be cut short: export it again."
        )
    data, links = np.split(values, [sum(sizes)])
    parts = np.split(data, np.cumsum(sizes)[:-1]) if by_block else data.reshape(count, -1).T
    variables = dict(zip(stored, parts, strict=True)) | shared
    links = earlier[lender - 1][1] if lender else links
    earlier.append(([variables.get(i, np.empty(0)) for i in range(len(labels))], links))
    if len(links) and not (links.min() >= 1 and links.max() <= count):
        raise InputError("Its elements refer to nodes that it does not have. Export it again.")
    cells = [meshio.CellBlock(kind, links.astype(int).reshape(-1, corners) - 1)] if nodes else []
    time = float(keys["solutiontime"]) if "solutiontime" in keys else None
    columns = dict(distinct_columns([(labels[i], variables[i]) for i in sorted(variables)]))
    zone = Zone(columns, cells, shape if len(shape) == 2 else None, time, "")
    return _at_centres(zone, shape, {labels[i] for i in centred}) if centred else zone


def _centred(location: str, count: int) -> set[int]:
    if "[" not in location:  # a word for each variable
        return {i for i, word in enumerate(re.findall(r"\w+", location)) if word != "nodal"}
    ranges = re.findall(r"\[([^\]]*)\]\s*=\s*cellcentered", location)
    return {i for own in ranges for i in _listed(own, count)}


def _at_centres(zone: Zone, shape: list[int], centred: set[str]) -> Zone:
    """Where the velocity is: values on cells belong to their centres, and are not blurred."""
    if any(parse_label(label).name == "u" for label in zone.columns.keys() - centred):
        notice(f"Left out {', '.join(sorted(centred))}: on cells, where the velocity is on nodes.")
        return zone._replace(columns={k: c for k, c in zone.columns.items() if k not in centred})

    def averaged(values: np.ndarray) -> np.ndarray:
        if zone.cells:
            corners = np.sort(zone.cells[0].data)  # a triangle may be a quad that repeats a node
            weights = np.diff(corners, prepend=-1) > 0
            return np.asarray(np.average(values[corners], 1, weights))
        values = values.reshape(shape[::-1])
        for axis in range(values.ndim):
            values = (np.delete(values, 0, axis) + np.delete(values, -1, axis)) / 2
        return values.ravel()

    columns = {k: c if k in centred else averaged(c) for k, c in zone.columns.items()}
    sides = [side - 1 for side in shape if side > 2]
    return zone._replace(columns=columns, cells=[], shape=sides if len(sides) == 2 else None)


def _placed(zone: Zone, title: str, records: list[str]) -> Zone:
    """A profile's station may stand only in its title, or in a note above it."""
    if len({parse_label(label).name for label in zone.columns} & set("xyz")) != 1:
        return zone
    found = (notes.stations_in(line, zone.columns) for line in [title, *reversed(records)])
    size = len(next(iter(zone.columns.values())))
    station = {
        label: np.full(size, value) for label, value in next(filter(None, found), {}).items()
    }
    if not station:
        raise InputError(
            f"Its zone {title!r} has one coordinate. Add the other as a variable, or state it in "
            'the title, as in T="x = 0.5".'
        )
    return zone._replace(columns=station | zone.columns)


def _values(lines: list[str], start: int, rows: bool) -> np.ndarray:
    separator = text.separator_of(lines[start])
    if rows and (tidy := text.tidy_numbers(lines[start:], separator)) is not None:
        return tidy.ravel()
    body = " ".join(line for line in lines[start:] if not text.is_comment(line))
    if separator != "," and re.search(r"\d,\d", body) and "." in body:
        raise InputError("Its numbers have both points and commas. Save it with one decimal mark.")
    words = (
        body.replace(";", " ").replace(",", " " if separator == "," or "." in body else ".").split()
    )
    counts = [1]
    if "*" in body:  # 3*0.5 is 0.5 three times
        runs = [word.rpartition("*") for word in words]
        counts, words = [int(count or 1) for count, _, _ in runs], [word for _, _, word in runs]
        check_size(sum(counts) // 10 + 1)
    try:
        return np.repeat(np.array(words, float), counts)
    except ValueError:
        if odd := next((word for word in words if not text.NUMBER.fullmatch(word)), None):
            raise InputError(
                f"It has {odd[:40]!r} where a number belongs. Correct it, or write NaN there."
            ) from None
        return np.repeat([text.as_float(word) for word in words], counts)


def write(path: Path, frames: Iterator[tuple[Table, meshio.Mesh]]) -> None:
    with path.open("w", encoding="utf-8") as file:
        for number, (table, mesh) in enumerate(frames):
            if not number:
                names = (" ".join(name.replace('"', "'").split()) for name in table)
                file.write("VARIABLES = " + ", ".join(f'"{name}"' for name in names) + "\n")
            faces = [c.data[:, [0, 1, 2, -1]] for c in mesh.cells if c.type in ("triangle", "quad")]
            shape, time = mesh.info.get("grid_shape"), mesh.info.get("time")
            layout = ", ".join(
                f"{a}={n}" for a, n in zip("IJK", shape or [len(mesh.points)], strict=False)
            )
            if faces and not shape:
                layout = f"N={len(mesh.points)}, E={sum(map(len, faces))}, ZONETYPE=FEQUADRILATERAL"
            when = "" if time is None else f", SOLUTIONTIME={float(time)!r}"
            file.write(f"ZONE {layout}, DATAPACKING=POINT{when}\n")
            file.writelines(format_rows(table, " "))
            if faces and not shape:
                np.savetxt(file, np.concatenate(faces) + 1, "%d")
