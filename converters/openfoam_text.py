"""OpenFOAM's probes: positions in comments, then a row per time with a value for each."""

import re
from pathlib import Path

import numpy as np

from flowmend.converters import text
from flowmend.converters.labelled import Labelled
from flowmend.errors import InputError

PLACE = re.compile(r"#\s*Probe\s+\d+\s+\(([^()]*)\)", re.IGNORECASE)


def recognises(lines: list[str]) -> bool:
    return any(PLACE.match(line) for line in lines[:10])


def read_probes(lines: list[str], path: Path) -> Labelled:
    """The file has its field's name, perhaps after a prefix."""
    places = np.array([found[1].split() for line in lines if (found := PLACE.match(line))], float)
    rows = text.numbers([line.translate({40: " ", 41: " "}) for line in lines], 0, None)
    count, rest = divmod(rows.shape[1] - 1, len(places))
    if rest or not count:
        raise InputError(
            f"It lists {len(places)} probes, but its rows have {rows.shape[1] - 1} values. "
            "Copy it again."
        )
    values = rows[:, 1:].reshape(-1, count)
    field = path.stem.rpartition("_")[2] if count > 1 else path.stem
    parts = {1: [""], 6: [f"_{pair}" for pair in ("xx", "xy", "xz", "yy", "yz", "zz")]}
    labels = [field + part for part in parts.get(count, [f":{i}" for i in range(count)])]
    columns = dict(zip("xyz", np.tile(places, (len(rows), 1)).T, strict=True))
    columns["t"] = np.repeat(rows[:, 0], len(places))
    return Labelled(columns | dict(zip(labels, values.T, strict=True)), format="openfoam-probes")
