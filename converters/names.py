"""The many names that files give to a quantity, and the one that Flowmend uses."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from flowmend.errors import InputError

AXES, COMPONENTS = "xyz", "uvw"
STRESSES = ("uu", "uv", "vv", "uw", "vw", "ww")
UNIT = r"(?:[cmuµμ]?m|in|pix(?:els?)?|px)(?:(?:/|per)(?:s|frame))?|[mu]?s|pa"


def _synonyms() -> dict[str, str]:
    names = {
        "t": "t time",
        "p": "p pressure staticpressure press",
        "Cp": "cp pressurecoefficient",
        "rho": "rho density",
        "valid": "valid isvalid vtkvalidpointmask",
        "body": "body",
        "rhou": "rhou",
        "rhov": "rhov",
        "rhow": "rhow",
        "vorticity": "vorticity",
        "curl_f": "curlf",
        "replaced": "replaced",
    }
    for i, (a, c) in enumerate(zip(AXES, COMPONENTS, strict=True)):
        names[a] = f"{a} points{i} {a}coordinate coordinate{a} {a}position position{a} {a}coord"
        vectors = " ".join(f"{v}{a} {v}{i}" for v in ("u", "vel", "velocity"))
        names[c] = f"{c} v{a} {vectors} {a}velocity {c}velocity velocity{c} {c}component"
        names[f"{c}_err"] = f"{c}err e{c}"
    for pair in STRESSES:
        names[pair] = f"{pair} {pair[::-1]} r{pair}"
    return {synonym: name for name, synonyms in names.items() for synonym in synonyms.split()}


SYNONYMS = _synonyms()


class Label(NamedTuple):
    name: str | None  # Flowmend's, if the quantity is known
    unit: str | None
    averaged: bool


def parse_label(text: str) -> Label:
    """Understand "x [mm]", "U m/s", "u/U_in", "Velocity:0", "u'v'" or "UMean"."""
    text = text.strip().strip('"').strip().lower()
    unit = None
    if found := re.fullmatch(
        r"(.+?)\s*(?:\([^()]*\))?\s*[\[(]([^\[(]*)[\])]", text
    ) or re.fullmatch(rf"([^/]+?)(?:\s*/\s*|[\s_]+)({UNIT})", text):
        text, unit = found[1], found[2].strip()
    key = re.sub(r"[\W_]", "", text.partition("/")[0])
    plain = re.sub("average|mean|avg", "", key)
    return Label(SYNONYMS.get(plain), None if unit in ("", "-", "1") else unit, plain != key)


def recognise(labels: Iterable[str], velocity: str | None = None) -> dict[str, str]:
    """For each of Flowmend's names, the label that holds it. `velocity` is the user's choice."""
    parsed = {label: parse_label(label) for label in labels}
    chosen = _chosen_components(list(parsed), velocity) if velocity else {}
    found: dict[str, list[str]] = {}
    for label, (name, _, _) in parsed.items():
        if name and label not in chosen.values() and not (chosen and name in tuple(COMPONENTS)):
            found.setdefault(name, []).append(label)
    speed = [chosen["u"]] if chosen else found.get("u", [])
    averaged = any(parsed[label].averaged for label in speed)
    for name, rivals in found.items():
        if name not in tuple(COMPONENTS):
            rivals = [r for r in rivals if parsed[r].averaged == averaged] or rivals
        if len(rivals) > 1 and name in tuple(COMPONENTS + AXES):
            remedy = "Name the one to use (--velocity)" if name in COMPONENTS else "Remove one"
            raise InputError(f"Both {rivals[0]!r} and {rivals[1]!r} could be {name}. {remedy}.")
        chosen[name] = rivals[0]
    return chosen


def _chosen_components(labels: list[str], velocity: str) -> dict[str, str]:
    wanted = [name.strip() for name in velocity.split(",")]
    if len(wanted) == 1:
        wanted = [label for i in range(3) if (label := f"{wanted[0]}:{i}") in labels]
    if not 2 <= len(wanted) <= 3 or not set(wanted) <= set(labels):
        raise InputError(
            f"{velocity!r} names no vector and no two components. "
            f"Choose among {', '.join(dict.fromkeys(label.split(':')[0] for label in labels))}."
        )
    return dict(zip(COMPONENTS, wanted, strict=False))
