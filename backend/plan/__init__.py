"""Every tuned number, by name. They are one rule for all flows, and each run is saved with its own.

Speeds are in the speed scale and lengths in the length scale, unless a comment says otherwise.
"""

from dataclasses import dataclass, fields, replace
from typing import Any

from flowmend.backend.plan.judging import Check, Choice, Expectation, Loads, Suggestion, Verdict
from flowmend.backend.plan.posing import (
    Corners,
    Cutting,
    Layers,
    Regimes,
    Scaling,
    Screening,
    Tracks,
    Windows,
)
from flowmend.backend.plan.training import (
    Closure,
    Costs,
    Networks,
    Noise,
    Sampling,
    Schedule,
    Shedding,
    Soap,
)
from flowmend.backend.plan.tunings import Tunings


@dataclass(frozen=True)
class Plan:
    cutting: Cutting = Cutting()
    corners: Corners = Corners()
    scaling: Scaling = Scaling()
    regimes: Regimes = Regimes()
    layers: Layers = Layers()
    windows: Windows = Windows()
    tracks: Tracks = Tracks()
    screening: Screening = Screening()
    tunings: Tunings = Tunings()
    networks: Networks = Networks()
    sampling: Sampling = Sampling()
    schedule: Schedule = Schedule()
    soap: Soap = Soap()
    noise: Noise = Noise()
    costs: Costs = Costs()
    closure: Closure = Closure()
    shedding: Shedding = Shedding()
    choice: Choice = Choice()
    check: Check = Check()
    expectation: Expectation = Expectation()
    verdict: Verdict = Verdict()
    loads: Loads = Loads()
    suggestion: Suggestion = Suggestion()


def restored(plan: Any, stored: dict[str, Any]) -> Any:
    """The plan, or a part of it, with the stored numbers in place of its own."""
    names = {field.name for field in fields(plan)} & stored.keys()
    return replace(plan, **{name: _value(getattr(plan, name), stored[name]) for name in names})


def _value(own: Any, stored: Any) -> Any:
    if isinstance(stored, dict):
        return restored(own, stored)
    return tuple(_value(None, part) for part in stored) if isinstance(stored, list) else stored
