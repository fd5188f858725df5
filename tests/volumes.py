"""Exact flows in three dimensions, and surfaces to go with them."""

import numpy as np
from scipy.spatial import ConvexHull
from support import scattered

CUBE = (-1.5, 1.5) * 3


def stokes(x, y, z, viscosity, radius=0.5):
    """Creeping flow along x round a sphere."""
    r = np.sqrt(x**2 + y**2 + z**2)
    a, b = 3 * radius / (4 * r), radius**3 / (4 * r**3)
    along = (3 * b - a) * x / r**2
    u, v, w = 1 - a - b + along * x, along * y, along * z
    return {"u": u, "v": v, "w": w, "p": -2 * viscosity * a * x / r**2}


def beltrami(x, y, z, t, viscosity=0.1, stream=0.5):
    """The ABC flow, decaying and carried along x. Its vorticity is its velocity less the stream."""
    x, decay = x - stream * t, np.exp(-viscosity * t) / 2
    u, v, w = (decay * (np.sin(a) + np.cos(b)) for a, b in ((z, y), (x, z), (y, x)))
    return {"u": u + stream, "v": v, "w": w, "p": -(u**2 + v**2 + w**2) / 2}


def beltrami_tracks(count, frames=21, step=0.05, noise=0.0, sides=(3, 3, 3)):
    rng = np.random.default_rng(0)
    places, rows = rng.uniform(0, sides, (count, 3)), []

    def velocity(places, t):
        return np.column_stack([beltrami(*places.T, t)[name] for name in "uvw"])

    for t in step * np.arange(frames):
        rows.append(np.c_[np.arange(count), places, np.full(count, t)])
        places = places + step * velocity(places + step / 2 * velocity(places, t), t + step / 2)
    rows = np.vstack(rows)
    rows[:, 1:4] += rng.normal(0, noise, (len(rows), 3))
    return dict(zip(("track", *"xyzt"), rows.T, strict=True))


def round_sphere(count, seed=0):
    points = scattered(count, seed, **dict.fromkeys("xyz", CUBE[:2]))
    outside = sum(own**2 for own in points.values()) > 0.5**2
    return {axis: own[outside] for axis, own in points.items()}


def sphere(radius=0.5, centre=(0, 0, 0), count=1500):
    """Its triangles face either way."""
    height, angle = np.linspace(-1, 1, count), np.arange(count) * np.pi * (3 - 5**0.5)
    ring = np.sqrt(1 - height**2)
    return hull(centre + radius * np.c_[ring * np.cos(angle), ring * np.sin(angle), height])


def hull(points):
    return points[ConvexHull(points).simplices]


def block(low, high):
    return hull(np.stack(np.meshgrid(*zip(low, high, strict=True)), -1).reshape(-1, 3) * 1.0)


def tube(start, end, radius, count=48):
    """Open, and of triangles as long as itself, as CAD programs write them."""
    along = np.subtract(end, start)
    across = np.linalg.svd(along[None])[2][1:]
    angle = np.linspace(0, 2 * np.pi, count, endpoint=False)
    a = start + radius * np.c_[np.cos(angle), np.sin(angle)] @ across
    b = np.roll(a, 1, 0)
    return np.vstack([np.stack([a, b, a + along], 1), np.stack([b, b + along, a + along], 1)])


def write_stl(path, triangles):
    rows = np.zeros(len(triangles), [("normal", "<3f4"), ("corners", "<(3,3)f4"), ("spare", "<u2")])
    rows["corners"] = triangles
    path.write_bytes(
        b"solid in name only".ljust(80) + np.uint32(len(rows)).tobytes() + rows.tobytes()
    )
    return path
