"""A city's bundle from rows as wide as Chicago's, beside a plain pandas script that makes the daily table alone.

`--rows` sets the size. The second build, of ten times the rows, needs about 600 bytes of temporary disk for each.
"""

import argparse
import csv
import json
import os
import subprocess
import sys
import time
from pathlib import Path

from benchmarks import harness

_KEPT = {"Pothole in Street Complaint": "streets", "Garbage Cart Maintenance": "sanitation"}
_KEPT |= {"Street Light Out Complaint": "lighting", "Graffiti Removal Request": "graffiti"}
_TYPES = [*_KEPT, *_KEPT, "311 INFORMATION ONLY CALL", "Abandoned Vehicle Complaint"]
_ACROSS, _DOWN, _SIDE = 11, 7, 0.03
_DATE = "%m/%d/%Y %I:%M:%S %p"

_PANDAS = f"""
import sys
import pandas as pd
rows = pd.read_csv(sys.argv[1], usecols=["SR_NUMBER", "SR_TYPE", "CREATED_DATE", "DUPLICATE", "COMMUNITY_AREA"])
rows = rows.drop_duplicates("SR_NUMBER")
rows = rows[~rows.DUPLICATE]
rows["family"] = rows.SR_TYPE.map({_KEPT})
rows = rows.dropna(subset=["family", "COMMUNITY_AREA"])
rows["date"] = pd.to_datetime(rows.CREATED_DATE, format="{_DATE}").dt.normalize()
rows["unit"] = rows.COMMUNITY_AREA.astype(int)
rows.groupby(["date", "unit", "family"]).size().rename("requests").to_csv(sys.argv[2])
"""

_WRITE = f"""
COPY (
    WITH drawn AS (
        SELECT range AS n, hash(range, 1) AS a, hash(range, 2) AS b, (hash(range, 3) % {_ACROSS * _DOWN})::INT AS area,
            TIMESTAMP '2024-01-01' + to_seconds((hash(range, 4) % (731 * 86400))::BIGINT) AS opened,
            41.7 + (area // {_ACROSS} + 0.01 + a % 98000 / 1e5) * {_SIDE} AS north,
            -87.9 + (area % {_ACROSS} + 0.01 + b % 98000 / 1e5) * {_SIDE} AS east,
            strftime(opened + to_seconds((b % 2000000)::BIGINT), '{_DATE}') AS closed
        FROM range(ROWS))
    SELECT printf('SR24-%08d', n - (n % 500 = 1)::INT) SR_NUMBER, {_TYPES}[1 + (a % {len(_TYPES)})::INT] SR_TYPE,
        'PHF' SR_SHORT_CODE, '311 City Services' CREATED_DEPARTMENT,
        'CDOT - Department of Transportation' OWNER_DEPARTMENT, 'Completed' STATUS, 'Mobile Device' ORIGIN,
        strftime(opened, '{_DATE}') CREATED_DATE, closed LAST_MODIFIED_DATE, if(b % 9 = 0, NULL, closed) CLOSED_DATE,
        a % 9000 || ' N EXAMPLE AVE' STREET_ADDRESS, 'Chicago' CITY, 'Illinois' STATE, 60600 + area ZIP_CODE,
        a % 9000 STREET_NUMBER, 'N' STREET_DIRECTION, 'EXAMPLE' STREET_NAME, 'AVE' STREET_TYPE, b % 25 = 0 DUPLICATE,
        false LEGACY_RECORD, NULL LEGACY_SR_NUMBER, NULL PARENT_SR_NUMBER,
        if(n % 200 = 7, NULL, area + 1) COMMUNITY_AREA, 1 + a % 50 WARD, 14 ELECTRICAL_DISTRICT,
        'K024' ELECTRICITY_GRID, 2 POLICE_SECTOR, 12 POLICE_DISTRICT, 1225 POLICE_BEAT, 46 PRECINCT,
        NULL SANITATION_DIVISION_DAYS, hour(opened) CREATED_HOUR, dayofweek(opened) CREATED_DAY_OF_WEEK,
        month(opened) CREATED_MONTH, 1162234.142489 + a % 9999 X_COORDINATE, 1896559.966858 + b % 9999 Y_COORDINATE,
        if(n % 200 = 7, NULL, north) LATITUDE, east LONGITUDE, printf('(%.14f, %.14f)', north, east) "LOCATION"
    FROM drawn
) TO 'PATH'
"""


def _write_requests(path: Path, rows: int) -> None:
    """In a process of its own, whose memory later processes do not inherit as their peak."""
    query = _WRITE.replace("range(ROWS)", f"range({rows})").replace("'PATH'", f"'{path}'")
    subprocess.run(
        [sys.executable, "-c", "import duckdb, sys; duckdb.sql(sys.argv[1])", query], check=True, capture_output=True
    )


def _write_boundaries(path: Path) -> None:
    from shapely import box

    corners = [(-87.9 + at % _ACROSS * _SIDE, 41.7 + at // _ACROSS * _SIDE) for at in range(_ACROSS * _DOWN)]
    shapes = [box(x, y, x + _SIDE, y + _SIDE).segmentize(_SIDE / 150).__geo_interface__ for x, y in corners]
    features = [{"properties": {"area_numbe": at}, "geometry": shape} for at, shape in enumerate(shapes, 1)]
    path.write_text(json.dumps({"type": "FeatureCollection", "features": features}))


def _measure(*command: str | Path) -> tuple[float, float, float]:
    """Seconds, seconds of CPU, and peak memory in MB."""
    started = time.perf_counter()
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    assert status == 0, command
    return time.perf_counter() - started, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def _table(path: Path) -> set[tuple[str, ...]]:
    with path.open() as file:
        return set(map(tuple, csv.reader(file)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=2_500_000)
    parser.add_argument("--no-tenfold", action="store_true", help="skip the build of ten times the rows")
    options = parser.parse_args()
    requests, boundaries, daily, output = (harness.DATA_DIR / name for name in ("311.csv", "a.geojson", "daily", "out"))
    _write_boundaries(boundaries)
    build = *harness.CIVI, "city", "build", "Chicago", "--requests", requests, "--boundaries", boundaries

    _write_requests(requests, options.rows)
    commands = [(*build, "--output", output), (sys.executable, "-c", _PANDAS, requests, daily)]
    rounds = [[_measure(*command) for command in commands] for _ in range(3)]
    (seconds, cpu, memory), (pandas_seconds, pandas_cpu, pandas_memory) = (
        sorted(measured)[1] for measured in zip(*rounds, strict=True)
    )
    assert _table(daily) == _table(output / "requests_daily.csv"), "The two daily tables differ."
    harness.show(f"CSV of {options.rows:,} rows and 39 columns", requests.stat().st_size / 2**20, "MB")
    harness.show("civi city build, whole command, median of 3", seconds, "s")
    harness.show("  its CPU time", cpu, "s")
    harness.show("  its peak memory", memory, "MB", at_most=1000)
    harness.show("pandas, five columns, the daily table alone", pandas_seconds, "s")
    harness.show("  its CPU time", pandas_cpu, "s")
    harness.show("  its peak memory", pandas_memory, "MB")
    harness.show("Times as fast as pandas", pandas_seconds / seconds, "×", at_least=2)
    if not options.no_tenfold:
        _write_requests(requests, 10 * options.rows)
        seconds, _, memory = _measure(*build)
        harness.show(f"civi city build, {10 * options.rows:,} rows", seconds, "s")
        harness.show("  its peak memory", memory, "MB", at_most=1000)


if __name__ == "__main__":
    main()
