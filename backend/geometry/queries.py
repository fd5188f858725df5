"""Nearest points on triangles, and rays through them, from libigl."""

import numpy as np

from flowmend.backend.geometry.shell import area_vectors, unit
from flowmend.backend.shapes import Cloud, Points, Values

SIGHTS, CLEAR = 12, 2.5  # rays, and the majority of them that overrules the nearest face


class Queries:
    def __init__(self, points: Cloud, faces: np.ndarray) -> None:
        import igl  # plane flows are spared the time

        self._igl, self._mesh = igl, (np.array(points, float), np.array(faces, np.int64))
        self._tree = igl.AABB()
        self._tree.init(*self._mesh)
        self.normals = unit(area_vectors(points[faces]))
        # Weighted thus, the normals tell the side rightly at edges and corners too.
        by_angle = igl.PerVertexNormalsWeightingType.PER_VERTEX_NORMALS_WEIGHTING_TYPE_ANGLE
        self._of_points = igl.per_vertex_normals(*self._mesh, by_angle)
        alike = igl.PerEdgeNormalsWeightingType.PER_EDGE_NORMALS_WEIGHTING_TYPE_UNIFORM
        self._of_edges, ends, self._edge = igl.per_edge_normals(*self._mesh, alike)
        self._at_rim = np.isin(np.arange(len(points)), ends[np.bincount(self._edge) != 2])

    def nearest(self, places: Points) -> tuple[Points, np.ndarray]:
        """The nearest point, and its face."""
        if not len(places):
            return places, np.zeros(0, int)
        _, face, found = self._tree.squared_distance(*self._mesh, np.array(places, float))
        return found, face

    def clearance(self, places: Points) -> Values:
        """Positive in front of the faces. Beyond a rim, it is the height over their plane."""
        found, face = self.nearest(places)
        if not len(face):
            return np.zeros(0)
        corners = self._mesh[1][face]
        shares = self._igl.barycentric_coordinates(found, *self._mesh[0][corners.T])
        clear = (shares > 1e-6).sum(1, keepdims=True)
        of_edge = self._of_edges[self._edge[face + len(self.normals) * shares.argmin(1)]]
        of_point = self._of_points[corners[np.arange(len(face)), shares.argmax(1)]]
        normals = np.select([clear == 1, clear == 2], [of_point, of_edge], self.normals[face])
        heights = ((places - found) * unit(np.nan_to_num(normals))).sum(1)
        if (rows := np.flatnonzero(self._at_rim[corners].any(1))).size:
            facing = np.sign(self._facing(places[rows]) + CLEAR * np.sign(heights[rows]))
            heights[rows] = facing * abs(heights[rows])
        return np.asarray(heights)

    def _facing(self, places: Points) -> Values:
        """Fronts less backs that are seen all round. Where surfaces cross, a rim may mislead."""
        rays = unit(np.random.default_rng(0).normal(size=(SIGHTS // 2, 3)))
        rays = np.tile(np.vstack([rays, -rays]), (len(places), 1))
        hit = self.first_hit(places.repeat(SIGHTS, 0), rays)
        sides = -np.sign((rays * self.normals[hit]).sum(1)) * (hit >= 0)
        return np.asarray(sides.reshape(-1, SIGHTS).sum(1))

    def first_hit(self, starts: Points, directions: Points) -> np.ndarray:
        """The face that each ray meets first, or -1."""
        return np.asarray(self._tree.intersect_ray_first(*self._mesh, starts, directions)[0])

    def depth(self, starts: Points, ends: Points) -> Values:
        """How many more solids the way from each start leaves than it enters."""
        steps = ends - starts
        hits = self._tree.intersect_ray(*self._mesh, starts, steps)
        pairs = [(ray, hit[0]) for ray, own in enumerate(hits) for hit in own if hit[1] < 1]
        ray, face = np.reshape(pairs, (-1, 2)).astype(int).T
        signs = np.sign((steps[ray] * self.normals[face]).sum(1))
        return np.asarray(np.bincount(ray, signs, len(starts)), float)
