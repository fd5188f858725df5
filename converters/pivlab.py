"""PIVlab's text export and its MATLAB files."""

import re
from collections.abc import Iterator
from typing import Any

import numpy as np

from flowmend.converters import notes, piv, tables, text
from flowmend.converters.headers import find_header
from flowmend.converters.labelled import Labelled
from flowmend.converters.meshes import Table
from flowmend.errors import InputError

MEASURED, FILLED_IN = (1, 3), 2
# The filtered vectors come first, because only their types say which ones were rejected.
VERSIONS = ("_filtered", "_filt", "_original", "")


def read_text(lines: list[str]) -> Labelled:
    named = [re.sub("(?i)vector type", "vectortype", line) for line in lines[:10]] + lines[10:]
    if header := find_header(named):
        columns, start = tables.read_columns(named, header), header.line
    else:
        start = text.first_numbers(lines)
        rows = text.numbers(lines, start, text.separator_of(lines[start]))
        columns = dict(zip("xyuv", rows.T, strict=False))
        if rows.shape[1] > 4 and np.isin(rows[:, 4], (0, 1, 2, 3)).all() and rows[:, 4].any():
            columns["vectortype"] = rows[:, 4]
    kinds = piv.pop(columns, "vectortype")
    found = vectors("pivlab-txt", columns, kinds)
    found.info["units"] = notes.units_in(lines[:start])
    return found


def wrote(variables: dict[str, Any]) -> bool:
    """Whether a MATLAB file is PIVlab's."""
    own = any(re.match("typevector|u_original|u_filt|resultslist", name) for name in variables)
    return own or all(k in variables and variables[k].dtype == object for k in "xyuv")


def read_matlab(variables: dict[str, Any]) -> Iterator[Labelled]:
    def frames(name: str) -> list[np.ndarray]:
        value = variables.get(name, np.empty(0, object))
        return list(value.ravel()) if value.dtype == object else [value]

    if not frames("x") or not any(frames(f"u{version}") for version in VERSIONS):
        raise InputError(
            "It has no PIVlab results (x, y and u or u_original). "
            "In PIVlab, use File > Export > MAT file instead of saving the project."
        )
    stated = "".join(map(str, variables.get("units", ["[px] [px/frame]"]))).lower()
    speed = next((unit for unit in ("m/s", "m/frame") if unit in stated), "px/frame")
    length = "px" if speed == "px/frame" else "m"
    for i, (x, y) in enumerate(zip(frames("x"), frames("y"), strict=True)):
        filled = [v for v in VERSIONS if len(frames(f"u{v}")) > i and frames(f"u{v}")[i].size]
        if not filled:
            raise InputError(
                f"Its frame {i + 1} was not analysed. Analyse all frames, then export."
            )
        u, v = (frames(name + filled[0])[i] for name in "uv")
        kinds = frames(f"typevector{filled[0]}")
        labels = (f"x [{length}]", f"y [{length}]", f"u [{speed}]", f"v [{speed}]")
        columns = {label: array.ravel() for label, array in zip(labels, (x, y, u, v), strict=True)}
        yield vectors("pivlab-mat", columns, kinds[i].ravel() if kinds else None)


def vectors(format: str, columns: Table, kinds: np.ndarray | None) -> Labelled:
    if kinds is None:
        return piv.vectors(format, columns)
    return piv.vectors(format, columns, np.isin(kinds, MEASURED), kinds == FILLED_IN)
