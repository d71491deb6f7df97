import openpyxl
import pytest
from django.core.management import CommandError

from tests import factories
from tests import made_up_files as made
from tests.factories import OPTIONS, QUOTE
from tests.shared_data import DATA, needs_data
from validation.models import Question, Release
from validation.outcomes import standing_of
from validation.revising import send_back

BOOK = "canada_municipal_qa_pairs.xlsx"


def flat(**fields):
    row = made.question(answer="C, H", quotes=QUOTE)
    return row | dict(zip([f"option_{letter}" for letter in "abcdefgh"], row.pop("options"), strict=True)) | fields


def wording():
    question = Question.objects.get()
    return question.stem, question.options, question.answer, question.quotes


@pytest.mark.parametrize(("typed", "division"), [(3, "03"), (7.0, "07"), ("03", "03"), ("07 — Health", "07")])
def test_codes_and_text_stay_as_typed(civi, tmp_path, typed, division):
    civi("import", made.workbook(tmp_path / "q.xlsx", flat(id="007", cofog=typed, option_a="N/A", option_b="03")))
    question = Question.objects.get()
    assert (question.code, question.options[:2], question.cell.division) == ("007", ["N/A", "03"], division)


@pytest.mark.parametrize(("encoding", "delimiter"), [("utf-8-sig", ","), ("cp1252", ";"), ("utf-16", "\t")])
def test_a_byte_order_mark_windows_1252_and_semicolons_import(civi, tmp_path, encoding, delimiter):
    row = {name.replace("_", " ").title(): value for name, value in flat(question="Qu’est-ce; déjà?").items()}
    civi("import", made.table(tmp_path / "q.csv", row, encoding=encoding, delimiter=delimiter))
    assert wording() == ("Qu’est-ce; déjà?", OPTIONS, "CH", [QUOTE])


@pytest.mark.parametrize("answer", ["C,H", "c; h", "CH", "H and C"])
def test_an_answer_reads_however_it_is_typed(civi, tmp_path, answer):
    civi("import", made.workbook(tmp_path / BOOK, made.authors_question(answer=answer)))
    assert wording() == ("What holds for permit 1?", OPTIONS, "CH", [QUOTE])


def test_lettered_lines_in_a_stem_and_quotes_within_quotes_are_kept(civi, tmp_path):
    stem = "Given:\nA. one\nB. two\nwhat holds?"
    row = made.authors_question(supporting_quotes='"Say "yes"\nand sign."\r\n"Pay."')
    row["question_text"], row["gold_answer"] = made.lettered(stem, [*OPTIONS[:7], "Two\nlines"]), row.pop("answer")
    del row["question"]
    civi("import", made.workbook(tmp_path / BOOK, row))
    assert wording() == (stem, [*OPTIONS[:7], "Two\nlines"], "CH", ['Say "yes"\nand sign.', "Pay."])


@pytest.mark.parametrize(
    ("row", "message"),
    [
        (made.authors_question(question="Why?"), "“question”: There are no options. Put them in columns"),
        (made.authors_question(question=made.lettered("Why?", OPTIONS[:7])), "“question”: There are 7 options"),
        (made.authors_question(question=made.lettered("Why?", [*OPTIONS, "x"])), "“question”: There are 9 options"),
        (made.authors_question(question=made.lettered("Why?").replace("  D.", "")), "“question”: Option D is missing"),
        (made.authors_question(question_id=None), "“question_id”: This is missing"),
        (made.authors_question(answer=None), "“answer”: No option is marked correct"),
        (flat(option_d=None), "“option_d”: Option D is empty"),
        (flat(level="galactic"), "“level”: “galactic” is not a level"),
    ],
    ids=range(8),
)
def test_an_error_names_file_sheet_row_and_column(civi, tmp_path, row, message):
    with pytest.raises(CommandError, match=f"{BOOK}, sheet “Health”, row 2, column {message}"):
        civi("import", made.workbook(tmp_path / BOOK, Health=[row]))


def test_every_sheet_is_read_and_a_sheet_of_them_all_adds_nothing(civi, tmp_path):
    one, two = made.authors_question(1, category=None), made.authors_question(2, category=None)
    sheets = {"03 — Public Order and Safety": [one], "07 — Health": [two], "Notes": [{"who": "me"}]}
    sheets["All Categories"] = [one | {"category": "03"}, two | {"category": "Health"}]
    output = civi("import", made.workbook(tmp_path / BOOK, **sheets))
    assert "Questions: 2 added, 2 skipped" in output and "more than once, and imported once: q1, q2." in output
    assert [question.cell.division for question in Question.objects.order_by("code")] == ["03", "07"]


