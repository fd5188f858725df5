"""How wrong each result may be. Each error is a sum in quadrature of independent evidence."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np

from flowmend.backend.analysis import identification
from flowmend.backend.analysis.agreement import Misses
from flowmend.backend.analysis.control_volume import balances
from flowmend.backend.analysis.evidence import Evidence
from flowmend.backend.analysis.fields import Fields
from flowmend.backend.analysis.skin import Skin
from flowmend.backend.analysis.surface import Surface
from flowmend.backend.geometry.wall import leftward
from flowmend.backend.problem.survey import regularity
from flowmend.backend.solution.solution import Solution
from flowmend.backend.tables import rms, stress_names


class Error(NamedTuple):
    """Root mean squares, in the quantity's unit."""

    expected: float
    size: float  # of the quantity
    spread: float  # of the replicas
    usual: float  # a size that it has in most flows of this speed and length

    @property
    def percent(self) -> float:
        return 100 * self.expected / (self.size or self.usual)

    @property
    def share(self) -> float:
        """A force that all but vanishes is still well known if its error is small too."""
        return self.expected / max(self.size, self.usual)


def expected_errors(evidence: Evidence) -> dict[str, Error]:
    """For each quantity that the solution gives."""
    errors = {"velocity": _of_velocity(evidence)}
    if "p" in evidence.replicas:
        errors["p"] = _of_pressure(evidence, errors["velocity"])
    if "w" in evidence.replicas and "z" not in evidence.problem.kinematics.moving:
        errors["w"] = _of_stereo(evidence)
    errors |= _on_walls(evidence, errors)
    return errors | dict(_of_force(evidence, errors))


def coefficient_errors(solution: Solution, expected: dict[str, float]) -> dict[str, float]:
    """Relative ones, of those that were trained. `expected` has the fields', in percent."""
    errors = _of_identified(solution)
    if solution.frequency:
        problem, frequencies = solution.problem, solution.coefficients["frequency"]
        # The replicas share a false wave, which shifts the period as it does the pressure.
        shared = problem.plan.expectation.period_from_pressure * expected.get("p", 0) / 100
        errors["period"] = np.hypot(
            solution.deviation("period", frequencies) / solution.frequency,
            0 if problem.settings.frequency else shared,
        )
    return {name: float(error) for name, error in errors.items()}


def _of_identified(solution: Solution) -> dict[str, float]:
    return {
        name: np.hypot(solution.deviation(name, solution.coefficients[name]), bias)
        / abs(getattr(solution, name))
        for name, bias in identification.possible_bias(solution).items()
        if name not in solution.undetermined
    }


def _error(each: np.ndarray, widening: float, usual: float, *others: float) -> Error:
    """`each` has a row per replica, and the points along its last axis."""
    count, points = len(each), each.shape[-1]
    spread, size = (
        float(np.linalg.norm(own) / np.sqrt(points)) for own in (each.std(0), each.mean(0))
    )
    unbiased = spread * np.sqrt(count / max(count - 1, 1))
    return Error(float(np.linalg.norm([widening * unbiased, *others])), size, spread, usual)


def _from_probes(evidence: Evidence, misses: Misses) -> float:
    plan, count = evidence.problem.plan.expectation, len(evidence.problem.probes["x"])
    passed_on = misses.noise * np.sqrt(plan.freedoms / (plan.freedoms + count))
    unseen = plan.unseen_in_volume if evidence.problem.volume else plan.unseen
    between = max(unseen * evidence.probes.reach(evidence.points) * misses.unseen, misses.fitted)
    return float(np.hypot(passed_on, between))


def _of_velocity(evidence: Evidence) -> Error:
    problem, solution = evidence.problem, evidence.solution
    others = [_from_probes(evidence, evidence.probes.of_velocity), _unmeasured(evidence)]
    if not solution.check:  # nothing shows that the equations bridge the gaps between the probes
        gap = min(problem.spacing / problem.scales.length, 1)
        others.append(evidence.probes.variation * gap**2 / 2)
    return _error(evidence.velocity, problem.tuning.least_widening, problem.scales.speed, *others)


