"""A run in a few numbers."""

from dataclasses import asdict
from typing import Any

import numpy as np

from flowmend.backend.analysis.cross_validation import unfitted_noise
from flowmend.backend.analysis.expectation import coefficient_errors
from flowmend.backend.analysis.skin import Skin
from flowmend.backend.analysis.surface import Surface
from flowmend.backend.geometry.shell import Shell
from flowmend.backend.problem.survey import extrapolated, survey
from flowmend.backend.tables import rms, stress_sizes
from flowmend.result import Result


def summarise(run: Result) -> dict[str, Any]:
    solution, problem = run.solution, run.solution.problem
    history, probes = solution.history, run.probes
    tame = probes["wild"] == 0
    misfits = {name: probes[f"{name}_misfit"][tame] for name in problem.measured}
    misfit = {name: rms(own[np.isfinite(own)]) for name, own in misfits.items()}
    assessment, scales = solution.assessment, problem.scales
    summary: dict[str, Any] = {
        "verdict": assessment.verdict,
        "reasons": assessment.reasons,
        "expected_error": assessment.expected,
        "left_out": _not_given(run) | assessment.left_out,
        "model": problem.model.name,
        "model_reason": _model_reason(run),
        "reynolds": _reynolds(run),
        "scales": {"speed": scales.speed, "length": scales.length},
    }
    summary |= _coefficients(run) | run.loads.mean
    if problem.model.unsteady:
        summary |= {"undetermined": solution.undetermined, "times": problem.time_span}
        summary["windows"] = len(problem.windows) // problem.tiles
    if problem.volume:
        summary["tiles"] = problem.tiles
    if _sought_period(run):
        unsettled = solution.stopped or assessment.reasons
        summary["steady"] = None if unsettled else not problem.model.periodic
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
        "plane": None if problem.volume else run.plane.axes[:2],
        "axis": problem.settings.axis,
        "measured": run.plane.own_names(problem.measured),
        "probes": {
            "used": len(tame),
            "wild": (~tame).sum(),
            "taps": len(problem.taps["p"]),
            **problem.dropped,
        },
        "unused": problem.unused,
        "misfit": misfit,
        "noise": problem.settings.noise or _estimated_noise(run, misfit),
        "divergence": _divergence(run),
        "residual": history["residual"][-1] if history else None,
        "device": solution.device,
        "steps": int(history["step"][-1]) if history else 0,
        "seconds": history["seconds"][-1] if history else 0,
        "stop_reason": solution.stop_reason,
        "settings": asdict(problem.settings),
    }
    return dict(_plain(summary))


def _sought_period(run: Result) -> bool:
    return run.settings.model == "harmonic" or run.solution.problem.model.periodic


def _model_reason(run: Result) -> str:
    name, found = run.solution.problem.model.name, run.solution.model_reason
    if found and name in ("steady", "harmonic"):
        return found
    laminar = run.solution.problem.plan.regimes.turbulent_reynolds[0]
    if run.solution.problem.leaky:
        return "held-out probes show that the plane's equations hold only roughly"
    if run.settings.model != "auto":
        return "as asked" if name == run.settings.model else "no shedding was found"
    given = {
        "unsteady": "the data have times",
        "stresses": "the data have Reynolds stresses"
        if run.plane.volume
        else "the data have uu, uv and vv",
        "forcing": f"mean velocity alone, at a Reynolds number of up to {laminar:.0f}",
        "eddy": f"mean velocity alone, at a Reynolds number of over {laminar:.0f}",
        "turbulent": "a mean flow, at a Reynolds number of developed turbulence",
    }.get(name, "it was being tried")
    return "; ".join(filter(None, (given, found)))


def _reynolds(run: Result) -> float | None:
    solution = run.solution
    if "viscosity" in solution.undetermined:
        return None
    return solution.problem.scales.unit("viscosity") / solution.viscosity


def _not_given(run: Result) -> dict[str, str]:
    """What the problem cannot give, however good its probes."""
    problem, found = run.solution.problem, {}
    if "convection" in run.solution.undetermined:
        found["p"] = "it balances the convection, which these data do not determine"
    if "viscosity" in run.solution.undetermined and problem.domain.walls:
        found["friction"] = "these data do not determine the viscosity"
    if not all(surface.resolved for surface in run.loads.surfaces):
        found["friction"] = "the probes do not resolve the wall layer"
    if any(wall.motion and not wall.motion.material for wall in problem.domain.walls):
        found["friction"] = (
            "the outlines differ in their points, so the wall's own sliding is unknown"
        )
    if not all(problem.domain.holds_whole(w) for w in problem.domain.walls if w.of_body):
        found["force"] = "the bounds cut off a part of a body"
    return found