def test_the_same_id_in_two_jurisdictions_is_two_questions_but_in_one_is_refused(civi, tmp_path):
    row = made.authors_question(institution="City of Perth", city="perth", source_url="https://perth.wa.gov.au")
    paths = made.workbook(tmp_path / BOOK, made.authors_question()), made.workbook(tmp_path / "au_local.xlsx", row)
    assert "Questions: 2 added" in civi("import", *paths)
    civi("export", "inspect", "--output", tmp_path / "out.jsonl")
    assert len({sample["id"] for sample in made.rows_in(tmp_path / "out.jsonl")}) == 2
    with pytest.raises(CommandError, match=r"row 2, column “id”: “q1” is another question .* at q\.jsonl, row 1"):
        civi("import", made.jsonl(tmp_path / "q.jsonl", made.question(), made.question(answer="A")))


@pytest.mark.parametrize("name", ["Copy of Canada Municipal QA Pairs (1).xlsx", "ca-local.xlsx"])
def test_country_and_level_come_from_the_files_name(civi, tmp_path, name):
    assert "state is unknown for 1 city (Toronto)" in civi(
        "import", made.workbook(tmp_path / name, made.authors_question())
    )
    assert Question.objects.get().jurisdiction.full_name == "City of Toronto, Canada"


def test_a_file_that_does_not_say_where_needs_its_index_or_the_options(civi, tmp_path):
    path = made.workbook(tmp_path / "my_local_copy.xlsx", made.authors_question())
    with pytest.raises(CommandError, match=r"^my_local_copy\.xlsx does not say .* --country and --level\.$"):
        civi("import", path)
    civi("import", path, "--country", "new zealand", "--level", "Municipal", "--study", "A")
    civi("import", path, made.jsonl(tmp_path / "i.json", made.index()), "--study", "B")
    assert [question.jurisdiction.names[0] for question in Question.objects.order_by("pk")] == ["New Zealand", "Canada"]


def test_other_wording_is_a_revision_and_a_file_without_quotes_is_not(civi, tmp_path):
    civi("import", made.jsonl(tmp_path / "q.jsonl", made.question()))
    unquoted = made.workbook(tmp_path / BOOK, made.authors_question(supporting_quotes=None))
    assert "1 marked as validated elsewhere" in civi("import", unquoted, "--validated")
    assert "1 revised" in civi("import", made.jsonl(tmp_path / "q.jsonl", made.question(answer="A")))
    assert list(Question.objects.order_by("revision").values_list("answer", "validated_elsewhere")) == [
        ("CH", True),
        ("A", False),
    ]


def test_importing_again_as_validated_does_not_accept_a_question_that_was_sent_back(civi, tmp_path):
    path = made.jsonl(tmp_path / "q.jsonl", made.question())
    civi("import", path, "--validated")
    revision = send_back(question=Question.objects.get(), reason="Everyone chose B.", by=None)
    assert "Questions: 1 unchanged" in civi("import", path, "--validated")
    assert standing_of(revision) == "awaiting"


@pytest.mark.parametrize("order", ["old new questions", "old questions new", "questions old new"])
def test_a_quote_that_has_left_its_page_is_stale_in_any_order_of_imports(civi, tmp_path, order):
    rows = {"old": made.page(), "new": made.page(text="Permits are now free."), "questions": made.question()}
    for name in order.split():
        civi("import", made.jsonl(tmp_path / f"{name}.jsonl", rows[name]), "--validated")
    assert standing_of(Question.objects.get()) == "stale"


def test_a_question_takes_the_version_that_holds_its_quote_or_is_kept_and_marked(civi, tmp_path):
    versions = made.jsonl(tmp_path / "p.jsonl", made.page(), made.page(text="Permits are now free."))
    questions = made.jsonl(tmp_path / "q.jsonl", made.question(1), made.question(2, quotes=["Never there."]))
    assert "a quote that is not on the page: 1 question (q2)" in civi("import", questions, versions)
    assert [(q.snapshot.version, q.quotes_found) for q in Question.objects.order_by("code")] == [(1, True), (2, False)]


@pytest.mark.parametrize("ending", ["jsonl", "csv", "xlsx"])
def test_commas_quotes_newlines_and_formulas_survive_a_round_trip(civi, tmp_path, ending):
    options = ['=HYPERLINK("x")', "+1", "-5, or so", "@home", "03", "N/A", 'two\r\n"lines"', "'quoted'"]
    rows = [
        made.question(n, question='=1+1, "so"\nA. what?', options=options, quotes=['"a"\n"b"', "[c]"]) for n in (1, 2)
    ]
    civi("import", made.jsonl(tmp_path / "q.jsonl", *rows), "--study", "A")
    path = tmp_path / f"out.{ending}"
    assert "Wrote 2 rows" in civi("export", "questions", "--output", path)
    assert "Questions: 2 unchanged" in civi("import", path)
    civi("import", path, "--study", "B")
    civi("export", "questions", "--output", tmp_path / "again.jsonl", "--study", "B")
    assert [{name: row[name] for name in rows[0]} for row in made.rows_in(tmp_path / "again.jsonl")] == rows
    if ending == "xlsx":
        assert "f" not in {cell.data_type for row in openpyxl.load_workbook(path).active for cell in row}


