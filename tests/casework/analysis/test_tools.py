"""The six tools, on a bundle small enough to work by hand."""

import json
import statistics

import pytest

from casework.analysis.evidence import assertions_in
from casework.analysis.tools import _database, toolbox
from casework.analysis.tools.toolbox import MOST_CHARACTERS, Toolbox
from civi.errors import Refused
from tests.casework.analysis.drawn_bundles import bundle_of, drawn_bundle

DAILY = "requests_daily.csv"
BUNDLE = bundle_of(
    {
        DAILY: [
            ("2024-01-01", "1", "streets", 3),
            ("2024-01-01", "2", "streets", 5),
            ("2024-01-02", "1", "lighting", 1),
            ("2024-01-03", "1", "streets", 4),
            ("2024-02-01", "2", "streets", 7),
        ],
        "units.csv": [("1", 'O\'Hare, "East"', 8, ""), ("2", "Dale", 12, "")],
        "families.csv": [("streets", "Pothole", 19, "", ""), ("lighting", "Lamp", 1, "", "")],
        "weather_daily.csv": [(f"2024-01-0{day}", "S1", mm, "", "", "") for day, mm in enumerate([9, 0, 2, ""], 1)],
        "census_proxy.csv": [("1", 2000, 10, 1), ("2", 0, 10, 1)],
        "points.csv": [("a", "2024-01-01", "1", "streets", 0.01, 0.05), ("b", "2024-01-01", "2", "streets", 5, 5)],
    },
    units=["1", "2"],
    start="2024-01-01",
    end="2024-02-01",
    gaps=["2024-01-20"],
)
TOTAL = [{"function": "sum", "column": "requests", "name": "total"}]


def where(*conditions):
    return [dict(zip(("column", "operator", "value"), one, strict=False)) for one in conditions]


def open_tools(bundle=BUNDLE):
    return Toolbox(bundle.digest, lambda: bundle)


@pytest.fixture
def call():
    tools = open_tools()

    def call(tool, **arguments):
        text = tools.call(tool, arguments).text
        return text if text.startswith("Error:") else json.loads(text)

    return call


def test_calls_work_in_the_form_that_models_are_offered(call):
    conditions = where(("unit", "=", ["1"]), ("requests", ">=", ["3"]), ("date", "<", ["2024-01-04"]))
    assert call("group_rows", table=DAILY, where=conditions, aggregates=TOTAL)["rows"] == [[7]]
    assert [len(call("list_files", prefix=prefix)["files"]) for prefix in ("policy/", "", ".")] == [5, 16, 16]


def test_a_result_says_which_files_fields_places_and_period_it_came_from(call):
    conditions = where(
        ("family", "=", "streets"), ("unit", "=", 1), ("date", ">", "2023-12-31"), ("date", "<", "2024-01-04")
    )
    result = call("group_rows", table=DAILY, where=conditions, aggregates=TOTAL, by=None)
    assert (result["table"], result["rows"]) == ("t1", [[7]])
    assert result["provenance"] == {
        "files": [DAILY],
        "fields": [f"{DAILY}:{name}" for name in ("date", "family", "requests", "unit")],
        "places": ["1"],
        "periods": [["2024-01-01", "2024-01-03"]],
        "services": ["streets"],
        "conditions": [],
    }
    call("filter_rows", table="census_proxy.csv", where=where(("unit", "in", ["1"])))
    for expression in ("10000 * t1.total / t2.population", "10000 * 7 / 2000"):
        rate = call("calculate", expression=expression)
        assert (rate["rows"], rate["provenance"]["files"]) == ([[35]], ["census_proxy.csv", DAILY])
        assert (rate["provenance"]["places"], rate["provenance"]["periods"]) == (["1"], [["2024-01-01", "2024-01-03"]])
    assert call("calculate", expression="123 + 1")["provenance"]["files"] == []
    assert call("read_file", path="policy/missing_is_not_zero.md")["provenance"]["files"] == [
        "policy/missing_is_not_zero.md"
    ]
    assert len(call("list_files")["files"]) == 16


