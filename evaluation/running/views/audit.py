"""The audit of readings. Its templates are given no answer or question object, so they cannot show what is right."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from civi.errors import Refused
from civi.forms import refusals
from civi.models import Member
from civi.navigation import keep_release
from civi.stale import PageState
from evaluation.models import Answer, ReadingCheck
from evaluation.running.auditing import check_reading, draw_audit, queues_of
from evaluation.running.forms import AuditForm
from evaluation.running.tallies import release_query
from evaluation.running.views.releases import release_context, researchers

RECENT = 20


@researchers
def audit_home(request: HttpRequest, member: Member) -> HttpResponse:
    context = release_context(request, member)
    release, form = context["release"], AuditForm(request.POST or None)
    if release and form.is_valid():
        with refusals(form):
            draw_audit(release=release, by=member, **form.cleaned_data)
            return redirect(request.path + context["release_query"])
    if release and (audit := release.reading_audits.order_by("pk").last()):
        checks = ReadingCheck.objects.filter(answer__run__release=release).order_by("-pk")
        queues = queues_of(audit)
        context |= {
            "audit": audit,
            "queues": queues,
            "sample_first": not queues["doubtful"].waiting,
            "checks": checks.values("answer", "machine_letters", "letters", "by__name", "at")[:RECENT],
        }
    context["has_replies"] = Answer.objects.filter(run__release=release, grade=None).exists()
    return render(request, "running/audit.html", context | {"form": form})


@researchers
def audit_reply(request: HttpRequest, member: Member, answer_id: int) -> HttpResponse:
    answers = Answer.objects.filter(run__release__study=member.study, grade=None)
    answers = answers.select_related("run", "question", "trace")
    answer = get_object_or_404(answers.defer("trace__packed"), pk=answer_id)
    audit = answer.run.release.reading_audits.order_by("pk").last()
    home = member.study.url("running:audit") + release_query(answer.run.release)
    if from_answer := request.GET.get("from") == "answer":
        home = member.study.url("dashboards:answer", answer.pk)
    keep_release(request, answer.run.release.name)
    by_others = answer.checks.exclude(by=member).order_by("pk").values_list("by__name", "letters")
    state = PageState(request, lambda: {"The reading": _described(by_others.last())})
    letters, saved = answer.letters or "", False
    if request.method == "POST":
        letters = "".join(request.POST.getlist("letters"))
        try:
            with state.unchanged():
                check_reading(answer=answer, letters=letters, by=member)
            saved = True
        except Refused as refusal:
            messages.error(request, str(refusal))
    queues = queues_of(audit) if audit else {}
    asked = queues.get(request.GET.get("list", ""))
    if saved:
        # The doubtful replies lead on to the sample.
        for queue in [asked, queues["sample"]] if asked else []:
            if waiting := queue.waiting:
                return redirect(f"{member.study.url('running:audit-reply', waiting[0])}?list={queue.name}")
        return redirect(home)
    place = asked.answers.index(answer.pk) if asked and answer.pk in asked.answers else None
    context = {
        "home": home,
        "from_answer": from_answer,
        "answer_id": answer.pk,
        "reply": answer.trace.reply,
        "cut_off": answer.cut_off,
        "language": answer.question.language,
        "stem": answer.question.stem,
        "options": answer.question.lettered_options,
        "letters": letters,
        "state": state,
        "readings": _readings(answer),
        "queue": asked,
        "previous": asked.answers[place - 1] if asked and place else None,
    }
    return render(request, "running/audit_reply.html", context)


def _described(check: tuple[str, str] | None) -> str:
    return f"{', '.join(check[1]) or 'no selection'}, as checked by {check[0]}" if check else ""


def _readings(answer: Answer) -> list[tuple[str, str | None]]:
    readings = [("Imported", answer.letters) if answer.run.imported else ("Rules", answer.rule_letters)]
    if answer.run.extractor and not answer.run.imported:
        readings.append(("Extractor", answer.extractor_letters))
    return [*readings, *answer.checks.order_by("pk").values_list("by__name", "letters")]
