"""Which column holds which quantity. What could be two things is refused, with a way to choose."""

import re
from collections.abc import Iterable, Mapping

import numpy as np

from flowmend.converters import measures
from flowmend.converters.components import Columns, speed_adds
from flowmend.converters.names import (
    AXES,
    COMPONENTS,
    ERRORS,
    KINDS,
    SYNONYMS,
    UNUSED,
    VELOCITIES,
    Label,
    parse_label,
)
from flowmend.errors import InputError
from flowmend.settings import Reading

NAMES = tuple(dict.fromkeys((*KINDS, *SYNONYMS.values())))
GROUPS = (tuple(COMPONENTS), ("uu", "vv", "ww"), ERRORS)
PART = re.compile(r"(.+?)(?:[:_ .-]?([\dxyz])|[\[(]([\dxyzijk])[\])])", re.IGNORECASE)
LIKE_VELOCITY = re.compile(
    r"(?!.*(?:rms|std|err|grad|prime|mag|min|max|fluc|cos|sin|'))(?:(?-i:U)(?:\w{0,3}|[._]\w+)"
    r"|(?!.*(?:angular|friction|mesh|grid|wall)).*velocit.*)",
    re.IGNORECASE,
)


def recognise(
    columns: Columns,
    reading: Reading,
    preferred: Mapping[str, str] | None = None,
    meshed: bool = False,
) -> dict[str, tuple[str, Label]]:
    """For each of Flowmend's names, the label that holds it, and what that label says.

    `preferred` has a format's own choices, which the user's override.
    """
    parsed = _parsed(columns)
    chosen: dict[str, str | None] = {**(preferred or {}), **choices(columns, reading)}
    rivals: dict[str, list[str]] = {}
    for label, said in parsed.items():
        free = said.name not in chosen and label not in chosen.values()
        if said.name and free and said.stem != "T":
            others = rivals.setdefault(said.name, [])
            if not any(_same(columns, parsed, label, other) for other in others):
                others.append(label)
    for group in GROUPS:
        _keep_whole_vectors(group, rivals, parsed)
    if not {*chosen, *rivals} & {"u", "v", "rhou"}:
        chosen |= _only_velocity(columns) or _conserved(columns, "z" in rivals)
    _drop_doubtful(rivals, chosen, parsed, columns)
    speed = chosen.get("u") or next(iter(rivals.get("u", ())), "")
    for name, labels in rivals.items():
        if name not in chosen and labels:
            chosen[name] = _settled(name, labels, parsed, parse_label(speed).averaged)
    if "t" not in chosen:
        chosen["t"] = _capital_t(columns, chosen, meshed)
    return {
        name: (label, said if (said := parsed[label]).name == name else _as_is(name, said))
        for name, label in chosen.items()
        if label
    }


def _as_is(name: str, said: Label) -> Label:
    return Label(name, said.stem, said.unit)


def _same(columns: Columns, parsed: dict[str, Label], label: str, other: str) -> bool:
    alike = parsed[label][2:6] == parsed[other][2:6]
    return alike and np.array_equal(columns[label], columns[other], equal_nan=True)


def _parsed(labels: Iterable[str]) -> dict[str, Label]:
    """Whether u1 is u or v depends on whether there is a u0."""
    parsed = {label: parse_label(label) for label in labels}
    for base, parts in vectors(parsed).items():
        for i, label in enumerate(parts):
            if not parsed[label].name and (said := parse_label(f"{base}:{i}")).name:
                parsed[label] = said._replace(unit=parsed[label].unit, stem=parsed[label].stem)
    if "extrapolated" in parsed:  # in a run's fields, u_std is an error bar
        parsed |= {k: Label(None, k) for k in parsed if k.endswith("_std")}
    return parsed


def vectors(labels: Iterable[str]) -> dict[str, list[str]]:
    """The labels of each vector's two or three components, by the vector's name."""
    found: dict[str, dict[str, str]] = {}
    for label in labels:
        if part := PART.fullmatch(parse_label(label).stem):
            found.setdefault(part[1].strip(), {})[(part[2] or part[3]).lower()] = label
    return {
        base: [parts[index] for index in indices if index in parts]
        for base, parts in found.items()
        for indices in ("123", "012", "xyz", "ijk")
        if set(indices[:2]) <= parts.keys() <= set(indices)
    }


def choices(labels: Iterable[str], reading: Reading) -> dict[str, str | None]:
    """The labels that the user named; None for a quantity that no column is to give."""
    labels, chosen = list(labels), dict[str, str | None]()
    if reading.velocity:
        known = vectors(labels)
        if base := _matching(reading.velocity, known):
            parts: list[str | None] = [*known[base]]
        else:
            parts = [_matching(name, labels) for name in reading.velocity.split(",")]
        if len(parts) > 3 or None in parts:
            single = [label for label in labels if not any(label in v for v in known.values())]
            raise InputError(
                f"{reading.velocity!r} names no vector and no components. "
                f"Choose among {', '.join([*known, *single])}."
            )
        if len(parts) > 1:
            chosen |= zip(COMPONENTS, [*parts, None], strict=False)
        else:
            chosen |= dict.fromkeys(VELOCITIES) | {_lone_quantity(str(parts[0])): parts[0]}
    for entry in re.split(r",(?=[^,]*=)", reading.columns) if reading.columns else ():
        word, equals, wanted = (part.strip() for part in entry.partition("="))
        name = _matching(word, NAMES)
        if not name or not equals:
            raise InputError(
                f"{entry!r} chooses no column. Write NAME=COLUMN, where NAME is one of "
                f"{', '.join(NAMES)}."
            )
        chosen[name] = _matching(wanted, labels) if wanted else None
        if wanted and not chosen[name]:
            raise InputError(f"No one column is {wanted!r}. Choose among {', '.join(labels)}.")
    return chosen


