"""The model of Spalart and Allmaras (1992), without its trip terms."""

from typing import Any

import jax.numpy as jnp

from flowmend.backend.calculus.flow import squared
from flowmend.backend.calculus.jets import Jet
from flowmend.backend.physics.term import Number
from flowmend.backend.shapes import Scalars, Vectors

KAPPA, SIGMA = 0.41, 2 / 3
C_B1, C_B2, C_V1, C_W2, C_W3 = 0.1355, 0.622, 7.1, 0.3, 2.0
C_W1 = C_B1 / KAPPA**2 + (1 + C_B2) / SIGMA


def eddy_viscosity(nu_tilde: Any, nu: Any) -> Any:
    """ν̃ f_v1, which is damped in the buffer layer."""
    cube = (nu_tilde / nu) ** 3
    return nu_tilde * cube / (cube + C_V1**3)


def budget(
    nu_tilde: Jet, nu: Number, u: Vectors, vorticity: Scalars, distance: Scalars
) -> tuple[Scalars, ...]:
    """Convection, production, destruction and diffusion, which add up to zero."""
    own = jnp.maximum(nu_tilde.value, 0)
    inner_rate = own / (KAPPA * distance) ** 2
    f_v2 = 1 - own / (nu + eddy_viscosity(own, nu))
    rate = jnp.maximum(vorticity + inner_rate * f_v2, 0.3 * vorticity)
    r = jnp.minimum(inner_rate / (rate + 1e-6), 2)  # beyond that, f_w is constant
    g = r + C_W2 * (r**6 - r)
    f_w = g * ((1 + C_W3**6) / (g**6 + C_W3**6)) ** (1 / 6)
    diffusion = (nu + own) * nu_tilde.laplacian + (1 + C_B2) * squared(nu_tilde.gradient)
    return (
        -nu_tilde.along(u),
        C_B1 * rate * own,
        -C_W1 * f_w * (own / distance) ** 2,
        diffusion / SIGMA,
    )
