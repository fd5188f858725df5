"""Data with one velocity component, or the speed alone: is that really all that they have?"""

import re
from collections.abc import Mapping

import numpy as np

from flowmend.converters import measures
from flowmend.converters.names import COMPONENTS, UNUSED, parse_label
from flowmend.errors import InputError
from flowmend.settings import Reading

Columns = Mapping[str, np.ndarray]
LIKE_A_COMPONENT = re.compile(
    r"(?i)[uvw](?:\w?|[\W_].*|ax\w*|rad\w*|tan\w*|theta|phi|norm\w*|perp\w*|par\w*|comp\w*)"
    r"|.*(?:velocit|(?<![a-z])vel|speed).*|axial|radial|transverse|(?:stream|span|cross)wise"
)
DERIVED = re.compile(
    r"(?i)rms|std|dev|err|var|uncert|sigma|min|max|fluc|prime|skew|kurt|flat|tau|plus|ref|inf"
    r"|bulk|friction|sound|count|['+*^]"
)
FAR_BELOW_ZERO = 0.3  # of the highest speed; noise may take a speed a little below


def speed_adds(speed: np.ndarray, components: list[np.ndarray]) -> bool:
    """Beside two components, a speed says nothing new, and may be another one: the mean of |V|."""
    measured = np.isfinite(components).sum(0) if components else 0
    return len(components) < 2 or bool((np.nan_to_num(speed) * (measured == 0)).any())


def for_training(table: Columns, reading: Reading) -> dict[str, np.ndarray]:
    """The table without a needless speed. One that may hide a component is refused."""
    found = dict(table)
    components = [table[name] for name in COMPONENTS if name in table]
    if "speed" in table and not speed_adds(table["speed"], components):
        found[f"{UNUSED}speed"] = found.pop("speed")
    speed = np.nan_to_num(found.get("speed", 0))
    if speed.min() < -FAR_BELOW_ZERO * speed.max():
        raise InputError(
            f"The speed goes down to {speed.min():.3g}, so it has a direction. "
            "If it is a component, say which (--columns u=NAME or v=NAME)."
        )
    settled = re.search(r"(?i)(?:^|,)\s*(?:[uvw]\s*=\s*(?:,|$)|speed\s*=)", reading.columns or "")
    if len(components) < 2 and not settled and (components or not reading.velocity):
        _require_no_other(found)
    return found


def _require_no_other(table: Columns) -> None:
    known = [name for name in (*COMPONENTS, "speed") if name in table]
    suspects = [k for k, column in table.items() if k not in known and _is_suspect(k, column)]
    if not suspects:
        return
    label, missing = suspects[0].removeprefix(UNUSED), "v" if "u" in table else "u"
    if not known:
        raise InputError(
            f"The column {label!r} could be a velocity component or the speed. Say which: "
            f'--columns "u={label}", "v={label}" or "speed={label}"; or name both components '
            "(--velocity U,V)."
        )
    raise InputError(
        f"The data have {' and '.join(known)} alone, but {label!r} looks like another velocity. "
        f'Name it (--columns "{missing}={label}"), or leave it out (--columns {missing}=).'
    )


def _is_suspect(label: str, column: np.ndarray) -> bool:
    said = parse_label(label.removeprefix(UNUSED))
    values = column[np.isfinite(column)]
    if not len(values) or not np.ptp(values) or DERIVED.search(said.stem):
        return False
    if said.name:
        return said.name in tuple(COMPONENTS)
    if said.unit and not said.unit.startswith("/"):
        moves = measures.looks_like(said.unit, measures.SPEED)
        if moves != measures.looks_like(said.unit):  # a unit of something else
            return False
        if moves and not measures.looks_like(said.unit, measures.LENGTH):
            return True
    return bool(LIKE_A_COMPONENT.fullmatch(said.stem))
