"""Whether a solution is to be believed, and which of its quantities are determined."""

from collections.abc import Iterator

from flowmend.backend.analysis.evidence import Evidence
from flowmend.backend.analysis.expectation import Error, coefficient_errors, expected_errors
from flowmend.backend.problem.problem import Problem
from flowmend.backend.solution.assessment import Assessment
from flowmend.backend.solution.solution import Solution

KINDS = {"wall_p": "p", "lift": "force"}  # what stands in where the whole is not given


def assess(solution: Solution, failure: str | None = None) -> Assessment:
    """`failure` is a reason against the solution that its training has found."""
    evidence = Evidence(solution)
    errors = expected_errors(evidence)
    reasons = [*_among_probes(evidence), *filter(None, [failure])]
    tests = _against_probes, _against_walls, _against_physics
    if contradictions := [reason for test in tests for reason in test(evidence)]:
        reasons += contradictions if reasons else [*contradictions, _likely_cause(solution)]
    reasons = reasons or [*_too_poor(solution, errors)]
    left_out = {} if reasons else _undetermined(errors, solution.problem)
    expected = {
        name: error.percent
        for name, error in errors.items()
        if name == "velocity" or not (reasons or KINDS.get(name, name) in left_out)
    }
    widening = {
        KINDS.get(n, n): own.expected / own.spread for n, own in errors.items() if own.spread
    }
    coefficients = {} if reasons else coefficient_errors(solution, expected)
    expected |= {name: 100 * error for name, error in coefficients.items()}
    return Assessment(expected, widening, tuple(reasons), left_out)


def _among_probes(evidence: Evidence) -> Iterator[str]:
    limits = evidence.problem.plan.verdict
    screening = evidence.solution.screening
    if screening.slip:
        yield (
            f"The probes do not conserve mass, but they do once {screening.slip}. Check the "
            "columns, and whether y was turned over without v or the reverse."
        )
    elif screening.leak > limits.most_leak and evidence.problem.volume:
        yield (
            f"The probes do not conserve mass: their divergence is {screening.leak:.0%} of their "
            "gradients. Check that w was measured, and that the three axes and the three "
            "components each have one unit."
        )
    elif screening.leak > limits.most_leak:
        round_ = evidence.problem.domain.axis
        where, kind = ("about the axis", "round") if round_ else ("in their plane", "plane")
        yield (
            f"The probes do not conserve mass {where}: their divergence is {screening.leak:.0%} of "
            f"their gradients. The flow is probably not {kind}, or x and y or u and v have "
            "different units."
        )


def _against_probes(evidence: Evidence) -> Iterator[str]:
    limits = evidence.problem.plan.verdict
    problem, check, misses = evidence.problem, evidence.solution.check, evidence.probes.of_velocity
    fitted, unseen = (
        misses.fitted / evidence.probes.variation,
        misses.unseen / evidence.probes.variation,
    )
    if fitted > limits.most_misfit:
        yield (
            "No flow that obeys the equations was found to fit the probes: beyond their noise, "
            f"they are missed by {fitted:.0%} of the velocity's variation."
        )
    elif check and check.error > check.spline_error and unseen > limits.most_unseen:
        yield (
            f"The equations mislead: held-out probes are missed by {unseen:.0%} of the "
            "velocity's variation, which is worse than a spline does without them."
        )
    if evidence.probes.wild_share > limits.most_wild:
        yield f"The flow that was found ignores {evidence.probes.wild_share:.0%} of the probes."
    if (share := evidence.tap_misfit / (problem.scales.speed**2 / 2)) > limits.most_tap_misfit:
        yield (
            f"The measured pressures contradict the velocities by {share:.0%} of the dynamic "
            "pressure. Check their unit (--pressure-unit) and their sign."
        )


