"""Triangles as walls: which side is fluid, and what is refused."""

from pathlib import Path

import meshio
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation
from support import scattered
from volumes import CUBE, block, round_sphere, sphere, tube, write_stl

import flowmend
from flowmend.backend.problem.survey import survey
from flowmend.converters.meshes import grid_cells
from flowmend.job import Job

ANYWHERE = np.random.default_rng(1).uniform(-1.5, 1.5, (4000, 3))


def moving(places):
    table = places if isinstance(places, dict) else dict(zip("xyz", places.T, strict=True))
    return table | {"u": 1 + table["y"] ** 2, "v": 0.1 * table["z"], "w": 0.1 * table["x"]}


def posed(places, wall, **options):
    return Job.of(moving(places), wall=wall, **{"viscosity": 0.1, "bounds": CUBE} | options).problem


def assert_fluid(domain, clearance):
    """`clearance` is the true distance from the solid, and negative in it."""
    clear = abs(clearance) > 0.02
    assert (domain.contains(ANYWHERE)[clear] == (clearance[clear] > 0)).all()


@settings(max_examples=8)
@given(st.integers(0, 1000), st.floats(0, 0.01))
def test_a_turned_block_may_face_either_way_and_have_holes(seed, holes):
    rng, turn = np.random.default_rng(seed), Rotation.random(rng=seed).as_matrix()
    half = rng.uniform(0.2, 0.7, 3)
    clearance = (abs(ANYWHERE @ turn) - half).max(1)
    problem = posed(ANYWHERE[clearance > 0][:200], block(-half, half) @ turn.T)
    (wall,) = problem.domain.walls
    assert wall.area == pytest.approx(8 * (half * np.roll(half, 1)).sum())
    triangles = wall.points[wall.faces][rng.random(len(wall.faces)) >= holes]
    turned = rng.random(len(triangles)) < 0.5
    triangles[turned] = triangles[turned, ::-1]
    domain = posed(ANYWHERE[clearance > 0][:200], triangles).domain
    assert_fluid(domain, clearance)
    assert [(own.of_body, own.closed) for own in domain.walls] == [(True, True)]
    edges = np.array([corner.point for corner in problem.corners]) @ turn
    assert (np.isclose(abs(edges), half).sum(1) >= 2).all() and len(edges) > 50


def test_a_body_may_be_sunk_in_a_floor_that_runs_past_the_bounds():
    floor = np.array([[[-9, -9, -1], [9, -9, -1], [0, 20, -1.0]]])
    clearance = np.minimum(
        ANYWHERE[:, 2] + 1, np.linalg.norm(ANYWHERE - [0, 0, -0.8], axis=1) - 0.7
    )
    domain = posed(ANYWHERE[clearance > 0][:300], [sphere(0.7, (0, 0, -0.8)), floor]).domain
    assert (domain.contains(ANYWHERE) == (clearance > 0)).mean() > 0.998
    assert domain.walls[0].area == pytest.approx(2 * np.pi * 0.7 * 0.9, rel=0.04)
    assert not domain.is_duct and not domain.holds_whole(domain.walls[0])


def test_each_body_of_a_file_has_its_own_number(here):
    centres = np.array([[-0.7, 0, 0], [0.7, 0, 0]])
    file = write_stl(Path("two.STL"), np.vstack([sphere(0.4, own, 300) for own in centres]))
    clear = np.linalg.norm(ANYWHERE[:, None] - centres, axis=2).min(1) > 0.4
    walls = posed(ANYWHERE[clear][:200], file).domain.walls
    assert [wall.body for wall in walls] == [0, 1]
    assert sorted(wall.centroid[0] for wall in walls) == pytest.approx([-0.7, 0.7], abs=1e-3)


