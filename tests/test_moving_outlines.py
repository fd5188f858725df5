"""However a moving wall is given, it becomes rows of x, y and t with its points in order."""

import meshio
import numpy as np
import pytest
from support import circle, write_csv

import flowmend
from flowmend.converters import writers
from flowmend.converters.meshes import make_mesh
from flowmend.files import mesh_of
from flowmend.geometry import Geometry
from flowmend.plane import Plane
from flowmend.settings import Reading, Settings

TIMES = np.array([0, 0.5, 1, 1.5])
BODY = circle(count=8) * [1, 0.4]


def turned(time):
    return BODY @ np.array(
        [[np.cos(2 * time), np.sin(2 * time)], [-np.sin(2 * time), np.cos(2 * time)]]
    )


MOVING = np.concatenate([np.column_stack([turned(t), np.full(len(BODY), t)]) for t in TIMES])


def outlines(wall, clock="t", **options):
    data = {"x": TIMES, "y": TIMES, clock: TIMES, "u": TIMES, "v": TIMES}
    geometry = Geometry(mesh_of(data, None, Reading()), Plane(), Settings(), Reading(**options))
    return [own.points for own in geometry.outlines(wall, None)]


def columns(rows, names="xyt"):
    return dict(zip(names, rows.T, strict=True))


def as_lines(points, **info):
    """A closed loop whose cells come in no order."""
    starts = np.random.default_rng(0).permutation(len(points) - 1)
    lines = meshio.CellBlock("line", np.column_stack([(starts + 1) % len(starts), starts]))
    return make_mesh(columns(points[:-1], "xy"), [lines], **info)


def test_from_an_array_a_dict_and_a_table_in_any_order_of_times(here):
    backwards = MOVING.reshape(len(TIMES), -1, 3)[::-1]
    by_point = backwards.transpose(1, 0, 2).reshape(-1, 3)
    table = write_csv("wall.csv", columns(by_point))
    for wall in (MOVING, columns(MOVING), table, list(backwards)):
        (found,) = outlines(wall)
        assert found == pytest.approx(MOVING)


def test_from_line_cells_in_a_collection_and_in_files_that_state_their_times(here):
    writers.write(here / "wall.pvd", [as_lines(turned(t), time=t) for t in TIMES])
    files = sorted(here.glob("wall_frames/*"))
    for wall in ("wall.pvd", "wall_frames", files):
        (found,) = outlines(wall)
        assert found == pytest.approx(MOVING)


def test_numbered_files_take_the_times_of_numbered_snapshots(here):
    for i, time in enumerate(TIMES):
        write_csv(f"fish{i}.csv", columns(turned(time), "xy"))
    (found,) = outlines("fish*.csv", frame_interval=0.5)
    assert found == pytest.approx(MOVING)
    assert [line.shape for line in outlines("fish*.csv")] == [BODY.shape] * 4


def test_walls_at_rest_keep_two_columns_beside_one_that_moves():
    repeated = np.column_stack([np.tile(BODY + 3, (len(TIMES), 1)), MOVING[:, 2]])
    untimed = np.column_stack([BODY - 3, np.full(len(BODY), np.nan)])
    parts = [repeated, MOVING, untimed]
    body = np.repeat([7, 2, 5], list(map(len, parts)))
    found = outlines(columns(np.concatenate(parts)) | {"body": body})
    assert (
        all(map(np.array_equal, found, [BODY + 3, MOVING, BODY - 3], strict=True))
        and len(found) == 3
    )
    assert np.array_equal(outlines(MOVING[: len(BODY)]), [BODY])


def test_the_times_have_units_and_none_is_guessed():
    (found,) = outlines(columns(MOVING * [1, 1, 1000], ["x", "y", "t [ms]"]), clock="t [s]")
    assert found == pytest.approx(MOVING)
    with pytest.raises(flowmend.InputError, match="those of the walls state no unit"):
        outlines(MOVING, clock="t [ms]")
    with pytest.raises(flowmend.InputError, match="the data state no units"):
        outlines(columns(MOVING, ["x", "y", "t [ms]"]))


@pytest.mark.parametrize(
    ("wall", "message"),
    [
        (np.column_stack([BODY, np.arange(len(BODY))]), "a single point at t = 0"),
        (np.r_[MOVING, [[0, 0, np.nan]]], "have no time"),
        (np.ones((5, 4)), "rows of x and y"),
    ],
)
def test_a_bad_motion_is_refused(wall, message):
    with pytest.raises(flowmend.InputError, match=message):
        outlines(wall)
