"""Flows that no default was tuned on, simulated with Nektar++ on rectilinear meshes.

python benchmarks/simulations.py FOLDER [NAME...]

Each takes a few minutes on one core, and leaves NAME/mean.csv in FOLDER for first_contact.py.
"""

import subprocess
import sys
from dataclasses import dataclass
from itertools import pairwise, product
from pathlib import Path

import numpy as np

WALL = '<D VAR="u" VALUE="{}"/><D VAR="v" VALUE="0"/><N VAR="p" USERDEFINEDTYPE="H" VALUE="0"/>'
SLIP = '<N VAR="u" VALUE="0"/><D VAR="v" VALUE="0"/><N VAR="p" USERDEFINEDTYPE="H" VALUE="0"/>'
OUT = '<N VAR="u" VALUE="0"/><N VAR="v" VALUE="0"/><D VAR="p" VALUE="0"/>'
REST, STREAM = WALL.format(0), WALL.format(1)
LID = WALL.format("1-((2*x-1)^2)^40")  # at full speed, its ends would let fluid through the sides


@dataclass(frozen=True)
class Case:
    viscosity: float
    x: list  # the mesh's lines
    y: list
    solids: list  # boxes of x0, x1, y0, y1
    sides: tuple  # conditions at the left, right, bottom and top
    bounds: tuple
    step: float
    settling: float
    averaging: float = 0.0
    start: tuple = ("0", "0")


def lines(*ends_and_counts):
    """Stretches between the ends, each with its count of cells, finer towards both ends."""
    ends, counts = ends_and_counts[::2], ends_and_counts[1::2]
    even = [np.linspace(0, 1, count + 1)[:-1] for count in counts]
    parts = [
        a + (b - a) * (s - 0.09 * np.sin(2 * np.pi * s))
        for (a, b), s in zip(pairwise(ends), even, strict=True)
    ]
    return [*np.concatenate(parts), ends[-1]]


def block(viscosity, **times):
    x = [
        -6,
        -3.5,
        -2,
        -1.3,
        *lines(-0.95, 1, -0.75, 4, 0.75, 1, 0.95),
        1.3,
        1.8,
        2.4,
        3.1,
        4,
        5,
        6.5,
        8.5,
        11,
        14,
    ]
    y = [-6, -3.5, -2.2, -1.5, -1, *lines(-0.7, 1, -0.5, 3, 0.5, 1, 0.7), 1, 1.5, 2.2, 3.5, 6]
    solids, sides = [(-0.75, 0.75, -0.5, 0.5)], (STREAM, OUT, SLIP, SLIP)
    return Case(viscosity, x, y, solids, sides, (-1.5, 4, -1.75, 1.75), 0.005, **times, start=KICK)


