"""Bad input is refused before any training, with cause and remedy."""

import numpy as np
import pytest
from support import circle, kovasznay_probes, only

import flowmend
from flowmend.backend.training import trainer

PROBES = kovasznay_probes()
ZEROS = np.zeros(60)
STRESSED = PROBES | dict.fromkeys(("uu", "uv", "vv"), ZEROS)
TAP = {"x": [0.0], "y": [0.0], "p": [1.0]}


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        (only(PROBES, "x", "y"), {}, "no velocity"),
        (PROBES | {"valid": ZEROS}, {}, "Only 0 of the 60 probes are valid"),
        (PROBES | {"u": ZEROS, "v": ZEROS}, {}, "zero at every probe"),
        (PROBES | {"u": np.r_[1.2e6, PROBES["u"][1:]]}, {}, "missing value"),
        (PROBES | {"y": ZEROS}, {}, "on a line"),
        (PROBES | {"z": PROBES["x"]}, {}, "tilted plane"),
        (PROBES | {"v": ZEROS[:7]}, {}, r"v has shape \(7,\)"),
        (PROBES | {"rho": 2 + PROBES["x"]}, {}, "density varies"),
        (PROBES | {"u_mean": ZEROS}, {}, "--velocity"),
        (PROBES | {"t": 1e4 * PROBES["x"]}, {}, "time unit"),
        (PROBES | {"t": PROBES["x"]}, {"model": "forcing"}, "Average"),
        (PROBES, {"viscosity": None}, "No viscosity"),
        (PROBES, {"viscosity": -1}, "positive"),
        (PROBES, {"viscosity": "nan"}, "positive"),
        (PROBES, {"viscocity": 1}, "no option 'viscocity'"),
        (PROBES, {"bounds": (-500, 1000, -500, 1000)}, "same units"),
        (PROBES, {"bounds": (-5e-4, 1e-3, -5e-4, 1e-3)}, "same units"),
        (PROBES, {"bounds": (1, 0, 0, 1)}, "must rise"),
        (PROBES, {"wall": circle(200)}, "same units"),
        (PROBES, {"model": "stresses"}, "needs measured uu"),
        (PROBES, {"closure": "free"}, "closure is given.*Reynolds number.*forcing model"),
        (PROBES | {"t": PROBES["x"]}, {"closure": "free"}, "closure is given.*unsteady model"),
        (PROBES, {"model": "unsteady"}, "stated times"),
        (PROBES, {"identify": "viscosity"}, "needs data with times"),
        (PROBES, {"pressure": TAP}, "on a wall"),
        (
            PROBES,
            {"wall": circle(0.1), "wall_conditions": "0 slip"},
            "1 walls and 2 wall conditions",
        ),
        (PROBES, {"wall_conditions": "fast"}, "not 'fast'"),
        (PROBES, {"frequency": 2}, "Use the harmonic model"),
        (PROBES | {"u": PROBES["u"] - 1}, {"model": "harmonic"}, "no stream"),
        (PROBES, {"probe_spacing": 10}, "Thinning"),
        (STRESSED, {"pressure": TAP, "density": 1000}, "--pressure-unit"),
        (STRESSED, {"pressure": TAP, "pressure_unit": "Pa"}, "--density"),
        (STRESSED, {"pressure": TAP, "pressure_unit": "Cp"}, "--reference-speed"),
        (STRESSED, {"pressure": TAP | {"x": [900.0]}}, "same units"),
    ],
)
def test_it_is_refused(data, options, message):
    with pytest.raises(flowmend.InputError, match=message):
        flowmend.reconstruct(data, **{"viscosity": 0.025, "steps": 100} | options)


def test_a_gpu_that_is_not_there(monkeypatch):
    def no_gpu(kind):
        raise RuntimeError(f"Unknown backend {kind}")

    monkeypatch.setattr("jax.devices", no_gpu)
    with pytest.raises(flowmend.SetupError, match="cuda extra"):
        flowmend.reconstruct(PROBES, viscosity=0.025, device="gpu")


def test_a_loss_that_turns_nan_leaves_no_run(here):
    with pytest.raises(flowmend.TrainingError, match="loss became"):
        flowmend.reconstruct(PROBES, "run", viscosity=1e30, steps=trainer.CHUNK, progress=False)
    assert not list(here.iterdir())
