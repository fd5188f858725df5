"""The potential part of a vector field: f = ∇φ + f_s, with ∇·f_s = 0 and f_s·n = 0 on the boundary.

That φ is the one whose gradient is nearest to f over the fluid, so a least-squares fit finds it,
and the boundary condition follows by itself.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.interpolate import NdBSpline
from scipy.sparse.linalg import spsolve

CELLS = 800
DEGREE = 3


@dataclass(frozen=True)
class Potential:
    spline: NdBSpline

    def gradient(self, points: np.ndarray) -> np.ndarray:
        return np.stack(
            [self.spline(points, nu=axis) for axis in np.eye(points.shape[1], dtype=int)]
        )


def fit_potential(bounds: np.ndarray, points: np.ndarray, field: np.ndarray) -> Potential:
    """`points` are spread evenly over the fluid; `field` has one row per axis."""
    sides = np.ptp(bounds, axis=1)
    counts = np.ceil(sides / (sides.prod() / CELLS) ** (1 / len(sides))).astype(int)
    knots = tuple(
        low + side / count * np.arange(-DEGREE, count + DEGREE + 1)
        for low, side, count in zip(bounds[:, 0], sides, counts, strict=True)
    )
    slopes = sparse.vstack([_slope(knots, points, axis) for axis in range(len(sides))]).tocsr()
    normal = slopes.T @ slopes
    # Fixes the constant, and the coefficients that lie wholly inside a solid.
    normal += 1e-9 * normal.diagonal().max() * sparse.eye_array(normal.shape[0])
    coefficients = spsolve(normal.tocsc(), slopes.T @ field.ravel())
    return Potential(NdBSpline(knots, coefficients.reshape(counts + DEGREE), DEGREE))


def _slope(knots: tuple[np.ndarray, ...], points: np.ndarray, axis: int) -> sparse.csr_array:
    """From coefficients to ∂/∂axis at the points: differences, in a basis of one degree less."""
    lower = tuple(t[1:-1] if i == axis else t for i, t in enumerate(knots))
    degrees = tuple(DEGREE - (i == axis) for i in range(len(knots)))
    difference = sparse.eye_array(1)
    for i, t in enumerate(knots):
        size = len(t) - DEGREE - 1
        step = (sparse.eye_array(size - 1, size, k=1) - sparse.eye_array(size - 1, size)) / (
            t[1] - t[0]
        )
        difference = sparse.kron(difference, step if i == axis else sparse.eye_array(size))
    basis = NdBSpline.design_matrix(np.ascontiguousarray(points), lower, degrees)
    basis.resize(len(points), difference.shape[0])
    return basis @ difference
