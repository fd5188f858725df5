"""Three-dimensional flows that the real Nektar++ solves here, one of them through pvpython."""

from pathlib import Path

import meshio
import numpy as np
import pytest
from paraview_support import facts, pvpython
from support import centred, needs_nektar, percent, run

from flowmend.converters.meshes import grid_cells
from flowmend.converters.nektar import find_fieldconvert
from flowmend.job import Job

pytestmark = needs_nektar
NU = 0.1
# Between two plates, the flow runs obliquely to the mesh.
EXACT = {"u": "1-4*y*y", "v": "0", "w": "0.5*(1-4*y*y)", "p": f"-8*{NU}*(x+0.5*z)"}
QUASI = '<I PROPERTY="HOMOGENEOUS" VALUE="1D"/>', "<P>HomModesZ = 6</P><P>LZ = 1.5</P>"


def solve(quasi=False):
    sides = [
        np.linspace(0, 2, 3),
        np.linspace(-0.5, 0.5, 3),
        np.linspace(0, 1.5, 1 if quasi else 3),
    ]
    points = np.column_stack(
        [own.ravel() for own in np.meshgrid(*sides[::-1], indexing="ij")[::-1]]
    )
    (cells,) = grid_cells((3, 3) if quasi else (3, 3, 3))
    corners = (
        [[0, 1], [1, 2], [2, 3], [3, 0]]
        if quasi
        else [[0, 1, 2, 3], [4, 5, 6, 7], [0, 1, 5, 4], [1, 2, 6, 5], [2, 3, 7, 6], [3, 0, 4, 7]]
    )
    faces = cells.data[:, corners].reshape(-1, len(corners[0]))
    _, first, uses = np.unique(np.sort(faces), axis=0, return_index=True, return_counts=True)
    faces = faces[first[uses == 1]]
    tags = [2 + (np.ptp(points[faces, 1], axis=1) > 0), np.ones(len(cells.data), int)]
    blocks = [("line" if quasi else "quad", faces), cells]
    data = {"gmsh:physical": tags, "gmsh:geometrical": tags}
    meshio.write("box.msh", meshio.Mesh(points, blocks, cell_data=data), "gmsh22", binary=False)
    run(Path(find_fieldconvert()).with_name("NekMesh"), "box.msh", "box.xml")
    exact = EXACT | {"w": "0", "p": f"-8*{NU}*x"} if quasi else EXACT
    solver = {
        "EQTYPE": "UnsteadyNavierStokes",
        "SolverType": "VelocityCorrectionScheme",
        "Projection": "Galerkin",
        "AdvectionForm": "Convective",
    }
    Path("session.xml").write_text(f"""<NEKTAR>
        <EXPANSIONS><E COMPOSITE="C[1]" NUMMODES="4" TYPE="MODIFIED" FIELDS="u,v,w,p"/></EXPANSIONS>
        <CONDITIONS>
        <TIMEINTEGRATIONSCHEME><METHOD>IMEX</METHOD><ORDER>1</ORDER></TIMEINTEGRATIONSCHEME>
        <SOLVERINFO>{"".join(f'<I PROPERTY="{k}" VALUE="{v}"/>' for k, v in solver.items())}{QUASI[0] * quasi}</SOLVERINFO>
        <PARAMETERS><P>TimeStep = 0.01</P><P>NumSteps = 20</P><P>Kinvis = {NU}</P>{QUASI[1] * quasi}</PARAMETERS>
        <VARIABLES>{"".join(f'<V ID="{i}">{name}</V>' for i, name in enumerate("uvwp"))}</VARIABLES>
        <BOUNDARYREGIONS><B ID="0">C[2]</B><B ID="1">C[3]</B></BOUNDARYREGIONS>
        <BOUNDARYCONDITIONS>
        <REGION REF="0">{"".join(f'<D VAR="{name}" VALUE="0"/>' for name in "uvw")}<N VAR="p" USERDEFINEDTYPE="H" VALUE="0"/></REGION>
        <REGION REF="1">{"".join(f'<D VAR="{k}" VALUE="{v}"/>' for k, v in exact.items())}</REGION>
        </BOUNDARYCONDITIONS>
        <FUNCTION NAME="InitialConditions">{"".join(f'<E VAR="{k}" VALUE="{v}"/>' for k, v in exact.items())}</FUNCTION>
        </CONDITIONS></NEKTAR>""")
    run(Path(find_fieldconvert()).with_name("IncNavierStokesSolver"), "box.xml", "session.xml")


@pytest.mark.parametrize("quasi", [False, True])
def test_a_field_brings_its_volume_walls_and_viscosity(here, quasi):
    solve(quasi)
    problem = Job.of("box.fld", mesh=["box.xml", "session.xml"]).problem
    assert problem.volume and problem.settings.viscosity == pytest.approx(NU)
    assert problem.probes["u"] == pytest.approx(1 - 4 * problem.probes["y"] ** 2, abs=1e-4)
    depth = np.ptp(problem.domain.bounds[2])
    assert sum(wall.area for wall in problem.domain.walls) == pytest.approx(4 * depth, rel=0.03)
    assert depth > 1.2 and problem.domain.is_duct


def test_a_binary_mesh_may_be_a_volume(here):
    solve()
    run(Path(find_fieldconvert()).with_name("NekMesh"), "box.xml", "box.nekg")
    probes = Job.of("box.fld", mesh="box.nekg").problem.probes
    assert probes["w"] == pytest.approx((1 - 4 * probes["y"] ** 2) / 2, abs=1e-4)


def test_the_filter_gives_a_volume_its_section_and_its_walls(here):
    solve()
    pvpython(f"""
        field = FlowmendReader(FileNames=["box.fld"], Mesh="box.xml")
        flow = FlowmendReconstruct(Input=field, Walls=field, Viscosity={NU}, Steps=1000, Resolution=17)
        flow.Bounds, flow.BoundsZ, flow.ReferenceSpeed = [0, 2, -0.5, 0.5], [0, 1], 1
        tell(status=str(update(flow).Status), points=points(flow), section=points(flow, 8))
        tell(**{{name: array(flow, name) for name in ("vorticity", "Q", "pressure")}})
        tell(**{{name: array(flow, name, 1) for name in ("friction", "Cf", "Cp")}}, wall=points(flow, 1))
        tell(cells=[data(flow, port).GetCellType(0) for port in (0, 1)])
        errors = FlowmendCompare(Input=flow, Reference=field)
        tell(compared=str(update(errors).Status))
    """)
    found = facts()
    x, y, z = np.array(found["points"]).T
    assert found["status"].startswith("Steady model") and found["cells"] == [12, 5]
    assert z.max() == 1 and not np.ptp(found["section"], axis=0)[2]
    assert percent(np.array(found["vorticity"]), np.c_[-4 * y, 0 * y, 8 * y]) < 3
    assert np.quantile(np.abs(found["Q"]), 0.9) < 0.2
    assert percent(centred(np.array(found["pressure"])), centred(-8 * NU * (x + z / 2))) < 5
    assert np.median(found["friction"], axis=0) == pytest.approx([4 * NU, 0, 2 * NU], abs=0.02)
    assert np.median(found["Cf"]) == pytest.approx(2 * NU * 20**0.5, rel=0.05)
    assert np.ptp(found["Cp"]) == pytest.approx(40 * NU, rel=0.1)
    assert float(found["compared"].split()[2]) < 1
