"""Made-up files, in our formats and laid out as the authors save theirs."""

import csv
import json
import sqlite3
import zipfile
from contextlib import closing
from datetime import datetime

import openpyxl

from tests.factories import OPTIONS, QUOTE, TEXT

URL = "https://www.toronto.ca/permits"
PLACE = {
    "institution": "City of Toronto",
    "country": "Canada",
    "state": "Ontario",
    "city": "Toronto",
    "level": "local",
    "cofog": "03",
}

# A value, a format code, and what a spreadsheet then shows.
FORMATTED_CELLS = [
    (7.0, "General", "7"),
    (3, "00", "03"),
    (2.5, "0.00", "2.50"),
    (2.5, "0", "3"),
    (0.5, "#.##", ".5"),
    (0.07, "0%", "7%"),
    (0.125, "0.00%", "12.50%"),
    (1234567, "#,##0", "1,234,567"),
    (1200.5, r'"$"#,##0.00_);[Red]\("$"#,##0.00\)', "$1,200.50"),
    (-1200.5, r'"$"#,##0.00_);[Red]\("$"#,##0.00\)', "($1,200.50)"),
    (-3, '"£"0.00', "-£3.00"),
    (25, r'_-"$"* #,##0.00_-;\-"$"* #,##0.00_-;_-"$"* "-"??_-;_-@_-', "$25.00"),
    (0, r'_-"$"* #,##0.00_-;\-"$"* #,##0.00_-;_-"$"* "-"??_-;_-@_-', "$-"),
    (96, r"#,##0.00\ [$€-1]", "96.00 €"),
    (400, "[$¥-411]#,##0", "¥400"),
    (12, r"[$CHF]\ 0.00", "CHF 12.00"),
    (30, '0" days"', "30 days"),
    (30, 'General" km/h"', "30 km/h"),
    (2500000, '0.0,," million"', "2.5 million"),
    (6135550100, r"[<=9999999]###\-####;\(###\)\ ###\-####", "(613) 555-0100"),
    (1.5, "# ?/?", "1 1/2"),
    (12345, "0.00E+00", "1.23E+04"),
    (42, "@", "42"),
    (datetime(2026, 1, 15), "d-mmm", "15-Jan"),
    (datetime(2026, 1, 15), "mmm-yy", "Jan-26"),
    (datetime(2026, 3, 4), "dd/mm/yyyy", "04/03/2026"),
    (datetime(2026, 3, 4), r"[$-409]dddd\,\ mmmm\ d\,\ yyyy;@", "Wednesday, March 4, 2026"),
    (datetime(2026, 3, 4, 17, 5), "h:mm AM/PM", "5:05 PM"),
    (datetime(2026, 3, 4, 7, 5, 9), "yyyy-mm-dd hh:mm:ss", "2026-03-04 07:05:09"),
]


def page(**fields):
    return {"url": URL, "title": "Permits", **PLACE, "text": TEXT} | fields


def question(number=1, **fields):
    return {
        "id": f"q{number}",
        "question": f"What holds for permit {number}?",
        "options": OPTIONS,
        "answer": ["C", "H"],
        "quotes": [QUOTE],
        "source_url": URL,
        "page_title": "Permits",
        **PLACE,
    } | fields


def lettered(stem, options=OPTIONS):
    return (
        stem + "\n" + "".join(f"\n  {letter}. {option}" for letter, option in zip("ABCDEFGHI", options, strict=False))
    )


def authors_question(number=1, **fields):
    return {
        "question_id": f"q{number}",
        "question": lettered(f"What holds for permit {number}?"),
        "answer": "C, H",
        "category": "Public Order and Safety",
        "institution": "City of Toronto",
        "city": "toronto",
        "source_url": URL,
        "page_title": "Permits",
        "supporting_quotes": f'"{QUOTE}"',
    } | fields


def result(number=1, model="m", **fields):
    own = {"response": "Answer: C, H", "searched": False, "retrieved_urls": None, "cited_urls": None}
    own |= {"extracted": "C,H", "correct": 1} | fields
    return {"question_id": f"q{number}"} | {f"{name}_{model}": value for name, value in own.items()}


def index(country="Canada", layer="Municipal", url=URL, **institution):
    pages = [{"url": url, "cell": "03", "cell_name": "Public Order and Safety", "label": "Permits"}]
    body = {"institution": "City of Toronto", "short_name": "toronto", "pages": pages} | institution
    return {"country": country, "layer": layer, "institutions": [body]}


def jsonl(path, *rows):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


def table(path, *rows, encoding="utf-8", delimiter=","):
    with path.open("w", newline="", encoding=encoding) as file:
        writer = csv.DictWriter(file, rows[0], delimiter=delimiter)
        writer.writeheader()
        writer.writerows(rows)
    return path


def workbook(path, *rows, **sheets):
    book = openpyxl.Workbook(write_only=True)
    for title, lines in (sheets or {"QA Pairs": rows}).items():
        sheet = book.create_sheet(title)
        sheet.append(list(lines[0]))
        for line in lines:
            sheet.append([line[column] for column in lines[0]])
    book.save(path)
    return path


def corpus(path, *documents):
    """Each document is its address, text and extra fields."""
    with closing(sqlite3.connect(path)) as database, database:
        database.execute("CREATE TABLE documents(source_uri, title, full_text, fetch_timestamp, extra_json)")
        rows = [
            (url, "Permits", text, "2026-04-01T00:00:00+00:00", json.dumps(extra)) for url, text, extra in documents
        ]
        database.executemany("INSERT INTO documents VALUES (?, ?, ?, ?, ?)", rows)
    return path


def zipped(path, members):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return path


def rows_in(path):
    return [json.loads(line) for line in path.read_text().splitlines()]
