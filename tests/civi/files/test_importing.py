import json

import pytest
from django.core.management import CommandError
from django.db import connection
from django.test.utils import CaptureQueriesContext

from civi.errors import Refused
from civi.files import sources
from civi.files.importing import import_files
from civi.models import AuditEvent, Study
from civi.tables import limits
from curation.files import page_records
from curation.models import Page
from tests import factories
from tests import made_up_files as made
from validation.models import Question

HTML = f"<html><body><main><h1>Permits</h1><p>{factories.QUOTE}</p></main></body></html>"


def test_importing_twice_changes_nothing(civi, tmp_path):
    paths = [made.jsonl(tmp_path / "q.jsonl", made.question()), made.jsonl(tmp_path / "p.jsonl", made.page())]
    assert "Questions: 1 added" in civi("import", *paths, made.jsonl(tmp_path / "no-rows.jsonl"))
    before = civi("dumpdata")
    assert "Pages: 1 unchanged\n  Snapshots: 1 unchanged\n  Questions: 1 unchanged" in civi("import", *paths)
    assert civi("dumpdata") == before
    assert Question.objects.get().quotes_found


def test_a_dry_run_says_what_would_happen_and_leaves_no_trace(civi, tmp_path):
    assert "Questions: 1 added" in civi("import", made.jsonl(tmp_path / "q.jsonl", made.question()), "--dry-run")
    assert not Study.objects.exists()
    assert not AuditEvent.objects.exists()


def test_a_fault_found_while_storing_undoes_the_files_before_it(civi, tmp_path):
    verdict = {"id": "q9", "validator": "Ann"} | dict.fromkeys(factories.CRITERIA, "pass")
    paths = [made.jsonl(tmp_path / "v.jsonl", verdict), made.jsonl(tmp_path / "q.jsonl", made.question())]
    with pytest.raises(CommandError, match="q9"):
        civi("import", *paths)
    assert not Study.objects.exists()


def test_faults_in_several_rows_and_files_are_reported_together(civi, tmp_path):
    rows = [made.authors_question(1), made.authors_question(2, answer="Z"), made.authors_question(3, category="Space")]
    book = made.workbook(tmp_path / "canada_municipal_qa_pairs.xlsx", Health=rows)
    with pytest.raises(CommandError) as refusal:
        civi("import", book, made.jsonl(tmp_path / "p.jsonl", made.page(url="not a url")))
    assert [line.strip().split(":")[0] for line in str(refusal.value).splitlines()[1:]] == [
        "canada_municipal_qa_pairs.xlsx, sheet “Health”, row 3, column “answer”",
        "canada_municipal_qa_pairs.xlsx, sheet “Health”, row 4, column “category”",
        "p.jsonl, row 1, column “url”",
    ]


def test_the_report_stops_at_twenty_faults(civi, tmp_path):
    with pytest.raises(CommandError, match="the first 20 problems") as refusal:
        civi("import", made.jsonl(tmp_path / "q.jsonl", *(made.question(n, answer="Z") for n in range(50))))
    assert len(str(refusal.value).splitlines()) == 21


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("colour,size\nred,3\n", "holds none of: a source index, pages"),
        ("id,question,answer,source_url\n", "has a header but no rows"),
        ("id,question,source_url\n1,Why?,a.gov\n", "column “answer”: There is no such column"),
        ("id,qestion,answer,source_url,quotes\n1,Why?,A,a.gov,\n", "looks like questions, but a column"),
        ("au:\n  federal: [a.gov.au\n", "line 3: this is not valid YAML"),
        ("SQLite format 3\0" + "x" * 200, "not a readable SQLite database"),
    ],
    ids=range(7),
)
def test_a_file_that_cannot_be_used_is_refused_with_its_cause(civi, tmp_path, content, message):
    (tmp_path / "mine").write_text(content)
    with pytest.raises(CommandError, match=message):
        civi("import", tmp_path / "mine")


def test_a_folder_or_zip_is_searched_and_what_else_it_holds_is_skipped(civi, tmp_path):
    members = {
        "study/pages.jsonl": json.dumps(made.page(text=None, file="saved\\café.html")),
        "study/saved/café.html": HTML,
        "study/q.json": json.dumps([made.question()]),
        "study/budget.csv": "item,cost\npens,3\n",
        "study/notes.txt": "",
        "study/saved/stray.html": HTML,
        "study/~$open.xlsx": "locked",
        "__MACOSX/study/._q.json": "\0\5",
    }
    output = civi("import", made.zipped(tmp_path / "all.zip", members), "--study", "Zip")
    assert "Skipped all.zip/study/budget.csv" in output
    assert "Skipped 2 other files, which no row names as its saved page: all.zip/study/notes.txt, all.zip/" in output
    for name, content in members.items():
        (tmp_path / "folder" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "folder" / name).write_text(content)
    civi("import", tmp_path / "folder", "--study", "Folder")
    assert [question.quotes_found for question in Question.objects.all()] == [True, True]


