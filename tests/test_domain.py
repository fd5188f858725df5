import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import circle, scattered

from flowmend import InputError
from flowmend.backend.analysis.surface import Surface
from flowmend.backend.geometry.cutting import Outline, cut
from flowmend.backend.geometry.wall import Wall
from flowmend.backend.plan import Plan

BOX = np.array([[-2.0, 2.0], [-2.0, 2.0]])
EVERYWHERE = np.column_stack(list(scattered(400, x=BOX[0], y=BOX[1]).values()))
OUTSIDE = EVERYWHERE[np.hypot(*EVERYWHERE.T) > 1.5]


def build_domain(bounds, outlines, probes, conditions=()):
    speeds = conditions or [0.0] * len(outlines)
    given = [Outline(own, i, speed=float(speeds[i])) for i, own in enumerate(outlines)]
    return cut(bounds, given, probes, Plan().cutting)


def contains(domain, *points):
    return domain.contains(np.array(points, float)).tolist()


@given(
    st.lists(st.floats(0.3, 1.4), min_size=5, max_size=30),
    st.booleans(),
    st.sampled_from([1e-3, 1, 1e3]),
    st.sampled_from([0, 1e3]),
)
def test_normals_point_into_the_fluid_for_any_outline_unit_and_origin(
    radii, backwards, unit, origin
):
    outline = circle(1, count=len(radii)) * np.array([*radii, radii[0]])[:, None]
    outline = outline[::-1] if backwards else outline
    domain = build_domain(
        (BOX + origin) * unit, [(outline + origin) * unit], (OUTSIDE + origin) * unit
    )
    (wall,) = domain.bodies
    points, normals = wall.at((wall.arc[1:] + wall.arc[:-1]) / 2)
    assert domain.contains(points).all()
    assert domain.contains(points + 1e-3 * unit * normals).all()
    assert not domain.contains(points - 1e-3 * unit * normals).any()


def test_a_closed_outline_is_a_body_or_a_cavity_by_where_the_probes_are():
    body, cavity = (build_domain(BOX, [circle(1)], probes) for probes in (OUTSIDE, OUTSIDE / 4))
    assert contains(body, (0, 0), (1.5, 0)) == [False, True]
    assert contains(cavity, (0, 0), (1.5, 0)) == [True, False]
    assert not cavity.bodies


def test_a_channel_with_two_bodies_and_walls_that_run_past_the_bounds():
    floor, roof = np.array([[-9, -1.0], [9, -1]]), np.array([[-2, 1.0], [2, 1]])
    walls = [floor, roof, circle(0.3, (-1, 0)), circle(0.3, (1, 0))[:-1], circle(0.3, (7, 0))]
    domain = build_domain(BOX, walls, EVERYWHERE[abs(EVERYWHERE[:, 1]) < 1])
    assert contains(domain, (0, 0), (0, 1.5), (0, -1.5), (-1, 0), (1, 0)) == [True] + 4 * [False]
    assert [wall.body for wall in domain.walls] == [0, 1, 2, 3]
    assert domain.walls[0].arc[-1] == pytest.approx(4, abs=1e-3)


def test_three_sides_of_a_cavity_leave_the_fourth_open():
    domain = build_domain(BOX, [np.array([[-2, 2], [-2, -2], [2, -2], [2, 2.0]])], EVERYWHERE)
    assert [wall.arc[-1] for wall in domain.walls] == pytest.approx([12])


def test_a_body_that_the_bounds_cut():
    domain = build_domain(BOX, [circle(1, (0, -2))], EVERYWHERE)
    assert contains(domain, (0, -1.5), (0, 0)) == [False, True]
    assert sum(wall.arc[-1] for wall in domain.walls) == pytest.approx(np.pi, abs=0.01)


def test_a_wall_that_stops_short_of_the_bounds_still_has_a_solid_side():
    domain = build_domain(
        BOX, [np.array([[-1.9, -1], [1.5, -1]])], EVERYWHERE[EVERYWHERE[:, 1] > -1]
    )
    assert contains(domain, (1.8, 0), (0, -1.5)) == [True, False]


