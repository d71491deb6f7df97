from datetime import date, datetime, time, timedelta

import openpyxl
import pytest
import xlsxwriter
from openpyxl.styles.numbers import BUILTIN_FORMATS

from civi.errors import Refused
from civi.files.columns import read_amount, read_link, read_moment
from civi.tables import read_sheets
from tests.made_up_files import FORMATTED_CELLS


@pytest.fixture
def sheet():
    return openpyxl.Workbook().active


@pytest.fixture
def rows(sheet, tmp_path):
    def rows():
        sheet.parent.save(tmp_path / "book.xlsx")
        return read_sheets(tmp_path / "book.xlsx", name="book", known=["id", "url"])[0].rows

    return rows


def test_a_cell_reads_as_the_sheet_shows_it(sheet, rows):
    cells = [
        *FORMATTED_CELLS,
        (True, "General", "true"),
        (12.5, BUILTIN_FORMATS[44], "$12.50"),
        (-5, "0;[Red]0", "-5"),
        (date(2026, 1, 2), BUILTIN_FORMATS[14], "2026-01-02"),
        (time(9, 5), "h:mm", "9:05"),
        (timedelta(hours=36, minutes=5), "[h]:mm", "36:05"),
    ]
    sheet["A1"] = "id"
    for number, (value, code, _) in enumerate(cells, start=2):
        sheet.cell(number, 1, value).number_format = code
    assert [row.get("id") for row in rows()] == [text for _, _, text in cells]


def test_a_column_of_numbers_or_dates_gets_the_whole_value(sheet, rows):
    sheet.append(["id", "cost", "given_at"])
    sheet.append(["q1", 1200.126, datetime(2026, 3, 4, 9, 30)])
    sheet["B2"].number_format, sheet["C2"].number_format = '"$"#,##0.00', "d-mmm"
    [row] = rows()
    assert read_amount(row, "cost") == 1200.126
    assert read_moment(row, "given_at").isoformat() == "2026-03-04T09:30:00+00:00"


def test_merged_cells_fill_their_range_below_the_header(sheet, rows):
    for row in (["Title"], ["id", "url", "a", "b"], ["q1", "one", "pass"], ["q2"], [], ["q3", None, "x"]):
        sheet.append(row)
    for cells in ("A1:D1", "B3:B5", "C3:D3"):
        sheet.merge_cells(cells)
    assert [list(row.values.values()) for row in rows()] == [
        ["q1", "one", "pass", "pass"],
        ["q2", "one", "", ""],
        ["q3", "", "x", ""],
    ]


@pytest.mark.parametrize("text", ["Fees", "Example.gov", "https://example.gov", "https://example.gov/fe…"])
def test_an_address_is_its_cells_link_and_other_columns_keep_their_text(sheet, rows, text):
    for row in (["id", "url"], [text, text], ["q2"]):
        sheet.append(row)
    sheet["A2"].hyperlink = sheet["B2"].hyperlink = "https://example.gov/fees"
    sheet.merge_cells("B2:B3")
    assert [(row.get("id"), read_link(row, "url")) for row in rows()] == [
        (text, "https://example.gov/fees"),
        ("q2", "https://example.gov/fees"),
    ]


def test_a_cell_that_shows_one_address_and_links_to_another_is_refused(sheet, rows):
    sheet["A1"], sheet["A2"] = "url", "https://example.gov/dogs"
    sheet["A2"].hyperlink = "https://example.gov/cats"
    with pytest.raises(Refused, match=r"shows https://example\.gov/dogs but links to https://example\.gov/cats"):
        read_link(rows()[0], "url")


def test_a_hyperlink_formula_gives_its_address(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "book.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write("A1", "url")
        sheet.write_formula("A2", '=HYPERLINK("https://example.gov/fees","Fees")', value="Fees")
    [row] = read_sheets(tmp_path / "book.xlsx", name="book", known=["url"])[0].rows
    assert read_link(row, "url") == "https://example.gov/fees"
