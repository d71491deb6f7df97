import csv
import io
from itertools import count, islice

import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from civi.errors import Refused
from civi.tables import read_sheets, workbook_writing, write_rows

COLUMNS = ["id", "text"]
FORMULAS = ["=1+1", "+1 613", "-5 degrees", "@home", "\t=1", " =1"]
AWKWARD = [
    *FORMULAS,
    *["'=1", "''-", "'tis", "'", 'a, "b"; c', "a\r\nb\rc\n", " padded ", "", "03", "7.0", "N/A", "#N/A", "TRUE"],
    *["\x01\x0b\x1f\x7f\x85\u2028\uffff", "_x000D_", "_x005F_x0001_", "_x0001\x01", "👩‍💻", "<b>&amp;", "```"],
    *["<r><t>rich</t></r>", "{=1+1}", "https://example.gov/a_x0020_b", "mailto:a@example.gov"],
    *["long " * 30_000, "😀" * 20_000, "\x01" * 6000, "a [continued in sheet “Long cells”, number 1]"],
]

every_format = pytest.mark.parametrize("format", ["jsonl", "csv", "xlsx"])


def written(texts, format):
    return b"".join(write_rows(COLUMNS, ({"id": "q", "text": text} for text in texts), format=format))


def read_back(folder, content):
    (folder / "export").write_bytes(content)
    (sheet,) = read_sheets(folder / "export", name="export", known=COLUMNS)
    return sheet.rows


@every_format
def test_awkward_text_reads_back_unchanged(tmp_path, format):
    assert [row.values["text"] for row in read_back(tmp_path, written(AWKWARD, format))] == AWKWARD


@every_format
@settings(derandomize=True, deadline=None, max_examples=25)
@given(
    st.lists(st.text("'=-\",;| \t\r\n_x0D\x1bé") | st.text(st.characters(min_codepoint=1, codec="utf-8")), min_size=9)
)
def test_any_text_reads_back_unchanged(tmp_path_factory, format, texts):
    rows = read_back(tmp_path_factory.mktemp("export"), written(texts, format))
    assert [row.values["text"] for row in rows] == texts


@every_format
def test_other_values_read_the_same_in_every_format(tmp_path, format):
    rows = read_back(tmp_path, written([None, -3, 0.1 + 0.2, 2**60, False, ["é", "b"]], format))
    assert [row.get("text") for row in rows] == ["", "-3", "0.30000000000000004", str(2**60), "false", '["é", "b"]']


def test_formulas_stay_text_and_numbers_stay_numbers():
    _, *rows = csv.reader(io.StringIO(written([*FORMULAS, -3], "csv").decode()))
    assert [text for _, text in rows] == [*(f"'{formula}" for formula in FORMULAS), "-3"]
    sheet = openpyxl.load_workbook(io.BytesIO(written([*FORMULAS, -3], "xlsx"))).active
    assert [cell.data_type for cell in sheet["B"][1:]] == ["s"] * len(FORMULAS) + ["n"]


def test_a_long_cell_whose_rest_was_deleted_is_refused(tmp_path):
    book = openpyxl.load_workbook(io.BytesIO(written(["x" * 40_000], "xlsx")))
    del book["Long cells"]
    file = io.BytesIO()
    book.save(file)
    with pytest.raises(Refused, match="row 2: the rest of a long cell is missing"):
        read_back(tmp_path, file.getvalue())


@pytest.mark.parametrize("format", ["jsonl", "csv"])
def test_the_bytes_come_while_there_are_still_rows(format):
    numbers = count()
    assert all(islice(write_rows(["id"], ({"id": number} for number in numbers), format=format), 3))
    assert next(numbers) < 50_000


def test_rows_that_do_not_fit_one_sheet_go_on_to_the_next(monkeypatch):
    monkeypatch.setattr(workbook_writing, "SHEET_ROWS", 3)
    for texts, sheets in ("", [""]), ("abcd", ["ab", "cd"]), ("abcde", ["ab", "cd", "e"]):
        book = openpyxl.load_workbook(io.BytesIO(written(texts, "xlsx")))
        assert ["".join(cell.value for cell in sheet["B"]) for sheet in book] == [f"text{rows}" for rows in sheets]


def test_an_unknown_format_is_refused_before_anything_is_sent():
    with pytest.raises(Refused, match="Choose jsonl, csv or xlsx"):
        write_rows(COLUMNS, [], format="ods")
