"""Units as files spell them. Pint gives their sizes, and loads only for an unusual one."""

import re
import unicodedata
from contextlib import suppress
from functools import cache
from typing import Any, NamedTuple


class Kind(NamedTuple):
    """The powers of length, time and mass."""

    length: int
    time: int
    mass: int = 0


LENGTH, TIME, SPEED, STRESS = Kind(1, 0), Kind(0, 1), Kind(1, -1), Kind(2, -2)
PRESSURE, DENSITY = Kind(-1, -2, 1), Kind(-3, 0, 1)


class Unit(NamedTuple):
    """`size` in SI. Of the kind's lengths and times, some may be pixels and image pairs."""

    size: float
    kind: Kind
    pixels: int = 0
    frames: int = 0

    def matches(self, other: Unit) -> bool:
        return self[1:] == other[1:] and abs(self.size / other.size - 1) < 1e-9


# What passes for a unit where no bracket says so, as in "x_mm" or "U m/s".
_PREFIX = r"(?:milli|centi|deci|micro|nano|kilo|hecto|[cdmnkuμ\ufffd])?"
_PIXEL = r"pix(?:els?)?|px"
_IMPERIAL = r"inch(?:es)?|in|f(?:ee|oo)?t|yards?|yd"
_LENGTH = rf"(?:{_PREFIX}(?:met(?:er|re)s?|m)|microns?|{_IMPERIAL}|{_PIXEL})"
_PAIR = r"frames?|(?:image[ _]?)?pair|delta[ _]?t|[dδ]t"
_TIME = rf"(?:(?:milli|micro|[mnuμ\ufffd])?s(?:ec(?:ond)?s?)?|min(?:utes?)?|h(?:ours?|r)?|{_PAIR})"
_PER, _POWER = r"(?:\s*/\s*|[ _]?per[ _]?|_)", r"(?:\^|\*\*)?"
_INVERSE_TIME = rf"[ .*·_]?{_TIME}{_POWER}[({{]?[-−]1[)}}]?"
_SPEED = rf"(?:{_LENGTH}(?:{_PER}{_TIME}|{_INVERSE_TIME})|[cm]?mps|fps|[mk]ph|knots?)"
_SQUARE = rf"{_POWER}[2\ufffd]"
SPELLINGS = {
    LENGTH: _LENGTH,
    SPEED: rf"{_SPEED}|{_PIXEL}",
    STRESS: rf"\({_SPEED}\){_SQUARE}|{_LENGTH}{_SQUARE}(?:{_PER}{_TIME}{_SQUARE}| ?s{_POWER}[-−]2)",
    PRESSURE: rf"{_PREFIX}(?:pascals?|pa)|hpa|m?bar|psi|atm|n/m{_SQUARE}|(?:[cm]m|in) ?h(?:2o|g)",
    TIME: _TIME,
}
ANY_UNIT = "|".join(SPELLINGS[kind] for kind in (STRESS, SPEED, PRESSURE, LENGTH, TIME))
# A scale of the flow, as in "x [D]" or "u/U_in", and not a unit.
SYMBOL = re.compile(
    r"(?i)[-–1]?|[a-ln-rt-zδθτ]|[udclhr]_\w+|u(?:inf|ref|in|max|tau|[0bcej∞τ])|delta\w*|chords?"
    r"|[dclh]/u.*|[xyzt](?:, ?[xyzt])+|(?:non-?dim|dimensionless|normali[sz]ed|unitless).*"
    r"|diameters?|radii|heights?"
)
SYMBOL_SQUARED = re.compile(rf"\(?(.+?)\)?{_POWER}2")
# Pint takes half a second to load, as long as a million vectors take to read.
USUAL = {
    "m": Unit(1.0, LENGTH),
    "mm": Unit(1e-3, LENGTH),
    "px": Unit(1.0, LENGTH, pixels=1),
    "s": Unit(1.0, TIME),
    "m/s": Unit(1.0, SPEED),
    "mm/s": Unit(1e-3, SPEED),
    "px/frame": Unit(1.0, SPEED, pixels=1, frames=-1),
    "m2/s2": Unit(1.0, STRESS),
    "(m/s)^2": Unit(1.0, STRESS),
    "1/s": Unit(1.0, Kind(0, -1)),
    "Pa": Unit(1.0, PRESSURE),
}
LONGEST = 60  # characters