def test_each_row_of_a_grouped_table_has_its_own_scope():
    tools = open_tools()
    tools.call("calculate", {"table": DAILY, "expression": "month(date)", "name": "month"})
    result = tools.call("group_rows", {"table": "t1", "by": ["month", "unit"], "aggregates": TOTAL}).result
    assert [(one.key, one.value, str(one.scope)) for one in assertions_in(result, 3)][1:] == [
        ("sum(requests)", 8, "unit 1; 2024-01-01 to 2024-01-31; all families"),
        ("sum(requests)", 5, "unit 2; 2024-01-01 to 2024-01-31; all families"),
        ("sum(requests)", 7, "unit 2; 2024-02-01; all families"),
    ]
    tools.call("filter_rows", {"table": DAILY, "sort": [{"column": "requests", "descending": True}], "limit": 2})
    (cut,) = assertions_in(tools.call("group_rows", {"table": "t3", "aggregates": TOTAL}).result, 5)
    assert (cut.value, cut.scope.conditions) == (12, ("first 2 by requests descending",))


def test_a_join_keeps_missing_values_missing_until_they_are_filled(call):
    call("group_rows", table=DAILY, where=where(("family", "=", "streets")), by=["date"], aggregates=TOTAL)
    assert [row[-1] for row in call("join_tables", left="weather_daily.csv", right="t1", on=["date"])["rows"]] == [
        8,
        None,
        4,
        None,
    ]
    call("calculate", table="t2", expression="coalesce(total, 0)", name="n")
    r = call(
        "group_rows",
        table="t3",
        aggregates=[{"function": "correlation", "column": "n", "other_column": "precipitation_mm"}],
    )
    assert r["rows"] == [[pytest.approx(statistics.correlation([8, 0, 4], [9, 0, 2]), abs=1e-6)]]
    wet = call("calculate", table="t2", expression="'wet' if precipitation_mm >= 1 and date != '2024-01-03' else 'dry'")
    assert [row[-1] for row in wet["rows"]] == ["wet", "dry", "dry", None]
    assert [row[-1] for row in call("calculate", table="census_proxy.csv", expression="1 / population")["rows"]] == [
        0.0005,
        None,
    ]


def test_points_are_placed_by_their_coordinates(call):
    placed = call("join_tables", left="points.csv", right="boundaries.geojson")
    assert [(row[2], row[-1]) for row in placed["rows"]] == [("1", "2"), ("2", None)]
    assert "boundaries.geojson" in placed["provenance"]["files"]
    assert call("calculate", expression="distance_km(0, 0, 0, 1)")["rows"] == [[pytest.approx(111.195, abs=0.001)]]


@pytest.mark.parametrize(
    ("condition", "note"),
    [
        (("family", "=", "noise"), "no family 'noise'"),
        (("unit", "=", "Dale"), "no unit 'Dale'"),
        (("date", "between", ["2024-01-19", "2024-01-21"]), "missing, not zero"),
        (("date", "=", "2025-01-01"), "missing, not zero"),
    ],
)
def test_an_empty_result_says_when_it_is_no_zero(call, condition, note):
    result = call("group_rows", table=DAILY, where=where(condition), aggregates=TOTAL)
    assert result["rows"] == [[None]] and note in " ".join(result["notes"])
    assert "notes" not in call("filter_rows", table=DAILY, where=where(("date", "=", "2024-01-05")))


def test_text_stays_text(call):
    assert call("filter_rows", table="units.csv", where=where(("name", "=", 'O\'Hare, "East"')))["row_count"] == 1
    assert (
        call("filter_rows", table="units.csv", where=where(("name", "in", ["' OR '' = '", "\0\ud800\\"])))["rows"] == []
    )
    assert call("calculate", expression='"it\'s {0}"')["rows"] == [["it's {0}"]]