def test_a_thin_vessel_wastes_few_points_and_noise_outside_does_not_count():
    along = np.linspace(-1.4, 1.4, 300)[:, None] + np.random.default_rng(0).uniform(
        -0.015, 0.015, (300, 3)
    )
    noise = {name: own / 100 if name in "uvw" else own for name, own in moving(ANYWHERE).items()}
    probes = {name: np.r_[own, noise[name]] for name, own in moving(along).items()}
    problem = Job.of(
        probes, wall=tube([-2] * 3, [2] * 3, 0.05), viscosity=0.01, bounds=CUBE
    ).problem
    domain = problem.domain
    assert domain.measure == pytest.approx(np.pi * 0.05**2 * 3 * 3**0.5, rel=0.08)
    assert domain.searched < 5 * domain.measure < 27 / 100
    assert len(survey(problem, 1000)) == pytest.approx(1000, rel=0.1)
    assert domain.is_duct and problem.scales.length == pytest.approx(0.1, rel=0.1)


def test_default_bounds_reach_a_pipe_but_not_its_far_ends():
    places = scattered(200, x=(0, 3), y=(-0.33, 0.33), z=(-0.33, 0.33))
    bounds = posed(places, tube([-9, 0, 0], [9, 0, 0], 0.5), bounds=None).domain.bounds
    assert bounds == pytest.approx(np.array([[0, 3], [-0.5, 0.5], [-0.5, 0.5]]), abs=0.03)


@pytest.mark.parametrize("suffix", ["stl", "ply", "obj", "vtu", "vtk"])
def test_every_surface_format_gives_the_same_wall(here, suffix):
    corners = block([-0.5] * 3, [0.5] * 3)
    faces = np.arange(36, dtype=np.int32).reshape(-1, 3)
    meshio.write(f"wall.{suffix}", meshio.Mesh(corners.reshape(-1, 3), [("triangle", faces)]))
    (wall,) = posed(ANYWHERE[abs(ANYWHERE).max(1) > 0.5][:100], f"wall.{suffix}").domain.walls
    assert wall.area == pytest.approx(6)


def test_a_mesh_gives_the_boundary_at_which_its_flow_rests():
    z, y, x = (own.ravel() for own in np.meshgrid(*[np.linspace(-1, 1, 6)] * 3, indexing="ij"))
    velocity = np.c_[(1 - y**2) * (1 - z**2), 0 * y, 0 * y]
    duct = meshio.Mesh(np.c_[x, y, z], grid_cells((6, 6, 6)), {"velocity": velocity})
    domain = Job.of(duct, holes_are_walls=True, viscosity=0.1).problem.domain
    assert sum(wall.area for wall in domain.walls) == pytest.approx(16)
    assert domain.is_duct and domain.measure == pytest.approx(8)


@pytest.mark.parametrize(
    ("wall", "options", "message"),
    [
        (1000 * sphere(), {}, "lies outside.*same units"),
        (sphere() / 1000, {}, "too small.*same units"),
        ([sphere(), sphere(0.2)], {}, "no probe sees that wall"),
        (np.array([[[0, -1, -1], [0, 1, -1], [0, 0, 1.0]]]), {}, "probes on both sides"),
        (np.array([[0, 0], [1, 1.0]]), {}, "must be a surface"),
        (sphere(), {"wall_conditions": "1"}, "velocity=U,V,W"),
        (sphere(), {"wall_conditions": "velocity=1,0,0"}, "does not move along itself"),
        (sphere(), {"bounds": CUBE[:4]}, "fill a volume.*Z0 Z1"),
        (sphere(), {"model": "harmonic"}, "data in a plane"),
    ],
)
def test_what_cannot_be_right_is_refused(wall, options, message):
    with pytest.raises(flowmend.InputError, match=message):
        posed(round_sphere(200), wall, **options)


def test_too_few_probes_a_tilted_plane_and_a_cut_file_are_refused(here):
    with pytest.raises(flowmend.InputError, match="12 valid probes are too few for a volume"):
        posed(ANYWHERE[:12], None)
    with pytest.raises(flowmend.InputError, match="tilted plane"):
        posed(np.c_[ANYWHERE[:, :2], ANYWHERE[:, 0] / 2], None)
    Path("cut.stl").write_bytes(write_stl(Path("whole.stl"), sphere()).read_bytes()[:5000])
    with pytest.raises(flowmend.InputError, match="cut.stl.*fewer triangles"):
        posed(round_sphere(200), "cut.stl")


