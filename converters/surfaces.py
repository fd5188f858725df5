"""The walls of a volume as triangles: from a surface, or from the boundary of a mesh."""

from collections.abc import Iterator

import meshio
import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from vtkmodules.util.numpy_support import vtk_to_numpy
from vtkmodules.vtkFiltersCore import vtkPointDataToCellData, vtkTriangleFilter
from vtkmodules.vtkFiltersGeometry import vtkDataSetSurfaceFilter

from flowmend.converters.labelled import notice
from flowmend.converters.meshes import velocity_of
from flowmend.converters.vtk_files import unstructured
from flowmend.converters.walls import MERGE, merged
from flowmend.errors import InputError

AT_REST = 1e-3  # of the highest speed
SMOOTH = 0.75  # the cosine between two faces of one patch
# The share of the speed that crosses a wall: by rounding if it is flat, and else for its facets
EXACT, FACETED = 1e-4, 0.05
STILL = (0.0, 0.0, 0.0)

type Velocity = tuple[float, ...] | None  # of a wall; None if the fluid slips


def triangles(mesh: meshio.Mesh) -> dict[Velocity, np.ndarray]:
    """By the wall's velocity, and then by triangle, corner and axis. Those at rest come first.

    Of a mesh that fills a volume, its boundary where no flow passes or, if it has none, what lies
    off the sides of its box.
    """
    solid = [block for block in mesh.cells if block.dim == 3]
    cells = solid or [block for block in mesh.cells if block.dim == 2]
    if not cells:
        raise InputError(
            "The data fill a volume, so a wall must be a surface, and this one has no faces. "
            "Give an STL file, a VTK surface or the mesh itself."
        )
    points, velocity = np.asarray(mesh.points, float), np.nan_to_num(velocity_of(mesh))[:, :3]
    faces, speeds = _faces(points, cells, _sizes(velocity))
    chosen: dict[Velocity, np.ndarray] = {STILL: np.ones(len(faces), bool)}
    if solid and velocity.any():
        chosen = _by_flow(points, faces, speeds, velocity)
    elif solid:
        chosen = {STILL: _off_the_box(points, faces)}
    if not any(rows.any() for rows in chosen.values()):
        raise InputError(
            "That mesh has no boundary at which the flow is at rest, slides or slips. "
            "Give the walls separately, as surfaces."
        )
    return {key: points[faces[rows]] for key, rows in chosen.items() if rows.any()}


def _by_flow(
    points: np.ndarray, faces: np.ndarray, speeds: np.ndarray, velocity: np.ndarray
) -> dict[Velocity, np.ndarray]:
    """Which faces are walls of each velocity. `speeds` are those of the faces."""
    least = AT_REST * _sizes(velocity).max()
    found: dict[Velocity, np.ndarray] = {STILL: speeds <= least}
    if velocity.shape[1] < 3:
        return found
    corners = points[faces]
    areas = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    shares = np.zeros_like(points)
    np.add.at(shares, faces, areas[:, None])
    along, across, _ = np.linalg.svd(velocity, compute_uv=False)
    parallel = across <= EXACT * along
    walls: list[tuple[np.ndarray, np.ndarray | None]] = []
    streams = []
    for rows, inner in _patches(faces, areas, ~found[STILL]):
        own, mean = velocity[inner], velocity[inner].mean(0)
        uniform = abs(own - mean).max() <= least
        flat = np.linalg.norm(areas[rows].sum(0)) > (1 - MERGE) * _sizes(areas[rows]).sum()
        through = abs((own * shares[inner]).sum(1)).sum()
        if through > (EXACT if flat else FACETED) * _sizes(own) @ _sizes(shares[inner]):
            streams += [mean] if uniform else []
        elif uniform:
            walls.append((rows, np.where(abs(mean) > EXACT * abs(mean).max(), mean, 0)))
        elif not flat and _turns(points[inner], own, least):
            raise InputError(
                "A wall of that mesh spins, but in a volume walls can only rest, slide or slip. "
                "Give bounds that leave it out, and the other walls as surfaces."
            )
        elif not (flat and parallel):  # any cut along a parallel flow would pass for a wall
            walls.append((rows, None))
    for rows, moving in walls:
        if moving is not None and any(abs(moving - own).max() <= least for own in streams):
            notice(
                "A side of the mesh moves with the inflow, and is taken for the free stream. If it "
                "is a moving floor, give it as a surface, with the condition velocity=U,V,W."
            )
            continue
        key = None if moving is None else tuple(float(f"{own:.6g}") for own in moving)
        found.setdefault(key, np.zeros(len(faces), bool))[rows] = True
    # A lid's edge may move with it, and is that of the walls beside it too.
    sliding = np.zeros(len(points), bool)
    for key in found.keys() - {None, STILL}:
        sliding[faces[found[key]]] = True
    beside = sliding[faces].any(1) & (sliding | (_sizes(velocity) <= least))[faces].all(1)
    found[STILL] |= beside & ~np.any(list(found.values()), axis=0)
    return found