def _lone_quantity(label: str) -> str:
    said = parse_label(label)
    if said.name not in VELOCITIES or said.stem == "V":
        raise InputError(
            f"{label!r} is no vector, and could be a component or the speed. Name the second "
            f'component too, or say which it is: --columns "u={label}", "v={label}" or '
            f'"speed={label}", and no --velocity.'
        )
    return str(said.name)


def _matching(wanted: str, labels: Iterable[str]) -> str | None:
    """The unit may be left out, and letter case counts only where it has to."""
    wanted = wanted.strip()
    spellings = [
        (label, parse_label(label).stem, label.lower(), parse_label(label).stem.lower())
        for label in labels
    ]
    for i, text in enumerate((wanted, measures.plain(wanted), wanted.lower(), wanted.lower())):
        if len(found := [own[0] for own in spellings if own[i] == text]) == 1:
            return found[0]
    return next((own[0] for own in spellings if own[0] == UNUSED + wanted), None)


def _keep_whole_vectors(
    group: tuple[str, ...], rivals: dict[str, list[str]], parsed: dict[str, Label]
) -> None:
    """Beside Vx and Vy, a V is the speed."""
    families = [{parsed[label].family for label in rivals.get(name, ())} for name in group]
    whole = {f for f in set().union(*families) if sum(f in own for own in families) > 1}
    for name in rivals.keys() & group:
        means = {parsed[k].averaged for k in rivals[name] if parsed[k].family in whole}
        rivals[name] = [
            k for k in rivals[name] if parsed[k].family in whole or parsed[k].averaged not in means
        ]


def _drop_doubtful(
    rivals: dict[str, list[str]],
    chosen: dict[str, str | None],
    parsed: dict[str, Label],
    columns: Columns,
) -> None:
    """A V is v only beside a U, and a speed counts only where the components are missing."""

    def labels(name: str) -> list[str]:
        return [own for own in (chosen.get(name), *rivals.get(name, ())) if own]

    partners = [parsed[own].stem.lower() for own in (*labels("u"), *labels("w"))]
    if all(stem.startswith("v") for stem in partners):
        rivals["v"] = [own for own in rivals.get("v", ()) if parsed[own].stem != "V"]
    found = [labels(name) or labels(f"rho{name}") for name in COMPONENTS]
    components = [columns[own[0]] for own in found if own]
    rivals["speed"] = [k for k in rivals.get("speed", ()) if speed_adds(columns[k], components)]


def _only_velocity(columns: Columns) -> dict[str, str]:
    found = [parts for base, parts in vectors(columns).items() if LIKE_VELOCITY.fullmatch(base)]
    return dict(zip(COMPONENTS, found[0], strict=False)) if len(found) == 1 else {}


def _conserved(columns: Columns, has_z: bool) -> dict[str, str]:
    """SU2 once numbered density, momenta and energy. Its incompressible solver began with p."""
    names = ("rho", "rhou", "rhov", *["rhow"] * has_z, "energy")
    labels = [_matching(f"Conservative_{i + 1}", columns) or "" for i in range(len(names))]
    if all(labels) and (columns[labels[0]] > 0).all() and (columns[labels[-1]] > 0).all():
        return dict(zip(names[:-1], labels, strict=False))
    return {}


def _settled(name: str, labels: list[str], parsed: dict[str, Label], averaged: bool) -> str:
    if name not in tuple(COMPONENTS + AXES):
        for suits in (
            lambda label: not parsed[label].root,
            lambda label: parsed[label].sign > 0,
            lambda label: parsed[label].averaged == averaged,
            lambda label: label != "p_Pa",  # a run writes it beside p
        ):
            labels = list(filter(suits, labels)) or labels
    if len(labels) > 1:
        remedy = f'--columns "{name}={labels[1]}"'
        if name in tuple(COMPONENTS):
            remedy = "--velocity, with a vector or its components separated by commas"
        raise InputError(
            f"Both {labels[0]!r} and {labels[1]!r} could be {name}. Name the one to use ({remedy})."
        )
    return labels[0]


def _capital_t(columns: Columns, chosen: dict[str, str | None], meshed: bool) -> str | None:
    """T is a temperature or a time. Times come back to the same places, or are shared by many."""
    label = next((k for k in columns if parse_label(k).stem == "T"), None)
    axes = [own for axis in AXES if (own := chosen.get(axis))]
    if label is None or label in chosen.values() or len(axes) < 2:
        return None
    unit = parse_label(label).unit
    if unit and not unit.startswith("/"):
        return label if measures.looks_like(unit, measures.TIME) else None
    if meshed:  # cells belong to one instant, though they may repeat their corners
        return None
    values, places = columns[label], np.column_stack([columns[own] for own in axes])
    distinct = len(np.unique(places, axis=0))
    pairs = len(np.unique(np.column_stack([places, values]), axis=0))
    instants = len(np.unique(values))
    if instants > 1 and pairs >= 1.5 * distinct and instants * distinct <= 2 * pairs:
        return label
    capitals = all(parse_label(own).stem[:1].isupper() for own in axes)
    grid = np.prod([len(np.unique(axis)) for axis in places.T], dtype=float) <= 2 * distinct
    if instants == 1 or (pairs < 1.5 * distinct and (grid or not capitals)):
        return None
    raise InputError(
        f"Its column {label!r} could be a time or a temperature. Say which: "
        f'--columns "t={label}" for a time, or --columns t= for none.'
    )
