"""Sample files that other importers are known to misread."""

import json

import pytest

from tests.shared_data import DATA, needs_data
from validation.models import Question, Verdict

pytestmark = needs_data


@pytest.fixture
def imported(civi):
    def imported(name):
        [case] = [case for case in json.loads((DATA / "faults/cases.json").read_bytes()) if case["name"] == name]
        files = case["file"] if isinstance(case["file"], list) else [case["file"]]
        civi("import", *(DATA / "faults" / file for file in files))
        return list(Question.objects.order_by("code"))

    return imported


def test_currency(imported):
    [question] = imported("xlsx-currency-lost")
    assert question.options == [f"${12.5 * step:.2f}" for step in range(1, 9)]


def test_dates(imported):
    [question] = imported("xlsx-date-time-retyped")
    assert question.options == [f"15-{month}" for month in ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug")]


def test_hyperlink(imported):
    [question] = imported("xlsx-hyperlink-target")
    assert question.page.url == "https://www.example.gov/permits/times"


def test_merged_cells(imported):
    first, second = imported("xlsx-merged-cells")
    assert (first.page, first.jurisdiction) == (second.page, second.jurisdiction)


def test_python_lists(imported):
    [question] = imported("python-list-cells")
    assert question.quotes == ["A permit takes 3 days.", "Ask at the front desk."]


def test_localised_booleans(imported):
    imported("localised-booleans")
    verdicts = Verdict.objects.values_list("question__code", "jurisdictional_precision")
    assert sorted(verdicts) == [("q1", True), ("q1", True), ("q2", False), ("q2", False)]
