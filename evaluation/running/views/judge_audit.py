"""People's audit of the judge. The grading page is given no answer or run, so it cannot show a system or a grade."""

from typing import Any

from django import forms
from django.contrib import messages
from django.db.models import F
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from civi.access import study_view
from civi.forms import refusals
from civi.models import Member, Role
from civi.navigation import keep_release
from civi.permissions import require_role
from evaluation.agent.judge import RUBRIC
from evaluation.judging.agreement import agreements_of
from evaluation.judging.auditing import AuditProgress, auditable_replies, draw_judge_audit, grade_reply, latest_audit
from evaluation.judging.keys import answer_keys, as_judged
from evaluation.models import Answer, Grade, JudgeAudit, Judgement
from evaluation.running.forms import AuditForm
from evaluation.running.tallies import release_query
from evaluation.running.views.releases import release_context

_auditors = study_view(Role.RESEARCHER, Role.VALIDATOR)
_DISAGREEMENTS_SHOWN = 200


class _GradeForm(forms.Form):
    grade = forms.ChoiceField(choices=Grade.choices, error_messages={"required": "Choose one of the four grades."})


@_auditors
def judge_home(request: HttpRequest, member: Member) -> HttpResponse:
    context = release_context(request, member)
    release, form = context["release"], AuditForm(request.POST if request.method == "POST" else None)
    if form.is_bound:
        require_role(member, Role.RESEARCHER, what="Drawing a sample")
    if release and form.is_valid():
        with refusals(form):
            draw_judge_audit(release=release, by=member, **form.cleaned_data)
            return redirect(request.path + context["release_query"])
    context |= {"form": form, "population": auditable_replies(release).count() if release else 0}
    if release and (progress := latest_audit(release)):
        context |= {"progress": progress, "next": progress.next_for(member)}
        if member.may_research:
            context["agreements"] = [
                (one, list(zip(Grade.labels, one.table, strict=True))) for one in agreements_of(release.runs.all())
            ]
            context |= {"grades": Grade.labels, "disagreements": [] if progress.waiting else _disagreements(progress)}
    return render(request, "judge_audit/home.html", context)


def _disagreements(progress: AuditProgress) -> list[dict[str, Any]]:
    people = {given.answer_id: given.grade for given in progress.grades.values()}
    judged = Judgement.objects.filter(answer__in=people, model=F("answer__run__judge")).order_by("answer")
    rows = judged.values("answer", "grade", "reason", stem=F("answer__question__stem"))
    differing = [{**row, "person": people[row["answer"]]} for row in rows if row["grade"] != people[row["answer"]]]
    return differing[:_DISAGREEMENTS_SHOWN]


@_auditors
def judge_sample(request: HttpRequest, member: Member, audit_id: int, position: int) -> HttpResponse:
    audit = get_object_or_404(JudgeAudit.objects.select_related("release"), release__study=member.study, pk=audit_id)
    if not 1 <= position <= len(audit.sample):
        raise Http404
    home = member.study.url("running:judge") + release_query(audit.release)
    keep_release(request, audit.release.name)
    form = _GradeForm(request.POST if request.method == "POST" else None)
    if form.is_valid():
        with refusals(form):
            if not grade_reply(audit=audit, position=position, grade=form.cleaned_data["grade"], by=member):
                messages.info(request, "Someone else graded that reply first, so their grade is the one that counts.")
            following = AuditProgress(audit).next_for(member)
            return redirect(member.study.url("running:judge-sample", audit.pk, following) if following else home)
    answers = Answer.objects.values_list(
        "question", "trace__reply", "run__model", "reported_model", "question__language"
    )
    question, reply, model, reported, language = answers.get(pk=audit.sample[position - 1])
    key, progress = answer_keys(audit.release.items.filter(question=question))[question], AuditProgress(audit)
    own = {place: given for place, given in progress.grades.items() if given.by_id == member.pk}
    earlier = [place for place, given in own.items() if position not in own or given.pk < own[position].pk]
    context = {
        "home": home,
        "form": form,
        "audit_id": audit.pk,
        "key": key,
        "language": language,
        "reply": as_judged(reply, key, model=model, reported_model=reported),
        "rubric": RUBRIC.items(),
        "own_grade": own[position].grade if position in own else "",
        "previous": max(earlier, key=lambda place: own[place].pk, default=None),
        "graded": len(progress.grades),
        "size": len(audit.sample),
    }
    return render(request, "judge_audit/sample.html", context)
