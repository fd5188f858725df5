"""The stresses on a wall whose turbulent layer the network follows."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from jax import Array
from scipy.spatial import KDTree

from flowmend.backend.calculus.flow import Flow
from flowmend.backend.geometry.shell import Shell
from flowmend.backend.geometry.wall import Wall, leftward
from flowmend.backend.physics import wall_law
from flowmend.backend.physics.models.turbulent import whole_stress
from flowmend.backend.problem.problem import Problem
from flowmend.backend.shapes import Values
from flowmend.backend.solution.solution import Solution
from flowmend.backend.tables import Table


class Layer(NamedTuple):
    """Along a wall. Stresses are over density."""

    friction: np.ndarray
    pressure: np.ndarray
    doubt: np.ndarray  # the error in the friction where the law of the wall fails
    height: float  # of the lowest probes
    swirl_friction: np.ndarray | None


def layer_on(solution: Solution, wall: Wall) -> Layer:
    """Two estimates of the friction err in different ways, so they are blended.

    The network's own stress knows the layer's history, but only as well as it is trained. The law
    of the wall is exact in the sublayer, and otherwise knows only the place itself.
    """
    problem, nu, plan = solution.problem, solution.viscosity, solution.problem.plan.layers
    along, height = tangents(wall.points[None], wall)[0], probed_height(problem, wall)
    normal = leftward(along)
    on, above = (
        solution.derived(wall.points + own * normal, near_wall)
        for own in (0, plan.matching * height)
    )

    def stress(a: np.ndarray, b: np.ndarray) -> np.ndarray:
        pairs = ((i, j, "".join(sorted("xy"[i] + "xy"[j]))) for i in (0, 1) for j in (0, 1))
        return np.sum([a[:, i] * on[f"stress_{name}"] * b[:, j] for i, j, name in pairs], axis=0)

    speed, gradient = (_along(above, names, along) for names in ("uv", ("f_x", "f_y")))
    swirl = above.get("w", 0 * speed)
    whole = np.copysign(np.hypot(speed, swirl), speed) + 1e-30
    law = wall_law.friction(whole, plan.matching * height, gradient * speed / whole, nu) / whole
    shares = np.array([plan.law_share, 1 - plan.law_share])
    friction = shares @ [law * speed, stress(along, normal)]
    doubt = np.hypot(law_error(problem, friction, height, gradient), law * speed - friction)
    turning = None
    if "w" in above:
        turning = shares @ [law * swirl, _along(on, ("stress_xz", "stress_yz"), normal)]
    pressure = solution.fields(wall.points).get("p", np.nan) - stress(normal, normal)
    return Layer(friction, pressure, doubt, height, turning)


def law_error(problem: Problem, friction: Values, height: float, gradient: Values) -> Values:
    """In the friction that the law of the wall gives. It fades in the sublayer."""
    plan, size = problem.plan.layers, abs(friction) + 1e-30
    y_plus = height * np.sqrt(size) / problem.settings.viscosity
    failing = np.hypot(plan.law_error * friction, plan.gradient_error * height * gradient)
    return failing * np.minimum(y_plus / plan.logarithmic + height * abs(gradient) / size, 1)


def probed_height(problem: Problem, wall: Wall | Shell) -> float:
    """The distance from the wall down to which the probes tell the flow."""
    plan, places = problem.plan.layers, problem.places.data
    unit = problem.wall_unit * problem.scales.length
    some = places[:: len(places) // 5000 + 1]
    if isinstance(wall, Shell):
        gaps = replace(problem.domain, walls=(wall,)).nearest_wall(some)[1]
    else:
        fine = wall.refined(max(unit, wall.arc[-1] / 20_000)).points
        gaps = KDTree(problem.domain.folded(fine)).query(some)[0]
    return max(float(np.quantile(gaps, plan.lowest_probes)), unit)


def tangents(outlines: np.ndarray, wall: Wall) -> np.ndarray:
    """Unit vectors, by time, point and axis."""
    found = np.gradient(outlines, wall.arc, axis=1)
    if wall.closed:
        found[:, 0] = found[:, -1] = found[:, 0] + found[:, -1]
    return np.asarray(found / np.linalg.norm(found, axis=2, keepdims=True))


def _along(table: Table, names: tuple[str, str] | str, direction: np.ndarray) -> np.ndarray:
    return np.asarray(table[names[0]] * direction[:, 0] + table[names[1]] * direction[:, 1])


def near_wall(flow: Flow) -> dict[str, Array]:
    stress, axes = whole_stress(flow).value, list(enumerate(flow.space))
    return (
        flow.components
        | {f"stress_{a}{b}": stress[i, j] for i, a in axes for j, b in axes[i:]}
        | {f"f_{axis}": flow.pressure.gradient[i] for i, axis in axes}
    )