def _divergence(run: Result) -> dict[str, float]:
    found, scales = run.solution.screening, run.solution.problem.scales
    if found.divergence is None:
        return {}
    share = found.divergence / (found.vorticity or np.inf)
    return {"rms": found.divergence / scales.time, "share_of_vorticity": share}


def _coefficients(run: Result) -> dict[str, Any]:
    solution, settings, model = run.solution, run.settings, run.solution.problem.model
    names = ("viscosity", "convection")[: 1 + model.unsteady]
    found = {
        name: None if name in solution.undetermined else getattr(solution, name) for name in names
    }
    if _sought_period(run):
        found["period"] = run.period
    if run.period and settings.reference_length and settings.reference_speed:
        found["Strouhal"] = settings.reference_length / (settings.reference_speed * run.period)
    return found


def _intervals(run: Result) -> dict[str, np.ndarray]:
    """Two standard deviations either way."""
    solution, values = run.solution, run.loads.mean | _coefficients(run)
    each = [replica.loads.mean for replica in run.replicas]
    spreads = {
        name: solution.deviation("force", np.stack([own[name] for own in each])) for name in each[0]
    }
    if np.isnan(run.loads.total.get("force", 0)).any():
        spreads |= {
            name: np.hypot(spreads[name], load.std(0))
            for name, load in run.loads.on_contours.items()
        }
    for name, share in coefficient_errors(solution, solution.assessment.expected).items():
        names = (name, "Strouhal") if name == "period" else (name,)
        spreads |= {own: share * abs(values[own]) for own in names if own in values}
    return {
        name: np.stack([values[name] - 2 * spread, values[name] + 2 * spread], -1)
        for name, spread in spreads.items()
        if values[name] is not None
    }


def _check(run: Result) -> dict[str, Any]:
    problem, check = run.solution.problem, run.solution.check
    points = survey(problem, 4000)
    found = {
        "speed": problem.scales.speed,
        "extrapolated": extrapolated(problem, points).mean(),
    }
    if len(stresses := stress_sizes(problem.probes, problem.space)):
        found["stress"] = float(np.sqrt(np.mean(stresses**2)))
    return found | (check._asdict() if check else {})


def _estimated_noise(run: Result, misfit: dict[str, float]) -> float | None:
    """The network can pass through a few hundred probes, whose misfit then says nothing."""
    if not run.solution.problem.has_many_probes:
        return unfitted_noise(run.solution)
    return rms(np.array([misfit[name] for name in run.solution.problem.measured_velocity]))


def _pressure_reference(run: Result) -> str:
    problem = run.solution.problem
    point = ", ".join(f"{value:.6g}" for value in run.solution.pressure_origin)
    if problem.tapped:
        between = f"; at other times, p at ({point}) is interpolated between theirs"
        return "the measured pressures" + between * (
            problem.model.unsteady and not problem.always_tapped
        )
    return (
        f"{problem.model.pressure_name} is zero at ({point})"
        + " at all times" * problem.model.unsteady
    )


def _wall(run: Result, surface: Surface | Skin) -> dict[str, Any]:
    wall = surface.wall
    loads = {name: load.mean(0) for name, load in run.loads.on(surface).items()}
    description: dict[str, Any] = {"body": wall.body, "closed": wall.closed}
    description |= {"area": wall.area} if isinstance(wall, Shell) else {"length": wall.arc[-1]}
    description |= {"layer_resolved": surface.resolved, "slip": wall.slip, "speed": abs(wall.speed)}
    description |= {"moving": wall.motion is not None, "spin": wall.spin}
    if surface.layer:
        sizes = np.linalg.norm(surface.friction.reshape(len(wall.points), -1), axis=1)
        u_tau = float(np.median(np.sqrt(sizes)))
        y_plus = surface.layer.height * u_tau / run.solution.viscosity
        description |= {"u_tau": u_tau, "y_plus": y_plus}
        description["layer_resolved"] = y_plus <= run.solution.problem.plan.regimes.sublayer
    centre = run.loads.centre
    if centre is None and not (wall.motion or surface.domain.axis):
        centre = wall.centroid
    weakest = run.solution.problem.plan.loads.weakest_lobe
    turning = {} if isinstance(surface, Skin) or wall.motion else surface.turning_points(weakest)
    return description | loads | {"moment_centre": centre} | turning


def _plain(value: Any) -> Any:
    """As JSON can hold it, with null for NaN."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    return None if isinstance(value, float) and not np.isfinite(value) else value
