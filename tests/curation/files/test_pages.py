import itertools
import json

import pytest
from django.core.management import CommandError

from civi.models import Study
from curation.models import Institution, Page, Snapshot
from tests import made_up_files as made
from tests.factories import TEXT
from tests.shared_data import DATA, needs_data
from validation.models import Question


def places(study):
    bodies = Institution.objects.filter(jurisdiction__study__name=study)
    return sorted((body.name, body.short_name, *body.jurisdiction.names) for body in bodies)


@pytest.mark.parametrize(
    ("layer", "institution", "short_name", "stated", "expected"),
    [
        (
            "municipal",
            "City of New York",
            "new_york_city",
            {"city": "New York", "state": "NY"},
            ("New York", "New York"),
        ),
        ("municipal", "City of St. Paul", "st_paul", {"city": "St. Paul", "state": "MN"}, ("Minnesota", "St. Paul")),
        ("municipal", "City of La Cañada", "LA_CANADA", {}, ("", "La Cañada")),
        ("municipal", "City of Austin", "austin", {}, ("", "Austin")),
        ("state", "Government of Texas", "texas", {}, ("Texas", "")),
        ("state", "Texas Government", "tx_gov", {}, ("Texas", "")),
        ("state", "Lone Star Health", "lsh", {"state": "Texas"}, ("Texas", "")),
        ("federal", "Internal Revenue Service", "irs", {}, ("", "")),
    ],
)
def test_an_index_and_a_workbook_agree_whichever_comes_first(
    civi, tmp_path, layer, institution, short_name, stated, expected
):
    index = made.index("United States", layer, institution=institution, short_name=short_name, **stated)
    row = made.authors_question(institution=institution, city=short_name)
    paths = (
        made.jsonl(tmp_path / "i.json", index),
        made.workbook(tmp_path / f"united_states_{layer}_qa_pairs.xlsx", row),
    )
    for study, commands in {"A": [paths[:1], paths[1:]], "B": [paths[1:], paths[:1]], "C": [paths[::-1]]}.items():
        for files in [*commands, paths]:
            civi("import", *files, "--study", study)
        assert places(study) == [(institution, short_name, "United States", *expected)]
        assert Question.objects.filter(study__name=study).count() == 1


def test_cities_that_share_a_name_or_a_short_name_stay_apart(civi, tmp_path):
    bodies = [("Portland", "ME", "portland"), ("Portland", "OR", "portland"), ("South Portland", "ME", "portland")]
    indexes = [
        made.index(
            "US", url=f"https://p{n}.gov", institution=f"City of {city}", city=city, state=state, short_name=short
        )
        for n, (city, state, short) in enumerate(bodies)
    ]
    civi("import", made.jsonl(tmp_path / "i.jsonl", *indexes), "--study", "S")
    assert [place[3:] for place in places("S")] == [
        ("Maine", "Portland"),
        ("Oregon", "Portland"),
        ("Maine", "South Portland"),
    ]


def test_pages_are_selected_unless_said_otherwise_and_curators_decisions_stand(civi, tmp_path):
    rows = [made.page(url=f"https://a.ca/{n}", status=status) for n, status in enumerate(["", "Candidate", "", ""])]
    civi("import", made.table(tmp_path / "p.csv", *rows))
    assert [page.status for page in Page.objects.order_by("url")] == ["selected", "candidate", "selected", "selected"]
    Page.objects.filter(url="https://a.ca/2").update(status="rejected")
    rows[1]["status"], rows[3]["cofog"] = "", "07"
    output = civi("import", made.table(tmp_path / "p.csv", *rows))
    assert "Pages: 1 unchanged, 1 changed, 2 skipped" in output
    assert [(page.status, page.cell.division) for page in Page.objects.order_by("url")] == [
        (status, "03") for status in ("selected", "selected", "rejected", "selected")
    ]