def test_a_faulty_file_is_left_out_only_when_it_is_named_and_that_is_recorded(civi, tmp_path):
    members = {"a/p.jsonl": json.dumps(made.page()), "a/manifest.jsonl": json.dumps(made.page(cofog="other"))}
    path = made.zipped(tmp_path / "all.zip", members)
    for options, message in (
        ([], "(?s)“other” is not.*--leave-out NAME"),
        (["--leave-out", "fest.jsonl"], "no file named fest.jsonl"),
    ):
        with pytest.raises(CommandError, match=message):
            civi("import", path, *options)
    assert "Left out, as you asked: manifest.jsonl" in civi("import", path, "--leave-out", "manifest.jsonl")
    assert AuditEvent.objects.get(action="files.imported").summary.endswith("Left out: all.zip/a/manifest.jsonl")


def test_saved_pages_may_be_given_along_with_the_file_that_names_them(civi, tmp_path):
    (tmp_path / "a.html").write_text(HTML)
    assert "Snapshots: 1 added" in civi(
        "import", tmp_path / "a.html", made.jsonl(tmp_path / "p.jsonl", made.page(file="a.html"))
    )


@pytest.mark.parametrize("name", ["../secret.html", "..\\secret.html", "{outside}", "link.html"])
def test_a_file_cannot_name_a_path_outside_its_folder(civi, tmp_path, name):
    (outside := tmp_path / "secret.html").write_text(HTML)
    path = made.jsonl(tmp_path / "inner" / "p.jsonl", made.page(file=name.format(outside=outside)))
    (tmp_path / "inner" / "link.html").symlink_to(outside)
    with pytest.raises(CommandError, match=r"row 1, column “file”: .* must be beside or below"):
        civi("import", path)


@pytest.mark.parametrize("name", ["../p.jsonl", "/p.jsonl", "a\\..\\..\\p.jsonl", "C:/p.jsonl"])
def test_a_zip_cannot_name_a_path_outside_itself(civi, tmp_path, name):
    with pytest.raises(CommandError, match="names a path outside itself"):
        civi("import", made.zipped(tmp_path / "a.zip", {name: json.dumps(made.page())}))


def test_zips_are_limited_together_in_size_and_in_files(civi, tmp_path, monkeypatch):
    paths = [made.zipped(tmp_path / f"{n}.zip", {"a.csv": " " * 600_000, "b.txt": ""}) for n in range(2)]
    monkeypatch.setattr(limits, "MAX_UNPACKED_BYTES", limits.MEGABYTE)
    with pytest.raises(CommandError, match=r"1\.zip unpacks to more than 1 MB"):
        civi("import", *paths)
    monkeypatch.setattr(sources, "MAX_FILES", 1)
    with pytest.raises(CommandError, match="more than 1 files"):
        civi("import", paths[0])


def test_a_damaged_zip_is_refused(civi, tmp_path):
    path = made.zipped(tmp_path / "a.zip", {"p.jsonl": json.dumps(made.page())})
    whole = path.read_bytes()
    for content in (whole[:60], whole[:45] + b"\0" * 20 + whole[65:]):
        path.write_bytes(content)
        with pytest.raises(CommandError, match="not a readable zip"):
            civi("import", path)


def test_text_is_extracted_before_the_database_is_locked(study, tmp_path, monkeypatch):
    depths, extract = [], page_records.extract
    monkeypatch.setattr(
        page_records, "extract", lambda *a, **k: depths.append(len(connection.atomic_blocks)) or extract(*a, **k)
    )
    (tmp_path / "a.html").write_text(HTML)
    import_files(paths=[made.jsonl(tmp_path / "p.jsonl", made.page(file="a.html"))], study=study)
    assert depths == [len(connection.atomic_blocks)]


def test_a_format_is_imported_by_its_stages_role_or_by_a_lead(study, tmp_path):
    curator = factories.make_member(study, "curator")
    import_files(paths=[made.jsonl(tmp_path / "p.jsonl", made.page())], study=study, by=curator)
    assert Page.objects.get().added_by == curator
    with pytest.raises(Refused, match="holds questions, which only a lead may import"):
        import_files(paths=[made.jsonl(tmp_path / "q.jsonl", made.question())], study=study, by=curator)


def test_queries_do_not_grow_with_the_questions(db, tmp_path):
    def selects(count):
        path = made.jsonl(tmp_path / "q.jsonl", *map(made.question, range(count)))
        with CaptureQueriesContext(connection) as queries:
            import_files(paths=[path], study=f"Study of {count}")
        return sum(not query["sql"].startswith("INSERT") for query in queries)

    assert selects(2) == selects(120)
