"""The models' residuals on exact flows and on the DNS, without any training."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from support import kovasznay, percent, scattered, taylor_green
from test_derivatives import nested

from flowmend.backend.analysis.helmholtz import fit_potential
from flowmend.backend.calculus.flow import Flow
from flowmend.backend.calculus.jets import Jet, summands
from flowmend.backend.calculus.kinematics import Plane, Primitive
from flowmend.backend.physics.models import MODELS
from flowmend.backend.physics.models.eddy import TYPICAL
from flowmend.backend.physics.models.stresses import START
from flowmend.backend.physics.terms.data import Data
from flowmend.backend.physics.terms.equations import Plain
from flowmend.backend.physics.terms.walls import NoFlux
from flowmend.backend.training.weighting import Dynamic
from flowmend.demo import cylinder


@pytest.fixture(autouse=True)
def double_precision():
    with jax.enable_x64(True):
        yield


def exact_flow(fields, names, axes, viscosity, convection=1.0):
    points = jnp.array(np.random.default_rng(0).uniform(0, 1, (20, len(axes))))

    def jet(name):
        return Jet(lambda d: nested(lambda x: fields(*x.T)[name], d, axes)(points), "xy")

    kinematics, outputs = Plane() if "psi" in names else Primitive(), {n: jet(n) for n in names}
    return Flow(kinematics, outputs, points, jnp.zeros(2), viscosity, convection)


def largest(values):
    return float(jnp.abs(values).max())


@pytest.mark.parametrize("velocity", [("psi",), ("u", "v")])
def test_kovasznay_flow_needs_no_forcing_only_at_its_own_viscosity(velocity):
    def fields(x, y):
        return kovasznay(x, y, xp=jnp) | {"f_x": 0 * x, "f_y": 0 * x}

    right, wrong = (
        exact_flow(fields, (*velocity, "p", "f_x", "f_y"), "xy", nu) for nu in (1 / 40, 1 / 20)
    )
    assert largest(MODELS["forcing"].momentum_residual(right)) < 1e-12
    assert largest(right.steady_vorticity) < 1e-10
    assert largest(MODELS["forcing"].constraints["continuity"](right)) < 1e-12
    assert largest(MODELS["forcing"].momentum_residual(wrong)) > 1e-2


def test_a_uniform_eddy_viscosity_adds_to_the_molecular_one_and_a_varying_one_is_a_stress():
    model = MODELS["eddy"]

    def flow(root):
        def fields(x, y):
            return kovasznay(x, y, xp=jnp) | {"f_x": 0 * x, "f_y": 0 * x, "root_nu": root(x, y)}

        return exact_flow(fields, ("psi", "p", *model.closure(Plane())), "xy", 1 / 40 - 4 * TYPICAL)

    assert largest(model.momentum_residual(flow(lambda x, y: 1 + 0 * x))) < 1e-12
    assert largest(model.momentum_residual(flow(lambda x, y: 0 * x))) > 1e-2

    def couette(x, y):  # u = y and ν_t ∝ y²
        return {"psi": y**2 / 2, "p": 0 * x, "f_x": 0 * x, "f_y": 0 * x, "root_nu": y - 1}

    found = model.fields(exact_flow(couette, ("psi", "p", *model.closure(Plane())), "xy", 0.01))
    np.testing.assert_allclose(found["uv"], -TYPICAL * found["u"] ** 2)
    np.testing.assert_allclose(found["f_x"], 2 * TYPICAL * found["u"])


def test_an_isotropic_stress_takes_the_place_of_pressure():
    def fields(x, y):
        exact = kovasznay(x, y, xp=jnp)
        root = jnp.sqrt(1 + exact["p"]) - START
        return exact | {"p": 0 * x, "root_uu": root, "root_uv": 0 * x, "root_vv": root}

    model = MODELS["stresses"]
    flow = exact_flow(fields, ("psi", "p", *model.closure(Plane())), "xy", 1 / 40)
    assert largest(model.momentum_residual(flow)) < 1e-12
    assert largest(flow.steady_momentum) > 0.1
    np.testing.assert_allclose(model.fields(flow)["f_x"], flow.steady_momentum[0], atol=1e-12)


def test_taylor_green_in_a_stream_balances_only_with_both_coefficients():
    def residual(viscosity, convection):
        fields = lambda x, y, t: taylor_green(x, y, t, xp=jnp)  # noqa: E731
        flow = exact_flow(fields, ("psi", "p"), "xyt", viscosity, convection)
        return largest(MODELS["unsteady"].momentum_residual(flow))

    assert residual(0.05, 1.0) < 1e-12
    assert min(residual(0.06, 1.0), residual(0.05, 1.1)) > 1e-3


def test_the_forcing_is_minus_the_divergence_of_the_stresses_in_the_dns():
    table, dns = cylinder()
    grid = {name: column.astype(float).reshape(150, 201) for name, column in table.items()}
    wake = (grid["x"] > 0.8) & (grid["x"] < 2.8) & (abs(grid["y"]) < 1.3)

    def differenced(values, name):
        for axis in name:
            values = np.gradient(values, 0.02, axis="yx".index(axis))
        return values

    def jet(values):
        return Jet(
            lambda d: jnp.array(sum(differenced(values, own) for own in summands(d, "xy"))[wake]),
            "xy",
        )

    def flow(sign):
        rows = {"f_x": ("uu", "uv"), "f_y": ("uv", "vv")}
        f = {
            k: sign * (differenced(grid[a], "x") + differenced(grid[b], "y"))
            for k, (a, b) in rows.items()
        }
        outputs, points = {k: jet(v) for k, v in (grid | f).items()}, jnp.zeros((wake.sum(), 2))
        return Flow(Primitive(), outputs, points, jnp.zeros(2), 1 / float(dns["re"]))

    right, wrong = (
        np.linalg.norm(MODELS["forcing"].momentum_residual(flow(sign))) for sign in (-1, 1)
    )
    assert right < 0.02 * wrong
    assert percent(MODELS["forcing"].fields(flow(-1))["curl_f"], grid["curl_f"][wake]) < 15


def test_the_potential_part_leaves_a_field_that_is_tangent_to_the_bounds():
    def vortex(x, y):
        return np.array([np.sin(x) * np.cos(y), -np.cos(x) * np.sin(y)])

    def whole(x, y):
        return vortex(x, y) + np.array([2 * x * y, x**2])

    potential = fit_potential(np.array([[0, np.pi]] * 2), lambda points: whole(*points.T))
    x, y = scattered(500, x=(0, np.pi), y=(0, np.pi)).values()
    assert percent(whole(x, y) - potential.gradient(np.column_stack([x, y])), vortex(x, y)) < 0.01


def test_dynamic_weights_follow_each_terms_share_of_the_equations_loss():
    model = MODELS["steady"]
    terms = [Plain(model, "momentum_x"), Plain(model, "momentum_y"), Data(model, ()), NoFlux(model)]
    costs = {term.name: jnp.array(cost) for term, cost in zip(terms, (1, 3, 40, 0.5), strict=True)}
    weights = Dynamic().next(Dynamic().start(terms), costs)
    expected = {"momentum_x": 1, "momentum_y": 0.7 + 0.45, "data": 7 + 6, "noflux": 7 + 0.3}
    assert {name: float(weight) for name, weight in weights.items()} == pytest.approx(expected)