def test_points_within_the_tolerance_belong_to_the_flow():
    domain = build_domain(BOX, [circle(1)], OUTSIDE)
    assert contains(domain, (2 + 3e-5, 0), (1 - 3e-5, 0), (2 + 1e-4, 0), (1 - 1e-4, 0)) == [
        True,
        True,
        False,
        False,
    ]


@pytest.mark.parametrize(
    ("outline", "message"),
    [
        ([[0, 0], [1, 1], [1, 0], [0, 1], [0, 0]], "crosses itself"),
        (circle(500), "same units"),
        (circle(5e-4), "same units"),
        ([[-1, 0], [1, 0]], "probes on both sides"),
        ([[0, 0], [1, 0], [1, 1], [0, 1]], "repeating the first point"),
        ([[0, 0], [0, 0]], "two different points"),
    ],
)
def test_bad_walls_are_refused(outline, message):
    with pytest.raises(InputError, match=message):
        build_domain(BOX, [np.array(outline, float)], EVERYWHERE)


def test_loads_and_turning_points_on_a_circle():
    wall = Wall(circle(1, count=720)[::-1], 0)  # clockwise, with the fluid outside
    x, y = wall.points.T
    loads = Surface(
        build_domain(BOX, [], OUTSIDE), wall, wall.points[None], np.ones((1, 721)), -x[None]
    ).loads(np.array([0, 1]))
    assert loads["pressure_force"][0] == pytest.approx([np.pi, 0], abs=1e-3)
    assert loads["friction_force"][0] == pytest.approx([0, 0], abs=1e-9)
    assert loads["moment"][0] == pytest.approx(np.pi - 2 * np.pi, abs=1e-3)
    found = Surface(
        build_domain(BOX, [], OUTSIDE), wall, wall.points[None], (y * (0.5 - x))[None], 0 * x[None]
    ).turning_points(0.005)
    assert sorted(found["separation"].round(3).tolist()) == [[0.5, -0.866], [0.5, 0.866]]
    assert sorted(found["reattachment"].round(3).tolist()) == [[-1, 0], [1, 0]]


@given(st.floats(0, 6.3), st.booleans())
def test_each_corner_of_a_square_gets_a_pole_and_a_circle_none(angle, backwards):
    corners = 0.7 * np.exp(1j * (angle + np.pi / 2 * np.array([0, 1, 2, 3, 0])))
    square = np.c_[corners.real, corners.imag][:: -1 if backwards else 1]
    found = build_domain(BOX, [square], OUTSIDE).corners(1.0, Plan().corners)
    poles = np.array([complex(*corner.pole) for corner in found])
    gaps = abs(poles - corners[:4, None]).min(1)
    assert len(found) == 4
    assert 0.02 < max(corner.clearance for corner in found) < gaps.min() <= gaps.max() < 0.1
    assert not build_domain(BOX, [circle()], OUTSIDE).corners(1.0, Plan().corners)


@pytest.mark.parametrize("order", [1, -1])
def test_a_walls_speed_does_not_depend_on_the_order_of_its_points(order):
    lid, post = np.array([[-3, 1.8], [3, 1.8]])[::order], circle()[::order]
    domain = build_domain(BOX, [lid, post], OUTSIDE[OUTSIDE[:, 1] < 1.8], [2, 3])
    for wall, expected in zip(domain.walls, (2, -3), strict=True):
        points, normals = wall.at(np.linspace(0, wall.arc[-1], 400))
        assert wall.speed * normals[points[:, 1].argmax(), 1] == pytest.approx(expected, rel=0.01)


@pytest.mark.parametrize("points", [100, 3000])
def test_curvature_is_that_of_the_shape_and_not_of_its_facets(points):
    wall = Wall(circle(0.4, count=points), 0).refined(0.002)
    np.testing.assert_allclose(wall.curvatures(0.1), 1 / 0.4, rtol=0.03)
    straight = Wall(np.linspace([0.0, 0.0], [3.0, 1.0], points), 0)
    np.testing.assert_allclose(straight.curvatures(0.1), 0, atol=1e-9)
