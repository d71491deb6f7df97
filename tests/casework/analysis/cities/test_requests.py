"""From files of requests to the daily tables."""

import csv
import gzip
import hashlib
import io
import json
from collections import Counter
from datetime import date, datetime, timedelta

import duckdb
import openpyxl
import pytest

from casework.analysis.cities import _request_files
from casework.analysis.cities._coverage import city_coverage, family_coverage
from casework.analysis.cities._database import open_database
from casework.analysis.cities.building import build_bundle
from casework.analysis.cities.bundle import FILES
from casework.analysis.cities.inputs import Inputs, Unanswered
from casework.analysis.cities.made_up import CHOICES, made_up_bundle, write_made_up_city
from civi.errors import Refused
from tests.casework.analysis.cities.files import DAILY, HEADER, ROWS, WARDS, build, table, values, write

CLEAN = table(*ROWS)
RECORDS = [{key: cell for key, cell in row.items() if cell} for row in csv.DictReader(io.StringIO(CLEAN))]


def test_the_made_up_city_equals_a_plain_count_and_is_the_same_each_time(tmp_path):
    inputs, bundle = write_made_up_city(tmp_path), made_up_bundle()
    with inputs.requests[0].open() as file:
        rows = list(csv.DictReader(file))
    requests, closed, days = Counter(), Counter(), Counter()
    for row in {row["Ticket"]: row for row in rows}.values():
        if family := CHOICES.families[row["Problem"]]:
            across, down = (float(row["Longitude"]) + 40) // 0.03, (float(row["Latitude"]) - 40) // 0.03
            key = row["Received"][:10], row["Ward"] or str(int(1 + across + 4 * down)), family
            requests[key] += 1
            if row["Completed"]:
                closed[key] += 1
                opened, ended = (datetime.fromisoformat(row[name]) for name in ("Received", "Completed"))
                days[key] += (ended - opened) / timedelta(1)
    assert values(bundle) == [(*key, count) for key, count in sorted(requests.items())]
    for *key, count, total in values(bundle, "closures_daily.csv"):
        assert count == closed[*key] and abs(total - days[*key]) < 1e-4
    assert set(Counter((row["unit"], row["family"]) for row in bundle.rows("points.csv")).values()) == {20}
    assert bundle.manifest["rows"]["read"] == len(rows)
    assert tuple(bundle.files) == FILES and len(FILES) == 16
    assert all(
        hashlib.sha256(bundle.files[path]).hexdigest() == hash for path, hash in bundle.manifest["files"].items()
    )
    assert build_bundle(bundle.manifest["city"], inputs, CHOICES).files == bundle.files


def _parquet(folder):
    duckdb.read_csv(str(write(folder, "clean.csv", CLEAN))).write_parquet(str(folder / "typed"))
    return (folder / "typed").read_bytes()


def _workbook(folder):
    book = openpyxl.Workbook()
    book.active.append(["Requests of 2025"])
    book.active.append(HEADER.split(","))
    for id, opened, closed, kind, *numbers in csv.reader(ROWS):
        times = [datetime.fromisoformat(time) if time else None for time in (opened, closed)]
        book.active.append([int(id), *times, kind, *map(float, numbers)])
    book.save(folder / "book")
    return (folder / "book").read_bytes()


def _socrata(padding=""):
    columns = [{"id": -1, "name": name.title(), "fieldName": name} for name in [":id", *HEADER.split(","), "location"]]
    rows = [[padding, *(cell or None for cell in row), [None, *row[-2:], None, False]] for row in csv.reader(ROWS)]
    return json.dumps({"meta": {"view": {"columns": columns}}, "data": rows}, indent=1)


@pytest.mark.parametrize(
    "content",
    [
        gzip.compress(CLEAN.encode(), mtime=0),
        _parquet,
        json.dumps(RECORDS),
        "\n".join(map(json.dumps, RECORDS)),
        json.dumps({"success": True, "result": {"records": RECORDS}}),
        _socrata(),
        _workbook,
        CLEAN.encode("cp1252"),
        "\ufeffRequests of 2025\r\n\r\n"
        + CLEAN.replace(",", ";").replace(".", ",").replace("\n", "\r\n")
        + ";;;;;;\r\n",
        CLEAN.replace("2025-03-13 23:30:00", "13.3.25 11:30 pm").replace(",1,", ",01.0,"),
    ],
    ids=["gzip", "parquet", "json", "json lines", "ckan", "socrata", "xlsx", "windows", "spreadsheet", "typed"],
)
def test_a_file_gives_the_same_tables_however_it_is_saved(tmp_path, content):
    bundle = build(tmp_path, content(tmp_path) if callable(content) else content)
    assert values(bundle) == DAILY and bundle.manifest["rows"]["read"] == 3
    assert [row[3:] for row in values(bundle, "closures_daily.csv")] == [(1, 1.5), (1, 0.25)]
    assert sorted(row[4:] for row in values(bundle, "points.csv")) == [(40.5, -70.9), (40.5, -70.2), (40.6, -70.8)]
    assert values(bundle, "families.csv")[0][1] == "Graffiti – café"


