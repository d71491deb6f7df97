"""Every constraint and trigger, broken by its name. A new one fails here until it has a line in BREACHES or FROZEN."""

import re
from contextlib import contextmanager

import pytest
from django.db import IntegrityError, connection, transaction
from django.db.models import F, UniqueConstraint
from django.utils import timezone

from civi import frozen, triggers
from civi.backups import own_models
from tests.casework import breaches as casework
from tests.programs import ROOT
from tests.whole_app import one_of_each
from tests.whole_app.writes import change, copy

CONSTRAINTS = {rule.name: (model, rule) for model in own_models() for rule in model._meta.constraints}


def subset_rows(r):
    return r.subset.questions.through.objects.filter(subset=r.subset, question=r.question)


# By name: the writes that it must refuse, each given the rows of `one_of_each`.
BREACHES = {
    "study_targets_positive": [lambda r: change(r.study, pages_per_cell=0), lambda r: change(r.study, pool_factor=0)],
    "study_question_range_ordered": [lambda r: change(r.study, max_questions=1)],
    "member_once_per_study": [lambda r: copy(r.member)],
    "link_names_its_object": [
        lambda r: change(r.link, purpose="reset"),
        lambda r: change(r.link, purpose="invitation"),
    ],
    "task_open_once": [lambda r: copy(r.task)],
    "chunk_once_per_blob": [lambda r: copy(r.chunk)],
    "blob_keeps_its_chunks": [lambda r: copy(r.chunk, number=1), lambda r: r.chunk.delete()],
    # Curation
    "country_once_per_study": [lambda r: copy(r.cell.country)],
    "jurisdiction_once_per_parent": [lambda r: copy(r.third.jurisdiction)],
    "only_countries_lack_a_parent": [lambda r: change(r.cell.country, level="state")],
    "institution_once_per_jurisdiction": [lambda r: copy(r.page.institution)],
    "cell_once": [lambda r: copy(r.cell)],
    "domain_rule_once": [lambda r: copy(r.rule)],
    "domain_disowned_once": [lambda r: copy(r.disowning)],
    "page_once_per_study": [lambda r: copy(r.page, snapshot=None)],
    "page_in_its_studys_grid": [lambda r: change(r.page, cell=r.other.cell)],
    "page_shows_its_own_snapshot": [lambda r: change(r.page, snapshot=r.second.snapshot)],
    "snapshot_version_once": [lambda r: copy(r.snapshot)],
    "duplicate_once": [lambda r: copy(r.duplicate)],
    "opinion_once_per_curator": [lambda r: copy(r.opinion)],
    "selecting_needs_every_criterion": [
        lambda r, last=last: change(
            r.opinion, choice="selected", authoritative=True, substantive=True, relevant=True, unrestricted=last
        )
        for last in (None, False)
    ],
    "sign_off_once_per_curator": [lambda r: copy(r.sign_off)],
    # Validation
    "prompt_version_once": [lambda r: copy(r.prompt)],
    "question_id_once_per_jurisdiction": [lambda r: copy(r.question)],
    "later_revisions_name_the_earlier": [lambda r: copy(r.question, revision=2)],
    "kept_question_has_an_answer": [lambda r: copy(r.question, code="new", answer="")],
    "question_has_one_form": [
        lambda r: copy(r.question, code="new", reference="Ten days."),
        lambda r: copy(r.question, code="new", reference="Ten days.", form="open"),
    ],
    "question_on_its_studys_page": [lambda r: copy(r.question, code="new", study=r.other.study)],
    "question_on_its_pages_snapshot": [lambda r: change(r.question, snapshot=r.second.snapshot)],
    "verdict_once_per_validator": [lambda r: copy(r.verdict, seat=2)],
    "planted_verdict_once_per_validator": [lambda r: copy(r.planted_verdict)],
    "calibration_verdict_once_per_validator": [lambda r: copy(r.calibration_verdict)],
    "verdict_once_per_seat": [lambda r: copy(r.verdict, validator=r.colleague)],
    "verdict_in_seat_1_or_2": [lambda r: copy(r.verdict, validator=r.colleague, seat=3)],
    "verdict_by_a_member_of_the_study": [
        lambda r: copy(r.verdict, validator=r.other.member, seat=2),
        lambda r: change(r.member, study=r.other.study),
    ],
    "share_once_per_cell": [lambda r: copy(r.share)],
    "share_counts_ordered": [lambda r: change(r.share, judged=99), lambda r: change(r.share, handed_in=99)],
    "question_once_per_share": [lambda r: copy(r.assignment)],
    "drift_once_per_version": [lambda r: copy(r.drift)],
    "drift_on_its_questions_page": [lambda r: copy(r.drift, snapshot=r.second.snapshot)],
    "confirmation_has_a_time": [lambda r: change(r.drift, confirmed_by=r.member)],
    "split_once_per_release": [lambda r: copy(r.split)],
    "alert_raised_once": [lambda r: copy(r.alert)],
    "recheck_at_most_daily": [lambda r: change(r.schedule, every_days=0)],
    "release_name_once_per_study": [lambda r: copy(r.release)],
    "former_place_once_per_release": [lambda r: copy(r.former_place)],
    "question_once_per_release": [lambda r: copy(r.item)],
    "release_keeps_its_questions": [
        lambda r: copy(r.item, question=r.unreleased),
        lambda r: r.release.questions.add(r.unreleased),
    ],
    "released_question_keeps_its_body": [
        lambda r: change(r.question, institution=r.third.institution),
        lambda r: change(r.question, jurisdiction=r.third.jurisdiction),
        lambda r: change(r.question, cell=r.study.cells.exclude(pk=r.question.cell_id).first()),
    ],
    "release_holds_its_studys_questions": [
        lambda r: r.study.releases.create(name="v2", size=1).questions.add(r.other.question)
    ],
    # Evaluation
    "subset_name_once_per_release": [lambda r: copy(r.subset)],
    "subset_keeps_its_questions": [
        lambda r: r.subset.questions.clear(),
        lambda r: r.subset.questions.remove(r.question),
        lambda r: r.subset.questions.add(r.third),
        lambda r: subset_rows(r).update(question=r.third),
        lambda r: r.release.subsets.create(name="One", size=1).questions.set([r.question, r.second]),
    ],
    "subset_within_its_release": [lambda r: r.release.subsets.create(name="One", size=1).questions.add(r.unreleased)],
    "rag_search_once": [lambda r: copy(r.search)],
    "run_once_per_release": [lambda r: copy(r.run)],
    "injection_has_a_parent": [lambda r: copy(r.child, fingerprint="new", parent=None)],
    "run_on_a_subset_of_its_release": [lambda r: copy(r.run, fingerprint="new", subset=r.other.subset)],
    "run_in_its_parents_release": [lambda r: copy(r.child, fingerprint="new", parent=r.other.run)],
    "answer_once_per_run": [lambda r: copy(r.answer)],
    "answer_within_its_release": [
        lambda r: copy(r.whole_answer, question=r.unreleased),
        lambda r: copy(r.whole_answer, question=r.other.question),
    ],
    "answer_within_its_subset": [lambda r: copy(r.answer, question=r.third)],
    "follow_up_within_its_parents_subset": [lambda r: copy(r.injected, question=r.third)],
    "diagnosis_of_the_same_question": [lambda r: change(r.diagnosis, injected=r.second_injected)],
    "diagnosis_from_a_child_run": [lambda r: copy(r.diagnosis, answer=r.whole_answer, injected=r.second_injected)],
    "reply_read_once_per_extractor": [lambda r: copy(r.extraction)],
    "answer_in_its_runs_form": [
        lambda r: copy(r.whole_answer, run=r.release.runs.create(model="m", form="open", fingerprint="open"))
    ],
    "reply_graded_once_per_judge": [lambda r: copy(r.judgement)],
    "ungraded_reply_once_per_run": [lambda r: copy(r.ungraded)],
    "judgement_has_a_grade": [lambda r: copy(r.judgement, model="another", grade="")],
    # The human baseline
    "baseline_name_once_per_release": [lambda r: copy(r.baseline)],
    "baseline_on_a_subset_of_its_release": [lambda r: copy(r.baseline, name="New", subset=r.other.subset)],
    "one_chosen_baseline_per_release": [
        lambda r: [copy(r.baseline, name=name, chosen=True) for name in ("Second", "Third")]
    ],
    "briefing_version_once": [lambda r: copy(r.briefing)],
    "pseudonym_once_per_baseline": [lambda r: copy(r.participant, code="new")],
    "participant_code_once_per_baseline": [lambda r: copy(r.participant, pseudonym="P2")],
    "consent_names_its_version": [lambda r: change(r.participant, consented_at=timezone.now())],
    "consent_to_the_baselines_own_briefing": [
        lambda r: change(r.participant, consented_at=timezone.now(), briefing=r.other.briefing)
    ],
    "attention_response_once": [lambda r: copy(r.participant.attention_responses.create(item=-1))],
    "response_once_per_participant": [lambda r: copy(r.response)],
    "handed_in_response_has_letters": [lambda r: copy(r.response, question=r.question, letters="")],
    "response_within_its_baseline": [
        lambda r: copy(r.response, question=r.unreleased),
        lambda r: change(r.baseline, subset=r.subset),
        lambda r: change(r.participant, baseline=r.other.baseline),
    ],
    **casework.BREACHES,
}

