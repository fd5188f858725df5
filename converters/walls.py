"""Outlines from a table, from line cells, or from the holes in a surface mesh."""

from collections.abc import Sequence

import meshio
import numpy as np
import shapely

from flowmend.converters.meshes import Table
from flowmend.errors import InputError

MERGE = 1e-6  # of the mesh's size: FieldConvert repeats points on edges, nearly equal
CORNERS = {"triangle": 3, "quad": 4, "triangle6": 3, "quad8": 4, "quad9": 4}


def outlines(table: Table, cells: Sequence[meshio.CellBlock]) -> list[np.ndarray]:
    """Rows of x and y. An outline that moves has rows of x, y and t, grouped by rising time."""
    times = table.get("t", np.empty(0))
    if len(np.unique(times[np.isfinite(times)])) < 2:
        return _at_rest(table, cells)
    bodies = np.unique(table.get("body", np.zeros(len(times))), return_inverse=True)[1]
    found = (_over_time(*_part(table, cells, bodies == body)) for body in dict.fromkeys(bodies))
    return [line for lines in found for line in lines]


def _part(
    table: Table, cells: Sequence[meshio.CellBlock], kept: np.ndarray
) -> tuple[Table, list[meshio.CellBlock]]:
    number = kept.cumsum() - 1
    blocks = [(block.type, block.data[kept[block.data].all(1)]) for block in cells]
    part = {name: column[kept] for name, column in table.items()}
    return part, [meshio.CellBlock(kind, number[rows]) for kind, rows in blocks if len(rows)]


def _over_time(table: Table, cells: Sequence[meshio.CellBlock]) -> list[np.ndarray]:
    times = np.unique(table["t"])
    if len(times) == 1:  # a body at rest among moving ones may leave its t empty
        return _at_rest(table, cells)
    if np.isnan(times).any():
        raise InputError("Some points of a moving wall have no time. Fill in the column t.")
    frames = []
    for time in times:
        part, own = _part(table, cells, table["t"] == time)
        if len(part["x"]) < 2:
            raise InputError(
                f"The wall has a single point at t = {time:.6g}. Give a whole outline for each "
                "time, or leave the column t out if the wall is at rest."
            )
        frames.append([_as_given(line, part) if own else line for line in _at_rest(part, own)])
        if len(frames[-1]) != len(frames[0]):
            raise InputError(
                f"There are {len(frames[0])} walls at t = {times[0]:.6g}, but {len(frames[-1])} "
                f"at t = {time:.6g}. Give every wall at every time, or number them as `body`."
            )
    return [_stacked(lines, times) for lines in zip(*frames, strict=True)]


def _stacked(lines: Sequence[np.ndarray], times: np.ndarray) -> np.ndarray:
    if all(np.array_equal(line, lines[0]) for line in lines):
        return lines[0]
    return np.column_stack([np.concatenate(lines), np.repeat(times, list(map(len, lines)))])


def _as_given(line: np.ndarray, table: Table) -> np.ndarray:
    """Joining cells picks a start and a direction by position, which changes as a body moves."""
    row = {
        place: i for i, place in reversed([*enumerate(zip(table["x"], table["y"], strict=True))])
    }
    rows = np.array([row[x, y] for x, y in line])
    if rows[0] != rows[-1]:
        return line if rows[0] < rows[-1] else line[::-1]
    loop = np.r_[rows.argmin() : len(rows) - 1, : rows.argmin() + 1]
    return np.asarray(line[loop if rows[loop[1]] < rows[loop[-2]] else loop[::-1]])


def _at_rest(table: Table, cells: Sequence[meshio.CellBlock]) -> list[np.ndarray]:
    points = np.column_stack([table["x"], table["y"]])
    lines = [block.data[:, :2] for block in cells if block.type.startswith("line")]
    if lines:
        edges = np.concatenate(lines)
        owners = np.nan_to_num(table.get("body", np.zeros(len(points))))[edges[:, 0]]
        return [c for own in dict.fromkeys(owners) for c in _chains(points, edges[owners == own])]
    if rims := _rims(points, cells):
        # Cells without holes draw the bodies themselves, as a disk does.
        return _inner(rims) or [shapely.get_coordinates(rim) for rim in rims]
    bodies = table.get("body", np.zeros(len(points)))
    if np.isnan(bodies).any():
        raise InputError("Some points of the wall have no body. Fill in that column.")
    return [points[bodies == body] for body in dict.fromkeys(bodies)]


def holes(table: Table, cells: Sequence[meshio.CellBlock]) -> list[np.ndarray]:
    found = _inner(_rims(np.column_stack([table["x"], table["y"]]), cells))
    if not found:
        raise InputError(
            "The data have no cells that enclose a hole. Give the walls separately: "
            "as lines, or as the whole mesh."
        )
    return found


def merged(points: np.ndarray) -> np.ndarray:
    """For each point, the first of those that coincide with it."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components
    from scipy.spatial import KDTree

    pairs = KDTree(points).query_pairs(MERGE * np.ptp(points, axis=0).max(), output_type="ndarray")
    links = coo_array((np.ones(len(pairs)), tuple(pairs.T)), shape=(len(points),) * 2)
    group = connected_components(links, directed=False)[1]
    return np.asarray(np.unique(group, return_index=True)[1][group])


def _chains(points: np.ndarray, edges: np.ndarray) -> list[np.ndarray]:
    edges = np.unique(np.sort(merged(points)[edges]), axis=0)
    segments = shapely.linestrings(points[edges[edges[:, 0] != edges[:, 1]]])
    lines = shapely.get_parts(shapely.line_merge(shapely.multilinestrings(segments)))
    order = {tuple(points[i]): i for i in np.unique(edges)}  # the walls' conditions follow it
    found = [shapely.get_coordinates(line) for line in lines]
    return sorted(found, key=lambda line: min(order[tuple(point)] for point in line))


def _rims(points: np.ndarray, cells: Sequence[meshio.CellBlock]) -> list[shapely.Polygon]:
    """The loops of the edges that belong to only one cell."""
    faces = [
        block.data[:, : CORNERS.get(block.type)]
        for block in cells
        if block.type in CORNERS or block.type.startswith("polygon")
    ]
    if not faces:
        return []
    edges = np.concatenate([np.stack([f, np.roll(f, 1, 1)], -1).reshape(-1, 2) for f in faces])
    edges = np.sort(merged(points)[edges])
    keys, uses = np.unique(edges @ [len(points), 1], return_counts=True)
    loops = _chains(points, np.column_stack(np.divmod(keys[uses == 1], len(points))))
    return [shapely.Polygon(loop) for loop in loops if len(loop) > 3]


def _inner(rims: list[shapely.Polygon]) -> list[np.ndarray]:
    return [
        shapely.get_coordinates(rim) for rim in rims if shapely.contains_properly(rims, rim).any()
    ]
