"""Sweep a half plane's cells round its axis. VTK's own filters for that do not turn vectors."""

import meshio
import numpy as np

from flowmend.converters.meshes import VECTORS

SECTORS = 48  # in a whole turn
SWEPT = {"line": "quad", "quad": "hexahedron"}


def revolved(mesh: meshio.Mesh, axis: np.ndarray, degrees: float) -> meshio.Mesh:
    """`axis` has two points in space. The sweep is right-handed, from the first to the second."""
    from scipy.spatial.transform import Rotation

    sectors, count = int(np.ceil(SECTORS * degrees / 360)), len(mesh.points)
    angles = np.linspace(0, np.radians(degrees), sectors + 1)[: -1 if degrees == 360 else None]
    direction = (axis[1] - axis[0]) / np.linalg.norm(axis[1] - axis[0])
    turns = Rotation.from_rotvec(np.outer(angles, direction)).as_matrix()

    def swept(values: np.ndarray) -> np.ndarray:
        if values.shape[1:] != (3,):
            return np.concatenate([values] * len(angles))
        return np.asarray((values @ turns.transpose(0, 2, 1)).reshape(-1, 3))

    cells = []
    for block in mesh.cells:
        near = block.data + count * np.arange(sectors)[:, None, None]
        far = (near + count) % (count * len(angles))
        corners = np.concatenate([near, far[..., ::-1] if block.type == "line" else far], -1)
        cells.append(meshio.CellBlock(SWEPT[block.type], corners.reshape(-1, corners.shape[-1])))
    data = {name: swept(array) for name, array in mesh.point_data.items()}
    info = {k: v for k, v in mesh.info.items() if k in ("units", "time", "blanked")}
    info |= {f"{name}_components": VECTORS[name] for name in data if name in VECTORS}
    points = axis[0] + swept(mesh.points - axis[0])
    return meshio.Mesh(points, cells, data, info=info | {"axes": "xyz"})