# The rows of `one_of_each` that are frozen.
FROZEN = "blob chunk event snapshot body prompt generation question verdict release item subset corpus search run"
FROZEN += " answer trace extraction audit check judgement judge_audit audit_grade briefing response"
FROZEN += f" former_place {casework.FROZEN}"
FROZEN += " planted_fault planted_verdict calibration_verdict"
DELETABLE = {"planted_fault", "blob", "chunk", "run", "briefing", "response", *casework.DELETABLE}


def message_of(name):
    """SQLite names a unique constraint by its columns."""
    model, rule = CONSTRAINTS.get(name, (None, None))
    if isinstance(rule, UniqueConstraint) and connection.vendor == "sqlite":
        columns = (f"{model._meta.db_table}.{model._meta.get_field(field).column}" for field in rule.fields)
        return f"UNIQUE constraint failed: {', '.join(columns)}$"
    return rf"\b{name}\b"


@contextmanager
def refused(message):
    with pytest.raises(IntegrityError, match=message), transaction.atomic():
        yield


@pytest.fixture
def rows(db):
    casework.add_rows(built := one_of_each.build())
    return built


def test_every_constraint_has_a_breach():
    assert set(BREACHES) == {*CONSTRAINTS, *(rule.name for rule in frozen.cross_table_constraints())}


