"""Small files of a made-up town, whose two wards are squares side by side."""

import json

from casework.analysis.cities.building import build_bundle
from casework.analysis.cities.inputs import Choices, Inputs

HEADER = "id,opened,closed,type,unit,latitude,longitude"
ROWS = [
    "1,2025-03-13 08:00:00,2025-03-14 20:00:00,Pothole,1,40.5,-70.9",
    "2,2025-03-13 23:30:00,,Pothole,1,40.6,-70.8",
    "3,2025-03-14 09:00:00,2025-03-14 15:00:00,Graffiti – café,2,40.5,-70.2",
]
DAILY = [("2025-03-13", "1", "streets", 2), ("2025-03-14", "2", "graffiti", 1)]


def square(west, **properties):
    ring = [[west, 40], [west + 0.5, 40], [west + 0.5, 41], [west, 41], [west, 40]]
    return {"type": "Feature", "properties": properties, "geometry": {"type": "Polygon", "coordinates": [ring]}}


WARDS = json.dumps(
    {
        "type": "FeatureCollection",
        "features": [square(-71, objectid=2, ward="1", name="West"), square(-70.5, objectid=1, ward="2", name="East")],
    }
)


def table(*rows, header=HEADER):
    return "\n".join([header, *rows, ""])


def write(folder, name, content):
    (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder / name


def build(folder, *requests, weather=(), boundaries=None, census=None, tracts=None, **choices):
    """Each file is given as its content."""
    single = {"boundaries": boundaries, "census": census, "tracts": tracts}
    inputs = Inputs(
        [write(folder, f"311-{number}", content) for number, content in enumerate(requests or [table(*ROWS)], 1)],
        [write(folder, f"weather-{number}", content) for number, content in enumerate(weather, 1)],
        **{role: write(folder, role, content) for role, content in single.items() if content},
    )
    return build_bundle("Elm", inputs, Choices(**choices))


def values(bundle, path="requests_daily.csv"):
    return [tuple(row.values()) for row in bundle.rows(path)]