def plain(text: str) -> str:
    """Without superscripts and the like: m² is m2, and ū is u and a macron."""
    return unicodedata.normalize("NFKD", re.sub("[’′´`]", "'", text)).replace("−", "-").strip()


def looks_like(text: str, *kinds: Kind) -> bool:
    pattern = "|".join(SPELLINGS[kind] for kind in kinds if kind in SPELLINGS)
    return bool(re.fullmatch(pattern if kinds else ANY_UNIT, text, re.IGNORECASE))


def is_symbol(text: str) -> bool:
    root = SYMBOL_SQUARED.fullmatch(text)
    return bool(SYMBOL.fullmatch(text) or (root and SYMBOL.fullmatch(root[1])))


def unit_of(text: str, kind: Kind) -> Unit | None:
    """None unless the text is a unit of this kind. Letter case counts only in mPa and MPa."""
    text = re.sub(_PIXEL, "px", plain(text), flags=re.IGNORECASE)
    if kind == SPEED and text == "px":  # a shift from one image to the other
        text = "px/frame"
    lower = re.sub(r"(?<!\bm)pa\b", "Pa", text.lower()).replace("h2o", "H2O").replace("hg", "Hg")
    if lower in USUAL:
        return USUAL[lower] if USUAL[lower].kind == kind else None
    spellings = (text, lower, lower.replace("n", "N")) if kind == PRESSURE else (lower, text)
    return next((u for s in spellings if (u := through_pint(s)) and u.kind == kind), None)


@cache
def through_pint(text: str) -> Unit | None:
    for pattern, replacement in (
        (r"(?<![a-z])\ufffd(?=[ms])", "u"),  # µ and ² of a file that is not in UTF-8
        (r"\ufffd", "2"),
        (r"[ _]?per[ _]?|_", "/"),
        (rf"(?<![a-z])(?:{_PAIR})(?![a-z])", "image_pair"),
        (r"px", "image_pixel"),
        (r"\b([cmu]?m)(?=s\^?[({]?-)", r"\1 "),  # ms-1 is not per millisecond
        (r"(?<=[a-z\d])[.·](?=[a-z])", " "),
        (r"(?<=[cmn]m|in) (?=H)", ""),
        (
            r"(?:(?:\^|\*\*)[({]?|(?<=[a-z)])(?<!\de))(-?\d)(?:(?<=[({]\d)[)}]|(?<=[({]-\d)[)}])?",
            r"^\1 ",
        ),
    ):
        text = re.sub(pattern, replacement, text)
    # Powers of powers could take for ever.
    if not 0 < len(text) < LONGEST or re.search(r"\*\*|\^(?!-?\d (?![\s\d^]*[\d^]))", text):
        return None
    with suppress(Exception):  # Pint evaluates the text, and fails in as many ways as Python can
        quantity = _registry().Quantity(_registry().parse_expression(text)).to_base_units()
        powers = dict(quantity.dimensionality)
        length, time, mass, pixels, frames = (
            powers.pop(f"[{name}]", 0) for name in ("length", "time", "mass", "image", "pair")
        )
        if not powers and quantity.magnitude > 0:
            kind = Kind(length + pixels, time + frames, mass)
            return Unit(float(quantity.magnitude), kind, pixels, frames)
    return None


@cache
def _registry() -> Any:
    import pint

    registry = pint.UnitRegistry()
    registry.define("image_pixel = [image]")
    registry.define("image_pair = [pair]")
    return registry