def _sizes(vectors: np.ndarray) -> np.ndarray:
    return np.asarray(np.linalg.norm(vectors, axis=1))


def _patches(
    faces: np.ndarray, areas: np.ndarray, chosen: np.ndarray
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Of each smooth part of the chosen faces: its rows, and the points that are its alone."""
    normals = areas / np.maximum(_sizes(areas), 1e-300)[:, None]
    keys = (np.sort(faces[:, [[0, 1], [1, 2], [2, 0]]]) @ [faces.max() + 1, 1]).ravel()
    order = np.argsort(keys)
    shared = np.diff(keys[order]) == 0
    a, b = order[:-1][shared] // 3, order[1:][shared] // 3
    smooth = chosen[a] & chosen[b] & ((normals[a] * normals[b]).sum(1) > SMOOTH)
    links = sparse.coo_array((smooth[smooth], (a[smooth], b[smooth])), (len(faces),) * 2)
    patch = connected_components(links, directed=False)[1]
    point, owner = np.unique(np.c_[faces.ravel(), patch.repeat(3)], axis=0).T
    alone = np.bincount(point)[point] == 1
    for number in np.unique(owner[alone]):
        yield np.flatnonzero(patch == number), point[alone & (owner == number)]


def _turns(points: np.ndarray, velocity: np.ndarray, least: float) -> bool:
    """Whether these are the velocities of a rigid body, which keep every distance."""
    others = np.random.default_rng(0).permutation(len(points))
    offsets, changes = points - points[others], velocity - velocity[others]
    return bool((abs((offsets * changes).sum(1)) <= least * np.ptp(points, axis=0).max()).all())


def _faces(
    points: np.ndarray, cells: list[meshio.CellBlock], speeds: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The outer triangles, and the mean speed on the face that each was cut from."""
    number = merged(points)
    joined = [meshio.CellBlock(block.type, number[block.data]) for block in cells]
    outer, means, split = vtkDataSetSurfaceFilter(), vtkPointDataToCellData(), vtkTriangleFilter()
    outer.SetInputData(unstructured(meshio.Mesh(points, joined, {"speed": speeds}, info={})))
    outer.PassThroughPointIdsOn()
    outer.SetNonlinearSubdivisionLevel(0)
    means.SetInputConnection(outer.GetOutputPort())
    means.PassPointDataOn()
    split.SetInputConnection(means.GetOutputPort())
    split.Update()
    found = split.GetOutput()
    own = vtk_to_numpy(found.GetPointData().GetArray(outer.GetOriginalPointIdsName()))
    faces = own[vtk_to_numpy(found.GetPolys().GetConnectivityArray())].reshape(-1, 3)
    return faces, vtk_to_numpy(found.GetCellData().GetArray("speed")).copy()


def _off_the_box(points: np.ndarray, faces: np.ndarray) -> np.ndarray:
    ends, near = np.array([points.min(0), points.max(0)]), MERGE * np.ptp(points, axis=0).max()
    on_a_side = (abs(points[faces] - ends[:, None, None]) <= near).all(2).any((0, 2))
    return np.asarray(~on_a_side)
