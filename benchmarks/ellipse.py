"""Inclined ellipses that shed at Re 200, simulated with Nektar++.

python benchmarks/ellipse.py FOLDER [NAME...]

Each takes about ten minutes on one core, and leaves mean.npz, unsteady.npz and wall.csv in
FOLDER/NAME, laid out like cases/cylinder, for first_contact.py.
"""

import sys
from itertools import product
from pathlib import Path

import numpy as np
from simulations import KICK, OUT, REST, STREAM, mesh_xml, nektar, session

# Semi-axes, incidence and time step. Each is about 1 wide across the stream.
SHAPES = {
    "ellipse": (0.75, 0.375, np.radians(30), 0.0025),
    "blade": (0.8, 0.2, np.radians(35), 0.0015),
}
VISCOSITY, SETTLING, FRAMES = 1 / 200, 50, 32
RADII = [0, 0.05, 0.14, 0.3, 0.55, 0.9, 1.3, 1.8, 2.4, 3.1, 4, 5.3, 7.5, 11]  # from the wall
TURNS = np.linspace(-np.pi, np.pi, 26, endpoint=False)
FORCES = """<FILTER TYPE="AeroForces"><PARAM NAME="OutputFile">forces</PARAM>
<PARAM NAME="OutputFrequency">4</PARAM><PARAM NAME="Boundary">B[2]</PARAM></FILTER>"""
STRESSES = '<FILTER TYPE="ReynoldsStresses"><PARAM NAME="OutputFile">mean</PARAM><PARAM NAME="SampleFrequency">4</PARAM></FILTER>'
CHECKPOINTS = '<FILTER TYPE="Checkpoint"><PARAM NAME="OutputFile">frame</PARAM><PARAM NAME="OutputFrequency">{}</PARAM></FILTER>'


def place(shape, turn, distance=0.0):
    """The mesh's rays gather in the wake as they leave the wall."""
    a, b, incidence, _ = shape
    turn = turn - 0.6 * np.tanh(distance) * np.sin(turn) + incidence
    z = ((a + distance) * np.cos(turn) + 1j * (b + distance) * np.sin(turn)) / np.exp(
        1j * incidence
    )
    return np.stack([z.real, z.imag], -1)


def geometry(shape):
    count, last = len(TURNS), len(RADII) - 1
    cells = [
        [(i, j), (i + 1, j), (i + 1, (j + 1) % count), (i, (j + 1) % count)]
        for i, j in product(range(last), range(count))
    ]

    def group(edge):
        if edge[0][0] == 0:
            return 2
        return int(all(abs(TURNS[j]) < 1.6 for _, j in edge))

    def curves(edges):
        along = np.linspace(0, 1, 7)
        bent = []
        for ((i, j), (k, m)), number in edges.items():
            if i == k < 3:
                span = (TURNS[m] - TURNS[j] + np.pi) % (2 * np.pi) - np.pi
                points = " ".join(
                    f"{x} {y} 0" for x, y in place(shape, TURNS[j] + span * along, RADII[i])
                )
                bent.append(
                    f'<E ID="{len(bent)}" EDGEID="{number}" TYPE="PolyEvenlySpaced" NUMPOINTS="7">{points}</E>'
                )
        return f"<CURVED>{''.join(bent)}</CURVED>"

    return mesh_xml(cells, lambda i, j: place(shape, TURNS[j], RADII[i]), group, curves)


def sampled(folder, field, points):
    rows = "\n".join(f"{x:.12g},{y:.12g}" for x, y in points)
    (folder / "points.csv").write_text("# x,y\n" + rows + "\n")
    module = f"interppoints:fromxml=settle.xml:fromfld={field}:topts=points.csv"
    nektar(folder, "FieldConvert", "-f", "-m", module, "found.csv")
    return np.genfromtxt(folder / "found.csv", delimiter=",", names=True)


def on_grid(folder, field, x, y):
    a, b, incidence, _ = SHAPES[folder.name]
    z = np.add.outer(1j * y, x)
    turned = z * np.exp(1j * incidence)
    fluid = np.hypot(turned.real / a, turned.imag / b) > 1.001
    rows = sampled(folder, field, np.c_[z[fluid].real, z[fluid].imag])
    grid = {name: np.full(z.shape, np.nan, np.float32) for name in rows.dtype.names}
    for name, values in grid.items():
        values[fluid] = rows[name]
    return grid


def simulate(folder, shape):
    def solve(name, step, steps, start, filters):
        text = session(
            geometry(shape), (STREAM, OUT, REST), VISCOSITY, step, steps, start, filters, 8
        )
        (folder / f"{name}.xml").write_text(text)
        nektar(folder, "IncNavierStokesSolver", f"{name}.xml")
        return np.loadtxt(folder / "forces.fce")[:, [0, 3, 6]].T

    folder.mkdir(parents=True, exist_ok=True)
    time, _, lift = solve("settle", shape[-1], round(SETTLING / shape[-1]), KICK, FORCES)
    lift = lift - lift[len(lift) // 2 :].mean()
    rises = np.flatnonzero((lift[:-1] < 0) & (lift[1:] >= 0))[-2:]
    period = np.ptp([np.interp(0, lift[i : i + 2], time[i : i + 2]) for i in rises])
    each = 4 * round(period / shape[-1] / FRAMES / 4)
    filters = FORCES + STRESSES + CHECKPOINTS.format(each)
    forces = solve("average", period / (each * FRAMES), each * FRAMES, "settle.fld", filters)
    return period, forces[1:, 1:].mean(1)


def collect(folder, shape, period, force):
    for source, target in (("mean_stress.fld", "first.fld"), ("first.fld", "second.fld")):
        nektar(folder, "FieldConvert", "-f", "-m", "gradient", "settle.xml", source, target)
    x, y = np.linspace(-1, 3, 401), np.linspace(-1.5, 1.5, 301)
    mean = on_grid(folder, "second.fld", x, y)
    mean["curl_f"] = mean["uu_x_y"] + mean["uv_y_y"] - mean["uv_x_x"] - mean["vv_x_y"]
    outline = place(shape, -np.linspace(0, 2 * np.pi, 361)).round(7)
    np.savetxt(folder / "wall.csv", outline, "%.7f", ",", header="x,y", comments="")
    wall = sampled(folder, "first.fld", 1.00001 * outline[:-1])
    friction = -2 * VISCOSITY * (wall["v_x"] - wall["u_y"])
    np.savez(
        folder / "mean.npz",
        **{name: mean[name] for name in ("u", "v", "p", "uu", "uv", "vv", "curl_f")},
        wall=np.c_[0 * friction, outline[:-1], wall["p"], friction],
        x=x,
        y=y,
        re=1 / VISCOSITY,
        period=period,
        **dict(zip(("cd", "cl"), 2 * force, strict=True)),
    )
    frames = [on_grid(folder, f"frame_{n}.chk", x[::4], y[::4]) for n in range(1, FRAMES + 1)]
    np.savez(
        folder / "unsteady.npz",
        **{name: np.stack([frame[name] for frame in frames]) for name in "uvp"},
        x=x[::4],
        y=y[::4],
        t=period * np.arange(FRAMES) / FRAMES,
        re=1 / VISCOSITY,
    )


if __name__ == "__main__":
    for name in sys.argv[2:] or SHAPES:
        home = Path(sys.argv[1]) / name
        collect(home, SHAPES[name], *simulate(home, SHAPES[name]))