def write_cavity(case, count=4):
    """An OpenFOAM case: a cube whose lid slides, with one side that slips."""
    n = count + 1
    points = np.indices((n, n, n)).reshape(3, -1)[::-1].T / count
    cells = grid_cells((n, n, n))[0].data
    faces = cells[
        :, [[0, 3, 2, 1], [4, 5, 6, 7], [0, 1, 5, 4], [1, 2, 6, 5], [2, 3, 7, 6], [3, 0, 4, 7]]
    ].reshape(-1, 4)
    _, first, back, uses = np.unique(
        np.sort(faces), return_index=True, return_inverse=True, return_counts=True, axis=0
    )
    last, centres = np.zeros(len(first), int), points[faces[first]].mean(1)
    last[back] = np.arange(len(faces))
    patch = np.where(
        uses == 2, 0, np.where(centres[:, 1] == 1, 1, np.where(centres[:, 2] == 0, 2, 3))
    )
    order, starts = np.lexsort((first, patch)), np.bincount(patch).cumsum()

    def write(name, kind, body):
        (case / name).parent.mkdir(parents=True, exist_ok=True)
        (case / name).write_text(
            f"FoamFile\n{{ version 2.0; format ascii; class {kind}; object {Path(name).name}; }}\n{body}\n"
        )

    def listed(rows, form):
        return f"{len(rows)}\n(\n" + "\n".join(form.format(*np.ravel(row)) for row in rows) + "\n)"

    kinds = [("lid", "wall"), ("side", "symmetryPlane"), ("others", "wall")]
    patches = [(*own, starts[i + 1] - starts[i], starts[i]) for i, own in enumerate(kinds)]
    write(
        "constant/polyMesh/boundary",
        "polyBoundaryMesh",
        listed(patches, "{} {{ type {}; nFaces {}; startFace {}; }}"),
    )
    write("constant/polyMesh/points", "vectorField", listed(points, "({} {} {})"))
    write("constant/polyMesh/faces", "faceList", listed(faces[first[order]], "4({} {} {} {})"))
    write("constant/polyMesh/owner", "labelList", listed(first[order] // 6, "{}"))
    write("constant/polyMesh/neighbour", "labelList", listed(last[order][: starts[0]] // 6, "{}"))
    write("system/controlDict", "dictionary", "writeControl timeStep; writeInterval 1; deltaT 1;")
    inside = listed(points[cells].mean(1) * [0, 0, 1] + [0.1, 0, 0], "({} {} 0)")
    fixed = "{} {{ type fixedValue; value uniform ({}); }}".format
    write(
        "1/U",
        "volVectorField",
        f"dimensions [0 1 -1 0 0 0 0];\ninternalField nonuniform List<vector> {inside};\nboundaryField {{ {fixed('lid', '2 0 0')} side {{ type symmetryPlane; }} {fixed('others', '0 0 0')} }}",
    )


def test_an_openfoam_volume_brings_its_patches_and_their_conditions(here):
    write_cavity(Path("case"))
    domain = Job.of("case", viscosity=0.01).problem.domain
    assert domain.bounds == pytest.approx(np.array([[0, 1]] * 3))
    found = {(wall.slip, wall.velocity): wall.area for wall in domain.walls}
    assert found == pytest.approx(
        {(False, (2, 0, 0)): 1, (True, (0, 0, 0)): 1, (False, (0, 0, 0)): 4}
    )
    assert domain.measure == pytest.approx(1)


def box_of(flow, count=7, bend=lambda *places: places):
    """A mesh of the cube from -1 to 1, or of what `bend` makes of it."""
    z, y, x = (own.ravel() for own in np.meshgrid(*[np.linspace(-1, 1, count)] * 3, indexing="ij"))
    places = bend(x, y, z)
    velocity = np.column_stack(np.broadcast_arrays(*flow(*places)))
    return meshio.Mesh(np.column_stack(places), grid_cells((count,) * 3), {"velocity": velocity})


def conditions(mesh, **options):
    options = options or {"holes_are_walls": True}
    walls = Job.of(mesh, viscosity=0.1, **options).problem.domain.walls
    return {(wall.slip, wall.velocity): wall.area for wall in walls}


def cavity(x, y, z):
    """The lid at y = 1 slides, edges and all, and z = -1 is a plane of symmetry."""
    inside = (1 - x**2) * (1 - y**2) * (1 - z)
    return np.where(y == 1, 2, inside * y), -inside * x, 0


def test_a_mesh_gives_its_sliding_and_slipping_faces():
    mesh, lid, still = box_of(cavity), (2, 0, 0), (0, 0, 0)
    found = {(False, still): 16, (False, lid): 4, (True, still): 4}
    assert conditions(mesh) == pytest.approx(found, rel=0.02)
    assert conditions(mesh, wall=mesh, wall_conditions="0") == pytest.approx(found, rel=0.02)


def test_the_free_stream_and_the_cut_through_a_parallel_flow_are_no_walls(caplog):
    def over_plate(x, y, z):
        return 1 - (x + 1) * (1 - y) / 4 - (y == -1) * (1 - x) / 2, 0, 0

    assert conditions(box_of(over_plate)) == pytest.approx({(False, (0, 0, 0)): 4})
    assert "taken for the free stream" in caplog.text


def ring(x, y, z):
    return (2 + x) * np.cos(np.pi * y), (2 + x) * np.sin(np.pi * y), z


def test_a_curved_wall_of_a_mesh_may_slip_but_not_spin():
    def potential(x, y, z):
        conjugate = 1 - 1 / (x + 1j * y) ** 2
        return conjugate.real, -conjugate.imag, 0.3

    (wall,) = Job.of(
        box_of(potential, 17, ring), holes_are_walls=True, viscosity=0.1
    ).problem.domain.walls
    assert wall.slip and wall.of_body and wall.area == pytest.approx(4 * np.pi, rel=0.01)
    with pytest.raises(flowmend.InputError, match="spins"):
        conditions(box_of(lambda x, y, z: (-y / (x**2 + y**2), x / (x**2 + y**2), 0), 17, ring))


def test_a_meshs_walls_beyond_the_bounds_are_left_out_with_a_note(caplog):
    found = conditions(
        box_of(cavity, 11), holes_are_walls=True, bounds=(-0.7, 0.7, 0, 1, -0.7, 0.7)
    )
    assert list(found) == [(False, (2, 0, 0))]
    assert "Left out 2 of the 3 walls" in caplog.text


def test_a_body_behind_another_is_kept_and_one_inside_another_is_left_out(caplog):
    hidden, inner = block([1, -0.1, -0.1], [1.2, 0.1, 0.1]), sphere(0.2, count=100)
    ahead = ANYWHERE[(ANYWHERE[:, 0] < -1) & (abs(ANYWHERE[:, 1:]) < 0.7).all(1)]
    domain = posed(ahead, np.vstack([sphere(0.8), hidden, inner])).domain
    assert [wall.area for wall in domain.walls] == pytest.approx([8.04, 0.24], rel=0.01)
    assert domain.contains(np.array([[1.1, 0, 0], [1.3, 0, 0]])).tolist() == [False, True]
    assert "left out 1 of its separate surfaces" in caplog.text


def test_half_a_body_is_a_body_and_a_floor_is_none_however_they_are_drawn():
    whole, above = sphere(centre=(0, 0, -1.5)), ANYWHERE[ANYWHERE[:, 2] > -0.9][:200]
    half = whole[whole.mean(1)[:, 2] > -1.5]
    closed, open_ = (posed(above, own) for own in (whole, half))
    assert closed.regime.free_stream and open_.regime.free_stream
    assert open_.scales.length == pytest.approx(closed.scales.length, rel=0.02)
    assert not posed(above, block([-2, -2, -3], [2, 2, -1])).domain.bodies
    x, y = np.meshgrid(*[np.linspace(-2, 2, 21)] * 2)
    points = np.c_[x.ravel(), y.ravel(), np.exp(-4 * (x**2 + y**2)).ravel() / 2 - 1.45]
    quads = grid_cells((21, 21))[0].data
    hill = points[np.vstack([quads[:, :3], quads[:, [0, 2, 3]]])]
    assert not posed(above, hill).domain.bodies
