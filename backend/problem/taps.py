"""Measured pressures."""

import numpy as np

from flowmend.backend.geometry.boxes import describe
from flowmend.backend.geometry.coverage import placed_taps
from flowmend.backend.geometry.region import Region
from flowmend.backend.physics.models import Model
from flowmend.backend.plan import Plan
from flowmend.backend.problem.probes import in_range
from flowmend.backend.tables import Table, coordinates, take
from flowmend.errors import InputError
from flowmend.settings import Settings


def usable_taps(
    taps: Table | None, probes: Table, model: Model, domain: Region, settings: Settings, plan: Plan
) -> Table:
    """The pressure file's rows, and the probes' own pressures if the model knows the pressure."""
    axes, on_walls = domain.space + "t" * model.unsteady, model.pressure_name != "p"
    tables = [probes] if "p" in probes and not on_walls else []
    if taps is not None:
        if missing := [name for name in (*axes, "p") if name not in taps]:
            raise InputError(f"The pressure taps have no {' or '.join(missing)}. Add that column.")
        taps = take(taps, np.isfinite(coordinates(taps, axes + "p")).all(1))
        taps = take(taps, taps.get("valid", np.ones(len(taps["p"]))) > 0)
        points, usable = placed_taps(domain, coordinates(taps, axes), on_walls, plan.cutting)
        taps |= dict(zip(domain.space, points.T, strict=True))
        usable &= in_range(taps, domain.bounds, settings)
        if not usable.any():
            raise InputError(
                f"None of the {len(points)} pressure taps lies within the bounds "
                f"({describe(domain.bounds)}) and times. Give taps and probes in the same units."
            )
        tables.append(take(taps, usable))
    joined = {name: np.concatenate([[], *(t[name] for t in tables)]) for name in (*axes, "p")}
    return take(joined, np.isfinite(joined["p"]))
