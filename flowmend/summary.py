"""A run in a few numbers."""

from dataclasses import asdict
from typing import TYPE_CHECKING, Any

import numpy as np

from flowmend.backend.surface import Surface

if TYPE_CHECKING:
    from flowmend.run import Run


def summarise(run: "Run") -> dict[str, Any]:
    solution, problem = run.solution, run.solution.problem
    history, probes = solution.history, run.probes
    misfit = {
        name: np.sqrt(np.nanmean(probes[f"{name}_misfit"] ** 2)) for name in problem.model.measured
    }
    summary: dict[str, Any] = {
        "model": problem.model.name,
        "viscosity": None if "viscosity" in solution.undetermined else solution.viscosity,
    }
    if problem.model.unsteady:
        summary["convection"] = (
            None if "convection" in solution.undetermined else solution.convection
        )
        summary |= {"undetermined": solution.undetermined, "times": problem.time_span}
        summary["windows"] = len(problem.windows)
    summary |= {name: load.mean(0) for name, load in run.total_loads.items()}
    summary |= {
        "walls": [_wall(run, surface) for surface in run.surfaces],
        "pressure_reference": _pressure_reference(run),
        "bounds": problem.domain.bounds.ravel(),
        "plane": run.plane.axes[:2],
        "probes": {"used": len(probes["x"]), "taps": len(problem.taps["p"]), **problem.dropped},
        "misfit": misfit,
        "noise": problem.settings.noise or _estimated_noise(run, misfit),
        "residual": history["residual"][-1] if history else None,
        "device": solution.device,
        "steps": int(history["step"][-1]) if history else 0,
        "seconds": history["seconds"][-1] if history else 0,
        "stop_reason": solution.stop_reason,
        "settings": asdict(problem.settings),
    }
    return dict(_plain(summary))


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
    loads = {name: load.mean(0) for name, load in run.loads(surface).items()}
    description = {"body": wall.body, "closed": wall.closed, "length": wall.arc[-1]}
    description["layer_resolved"] = surface.resolved
    return (
        description
        | loads
        | {"moment_centre": run.moment_centre(surface)}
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


def headlines(summary: dict[str, Any]) -> dict[str, str]:
    """What the command line prints and the filter's summary table shows."""
    probes = summary["probes"]
    dropped = [
        f"{n} {reason.replace('_', ' ')}"
        for reason, n in probes.items()
        if n and reason not in ("used", "taps")
    ]
    lines = {
        "model": summary["model"],
        "probes": f"{probes['used']}" + (f" (dropped: {', '.join(dropped)})" if dropped else ""),
        "misfit": ", ".join(f"{name} {value:.2g}" for name, value in summary["misfit"].items()),
    }
    for name in ("viscosity", *(n for n in summary["settings"]["identify"] if n != "viscosity")):
        known = summary[name] is not None
        lines[name] = f"{summary[name]:.6g}" if known else "not determined by these data"
    for name in ("force", "force_N_per_m", "Cd", "Cl"):
        if None not in (values := np.ravel(summary.get(name, [None]))):
            lines[name] = ", ".join(f"{value:.4g}" for value in values)
    if not all(wall["layer_resolved"] for wall in summary["walls"]):
        lines["walls"] = "no friction or total force: the probes do not resolve the wall layer"
    lines["pressure"] = summary["pressure_reference"]
    lines["training"] = (
        f"{summary['seconds']:.0f} s on the {summary['device']}; {summary['stop_reason']}"
    )
    return lines
