"""The walls of a volume as triangles: from a surface, or from the boundary of a mesh."""

import meshio
import numpy as np
from vtkmodules.util.numpy_support import vtk_to_numpy
from vtkmodules.vtkFiltersCore import vtkPointDataToCellData, vtkTriangleFilter
from vtkmodules.vtkFiltersGeometry import vtkDataSetSurfaceFilter

from flowmend.converters.meshes import velocity_of
from flowmend.converters.vtk_files import unstructured
from flowmend.converters.walls import MERGE, merged
from flowmend.errors import InputError

AT_REST = 1e-3  # of the highest speed


def triangles(mesh: meshio.Mesh) -> np.ndarray:
    """By triangle, corner and axis.

    Of a mesh that fills a volume, its boundary where the flow is at rest or, if it has none, what
    lies off the sides of its box.
    """
    solid = [block for block in mesh.cells if block.dim == 3]
    cells = solid or [block for block in mesh.cells if block.dim == 2]
    if not cells:
        raise InputError(
            "The data fill a volume, so a wall must be a surface, and this one has no faces. "
            "Give an STL file, a VTK surface or the mesh itself."
        )
    speeds = np.linalg.norm(np.nan_to_num(velocity_of(mesh)), axis=1)
    faces, on_faces = _faces(mesh.points, cells, speeds)
    if solid:
        resting = on_faces <= AT_REST * speeds.max()
        faces = faces[resting if speeds.any() else _off_the_box(mesh.points, faces)]
        if not len(faces):
            raise InputError(
                "That mesh has no boundary at which the flow is at rest. "
                "Give the walls separately, as surfaces."
            )
    return np.asarray(mesh.points[faces], float)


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
