"""A label keeps its meaning and its unit, however it is written."""

import sys
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import run

import flowmend
from flowmend.converters import measures
from flowmend.converters.meshes import table_of
from flowmend.converters.names import parse_label
from flowmend.files import mesh_of
from flowmend.settings import Reading

PLACES = {"x": [0.0, 1], "y": [2.0, 5]}
FLOW = PLACES | {"u": [3.0, 4], "v": [5.0, 6]}


def first_row(data, **options):
    return {k: c[0] for k, c in table_of(mesh_of(data, None, Reading(**options))).items()}


def saved(text, folder=Path(), **options):
    (folder / "table.csv").write_text(text)
    return flowmend.read(folder / "table.csv", **options)


@pytest.mark.parametrize(
    ("name", "labels"),
    [
        ("u", ["Velocity:0", "x-velocity", "u/U_in", "Velocity[i] (m/s)", "U_bar", "<u>", "ū", "mean(u)", "U (mean)", "Mean of Velocity[i]", "Velocity u [ m s^-1 ]", "mean-x-velocity"]),
        ("v", ["U_average:1", "Vy", "Velocity[j]", "U_y"]),
        ("uv", ["u'v'", "<u’v’>", "Reynolds stress Rxy [(m/s)^2]", "UPrime2Mean_xy", "UPrime2Mean:3", "uv-reynolds-stress", r"$\overline{u'v'}$", "cov(u,v)"]),
        ("uu", ["u'^2", "<u'²>", "u_var", "Variance of Velocity[i]", "uu/U0^2", "R11"]),
        ("u_err", ["e_u", "Uncertainty Vx [m/s]"]),
        ("speed", ["speed", "|V|", "|U|", "Velocity |V| [m/s]", "mag(U)", "Vmag", "U_Magnitude", "velocity-magnitude", "Mean speed (mm/s)"]),
        (None, ["speed_rms", "-speed", "u'", "u^2", "u²", "u+", "y+", "u*", "U_in", "du/dx", "uv/U^2*1000", "1000*uv", "u_error", "-urms", "x_std", "p_rms", "p_bar", "t [°C]", "u'u'v'"]),
    ],
)  # fmt: skip
def test_usual_names(name, labels):
    assert {label: parse_label(label).name for label in labels} == dict.fromkeys(labels, name)


@given(
    minus=st.sampled_from(["", "-", "−", "- ", "minus_"]),
    name=st.sampled_from(["uv", "u'v'", "<uv>", "<u'v'>", "Rxy"]),
    unit=st.sampled_from(["", " [m2/s2]", " (m^2/s^2)", "/U^2", " m²/s²", " (m/s)^2"]),
    case=st.sampled_from([str, str.upper, str.lower]),
)
def test_a_sign_is_never_stripped(minus, name, unit, case):
    assert first_row(FLOW | {case(minus + name + unit): [2, 2]})["uv"] == (-2 if minus else 2)


@given(
    component=st.sampled_from(["u", "U", "Vx", "x-velocity"]),
    pattern=st.sampled_from(["{}rms", "{}_rms", "{}'rms", "rms({})", "{} (rms)", "{}_stddev", "sigma_{}", "Standard deviation {}", "{}_std"]),
    unit=st.sampled_from([("", 1), (" [m/s]", 1), (" [cm/s]", 0.01), ("_mm_s", 0.001)]),
)  # fmt: skip
def test_a_deviation_gives_a_stress(component, pattern, unit):
    columns = PLACES | {"u [m/s]": [7, 7], "v [m/s]": [8, 8]}
    row = first_row(columns | {pattern.format(component) + unit[0]: [3, 3]})
    assert (row["u"], row["uu"]) == pytest.approx((7, 9 * unit[1] ** 2))


@given(st.text(max_size=30) | st.text("uvxT'^2/*()[]_- m10|<>", max_size=14))
def test_any_label_is_read_or_refused(label):
    try:
        row = first_row({label: [9.0, 9]} | FLOW)
    except flowmend.InputError as error:
        assert "--" in str(error) or "Give" in str(error)
    else:
        assert (row["y"], row["u"], row["v"]) == (2, 3, 5)


