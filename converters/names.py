"""What a column's label says: the quantity under Flowmend's name, its sign, and its unit."""

import re
from functools import lru_cache
from typing import NamedTuple

from flowmend.converters import measures
from flowmend.converters.measures import Kind

AXES, COMPONENTS = "xyz", "uvw"
STRESSES = ("uu", "uv", "vv", "uw", "vw", "ww")
VELOCITIES = (*COMPONENTS, "speed")  # what a probe may measure of the velocity
UNUSED = "unused_"  # before the label of a column that would pass for a quantity
ERRORS = ("u_err", "v_err", "w_err")
KINDS: dict[str, Kind] = {
    **dict.fromkeys(AXES, measures.LENGTH),
    **dict.fromkeys((*VELOCITIES, *ERRORS), measures.SPEED),
    **dict.fromkeys(STRESSES, measures.STRESS),
    "t": measures.TIME,
    "p": measures.PRESSURE,
    "rho": measures.DENSITY,
    "vorticity": Kind(0, -1),
    "curl_f": Kind(0, -2),
}
# How the components of a vector are spelled: {a} is x, y or z; {c} u, v or w; {e} i, j or k; and
# {i} 0, 1 or 2.
COMPONENT_PATTERNS = (
    *("{c}", "{c}component", "{c}velocity", "velocity{c}", "{c}vel", "vel{c}", "{a}velocity"),
    *("{a}vel", "velocity{e}", "velocitycomponent{a}", "velocity{a}component"),
    *(vector + part for vector in ("u", "v", "vel", "velocity") for part in ("{a}", ":{i}")),
)
VTK_TENSOR = ("uu", "vv", "ww", "uv", "vw", "uw")


def _components() -> dict[str, tuple[str, str]]:
    return {
        pattern.format(a=AXES[i], c=COMPONENTS[i], e="ijk"[i], i=i): (COMPONENTS[i], pattern)
        for pattern in COMPONENT_PATTERNS
        for i in range(3)
    }


def _synonyms() -> dict[str, str]:
    names = {
        "t": "t time physicaltime flowtime",
        "p": "p pressure staticpressure pressurestatic pstatic press",
        "Cp": "cp pressurecoefficient",
        "rho": "rho density",
        "valid": "valid isvalid vtkvalidpointmask",
        "invalid": "invalid isinvalid isnan masked ismasked",
        "body": "body",
        "track": "track trackid tracknumber trajectory trajectoryid trajid particle particleid",
        "vorticity": "vorticity",
        "curl_f": "curlf",
        "replaced": "replaced",
    }
    sizes = ("|{}|", "{}mag", "mag{}", "{}magnitude", "magnitude{}", "magnitudeof{}", "{}abs")
    vectors = ("u", "v", "vel", "velocity")
    spelled = (size.format(vector) for size in (*sizes, "velocity|{}|") for vector in vectors)
    names["speed"] = " ".join(["speed flowspeed windspeed airspeed", *spelled])
    for i, (a, c) in enumerate(zip(AXES, COMPONENTS, strict=True)):
        names[a] = f"{a} points{i} points:{i} points{a} {a}coordinate coordinate{a} {a}coord"
        names[a] += f" coord{a} {a}position position{a} {a}pos pos{a} centroid{a}"
        names[f"rho{c}"] = f"rho{c} momentum{a} {a}momentum momentum:{i}"
        names[f"{c}_err"] = f"e{c}"
    for i, pair in enumerate(VTK_TENSOR):
        axes, digits = (pair.translate(str.maketrans("uvw", to)) for to in (AXES, "123"))
        spellings = [pair, pair[::-1], f"r{pair}", f"r{axes}", f"r{digits}", "p".join(pair) + "p"]
        names[pair] = " ".join([*spellings, f"uprime2{axes}", f"uprime2:{i}"])
        names[pair] += f" reynoldsstress{axes} {axes}reynoldsstress {pair}reynoldsstress"
        names[pair] += f" reynoldsstressr{axes} reynoldsstress{pair}"
    return {synonym: name for name, synonyms in names.items() for synonym in synonyms.split()}


COMPONENT_OF, SYNONYMS = _components(), _synonyms()
QUALIFIERS = {
    "mean": r"(?:time)?averaged?|mean(?:of)?|avg|ave$|overline|(?<=[^p])bar$|[<>⟨⟩\u0304\u0305]",
    "root": r"rmse?(?:of)?|standarddeviation(?:of)?|st(?:dd|d)ev|std|sigma|σ|^sd|sd$|sqrt",
    "variance": r"(?:co)?variance(?:of)?|^(?:var|cov)|(?:var|cov)$",
    "error": r"uncertainty(?:of)?|err$|^err",
}
FUNCTION = re.compile(
    rf"(?:^|[-/_^\\*]|\b(?:{'|'.join(QUALIFIERS.values())}|bar|mag|abs|log))$", re.IGNORECASE
)
BRACKET = re.compile(r"\[([^\[\]]*)\]|\{([^{}]*)\}|\(((?:[^()]|\([^()]*\))*)\)")
# Slow to compile, so that is left until a label has several words.
BARE_UNIT = rf"(?i)(.+?)(?:\s*[/,]\s*|[\s_]+(?:in[\s_]+)?)(\()?({measures.ANY_UNIT})(?(2)\))"
FACTOR = re.compile(r"^[(\s]*[\d.]|[*×·x]\s*\(?10|[*×·]\s*\d(?<!\*\*\d)")
OTHER_QUANTITY = re.compile(r"(?i)t (?:\W?[cfk]|deg.*|kelvin|celsius)|cp k?j.*")  # by its unit
LONGEST = 200  # characters