def _unmeasured(evidence: Evidence) -> float:
    """If the probes see one direction only, a uniform flow across it fits them and continuity.

    A wall or an axis rules that out where it reaches, and closed equations nearly do.
    """
    problem, plan = evidence.problem, evidence.problem.plan.expectation
    seen = np.array([name in problem.measured for name in "uvw"[: len(problem.space)]], float)
    if seen.all() or problem.domain.axis:
        return 0.0
    least = plan.unmeasured * problem.scales.speed
    share = 1 if problem.model.pressure_name != "p" else plan.unmeasured_if_closed
    if problem.volume:  # whole vortices can turn unseen
        unseen = np.linalg.norm(evidence.velocity.mean(0)[seen == 0], axis=0)
        return share * rms(np.hypot(unseen, max(least, evidence.probes.variation / 2)))
    along = seen if seen.any() else problem.scales.heading
    stations, free = evidence.points[:, :2] @ along, np.ones(len(evidence.points), bool)
    for ends in (wall.points @ along for wall in problem.domain.walls):
        free &= (stations < ends.min()) | (stations > ends.max())
    across = leftward(along) @ evidence.velocity.mean(0)[:2]
    strip = ((stations - stations.min()) // (problem.scales.length / 2)).astype(int)
    uniform = (np.bincount(strip, across) / np.maximum(np.bincount(strip), 1))[strip]
    return share * rms(np.hypot(uniform, least) * free)


def _of_stereo(evidence: Evidence) -> Error:
    problem, misses = evidence.problem, evidence.probes.of_stereo
    widening, usual = problem.plan.expectation.stereo_widening, problem.plan.check.least_variation
    each = evidence.replicas["w"]
    return _error(each, widening, usual * problem.scales.speed, _from_probes(evidence, misses))


def _of_pressure(evidence: Evidence, velocity: Error) -> Error:
    problem, scales = evidence.problem, evidence.problem.scales
    plan = problem.plan.expectation
    # By Bernoulli's law; but a parallel flow's pressure does not follow its velocity.
    variation, size = evidence.probes.variation, rms(evidence.replicas["p"])
    per_velocity = min(plan.pressure_from_velocity * variation, size / variation)
    of_stresses = plan.pressure_from_layers if problem.layered else plan.pressure_from_stresses
    of_closure = plan.pressure_from_modes if problem.model.periodic else plan.pressure_from_closure
    return _error(
        evidence.replicas["p"],
        plan.pressure_widening * problem.tuning.least_widening,
        plan.usual_pressure * scales.speed**2,
        plan.pressure_from_residual * evidence.residual * scales.length,  # it may be a gradient
        per_velocity * velocity.expected,
        of_stresses * _from_probes(evidence, evidence.probes.of_stresses),
        of_closure * _modelled_stress(evidence),
        _from_acceleration(evidence),
        evidence.tap_misfit * (len(problem.taps["p"]) < plan.freedoms),
    )


def _modelled_stress(evidence: Evidence) -> float:
    """The size of the stresses that the pressure rests on, if no probe has measured them."""
    problem = evidence.problem
    modelled = problem.model.layered or problem.model.periodic
    names = {*stress_names(problem.space)} - {*problem.measured} if modelled else ()
    return float(np.linalg.norm([rms(evidence.replicas[name]) for name in names]))


def _from_acceleration(evidence: Evidence) -> float:
    """An acceleration with no vorticity shows only in the data, and its pressure spans the flow."""
    problem = evidence.problem
    if not problem.model.unsteady:
        return 0.0
    times = problem.probes["t"]
    stretches = max(np.ptp(times) / problem.scales.time, 1)  # each has its own acceleration
    error = (
        evidence.probes.of_velocity.noise
        / np.sqrt(len(times) / stretches)
        / (times.std() / stretches)
    )
    return float(error * np.sqrt(evidence.points[:, :-1].var(0).sum()) / 2)


def _on_walls(evidence: Evidence, errors: dict[str, Error]) -> dict[str, Error]:
    problem, scales = evidence.problem, evidence.problem.scales
    plan = problem.plan.expectation
    widening, found = problem.tuning.least_widening, {}
    friction = _along_walls(evidence, "friction")
    if friction.any() and any(own.layer for own in evidence.surfaces[0]):
        doubts = [own.layer.doubt for own in evidence.surfaces[0] if own.layer]
        found["friction"] = _error(
            friction,
            plan.layer_widening,
            plan.usual_layer_friction * scales.speed**2,
            rms(np.concatenate(doubts)),
            2 * errors["velocity"].share * rms(friction.mean(0)),  # it goes with the speed's square
        )
    elif friction.any():
        size = rms(friction.mean(0))
        shares = (
            plan.friction_at_corners * _share_at_corners(evidence),
            plan.friction_at_bends * _curvature(evidence) * scales.length,
            errors["velocity"].share,
            plan.friction_on_triangles * problem.volume,
            plan.friction_without_grip * (1 - problem.grips[problem.grips > 0].min()),
            plan.friction_from_slip * evidence.wall_slip / scales.speed,
            _of_identified(evidence.solution).get("viscosity", 0),
        )
        usual = plan.usual_friction * evidence.solution.viscosity / scales.time
        found["friction"] = _error(
            friction, plan.friction_widening * widening, usual, *(size * s for s in shares)
        )
    pressure = _along_walls(evidence, "pressure")
    if pressure.any() and "p" not in errors and not problem.grips.any():
        # Under a turbulent layer it is the model's own, in which the normal stress hides.
        found["wall_p"] = _error(
            pressure,
            plan.pressure_widening * widening,
            plan.usual_pressure * scales.speed**2,
            plan.hidden_pressure * rms(pressure.mean(0)),
            plan.pressure_from_velocity * evidence.probes.variation * errors["velocity"].expected,
            evidence.tap_misfit,
        )
    elif pressure.any() and "p" not in errors and "friction" in found:
        # It integrates a derivative of the friction, whose large errors are local and cancel.
        share = found["friction"].share
        inherited = min(share, np.sqrt(plan.local_friction_error * share)) * rms(pressure.mean(0))
        found["wall_p"] = _error(
            pressure,
            plan.wall_pressure_widening * widening,
            plan.usual_pressure * scales.speed**2,
            inherited,
            evidence.tap_misfit,
            plan.wall_pressure_from_imbalance * evidence.wall_imbalance,
        )
    return found


def _share_at_corners(evidence: Evidence) -> float:
    """There the equations fade out, and all replicas are rough alike."""
    return _by_friction(evidence, lambda wall: regularity(evidence.problem, wall.points) < 1)


def _curvature(evidence: Evidence) -> float:
    """Round a tight bend, all replicas smooth the friction's peak alike."""
    problem = evidence.problem
    if problem.volume:
        return 0.0
    reach = problem.plan.expectation.bend_reach * problem.scales.length
    return _by_friction(
        evidence, lambda wall: wall.curvatures(reach) * (regularity(problem, wall.points) == 1)
    )


def _by_friction(evidence: Evidence, values: Callable[[Any], np.ndarray]) -> float:
    """The root mean square of values on each wall, weighted by the friction's square."""
    squares = np.zeros(2)
    for surface in evidence.surfaces[0]:
        each = np.nan_to_num(surface.friction**2).mean(0).reshape(len(surface.wall.points), -1)
        weights = each.sum(1) * surface.wall.shares
        squares += weights @ values(surface.wall) ** 2, weights.sum()
    return float(np.sqrt(squares[0] / squares[1]))


def _along_walls(evidence: Evidence, name: str) -> np.ndarray:
    """A row per replica, evenly spaced, where it is known and not singular."""

    def values(surface: Surface | Skin) -> np.ndarray:
        problem, wall = evidence.problem, surface.wall
        places, rows = surface.evenly(name, problem.plan.loads.spacing * problem.scales.length)
        rows = rows[:, regularity(problem, places) == 1]
        if name == "pressure" and rows.size:
            rows -= rows.mean(1, keepdims=True)
        return np.asarray(rows[np.isfinite(rows)] * (not wall.slip))

    return np.array([np.concatenate([[], *map(values, own)]) for own in evidence.surfaces])


def _of_force(evidence: Evidence, errors: dict[str, Error]) -> Iterator[tuple[str, Error]]:
    """Of the mean force or, where the walls are hidden, of what the control volumes give."""
    problem, scales = evidence.problem, evidence.problem.scales
    plan = problem.plan.expectation
    bodies = [wall for wall in problem.domain.walls if wall.of_body]
    if not bodies or not all(map(problem.domain.holds_whole, bodies)):
        return
    perimeter = sum(map(problem.domain.wetted, bodies))
    usual, widening = (
        plan.usual_pressure * scales.speed**2 * perimeter,
        problem.tuning.least_widening,
    )
    each = np.array(
        [
            sum(s.loads()["force"].mean(0) for s in own if s.wall.of_body)
            for own in evidence.surfaces
        ]
    )
    rough = "friction" in errors and errors["friction"].share > problem.plan.verdict.most_error
    if np.isfinite(each).all() and not (rough and problem.layered):
        shares = dict.fromkeys(("friction", "wall_p"), plan.force_from_walls)
        shares["p"] = plan.force_from_pressure
        parts = (
            share * perimeter * errors[n].expected for n, share in shares.items() if n in errors
        )
        yield "force", _error(each[..., None], plan.force_widening * widening, usual, *parts)
        return
    contours = [balances(Fields(replica)) for replica in evidence.solution.replicas]
    name = "force" if "force" in contours[0] else "lift"
    each = np.array([own.get(name, [np.nan]) for own in contours])
    if np.isfinite(each).all():
        between = float(np.linalg.norm(each.mean(0).std(0)))
        circulation = plan.force_from_circulation * perimeter * errors["velocity"].expected
        others = plan.force_from_contours * between, scales.speed * circulation
        yield (
            name,
            _error(each.mean(1)[..., None], plan.contour_widening * widening, usual, *others),
        )
