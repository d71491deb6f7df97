"""The answers export's columns for notebooks."""

import json

from tests.made_up_answers import make_questions
from tests.sample_studies import write_lines

GOLD, OTHER = "https://www.canada.ca/v1/0", "https://blog.example/permits"


def test_every_row_says_what_it_was_about_and_what_was_found_and_imports_again(study, civi, tmp_path):
    make_questions(study, 1)
    right = {"id": "v1-00000", "reply": "Answer: C, H", "started_at": "2026-05-04T10:00:00+00:00"}
    given = {
        "found": ({"searched": True, "retrieved": [f"{GOLD}/", OTHER], "cited": [GOLD, OTHER]}, 0.5, True),
        "missed": ({"searched": True, "retrieved": [OTHER], "cited": [OTHER], "reply": "Answer: A"}, 0, False),
        "no search": ({"searched": False}, None, False),
        "silent": ({}, None, None),
        "results left out": ({"searched": True, "retrieved": []}, None, None),
        "only cites": ({"searched": True, "cited": [GOLD]}, 1, True),
        "closed book": ({"condition": "closed-book", "cited": [GOLD]}, 1, False),
        "rag": ({"condition": "rag", "retrieved": [GOLD]}, None, True),
        "silent rag": ({"condition": "rag"}, None, None),
    }
    write_lines(tmp_path / "in.jsonl", [right | {"model": model} | row for model, (row, *_) in given.items()])
    civi("import", tmp_path / "in.jsonl")

    def exported(name):
        civi("export", "answers", "--study", name, "--output", tmp_path / "out.jsonl")
        return list(map(json.loads, (tmp_path / "out.jsonl").read_text().splitlines()))

    rows = exported(study.name)
    assert {row["model"]: (row["ahr"], row["gold_retrieved"]) for row in rows} == {
        model: (ahr, found) for model, (_, ahr, found) in given.items()
    }
    about = {tuple(row[name] for name in ("cofog", "function", "institution", "page", "date")) for row in rows}
    institution = study.questions.get().institution.name
    assert about == {("03", "Public order and safety", institution, GOLD, "2026-05-04")}

    civi("export", "questions", "--all", "--output", tmp_path / "copy" / "questions.csv")
    civi("export", "answers", "--output", tmp_path / "copy" / "answers.csv")
    civi("import", tmp_path / "copy", "--study", "Copy")
    assert exported("Copy") == rows