def test_each_row_is_kept_or_dropped_for_its_first_reason_and_no_free_text_is_kept(tmp_path):
    more = [
        "1,2025-03-14,,Pothole,2,,,Open",
        "4,2025-03-14,,Noise,2,,,Duplicate (closed)",
        "5,soon,,Noise,2,,,Open",
        "6,1900-01-01,,Pothole,2,,,Open",
        "7,2025-03-14,,Pothole, ,0,0,Open",
        "8,2025-03-14,2025-03-13,Pothole,,40.5,-70.2,Open",
        ",2025-03-14,never,Pothole,East,3.44,-105.98,Open",
        ",2025-03-14,,Pothole,Hills,40.5,-70.9,Open",
    ]
    second = table(*(f"{row},12 Secret Street" for row in more), header=f"{HEADER},status,address")
    bundle = build(tmp_path, CLEAN, second, boundaries=WARDS)
    reasons = {"repeated_id": 1, "marked_duplicate": 1, "no_family": 1, "no_date": 1, "no_unit": 1}
    assert bundle.manifest["rows"] == {"read": 11, "kept": 6, "dropped": reasons}
    quirks = {"unit_from_coordinates": 2, "placeholder_point": 1, "closed_before_opened": 1, "unusable_closing_date": 1}
    assert +Counter(bundle.manifest["quirks"]) == quirks
    assert ("2025-03-14", "2", "streets", 0, 0) in values(bundle, "closures_daily.csv")
    assert [row[:3] for row in values(bundle, "units.csv")] == [("1", "West", 3), ("2", "East", 3)]
    assert bundle.manifest["unmatched_units"] == {"Hills": 1}
    assert not any(b"Secret" in content for content in bundle.files.values())


def test_a_known_layout_is_found_in_any_case_and_rows_without_a_type_can_have_a_family(tmp_path):
    rows = table(*["7,2025-03-13,,9.0e+00"] * 2, header="CASEID,OPENED,CATEGORY,SUPERVISOR DISTRICT")
    bundle = build(tmp_path, rows, families={"": "other"})
    assert values(bundle) == [("2025-03-13", "9", "other", 1)]
    assert bundle.manifest["unit_kind"] == "supervisor district"


def test_a_name_without_a_boundary_can_be_mapped_or_kept(tmp_path):
    rows = table("1,2025-03-13,,Pothole,Hills,40.5,-70.9", "2,2025-03-13,,Pothole,Isle,40.5,-70.9")
    bundle = build(tmp_path, rows, boundaries=WARDS, units={"hills": "East", "Isle": "Isle"})
    assert {row["name"]: row["requests"] for row in bundle.rows("units.csv")} == {"West": 0, "East": 1, "Isle": 1}


def test_a_time_with_an_offset_counts_on_its_local_day_and_for_its_true_duration(tmp_path):
    rows = table("1,2025-11-02 03:30:00.5+00,2025-11-02T22:30:00.5-05:00,Pothole,1,,")
    with pytest.raises(Unanswered, match=r"row 2, column “opened”.* is in UTC"):
        build(tmp_path, rows)
    bundle = build(tmp_path, rows, timezone="America/New_York")
    assert values(bundle, "closures_daily.csv") == [("2025-11-01", "1", "streets", 1, 1)]


