"""Files to `meshio.Mesh` and back. One module per format; nothing here imports JAX."""

from pathlib import Path

import meshio

from flowmend.converters.series import join, snapshots
from flowmend.settings import Reading


def _read_for_meshio(filename: str) -> meshio.Mesh:
    return join(list(snapshots([Path(filename)], (), Reading())))


# meshio gives .dat to its own Tecplot reader; for that, pass file_format="flowmend".
meshio.register_format(
    "flowmend",
    [
        ".npz",
        ".xlsx",
        ".vec",
        ".v3d",
        ".vc7",
        ".txt",
        ".csv",
        ".mat",
        ".nc",
        ".fld",
        ".chk",
        ".pts",
        ".his",
        ".fce",
    ],
    _read_for_meshio,
    {},
)