def test_no_test_accepts_just_any_integrity_error():
    loose = re.compile(r"raises\((\w+\.)*IntegrityError\)")
    assert [path.name for path in (ROOT / "tests").rglob("*.py") if loose.search(path.read_text())] == []


def test_each_breach_is_refused_by_the_constraint_of_that_name(rows, subtests):
    for name, breaches in BREACHES.items():
        for breach in breaches:
            with subtests.test(name), refused(message_of(name)):
                breach(rows)


def test_a_frozen_row_can_be_neither_changed_nor_deleted(rows):
    tested = {name: getattr(rows, name) for name in FROZEN.split()}
    assert set(map(type, tested.values())) == {model for model in own_models() if hasattr(model, "frozen")}
    for name, row in tested.items():
        meta = row._meta
        for field in (field.name for field in meta.fields):
            if field in row.frozen.except_for:
                change(row, **{field: F(field)})
                continue
            with refused(f"{meta.db_table} is frozen"):
                change(row, **{field: F(field)})
        if name not in DELETABLE:
            with refused(f"{meta.db_table} is frozen"):
                connection.cursor().execute(f"DELETE FROM {meta.db_table} WHERE {meta.pk.column} = %s", [row.pk])


def test_triggers_that_were_lost_come_back_and_checking_them_takes_one_query(rows, django_assert_num_queries):
    connection.check_constraints()
    frozen.drop_triggers()
    change(rows.release, name="Changed")
    frozen.ensure_triggers()
    with refused("validation_release is frozen"):
        change(rows.release, name="Changed again")
    with django_assert_num_queries(1):
        frozen.ensure_triggers()


def test_an_interruption_while_triggers_are_made_loses_none(db, monkeypatch, django_assert_num_queries):
    def interrupted(database, wanted):
        triggers.replace_all(database, wanted[:2])
        raise KeyboardInterrupt

    monkeypatch.setattr(frozen, "replace_all", interrupted)
    with pytest.raises(KeyboardInterrupt):
        frozen.create_triggers()
    with django_assert_num_queries(1):
        frozen.ensure_triggers()
