"""The files beside the requests."""

import json
import struct
import zipfile

import pytest

from casework.analysis.cities._weather import read_weather
from casework.analysis.cities.building import build_bundle
from casework.analysis.cities.inputs import Inputs
from civi.errors import Refused
from tests.casework.analysis.cities.files import ROWS, WARDS, build, square, table, values, write

CENSUS = """\ufeff"GEO_ID","NAME","B01003_001E","B01003_001M",
"Geography","Geographic Area Name","Estimate!!Total","Margin of Error!!Total",
"0500000US06001","Elm County","9999","*****",
"1400000US06001000100","Census Tract 1; Elm County; State","100","30",
"1400000US06001000100","Census Tract 1; Elm County; State","100","30",
"1400000US06001000200","Census Tract 2; Elm County; State","200","40",
"""


@pytest.mark.parametrize(
    "content",
    [
        "STATION,DATE,PRCP,SNOW,TMAX\nUSW00000001,2025-03-13,1.00,,50\n",
        "STATION,DATE,PRCP,SNOW,TMAX\nUSW00000001,2025-03-13,25.4,,10.0\n",
        'STATION,DATE,PRCP,PRCP_ATTRIBUTES,TMAX,SNOW,SNOW_ATTRIBUTES\nUSW00000001,2025-03-13,254,",,W",100,9,",X,W"\n',
        '"ELM (USW00000001)"\nDate,TMAX (Degrees Fahrenheit),PRCP (Inches)\n2025-03-13,50,1\n',
        "USW00000001,20250313,PRCP,254,,,X,\nUSW00000001,20250313,TMAX,100,,,X,\nUSW00000001,20250313,SNOW,9,,X,X,\n",
    ],
    ids=["inches", "metric", "tenths", "titled", "by station"],
)
def test_each_of_noaas_layouts_gives_millimetres_and_celsius(tmp_path, content):
    weather = read_weather([write(tmp_path, "weather.csv", content)])
    assert weather.days == {("USW00000001", "2025-03-13"): {"precipitation_mm": 25.4, "tmax_c": 10}}


@pytest.mark.parametrize(
    ("content", "message"),
    [("DATE,PRCP\n2025-03-13,2\n", "does not show whether"), ("DATE,PRCP\n2025-03-13,wet\n", "row 2.*not a number")],
)
def test_weather_that_cannot_be_read_is_refused(tmp_path, content, message):
    with pytest.raises(Refused, match=message):
        read_weather([write(tmp_path, "weather.csv", content)])


@pytest.mark.parametrize(
    "tracts",
    [
        "GEOID20,CA\n6001000100,1\n6001000200,1\n6001000300,2\n",
        "GEOID\tINTPTLAT\tINTPTLONG\n06001000100\t+40.5\t-070.9\n06001000200\t40.5\t-70.8\n06001000300\t40.5\t-70.2\n",
    ],
    ids=["units", "points"],
)
def test_each_tract_is_summed_once_and_a_unit_that_lacks_one_has_no_population(tmp_path, tracts):
    bundle = build(tmp_path, boundaries=WARDS, census=CENSUS, tracts=tracts)
    assert values(bundle, "census_proxy.csv") == [("1", 300, 50, 2)]
    assert "lacks some of their tracts: 2." in bundle.manifest["notes"][-1]


def test_tigers_zip_is_read_as_it_is_downloaded(tmp_path):
    rows = ["06001000100+40.5-070.9", "06001000200+40.5-070.8"]
    fields = {b"GEOID": 11, b"INTPTLAT": 5, b"INTPTLON": 6}
    head = struct.pack("<4xIHH20x", len(rows), 33 + 32 * len(fields), 1 + sum(fields.values()))
    head += b"".join(struct.pack("11sc4xB15x", name, b"C", width) for name, width in fields.items())
    with zipfile.ZipFile(tracts := tmp_path / "tl_2023_06_tract.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("tl_2023_06_tract.cpg", "UTF-8")
        archive.writestr("tl_2023_06_tract.dbf", head + "".join(["\r", *(f" {row}" for row in rows)]).encode())
    files = {"boundaries": write(tmp_path, "wards", WARDS), "census": write(tmp_path, "census", CENSUS)}
    bundle = build_bundle("Elm", Inputs([write(tmp_path, "311", table(*ROWS))], tracts=tracts, **files))
    assert values(bundle, "census_proxy.csv") == [("1", 300, 50, 2)]


def test_a_tract_that_is_mostly_water_is_placed_and_one_that_only_touches_the_city_is_not(tmp_path):
    tracts = [square(-71.3, label="Census Tract 1, Elm, ST"), square(-70.05, label="Census Tract 2, Elm, ST")]
    bundle = build(tmp_path, boundaries=WARDS, census=CENSUS, tracts=json.dumps({"features": tracts}))
    assert values(bundle, "census_proxy.csv") == [("1", 100, 30, 1)]


def test_parts_without_a_source_are_empty_with_a_reason(tmp_path):
    bundle = build(tmp_path, weather=["DATE,PRCP\n2020-01-01,0.10\n"])
    assert set(bundle.manifest["absent"]) == {"weather", "boundaries", "census"}
    assert bundle.features == bundle.rows("census_proxy.csv") == []
    assert bundle.covers("2025-03-13", "2025-03-14") and not bundle.covers("2025-03-12", "2025-03-14")
