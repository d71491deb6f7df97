"""Importing the paper's number of questions and ten times that, results for ten models, and taking it all out again."""

import json
import resource
import sqlite3
import subprocess
import threading
import time
from functools import cache
from itertools import product
from pathlib import Path

from benchmarks.harness import CIVI, DATA_DIR, show  # isort: skip

from django.db import connection

from benchmarks import standin
from civi.strata import DIVISIONS, PAPER_DIVISIONS
from tests import made_up_files as made

QUESTIONS, PAGES = 4354, 576
LAYERS = list(product(["australia", "canada", "united_states"], ["federal", "state", "municipal"]))
STATES = {"australia": "victoria", "canada": "ontario", "united_states": "texas"}


_prose = cache(standin.prose)


def prose(seed: int, words: int) -> str:
    """Each is unlike the rest, so a workbook can share none of them."""
    return f"{_prose(seed % 499, words)} {seed}"


def question(number: int, country: str, layer: str) -> dict[str, str]:
    page = number // len(LAYERS) // 7
    place = {"federal": "government", "state": STATES[country], "municipal": f"town_{page % 12}"}[layer]
    options = [prose(number * 8 + option, 9) for option in range(8)]
    return made.authors_question(
        number,
        question=made.lettered(prose(number, 25), options),
        category=DIVISIONS[PAPER_DIVISIONS[page % 4]],
        institution=f"Office of {place}",
        city=place,
        source_url=f"https://{layer}.{country.replace('_', '')}.example/{page}",
        supporting_quotes=f'"{prose(number + 1, 25)}"\n"{prose(number + 2, 25)}"',
    )


def result(number: int, asked: dict[str, str]) -> dict[str, object]:
    row = {"question_text": asked["question"]}
    for model in range(10):
        reply = f"{prose(number + model, 60)}\n\nSee {asked['source_url']}\n\nAnswer: C, H"
        urls = " | ".join(f"https://news.example/{number}/{hit}" for hit in range(5))
        row |= made.result(number, f"m{model}", response=reply, retrieved_urls=urls, cited_urls=asked["source_url"])
    return row


def workbooks(folder: Path, count: int, *, results: bool = False) -> Path:
    folder.mkdir()
    for first, (country, layer) in enumerate(LAYERS):
        rows = [(number, question(number, country, layer)) for number in range(first, count, len(LAYERS))]
        lines = [result(*row) if results else row[1] for row in rows]
        made.workbook(folder / f"{country}_{layer}_{'full_results' if results else 'qa_pairs'}.xlsx", *lines)
    return folder


def longest_wait_to_write(stop: threading.Event, waits: list[float]) -> None:
    """As a validator's save would wait."""
    database = sqlite3.connect(DATA_DIR / "civi.sqlite3", timeout=600, isolation_level=None)
    while not stop.wait(0.02):
        started = time.perf_counter()
        database.execute("BEGIN IMMEDIATE")
        database.execute("ROLLBACK")
        waits.append(time.perf_counter() - started)


def timed(name: str, *arguments: object, at_most: float | None = None) -> None:
    """The whole command, start-up included."""
    stop, waits = threading.Event(), [0.0]
    writer = threading.Thread(target=longest_wait_to_write, args=(stop, waits))
    if watched := arguments[0] == "import" and connection.vendor == "sqlite":
        writer.start()
    before, started = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]), time.perf_counter()
    try:
        subprocess.run([*CIVI, *map(str, arguments)], check=True, stdout=subprocess.DEVNULL)
    finally:
        stop.set()
    show(name, time.perf_counter() - started, "s", at_most=at_most)
    show("  of processor time", sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before, "s")
    if watched:
        writer.join()
        show("  longest that another writer waited", max(waits), "s")


def main() -> None:
    paper, study = workbooks(DATA_DIR / "paper", QUESTIONS), ("--study", "Paper")
    timed(f"Import {QUESTIONS:,} questions from nine workbooks", "import", paper, "--validated", *study, at_most=8)
    timed("Import them again", "import", paper, *study, at_most=8)
    subprocess.run([*CIVI, "release", "v1"], check=True, stdout=subprocess.DEVNULL)
    for ending in ("jsonl", "csv", "xlsx"):
        path = DATA_DIR / f"questions.{ending}"
        timed(f"Export them as {ending}", "export", "questions", "--output", path, *study)
        timed(f"Import them from {ending}", "import", path, "--study", ending, at_most=8)
    results = workbooks(DATA_DIR / "results", QUESTIONS, results=True)
    timed(f"Import {QUESTIONS * 10:,} answers from results workbooks", "import", results, *study)
    timed("Export them as xlsx", "export", "answers", "--output", DATA_DIR / "answers.xlsx", *study)
    timed("Export their bundle", "export", "bundle", "--output", DATA_DIR / "bundle.zip", *study)
    timed("Verify it", "verify", DATA_DIR / "bundle.zip")
    pages, place = DATA_DIR / "pages.jsonl", {"country": "Canada", "level": "federal", "cofog": "04"}
    rows = ({"url": f"https://canada.ca/{page}", "text": standin.prose(page, 1000), **place} for page in range(PAGES))
    pages.write_text("\n".join(map(json.dumps, rows)))
    timed(f"Import {PAGES} pages of 1,000 words", "import", pages, "--study", "Pages")
    larger = workbooks(DATA_DIR / "larger", QUESTIONS * 10)
    timed(f"Import {QUESTIONS * 10:,} questions from nine workbooks", "import", larger, "--study", "Ten", at_most=80)


if __name__ == "__main__":
    main()
