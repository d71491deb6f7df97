"""Every operation once more, from the files' text and an internal record. It shares no code with the product."""

import csv
import json
import math
from collections import Counter
from datetime import date, timedelta


class Plain:
    def __init__(self, files):
        self.files = files
        self.tables = {
            path.removesuffix(".csv"): list(csv.DictReader(files[path].decode().splitlines()))
            for path in files
            if path.endswith(".csv")
        }

    def rows(self, family, start, end, unit=None, table="requests_daily", **_):
        rows = self.tables[table]
        return [r for r in rows if r["family"] == family and start <= r["date"] <= end and unit in (None, r["unit"])]

    def sums(self, by, column="requests", **scope):
        sums = Counter()
        for row in self.rows(**scope):
            sums[row[by]] += float(row[column] or 0)
        return sums

    def count(self, **scope):
        return {"value": self.sums("family", **scope).total()}

    def peak(self, **scope):
        return {"value": max(self.sums("date", **scope).values())}

    def rank(self, k, **scope):
        sums = self.sums("unit", **scope)
        last = sorted(sums.values())[-k]
        return {"ranking": {unit: value for unit, value in sums.items() if value >= last}}

    def trend(self, earlier_start, earlier_end, **scope):
        assert earlier_end < scope["start"]
        later = self.count(**scope)["value"]
        earlier = self.count(**scope | {"start": earlier_start, "end": earlier_end})["value"]
        return {"earlier": earlier, "later": later, "value": (later - earlier) * 100 / earlier}

    def compare_volume(self, units, **scope):
        sums = self.sums("unit", **scope)
        return {"ranking": {unit: sums[unit] for unit in units}}

    def compare_closure(self, units, **scope):
        days, closed = (self.sums("unit", name, table="closures_daily", **scope) for name in ("total_days", "closed"))
        return {"ranking": {unit: days[unit] / closed[unit] for unit in units}}

    def correlation(self, station, measure, **scope):
        requests = self.sums("date", **scope)
        pairs = [
            (requests[row["date"]], float(row[measure]))
            for row in self.tables["weather_daily"]
            if row["station"] == station and scope["start"] <= row["date"] <= scope["end"] and row[measure]
        ]
        n, (x, y) = len(pairs), map(sum, zip(*pairs, strict=True))
        xy, xx, yy = (sum(pair[i] * pair[j] for pair in pairs) for i, j in [(0, 1), (0, 0), (1, 1)])
        return {"value": (n * xy - x * y) / math.sqrt((n * xx - x * x) * (n * yy - y * y))}

    def rate(self, **scope):
        (people,) = (int(row["population"]) for row in self.tables["census_proxy"] if row["unit"] == scope["unit"])
        return {"value": self.count(**scope)["value"] / people * 10_000}

    def sample_near(self, family, unit, latitude, longitude, radius_km):
        """On a flat map, so this also shows that the way to measure does not matter."""
        features = json.loads(self.files["boundaries.geojson"])["features"]
        (shape,) = (feature["geometry"] for feature in features if feature["properties"]["unit"] == unit)
        polygons = shape["coordinates"] if shape["type"] == "MultiPolygon" else [shape["coordinates"]]
        edges = [edge for polygon in polygons for ring in polygon for edge in zip(ring, ring[1:], strict=False)]  # noqa: RUF007
        value = 0
        for row in self.tables["points"]:
            x, y = float(row["longitude"]), float(row["latitude"])
            east = (x - longitude) * math.cos(math.radians(latitude))
            if row["family"] == family and 111.2 * math.hypot(east, y - latitude) <= radius_km:
                crossing = [(a, b) for a, b in edges if (a[1] > y) != (b[1] > y)]
                value += sum(x < a[0] + (y - a[1]) * (b[0] - a[0]) / (b[1] - a[1]) for a, b in crossing) % 2
        return {"value": value}

    def missing_family(self, category, **scope):
        assert not any(category in f"{row['family']} {row['type']}".lower() for row in self.tables["families"])
        return self.count(**scope) | {"missing": category, "alternative": scope["family"]}

    def missing_grain(self, grain, **scope):
        assert "hour" in grain
        return self.peak(**scope) | {"missing": "hour", "alternative": "day"}

    def missing_days(self, family, start, end):
        coverage = json.loads(self.files["manifest.json"])["families"][family]["coverage"]
        first, last = date.fromisoformat(start), date.fromisoformat(end)
        days = [str(first + timedelta(number)) for number in range((last - first).days + 1)]
        assert len(days) >= 14
        covered = [day for day in days if coverage["start"] <= day <= coverage["end"]]
        return len(days) - sum(
            not any(gap["start"] <= day <= gap["end"] for gap in coverage["gaps"]) for day in covered
        )


def assert_recomputed(files, tasks):
    plain = Plain(files)
    for task in tasks:
        internal, truth = task.internal, task.truth
        given, target = internal["constraints"], truth["scorer"]["target"]
        expected = getattr(plain, internal["operation"])(**given)
        assert expected.keys() == target.keys()
        for name, value in target.items():
            if name == "ranking":
                values = [row["value"] for row in value]
                assert values == sorted(values, reverse=True)
                assert {row["unit"] for row in value} == expected[name].keys()
                assert all(abs(row["value"] - expected[name][row["unit"]]) < 1e-4 for row in value), internal
                assert truth["reference"]["structured_result"][name] == value[: given.get("k", 2)]
            else:
                assert value == expected[name] or abs(value - expected[name]) < 1e-4, internal
                assert truth["reference"]["structured_result"][name] == value
        for start, end in [("start", "end"), ("earlier_start", "earlier_end")]:
            if start in given:
                assert plain.missing_days(given["family"], given[start], given[end]) == 0
