"""A study with a row in every table that has a constraint, beside a second study for rows to stray into."""

from types import SimpleNamespace

from django.utils import timezone

from civi.blobs import store_blob
from civi.models import Blob, Link
from curation.models import DomainRule, Duplicate, Opinion, SignOff
from evaluation.baseline import arranging
from evaluation.models import Diagnosis, ReadingCheck, SearchCorpus, SharedSearch, Trace
from evaluation.subsets import subset_of
from tests import factories
from validation.models import CRITERIA, CalibrationQuestion, Drift, Generation, PlantedFault, RecheckSchedule, Share


def _with_a_release():
    study = factories.make_study()
    release = factories.make_release(study, per_level=1)
    question, second, third = release.questions.order_by("pk")
    subset = subset_of(release, [question.pk, second.pk], name="Two")
    run = release.runs.create(model="m", condition="agentic", subset=subset, fingerprint="main")
    baseline = arranging.create_baseline(release=release, name="People", size=3, by=None)
    return SimpleNamespace(
        **{"study": study, "release": release, "subset": subset, "run": run, "baseline": baseline},
        **{"question": question, "second": second, "third": third, "page": question.page, "cell": question.cell},
        **{"snapshot": question.snapshot, "briefing": baseline.briefings.get(), "item": release.items.first()},
        member=factories.make_member(study, "validator"),
    )


def build():
    rows, now = _with_a_release(), timezone.now()
    study, release, question, page, member = rows.study, rows.release, rows.question, rows.page, rows.member
    rows.other = _with_a_release()
    rows.colleague = factories.make_member(study, "lead")
    rows.unreleased = factories.make_question(page)
    rows.blob = Blob.objects.get(pk=store_blob(b"memo"))
    rows.chunk, rows.event = rows.blob.chunks.get(), study.events.first()
    rows.link = Link.objects.create(purpose="setup", token_hash="x", expires_at=now)
    rows.former_place = release.former_places.create(question=rows.unreleased, columns={})
    rows.task = study.jobs.create(kind="fetch").tasks.create(kind="fetch", item=1)

    rows.body = rows.snapshot.body
    rows.opinion = Opinion.objects.create(page=page, curator=member, choice="candidate")
    rows.sign_off = SignOff.objects.create(cell=rows.cell, curator=member)
    rows.duplicate = Duplicate.objects.create(study=study, page=page, other=rows.second.page)
    rule = {"study": study, "host": "example.org", "origin": "manual"}
    rows.rule = DomainRule.objects.create(jurisdiction=rows.cell.country, **rule)
    rows.disowning = DomainRule.objects.create(**rule)

    rows.prompt = study.prompts.create(version=1, text="Ask.")
    rows.generation = Generation.objects.create(snapshot=rows.snapshot, attempts=1, unparsed=0, replies=b"")
    rows.verdict = factories.make_verdict(question, member)
    passes = dict.fromkeys(CRITERIA, True)
    rows.planted_fault = PlantedFault.objects.create(question=question, kind="gold", changes={"answer": "A"})
    rows.planted_verdict = question.planted_verdicts.create(validator=member, handed_in_at=study.created_at, **passes)
    item = CalibrationQuestion.objects.create(question=question, judged_before=False, **passes)
    rows.calibration_verdict = item.verdicts.create(validator=member, **passes)
    rows.share = Share.objects.get_or_create(validator=member, cell=rows.cell)[0]
    rows.assignment = rows.share.assignments.get_or_create(question=question, page=page)[0]
    rows.drift = Drift.objects.create(question=question, snapshot=rows.snapshot, lost_quotes=[])
    rows.split = study.splits.create(kind="questions", release=release.pk)
    rows.alert = study.alerts.create(event="questions.stale", subject=1)
    rows.schedule = RecheckSchedule.objects.create(study=study, every_days=1, due_at=now)

    rows.whole_run = release.runs.create(model="m", condition="agentic", fingerprint="whole")
    rows.child = release.runs.create(model="m", condition="injection", parent=rows.run, fingerprint="child")
    rows.answer, rows.injected, rows.second_injected, rows.whole_answer = (
        run.answers.create(question=asked, searched=False, correct=False)
        for run, asked in [
            *[(rows.run, question), (rows.child, question)],
            *[(rows.child, rows.second), (rows.whole_run, rows.second)],
        ]
    )
    rows.trace = Trace.objects.create(answer=rows.answer, reply="A", packed=b"")
    rows.diagnosis = Diagnosis.objects.create(
        answer=rows.answer, injected=rows.injected, gold_retrieved=False, gold_cited=False
    )
    rows.extraction = rows.answer.extractions.create(model="reader")
    rows.audit = release.reading_audits.create(seed=0, population=1, doubtful=[], sample=[])
    rows.check = ReadingCheck.objects.create(answer=rows.answer, by=member)
    rows.judgement = rows.answer.judgements.create(model="judge", grade="wrong")
    rows.ungraded = rows.whole_run.ungraded.create(question=question, reply="A", packed=b"", fields={})
    rows.judge_audit = release.judge_audits.create(seed=0, population=1, sample=[])
    rows.audit_grade = rows.answer.audit_grades.create(grade="right", by=member)
    rows.corpus = SearchCorpus.objects.create(release=release, snapshot_ids=[])
    rows.search = SharedSearch.objects.create(release=release, key="k", hits=b"x")
    rows.participant = rows.baseline.participants.create(pseudonym="P1")
    rows.response = rows.participant.responses.create(question=rows.third, letters="A", handed_in=True)
    return rows
