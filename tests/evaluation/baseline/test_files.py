"""Human answers in files."""

import json

import pytest
from django.core.management import CommandError

from civi.files.importing import import_files
from civi.participants import exclude_participant, withdraw
from civi.tables import read_sheets
from evaluation.baseline import answering
from evaluation.baseline.files import COLUMNS
from evaluation.baseline.models import Baseline, Participant, Response
from evaluation.baseline.results import reported_baseline
from tests import factories
from validation.releases.freezing import freeze_release


@pytest.fixture
def codes(release):
    return [question.code for question in release.questions.order_by("pk")]


@pytest.fixture
def load(civi, study, tmp_path):
    def import_tables(*tables, header="participant,id,answer"):
        paths = [tmp_path / f"answers{number}.csv" for number in range(len(tables))]
        for path, lines in zip(paths, tables, strict=True):
            path.write_text("\n".join([header, *lines]))
        return civi("import", *paths, "--study", study.name)

    return import_tables


def test_answers_form_one_baseline_across_files_and_imports(study, release, codes, load):
    a, b, c = codes[:3]
    files = [f'Ann,{a},"c, h"', f"Ann,{b},H and C"], [f"Bo,{a},CH", f"bo ,{b},C"]
    assert "4 added" in load(*files)
    summary, events = reported_baseline(release), study.events.count()
    assert (summary.participants, summary.questions, summary.mean) == (2, 2, 0.75)
    assert "4 unchanged" in load(*files)
    assert (study.events.count(), release.subsets.count()) == (events, 1)

    load([f"Ann,{c},A"])
    assert list(reported_baseline(release).answers) == ["Ann"]
    load([f"Bo,{c},CH"])
    summary = reported_baseline(release)
    assert (Baseline.objects.count(), summary.participants, summary.questions) == (1, 2, 3)
    assert summary.mean == pytest.approx(2 / 3)


def test_a_blank_is_unanswered_never_wrong(release, codes, load):
    a, b = codes[:2]
    load([f"Ann,{a},CH", f"Ann,{b},A", f"Bo,{a},CH", f"Bo,{b},"])
    assert (reported_baseline(release).participants, reported_baseline(release).mean) == (1, 0.5)
    load([f"Bo,{a},CH,finished"], header="participant,id,answer,participant_status")
    assert (reported_baseline(release).participants, reported_baseline(release).mean) == (2, 0.75)


@pytest.mark.parametrize(
    "line, message",
    [
        ("Ann,nope,A,,", "row 3, column “id”.*not in the study"),
        ("Ann,{1},maybe,,", "row 3, column “answer”.*not a list of option letters"),
        (",{1},A,,", "row 3, column “participant”.*missing"),
        ("Ann,{0},B,,", "row 3, column “answer”.*already answered this with A"),
        ("Ann,{1},A,-3,", "row 3, column “seconds”"),
        ('Ann,{1},A,"1,234",', "row 3, column “seconds”"),
        ("Ann,{1},A,,gone", "row 3, column “participant_status”"),
    ],
)
def test_a_bad_row_is_named_and_nothing_is_kept(codes, load, line, message):
    with pytest.raises(CommandError, match=message):
        load([f"Ann,{codes[0]},A,,", line.format(*codes)], header="participant,id,answer,seconds,participant_status")
    assert not Baseline.objects.exists()


def test_times_are_read_as_spreadsheets_write_them(codes, load):
    times = ["42.5", '"42,5"', "4.25E+01", "NA", ""]
    load(
        [f"Ann,{code},A,{time}" for code, time in zip(codes, times, strict=False)],
        header="participant,id,answer,seconds",
    )
    assert [response.seconds for response in Response.objects.order_by("question")] == [42.5, 42.5, 42.5, None, None]


def test_answers_to_a_question_that_the_release_left_out_are_skipped(study, release, codes, load):
    factories.make_question(factories.make_page(study), code="later")
    output = load([f"Ann,{codes[0]},CH", "Ann,later,A"])
    assert "Skipped 1 human answer to questions that are not in release v1: later." in output
    assert (reported_baseline(release).questions, reported_baseline(release).mean) == (1, 1)


def test_place_columns_tell_repeated_ids_apart(study, load):
    for level, answer in [("federal", "A"), ("local", "B")]:
        factories.make_question(
            factories.make_page(study, level=level), code="7", answer=answer, validated_elsewhere=True
        )
    release = freeze_release(study=study, name="v1", by=None)
    with pytest.raises(CommandError, match="several jurisdictions"):
        load(["Ann,7,A"])
    load(["Ann,7,A,Federal,Which?", "Ann,7,B,municipal,Which?"], header="Participant,Question ID,Answer,Level,Question")
    assert (reported_baseline(release).questions, reported_baseline(release).mean) == (2, 1)


@pytest.mark.parametrize("suffix", ["jsonl", "csv", "xlsx"])
def test_an_export_names_nobody_and_imports_unchanged(civi, study, release, sit, codes, load, tmp_path, suffix):
    load([f"Joan Imported,{codes[0]},A"])
    sit("Jane Doe", ["CH"] * 5 + ["A"], seconds=41.26)
    exclude_participant(participant=sit("John Roe", ["A"] * 6), reason="John rushed", by=None)
    stopped = sit("Jill Poe", ["CH"])
    edit = answering.Edit("A", page_used="Jill's blog")
    answering.save_response(participant=stopped, position=stopped.order.index(max(stopped.order)) + 1, edit=edit)

    def export(source, name):
        civi("export", "human-answers", "--study", source.name, "--output", path := tmp_path / f"{name}.{suffix}")
        return path, [row.values for sheet in read_sheets(path, name=path.name, known=COLUMNS) for row in sheet.rows]

    path, rows = export(study, "first")
    assert len(rows) == 19 and not any(name in json.dumps(rows) for name in ("Jane", "John", "Jill", "Joan"))
    assert "15 unchanged" in civi("import", path, "--study", study.name)
    assert (Participant.objects.count(), Response.objects.count()) == (4, 15)

    twin = factories.make_study()
    for question in release.questions.select_related("cell"):
        factories.make_question(
            factories.make_page(twin, level=question.cell.level), code=question.code, validated_elsewhere=True
        )
    copy = freeze_release(study=twin, name="v1", by=None)
    civi("import", path, "--study", twin.name)
    assert export(twin, "second")[1] == rows
    assert reported_baseline(copy).mean == reported_baseline(release).mean


def test_importing_again_does_not_bring_back_someone_who_withdrew(codes, load):
    load([f"Ann,{codes[0]},A"])
    withdraw(participant=Participant.objects.get())
    load([f"Ann,{codes[0]},A"])
    assert not Response.objects.exists()


def test_a_researcher_may_import_answers(study, release, researcher, codes, tmp_path):
    path = tmp_path / "answers.jsonl"
    path.write_text(json.dumps({"participant": 1, "id": codes[0], "answer": ["H", "C"]}))
    import_files(paths=[path], study=study, by=researcher)
    assert list(reported_baseline(release).answers) == ["1"] and reported_baseline(release).mean == 1
