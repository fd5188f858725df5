from pathlib import Path

import numpy as np
import pytest
from support import write_csv

import flowmend
from flowmend.converters.meshes import table_of

X, Y = (axis.ravel() for axis in np.meshgrid(np.arange(8.0), np.arange(6.0)))


def write_series(velocity, valid=1):
    Path("series").mkdir()
    for i, (u, v) in enumerate(velocity):
        write_csv(
            f"series/frame{i}.csv",
            {
                "x": X,
                "y": Y,
                "u": u,
                "v": v,
                "valid": np.broadcast_to(valid, (len(velocity), 48))[i],
            },
        )


@pytest.mark.parametrize("source", ["series", "series/frame*.csv"])
@pytest.mark.parametrize("suffix", [".pvd", ".xdmf", ".dat", ".csv", ".nc"])
def test_a_series_is_in_natural_order_in_every_format(here, source, suffix):
    write_series([(0 * X + i, Y) for i in range(12)])
    flowmend.convert(source, f"out{suffix}", frame_interval=0.5)
    table = table_of(flowmend.read(f"out{suffix}"))
    assert len(table["t"]) == 12 * 48
    assert (table["u"] == 2 * table["t"]).all()


def test_the_average_counts_valid_vectors_only(here):
    rng = np.random.default_rng(0)
    velocity, valid = 1e4 + rng.normal(size=(20, 2, 48)), rng.random((20, 48)) > 0.3
    write_series(np.where(valid[:, None], velocity, 999), valid)
    table = table_of(flowmend.read("series", average=True))
    kept = velocity[valid[:, 5], :, 5].T
    (uu, uv), (_, vv) = np.cov(kept)
    expected = {
        "u": kept[0].mean(),
        "uu": uu,
        "uv": uv,
        "vv": vv,
        "count": kept.shape[1],
        "v_err": np.sqrt(vv / kept.shape[1]),
    }
    assert {name: table[name][5] for name in expected} == pytest.approx(expected, rel=1e-6)


def test_an_index_is_never_a_time(here):
    write_series([(X + 0.1 * i, Y) for i in range(5)])
    with pytest.raises(flowmend.InputError, match="--frame-interval.*--average"):
        flowmend.reconstruct("series", viscosity=1)


def test_unrelated_frames_are_refused_for_unsteady_training(here):
    write_series(np.random.default_rng(0).normal(size=(10, 2, 48)))
    with pytest.raises(flowmend.InputError, match="unrelated.*--average"):
        flowmend.reconstruct("series", viscosity=1, frame_interval=0.1)


def test_davis_mean_and_deviation_are_a_pair_and_not_two_snapshots(here):
    Path("Avg_Stdev").mkdir()
    for name, value in (("B00001", 10), ("B00002", 3)):
        rows = "".join(f"{x} {y} {value} {value} 1\n" for x, y in zip(X, Y, strict=True))
        Path(f"Avg_Stdev/{name}.dat").write_text(
            f'VARIABLES = "x", "y", "Vx", "Vy", "isValid"\nZONE I=8, J=6\n{rows}'
        )
    table = table_of(flowmend.read("Avg_Stdev", average=True))
    assert (table["u"][0], table["vv"][0], "uv" in table) == (10, 9, False)
    with pytest.raises(flowmend.InputError, match="standard deviation"):
        flowmend.read("Avg_Stdev/B00002.dat")


@pytest.mark.parametrize(
    ("pattern", "numbers", "interval"),
    [("t_{}", [-0.5, -0.25, 0, 0.25, 0.5, 1], 0.25), ("B{:04}", [1, 2, 3, 7, 8], 1), ("step-{}", [0, 50, 100, 200], 50), ("case1.{}", [8, 9, 10, 12], 1)],
)  # fmt: skip
def test_a_series_keeps_its_true_order_and_gaps(here, pattern, numbers, interval):
    for number in numbers:
        write_csv(f"{pattern.format(number)}.csv", {"x": X, "y": Y, "u": 0 * X + number, "v": Y})
    table = table_of(flowmend.read(here, frame_interval=interval))
    assert table["t"] == pytest.approx(table["u"] - numbers[0])


@pytest.mark.parametrize("name", ["mean.csv", "result.csv"])
def test_a_mean_saved_among_its_snapshots_is_not_one_of_them(here, name):
    write_series([(X + i, Y) for i in range(4)])
    flowmend.convert("series", f"series/{name}", average=True)
    with pytest.raises(flowmend.InputError, match=f"{name}.*pattern"):
        flowmend.read("series", average=True)
    assert table_of(flowmend.read("series/frame*", average=True))["uu"][0] == pytest.approx(5 / 3)


@pytest.mark.parametrize("axes", ["xzuw", "yzvw"])
def test_samples_in_another_plane_are_joined_and_split_by_time(here, axes):
    for time in (1, 2):
        write_csv(
            f"part{time}.csv", dict(zip(axes + "t", (X, Y, time * X, Y, 0 * X + time), strict=True))
        )
    assert len(flowmend.read("part*.csv").points) == 2 * len(X)
    mean = table_of(flowmend.read("part*.csv", average=True))
    assert mean[axes[2]] == pytest.approx(1.5 * mean[axes[0]])


@pytest.mark.parametrize("suffix", [".dat", ".nc", ".csv"])
@pytest.mark.parametrize("filled", [(2, 1), (1, 2)])
def test_only_some_frames_have_vectors_that_were_filled_in(here, suffix, filled):
    header = "PIVlab, ASCII chart output\nFRAME: 1\nx [m] y [m] u [m/s] v [m/s] Vector type [-]"
    for number, kind in enumerate(filled):
        rows = np.c_[X, Y, 1 + X, Y, np.where(X + Y == 0, kind, 1)]
        np.savetxt(f"frame{number}.txt", rows, header=header, comments="")
    flowmend.convert("frame*.txt", "all" + suffix, frame_interval=0.5)
    found = table_of(flowmend.read("all" + suffix))
    assert np.isfinite(found["u"]).sum() == 2 * len(X) - 1 and found["replaced"].sum() == 1


def test_a_numpy_time_is_written_as_a_number(here):
    mesh = flowmend.read({"x": X, "y": Y, "u": X, "v": Y})
    mesh.info["time"] = np.float64(0.5)
    flowmend.convert(mesh, "one.dat")
    assert flowmend.read("one.dat").info["time"] == 0.5