def test_an_export_is_of_the_latest_release_unless_told_otherwise(civi, study, tmp_path):
    factories.make_release(study, per_level=1)
    factories.make_release(study, per_level=1, name="v2")
    factories.make_question(factories.make_page(study))
    for options, count in ([], 6), (["--release", "v1"], 3), (["--all"], 7):
        civi("export", "questions", "--output", tmp_path / "q.jsonl", *options)
        assert len(made.rows_in(tmp_path / "q.jsonl")) == count
    for arguments, message in (["questions", "--release", "v3"], "no release named"), (["cats"], "Choose from: pages"):
        with pytest.raises(CommandError, match=message):
            civi("export", *arguments, "--output", tmp_path / "q.jsonl")
    with pytest.raises(CommandError, match=r"must end in \.jsonl or \.csv or \.xlsx"):
        civi("export", "questions", "--output", tmp_path / "q.pdf")
    assert [path.name for path in tmp_path.iterdir()] == ["q.jsonl"]


def test_an_inspect_sample_names_the_jurisdiction_and_has_bare_choices(civi, tmp_path):
    civi("import", made.jsonl(tmp_path / "q.jsonl", made.question()))
    civi("export", "inspect", "--output", tmp_path / "out.jsonl")
    [sample] = made.rows_in(tmp_path / "out.jsonl")
    assert sample.pop("metadata")["page"] == made.URL
    assert sample == {
        "id": "q1",
        "input": "Jurisdiction: City of Toronto, Ontario, Canada\n\nWhat holds for permit 1?",
        "choices": OPTIONS,
        "target": ["C", "H"],
    }


@needs_data
def test_the_authors_workbooks_hold_the_same_questions_as_our_format(civi):
    assert "Questions: 36 added" in civi("import", *(DATA / "authors-format").glob("*_qa_pairs.xlsx"))
    assert "Questions: 36 unchanged, 24 added" in civi("import", DATA / "questions.jsonl")


@pytest.fixture
def exported(civi, tmp_path):
    """The rows of a whole study whose two questions are in release v1. The first has been reworded since."""
    civi("import", made.jsonl(tmp_path / "q.jsonl", made.question(1), made.question(2)), "--validated", "--study", "A")
    civi("release", "v1")
    civi("import", made.jsonl(tmp_path / "q.jsonl", made.question(1, answer="A")))
    civi("export", "questions", "--all", "--output", tmp_path / "q.jsonl")
    return made.rows_in(tmp_path / "q.jsonl")


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        (lambda first, second: [first], "some of its questions are missing or changed"),
        (lambda first, second: [first, second | {"answer": "B"}], "some of its questions are missing or changed"),
        (lambda first, second: [first, second | {"validated_elsewhere": None}], "1 of its questions is not accepted"),
    ],
    ids=range(3),
)
def test_a_release_is_frozen_again_only_if_it_is_whole_and_accepted(civi, exported, tmp_path, change, reason):
    output = civi("import", made.jsonl(tmp_path / "q.jsonl", *change(*exported)), "--study", "B")
    assert f"Release v1 was not brought in: {reason}" in output
    assert not Release.objects.filter(study__name="B").exists()


def test_an_edited_export_is_a_revision_that_needs_verdicts_of_its_own(civi, exported, tmp_path):
    edited = [row | {"answer": "B"} for row in exported]
    assert "Questions: 2 revised" in civi("import", made.jsonl(tmp_path / "q.jsonl", *edited))
    latest = Question.objects.filter(revised_by=None).order_by("code")
    assert [(question.revision, standing_of(question)) for question in latest] == [(3, "awaiting"), (2, "awaiting")]


def test_earlier_revisions_that_are_not_the_studys_own_are_refused(civi, exported, tmp_path):
    civi("import", made.jsonl(tmp_path / "other.jsonl", made.question(1, answer="D")), "--study", "B")
    with pytest.raises(CommandError, match="“earlier_revisions”: Revision 1 of “q1” is worded otherwise"):
        civi("import", tmp_path / "q.jsonl", "--study", "B")


def test_accents_saved_apart_from_their_letters_make_no_revision(civi, tmp_path):
    civi("import", made.jsonl(tmp_path / "q.jsonl", made.question(question="Caf\u00e9?")))
    assert "1 unchanged" in civi("import", made.jsonl(tmp_path / "q.jsonl", made.question(question="Cafe\u0301?")))


def test_answers_are_not_put_on_another_release_that_has_their_releases_name(civi, exported, tmp_path):
    civi("import", made.jsonl(tmp_path / "own.jsonl", made.question(2, answer="D")), "--validated", "--study", "B")
    civi("release", "v1", "--study", "B")
    answers = made.jsonl(tmp_path / "a.jsonl", {"id": "q2", "model": "m", "reply": "Answer: C, H"})
    output = civi("import", tmp_path / "q.jsonl", answers, "--study", "B")
    assert "the study has another release of that name" in output and "Answers: 1 skipped" in output
