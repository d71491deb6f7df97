"""Workbooks as LibreOffice opens them."""

import csv
import shutil
import subprocess

import openpyxl
import pytest

from civi.tables import read_sheets, write_rows
from tests import made_up_files as made

pytestmark = [
    pytest.mark.integration,
    pytest.mark.skipif(not shutil.which("soffice"), reason="LibreOffice is not installed"),
]

# Commas, double quotes, UTF-8, US English, and each cell as it is shown.
AS_SHOWN = "csv:Text - txt - csv (StarCalc):44,34,76,1,,1033,false,true,true"


@pytest.fixture
def convert(tmp_path):
    def convert(path, kind):
        profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
        command = ["soffice", profile, "--headless", "--convert-to", kind, "--outdir", tmp_path / "saved", path]
        subprocess.run(command, check=True, capture_output=True, timeout=180)
        return tmp_path / "saved" / f"{path.stem}.{kind.partition(':')[0]}"

    return convert


def cells_in(path):
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.reader(file))


def test_exported_questions_show_their_text_and_import_unchanged_once_saved_again(civi, convert, tmp_path):
    options = ["=1+1", "+1 613", "03", "$12.50", "1/2", "TRUE", "Montréal <b>&", "two\nlines"]
    civi("import", made.jsonl(tmp_path / "q.jsonl", made.question(options=options)))
    civi("export", "questions", "--output", exported := tmp_path / "questions.xlsx")
    shown = dict(zip(*cells_in(convert(exported, AS_SHOWN)), strict=True))
    assert [shown[f"option_{letter}"] for letter in "abcdefgh"] == options
    assert (shown["answer"], shown["cofog"], shown["revision"]) == ("C, H", "03", "1")
    assert "Questions: 1 unchanged" in civi("import", convert(exported, "xlsx"))


def test_numbers_and_long_texts_survive_being_saved_again(convert, tmp_path):
    row = {"id": -3, "cost": 0.25, "correct": True, "reply": "long text " * 10_000}
    (path := tmp_path / "rows.xlsx").write_bytes(b"".join(write_rows(list(row), [row], format="xlsx")))
    saved = convert(path, "xlsx")
    assert [cell.value for cell in openpyxl.load_workbook(saved, data_only=True)["Rows"][2][:3]] == [-3, 0.25, True]
    assert read_sheets(saved, name="rows", known=["id"])[0].rows[0].values["reply"] == row["reply"]


def test_libreoffice_shows_what_the_tests_of_number_formats_expect(convert, tmp_path):
    book = openpyxl.Workbook()
    for number, (value, code, _) in enumerate(made.FORMATTED_CELLS, start=1):
        book.active.cell(number, 1, value).number_format = code
    book.save(tmp_path / "formats.xlsx")
    shown = ["".join(text.split()) for (text,) in cells_in(convert(tmp_path / "formats.xlsx", AS_SHOWN))]
    assert shown == ["".join(text.split()) for _, _, text in made.FORMATTED_CELLS]
