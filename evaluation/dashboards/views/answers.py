"""One answer, and one question across all models and people."""

from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from civi.access import study_view
from civi.models import Member, Role
from civi.navigation import keep_release
from evaluation.baseline.results import answers_to
from evaluation.dashboards.traces import AnswerTrace, is_web_address, mode_of
from evaluation.judging.agreement import agreements_of, judge_note
from evaluation.models import Answer, Run
from evaluation.results.authority import Authority
from evaluation.results.exhibits.wording import MODE_LABELS
from evaluation.results.run_groups import names_of
from validation.models import Question


def _questions(member: Member) -> QuerySet[Question]:
    related = member.study.questions.select_related("page", "snapshot", "cell__country", "jurisdiction__parent__parent")
    return related.defer("snapshot__text", "snapshot__structure")


def _names(runs: QuerySet[Run]) -> dict[int, str]:
    every = list(runs.filter(parent=None).select_related("subset"))
    return names_of(every) | names_of([run for run in every if not run.hidden])


@study_view(Role.RESEARCHER)
def answer_page(request: HttpRequest, member: Member, answer_id: int) -> HttpResponse:
    answers = Answer.objects.filter(run__release__study=member.study)
    answer = get_object_or_404(
        answers.select_related("run__release", "trace", "diagnosis__injected__trace"), pk=answer_id
    )
    run, same_question = answer.run, answers.filter(question=answer.question_id)
    if run.parent_id:
        first = get_object_or_404(same_question, run=run.parent_id)
        return redirect(member.study.url("dashboards:answer", first.pk))
    keep_release(request, run.release.name)
    question = answer.question = _questions(member).get(pk=answer.question_id)
    retries = same_question.filter(run__parent=run, run__condition=run.condition)
    context = {
        "answer": answer,
        "question": question,
        "source_is_link": is_web_address(question.page.url),
        "name": _names(run.release.runs.filter(model=run.model))[run.pk],
        "trace": AnswerTrace(answer, Authority(member.study)),
        "judge_note": judge_note(run),
        "retry": retries.select_related("trace").order_by("run").last(),
    }
    return render(request, "dashboards/answer.html", context)


@study_view(Role.RESEARCHER)
def question_page(request: HttpRequest, member: Member, question_id: int) -> HttpResponse:
    question = get_object_or_404(_questions(member), pk=question_id)
    names = _names(Run.objects.filter(release__items__question=question))
    found = question.answers.filter(run__parent=None, run__hidden=False).select_related(
        "run__release", "diagnosis__injected"
    )
    answers = list(found.order_by("-run__release", "run__condition", "run__model", "run"))
    people = answers_to(question)
    picks = [
        {
            "letter": letter,
            "text": text,
            "models": sum(letter in (answer.letters or "") for answer in answers),
            "people": sum(letter in person.letters for person in people),
        }
        for letter, text in question.lettered_options
    ]
    context = {
        "question": question,
        "source_is_link": is_web_address(question.page.url),
        "picks": picks,
        "judges": agreements_of(answer.run for answer in answers),
        "rows": [
            (answer, names.get(answer.run_id, answer.run.model), MODE_LABELS[mode] if (mode := mode_of(answer)) else "")
            for answer in answers
        ],
        "right": sum(answer.correct for answer in answers),
        "several_releases": len({answer.run.release_id for answer in answers}) > 1,
        "people": people,
        "people_right": sum(person.correct for person in people),
        "revision": Question.objects.filter(revises=question).first(),
    }
    return render(request, "dashboards/question.html", context)
