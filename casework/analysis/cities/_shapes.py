"""Reading areas from GeoJSON or TopoJSON, and finding the area that holds each point."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate
from pathlib import Path
from typing import Any

from casework.analysis.cities._small_files import first_bytes, json_of
from civi.errors import Refused
from civi.tables.rows import as_text

_KILOMETRES_PER_DEGREE = 111.195


@dataclass(frozen=True)
class Area:
    properties: dict[str, str]
    shape: Any


def is_geojson(path: Path) -> bool:
    head = first_bytes(path, 4096).replace(b"\x00", b"")
    return any(word in head for word in (b'"FeatureCollection"', b'"features"', b'"Topology"'))


def read_areas(path: Path) -> list[Area]:
    import shapely
    from shapely.geometry import shape

    if first_bytes(path, 4) in (b"PK\x03\x04", b"\x00\x00\x27\x0a"):
        raise Refused(f"{path.name} is a zip or a shapefile. Download the boundaries as GeoJSON.")
    match document := json_of(path):
        case {"features": [_, *_] as features}:
            pass
        case {"type": "Topology", "objects": dict(objects)} if len(objects) == 1:
            features = [{"topology": one} for layer in objects.values() for one in layer.get("geometries", [layer])]
        case _:
            raise Refused(f"{path.name} is not a GeoJSON FeatureCollection with features, nor TopoJSON of one layer.")
    areas = []
    for number, feature in enumerate(features, 1):
        try:
            if "topology" in feature:
                feature = feature["topology"] | {"geometry": _from_arcs(feature["topology"], document)}
            if not feature["geometry"]:
                continue
            outline = shapely.force_2d(shape(feature["geometry"]))
            properties = ({"id": feature["id"]} if "id" in feature else {}) | (feature.get("properties") or {})
        except (LookupError, TypeError, ValueError, AttributeError, shapely.errors.ShapelyError) as error:
            raise Refused(f"{path.name}, feature {number}: its geometry cannot be read.") from error
        west, south, east, north = outline.bounds
        if not outline.area:
            raise Refused(f"{path.name}, feature {number}: this is a {outline.geom_type} without an area.")
        if not (west >= -180 and east <= 180 and south >= -90 and north <= 90):
            raise Refused(f"{path.name}, feature {number}: it is not in longitude and latitude. Export it as WGS 84.")
        areas.append(Area({name: as_text(value).strip() for name, value in properties.items()}, _valid(outline)))
    if not areas:
        raise Refused(f"{path.name} has no feature with a geometry.")
    return areas


def _valid(outline: Any) -> Any:
    import shapely

    if outline.is_valid and outline.geom_type != "GeometryCollection":
        return outline
    return shapely.union_all([part for part in shapely.get_parts(shapely.make_valid(outline)) if part.area])


def _from_arcs(geometry: dict[str, Any], topology: dict[str, Any]) -> dict[str, Any]:
    def arc(index: int) -> list[Any]:
        points = topology["arcs"][index if index >= 0 else ~index]
        if transform := topology.get("transform"):
            axes = zip(zip(*points, strict=True), transform["scale"], transform["translate"], strict=False)
            points = list(zip(*([at * by + to for at in accumulate(steps)] for steps, by, to in axes), strict=True))
        return points if index >= 0 else points[::-1]

    def joined(arcs: list[Any]) -> list[Any]:
        is_ring = isinstance(arcs[0], int)
        return [point for index in arcs for point in arc(index)] if is_ring else [joined(inner) for inner in arcs]

    return {"type": geometry["type"], "coordinates": joined(geometry["arcs"])}


def locate(shapes: Sequence[Any], longitudes: Any, latitudes: Any) -> Any:
    """For each point, the index of the first shape that holds or touches it, or -1."""
    import numpy as np
    import shapely

    x, y = np.asarray(longitudes, dtype=float), np.asarray(latitudes, dtype=float)
    found = np.full(len(x), -1, dtype=np.int32)
    for index, outline in enumerate(shapes):
        west, south, east, north = outline.bounds
        near = np.flatnonzero((found < 0) & (x >= west) & (x <= east) & (y >= south) & (y <= north))
        shapely.prepare(outline)
        found[near[shapely.intersects_xy(outline, x[near], y[near])]] = index
    return found


def square_kilometres(outline: Any) -> float:
    return outline.area * _KILOMETRES_PER_DEGREE**2 * math.cos(math.radians(outline.centroid.y))