@pytest.mark.parametrize(
    "labels",
    ["u1 u2", "U_0 U_1", "U(1) U(2)", "Ub_x Ub_y", "Vx Vy V", "u v U", "u v u2 v2", "u v u' v'"],
)
def test_the_components_of_a_vector(labels):
    row = first_row(PLACES | {label: [i + 1.0] * 2 for i, label in enumerate(labels.split())})
    assert (row["u"], row["v"], "w" in row, "uu" in row) == (1, 2, False, False)


@pytest.mark.parametrize(
    ("extra", "remedy", "name"),
    [
        (["U", "V"], {"velocity": "U,V"}, "u"),
        (["UMean_x [m/s]", "UMean_y [m/s]"], {"velocity": "UMean"}, "u"),
        (["Y"], {"columns": "y=Y"}, "y"),
        (["Pressure", "p"], {"columns": "p=pressure"}, "p"),
    ],
)
def test_what_could_be_two_things_is_refused_with_a_remedy_that_works(extra, remedy, name):
    columns = FLOW | {label: [10.0 + i] * 2 for i, label in enumerate(extra)}
    with pytest.raises(flowmend.InputError, match=f"could be {name}.*--{next(iter(remedy))}"):
        first_row(columns)
    assert first_row(columns, **remedy)[name] == 10


def test_a_capital_t_is_a_time_only_where_it_behaves_like_one():
    x, y, varying = np.random.default_rng(0).random((3, 12))
    scattered = {"X": x, "Y": y, "U": x, "V": y}
    repeated = {name: np.tile(column[:4], 3) for name, column in scattered.items()}
    assert "t" in first_row(repeated | {"T": np.repeat([0, 1, 2], 4)})
    assert "t" in first_row(scattered | {"T [ms]": varying})
    assert "t" not in first_row(scattered | {"T [K]": varying})
    assert "t" not in first_row({k.lower(): c for k, c in scattered.items()} | {"T": varying})
    with pytest.raises(flowmend.InputError, match="time or a temperature.*t=T"):
        first_row(scattered | {"T": varying})
    assert "t" in first_row(scattered | {"T": varying}, columns="t=T")
    assert "t" not in first_row(scattered | {"T": varying}, columns="t=")


LENGTHS = {"m": 1, "mm": 1e-3, "millimetres": 1e-3, "cm": 1e-2, "µm": 1e-6, "inch": 0.0254, "in": 0.0254, "feet": 0.3048}  # fmt: skip
SPEEDS = {"m/s": 1, "mm s-1": 1e-3, "ms^-1": 1, "cm·s⁻¹": 1e-2, "ft/s": 0.3048, "km/h": 1 / 3.6, "metres per second": 1, "mm/sec": 1e-3}  # fmt: skip


@given(
    lengths=st.lists(st.sampled_from(list(LENGTHS)), min_size=2, max_size=2),
    speeds=st.lists(st.sampled_from(list(SPEEDS)), min_size=2, max_size=2),
    style=st.sampled_from(["{} [{}]", "{}({})", "{}/{}", "{} / ({})", "{}_{}", "{} in {}", "below", "above"]),
    case=st.sampled_from([str, lambda text: text.upper().replace("Μ", "µ")]),
)  # fmt: skip
def test_every_column_has_its_own_unit(tmp_path_factory, lengths, speeds, style, case):
    units = dict(zip("xyuv", [*lengths, *speeds], strict=True))
    header = {
        "below": f"x,y,u,v\n{','.join(units.values())},",
        "above": "".join(f"# {name} in {unit}\n" for name, unit in units.items()) + "x,y,u,v",
    }.get(style) or ",".join(style.format(*pair) for pair in units.items())
    mesh = saved(f"{case(header)}\n1,1,1,1\n", tmp_path_factory.mktemp("units"))
    expected = [(LENGTHS | SPEEDS)[unit] for unit in units.values()]
    assert [table_of(mesh)[name][0] for name in "xyuv"] == pytest.approx(expected)
    assert mesh.info["units"] == {"x": "m", "u": "m/s"}


