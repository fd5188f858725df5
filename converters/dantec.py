"""Dantec DynamicStudio's text exports."""

import re

import numpy as np

from flowmend.converters import piv, tables
from flowmend.converters.headers import find_header
from flowmend.converters.labelled import Labelled
from flowmend.converters.meshes import Table
from flowmend.converters.names import parse_label
from flowmend.errors import InputError

SUBSTITUTED = 16  # a bit of the status
STATUS_WORDS = {
    "valid": "0",
    "substituted": str(SUBSTITUTED),
    "rejected": "1",
    "outside": "2",
    "disabled": "4",
}


def read_text(lines: list[str]) -> Labelled:
    words = re.compile(rf"\b({'|'.join(STATUS_WORDS)})\b", re.IGNORECASE)
    header = find_header(lines)
    if header is None:
        raise InputError("It has no columns x and y. Export the vector map with its positions.")
    if words.search("".join(lines[header.first_row : header.first_row + 100])):
        lines = [words.sub(lambda word: STATUS_WORDS[word[1].lower()], line) for line in lines]
    columns = tables.read_columns(lines, header)
    size = re.search(r"Width=(\d+),\s*Height=(\d+)", "\n".join(lines[: header.first_row]))
    rows = len(next(iter(columns.values())))
    if size and rows != int(size[1]) * int(size[2]):
        raise InputError(
            f"Its header promises {size[1]} by {size[2]} vectors, but it has {rows}. "
            "It may be cut short: export it again."
        )
    return read_columns(columns)


def read_columns(columns: Table) -> Labelled:
    """Each quantity may come as a grid index, in pixels and in physical units: take the last."""
    columns = dict(columns)
    status = piv.pop(columns, "status")
    best: dict[str, tuple[int, str]] = {}
    for label in list(columns):
        said = parse_label(re.sub(r"\s*pix\s*\[", "[", label, flags=re.IGNORECASE))
        rank = 0 if said.unit is None else 1 if said.unit.lower().startswith("pix") else 2
        if said.name in tuple("xyz") and not rank:
            del columns[label]
        elif said.name in tuple("xyzuvw") and rank >= best.get(said.name, (0,))[0]:
            best[said.name] = rank, label
    if not {"x", "y"} <= best.keys():
        raise InputError("Its x and y are grid indices only. Export the positions too.")
    preferred = {name: label for name, (_, label) in best.items()}
    if status is None:
        return piv.vectors("dantec", columns, preferred=preferred)
    status = np.nan_to_num(status, nan=1).astype(int)
    replaced = status & SUBSTITUTED > 0
    return piv.vectors("dantec", columns, status == 0, replaced, preferred=preferred)
