"""The model that the settings ask for, or that the data suggest, if the data can serve it."""

import numpy as np

from flowmend.backend.physics.models import MODELS, Model
from flowmend.backend.problem.layers import wall_groups
from flowmend.backend.problem.problem import Problem
from flowmend.backend.tables import Table, stress_names
from flowmend.errors import InputError
from flowmend.settings import Settings


def asked_model(probes: Table, space: str, settings: Settings) -> Model:
    """By name or else by the columns, whether or not the data can serve it."""
    if settings.model != "auto":
        return MODELS[settings.model]
    if _is_timed(probes):
        return MODELS["unsteady"]
    return MODELS["stresses" if _has(probes, *stress_names(space)) else "forcing"]


def _has(probes: Table, *names: str) -> bool:
    return all(name in probes and np.isfinite(probes[name]).any() for name in names)


def _is_timed(probes: Table) -> bool:
    return _has(probes, "t") and bool(np.nanmax(probes["t"]) > np.nanmin(probes["t"]))


def model_for(probes: Table, space: str, settings: Settings) -> Model:
    model, timed = asked_model(probes, space, settings), _is_timed(probes)
    name = model.name
    if model.unsteady and not timed:
        raise InputError(
            "The unsteady model needs samples at several stated times. Add a column t, or give "
            "snapshots that state their time."
        )
    if timed and not model.unsteady:
        raise InputError(
            f"The data vary in time, but the {name} model is for a mean flow. "
            "Average them first, or use the unsteady model."
        )
    if name == "stresses" and not _has(probes, *stress_names(space)):
        *others, last = dict.fromkeys(stress_names(space))
        raise InputError(
            f"The stresses model needs measured {', '.join(others)} and {last}: without them, "
            "pressure cannot be told from stress. Add them, or use the forcing model."
        )
    if settings.identify and not model.unsteady:
        raise InputError(
            f"The {name} model cannot identify {' or '.join(settings.identify)}: in a mean flow, "
            "fluctuations may stand in for any term. Identification needs data with times."
        )
    if settings.viscosity is None and "viscosity" not in settings.identify:
        remedy = ", or identify it from the data (--identify viscosity)" * model.unsteady
        raise InputError(
            "No viscosity is given. State the kinematic viscosity "
            f"(--viscosity): in m2/s if the data have units, or 1/Re if they are "
            f"dimensionless{remedy}."
        )
    if settings.frequency and not model.periodic:
        raise InputError(
            f"A frequency is given, but the {name} model has none. Use the harmonic model."
        )
    if (model.periodic or model.layered) and settings.recipe != "flowmend":
        raise InputError(f"The papers' recipes have no {name} model. Use the flowmend recipe.")
    if len(space) > 2 and (model.periodic or settings.axis or settings.recipe != "flowmend"):
        raise InputError(
            "The data fill a volume, but the harmonic model, an axis and the papers' recipes are "
            "for data in a plane. Leave them out, or slice the data."
        )
    if settings.closure != Settings().closure and settings.model not in ("auto", "turbulent"):
        raise InputError(f"A closure is given, but the {name} model has none. Leave it out.")
    if settings.axis and (model.periodic or settings.recipe != "flowmend"):
        raise InputError(
            "The harmonic model and the papers' recipes are for plane flows. With an axis, leave "
            "the model and the recipe to Flowmend."
        )
    if settings.time_range and not model.unsteady:
        raise InputError("A time range is given, but the data have no times. Leave it out.")
    return model


def for_turbulence(problem: Problem) -> Model:
    """The problem's model or, if none was named, the one that its Reynolds number calls for."""
    settings, model, plan = problem.settings, problem.model, problem.plan
    free = settings.model == "auto" and not model.unsteady and problem.regime.turbulent
    if not (free or model.layered):
        return model
    walls = 0 if problem.volume else len(wall_groups(problem))
    if model.layered and walls > plan.layers.most:
        raise InputError(
            f"The turbulent model follows the layers on up to {plan.layers.most} separate walls, "
            f"and there are {walls}. Choose smaller bounds, or the eddy model."
        )
    developed = problem.regime.turbulent >= plan.regimes.developed
    if developed and walls <= plan.layers.most and settings.recipe == "flowmend":
        return MODELS["turbulent"]
    return MODELS["eddy"] if model.name == "forcing" else model
