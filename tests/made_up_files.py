"""Made-up files, in our formats and laid out as the authors save theirs."""

import csv
import json
import sqlite3
import zipfile
from contextlib import closing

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
