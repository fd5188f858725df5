"""The law of the wall, under a pressure gradient.

The stress rises from the wall as τ = τ_w + ½ y ∂p/∂s, the other half being spent on inertia. With
ν̃ = κ y √|τ|, the velocity is the integral of τ / (ν + ν_t): linear, then logarithmic.
"""

import numpy as np

from flowmend.backend.physics.spalart_allmaras import KAPPA, eddy_viscosity
from flowmend.backend.shapes import Values

NODES, HALVINGS = 48, 40


def velocity(friction: Values, height: Values | float, gradient: Values, nu: float) -> Values:
    """Along the wall. Friction and pressure are over density."""
    nodes, weights = np.polynomial.legendre.leggauss(NODES)
    share = (nodes[:, None] + 1) / 2  # its fourth power crowds the nodes into the buffer layer
    y = height * share**4
    stress = friction + y * gradient / 2
    slope = stress / (nu + eddy_viscosity(KAPPA * y * np.sqrt(abs(stress)), nu))
    return np.asarray(weights @ (2 * height * share**3 * slope))


def friction(speed: Values, height: Values | float, gradient: Values, nu: float) -> Values:
    """That which gives this velocity at this height."""
    high = nu * abs(speed) / height + speed**2 + height * abs(gradient)
    low = -high
    for _ in range(HALVINGS):
        middle = (low + high) / 2
        fast = velocity(middle, height, gradient, nu) > speed
        low, high = np.where(fast, low, middle), np.where(fast, middle, high)
    return np.asarray((low + high) / 2)
