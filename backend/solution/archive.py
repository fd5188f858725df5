"""A solution as plain numbers and arrays, and back.

The network's shape, the scales and the plan are stored, not derived again, so that a run gives the
same fields whatever later releases choose by default.
"""

from dataclasses import asdict
from typing import Any

import numpy as np

from flowmend.backend.calculus.flow import Flow
from flowmend.backend.calculus.kinematics import KINEMATICS
from flowmend.backend.calculus.network import Network
from flowmend.backend.geometry.regions import REGIONS
from flowmend.backend.physics.models import MODELS
from flowmend.backend.physics.models.forcing import Forcing
from flowmend.backend.plan import Plan, restored
from flowmend.backend.problem.problem import Problem
from flowmend.backend.problem.scales import Scales
from flowmend.backend.problem.screening import Screening, screen
from flowmend.backend.shapes import Scalars
from flowmend.backend.solution.assessment import Assessment, Check
from flowmend.backend.solution.solution import Solution
from flowmend.backend.tables import Table, nested
from flowmend.settings import Settings

FORMAT = 4
PLAIN = ("device", "stop_reason", "model_reason")


class _RawForcing(Forcing):
    """Format 1 took the curl from the stream function alone."""

    def curl_of_forcing(self, flow: Flow) -> Scalars:
        kept = flow.kinematics.conserves_mass
        return flow.steady_vorticity if kept else super().curl_of_forcing(flow)


STORED_MODELS = MODELS | {"raw forcing": _RawForcing()}
RENAMED = {(1, "forcing"): "raw forcing"}


def pack(solution: Solution) -> tuple[dict[str, Any], Table]:
    problem = solution.problem
    of_region, region_arrays = problem.domain.pack()
    description = {
        "format": FORMAT,
        "model": next(name for name, own in STORED_MODELS.items() if own is problem.model),
        "settings": asdict(problem.settings),
        "scales": asdict(problem.scales),
        "network": asdict(solution.network),
        "dropped": problem.dropped,
        "unused": problem.unused,
        "leaky": problem.leaky,
        "screening": solution.screening._asdict(),
        "assessment": asdict(solution.assessment),
        "kinematics": {"name": problem.kinematics.name, **asdict(problem.kinematics)},
        "region": problem.domain.name,
        **of_region,
        "check": solution.check._asdict() if solution.check else None,
        "undetermined": solution.undetermined,
        **{name: getattr(solution, name) for name in PLAIN},
        "plan": asdict(problem.plan),
    }
    groups = {
        "probes": problem.probes,
        "taps": problem.taps,
        "buried": problem.buried,
        "held_out": solution.held_out,
        "history": solution.history,
        "coefficients": solution.coefficients,
        "layers": {
            str(i): np.stack(own) for i, own in enumerate(zip(*solution.weights, strict=True))
        },
    }
    arrays = {f"{group}.{name}": a for group, table in groups.items() for name, a in table.items()}
    return description, arrays | {
        **region_arrays,
        "windows": problem.windows,
        "discounted": solution.discounted,
    }


def unpack(description: dict[str, Any], arrays: Table) -> Solution:
    def group(name: str) -> Table:
        return {key.split(".")[1]: a for key, a in arrays.items() if key.startswith(f"{name}.")}

    def frozen(name: str) -> dict[str, Any]:
        return {key: nested(value) for key, value in description[name].items()}

    description = _before_plans(description) | description
    model = RENAMED.get((description["format"], description["model"]), description["model"])
    kinematics = frozen("kinematics")
    domain, windows = REGIONS[description["region"]].unpack(description, arrays), arrays["windows"]
    if windows.ndim == 2:  # up to format 3, only their times
        windows = np.array([np.vstack([domain.bounds, own.reshape(-1, 2)]) for own in windows])
    problem = Problem(
        Settings(**description["settings"]),
        STORED_MODELS[model],
        domain,
        Scales(**frozen("scales")),
        group("probes"),
        group("taps"),
        windows,
        description["dropped"],
        tuple(description.get("unused", ())),
        group("buried"),
        description.get("leaky", False),
        KINEMATICS[kinematics.pop("name")](**kinematics),
        restored(Plan(), description["plan"]),
    )
    if description["format"] == 1:
        description, arrays = _from_format_1(description, arrays, problem)
    return Solution(
        problem,
        Network(**frozen("network")),
        [list(own) for own in zip(*group("layers").values(), strict=True)],
        group("coefficients"),
        check=Check(**description["check"]) if description["check"] else None,
        held_out=group("held_out"),
        discounted=arrays["discounted"],
        screening=Screening(**frozen("screening")),
        assessment=Assessment(**frozen("assessment")),
        history=group("history"),
        undetermined=tuple(description["undetermined"]),
        **{name: description[name] for name in PLAIN},
    )


def _before_plans(description: dict[str, Any]) -> dict[str, Any]:
    """What formats 1 and 2 took for granted. Their regimes changed at once."""
    kinematics = "plane" if "psi" in description["network"]["outputs"] else "primitive"
    regimes = {"dense_spacings": [0.12, 0.12], "turbulent_reynolds": [1000.0, 1000.0]}
    plan = {"regimes": regimes | {"laminar_models": []}, "loads": {"pressure_under_layers": False}}
    plan["check"] = {"most_corners": 1.0}
    return {
        "kinematics": {"name": kinematics},
        "region": "polygons",
        "plan": plan,
        "model_reason": "",
    }


def _from_format_1(
    description: dict[str, Any], arrays: Table, problem: Problem
) -> tuple[dict[str, Any], Table]:
    """It has no verdict and no expected errors, and one widening for all its error bars."""
    check = dict(description["check"] or {})
    weak_priors = problem.model.name == "stresses" and problem.regime.turbulent
    widening = check.pop("widening", 3.5 if weak_priors else 5.0)
    added = {
        "check": check,
        "screening": screen(problem)._asdict(),
        "assessment": {"widening": {"velocity": widening}},
    }
    return description | added, arrays | {"discounted": np.zeros(0, int)}