@pytest.mark.parametrize(
    ("note", "metres"),
    [
        ("% Length unit,mm", 1e-3),
        ("# units: mm, m/s", 1e-3),
        ("Run 7 (all positions in cm)", 1e-2),
        ("# x and y in mm; u and v in m/s", 1e-3),
        ("Length unit: mile", 1609.344),
        ("# y: height above the floor [cm]", 1e-2),
        ("# Units: SI", 1),
        ("Velocities in wakes", 1),
        ("Positions x and y in mm", 1e-3),
        ("# Camera position in mm", 1),
        ("# Chord length: 100 mm", 1),
        ("Chord length (mm),100", 1),
        ("Measured in water at U = 30 cm/s", 1),
    ],
)
def test_a_note_above_the_header(here, note, metres):
    table = table_of(saved(f"{note}\nx,y,u,v\n1,1,1,1\n"))
    assert (table["y"][0], table["u"][0]) == pytest.approx((metres, 1))


def test_stresses_errors_times_and_pressures_have_their_own_units(here):
    header = "x [mm],y [mm],u [mm/s],v [mm/s],uu [m2/s2],vv,u_err [cm/s],t [min],p [kPa],T [°C]"
    mesh = saved(f"{header}\n" + ",".join("1" * 10))
    found = [table_of(mesh)[name][0] for name in ("uu", "vv", "u_err", "t", "p", "T [°C]")]
    assert found == pytest.approx([1, 1e-6, 0.01, 60, 1000, 1])
    assert mesh.info["units"]["p"] == "Pa"


@pytest.mark.parametrize(
    ("header", "remedy"),
    [
        ("x [clicks],y [clicks],u,v,a", {"length_unit": "mm"}),
        ("x,y,u [V],v [kg],a", {"velocity_unit": "m/s"}),
        ("x,y,u [m/s],v [m/s],uv [Pa]", {"columns": "uv="}),
        ("x,y,u/U,v/U,uv/u_tau^2", {"columns": "uv="}),
        ("x [9**9**9**9 m],y,u,v,a", {"length_unit": "m"}),
    ],
)
def test_a_unit_that_cannot_be_converted_is_refused_with_a_remedy_that_works(here, header, remedy):
    option = next(iter(remedy)).replace("_", "-")
    with pytest.raises(flowmend.InputError, match=f"--{option}"):
        saved(f"{header}\n1,1,1,1,1\n")
    assert table_of(saved(f"{header}\n1,1,1,1,1\n", **remedy))["v"] == 1


def test_positions_with_different_scales_are_refused(here):
    with pytest.raises(flowmend.InputError, match="different scales"):
        saved("x/c,y/delta,u,v\n1,1,1,1\n")


@pytest.mark.parametrize("suffix", [".vtu", ".vti", ".pvd", ".xdmf", ".dat", ".csv", ".pts", ".nc"])
def test_pascals_survive_every_conversion(here, suffix):
    saved("x [m],y [m],u [m/s],v [m/s],p [hPa]\n0,0,1,1,2\n1,0,1,1,2\n0,1,1,1,2\n1,1,1,1,2\n")
    flowmend.convert("table.csv", f"out{suffix}")
    mesh = flowmend.read(f"out{suffix}")
    assert (mesh.info["units"]["p"], table_of(mesh)["p"][0]) == ("Pa", 200)


def test_the_usual_units_agree_with_pint_and_do_not_load_it(here):
    for text, unit in measures.USUAL.items():
        assert unit.matches(measures.through_pint(text))
    saved("x [mm],y [mm],u [m/s],v [m/s],u_std,p_modified\n1,1,1,1,1,1\n")
    code = "import sys, flowmend; flowmend.read('table.csv'); assert 'pint' not in sys.modules"
    run(sys.executable, "-c", code)