def test_a_corpus_is_only_read_and_gives_its_text_to_waiting_questions(civi, tmp_path):
    extra = {"institution": "Government of Canada", "cell": "7", "country": "Canada", "layer": "Federal"}
    path = made.corpus(tmp_path / "mine.db", (made.URL, TEXT, {}), ("https://canada.ca/a", TEXT, extra))
    before = path.read_bytes()
    assert "Skipped 1 document with no cell" in civi("import", path)
    civi("import", path, made.jsonl(tmp_path / "q.jsonl", made.question(), made.question(2, quotes=["Gone."])))
    assert [(q.quotes_found, q.snapshot.taken_at.date().isoformat()) for q in Question.objects.order_by("code")] == [
        (True, "2026-04-01"),
        (False, "2026-04-01"),
    ]
    assert Page.objects.get(url="https://canada.ca/a").cell.division == "07"
    assert (path.read_bytes(), sorted(tmp_path.glob("mine*"))) == (before, [path])


@pytest.mark.parametrize("ending", ["jsonl", "csv", "xlsx"])
@pytest.mark.parametrize("kind", ["pages", "index"])
def test_exported_pages_import_again_unchanged(civi, tmp_path, kind, ending):
    rows = [
        made.page(title='=SUM(1), "so"', text="Fees\n\tItem\tCost\n" + "A long line, with a comma. " * 2000),
        made.page(url="https://canada.ca/a", level="federal", state="", city="", institution="", status="candidate"),
        made.page(url="https://a.ca", city="Montréal", state="", institution="Ville de Montréal", text=""),
    ]
    civi("import", made.jsonl(tmp_path / "p.jsonl", *rows), "--study", "A")
    civi("export", kind, "--output", path := tmp_path / f"out.{ending}")
    assert " added" not in (output := civi("import", path)) and " changed" not in output
    civi("import", path, "--study", "B")
    for study in "AB":
        civi("export", kind, "--output", tmp_path / f"{study}.jsonl", "--study", study)
    assert made.rows_in(tmp_path / "A.jsonl") == made.rows_in(tmp_path / "B.jsonl")
    assert Page.objects.filter(study__name="B").count() == {"pages": 3, "index": 2}[kind]


@needs_data
def test_the_sample_files_give_one_study_in_any_order(civi, tmp_path):
    index = json.loads((DATA / "pages" / "index_canada_municipal.json").read_text())
    for page in (page for body in index["institutions"] for page in body["pages"]):
        del page["file"]
    paths = [made.jsonl(tmp_path / "index.json", index), *(DATA / "authors-format").glob("canada_municipal_*")]
    for number, order in enumerate(itertools.permutations(paths)):
        for path in order:
            civi("import", path, "--study", number)
        assert places(number) == [
            ("City of Ottawa", "ottawa", "Canada", "Ontario", "Ottawa"),
            ("City of Toronto", "toronto", "Canada", "Ontario", "Toronto"),
        ]
        assert Question.objects.filter(study__name=number, quotes_found=True).count() == 8
    assert (Study.objects.count(), Snapshot.objects.count()) == (6, 12)


def test_an_index_error_names_the_page_by_its_position(civi, tmp_path):
    index = made.index(pages=[{"url": made.URL, "cell": 3}, {"url": "https://a.ca", "cell": "11"}])
    with pytest.raises(CommandError, match=r"i\.json, row 2, column “cell”: “11” is not a COFOG division"):
        civi("import", made.jsonl(tmp_path / "i.json", index))


def test_a_structure_is_checked_and_one_that_no_longer_fits_is_given_up_with_a_note(civi, tmp_path):
    for entry in ["h", "<b>"], ["ul", 0], ["ol", 1, 1, '"'], ["tr", 1, [["td", None, 1]]], []:
        with pytest.raises(CommandError, match="“structure”: This is not a page’s structure"):
            civi("import", made.jsonl(tmp_path / "p.jsonl", made.page(text="Fees", structure=[entry])))
    output = civi("import", made.jsonl(tmp_path / "p.jsonl", made.page(text="Fees\nNew", structure=[["h", 1]])))
    assert f"the structure no longer fits: {made.URL}" in output
    assert Page.objects.get().snapshot.structure == ["p", "p"]
