import json
import os
import subprocess
import sys

import pytest
import yaml
from django.core.management import CommandError

from tests.publishing.marked_study import AUTHOR, CREDIT, NEVER, files_in, leaks, marker


def write(civi, folder, kind, *options):
    civi("publish", "hub", kind, "--output", folder, *options)
    return files_in(folder)


def rows_in(files, table, split="test"):
    return [json.loads(line) for line in files[f"data/{table}/{split}.jsonl"].splitlines()]


def test_a_folder_of_questions_has_both_forms_and_nothing_held_back(civi, marked, tmp_path):
    files = write(civi, tmp_path / "a", "questions")

    assert leaks(files, [*NEVER.values(), *marked.held]) == []
    choice, open_ones, card = rows_in(files, "multiple_choice"), rows_in(files, "open"), files["README.md"].decode()
    assert (len(choice), len(open_ones)) == (8, 4)
    assert choice[0]["answer"] == ["C", "H"] and open_ones[0]["reference"].startswith("zzgold")
    assert choice[0]["jurisdiction"] == marked.questions.items.first().jurisdiction_name
    (canary,) = {row["canary"] for row in choice + open_ones}
    assert all(text in card for text in (canary, AUTHOR, CREDIT, "Held back: 6 of 18", "| City of Toronto | 4 |"))
    front = yaml.safe_load(card.split("---\n")[1])
    assert (front["license"], front["language"]) == ("cc-by-4.0", ["de", "fr"])
    assert write(civi, tmp_path / "again", "questions") == files

    blind = write(civi, tmp_path / "blind", "questions", "--without-answers")
    assert leaks(blind, ["zzgold", "zzquote", '"answer"']) == [] and canary.encode() in blind["README.md"]
    private = write(civi, tmp_path / "private", "questions", "--held-back")
    assert len(leaks(private, marked.held)) == 12 and b"Keep this folder private" in private["README.md"]
    assert len(rows_in(private, "open", "held_back")) == 2
    with pytest.raises(CommandError, match="is there already"):
        write(civi, tmp_path / "a", "questions", "--held-back")


def test_a_folder_of_cases_has_a_city_once_and_only_disclosed_keys(civi, marked, tmp_path):
    files = write(civi, tmp_path / "a", "cases")

    keys = [marker(what, n) for what in ("key", "check") for n in range(3)]
    assert leaks(files, [*NEVER.values(), *marked.held, "contract-"]) == []
    assert leaks(files, keys) == [marker(what, marked.shown) for what in ("key", "check")]
    offices, tasks = rows_in(files, "office"), rows_in(files, "analysis")
    assert all(f"{row['folder']}/{path}" in files for row in offices for path in row["files"])
    assert [f"{row['key']}/checks.json" in files for row in offices + tasks if row["key"]] == [True]
    assert len(tasks) > 1
    assert [path for path in files if "requests_daily" in path] == [f"{tasks[0]['folder']}/requests_daily.csv"]
    assert all(text in files["README.md"].decode() for text in ("Testville", "NOAA", "With a key: 1 of"))

    assert leaks(write(civi, tmp_path / "blind", "cases", "--without-answers"), [*keys, "private/"]) == []
    assert marker("key", marked.held_office) in leaks(write(civi, tmp_path / "private", "cases", "--held-back"), keys)
    assert "as held back" in civi("cases", "export", "public", "--output", tmp_path / "public")
    assert leaks(files_in(tmp_path / "public"), marked.held) == []
    civi("cases", "add", tmp_path / "a/office", "--study", "A reader's")


LOAD = """
import json, sys
import datasets, mlcroissant

found = {}
for folder in sys.argv[1:]:
    described = mlcroissant.Dataset(f"{folder}/croissant.json")
    assert not described.metadata.issues.errors and not described.metadata.issues.warnings
    assert list(datasets.load_dataset(folder)) == ["test"]
    for name in datasets.get_dataset_config_names(folder):
        found[name] = [datasets.load_dataset(folder, name, split="test").to_list(), len(list(described.records(name)))]
print(json.dumps(found))
"""


@pytest.mark.integration
def test_datasets_loads_the_folders_and_mlcroissant_validates_and_reads_them(civi, marked, tmp_path):
    files = write(civi, tmp_path / "questions", "questions") | write(civi, tmp_path / "cases", "cases")
    offline = {"HF_HUB_OFFLINE": "1", "HF_DATASETS_OFFLINE": "1", "HF_HUB_DISABLE_TELEMETRY": "1"}
    caches = {"HF_HOME": str(tmp_path / "hub"), "CROISSANT_CACHE": str(tmp_path / "croissant")}
    command = [sys.executable, "-c", LOAD, tmp_path / "questions", tmp_path / "cases"]

    done = subprocess.run(command, env=os.environ | offline | caches, cwd=tmp_path, capture_output=True, text=True)

    assert done.returncode == 0, done.stderr
    tables = {name: rows_in(files, name) for name in ("multiple_choice", "open", "office", "analysis")}
    assert json.loads(done.stdout) == {name: [rows, len(rows)] for name, rows in tables.items()}
