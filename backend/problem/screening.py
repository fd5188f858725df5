"""What the probes say of themselves before any training: outliers, noise, and lost mass."""

from typing import NamedTuple

import numpy as np

from flowmend.backend.plan import posing
from flowmend.backend.problem import kriging
from flowmend.backend.problem.problem import Problem
from flowmend.backend.problem.roundness import about, refuse_round_duct, refuse_round_flow, turned
from flowmend.backend.shapes import Points
from flowmend.backend.tables import rms, velocities

SLIPS = {
    "v changes sign": [[1, 0], [0, -1]],
    "u and v are swapped": [[0, 1], [1, 0]],
    "u and v are swapped and one changes sign": [[0, -1], [1, 0]],
}
VOLUME_SLIPS = {
    **{f"{'uvw'[i]} changes sign": np.diag(1 - 2 * np.eye(3)[i]) for i in range(3)},
    "u and v are swapped": np.eye(3)[[1, 0, 2]],
    "u and w are swapped": np.eye(3)[[2, 1, 0]],
    "v and w are swapped": np.eye(3)[[0, 2, 1]],
}


class Screening(NamedTuple):
    """In scaled units."""

    suspects: tuple[int, ...] = ()  # rows that their neighbours contradict
    noise: float | None = None  # at most: what the probes do not resolve counts too
    divergence: float | None = None  # this and the next are root mean squares
    vorticity: float | None = None
    leak: float = 0.0  # the divergence over the velocity's gradients
    slip: str = ""  # what would make the probes conserve mass, if they do not


def screen(problem: Problem, refusing: bool = False) -> Screening:
    """With `refusing`, a round flow that is given as a plane one is an error."""
    points, plan = problem.scaled_probes, problem.plan.screening
    velocity = velocities(problem.probes, problem.space) / problem.scales.speed
    rows = np.flatnonzero(np.isfinite(velocity).all(1) & ~problem.absurd)
    if len(rows) < plan.fewest:
        return Screening()
    rows = np.random.default_rng(0).permutation(rows)
    if problem.model.unsteady:  # the more nearly at one instant, the more they show
        lag = abs(points[rows, -1] - np.quantile(points[rows, -1], 0.5, method="lower"))
        rows = rows[np.argsort(lag, kind="stable")]
    few = len(rows) <= plan.few
    rows = rows[: plan.few if few else plan.fitted]

    slips = VOLUME_SLIPS if problem.volume else SLIPS
    axis, versions = problem.domain.axis, [velocity, *(velocity @ m for m in slips.values())]
    if axis:
        points = about(points, np.array(axis.direction))
        versions = [turned(own, np.array(axis.direction)) for own in versions]
        velocity = versions[0]

    def fitted(rows: np.ndarray) -> list[dict[float, kriging.Process]]:
        some = rows[: plan.fitted]
        return kriging.fit(
            points[some], [own[some] for own in versions], plan, "round" if axis else ""
        )

    fits = fitted(rows)
    odd = _contradicted(max(fits[0].values()), points[rows], velocity[rows], plan)
    suspects, rows = rows[odd], np.delete(rows, odd)[: plan.fitted]
    given, *mended = fitted(rows) if odd else fits
    best = max(given.values())
    plane = not (axis or problem.volume)
    if refusing and plane and best.evidence > given[0].evidence + plan.roundness:
        refuse_round_flow(problem, points[rows], velocity[rows], best)
    if refusing and plane:
        refuse_round_duct(problem, points[rows], velocity[rows])
    if best.evidence < given[0].evidence + plan.decisive:
        best = given[0]
    divergence, vorticity = map(rms, best.slopes(points[rows], velocity[rows]))
    gains = {
        slip: max(p.evidence for leak, p in own.items() if leak < best.leak) - best.evidence
        for slip, own in zip(slips, mended, strict=True)
        if best.leak
    }
    slip = max(gains, key=gains.__getitem__, default="")
    leak = divergence / max(vorticity, float(np.sqrt(velocity[rows].var(0).sum())), 1e-30)
    return Screening(
        tuple(suspects.tolist()) * few,
        float(np.sqrt(best.noise * best.variance)),
        divergence,
        vorticity,
        leak,
        slip if gains.get(slip, 0) > plan.decisive and leak > plan.least_leak else "",
    )


def _contradicted(
    process: kriging.Process, points: Points, velocity: np.ndarray, plan: posing.Screening
) -> list[int]:
    """One by one, since a wild probe also spoils what is predicted for its neighbours."""
    precision, count, space = process.precision(points), len(points), process.space
    values, every = kriging.centred(velocity, process.symmetry), np.arange(count)
    found: list[int] = []
    while len(found) < max(2, int(plan.most_suspects * count)):
        pulls = (precision @ values).reshape(count, space)
        variances = np.linalg.pinv(precision.reshape(count, space, count, space)[every, :, every])
        misses = np.einsum("nij,nj->ni", variances, pulls)  # each probe less the others' prediction
        surprises = (misses * pulls).sum(1) * (np.linalg.norm(misses, axis=1) > plan.least_miss)
        surprises[found] = 0
        if surprises[worst := int(surprises.argmax())] < plan.surprise**2:
            break
        found.append(worst)
        own = precision[:, space * worst : space * (worst + 1)]
        precision = precision - own @ variances[worst] @ own.T
    return found
