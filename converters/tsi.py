"""TSI Insight (.vec, .v3d), and the look-alike that OpenPIV's MATLAB version writes."""

import re
from typing import Any

import numpy as np

from flowmend.converters import piv
from flowmend.converters.labelled import Labelled
from flowmend.converters.tecplot import Zone

SENTINEL = 9e9


def recognises(zone: Zone) -> bool:
    return any(label.strip().lower() == "chc" for label in zone.columns)


def read(zone: Zone) -> Labelled:
    columns = {label: np.where(abs(c) > SENTINEL, np.nan, c) for label, c in zone.columns.items()}
    choice = np.asarray(piv.pop(columns, "chc"))
    stated: dict[str, Any] = {}
    for name, key in (
        ("pulse_separation", "MicrosecondsPerDeltaT"),
        ("pixel_scale", "MicrometersPerPixelX"),
    ):
        if (found := re.search(rf'{key}\s*=\s*"([\d.]+)"', zone.header)) and float(found[1]) > 0:
            stated[name] = 1e-6 * float(found[1])
    return piv.vectors("tsi", columns, choice > 0, **stated)
