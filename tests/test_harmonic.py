"""The harmonic model: its equations, and each of its three outcomes."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from paraview_support import facts, pvpython
from support import (
    KOVASZNAY_BOUNDS,
    SHARED,
    centred,
    cli,
    kovasznay,
    kovasznay_probes,
    needs_shared,
    percent,
    read_csv,
    scattered,
    write_csv,
)
from test_derivatives import nested

import flowmend
from flowmend.backend.calculus.flow import Flow
from flowmend.backend.calculus.jets import Jet
from flowmend.backend.calculus.kinematics import Plane
from flowmend.backend.calculus.network import Network
from flowmend.backend.physics.models import MODELS
from flowmend.backend.training.pools import Pools
from flowmend.demo import cylinder, sparse_probes
from flowmend.job import Job

FLOW, DNS = cylinder()
PERIOD, PEAK_LIFT = 5.0726, 0.5705
HARMONIC = {"model": "harmonic", "progress": False}


def test_the_residuals_are_the_fourier_modes_of_the_unsteady_one():
    model, frequency, rng = MODELS["harmonic"], 1.3, np.random.default_rng(0)
    network = Network("xy", ("psi", "p", *model.closure(Plane())), (6, 6), (1.0, 1.0))
    layers = [rng.normal(0, 0.7, layer.shape) for layer in network.initial_weights(rng)]

    def instantaneous(x, name):
        h = jnp.tanh(
            jnp.sin(x[..., :2] @ layers[0][:-1] + layers[0][-1]) @ layers[1][:-1] + layers[1][-1]
        )
        out = dict(zip(network.outputs, (h @ layers[2][:-1] + layers[2][-1]).T, strict=True))
        return out[name] + sum(
            out[f"{name}_modes:{wave.__name__}{k}"] * wave(k * frequency * x[..., 2]) / k**2
            for k in (1, 2, 3, 4)
            for wave in (jnp.cos, jnp.sin)
        )

    with jax.enable_x64(True):
        place, stream = jnp.array([[0.3, -0.2]]), jnp.array([0.9, 0.1])
        points = jnp.c_[place.repeat(32, 0), np.arange(32) / 32 * 2 * np.pi / frequency]
        jets = {
            name: Jet(
                lambda d, name=name: nested(lambda x: instantaneous(x, name), d, "xyt")(points),
                "xy",
            )
            for name in ("psi", "p")
        }
        spectrum = (
            np.fft.rfft(
                MODELS["unsteady"].momentum_residual(Flow(Plane(), jets, points, stream, 0.02))
            )
            / 32
        )
        found = np.array(
            network.apply(
                layers,
                place,
                lambda out: model.momentum_residual(
                    Flow(Plane(), out, place, stream, 0.02, 1.0, frequency)
                ),
            )
        )[..., 0]
    assert abs(spectrum[:, :5]).min() > 1e-3
    np.testing.assert_allclose(found[:, 0], spectrum[:, 0].real, atol=1e-5)
    np.testing.assert_allclose(
        found[:, 1::2] - 1j * found[:, 2::2], 2**0.5 * spectrum[:, 1:5], atol=1e-5
    )


SIZE, SPEED = 0.004, 0.0375  # in water, flowing along -y


def placed(table):
    return {"x": 1.25 + SIZE * table["y"].astype(float), "y": 0.5 - SIZE * table["x"].astype(float)}


@pytest.fixture(scope="module")
def shedding():
    probes = sparse_probes(FLOW)
    return flowmend.reconstruct(
        placed(probes) | {"u": SPEED * probes["v"], "v": -SPEED * probes["u"]},
        wall=placed(dict(zip("xy", DNS["wall"].T, strict=False))),
        viscosity=SIZE * SPEED / 150,
        reference_speed=SPEED,
        reference_length=SIZE,
        reference_direction=-90,
        steps=4000,
        **HARMONIC,
    )


def test_mean_velocities_give_the_period_the_pressure_and_the_lift(shedding):
    summary, found = shedding.summary, shedding.evaluate(placed(FLOW))
    miss = 100 * abs(summary["period"] / (PERIOD * SIZE / SPEED) - 1)
    assert miss < 1.5 and miss < 2 * summary["expected_error"]["period"]
    assert summary["Strouhal"] == pytest.approx(1 / PERIOD, rel=0.05)
    assert summary["Cd"] == pytest.approx(DNS["cd"], rel=0.03)
    assert 0.8 < summary["fluctuations"]["Cl"]["peak"] / PEAK_LIFT < 1.1  # it converges last
    known = np.isfinite(found["p"] + FLOW["p"])
    assert (
        percent(centred(found["p"][known]) / SPEED**2, centred(FLOW["p"][known].astype(float))) < 15
    )


def test_the_instants_of_a_period_average_to_the_mean_and_its_stresses(shedding, here):
    shedding.save("run")
    place = placed({"x": np.array([1.7]), "y": np.array([0.3])})
    points = {name: np.repeat(column, 24) for name, column in place.items()} | {"t": shedding.times}
    cli("evaluate", "run", "--at", write_csv("points.csv", points), "-o", "instants.csv")
    instants, mean = read_csv("instants.csv"), shedding.evaluate(place)
    assert instants["p"].mean() == pytest.approx(mean["p"][0], rel=1e-3)
    origin = shedding.evaluate([[*shedding.solution.pressure_origin, time] for time in (0, 0.1)])
    assert abs(origin["p"]).max() < 1e-5 * SPEED**2
    assert instants["u"].var() == pytest.approx(mean["uu"][0], rel=0.02)
    assert (
        len(np.unique(flowmend.read("run/fields.pvd", velocity="velocity").point_data["t"])) == 24
    )
    assert "velocity_cos1" in flowmend.read("run/fields.vti").point_data


def test_one_period_plays_on_paraviews_time_slider(shedding, here):
    shedding.save("run", results=False)
    pvpython("""
        flow = update(FlowmendRun(FileName="run/run.flowmend", Resolution=33))
        tell(times=list(flow.TimestepValues))
        for name, index in dict(first=0, opposite=12).items():
            flow.UpdatePipeline(flow.TimestepValues[index])
            tell(**{name: array(flow, "velocity")}, mean=array(flow, "velocity_mean"))
        still = FlowmendReconstruct(Input=table_points(), Viscosity=0.025, Model="harmonic", Steps=1000)
        tell(period=summary(update(still))["period"])
        still.WallConditions = "0 slip"
        tell(refusal=failure(still))
        still.WallConditions = ""
        update(still)
    """)
    found = facts()
    assert found["times"] == pytest.approx(shedding.times)
    first, opposite = (
        np.nan_to_num(np.subtract(found[name], found["mean"])).ravel()
        for name in ("first", "opposite")
    )
    assert np.corrcoef(first, opposite)[0, 1] < -0.7
    assert found["period"] == "none: the flow is steady"
    assert "0 walls and 2 wall conditions" in found["refusal"]


def test_a_steady_flow_has_no_period():
    run = flowmend.reconstruct(
        kovasznay_probes(), viscosity=1 / 40, bounds=KOVASZNAY_BOUNDS, steps=1000, **HARMONIC
    )
    assert (run.summary["steady"], run.summary["period"], run.times) == (True, None, None)
    points = scattered(500, 1, x=(-0.4, 0.9), y=(-0.4, 0.9))
    found = run.evaluate(points)
    assert not found["uu"].any()
    assert percent(centred(found["p"]), centred(kovasznay(**points)["p"])) < 5


@pytest.mark.thorough
def test_a_flow_that_cannot_meet_the_equations_names_another_model():
    with pytest.raises(flowmend.TrainingError, match="Use the forcing model"):
        flowmend.reconstruct(
            kovasznay_probes(), viscosity=0.4, bounds=KOVASZNAY_BOUNDS, steps=800, **HARMONIC
        )


@needs_shared
def test_the_turbulent_step_is_refused(here):
    case = SHARED / "cases/curved_step_les"
    field = read_csv(case / "field.csv.gz")
    with pytest.raises(flowmend.UnsoundError, match="Use the turbulent model"):
        flowmend.reconstruct(
            {name: field[name] for name in "xyuv"},
            "run",
            wall=case / "wall.csv",
            viscosity=7.29927e-5,
            bounds=(-2, 8, 0, 2.5),
            probe_count=200,
            steps=800,
            **HARMONIC,
        )
    summary = flowmend.load("run").summary
    assert (summary["verdict"], summary["steady"]) == ("unsound", None)


@pytest.mark.parametrize(
    ("channel", "effort", "margin"),
    [(False, "standard", 0.5), (True, "standard", 0), (False, "quick", 0)],
)
def test_the_equations_reach_beyond_the_bounds_of_an_open_stream(channel, effort, margin):
    sides = [np.array([[-1.0, y], [3.0, y]]) for y in (-1.5, 1.5)]
    problem = Job.of(
        sparse_probes(FLOW),
        wall=[DNS["wall"][:, :2], *sides * channel],
        bounds=(-1, 3, -1.5, 1.5),
        viscosity=1 / 150,
        model="harmonic",
        effort=effort,
    ).problem
    x, y = Pools(problem, problem.windows[0]).spread(np.random.default_rng(0)).T
    assert np.hypot(x, y).min() > 0.499
    assert [-1 - x.min(), x.max() - 3, abs(y).max() - 1.5] == pytest.approx([margin] * 3, abs=0.01)
