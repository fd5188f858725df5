"""A few probes as a Gaussian process: a part that conserves mass, a part that leaks, and noise.

It needs no training and knows no equation of motion, so it can judge the probes themselves.
"""

from itertools import product
from typing import NamedTuple

import numpy as np

from flowmend.backend.geometry.wall import leftward
from flowmend.backend.plan.posing import Screening
from flowmend.backend.shapes import Cloud, Points, Values

NOISES = np.geomspace(1e-7, 30, 43)  # variances, over that of the flow


class Process(NamedTuple):
    evidence: float  # the logarithm of the probes' likelihood
    length: float
    leak: float
    noise: float  # a variance, over the flow's
    variance: float  # of each component of the flow
    symmetry: str = ""  # about y = 0: "mirror" for a plane flow, or "round"
    space: int = 2  # dimensions

    def precision(self, points: Cloud) -> np.ndarray:
        own = covariance(points, self.length, self.leak, self.symmetry, self.space)
        return np.linalg.inv(self.variance * (own + self.noise * np.eye(len(own))))

    def slopes(self, points: Points, velocity: np.ndarray) -> tuple[Values, Values]:
        """The likeliest divergence and vorticity at the probes, but for terms in 1/r."""
        weights = self.precision(points) @ centred(velocity, self.symmetry)
        weights, others = weights.reshape(-1, self.space), points
        if self.symmetry:
            others = np.vstack([points, _mirrored(points)])
            weights = np.vstack([weights, _mirrored(weights)]) / 2
        offset, r, fading = _separations(points, others, self.length, self.space)
        pull = (r - 2 - self.space) * fading * self.variance / self.length
        slopes = np.einsum("ij,ijk,jl->ikl", pull, offset, weights)
        turning = np.linalg.norm(slopes - slopes.mT, axis=(1, 2)) / 2**0.5 / (self.space - 1)
        return self.leak * np.trace(slopes, 0, 1, 2), (1 - self.leak) * turning


def centred(velocity: np.ndarray, symmetry: str) -> np.ndarray:
    """In one column, without the uniform stream that the symmetry allows."""
    return np.asarray((velocity - velocity.mean(0) * ([1, 0] if symmetry else 1)).ravel())


def covariance(points: Cloud, length: float, leak: float, symmetry: str, space: int) -> np.ndarray:
    """Of the velocity, if stream function and potential are Matérn-5/2. A last column is time."""
    blocks = _blocks(points, points, length, leak, symmetry == "round", space)
    if symmetry:
        images = _blocks(points, _mirrored(points), length, leak, symmetry == "round", space)
        blocks = (blocks + images * [1, -1]) / 2
    return np.asarray(blocks.swapaxes(1, 2).reshape(space * len(points), -1))


def _blocks(
    points: np.ndarray, others: np.ndarray, length: float, leak: float, round_: bool, space: int
) -> np.ndarray:
    offset, distance, fading = _separations(points, others, length, space)
    outer, r = offset[..., None] * offset[..., None, :], distance[..., None, None]
    leaking = (1 + r) * np.eye(space) - outer
    conserving = (1 + r) * np.eye(space) + (outer - r**2 * np.eye(space)) / (space - 1)
    if round_:  # the stream function over the radius, g, gives u = ∂g/∂y + g/y
        own, its = length / points[:, None, 1], length / others[:, 1]
        slope = (1 + distance)[..., None] * leftward(offset)
        conserving[..., 0] += slope * its[:, None]
        conserving[..., 0, :] -= slope * own[..., None]
        conserving[..., 0, 0] += (3 + 3 * distance + distance**2) * own * its
    return np.asarray(fading[..., None, None] * (leak * leaking + (1 - leak) * conserving))


def _mirrored(rows: np.ndarray) -> np.ndarray:
    return np.asarray(rows * [1, -1, 1][: rows.shape[1]])


def _separations(
    points: np.ndarray, others: np.ndarray, length: float, space: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    offset = (points[:, None] - others) / length
    r, lag = np.linalg.norm(offset[..., :space], axis=2), abs(offset[..., space:]).sum(2)
    return offset[..., :space], r, (1 + lag) * np.exp(-r - lag)


def fit(
    points: np.ndarray, velocities: list[np.ndarray], plan: Screening, symmetry: str = ""
) -> list[dict[float, Process]]:
    """For each version of the velocities, and each leak, the likeliest process."""
    values = np.column_stack([centred(own, symmetry) for own in velocities])
    space = velocities[0].shape[1]
    extent = float(np.linalg.norm(np.ptp(points[:, :space], axis=0)))
    found = []
    for leak, length in product(plan.leaks, extent * np.array(plan.lengths)):
        spectrum, modes = np.linalg.eigh(covariance(points, length, leak, symmetry, space))
        spectra = np.maximum(spectrum, 0) + NOISES[:, None]
        variances = (1 / spectra) @ (modes.T @ values) ** 2 / len(values) + 1e-20
        evidence = -(len(values) * np.log(variances) + np.log(spectra).sum(1)[:, None]) / 2
        found.append(
            [
                Process(
                    evidence=evidence[best, i],
                    length=length,
                    leak=leak,
                    noise=NOISES[best],
                    variance=variances[best, i],
                    symmetry=symmetry,
                    space=space,
                )
                for i, best in enumerate(evidence.argmax(0))
            ]
        )
    return [
        {leak: max(p for p in own if p.leak == leak) for leak in plan.leaks}
        for own in zip(*found, strict=True)
    ]
