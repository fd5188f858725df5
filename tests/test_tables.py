"""Tables as people save them give the same numbers as a clean one, or a message."""

from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import flowmend
from flowmend.converters.meshes import table_of
from flowmend.converters.names import parse_label
from flowmend.converters.walls import outlines


def read(text, folder=Path(), name="table.csv", **options):
    (folder / name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return table_of(flowmend.read(folder / name, **options))


@given(
    rows=st.lists(st.tuples(*[st.floats(-1e6, 1e6)] * 3), min_size=1, max_size=8),
    style=st.sampled_from(
        [(",", "."), (";", "."), (";", ","), ("\t", "."), ("\t", ","), (" ", "."), (", ", ".")]
    ),
    order=st.permutations(range(4)),
    case=st.sampled_from([str.lower, str.upper]),
    title=st.sampled_from(["", "\ufeff", "Run 7, 3 May\n\n", "# x and y in chords\n", "Re;150\n"]),
    end=st.sampled_from(["\n", "\r\n", "\n\n"]),
    quote=st.sampled_from(["", '"']),
)
def test_any_dialect_gives_the_same_numbers(
    tmp_path_factory, rows, style, order, case, title, end, quote
):
    (separator, mark), rows = style, [(float(i), *row) for i, row in enumerate(rows)]
    cells = [
        [case(name) for name in "xyuv"],
        *([repr(v).replace(".", mark) for v in row] for row in rows),
    ]
    text = title + "".join(
        separator.join(quote + row[i] + quote for i in order) + end for row in cells
    )
    table = read(text, tmp_path_factory.mktemp("dialect"))
    assert np.column_stack([table[name] for name in "xyuv"]).tolist() == list(map(list, rows))


def test_an_empty_cell_is_not_measured_and_text_columns_are_ignored(here):
    table = read("name,x,y,u,v,\nP1,0,0,1,,\n,,,,,\nP2,1,2,N/A,0,\nP3,2,1,,,\n")
    np.testing.assert_equal(
        [table[name] for name in ("u", "v", "valid")],
        [[1, np.nan, np.nan], [np.nan, 0, np.nan], [1, 1, 0]],
    )


@pytest.mark.parametrize(
    "header",
    ["x [mm],y [mm],u [cm/s],v [cm/s]", "x,y,u,v\nmm,mm,cm/s,cm/s", "X (mm),Y (mm),U_cm/s,V cm/s"],
)
def test_stated_units_become_si(here, header):
    table = read(f"{header}\n1000,2000,100,300\n")
    assert [table[name][0] for name in "xyuv"] == [1, 2, 1, 3]


@pytest.mark.parametrize(
    ("label", "name"),
    [
        ("U_average:1", "v"),
        ("Velocity:0", "u"),
        ("u'v'", "uv"),
        ("x-velocity", "u"),
        ("u/U_in", "u"),
        ("u_std", None),
        ("u_rms", None),
    ],
)
def test_usual_names(label, name):
    assert parse_label(label).name == name


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "empty"),
        ("x,y,u,v\n", "no rows"),
        ("1,2,3,4\n", "Add a header"),
        (b"\x00\x01\x02", "binary"),
        ("x,y,u,v\n0,0,1,1\n1,2,1", "Line 3 has 3 values"),
        ("x,y,u,v\n0,0,1,1\n1,2,1.2 m,0\n", "Line 3 has '1.2 m'"),
        ("x,y,u,v\n0,5,0,5,1,0,1,0\n", "semicolons"),
        ("x;y;u;v\n1,234;0.5;1;1\n", "both points and commas"),
        ("x,y,u,u\n0,0,1,1\n", "two columns"),
        ("x [mm],y [m],u,v\n0,0,1,1\n", "different units"),
    ],
)
def test_what_is_ambiguous_names_the_file_and_the_cause(here, text, message):
    with pytest.raises(flowmend.InputError, match=f"table.csv.*{message}"):
        read(text)


def test_bodies_may_have_names(here):
    table = read("x,y,body\n0,0,wing\n1,3,wing\n5,5,flap\n6,4,flap\n")
    assert [line.tolist() for line in outlines(table, [])] == [[[0, 0], [1, 3]], [[5, 5], [6, 4]]]


def test_a_users_column_names_stay_text(here):
    Path("in.csv").write_text('x,y,u,v,=SUM(A1),"a<b&c"\n0,0,1,1,2,3\n1,2,1,1,2,3\n')
    flowmend.convert("in.csv", "out.csv")
    flowmend.convert("in.csv", "out.vtu")
    assert ",'=SUM(A1)," in Path("out.csv").read_text()
    assert flowmend.read("out.vtu").point_data["a(b+c"].tolist() == [3, 3]