KICK = ("1", "0.4*exp(-(x-2)^2-y^2)")
CASES = {
    "cavity": Case(
        1 / 400,
        lines(0, 10, 1),
        lines(0, 10, 1),
        [],
        (REST, REST, REST, LID),
        (0, 1, 0, 1),
        0.002,
        36,
    ),
    "channel": Case(
        1 / 100,
        [-3, -2, -1, -0.4, *lines(-0.15, 1, 0, 1, 0.15), 0.5, *range(1, 9), 10, 12, 15],
        lines(0, 4, 1, 4, 2),
        [(-3, 0, 0, 1)],
        (WALL.format("6*(y-1)*(2-y)"), OUT, REST, REST),
        (-1, 7, 0, 2),
        0.008,
        80,
    ),
    "pair": Case(
        1 / 70,
        [
            -6,
            -3.5,
            -2,
            -1.2,
            -0.75,
            *lines(-0.5, 3, 0.5, 3, 1.5, 2, 2.1),
            2.35,
            2.8,
            3.4,
            4.2,
            5.2,
            6.5,
            8.5,
            11,
            14,
        ],
        [-6, -3.5, -2, -1.2, -0.75, *lines(-0.5, 3, 0.5, 2, 0.9, 2, 1.5), 1.75, 2.2, 3, 4.3, 7],
        [(-0.5, 0.5, -0.5, 0.5), (1.5, 2.1, 0.9, 1.5)],
        (STREAM, OUT, SLIP, SLIP),
        (-1.5, 4.5, -1.5, 2.5),
        0.005,
        60,
        50,
        KICK,
    ),
    "rib": Case(
        1 / 150,
        [
            -4,
            -2.5,
            -1.5,
            -0.9,
            *lines(-0.45, 1, -0.25, 2, 0.25, 1, 0.45),
            0.9,
            1.5,
            2.3,
            3.3,
            4.5,
            6,
            8,
            11,
            15,
        ],
        [*lines(0, 3, 0.6, 1, 0.8), 1.1, 1.5, 2.2, 3],
        [(-0.25, 0.25, 0, 0.6)],
        (WALL.format("tanh(2.5*y)"), OUT, REST, SLIP),
        (-2, 6, 0, 3),
        0.006,
        50,
    ),
    "confined": Case(
        1 / 30,
        [-4, -2.5, -1.5, -1, *lines(-0.7, 1, -0.5, 2, 0.5, 1, 0.7), 1, 1.6, 2.4, 3.5, 5, 7, 10],
        [-2, -1.6, -1.1, *lines(-0.7, 1, -0.5, 2, 0.5, 1, 0.7), 1.1, 1.8, 2.5, 3],
        [(-0.5, 0.5, -0.5, 0.5)],
        (WALL.format("(y+2)*(3-y)/6.25"), OUT, REST, REST),
        (-2, 5, -2, 3),
        0.008,
        40,
    ),
    "block": block(1 / 130, settling=70, averaging=70),
    "slow-block": block(1 / 25, settling=50),
}


def geometry(case):
    cells = [
        [(i, j), (i + 1, j), (i + 1, j + 1), (i, j + 1)]
        for i, j in product(range(len(case.x) - 1), range(len(case.y) - 1))
        if not any(
            x0 < np.mean(case.x[i : i + 2]) < x1 and y0 < np.mean(case.y[j : j + 2]) < y1
            for x0, x1, y0, y1 in case.solids
        )
    ]
    sides = ((0, 0), (0, len(case.x) - 1), (1, 0), (1, len(case.y) - 1))

    def group(edge):
        on = (edge[0][axis] == edge[1][axis] == at for axis, at in sides)
        return [*on, True].index(True)

    return mesh_xml(cells, lambda i, j: (case.x[i], case.y[j]), group)


def mesh_xml(cells, place, group, curves=lambda edges: ""):
    """Cells list their corners' indices. `group` numbers the boundary that an outer edge is on."""
    vertices, edges, quads, rim = {}, {}, [], set()
    for corners in cells:
        for corner in corners:
            vertices.setdefault(corner, len(vertices))
        own = [tuple(sorted(pair)) for pair in pairwise([*corners, corners[0]])]
        quads.append([edges.setdefault(edge, len(edges)) for edge in own])
        rim ^= set(own)
    groups = [
        sorted(edges[edge] for edge in rim if group(edge) == number)
        for number in sorted(set(map(group, rim)))
    ]
    parts = {
        "VERTEX": ("V", ["{} {} 0".format(*place(*corner)) for corner in vertices]),
        "EDGE": ("E", [f"{vertices[a]} {vertices[b]}" for a, b in edges]),
        "ELEMENT": ("Q", [" ".join(map(str, quad)) for quad in quads]),
        "COMPOSITE": (
            "C",
            [f"Q[0-{len(quads) - 1}]", *(f"E[{','.join(map(str, own))}]" for own in groups)],
        ),
    }
    text = "".join(f"<{name}>{numbered(*part)}</{name}>" for name, part in parts.items())
    return f'<GEOMETRY DIM="2" SPACE="2">{text}{curves(edges)}<DOMAIN>C[0]</DOMAIN></GEOMETRY>'


