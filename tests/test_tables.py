"""Tables as people save them give the same numbers as a clean one, or a message."""

from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import flowmend
from flowmend.converters.meshes import table_of
from flowmend.converters.walls import outlines


def read(text, folder=Path(), name="table.csv", **options):
    (folder / name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return table_of(flowmend.read(folder / name, **options))


@given(
    rows=st.lists(st.tuples(*[st.floats(-98, 98)] * 3), min_size=1, max_size=8),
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
        ("x,y,u,u\n0,0,1,2\n", "two columns"),
        ('x,y,u,v,p\n0.5,0,1,1,"101,325"\n', "both points and commas"),
        ("id,x,y,u,v\nP1,0,0,1,1\n#P2,1,2,1,1\n", "Line 3 could be a row labelled '#P2'"),
        ("x,y,u,v,mask\n0,0,1,1,0\n1,2,1,1,1\n", "valid=mask"),
        ("a,b,u,v\n0,0,1,1\n", "--columns x="),
    ],
)
def test_what_is_ambiguous_names_the_file_and_the_cause(here, text, message):
    with pytest.raises(flowmend.InputError, match=f"table.csv.*{message}"):
        read(text)


@pytest.mark.parametrize(
    "notes", ["# x y u v\n# x and y in chords", "# x and y in chords\n# x y u v"]
)
def test_a_comment_that_mentions_x_and_y_is_not_the_header(here, notes):
    assert read(f"{notes}\n1 2 3 4\n")["v"] == 4


def test_bodies_may_have_names(here):
    table = read("x,y,body\n0,0,wing\n1,3,wing\n5,5,flap\n6,4,flap\n")
    assert [line.tolist() for line in outlines(table, [])] == [[[0, 0], [1, 3]], [[5, 5], [6, 4]]]


def test_a_users_column_names_stay_text(here):
    Path("in.csv").write_text('x,y,u,v,=SUM(A1),"a<b&c"\n0,0,1,1,2,3\n1,2,1,1,2,3\n')
    flowmend.convert("in.csv", "out.csv")
    flowmend.convert("in.csv", "out.vtu")
    assert ",'=SUM(A1)," in Path("out.csv").read_text()
    assert flowmend.read("out.vtu").point_data["a(b+c"].tolist() == [3, 3]


PROBES = "".join(f"P{i},{i},{i % 3},{1 + i / 10},{i / 20}\n" for i in range(8))


@pytest.mark.parametrize(
    "tail",
    ["Total,28,7,10.8,1.4\n", "Mean,3.5,0.9,1.35,0.2\nMax,7,2,1.7,0.35\n", ",28,7,10.8,1.4\n", "\nExported on 3 May\n", "id,x,y,u,v\n"],
)  # fmt: skip
def test_totals_and_notes_under_a_table_are_no_probes(here, tail):
    assert read("id,x,y,u,v\n" + PROBES + tail)["x"].tolist() == list(range(8))


@pytest.mark.parametrize("rows", [PROBES.replace("P", "#"), PROBES.replace("P4", "#4")])
def test_a_label_may_start_with_a_hash(here, rows):
    assert read("id,x,y,u,v\n# a comment\n" + rows)["x"].tolist() == list(range(8))


@pytest.mark.parametrize("mark", [-9999, 999, 99, 9.99e9, -1e30, -32768])
def test_placeholders_are_not_measured(here, caplog, mark):
    table = read("id,x,y,u,v\n" + PROBES + "".join(f"Q,{i},5,{mark},{mark}\n" for i in range(3)))
    assert table["valid"].tolist() == [1] * 8 + [0] * 3
    assert "counts as missing, in 3 rows" in caplog.text


def test_a_lone_wild_vector_and_a_true_999_stay(here):
    assert read("id,x,y,u,v\n" + PROBES + "Q,9,9,99,0\n")["valid"].all()
    assert read("x,y,u,v\n0,0,999,3\n999,999,950,4\n2,500,870,5\n")["valid"].all()


def test_a_mask_is_read_the_way_round_that_its_zeros_show(here):
    for good, bad in ("01", "10"):
        assert read(f"x,y,u,v,mask\n0,0,1,1,{good}\n1,2,0,0,{bad}\n")["valid"].tolist() == [1, 0]
    text = "x,y,u,v,mask\n0,0,1,1,0\n1,2,1,1,1\n"
    assert read(text, columns="invalid=mask")["valid"].tolist() == [1, 0]


def test_long_numbers_are_written_whole(here):
    read("id,x,y,u,v\n20270104001,0,0,1,1\n20270104002,1,2,1,1\n")
    flowmend.convert("table.csv", "out.csv")
    assert flowmend.read("out.csv").point_data["id"].tolist() == [20270104001, 20270104002]
