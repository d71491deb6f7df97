import json

import pytest
from django.core.management import CommandError

from civi.errors import Refused
from civi.tables import limits, memory, read_sheets
from tests import made_up_files as made

TEXT = "x" * 30_000


@pytest.fixture(autouse=True)
def small_budget(monkeypatch):
    monkeypatch.setattr(memory, "MAX_BYTES", 2 * limits.MEGABYTE)


@pytest.mark.parametrize(("write", "ending"), [(made.jsonl, "jsonl"), (made.table, "csv"), (made.workbook, "xlsx")])
def test_the_budget_is_for_all_the_files_together(civi, tmp_path, write, ending):
    paths = [write(tmp_path / f"{n}.{ending}", *[made.authors_question(n, page_title=TEXT)] * 8) for n in range(5)]
    assert "1 added" in civi("import", paths[0], "--country", "CA", "--level", "local")
    with pytest.raises(CommandError, match=rf"\.{ending} takes this import past 2 MB of memory"):
        civi("import", *paths)


@pytest.mark.parametrize("value", [[{}] * 9000, json.dumps([[]] * 20_000), "a\n" * 40_000], ids=range(3))
def test_a_short_cell_of_many_parts_counts_for_what_it_becomes(tmp_path, value):
    with pytest.raises(Refused, match="past 2 MB"):
        read_sheets(made.jsonl(tmp_path / "rows", {"id": value}), name="rows", known=["id"])


def test_a_database_and_saved_pages_count_too(civi, tmp_path):
    (tmp_path / "page.txt").write_text(made.TEXT + " " * 200_000)
    for path in (
        made.corpus(tmp_path / "corpus.db", *[(made.URL, TEXT, {})] * 50),
        made.jsonl(tmp_path / "pages.jsonl", *[made.page(file="page.txt")] * 4),
    ):
        with pytest.raises(CommandError, match="past 2 MB"):
            civi("import", path)


@pytest.mark.parametrize(
    ("start", "row", "between", "end"),
    [("", '{{"id": "{}"}}', "\n", ""), ("[", '{{"id": "{}"}}', ",", "]"), ("id\n", '"{}"', "\n", "")],
)
def test_the_limit_on_length_is_for_each_row(tmp_path, monkeypatch, start, row, between, end):
    def read(texts):
        (tmp_path / "rows").write_text(start + between.join(map(row.format, texts)) + end)
        return [row.get("id") for row in read_sheets(tmp_path / "rows", name="rows", known=["id"])[0].rows]

    monkeypatch.setattr(limits, "MAX_ROW_CHARACTERS", 100)
    texts = ["x" * length for length in range(1, 90)]
    assert read(texts) == texts
    for length in (101, 500):
        with pytest.raises(Refused, match=r"row 9\d: this has more than 100 characters"):
            read([*texts, "x" * length])