class Label(NamedTuple):
    name: str | None  # Flowmend's, if the quantity is known
    stem: str  # the label without its unit
    unit: str | None = None  # after a "/", it may be a scale of the flow instead, as in u/U_in
    averaged: bool = False
    sign: int = 1
    root: bool = False  # the column holds the square root of the quantity
    family: str = ""  # the same for the components of one vector


@lru_cache(maxsize=4096)
def parse_label(text: str) -> Label:
    """Understand "x [mm]", "U m/s", "u/U_in", "Velocity:0", "-u'v'", "urms" or "UMean"."""
    if len(text) > LONGEST:
        return Label(None, text)
    stem, unit = _without_brackets(re.sub(r"^'(?=[-+])", "", measures.plain(text).strip('" ')))
    if unit and OTHER_QUANTITY.fullmatch(f"{stem} {unit}"):
        return Label(None, stem, unit)
    found = re.search(r"[\s/,_]", stem) and re.fullmatch(BARE_UNIT, stem)
    if found and _key(stem) != "pbar":  # in bar, or the mean?
        label, bare = _quantity(found[1]), found[3]
        kinds = kinds_of(label) if label.name else (measures.SPEED,)
        if measures.looks_like(bare, *kinds) and kinds and not _quantity(stem).name:
            return label._replace(unit=unit or bare)
    head, _, scale = (part.strip() for part in stem.partition("/"))
    if not scale:
        return _quantity(stem)._replace(unit=unit)
    if FACTOR.search(scale):  # as in uv/U^2*1000
        return Label(None, stem, unit)
    return _quantity(head)._replace(unit=unit or f"/{scale}")


def with_unit(name: str, unit: str | None) -> str:
    return name if not unit else name + unit if unit.startswith("/") else f"{name} [{unit}]"


def kinds_of(label: Label) -> tuple[Kind, ...]:
    if label.root:
        return (measures.SPEED,)
    if label.name == "p":
        return measures.PRESSURE, measures.STRESS
    return (KINDS[label.name],) if label.name in KINDS else ()


def _without_brackets(text: str) -> tuple[str, str | None]:
    """A bracket holds the unit, unless it is part of the name: mean(u), u (rms), Velocity[i]."""
    units = []

    def take_unit(found: re.Match[str]) -> str:
        before, inside = text[: found.start()], next(g for g in found.groups() if g is not None)
        index = re.fullmatch("[ijkxyz]" if before.endswith(" ") else r"[\dijkxyzIJKXYZ]", inside)
        qualifier = inside.lower() != "bar" and not _without_qualifiers(_key(inside) or "-")[0]
        function = FUNCTION.search(before) and not measures.looks_like(inside.strip())
        if index or qualifier or function or before.rstrip().endswith("/"):
            return found[0]
        units.append(inside.strip())
        return ""

    stem = BRACKET.sub(take_unit, text).strip()
    if units and (power := re.search(r"\)(\^?2)$", text)):  # uu (m/s)^2
        stem, units[-1] = stem.removesuffix(power[1]).strip(), f"({units[-1]})^2"
    units = [unit for unit in units if unit not in ("", "-", "1")]
    usual = {unit.lower(): unit for unit in units if measures.looks_like(unit)}
    return stem, " or ".join(usual.values()) or next(reversed(units), None)


def _key(text: str) -> str:
    return re.sub(r"[\s_\-.,()\[\]{}\"$\\?]|:(?!\d$)", "", text.lower())


def _without_qualifiers(key: str) -> tuple[str, set[str]]:
    found = set()
    for qualifier, pattern in QUALIFIERS.items():
        key, count = re.subn(pattern, "", key)
        found |= {qualifier} if count else set()
    return key, found


def _quantity(stem: str) -> Label:
    minus = re.match(r"[<(⟨$\s]*(-)|(minus|neg)", stem, re.IGNORECASE)
    key, said = _without_qualifiers(_key(stem[minus.end() :] if minus and minus[2] else stem))
    name, pattern = _name(key, said - {"mean"})
    root = "root" in said
    if minus and (root or name not in KINDS or name == "speed"):
        name = None
    family = f"{pattern} {sorted(said)} {stem.isupper()}"
    return Label(name, stem, None, "mean" in said, -1 if minus else 1, root, family)


def _name(key: str, said: set[str]) -> tuple[str | None, str]:
    """A prime alone, a square, bars or an index make another quantity, which has no name here."""
    if not said and key in COMPONENT_OF:
        return COMPONENT_OF[key]
    if key in SYNONYMS and (not said or (SYNONYMS[key] in STRESSES and said == {"variance"})):
        return SYNONYMS[key], ""
    primed = re.sub(r"(?:prime|')+", "'", key)
    primed = re.sub(r"^([^']+')(?:\^|\*\*)?2$", r"\1\1", primed)
    parts = [COMPONENT_OF.get(part.lstrip("*·")) for part in primed.removesuffix("'").split("'")]
    if SYNONYMS.get(key) in STRESSES:
        parts = [COMPONENT_OF[c] for c in SYNONYMS[key]]
    if None in parts or len(said) > 1:
        return None, ""
    letters, patterns = zip(*filter(None, parts), strict=True)
    pair = "".join(sorted(letters))
    if said == {"error"}:
        return f"{pair}_err" if len(pair) == 1 else None, patterns[0]
    if said and len(set(pair)) == 1 and len(pair) <= 2:
        return pair[0] * 2, patterns[0]
    return pair if len(pair) == 2 and "root" not in said else None, patterns[0]
