"""What the probes say of themselves before any training: outliers, noise, and lost mass."""

from typing import NamedTuple

import numpy as np

from flowmend.backend.problem import kriging
from flowmend.backend.problem.problem import Problem
from flowmend.backend.problem.scales import rms, velocities

FITTED = 150  # probes to which the process is fitted
FEW = 600  # up to this many, the network could pass through a wild one, so all are screened
FEWEST = 12
SURPRISE = 4.0  # deviations
LEAST_MISS = 0.6  # of the speed
DECISIVE = 8.0  # a gain in the logarithm of the likelihood
LEAST_LEAK = 0.05  # that a slip would explain
SLIPS = {
    "v changes sign": [[1, 0], [0, -1]],
    "u and v are swapped": [[0, 1], [1, 0]],
    "u and v are swapped and one changes sign": [[0, -1], [1, 0]],
}


class Screening(NamedTuple):
    """In scaled units."""

    suspects: tuple[int, ...] = ()  # rows that their neighbours contradict
    noise: float | None = None  # at most: what the probes do not resolve counts too
    divergence: float | None = None  # this and the next are root mean squares
    vorticity: float | None = None
    leak: float = 0.0  # the divergence over the velocity's gradients
    slip: str = ""  # what would make the probes conserve mass, if they do not


def screen(problem: Problem) -> Screening:
    points = problem.scaled_probes
    velocity = velocities(problem.probes, problem.space) / problem.scales.speed
    rows = np.flatnonzero(np.isfinite(velocity).all(1) & ~problem.absurd)
    if len(rows) < FEWEST:
        return Screening()
    rows = np.random.default_rng(0).permutation(rows)
    if problem.model.unsteady:  # the more nearly at one instant, the more they show
        lag = abs(points[rows, -1] - np.quantile(points[rows, -1], 0.5, method="lower"))
        rows = rows[np.argsort(lag, kind="stable")]
    few = len(rows) <= FEW
    rows = rows[: FEW if few else FITTED]

    def fitted(rows: np.ndarray) -> list[dict[float, kriging.Process]]:
        own = velocity[rows[:FITTED]]
        return kriging.fit(points[rows[:FITTED]], [own, *(own @ m for m in SLIPS.values())])

    fits = fitted(rows)
    odd = _contradicted(max(fits[0].values()), points[rows], velocity[rows])
    suspects, rows = rows[odd], np.delete(rows, odd)[:FITTED]
    given, *mended = fitted(rows) if odd else fits
    best = max(given.values())
    if best.evidence < given[0].evidence + DECISIVE:
        best = given[0]
    divergence, vorticity = map(rms, best.slopes(points[rows], velocity[rows]))
    gains = {
        slip: max(p.evidence for leak, p in own.items() if leak < best.leak) - best.evidence
        for slip, own in zip(SLIPS, mended, strict=True)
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
        slip if gains.get(slip, 0) > DECISIVE and leak > LEAST_LEAK else "",
    )


def _contradicted(process: kriging.Process, points: np.ndarray, velocity: np.ndarray) -> list[int]:
    """One by one, since a wild probe also spoils what is predicted for its neighbours."""
    precision, count = process.precision(points), len(points)
    values, every = (velocity - velocity.mean(0)).ravel(), np.arange(count)
    found: list[int] = []
    while len(found) < max(2, count // 10):
        pulls = (precision @ values).reshape(count, 2)
        variances = np.linalg.pinv(precision.reshape(count, 2, count, 2)[every, :, every])
        misses = np.einsum("nij,nj->ni", variances, pulls)  # each probe less the others' prediction
        surprises = (misses * pulls).sum(1) * (np.hypot(*misses.T) > LEAST_MISS)
        surprises[found] = 0
        if surprises[worst := int(surprises.argmax())] < SURPRISE**2:
            break
        found.append(worst)
        own = precision[:, 2 * worst : 2 * worst + 2]
        precision = precision - own @ variances[worst] @ own.T
    return found
