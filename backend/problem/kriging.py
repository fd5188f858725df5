"""A few probes as a Gaussian process: a part that conserves mass, a part that leaks, and noise.

It needs no training and knows no equation of motion, so it can judge the probes themselves.
"""

from itertools import product
from typing import NamedTuple

import numpy as np

from flowmend.backend.plan.posing import Screening

NOISES = np.geomspace(1e-7, 30, 43)  # variances, over that of the flow


class Process(NamedTuple):
    evidence: float  # the logarithm of the probes' likelihood
    length: float
    leak: float
    noise: float  # a variance, over the flow's
    variance: float  # of each component of the flow

    def precision(self, points: np.ndarray) -> np.ndarray:
        own = covariance(points, self.length, self.leak)
        return np.linalg.inv(self.variance * (own + self.noise * np.eye(len(own))))

    def slopes(self, points: np.ndarray, velocity: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The most likely divergence and vorticity at the probes."""
        weights = self.precision(points) @ (velocity - velocity.mean(0)).ravel()
        offset, r, fading = _separations(points, self.length)
        pull = (r - 4) * fading * self.variance / self.length
        along, across = (
            np.einsum("ij,ijk,jk->i", pull, own, weights.reshape(-1, 2))
            for own in (offset, offset[..., ::-1] * [-1, 1])
        )
        return self.leak * along, (1 - self.leak) * across


def covariance(points: np.ndarray, length: float, leak: float) -> np.ndarray:
    """Of the velocity, if stream function and potential are Matérn-5/2. A third column is time."""
    offset, r, fading = _separations(points, length)
    outer, r = offset[..., None] * offset[..., None, :], r[..., None, None]
    leaking = (1 + r) * np.eye(2) - outer
    conserving = (1 + r - r**2) * np.eye(2) + outer
    blocks = fading[..., None, None] * (leak * leaking + (1 - leak) * conserving)
    return np.asarray(blocks.swapaxes(1, 2).reshape(2 * len(points), -1))


def _separations(points: np.ndarray, length: float) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    offset = (points[:, None] - points) / length
    r, lag = np.hypot(offset[..., 0], offset[..., 1]), abs(offset[..., 2:]).sum(2)
    return offset[..., :2], r, (1 + lag) * np.exp(-r - lag)


def fit(
    points: np.ndarray, velocities: list[np.ndarray], plan: Screening
) -> list[dict[float, Process]]:
    """For each version of the velocities, and each leak, the likeliest process."""
    values = np.column_stack([(own - own.mean(0)).ravel() for own in velocities])
    extent = float(np.hypot(*np.ptp(points[:, :2], axis=0)))
    found = []
    for leak, length in product(plan.leaks, extent * np.array(plan.lengths)):
        spectrum, modes = np.linalg.eigh(covariance(points, length, leak))
        spectra = np.maximum(spectrum, 0) + NOISES[:, None]
        variances = (1 / spectra) @ (modes.T @ values) ** 2 / len(values) + 1e-20
        evidence = -(len(values) * np.log(variances) + np.log(spectra).sum(1)[:, None]) / 2
        found.append(
            [
                Process(evidence[best, i], length, leak, NOISES[best], variances[best, i])
                for i, best in enumerate(evidence.argmax(0))
            ]
        )
    return [
        {leak: max(p for p in own if p.leak == leak) for leak in plan.leaks}
        for own in zip(*found, strict=True)
    ]
