"""A plane flow that was computed on a mesh one cell thick, as the plane that it stands for."""

import meshio
import numpy as np

from flowmend.converters.meshes import velocity_of

EQUAL = 1e-6  # of a quantity's range
FLAT_CELLS = {2: "line", 3: "triangle", 4: "quad"}


def flattened(mesh: meshio.Mesh, normal: str | None = None) -> meshio.Mesh:
    """The middle plane, if the points lie in two layers that repeat each other.

    A straight wall's patch looks like a plane flow itself, so it needs the flow's `normal`.
    """
    points = mesh.points
    if mesh.info["axes"] != "xyz" or not len(points):
        return mesh
    axes = ["xyz".index(normal)] if normal else [2, 1, 0]
    for axis in axes if all(np.ptp(points[:, own]) > 0 for own in axes) else ():
        level, others = points[:, axis], np.delete(points, axis, 1)
        low, high = (
            abs(level - end) <= EQUAL * np.ptp(level) for end in (level.min(), level.max())
        )
        if (low | high).all() and low.sum() == high.sum() and _repeats(mesh, others, low):
            middle = points[low]
            middle[:, axis] = (level.min() + level.max()) / 2
            cells = [flat for block in mesh.cells for flat in _faces(block.data, low, others)]
            data = {name: array[low] for name, array in mesh.point_data.items()}
            return meshio.Mesh(middle, cells, data, info=mesh.info | {"grid_shape": None})
    return mesh


def _repeats(mesh: meshio.Mesh, places: np.ndarray, low: np.ndarray) -> bool:
    from scipy.spatial import KDTree

    gaps, twins = KDTree(places[~low]).query(places[low])
    if gaps.max() > EQUAL * np.ptp(places, axis=0).max():
        return False
    velocity = np.nan_to_num(np.column_stack([velocity_of(mesh), np.zeros(len(low))]))
    # Where blocks meet, a place has several points, with values that differ.
    differs = abs(velocity[low] - velocity[~low][twins]).max(1) > 1e-3 * abs(velocity).max()
    return bool(differs.mean() < 0.2)


def _faces(corners: np.ndarray, low: np.ndarray, places: np.ndarray) -> list[meshio.CellBlock]:
    """Of each cell that joins the layers, the corners in the lower one, in order round it."""
    count = corners.shape[1] // 2
    joining = corners[low[corners].sum(1) == count]
    if count not in FLAT_CELLS or not len(joining):
        return []
    face = joining[low[joining]].reshape(-1, count)
    offsets = places[face] - places[face].mean(1, keepdims=True)
    face = np.take_along_axis(face, np.arctan2(offsets[..., 1], offsets[..., 0]).argsort(1), 1)
    return [meshio.CellBlock(FLAT_CELLS[count], (low.cumsum() - 1)[face])]
