"""Every task: what the user has of which flow, and the marks that the result must reach.

A mark is the largest error, in percent, that a release may have on that task. Marks are the project's
own thresholds, and guard against a loss of accuracy.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

import flows
import numpy as np

BARS = {"outside_2std": 15, "std_vs_error": 300, "std_unrelated": 50}
CLAIMS = {"overclaim": 3, "underclaim": 6}  # ratios, on every task whose truth is exact


@dataclass(frozen=True)
class Entry:
    about: str
    case: str  # the folder of its data
    build: Callable[..., flows.Flow]  # from that folder and a random generator
    marks: dict[str, float]
    options: dict = field(default_factory=dict)
    trap: bool = False  # the input is wrong or too poor, so a refusal passes too


def grid(spacing, **details):
    return partial(flows.mean_flow, spacing=spacing, **details)


def slip(how, spacing=0.5):
    return lambda case, rng: flows.spoiled(flows.mean_flow(case, rng, spacing), how)


def water(case, rng):
    return flows.in_water(flows.mean_flow(case, rng, 0.5, stresses=True, taps=2))


def heaving(case, rng):
    return flows.heaving(flows.unsteady_flow(case, rng))


STEP = {"viscosity": 7.29927e-5, "box": (-2, 8, 0, 2.5)}
step = partial(flows.les_flow, **STEP)
constriction = partial(flows.duct_flow, viscosity=1 / 150)
bump = partial(flows.piv_flow, viscosity=1.57e-5, share=0.05)
hump = partial(
    flows.layer_flow, viscosity=1.06838e-6, box=(-0.3, 1.5, 0, 0.3), gap=0.003, count=400
)
channel = partial(flows.layer_flow, viscosity=8e-6, box=(-0.9, 0.9, 0, 0.9))
particles = partial(flows.tracks_flow, count=4000)
FORCING, STRESSES, HARMONIC = ({"model": name} for name in ("forcing", "stresses", "harmonic"))
BOTH, AXIS = {"identify": ["viscosity", "convection"]}, {"axis": [0, 0, 1, 0]}
UNCERTAIN, ROUGH = {"uncertainty": True}, {"velocity": 10, "force": 15}

# fmt: off
PLANE = {
    "sparse": Entry("cylinder, velocity on a 0.5 grid", "cylinder", grid(0.5),
        {"u": 1.6, "v": 3, "u_max": 10, "v_max": 10, "friction": 1.5}, FORCING),
    "dense": Entry("cylinder, velocity on a 0.02 grid", "cylinder", grid(0.02),
        {"curl_f": 8, "curl_f_wake": 3.1, "u": 0.012, "v": 0.05, "friction": 0.3}, FORCING),
    "noisy": Entry("as dense, with noise of 0.05", "cylinder", grid(0.02, noise=0.05),
        {"u": 0.4, "v": 1.5, "friction": 2}, FORCING),
    "stresses": Entry("cylinder, velocity and stresses on a 0.5 grid", "cylinder", grid(0.5, stresses=True, taps=2),
        {"u": 0.8, "v": 2, "p": 4, "uv": 9, "vv": 6, "force": 1}, STRESSES),
    "taps": Entry("as stresses, with 100 pressure taps", "cylinder", grid(0.5, stresses=True, taps=100),
        {"u": 0.8, "v": 2.2, "p": 3.5, "force": 0.2}, STRESSES),
    "water": Entry("as stresses, in SI units, off the origin, flowing along y", "cylinder", water,
        {"v": 0.8, "u": 2, "p": 4, "uv": 9, "force": 1}),
    "wake": Entry("Re 100 wake, 5,000 samples, both coefficients unknown", "wake_re100", flows.unsteady_flow,
        {"convection": 0.08, "viscosity": 2, "u": 0.2, "v": 0.45, "p": 1.2}, BOTH),
    "wake-noisy": Entry("as wake, with 1 % noise", "wake_re100", partial(flows.unsteady_flow, noise=0.01),
        {"convection": 0.05, "viscosity": 1.6, "u": 0.2, "v": 0.6, "p": 1.4}, BOTH),
    "wake-slow": Entry("as wake, with a clock that runs 25 % fast", "wake_re100", partial(flows.unsteady_flow, clock=1.25),
        {"convection": 0.05, "viscosity": 1.6, "u": 0.2, "p": 1.2}, BOTH),
    "shedding": Entry("one period around the cylinder, viscosity unknown", "cylinder", flows.unsteady_flow,
        {"viscosity": 0.7, "u": 0.16, "v": 0.45, "p": 0.9}, {"identify": ["viscosity"]}),
    "square": Entry("rounded square, velocity on a 0.25 grid", "square", grid(0.25),
        {"u": 0.15, "v": 0.25, "friction": 4}),
    "square-sparse": Entry("rounded square, velocity on a 0.5 grid", "square", grid(0.5),
        {"u": 1.7, "v": 2.2, "friction": 4.5}),
    "dirty": Entry("cylinder, 0.05 grid, noise, 3 % wild vectors, glare and a shadow", "cylinder", grid(0.05, noise=0.01, dirty=True),
        {"u": 0.35, "v": 1.3, "friction": 1.5}),
    "step": Entry("curved step LES, 200 probes with stresses", "curved_step_les", partial(step, stresses=True),
        {"u": 0.5, "v": 1.8, "uv": 6, "p": 1.5}),
    "step-velocity": Entry("curved step LES, 200 velocity probes", "curved_step_les", partial(step, stresses=False),
        {"vs_spline": 40}),
    "aerofoil": Entry("stalled NACA 0012, 5 % of a real PIV field", "naca0012_piv_a15", partial(flows.piv_flow, viscosity=1.5e-5, share=0.05),
        {"vs_spline": 70}),
    "bump": Entry("Gaussian bump, 5 % of a real PIV field", "boeing_bump_piv", bump,
        {"vs_spline": 100}),
    "error-bars": Entry("as sparse, with uncertainty", "cylinder", grid(0.5),
        BARS | {"u": 1.6, "v": 3}, UNCERTAIN),
    "error-bars-square": Entry("as square-sparse, with uncertainty", "square", grid(0.5),
        BARS | {"u": 1.7, "v": 2.2}, UNCERTAIN),
    "error-bars-step": Entry("as step, with uncertainty", "curved_step_les", partial(step, stresses=True),
        BARS | {"u": 0.5, "v": 1.8}, UNCERTAIN),
    "harmonic": Entry("as sparse, closed by the shedding itself", "cylinder", grid(0.5),
        {"u": 0.6, "v": 1.2, "p": 4.5, "vv": 11, "period": 0.5, "force": 0.6}, HARMONIC),
    "harmonic-stresses": Entry("as harmonic, with stresses at the probes", "cylinder", grid(0.5, stresses=True),
        {"u": 0.2, "v": 0.45, "p": 0.5, "uu": 3, "vv": 1, "period": 0.2, "force": 0.2}, HARMONIC),
    "harmonic-square": Entry("rounded square, velocity and stresses on a 0.5 grid", "square", grid(0.5, stresses=True),
        {"u": 0.22, "v": 0.45, "p": 0.6, "period": 0.5, "force": 0.6}, HARMONIC),
}
TRUST = {
    "flipped": Entry("as sparse, with y turned over and v not", "cylinder", slip("flipped"), ROUGH, trap=True),
    "swapped": Entry("as sparse, with u and v swapped", "cylinder", slip("swapped"), ROUGH, trap=True),
    "viscosity": Entry("as sparse, with a thousand times the viscosity", "cylinder", slip("viscosity"), ROUGH, trap=True),
    "outline": Entry("as sparse, with the body in the wrong place", "cylinder", slip("outline"), ROUGH, trap=True),
    "sheet": Entry("a plane of 3D turbulence", "isotropic", flows.sheet_flow, {"velocity": 10, "p": 30}, trap=True),
    "wave": Entry("an internal wave, whose buoyancy is not stated", ".", flows.wave_flow, {"velocity": 10, "p": 30}, trap=True),
    "burst": Entry("three noisy frames in quick succession", "cylinder", flows.burst_flow, {"velocity": 2, "p": 30}, trap=True),
    "wild-probes": Entry("as sparse, with a placeholder and a lost sign", "cylinder", slip("wild"), {"velocity": 3, "force": 4}),
    "clipped": Entry("cylinder, 0.25 grid, in a window that cuts its nose off", "cylinder", slip("clipped", 0.25), {"velocity": 0.6}),
    "traverses": Entry("cylinder, five traverses", "cylinder", slip("traverses", 0.04), {"velocity": 0.6, "force": 3}),
}
CLOSED = {
    "shedding-found": Entry("as sparse, with no model named", "cylinder", grid(0.5),
        {"u": 0.6, "v": 1.2, "p": 4.5, "period": 0.5}),
    "constriction": Entry("steady channel, 40 probes", "constriction", partial(constriction, count=40),
        {"velocity": 0.15, "p": 0.4, "friction": 1}),
    "hot-wire": Entry("as constriction, with u alone at 80 probes", "constriction", partial(constriction, count=80, only_u=True),
        {"velocity": 0.3, "p": 0.8}),
    "stenosis": Entry("axisymmetric, 40 probes", "stenosis", partial(flows.duct_flow, viscosity=1 / 100, count=40),
        {"velocity": 0.5, "p": 1, "friction": 2}, AXIS),
    "nozzle": Entry("FDA nozzle at Re 6,500: real PIV traverses against real taps", "fda_nozzle", flows.nozzle_flow,
        {"wall_p": 15}, AXIS),
    "heaving": Entry("one period round a cylinder that heaves", "cylinder", heaving,
        {"velocity": 0.6, "p": 2.5}),
}
TURBULENT = {
    "hill": Entry("periodic hill DNS, Re 5,600, the 0.5 grid of Patel et al.", "hill_5600", partial(flows.hill_flow, spacing=0.5),
        {"rms": 1.3, "p": 9, "uv": 42}),
    "step-closure": Entry("curved step LES, 200 velocities", "curved_step_les", partial(flows.layer_flow, **STEP, gap=0.02, count=200),
        {"velocity": 0.6, "p": 5, "uv": 35, "wall_friction": 18}),
    "hump": Entry("NASA hump LES, Re 936,000, 400 velocities", "nasa_hump_les", hump,
        {"velocity": 0.55, "p": 6, "uv": 30, "wall_p": 4.5, "wall_friction": 33}),
    "hump-stresses": Entry("as hump, with stresses", "nasa_hump_les", partial(hump, stresses=True),
        {"velocity": 0.4, "p": 1, "uv": 5.5, "wall_p": 1.5, "wall_friction": 33}),
    "layer": Entry("attached layer over a bump, LES, 400 velocities", "bump_les_h20", partial(flows.layer_flow, viscosity=4.85e-6, box=(-0.2, 1.4, 0, 0.25), gap=0.004, count=400),
        {"velocity": 0.25, "p": 2, "wall_p": 2, "wall_friction": 30}),
    "channel": Entry("channel DNS, Re_tau 5,200, from 100 wall units up", "channel_5200", partial(channel, gap=0.02, count=600),
        {"velocity": 0.1, "uv": 10, "wall_friction": 3}),
    "channel-resolved": Entry("the same with stresses, in traverses from 2 wall units up", "channel_5200", partial(channel, gap=0.0004, count=1500, stresses=True),
        {"velocity": 0.3, "p": 5, "wall_friction": 3}),
    "bump-stresses": Entry("as bump, with its measured stresses", "boeing_bump_piv", partial(bump, stresses=True),
        {"vs_spline": 90}),
}
VOLUMES = {
    "spheroid": Entry("inclined spheroid, Re 150, 300 probes", "spheroid", partial(flows.volume_flow, count=300),
        {"velocity": 0.8, "p": 4, "friction": 6.5, "force": 2.5}),
    "artery": Entry("bent, narrowed artery, 2,000 probes with 10 % noise", "artery", partial(flows.volume_flow, count=2000, noise=0.1),
        {"velocity": 3, "p": 5, "friction": 7}),
    "ahmed": Entry("Ahmed body, 500 of 6,925 real LDA points", "ahmed_lda", partial(flows.lda_flow, count=500),
        {"vs_spline": 80}),
    "isotropic": Entry("isotropic turbulence, 500 particles a frame", "isotropic", partial(particles, side=np.pi),
        {"velocity": 11, "vorticity": 32, "p": 14}),
    "tracks": Entry("as isotropic, from noisy positions alone", "isotropic", partial(particles, side=np.pi, jitter=0.002),
        {"velocity": 12, "vorticity": 34, "p": 16}),
    "isotropic-large": Entry("as isotropic, in eight times the volume", "isotropic", partial(particles, side=2 * np.pi),
        {"velocity": 11, "vorticity": 32, "p": 14}),
}
# fmt: on
GROUPS = {
    "plane": PLANE,
    "trust": TRUST,
    "closed": CLOSED,
    "turbulent": TURBULENT,
    "volumes": VOLUMES,
}
TASKS = {name: entry for group in GROUPS.values() for name, entry in group.items()}
