"""Pages and 60 questions as the files of a study, for tests that span every stage: the demo's, and real ones."""

import json
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import pytest

from evaluation.demo.loading import CONTENT
from tests.shared_data import DATA, needs_data
from tests.standins.web import Reply, Site
from validation.models import CRITERIA


def _rows(path):
    text = path.read_text(encoding="utf-8")
    return [json.loads(text)] if path.suffix == ".json" else [json.loads(line) for line in text.splitlines()]


def write_lines(path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


def verdict(question, validator, flag=""):
    return {"id": question["id"], "validator": validator} | {name: name != flag for name in CRITERIA}


@dataclass
class Sample:
    folder: Path
    page_lists: str
    selected_pages: int
    script_only_pages: int
    federal_pages: dict

    @property
    def page_files(self):
        return sorted(self.folder.glob(self.page_lists))

    @property
    def questions(self):
        return _rows(self.folder / "questions.jsonl")[:60]

    @contextmanager
    def served_on_loopback(self, folder):
        """Yields page and question files whose addresses are on a loopback site, and that name no saved file."""
        with Site() as site:
            moved, files = {}, []
            for path in self.page_files:
                rows = [row for row in _rows(path) if row.get("status", "selected") == "selected"]
                listed = [page for row in rows for body in row.get("institutions", ()) for page in body["pages"]]
                for page in listed or rows:
                    name = page.pop("file")
                    kind = "application/pdf" if name.endswith(".pdf") else "text/html"
                    site[f"/{name}"] = Reply((path.parent / name).read_bytes(), content_type=kind)
                    moved[page["url"]] = site.url(f"/{name}")
                    page["url"] = site.url(f"/{name}")
                files.append(write_lines(folder / path.name, rows))
            rows = [question | {"source_url": moved[question["source_url"]]} for question in self.questions]
            yield [*files, write_lines(folder / "questions.jsonl", rows)]


DEMO = Sample(
    CONTENT,
    "pages.jsonl",
    selected_pages=24,
    script_only_pages=0,
    federal_pages={
        "Orlavia": "https://health.gov.orlavia.example/a",
        "Tessmark": "https://health.gov.tessmark.example/a",
    },
)
REAL = Sample(
    DATA,
    "pages/index_*.json",
    selected_pages=37,
    script_only_pages=3,
    federal_pages={
        "Australia": "https://www.ato.gov.au/a",
        "Canada": "https://www.canada.ca/a",
        "United States": "https://www.irs.gov/a",
    },
)

on_each_sample = pytest.mark.parametrize(
    "sample",
    [pytest.param(DEMO, id="demo"), pytest.param(REAL, id="real", marks=[needs_data, pytest.mark.integration])],
)
