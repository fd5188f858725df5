"""The potential part of a vector field: f = ∇φ + f_s, with ∇·f_s = 0 and f_s·n = 0 on the boundary.

That φ is the one whose gradient is nearest to f over the fluid, so a least-squares fit finds it,
and the boundary condition follows by itself.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse
from scipy.interpolate import NdBSpline
from scipy.sparse.linalg import spsolve

CELLS = 2000
DEGREE = 3


@dataclass(frozen=True)
class Potential:
    spline: NdBSpline

    def gradient(self, points: np.ndarray) -> np.ndarray:
        return np.stack(
            [self.spline(points, nu=axis) for axis in np.eye(points.shape[1], dtype=int)]
        )


def fit_potential(
    bounds: np.ndarray,
    field_at: Callable[[np.ndarray], np.ndarray],
    breadths: Callable[[np.ndarray], Any] = lambda _: 1.0,
) -> Potential:
    """`field_at` gives one row per axis, and NaN at points that are not in the fluid."""
    sides = np.ptp(bounds, axis=1)
    counts = np.ceil(sides / (sides.prod() / CELLS) ** (1 / len(sides))).astype(int)
    knots = tuple(
        low + side / count * np.arange(-DEGREE, count + DEGREE + 1)
        for low, side, count in zip(bounds[:, 0], sides, counts, strict=True)
    )
    points, weights = _gauss_points([t[DEGREE:-DEGREE] for t in knots])
    field, weights = field_at(points), weights * breadths(points)
    wet = np.isfinite(field).all(0)
    root = np.tile(np.sqrt(weights[wet]), len(sides))
    slopes = sparse.vstack([_slope(knots, points[wet], axis) for axis in range(len(sides))])
    slopes = sparse.diags_array(root) @ slopes
    normal = slopes.T @ slopes
    # Fixes the constant, and the coefficients that lie wholly inside a solid.
    normal += 1e-9 * normal.diagonal().max() * sparse.eye_array(normal.shape[0])
    coefficients = spsolve(normal.tocsc(), slopes.T @ (root * field[:, wet].ravel()))
    return Potential(NdBSpline(knots, coefficients.reshape(counts + DEGREE), DEGREE))


def _gauss_points(edges: list[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    """Scattered points would leave a quadrature error, which shows as ripples in the gradient."""
    nodes, weights = np.polynomial.legendre.leggauss(DEGREE)
    places = [(e[:-1, None] + np.diff(e)[:, None] * (nodes + 1) / 2).ravel() for e in edges]
    shares = [np.tile(weights, len(e) - 1) for e in edges]
    points = np.column_stack([axis.ravel() for axis in np.meshgrid(*places)])
    return points, np.prod(np.meshgrid(*shares), axis=0).ravel()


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
    basis = NdBSpline.design_matrix(points, lower, degrees)
    basis.resize(len(points), difference.shape[0])
    return basis @ difference
