import csv
import json

import pytest

from civi.text import normalise_space
from curation.extraction import NotContent, extract
from tests.shared_data import DATA, needs_data
from validation.quotes import missing_quotes

pytestmark = needs_data


@pytest.fixture(scope="module")
def manifest():
    with (DATA / "pages" / "manifest.csv").open(encoding="utf-8") as file:
        return list(csv.DictReader(file))


@pytest.fixture(scope="module")
def pages(manifest):
    found = {}
    for row in manifest:
        try:
            found[row["file"]] = extract((DATA / "pages" / row["file"]).read_bytes(), url=row["url"])
        except NotContent as refusal:
            found[row["file"]] = refusal.reason
    return found


def test_facts_are_kept_and_furniture_is_dropped(pages):
    expected = json.loads((DATA / "pages" / "expect.json").read_text(encoding="utf-8"))

    def share(key):
        found = [
            normalise_space(string) in normalise_space(pages[name].text)
            for name, strings in expected.items()
            for string in strings[key]
        ]
        return sum(found) / len(found)

    assert share("must_contain") == 1
    assert share("must_not_contain") == 0


def test_every_sample_quote_is_in_its_page(manifest, pages):
    files = {row["url"]: row["file"] for row in manifest}
    questions = [json.loads(line) for line in (DATA / "questions.jsonl").read_text(encoding="utf-8").splitlines()]
    assert sum(len(question["quotes"]) for question in questions) == 109
    for question in questions:
        assert missing_quotes(question["quotes"], pages[files[question["source_url"]]].text) == []


def test_shells_and_only_shells_are_refused(pages):
    refused = {name: page for name, page in pages.items() if isinstance(page, str)}
    assert refused == {name: "needs-javascript" for name in pages if name.endswith("-shell.html")}
    assert len(refused) == 3


def test_printed_lines_of_a_pdf_are_joined_again(pages):
    lines = pages["au-fed-ict-cadetship-brochure.pdf"].text.split("\n")
    assert any("ICT Cadetship Program are" in line and len(line) > 60 for line in lines)


def test_structure_has_an_entry_for_each_line(pages):
    for page in pages.values():
        if not isinstance(page, str):
            assert len(json.loads(json.dumps(page.structure))) == len(page.text.split("\n"))


def test_the_reported_faults_are_mended():
    cases = json.loads((DATA / "faults" / "cases.json").read_text(encoding="utf-8"))
    cases = [case for case in cases if case["kind"] == "extract"]
    assert cases
    for case in cases:
        text = normalise_space(extract((DATA / "faults" / case["file"]).read_bytes()).text)
        assert [kept for kept in case["keep"] if kept not in text] == [], case["name"]
        assert [dropped for dropped in case["drop"] if dropped in text] == [], case["name"]