def numbered(tag, items, key="ID"):
    return "\n".join(f'<{tag} {key}="{i}">{item}</{tag}>' for i, item in enumerate(items))


def session(mesh, conditions, viscosity, step, steps, start, filters="", modes=6):
    """`start` is a field's file, or expressions for u and v."""
    if isinstance(start, str):
        start = f'<F VAR="u,v,p" FILE="{start}"/>'
    else:
        values = zip("uvp", (*start, 0), strict=True)
        start = "".join(f'<E VAR="{name}" VALUE="{value}"/>' for name, value in values)
    return f"""<NEKTAR>{mesh}
<EXPANSIONS><E COMPOSITE="C[0]" NUMMODES="{modes}" TYPE="MODIFIED" FIELDS="u,v,p"/></EXPANSIONS>
<CONDITIONS>
<TIMEINTEGRATIONSCHEME><METHOD>IMEX</METHOD><ORDER>2</ORDER></TIMEINTEGRATIONSCHEME>
<SOLVERINFO>
<I PROPERTY="SolverType" VALUE="VelocityCorrectionScheme"/>
<I PROPERTY="EQTYPE" VALUE="UnsteadyNavierStokes"/>
<I PROPERTY="Projection" VALUE="Galerkin"/>
<I PROPERTY="GlobalSysSoln" VALUE="DirectStaticCond"/>
</SOLVERINFO>
<PARAMETERS>
<P>TimeStep = {step}</P><P>NumSteps = {steps}</P>
<P>IO_InfoSteps = 2000</P><P>Kinvis = {viscosity}</P>
</PARAMETERS>
<VARIABLES>{numbered("V", "uvp")}</VARIABLES>
<BOUNDARYREGIONS>{numbered("B", [f"C[{i + 1}]" for i in range(len(conditions))])}</BOUNDARYREGIONS>
<BOUNDARYCONDITIONS>{numbered("REGION", conditions, "REF")}</BOUNDARYCONDITIONS>
<FUNCTION NAME="InitialConditions">{start}</FUNCTION>
</CONDITIONS><FILTERS>{filters}</FILTERS></NEKTAR>"""


def nektar(folder, *command):
    with open(folder / "log.txt", "a") as log:
        subprocess.run(command, cwd=folder, check=True, stdout=log)


def simulate(case, folder):
    def solve(name, duration, start, filters=""):
        conditions, steps = [*case.sides, *[REST] * bool(case.solids)], round(duration / case.step)
        text = session(geometry(case), conditions, case.viscosity, case.step, steps, start, filters)
        (folder / name).write_text(text)
        nektar(folder, "IncNavierStokesSolver", name)

    folder.mkdir(parents=True, exist_ok=True)
    solve("settle.xml", case.settling, case.start)
    if case.averaging:
        filters = """<FILTER TYPE="ReynoldsStresses"><PARAM NAME="OutputFile">mean</PARAM>
<PARAM NAME="SampleFrequency">10</PARAM></FILTER>
<FILTER TYPE="AeroForces"><PARAM NAME="OutputFile">forces</PARAM>
<PARAM NAME="OutputFrequency">10</PARAM><PARAM NAME="Boundary">B[4]</PARAM></FILTER>"""
        solve("average.xml", case.averaging, "settle.fld", filters)
    x0, x1, y0, y1 = case.bounds
    plane = f"plane=161,101,{x0},{y0},0,{x1},{y0},0,{x1},{y1},0,{x0},{y1},0"
    field = "mean_stress.fld" if case.averaging else "settle.fld"
    module = f"interppoints:fromxml=settle.xml:fromfld={field}:{plane}"
    nektar(folder, "FieldConvert", "-f", "-m", module, "mean.csv")


if __name__ == "__main__":
    for name in sys.argv[2:] or CASES:
        simulate(CASES[name], Path(sys.argv[1]) / name)
