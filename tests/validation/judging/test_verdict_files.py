import pytest
from django.core.management import CommandError

from civi.files.importing import import_files
from civi.members import set_roles
from tests.factories import make_member, make_page, make_question, make_study
from tests.validation.judging.steps import finish, judge, queue_of
from validation.judging.queue import progress_of
from validation.models import CRITERIA, Verdict
from validation.outcomes import accepted_questions, standing_of
from validation.revising import send_back

HEADER = f"id,validator,{','.join(CRITERIA)}"


@pytest.fixture
def load(civi, tmp_path):
    def run(*rows, header=HEADER):
        (tmp_path / "verdicts.csv").write_text("\n".join([header, *rows]), encoding="utf-8")
        return civi("import", tmp_path / "verdicts.csv")

    return run


@pytest.fixture
def question(study):
    return make_question(make_page(study), code="q1")


def test_a_validator_is_a_username_a_name_or_a_new_member_without_an_account(study, ann, bob, question, load):
    other = make_question(question.page, code="q2")
    load(f"q1,{ann.person.username.upper()},1,1,1,1", "q1, bob ,1,1,1,1", "q2,Zoë  Ng,1,1,1,1")
    assert {verdict.validator for verdict in question.verdicts.all()} == {ann, bob}
    outsider = other.verdicts.get().validator
    assert (outsider.name, outsider.person, outsider.roles) == ("Zoë Ng", None, [])
    assert sum(progress_of(validator).left for validator in (ann, bob)) == 1


def test_spreadsheet_spellings_and_extra_columns_are_read(question, load):
    criteria = "Source derivability;Concrete Consequence;jurisdictional-precision;Source attribution"
    header = f"Question ID;Question;Validator;{criteria};Notes"
    load(
        "q1;What holds?;A;TRUE;Yes ;1.0;✓;",
        'q1;What holds?;B;Fail;n;0;FAUX;"N/A; see\nbelow"',
        header="\ufeff" + header,
    )
    assert [(one.flags, one.note) for one in question.verdicts.order_by("seat")] == [
        ([], ""),
        (list(CRITERIA), "N/A; see\nbelow"),
    ]


@pytest.mark.parametrize(
    ("row", "error"),
    [
        ("q1,B,1,x,1,1", "row 3, column “concrete_consequence”: “x” is not a verdict"),
        ("q1,B,1,1,1,", "row 3, column “source_attribution”: This is missing"),
        ("q9,B,1,1,1,1", "row 3, column “id”: The question “q9” is not in the study"),
        ("q1,,1,1,1,1", "row 3, column “validator”: This is missing"),
        ("q1,a,0,1,1,1", "already given another verdict"),
        ("q1,B,1,1,1,1\nq1,C,1,1,1,1", "row 4, column “validator”: “q1” already has its two verdicts"),
    ],
)
def test_a_faulty_row_is_named_and_nothing_is_imported(study, question, load, row, error):
    with pytest.raises(CommandError, match=error):
        load("q1,A,1,1,1,1", row)
    assert not Verdict.objects.exists()
    assert not study.members.exists()


def test_times_and_dates_are_read_where_they_are_not_ambiguous(question, load):
    header = HEADER + ",seconds,given_at"
    for cells, error in [("inf,", "“inf” is not a number"), (",02/03/2026", "could be 3 February 2026 or 2 March")]:
        with pytest.raises(CommandError, match=error):
            load(f"q1,A,1,1,1,1,{cells}", header=header)
    load('q1,A,1,1,1,1,"12,5",2026/03/02 14:05', "q1,B,1,1,1,1,1.25E+01,2026-03-02T09:05-05:00", header=header)
    assert {(one.seconds, str(one.given_at)) for one in Verdict.objects.all()} == {(12.5, "2026-03-02 14:05:00+00:00")}


def test_place_columns_tell_the_same_id_apart(study, question, load):
    namesake = make_question(make_page(study, level="state"), code="q1")
    with pytest.raises(CommandError, match="several jurisdictions"):
        load("q1,A,1,1,1,1")
    with pytest.raises(CommandError, match="not in this row’s place, but in: Ontario, Canada; Toronto, Ontario"):
        load("q1,A,1,1,1,1,federal", header=HEADER + ",level")
    load("q1,A,0,1,1,1,provincial", "q1,A,1,1,1,1,municipal", header=HEADER + ",level")
    assert (namesake.verdicts.get().flags, question.verdicts.get().flags) == (["source_derivability"], [])


def test_an_old_file_does_not_pass_for_fresh_verdicts_on_a_new_revision(lead, question, load):
    rows = ["q1,A,1,1,1,1", "q1,B,1,1,1,1"]
    load(*rows)
    revision = send_back(question=question, reason="", by=lead)
    assert "2 unchanged" in load(*rows)
    assert standing_of(revision) == "awaiting"
    with pytest.raises(CommandError, match="no revision 3"):
        load(rows[0] + ",3", header=HEADER + ",revision")
    load(*(row + ",2" for row in rows), header=HEADER + ",revision")
    assert standing_of(revision) == "accepted"


def test_a_file_never_replaces_a_draft_unless_its_validator_left(study, ann, bob, lead, question, load):
    judge(ann, question, "source_attribution")
    with pytest.raises(CommandError, match="not handed in yet"):
        load("q1,Ann,1,1,1,1")
    set_roles(member=ann, roles=[], by=lead)
    load("q1,A,1,1,1,1", "q1,B,1,1,1,1")
    assert (accepted_questions(study).count(), queue_of(bob)) == (1, [])


@pytest.mark.parametrize("suffix", ["csv", "xlsx", "jsonl"])
def test_an_export_imports_again_unchanged_here_and_in_a_like_study(civi, tmp_path, db, suffix):
    def build():
        study = make_study()
        first, _ = (make_question(make_page(study, level=level), code="007") for level in ("local", "federal"))
        return study, first

    def export(study):
        civi("export", "verdicts", "--study", study.name, "--output", path := tmp_path / f"{study.pk}.{suffix}")
        return path

    def held(study):
        fields = ["question__jurisdiction__name", "question__revision", *CRITERIA, "note", "seconds"]
        return sorted(Verdict.objects.filter(question__study=study).values_list(*fields), key=str)

    study, question = build()
    namesakes = [make_member(study, "validator", name="Sam") for _ in range(2)]
    for _ in range(2):
        for validator in namesakes:
            for one in queue_of(validator):
                if not validator.verdicts.filter(question=one).exists():
                    flags = CRITERIA[: one.revision - 1]
                    judge(validator, one, *flags, note='=1+1, "quoted"\nsecond line', seconds=12.5)
            finish(validator)
        send_back(question=question, reason="", by=None)
    path = export(study)
    assert import_files(paths=[path], study=study).summary() == ["Verdicts: 6 unchanged"]

    copy, question = build()
    send_back(question=question, reason="", by=None)
    assert import_files(paths=[path], study=copy).summary() == ["Verdicts: 6 added"]
    assert held(copy) == held(study)
