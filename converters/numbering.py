"""The order of a series of files, and its gaps, from the numbers in their names."""

import os
import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from flowmend.converters.labelled import notice
from flowmend.errors import InputError

# A dash is a minus only where it cannot join words, as in t_-0.5.
NUMBER = re.compile(r"((?:(?<![^_=/\\ ])-)?\d+(?:(?:\.|p(?=\d+$))\d+)?(?:e[-+]\d+)?)")
COUNTER = re.compile(r"(\d+)")
SLACK = 0.05  # of a step: the times in names are rounded
CLOCK = 1e5  # larger numbers may be dates and times of day


def _parts(files: Sequence[Path]) -> list[tuple[list[str], list[float]]]:
    """The words and numbers of each name, without the suffix and the folder that all share."""
    names = [re.sub(r"\.[a-z]\w*(?:\.gz)?$", "", path.as_posix().lower()) for path in files]
    shared = os.path.commonprefix(names).rfind("/") + 1
    names = [name[shared:] for name in names]
    # Beside 1.9, a 1.10 is a count: a decimal of free length would have been written 1.1.
    fractions = {found[-1] for name in names if (found := re.findall(r"\d\.(\d+)", name))}
    counted = len(set(map(len, fractions))) > 1 and any(
        re.fullmatch("[1-9]+0", f) for f in fractions
    )
    parts = map((COUNTER if counted else NUMBER).split, names)
    return [(own[::2], [float(number.replace("p", ".")) for number in own[1::2]]) for own in parts]


def in_order(files: Sequence[Path]) -> list[Path]:
    """2 comes before 10, and 0.25 before 0.5."""
    keys = [list(zip(words, [*numbers, -np.inf], strict=True)) for words, numbers in _parts(files)]
    return [path for _, path in sorted(zip(keys, files, strict=True))]


def steps(files: Sequence[Path]) -> list[int]:
    """For each file, its place in a series that has no file missing."""
    plain = list(range(len(files)))
    parts = _parts(files)
    if len(files) < 3 or any(words != parts[0][0] for words, _ in parts):
        return plain
    numbers = np.array([own for _, own in parts]).T
    varying = [row for row in numbers if np.ptp(row) > 0]
    if not varying or any((np.diff(row) <= 0).any() for row in varying):
        return plain
    jumps = np.diff(varying) / np.diff(varying).min(1, keepdims=True)
    if (abs(jumps - jumps[0].round()) > SLACK * jumps).any():
        if np.max(varying) > CLOCK or len(varying) > 1:
            return plain
        odd = 1 + abs(jumps[0] - jumps[0].round()).argmax()
        raise InputError(
            f"The numbers in the files' names are unevenly spaced, as at {files[odd].name}, so one "
            "frame interval cannot give their times. Add a column t, or number them evenly."
        )
    places = [0, *jumps[0].round().astype(int).cumsum().tolist()]
    if places != plain:
        notice(f"The series lacks {places[-1] - plain[-1]} files; the others keep their times.")
    return places
