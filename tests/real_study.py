"""The real pages and sample questions as files of a study, for tests that span every stage."""

import json
from contextlib import contextmanager

from tests.shared_data import DATA
from tests.standins.web import Reply, Site
from validation.models import CRITERIA


def indexes():
    return sorted((DATA / "pages").glob("index_*.json"))


def questions():
    return [json.loads(line) for line in (DATA / "questions.jsonl").read_text(encoding="utf-8").splitlines()]


def write_lines(path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


def verdict(question, validator, flag=""):
    return {"id": question["id"], "validator": validator} | {name: name != flag for name in CRITERIA}


@contextmanager
def served_on_loopback(folder):
    """Yields index and question files whose addresses are on a loopback site, and that name no saved file."""
    with Site() as site:
        moved, files = {}, []
        for path in indexes():
            index = json.loads(path.read_text(encoding="utf-8"))
            for page in (page for institution in index["institutions"] for page in institution["pages"]):
                name = page.pop("file")
                kind = "application/pdf" if name.endswith(".pdf") else "text/html"
                site[f"/{name}"] = Reply((DATA / "pages" / name).read_bytes(), content_type=kind)
                moved[page["url"]] = site.url(f"/{name}")
                page["url"] = site.url(f"/{name}")
            files.append(write_lines(folder / path.name, [index]))
        rows = [question | {"source_url": moved[question["source_url"]]} for question in questions()]
        yield [*files, write_lines(folder / "questions.jsonl", rows)]
