"""Data with one velocity component or the speed alone reach the backend as what they are."""

from pathlib import Path

import meshio
import numpy as np
import pytest
from support import write_csv

import flowmend
from flowmend.converters.meshes import table_of
from flowmend.files import mesh_of
from flowmend.settings import Reading

X, Y = (axis.ravel() for axis in np.meshgrid([0.0, 1, 2, 3], [0.0, 1, 2]))
PLACES, VALUES = {"x": X, "y": Y}, 1 + X + 4 * Y


def trained_on(data, **options):
    table = table_of(mesh_of(data, None, Reading(**options), for_training=True))
    return {name: table[name] for name in ("u", "v", "w", "ww", "speed") if name in table}


def same(found, **wanted):
    return found.keys() == wanted.keys() and all(
        np.allclose(found[name], wanted[name], equal_nan=True) for name in wanted
    )


@pytest.mark.parametrize("suffix", [".csv", ".vtu", ".vti", ".dat", ".nc", ".xdmf"])
@pytest.mark.parametrize(("label", "name"), [("U", "u"), ("Vy", "v"), ("|V|", "speed")])
def test_a_lone_column_is_converted_and_survives_every_format(here, label, name, suffix):
    write_csv("in.csv", {"x [mm]": X, "y [mm]": Y, f"{label} [cm/s]": VALUES})
    flowmend.convert("in.csv", f"out{suffix}")
    assert same(trained_on(f"out{suffix}"), **{name: VALUES / 100})


def test_pixels_stay_marked_until_they_are_scaled(here):
    write_csv("in.csv", {"x [px]": X, "y [px]": Y, "speed [px/frame]": VALUES})
    flowmend.convert("in.csv", "out.vtu")
    assert same(trained_on("out.vtu", pixel_scale=2, pulse_separation=4), speed=VALUES / 2)


def test_a_missing_component_never_becomes_zeros(here):
    flowmend.convert(PLACES | {"u": VALUES, "w": X, "ww": Y}, "out.vtu")
    assert same(trained_on("out.vtu"), u=VALUES, w=X, ww=Y)


@pytest.mark.parametrize("label", ["speed", "|V| [m/s]"])
def test_a_speed_counts_only_where_the_components_are_missing(label):
    assert same(trained_on(PLACES | {"u": X, "v": Y, label: VALUES}), u=X, v=Y)
    gappy = np.where(Y > 0, X, np.nan)
    found = trained_on(PLACES | {"u": gappy, "v": gappy, label: VALUES})
    assert same(found, u=gappy, v=gappy, speed=VALUES)


def test_a_scalar_array_of_a_mesh_is_chosen_by_name():
    points = np.column_stack([X, Y])
    mesh = meshio.Mesh(points, [], {"U": points, "Umag": VALUES, "wire": 2 * VALUES})
    assert same(trained_on(mesh, velocity="Umag"), speed=VALUES)
    assert same(trained_on(mesh, columns="speed=wire,u=,v="), speed=2 * VALUES)
    with pytest.raises(flowmend.InputError, match="component or the speed.*speed=wire"):
        trained_on(mesh, velocity="wire")


@pytest.mark.parametrize("label", ["V", "velocity", "hot wire [m/s]"])
def test_what_could_be_a_component_or_the_speed_is_refused_with_a_choice(label):
    with pytest.raises(flowmend.InputError, match="component or the speed"):
        trained_on(PLACES | {label: VALUES})
    for name in ("v", "speed"):
        assert same(
            trained_on(PLACES | {label: VALUES}, columns=f"{name}={label}"), **{name: VALUES}
        )


@pytest.mark.parametrize(
    ("first", "second"),
    [("u", "Vr"), ("u", "v_filtered"), ("U", "LDA2 [m/s]"), ("Vx", "V"), ("u", "radial velocity")],
)
def test_a_second_component_under_another_name_is_not_passed_over(first, second):
    data = PLACES | {first: VALUES, second: X}
    with pytest.raises(flowmend.InputError, match="looks like another velocity"):
        trained_on(data)
    assert same(trained_on(data, columns=f"v={second}"), u=VALUES, v=X)
    assert same(trained_on(data, columns="v="), u=VALUES)


def test_naming_one_of_two_components_is_not_taken_for_a_choice():
    with pytest.raises(flowmend.InputError, match="'v' looks like another velocity"):
        trained_on(PLACES | {"u": VALUES, "v": X}, velocity="u")


def test_the_usual_companions_of_a_hot_wire_raise_no_doubt():
    others = ["u_rms", "u+", "U_inf [m/s]", "T [K]", "voltage", "vorticity", "u_skew", "E [V]"]
    assert trained_on(PLACES | {"u": VALUES} | dict.fromkeys(others, X)).keys() == {"u"}


def test_a_speed_with_a_sign_is_refused():
    with pytest.raises(flowmend.InputError, match="has a direction"):
        trained_on(PLACES | {"speed": VALUES - 6})


def test_speeds_are_averaged_and_their_placeholders_left_out(here):
    for i in range(3):
        write_csv(f"f{i}.csv", PLACES | {"speed": np.where(X + Y + i, VALUES + i, -9999)})
    wanted = np.where(X + Y, VALUES + 1, VALUES + 1.5)
    assert same(trained_on("f*.csv", average=True), speed=wanted)


def test_a_column_of_words_called_speed_does_no_harm(here):
    Path("in.csv").write_text("x,y,u,v,speed\n0,0,1,2,low\n1,0,3,4,high\n")
    assert same(trained_on("in.csv"), u=[1, 3], v=[2, 4])
