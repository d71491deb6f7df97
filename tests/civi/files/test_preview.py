from civi.models import Study
from tests import made_up_files as made


def test_a_preview_names_all_that_is_new_and_the_columns_it_ignores(civi, tmp_path):
    civi("import", made.jsonl(tmp_path / "first.jsonl", made.question()))
    place = {"country": "Frnace", "state": "Rhône", "city": "Lyon", "institution": "Mairie", "cofog": "09"}
    row = made.question(2, **place, source_url="https://lyon.example/", model_used="m", Qoutes="Typo", empty="")
    path = made.jsonl(tmp_path / "second.jsonl", row)
    preview = civi("import", path, "--dry-run").splitlines()[1:]
    assert {line.strip() for line in preview} >= {
        "New countries in the grid: Frnace.",
        "New functions in the grid: 09 Education.",
        "New places: Frnace, Lyon (Rhône), Rhône (Frnace).",
        "New institutions: Mairie.",
        "New official sites: lyon.example (Lyon).",
        "Ignored columns in second.jsonl: “Qoutes”.",
    }
    assert "Frnace" not in Study.objects.get().countries
    assert civi("import", path).splitlines()[1:] == preview
    assert "New" not in civi("import", path, "--dry-run")


def test_a_preview_names_a_new_study_and_a_place_that_moves(civi, tmp_path):
    path = made.jsonl(tmp_path / "q.jsonl", made.question(state=""))
    assert "New study: Typo." in civi("import", path, "--study", "Typo", "--dry-run")
    civi("import", path)
    preview = civi("import", made.jsonl(path, made.question()), "--dry-run")
    assert "Changed places: Toronto (Canada) becomes Toronto (Ontario)." in preview
