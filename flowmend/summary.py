"""A run in a few numbers."""

from dataclasses import asdict
from typing import TYPE_CHECKING, Any

import numpy as np

from flowmend.backend import identification, trust
from flowmend.backend.sampling import survey
from flowmend.backend.surface import Surface
from flowmend.backend.trainer import STOPPED

if TYPE_CHECKING:
    from flowmend.run import Run


def summarise(run: "Run") -> dict[str, Any]:
    solution, problem = run.solution, run.solution.problem
    history, probes = solution.history, run.probes
    tame = probes["wild"] == 0
    misfit = {
        name: np.sqrt(np.nanmean(probes[f"{name}_misfit"][tame] ** 2)) for name in problem.measured
    }
    summary: dict[str, Any] = {"model": problem.model.name} | _coefficients(run) | run.loads.mean
    if problem.model.unsteady:
        summary |= {"undetermined": solution.undetermined, "times": problem.time_span}
        summary["windows"] = len(problem.windows)
    if run.settings.model == "harmonic":
        summary["steady"] = None if solution.stop_reason == STOPPED else not problem.model.periodic
    if run.times is not None and run.loads.total:
        summary["fluctuations"] = {
            name: {"rms": load.std(0), "peak": np.ptp(load, axis=0) / 2}
            for name, load in run.loads.total.items()
        }
    if run.loads.on_contours:
        summary["control_volumes"] = {
            name: {"mean": load.mean(0), "lowest": load.min(0), "highest": load.max(0)}
            for name, load in run.loads.on_contours.items()
        }
    if run.replicas:
        summary["intervals"] = _intervals(run)
    summary |= {
        "check": _check(run),
        "walls": [_wall(run, surface) for surface in run.loads.surfaces],
        "pressure_reference": _pressure_reference(run),
        "bounds": problem.domain.bounds.ravel(),
        "plane": run.plane.axes[:2],
        "probes": {
            "used": len(tame),
            "wild": (~tame).sum(),
            "taps": len(problem.taps["p"]),
            **problem.dropped,
        },
        "misfit": misfit,
        "noise": problem.settings.noise or _estimated_noise(run, misfit),
        "divergence": trust.divergence(solution, probes),
        "residual": history["residual"][-1] if history else None,
        "device": solution.device,
        "steps": int(history["step"][-1]) if history else 0,
        "seconds": history["seconds"][-1] if history else 0,
        "stop_reason": solution.stop_reason,
        "settings": asdict(problem.settings),
    }
    return dict(_plain(summary))


def _coefficients(run: "Run") -> dict[str, Any]:
    solution, settings, model = run.solution, run.settings, run.solution.problem.model
    names = ("viscosity", "convection")[: 1 + model.unsteady]
    found = {
        name: None if name in solution.undetermined else getattr(solution, name) for name in names
    }
    if settings.model == "harmonic":
        found["period"] = run.period
    if run.period and settings.reference_length and settings.reference_speed:
        found["Strouhal"] = settings.reference_length / (settings.reference_speed * run.period)
    return found


def _intervals(run: "Run") -> dict[str, np.ndarray]:
    """Two standard deviations either way."""
    solution, values = run.solution, run.loads.mean | _coefficients(run)
    each = [replica.loads.mean for replica in run.replicas]
    spreads = {name: solution.deviation(np.stack([own[name] for own in each])) for name in each[0]}
    if np.isnan(run.loads.total.get("force", 0)).any():
        spreads |= {
            name: np.hypot(spreads[name], load.std(0))
            for name, load in run.loads.on_contours.items()
        }
    for name, bias in identification.possible_bias(solution).items():
        spreads[name] = np.hypot(solution.deviation(solution.coefficients[name]), bias)
    if run.period:
        share = solution.deviation(solution.coefficients["frequency"]) / solution.frequency
        spreads |= {name: share * values[name] for name in ("period", "Strouhal") if name in values}
    return {
        name: np.stack([values[name] - 2 * spread, values[name] + 2 * spread], -1)
        for name, spread in spreads.items()
        if values[name] is not None
    }


def _check(run: "Run") -> dict[str, Any]:
    problem, check = run.solution.problem, run.solution.check
    points = survey(problem, 4000)
    found = {
        "speed": problem.scales.speed,
        "extrapolated": trust.extrapolated(problem, points).mean(),
    }
    return found | (check._asdict() if check else {})


def _estimated_noise(run: "Run", misfit: dict[str, float]) -> float | None:
    """The network can pass through a few hundred probes, whose misfit then says nothing."""
    many = len(run.solution.problem.probes["x"]) >= 1000
    return float(np.hypot(misfit["u"], misfit["v"]) / np.sqrt(2)) if many else None


def _pressure_reference(run: "Run") -> str:
    problem = run.solution.problem
    if problem.tapped:
        return "the measured pressures"
    point = ", ".join(f"{value:.6g}" for value in run.solution.pressure_origin)
    return (
        f"{problem.model.pressure_name} is zero at ({point})"
        + " at all times" * problem.model.unsteady
    )


def _wall(run: "Run", surface: Surface) -> dict[str, Any]:
    wall = surface.wall
    loads = {name: load.mean(0) for name, load in run.loads.on(surface).items()}
    description = {"body": wall.body, "closed": wall.closed, "length": wall.arc[-1]}
    description |= {"layer_resolved": surface.resolved, "slip": wall.slip, "speed": abs(wall.speed)}
    return (
        description
        | loads
        | {"moment_centre": run.loads.moment_centre(surface)}
        | surface.turning_points()
    )


def _plain(value: Any) -> Any:
    """As JSON can hold it, with null for NaN."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    return None if isinstance(value, float) and not np.isfinite(value) else value
