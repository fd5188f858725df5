"""The one-pass derivatives against nested jax.jvp, and SOAP."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest

from flowmend.backend.calculus.jets import closure
from flowmend.backend.calculus.network import Network
from flowmend.backend.plan.training import Soap
from flowmend.backend.training.optimiser import Adam
from flowmend.backend.training.soap import DriftingSoap


@pytest.fixture(autouse=True)
def double_precision():
    with jax.enable_x64(True):
        yield


def nested(function, name, axes):
    """A derivative of a function of rows of points, by one jvp for each letter."""
    if not name:
        return function
    if name[0] == "L":
        parts = [nested(function, 2 * a + name[1:], axes) for a in axes.replace("t", "")]
        return lambda points: sum(part(points) for part in parts)
    inner, direction = nested(function, name[1:], axes), np.eye(len(axes))[axes.index(name[0])]
    return lambda points: jax.jvp(inner, (points,), (jnp.broadcast_to(direction, points.shape),))[1]


def plain(network, weights, points):
    h = points
    for i, layer in enumerate(weights[:-1]):
        h = (jnp.sin if network.wavenumbers and not i else jnp.tanh)(h @ layer[:-1] + layer[-1])
    return (h @ weights[-1][:-1] + weights[-1][-1])[:, 0]


@pytest.mark.parametrize("sines", [True, False])
@pytest.mark.parametrize(
    ("axes", "name"),
    [
        ("xy", ""),
        ("xy", "L"),
        ("xy", "xxy"),
        ("xy", "LL"),
        ("xyt", "yt"),
        ("xyt", "Lt"),
        ("xyz", "Lz"),
    ],
)
def test_derivatives_and_their_gradients_match_nested_jvp(axes, name, sines):
    rng = np.random.default_rng(0)
    network = Network(axes, ("a", "b"), (6, 5, 4), (1.0,) * len(axes) * sines)
    weights = [w + rng.normal(0, 0.3, w.shape) for w in network.initial_weights(rng)]
    points = jnp.array(rng.normal(size=(7, len(axes))))

    def ours(weights):
        return jnp.sum(jnp.sin(network.apply(weights, points, lambda out: out["a"].d(name).value)))

    def theirs(weights):
        return jnp.sum(jnp.sin(nested(lambda x: plain(network, weights, x), name, axes)(points)))

    found, expected = (jax.jit(jax.value_and_grad(f))(weights) for f in (ours, theirs))
    for a, b in zip(jax.tree.leaves(found), jax.tree.leaves(expected), strict=True):
        np.testing.assert_allclose(a, b, rtol=1e-9, atol=1e-11)


@pytest.mark.parametrize("name", ["", "x", "yy", "xxy", "Ly", "LL"])
def test_so_do_those_of_the_coordinates_round_a_corner(name):
    rng = np.random.default_rng(0)
    network = Network("xy", ("a",), (3, 4), (1.0, 1.0), poles=((0.25, -0.5, 0.125),))
    first, second, last = (w + rng.normal(0, 0.3, w.shape) for w in network.initial_weights(rng))

    def by_hand(points):
        z = points[:, 0] - 0.25 + 1j * (points[:, 1] + 0.5)
        h = jnp.c_[
            jnp.sin(points @ first[:-1] + first[-1]),
            (0.125 / z).real,
            (0.125 / z).imag,
            jnp.log(abs(z)) / 2,
        ]
        return jnp.tanh(h @ second[:-1] + second[-1]) @ last[:-1, 0] + last[-1, 0]

    points = jnp.array(rng.normal(size=(7, 2)))
    found = network.apply([first, second, last], points, lambda out: out["a"].d(name).value)
    np.testing.assert_allclose(
        found, jax.jit(nested(by_hand, name, "xy"))(points), rtol=1e-8, atol=1e-11
    )


def test_weights_carry_over_to_a_body_with_other_corners():
    plain = Network("xy", ("a",), (3, 4), (1.0, 1.0))
    cornered = Network("xy", ("a",), (3, 4), (1.0, 1.0), poles=((2.0, 2.0, 0.1),))
    weights, points = plain.initial_weights(np.random.default_rng(0)), jnp.eye(2)
    before, after = (
        own.apply(own.adopted(weights), points, lambda out: out["a"].gradient)
        for own in (plain, cornered)
    )
    np.testing.assert_allclose(after, before)


def test_laplacians_are_carried_whole():
    assert set(closure(["LL"], "xy")) == {"", "x", "y", "xx", "xy", "yy", "Lx", "Ly", "LL"}


def test_soap_beats_adam_where_the_curvature_is_not_along_the_axes():
    rng = np.random.default_rng(0)
    mixing = np.linalg.qr(rng.normal(size=(12, 12)))[0] * np.logspace(0, -2, 12)
    target = rng.normal(size=(12, 8))

    def final_loss(optimiser):
        def loss(w):
            return jnp.sum((mixing.T @ (w - target)) ** 2)

        def step(carry, number):
            direction, state = optimiser.directions(jax.grad(loss)(carry[0]), carry[1], number)
            state = jax.lax.cond(number % 20 == 0, optimiser.renewed, lambda same: same, state)
            return (carry[0] - 0.05 * (1 - number / 2000) * direction, state), None

        start = jnp.zeros(target.shape)
        return loss(jax.lax.scan(step, (start, optimiser.start(start)), np.arange(1, 2001))[0][0])

    assert final_loss(DriftingSoap(Soap())) < 0.01 * final_loss(Adam())
