"""Four cities' real files, against counts made without DuckDB."""

import csv
import json
from collections import Counter
from datetime import datetime
from zoneinfo import ZoneInfo

import pytest

from casework.analysis.cities.building import build_bundle, survey
from casework.analysis.cities.inputs import Choices, Inputs
from tests.shared_data import DATA, needs_data

pytestmark = needs_data
AUSTIN, BOSTON, CHICAGO, SF = (DATA / "cities" / name for name in ("austin", "boston", "chicago", "san-francisco"))
US = "%m/%d/%Y %I:%M:%S %p"


def records(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return json.load(file) if path.suffix == ".json" else list(csv.DictReader(file))


def whole(path, **others):
    """The bundle in which every type has a family."""
    inputs = Inputs([path], **others)
    types = survey(Inputs([path], boundaries=others.get("boundaries")), Choices())["types"]
    return build_bundle("City", inputs, Choices(families={kind["name"]: "all" for kind in types}))


@pytest.mark.parametrize(
    ("path", "opened", "form", "unit", "mark"),
    [
        (AUSTIN / "311_2026_api_sample.csv", "sr_created_date", "", "sr_location_council_district", "sr_status_desc"),
        (
            AUSTIN / "311_micromobility_2018_2020.csv",
            "SR Created Date",
            "",
            "SR Location Council District",
            "SR Status Desc",
        ),
        (BOSTON / "311_new_system_2025_2026.csv", "open_date", "", "neighborhood", ""),
        (CHICAGO / "311_2025_api.json", "created_date", "", "community_area", "duplicate"),
        (
            CHICAGO / "311_vacant_buildings_download.csv",
            "CREATED_DATE",
            "%m/%d/%Y %H:%M",
            "COMMUNITY_AREA",
            "DUPLICATE",
        ),
        (SF / "311_download_2026_layout.csv", "Opened", US, "Supervisor District", ""),
        (SF / "311_2023_api_sample.csv", "requested_datetime", "", "supervisor_district", ""),
    ],
    ids=lambda value: getattr(value, "name", ""),
)
def test_each_layout_gives_the_plain_count(path, opened, form, unit, mark):
    rows, expected = records(path), Counter()
    for row in rows:
        moment = datetime.strptime(row[opened], form) if form else datetime.fromisoformat(row[opened])
        moment = moment.astimezone(ZoneInfo("America/New_York")) if moment.tzinfo else moment
        is_duplicate = bool(mark) and str(row[mark]).lower().startswith(("true", "duplicate"))
        if row.get(unit, "") not in ("", "0") and not is_duplicate:
            expected[moment.date().isoformat(), row[unit]] += 1
    bundle = whole(path)
    assert {(row["date"], row["unit"]): row["requests"] for row in bundle.rows("requests_daily.csv")} == expected
    assert bundle.manifest["rows"]["read"] == len(rows)


def test_bostons_names_default_point_and_two_weather_files():
    bundle = whole(
        BOSTON / "311_legacy_2011.csv",
        boundaries=BOSTON / "neighborhoods_bpda.geojson",
        weather=[BOSTON / "weather_logan_by_station_tenths.csv"],
    )
    manifest = bundle.manifest
    assert sorted(manifest["unmatched_units"].values()) == [187, 204, 462, 708, 723, 875]
    assert manifest["rows"]["dropped"]["no_unit"] >= 569
    assert (42.3594, -71.0587) not in {(row["latitude"], row["longitude"]) for row in bundle.rows("points.csv")}
    assert [row["precipitation_mm"] for row in bundle.rows("weather_daily.csv") if row["date"] == "2011-08-28"] == [
        23.1
    ]


def test_chicagos_placeholders_duplicates_and_repeated_tracts():
    bundle = whole(
        CHICAGO / "311_2021_api.csv",
        census=CHICAGO / "acs_2020_b01003_tracts.csv",
        tracts=CHICAGO / "tract_2020_to_community_area.csv",
        boundaries=CHICAGO / "community_areas.geojson",
    )
    assert bundle.manifest["rows"]["dropped"]["marked_duplicate"] == 175
    assert bundle.manifest["quirks"]["placeholder_point"] == 2837 + 688
    people = {row["GEO_ID"][-11:]: row["B01003_001E"] for row in records(CHICAGO / "acs_2020_b01003_tracts.csv")}
    expected = Counter()
    for row in records(CHICAGO / "tract_2020_to_community_area.csv"):
        expected[row["CA"]] += int(people[row["GEOID20"]])
    assert {row["unit"]: row["population"] for row in bundle.rows("census_proxy.csv")} == expected


def test_san_franciscos_districts_sum_to_the_county_and_early_closings_are_set_aside():
    path = SF / "311_2008_2016_sample.csv"
    bundle = whole(
        path,
        boundaries=SF / "supervisor_districts_2022.geojson",
        census=SF / "acs_2023_b01003_tracts.csv",
        tracts=SF / "tiger_2023_tracts.dbf",
    )
    assert sum(row["population"] for row in bundle.rows("census_proxy.csv")) == 836_321
    early = [
        row
        for row in records(path)
        if row["Closed"] and datetime.strptime(row["Closed"], US) < datetime.strptime(row["Opened"], US)
    ]
    assert bundle.manifest["quirks"]["closed_before_opened"] == sum(row["Supervisor.District"] != "0" for row in early)
