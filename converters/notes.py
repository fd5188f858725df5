"""What titles and comments say about the columns: their units, and where a profile stands."""

import re
from collections.abc import Iterable

from flowmend.converters import measures
from flowmend.converters.names import (
    AXES,
    COMPONENTS,
    KINDS,
    VELOCITIES,
    kinds_of,
    parse_label,
    with_unit,
)

EVERYTHING = (*AXES, *COMPONENTS, "t", "p")
SUBJECTS = {
    r"lengths?|positions?|coordinates?|distances?|dimensions?|spatial|xyz?": tuple(AXES),
    r"velocit(?:y|ies)|speeds?|uvw?": VELOCITIES,
    r"pressures?": ("p",),
    r"times?": ("t",),
}
GENERAL = re.compile(r"units?|data|values|everything")
# Of these, a length or a speed is a parameter and not a column.
PARAMETER = re.compile(r"camera|chord|focal|reference|(?:free)?stream|inlet|bulk|exposure|pulse")
FILLER = re.compile(r"all|and|are|is|in|of|the|given|measured|expressed|components?|physical")
# These two are slow to compile, and most files have no notes.
UNIT = rf"(?i)(?<![\w/^.-])(?:{measures.ANY_UNIT})(?![\w/^-])"
STATION = (
    r"(?i)(?<![\w/])([xyz](?:\s*/\s*\w+)?(?:\s*[\[(][^\])]*[\])])?)\s*[=:]\s*"
    rf"([-+]?(?:\d+[.,]?\d*|\.\d+)(?:e[-+]?\d+)?)\s*({measures.SPELLINGS[measures.LENGTH]}\b)?"
)
DECLARED = re.compile(
    r"(?i)\W*(?:all )?(?:(?P<what>[a-z]+?)[ _]?)??(?:units?\W*[:=,;\t]|(?<=s) (?:are )?in )"
    r"\W*(?!si\b|none|metric|the\b)(?P<unit>[^\s,;\"]+)[\s,;\"]*"
)
LEGEND = re.compile(r"\W*(?:(?:col\w*|var\w*)\W*\d+\W+)?(\w+)'?\s*[:=-]\D*[\[(]")
LONGEST = 2000  # characters of a line


def units_in(lines: Iterable[str]) -> dict[str, str]:
    """From "Length unit: mm", "x, y in mm", "units: mm, m/s" or "x [px] y [px]"."""
    found: dict[str, dict[str, str]] = {}
    for line in lines:
        for name, unit in _units_in(measures.plain(line[:LONGEST])):
            found.setdefault(name, {})[unit.lower()] = unit
    # Notes that disagree make no unit, which is refused unless the column has its own.
    return {name: " or ".join(units.values()) for name, units in found.items()}


def _units_in(line: str) -> Iterable[tuple[str, str]]:
    if (declared := DECLARED.fullmatch(line)) and not re.search(UNIT, declared["unit"]):
        names = _meant(declared["what"].lower()) if declared["what"] else tuple(AXES)
        for name in names:  # "velocities in wakes" states no unit
            if "unit" in line.lower() or measures.unit_of(declared["unit"], KINDS[name]):
                yield name, declared["unit"]
        return
    start, listing = 0, not re.search(r"[^\W_]", re.sub(UNIT, "", line))
    for unit in re.finditer(UNIT, line):
        before, after = line[start : unit.start()], line[unit.end() :]
        if unit[0].lower() == "in" and re.match(r"\s+\S", after):
            continue
        start = unit.end()
        is_value = re.search(r"\d\s*$", before) or re.match(r"[\])]?\s*[:=,;\t]\s*[-+.]?\d", after)
        words = re.findall(r"[^\W_]+", re.sub("(?i)unit", " unit", before).lower())
        words = [word for word in words if not FILLER.fullmatch(word)]
        legend = LEGEND.fullmatch(before)  # as in "x: distance from the inlet [mm]"
        subject = (legend and _meant(legend[1].lower())) or _subject(words)
        listing = not is_value and (
            subject == EVERYTHING or (listing and not subject and not words)
        )
        names = EVERYTHING if listing else () if is_value else subject
        if len(unit[0]) == 1 and not re.search(r"(?i)(?:^|[\[(:=,;\t]|\bin|\band)\W*$", before):
            continue  # the letter m, s or h
        pixels = listing and measures.looks_like(unit[0], measures.LENGTH)  # a length, or a shift
        for name in names:
            fits = measures.looks_like(unit[0], *kinds_of(parse_label(name)))
            if fits and (name in AXES or not pixels):
                yield name, unit[0]


def _subject(words: list[str]) -> tuple[str, ...]:
    """The quantities that the last words before a unit name."""
    names: list[str] = []
    general = False
    for word in reversed(words):
        general |= bool(GENERAL.fullmatch(word))
        if meant := _meant(word):
            names += meant
        elif PARAMETER.fullmatch(word):
            return ()
        elif not GENERAL.fullmatch(word):
            break
    return tuple(names) or EVERYTHING * general


def _meant(word: str) -> tuple[str, ...]:
    for pattern, names in SUBJECTS.items():
        if re.fullmatch(pattern, word):
            return names
    label = parse_label(word)
    return (label.name,) if label.name in KINDS and not label.root else ()


def stations_in(text: str, labels: Iterable[str]) -> dict[str, float]:
    """From "x/c = 0.65" or "x = 100 mm": the coordinates that the columns lack, with labels."""
    present = {parse_label(label).name for label in labels}
    return {
        with_unit(label, unit): float(value.replace(",", "."))
        for label, value, unit in re.findall(STATION, text[:LONGEST])
        if label[0].lower() not in present
    }
