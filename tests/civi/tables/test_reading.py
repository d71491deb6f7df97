import io
import zipfile

import openpyxl
import pytest

from civi.errors import Refused
from civi.tables import limits, read_sheets
from civi.tables.reading import read_text
from tests.shared_data import DATA, needs_data

CLEAN = "id,city,cofog\nq1,Montréal,03\nq2,N/A,07\n"
ROWS = [("q1", "Montréal", "03"), ("q2", "N/A", "07")]
RECORDS = ['{"id": "q1", "City": "Montréal", "cofog": "03"}', '{"id": "q2", "city": "N/A", "cofog": "07"}']


@pytest.fixture
def read(tmp_path):
    def read(content, known=("id", "city", "cofog")):
        path = tmp_path / "upload"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_sheets(path, name="mine", known=known)

    return read


def workbook(**sheets):
    book = openpyxl.Workbook()
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    file = io.BytesIO()
    book.save(file)
    return file.getvalue()


SAVED = {
    **{encoding: CLEAN.encode(encoding) for encoding in ("utf-8", "utf-8-sig", "utf-16", "cp1252")},
    "semicolons": CLEAN.replace(",", ";"),
    "unicode text from Excel": CLEAN.replace(",", "\t").replace("\n", "\r\n").encode("utf-16"),
    "old Mac line ends": CLEAN.replace("\n", "\r"),
    "declared separator": "sep=:\r\n" + CLEAN.replace(",", ":"),
    "spaces": ' ID , City, COFOG\nq1, "Montréal", 03 \nq2, N/A, 07',
    "title rows": "[Draft] Questions, 2026, all, of, them\n\n" + CLEAN.replace(",", ";"),
    "empty rows and columns": ",id,,city,cofog,\n,,,,,\n,q1,,Montréal,03,\n\n,q2,,N/A,07\n",
    "code fence": f"```csv\n{CLEAN}```\n",
    "json lines": "// mine\r\n" + "\r\n\r\n".join(RECORDS),
    "json array": "[\n" + ",\n".join(RECORDS) + "\n]",
    "workbook": workbook(Data=[["My study"], [], [None, "ID", "City ", "Cofog"], *([None, *row] for row in ROWS)]),
}


@pytest.mark.parametrize("form", SAVED)
def test_a_file_reads_the_same_however_it_was_saved(read, form):
    (sheet,) = read(SAVED[form])
    assert sheet.columns == ["id", "city", "cofog"]
    assert [(row.get("id"), row.get("city"), row.get("cofog")) for row in sheet.rows] == ROWS


@pytest.mark.parametrize("encoding", ["cp1252", "utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("text", ["é", "£5", "Québec", "cœur à côté", "It’s “free” – 5\xa0€", "name: Lévis\n"])
def test_short_texts_are_decoded_right(tmp_path, text, encoding):
    (tmp_path / "text").write_bytes(text.encode(encoding))
    assert read_text(tmp_path / "text") == text


def test_every_sheet_is_read_and_notes_do_no_harm(read):
    sheets = read(workbook(Notes=[["x", "x"]], One=[["id"], ["a"]], Empty=[], Two=[["id"], ["b"], ["c"]]))
    assert [(sheet.name, len(sheet.rows)) for sheet in sheets] == [("Notes", 0), ("One", 1), ("Two", 2)]


def test_a_row_gives_text_or_the_json_value(read):
    (sheet,) = read('{"id": 0, "Question Text": " Why? ", "question": "", "quotes": ["a\\u0000\\ud800"], "x": NaN}')
    row = sheet.rows[0]
    assert (row.get("id"), row.get("question", "question_text"), row.get("x"), row.get("y")) == ("0", "Why?", "", "")
    assert (row.raw("quotes"), row.raw("y")) == (["a\ufffd"], None)
    assert sheet.headers["question_text"] == "Question Text"


def test_a_problem_names_file_sheet_row_and_column(read):
    row = read(workbook(Health=[["Title"], ["id"], [], ["q1"]]))[0].rows[0]
    assert str(row.problem("id", "no good.")) == "mine, sheet “Health”, row 4, column “id”: no good."


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("id,city\nq1,Toronto, Ontario\n", "mine, row 2: the header has 2 columns but this row has 3"),
        ("id,city\nq1,a\nq2\n", "mine, row 3: the header has 2 columns but this row has 1"),
        ('id,city\nq1,"a\nb"\nq2,"Toronto\nq3,Ottawa\n', "mine, row 3: a double quote opens a cell"),
        ("id,city,City\n", "mine, row 1, column “City”: two columns"),
        (workbook(Data=[["id", "ID"]]), "sheet “Data”, row 1, column “ID”: two columns"),
        ('{"id": 1}\n\n{"id": }', "mine, row 3: this is not valid JSON"),
        ('[{"id": 1},\n]', "mine is not valid JSON"),
        ('{"id": 1}\n[2]', "mine, row 2: each row must be a JSON object"),
        ('{"id": 1, "id": 2}', "column “id”: this field is given twice"),
        ('{"id": 1, "ID": 2}', "column “ID”: this field is given twice"),
        ('{"id": ' + "[" * 100_000, "nested too deeply"),
        (b"%PDF-1.7", "mine is a PDF"),
        (b"\xd0\xcf\x11\xe0", "old-style"),
        (workbook(Data=[["id"]])[:500], "not a readable xlsx"),
    ],
    ids=lambda value: value[:24] if isinstance(value, str) else "bytes",
)
def test_a_broken_file_is_refused_with_its_cause(read, content, message):
    with pytest.raises(Refused, match=message):
        read(content)


def test_a_missing_file_is_refused(tmp_path):
    with pytest.raises(Refused, match="gone cannot be read"):
        read_sheets(tmp_path / "gone", name="gone", known=[])


@pytest.mark.parametrize("content", ["", "\n \n", "[]"])
def test_an_empty_file_has_no_sheets(read, content):
    assert read(content) == []


@pytest.mark.parametrize("content", [CLEAN, "\n".join(RECORDS), workbook(Data=[["id"], [1], [2]])], ids=range(3))
def test_the_row_limit_is_exact(read, monkeypatch, content):
    monkeypatch.setattr(limits, "MAX_ROWS", 2)
    assert len(read(content)[0].rows) == 2
    monkeypatch.setattr(limits, "MAX_ROWS", 1)
    with pytest.raises(Refused, match="more than 1 rows"):
        read(content)


def test_short_rows_under_a_wide_header_count_at_full_width(read, monkeypatch):
    monkeypatch.setattr(limits, "MAX_CELLS", 100)
    with pytest.raises(Refused, match="more than 100 cells"):
        read(workbook(Data=[["id", *range(40)], *[["q"]] * 10]))


def test_size_is_limited_packed_and_unpacked(read, monkeypatch):
    monkeypatch.setattr(limits, "MAX_FILE_BYTES", limits.MEGABYTE)
    monkeypatch.setattr(limits, "MAX_UNPACKED_BYTES", limits.MEGABYTE)
    large = " " * (limits.MEGABYTE + 1)
    with pytest.raises(Refused, match="larger than 1 MB"):
        read(large)
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("[Content_Types].xml", large)
    with pytest.raises(Refused, match="unpacks to more than 1 MB"):
        read(file.getvalue())


@needs_data
def test_the_authors_workbooks_are_read_whole(read):
    paths = (DATA / "authors-format").glob("*_qa_pairs.xlsx")
    rows = [row for path in paths for sheet in read(path.read_bytes(), ["question_id"]) for row in sheet.rows]
    assert len(rows) == 36
    assert all(row.get("source_url").startswith("http") for row in rows)