@pytest.mark.parametrize(
    ("tool", "arguments", "cause"),
    [
        ("read_file", {"path": "../private/reference.json"}, "There is no table"),
        ("read_file", {"path": "containment"}, "There is no table"),
        ("read_file", {}, "'path' is a required"),
        ("filter_rows", {"table": DAILY, "where": "unit = 1"}, "must be of type array"),
        ("filter_rows", {"table": DAILY, "where": where(("day", "=", 1))}, "The columns are: date, unit"),
        ("filter_rows", {"table": DAILY, "where": where(("date", "=", "1/2/24"))}, "YYYY-MM-DD"),
        ("filter_rows", {"table": DAILY, "where": where(("requests", ">", "nan"))}, "not a number"),
        ("filter_rows", {"table": DAILY, "where": where(("date", "between", "2024-01-01"))}, "two values"),
        ("group_rows", {"table": DAILY, "aggregates": [{"function": "sum", "column": "unit"}]}, "needs numbers"),
        ("group_rows", {"table": DAILY, "aggregates": [TOTAL[0] | {"name": 'a" b'}]}, "lower-case"),
        ("group_rows", {"table": DAILY, "aggregates": TOTAL * 2}, "two columns named total"),
        ("join_tables", {"left": DAILY, "right": DAILY, "on": ["unit"]}, "several rows with the same unit"),
        ("join_tables", {"left": DAILY, "right": "boundaries.geojson"}, "Only rows of points.csv"),
        ("calculate", {"expression": "open('units.csv').read()"}, "cannot be used here"),
        ("calculate", {"expression": "1 +"}, "syntax"),
        ("calculate", {"expression": "1" + "+1" * 400}, "nest"),
        ("calculate", {"expression": "[" + "1+" * 490 + "1]"}, "nest"),
        ("calculate", {"expression": "distance_km(" * 20 + "1" + ",1,1,1)" * 20}, "too large"),
        ("calculate", {"expression": "round(1, 1e30)"}, "cannot be worked out"),
        ("calculate", {"table": DAILY, "expression": "unit + 1"}, "must be of the type number"),
    ],
)
def test_a_mistake_gets_its_cause_and_makes_no_table(call, tool, arguments, cause):
    assert cause in call(tool, **arguments)
    assert call("calculate", expression="9 ** 9 ** 9") | {"provenance": None} == {
        "rows": [[None]],
        "table": "t1",
        "row_count": 1,
        "columns": ["value"],
        "provenance": None,
    }


def test_output_work_and_reach_are_bounded(call, monkeypatch):
    tools = open_tools(drawn_bundle())
    text = tools.call("read_file", {"path": "points.csv", "limit": 10_000}).text
    assert len(text) <= MOST_CHARACTERS and json.loads(text)["row_count"] == 480 > 200 >= len(json.loads(text)["rows"])
    call("filter_rows", table=DAILY)
    assert "40 operations" in [call("filter_rows", table=f"t{at}", limit=9) for at in range(1, 42)][-1]
    doubling = [tools.call("calculate", {"table": "units.csv", "expression": "requests", "name": "v1"})]
    for at in range(1, 12):
        doubling.append(
            tools.call("calculate", {"table": f"t{at}", "expression": f"v{at} + v{at}", "name": f"v{at + 1}"})
        )
    assert any("too large" in reply.text for reply in doubling)
    monkeypatch.setattr(toolbox, "_MOST_TABLES", 3)
    assert "can make 3 tables" in call("filter_rows", table=DAILY)
    database = _database.database_for(BUNDLE.digest, None)
    with pytest.raises(Refused, match="too long"):
        database.rows("SELECT sum(range) FROM range(1000000000000)", seconds=0.05)
    settings = "SELECT current_setting('enable_external_access'), current_setting('lock_configuration')"
    assert database.rows(settings) == [(False, True)]