def _against_walls(evidence: Evidence) -> Iterator[str]:
    limits = evidence.problem.plan.verdict
    scales = evidence.problem.scales
    if (share := evidence.wall_slip / scales.speed) > limits.most_slip:
        yield f"The probes make the flow slip along the walls, at {share:.0%} of its speed."
    if (share := evidence.wall_flux / scales.speed) > limits.most_flux:
        yield f"The probes make the flow pass through the walls, at {share:.0%} of its speed."


def _against_physics(evidence: Evidence) -> Iterator[str]:
    """A free closure can absorb any slip, but not within reason."""
    limits = evidence.problem.plan.verdict
    problem, regime, balance = evidence.problem, evidence.problem.regime, evidence.balance
    # Only between walls does a prior keep the forcing small everywhere.
    creeping = problem.reynolds < limits.steady_reynolds and regime.walls and not regime.bodies
    if (share := evidence.residual / balance) > limits.most_residual:
        yield f"To fit the probes, the flow misses its equations by {share:.0%} of their terms."
    elif creeping and evidence.forcing() > limits.most_creeping_forcing * balance:
        yield "To fit the probes, the flow would have to fluctuate, but it is too viscous to."
    elif not regime.turbulent and evidence.forcing(ahead=True) > limits.most_forcing * balance:
        yield "To fit the probes, the flow would have to fluctuate strongly ahead of the body."


def _likely_cause(solution: Solution) -> str:
    problem = solution.problem
    causes = "The training was stopped early. " * solution.stopped
    if count := _moving_inside(problem):
        causes += (
            f"{count} of the probes that move lie inside a wall's outline, "
            "so it may be in the wrong place or too large. "
        )
    suspects = [f"the viscosity (it gives a Reynolds number of {problem.reynolds:.3g})"]
    suspects *= bool(problem.reynolds)
    suspects += ["the walls' places and speeds"] * bool(problem.domain.walls)
    suspects += [
        "that each point of a moving outline stays on its bit of the body"
    ] * problem.domain.moves
    if not problem.volume:
        suspects += ["the axis" if problem.domain.axis else "whether the flow is round (--axis)"]
    suspects += ["the unit of the times"] * problem.model.unsteady
    suspects += ["whether a force such as buoyancy acts"]
    if problem.settings.steps or problem.settings.effort == "quick" or solution.stopped:
        suspects += ["whether a longer training helps"]
    return f"{causes}Check {', '.join(suspects[:-1])}{' and ' * (len(suspects) > 1)}{suspects[-1]}."


def _moving_inside(problem: Problem) -> int:
    if not problem.buried:
        return 0
    least = problem.plan.verdict.moving * problem.scales.speed
    return int((problem.speeds(problem.buried) > least).sum())


def _too_poor(solution: Solution, errors: dict[str, Error]) -> Iterator[str]:
    limits = solution.problem.plan.verdict
    if (share := errors["velocity"].share) > limits.most_velocity_error:
        yield f"The velocity is too poorly determined: it may be {share:.0%} off."
        yield f"Add probes (flowmend suggest says where). {_likely_cause(solution)}"
    elif (
        solution.problem.model.unsteady and "p" in errors and errors["p"].share > limits.most_error
    ):
        # Here the equations are all that there is between the probes.
        yield (
            f"The data hardly fix the acceleration, so the pressure may be {errors['p'].share:.0%} "
            "off. Give a longer record, more samples or less noise, or train for longer."
        )


def _undetermined(errors: dict[str, Error], problem: Problem) -> dict[str, str]:
    most = problem.plan.verdict.most_error
    found = {
        KINDS.get(name, name): f"these data leave it {error.share:.0%} uncertain"
        for name, error in errors.items()
        if error.share > most and name != "w"
    }
    # Round a turbulent layer, control volumes give the force without the friction.
    needed = found.keys() - {"friction"} if problem.layered else found.keys()
    if needed - {"p"} and "lift" in errors or needed and "force" in errors:
        found.setdefault("force", "it rests on a pressure or friction that is undetermined")
    return found
