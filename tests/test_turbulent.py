"""The turbulent model, on flows that follow from other closures than its own."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.integrate import cumulative_trapezoid
from support import circle, cli, percent, read_csv, scattered, write_csv
from test_derivatives import nested

import flowmend
from flowmend.backend.calculus.flow import Flow
from flowmend.backend.calculus.jets import Jet
from flowmend.backend.calculus.layers import Layers
from flowmend.backend.physics import spalart_allmaras, wall_law
from flowmend.backend.problem.posing import pose
from flowmend.backend.training.recipes import choose_recipe
from flowmend.settings import Settings

U_TAU, NU = 0.05, 2.5e-5  # between a wall and the middle, at a distance of 1


def cess(y):
    """Velocity and <u'v'> in a channel or a pipe, with the eddy viscosity of Cess (1958)."""
    fine = np.r_[0, np.geomspace(1e-6, 1, 4000)]
    outer = 0.426 * U_TAU / NU / 3 * (2 * fine - fine**2) * (3 - 4 * fine + 2 * fine**2)
    total = NU * (np.hypot(1, outer * np.expm1(-fine * U_TAU / NU / 25.4)) + 1) / 2
    stress = U_TAU**2 * (1 - fine)
    u = cumulative_trapezoid(stress / total, fine, initial=0)
    return np.interp(y, fine, u), np.interp(y, fine, stress * (NU / total - 1))


def test_the_law_of_the_wall_is_linear_and_then_logarithmic():
    def u_plus(y_plus):
        return wall_law.velocity(np.ones(1), y_plus, np.zeros(1), 1.0)[0]

    assert u_plus(2.0) == pytest.approx(2, rel=0.01)
    for y_plus in (100.0, 1e3, 1e5):
        assert u_plus(y_plus) == pytest.approx(np.log(y_plus) / 0.41 + 5.1, rel=0.015)


@given(st.floats(-3, 3), st.floats(-3, 3), st.floats(0, 4))
def test_the_friction_is_that_which_gives_the_velocity(friction, rise, decades):
    height, friction = 10**decades, np.array([friction])
    gradient = np.array([rise / height])
    speed = wall_law.velocity(friction, height, gradient, 1.0)
    assert wall_law.friction(speed, height, gradient, 1.0) == pytest.approx(friction, abs=1e-4)


def test_an_adverse_pressure_gradient_lowers_the_friction_under_the_same_velocity():
    favoured, plain, hindered = wall_law.friction(
        np.full(3, 16.0), 100.0, np.r_[-0.02, 0, 0.02], 1.0
    )
    assert favoured > 1.1 * plain > 1.21 * hindered


def test_spalart_and_allmarass_equation_holds_in_the_inner_layer_only_with_its_own_slope():
    def imbalance(slope):
        y = jnp.geomspace(1, 1e4, 30)
        nu_tilde = Jet.position(jnp.c_[0 * y, y], "xy")[1].times(slope)
        shear = 1 / (1 + spalart_allmaras.eddy_viscosity(nu_tilde.value, 1.0))
        terms = spalart_allmaras.budget(nu_tilde, 1.0, jnp.zeros((2, 30)), shear, y)
        return abs(sum(terms) / terms[-1]).max()

    assert imbalance(0.41) < 0.03
    assert imbalance(0.3) > 0.15


def test_the_walls_shapes_carry_their_derivatives():
    rng = np.random.default_rng(0)
    with jax.enable_x64(True):
        sizes = (2,), (2, 2), (2, 3, 2), (2, 3), (2, 3), (2,), (2,), (2,), (2,)
        layers = Layers(*(jnp.array(rng.uniform(0.2, 1, size)) for size in sizes))
        points = jnp.array(rng.uniform(-1, 1, (4, 2)))

        def flux(points):
            shapes = layers.shapes(layers.distances(points, "xy"), jnp.zeros(2))
            return shapes["flux"] * shapes["hold"]

        for name in ("x", "xy", "yy", "Lx"):
            true = nested(lambda own: flux(own).value, name, "xy")(points)
            np.testing.assert_allclose(flux(points).derivative(name), true, rtol=1e-8, atol=1e-12)


def posed(walls, count=200, **options):
    points = scattered(count, x=(-2, 2), y=(-0.9, 0.9))
    probes = points | {"u": np.ones(count), "v": np.zeros(count)} | options.pop("columns", {})
    return pose(probes, walls, None, Settings(viscosity=1e-4, bounds=(-2, 2, -1, 1), **options))


@pytest.mark.parametrize("axis", [None, (0, 0, 1, 0)])
def test_an_untrained_network_already_has_no_slip_on_a_body_in_a_duct(axis):
    x = np.linspace(-3, 3, 200)
    problem = posed(
        [
            circle(0.3, count=400),
            *(np.c_[x, side * (0.95 + 0.04 * np.sin(2 * x))] for side in (1, -1)),
        ],
        axis=axis,
    )
    network = choose_recipe(problem).network
    assert network.walls == (2 if axis else 3)
    on = problem.domain.on_walls(np.linspace(0, 1, 100))
    points = jnp.array(
        problem.scales.position(np.r_[on.points, on.points + 0.1 * on.normals]), float
    )

    @jax.jit
    def speeds(weights):
        def use(outputs):
            flow = Flow(problem.kinematics, outputs, points, jnp.array(problem.scales.stream), 1e-4)
            return jnp.linalg.norm(flow.velocity.value, axis=0)

        placed = network.among(network.landmarks)
        return placed.apply(weights, problem.kinematics.inputs(points), use)

    at_wall, beside = np.split(speeds(network.initial_weights(np.random.default_rng(0))), 2)
    assert np.median(at_wall) < 0.15 * np.median(beside)


def test_stresses_serve_however_incomplete_and_many_walls_are_left_to_the_eddy_model():
    some = {"uu": np.full(200, 0.01), "vv": np.full(200, 0.005)}
    problem = posed([], columns=some)
    assert (problem.model.name, problem.measured) == ("turbulent", ("u", "v", "uu", "vv"))
    tubes = [circle(0.2, (x, 0)) for x in np.linspace(-1.5, 1.5, 5)]
    problem = posed(tubes, columns=some)
    assert (problem.model.name, problem.unused) == ("eddy", ("uu", "vv"))
    with pytest.raises(flowmend.InputError, match="up to 4 separate walls, and there are 5"):
        posed(tubes, model="turbulent")


def mixing_layer(speed=30, **slips):
    points = scattered(100, x=(0, 4), y=(-1, 1))
    shear = 0.01 * speed**2 / np.cosh(3 * points["y"]) ** 2
    flow = {"u": speed * (1 + np.tanh(3 * points["y"]) / 2), "v": 0 * shear}
    flow |= {"uu": 3 * shear, "uv": -shear, "vv": 2 * shear}
    return points | flow | {name: slip(flow[name]) for name, slip in slips.items()}


def test_stresses_that_lost_their_square_or_their_sign_are_refused():
    settings = Settings(viscosity=1e-5)
    assert pose(mixing_layer(), [], None, settings).regime.stresses
    with pytest.raises(flowmend.InputError, match="uv exceeds.*u_rms and v_rms"):
        pose(mixing_layer(uu=np.sqrt, vv=np.sqrt), [], None, settings)
    with pytest.raises(flowmend.InputError, match="sign seems lost"):
        pose(mixing_layer(uv=np.negative), [], None, settings)
    assert pose(mixing_layer(uv=np.negative), [], None, Settings(viscosity=0.1)).regime.stresses


def test_a_closure_that_is_given_is_not_passed_over_for_a_steady_flow():
    problem = pose(mixing_layer(), [], None, Settings(viscosity=0.007, closure="free"))
    assert problem.reynolds < problem.plan.choice.laminar_reynolds
    assert problem.settings.model == "turbulent" and not problem.tuning.transport


def test_velocities_in_a_channel_give_its_friction_stress_and_pressure_on_the_command_line(here):
    probes, points = (scattered(300, seed, x=(0, 2), y=(0.03, 0.9)) for seed in (0, 1))
    write_csv("probes.csv", probes | {"u": cess(probes["y"])[0], "v": np.zeros(300)})
    write_csv("wall.csv", {"x": [-1, 3], "y": [0, 0]})
    options = ["--wall", "wall.csv", "--viscosity", NU, "--bounds", 0, 2, 0, 0.9, "--steps", 1400]
    assert (
        "from the law of the wall" in cli("reconstruct", "probes.csv", "-o", "run", *options).stdout
    )
    run, wall = flowmend.load("run"), read_csv("run/wall.csv")
    error = percent(wall["friction"], np.full(len(wall["x"]), U_TAU**2))
    assert error < min(10, 3 * run.summary["expected_error"]["friction"])
    assert np.median(wall["u_tau"]) == pytest.approx(U_TAU, rel=0.05)
    assert 60 < np.median(wall["y_plus"]) < 160
    found = run.evaluate(points)
    assert percent(found["u"], cess(points["y"])[0]) < 0.3
    assert percent(found["uv"], cess(points["y"])[1]) < 25
    assert np.polyfit(points["x"], found["p"], 1)[0] == pytest.approx(-(U_TAU**2), rel=0.4)


@pytest.mark.thorough
def test_a_round_jet_with_no_wall_gets_its_shear_stress():
    def jet(x, y):
        """Schlichting's, with a uniform eddy viscosity."""
        nu_t, spread = 0.015, 6.8
        eta = spread * y / x
        u = 8 * spread**2 * nu_t / x / (1 + eta**2) ** 2
        v = 4 * spread * nu_t / x * eta * (1 - eta**2) / (1 + eta**2) ** 2
        return {"x": x, "y": y, "u": u, "v": v}, nu_t * u * 4 * eta * spread / x / (1 + eta**2)

    probes, _ = jet(**scattered(200, x=(4, 8), y=(0, 1.5)))
    run = flowmend.reconstruct(
        probes, viscosity=1e-5, axis=(0, 0, 1, 0), steps=1000, progress=False
    )
    assert run.summary["model"] == "turbulent"
    points, uv = jet(**scattered(300, 1, x=(4.3, 7.7), y=(0.05, 1.4)))
    found = run.evaluate(points)
    assert percent(found["u"], points["u"]) < 1
    assert percent(found["uv"], uv) < 30