def test_the_order_of_dates_is_inferred_from_the_whole_column_or_asked_for(tmp_path):
    rows = [f"{number},03/04/2025 9:08,,Pothole,1,," for number in range(600)]
    with pytest.raises(Unanswered, match="311-1, row 2, column “opened”: “03/04/2025 9:08” could have"):
        build(tmp_path, table(*rows))
    assert values(build(tmp_path, table(*rows), date_order="mdy"))[0][0] == "2025-03-04"
    assert values(build(tmp_path, table("z,31/02/2025,,Pothole,1,,", *rows), date_order="mdy"))[0][0] == "2025-03-04"
    rows.append("a,13/04/2025 9:08,04/15/2025 9:08,Pothole,1,,")
    closures = values(build(tmp_path, table(*rows)), "closures_daily.csv")
    assert closures == [("2025-04-03", "1", "streets", 0, 0), ("2025-04-13", "1", "streets", 1, 2)]
    with pytest.raises(Unanswered, match=r"row 602.*cannot be read month first, as row 603 must be"):
        build(tmp_path, table(*rows, "b,04/14/2025 9:08,,Pothole,1,,"))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "311-1 is empty"),
        (table(), "311-1 has no rows"),
        (table(ROWS[0], "9,2025-03-13"), "311-1, row 3: the header has 7 columns but this row has 2"),
        (table("1,2025-03-13,Pothole", header="No,When,What"), "no column is chosen for opened or type.*No, When"),
        (table("1,Monday,,Pothole,1,,"), "row 2, column “opened”: “Monday” is not a date"),
        (table("1.01E+11,2025-03-13,,Pothole,1,,"), "a spreadsheet has rounded the ids"),
        (table("1,2025-03-13,,Noise,1,,"), "No request type has a family"),
        (gzip.compress(CLEAN.encode(), mtime=0)[:-12], "damaged or cut short"),
        (json.dumps(RECORDS)[:-30], "311-1"),
        (b"PAR1 and no more", "311-1: "),
    ],
    ids=range(10),
)
def test_a_file_that_cannot_be_used_is_named_with_the_cause(tmp_path, content, message):
    with pytest.raises(Refused, match=message):
        build(tmp_path, content)


def test_a_fault_in_a_large_file_has_its_row(tmp_path, monkeypatch):
    monkeypatch.setattr(_request_files, "_MOST_TO_REWRITE", 10)
    with pytest.raises(Refused, match="311-1, row 5: the header has 7 columns but this row has 2"):
        build(tmp_path, table(*ROWS, "9,2025-03-13"))
    with pytest.raises(Refused, match=r"311-1, row \d: this is not valid JSON"):
        build(tmp_path, json.dumps(RECORDS)[:-30])


def test_a_zip_and_a_large_reply_of_socratas_are_refused_with_what_to_give_instead(tmp_path, monkeypatch):
    with pytest.raises(Refused, match=r"311\.zip is a zip\. Unpack it"):
        build_bundle("Elm", Inputs([write(tmp_path, "311.zip", b"PK\x03\x04")]))
    monkeypatch.setattr(_request_files, "_MOST_TO_REWRITE", 10)
    with pytest.raises(Refused, match="a file of this size must be Parquet, JSON records, or CSV"):
        build(tmp_path, _socrata("x" * 12_000_000))


def test_names_of_files_and_their_contents_stay_text(tmp_path):
    text = "=1'); DROP TABLE loaded; --"
    records = [{"opened": "2025-03-13", "type": f"{text} pothole", "unit": text, text: 1}] * 2
    write(tmp_path, "a'b.json", json.dumps(records))
    bundle = build_bundle("Elm", Inputs([write(tmp_path, "a'*.json", json.dumps(records))]))
    assert values(bundle) == [("2025-03-13", f"'{text}", "streets", 2)]
    with open_database() as database:
        assert database.rows("SELECT DISTINCT value FROM duckdb_settings() WHERE name LIKE 'auto%known%'") == [
            ("false",)
        ]


def test_a_long_query_stops_when_its_progress_report_raises():
    def stop(share):
        raise KeyboardInterrupt

    with open_database() as database, pytest.raises(KeyboardInterrupt):
        database.run("SELECT max(hash(range)) FROM range(1000000000000)", stop)


def test_days_without_data_are_told_from_days_without_requests():
    days = [date(2025, 1, 1) + timedelta(offset) for offset in range(181)]
    on_weekdays = {day: 30 for day in days if day.weekday() < 5 and day.month != 3}
    city = city_coverage(on_weekdays)
    assert city == {"start": "2025-01-01", "end": "2025-06-30", "gaps": [{"start": "2025-03-01", "end": "2025-03-31"}]}
    assert family_coverage(dict.fromkeys([days[20], days[150]], 1), city) == city
    begun_late = {day: 5 for day in on_weekdays if day.month > 4}
    assert family_coverage(begun_late, city) == {"start": "2025-05-01", "end": "2025-06-30", "gaps": []}
    busy = city_coverage({day: 900 for day in days if day != days[9]})
    assert busy["gaps"] == [{"start": "2025-01-10", "end": "2025-01-10"}]
