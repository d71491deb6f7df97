"""Which model judges a run, and its paid call."""

from dataclasses import dataclass
from typing import Any

from django.db.models import Exists, F, OuterRef, QuerySet, Subquery

from civi.audit import record
from civi.clients.llm_faults import is_about_the_schema
from civi.clients.spending import paid_call
from civi.errors import HaltingFault, ItemFault, TransientFault
from civi.jobs.attempt import Attempt
from civi.models import Member
from evaluation.agent.judge import JUDGE_PROMPT_VERSION, AnswerKey, judge_reply
from evaluation.agent.record import total
from evaluation.models import Answer, Grade, Judgement, Run
from evaluation.running.agents import Agent
from evaluation.running.rescoring import mark_rescored

_OF_A_CALL = ("prompt_tokens", "completion_tokens", "served_by", "reported_model", "adapted", "prompt_truncated")


@dataclass
class Judge:
    agent: Agent
    keys: dict[int, AnswerKey]
    """By question."""
    sends_schema: bool = True

    def grade(self, question_id: int, reply: str, attempt: Attempt) -> dict[str, Any]:
        """The fields of a `Judgement` of an anonymised reply. The task's progress keeps them, as it does the reply."""
        name = self.agent.name
        call = attempt.progress.setdefault("judgements", {}).setdefault(
            name, {"model": name, "prompt_version": JUDGE_PROMPT_VERSION, "cost": 0.0}
        )
        if not reply.strip():
            call["grade"] = Grade.DECLINED.value
        if "grade" not in call and self.sends_schema:
            try:
                self._call(call, self.keys[question_id], reply, attempt, schema=True)
            except (HaltingFault, ItemFault) as fault:
                if not is_about_the_schema(fault):
                    raise
                self.sends_schema = False
        if "grade" not in call:
            self._call(call, self.keys[question_id], reply, attempt, schema=False)
        return call

    def _call(self, call: dict[str, Any], key: AnswerKey, reply: str, attempt: Attempt, *, schema: bool) -> None:
        faults = attempt.progress.setdefault("judge_faults", {}).setdefault(self.agent.name, [])
        with paid_call(attempt, faults) as charge:
            try:
                graded, completion = judge_reply(
                    reply=reply, key=key, model=self.agent.model, chat=self.agent, schema=schema
                )
            except (ItemFault, TransientFault) as fault:
                # A provider's message alone would be taken for a fault of the system that answered.
                fault.args = (f"The judge failed, and the reply is kept. {fault}",)
                raise
            charge.cost = completion.cost
            call.update(graded._asdict(), output=completion.text, **{n: getattr(completion, n) for n in _OF_A_CALL})
            call["cost"] = total([*(fault["cost"] for fault in faults), completion.cost])


def ungraded_replies(run: Run) -> QuerySet[Answer]:
    """Those of the run and its children that its judge, or the one that is to take over, has still to grade."""
    if not run.judge:
        return Answer.objects.none()
    graded = Judgement.objects.filter(answer=OuterRef("pk"), model=run.next_judge or run.judge)
    return Answer.objects.filter(~Exists(graded), run__in=run.family())


def choose_judge(run: Run, judge: str, by: Member | None) -> None:
    """The former judge decides until the new one has graded every reply, so that a run's grades never mix."""
    run.refresh_from_db(fields=["judge", "next_judge"])
    run.judge = run.judge or judge
    run.next_judge = "" if judge == run.judge else judge
    run.family().update(judge=run.judge, next_judge=run.next_judge)
    settle_judge(run, by)


def settle_judge(run: Run, by: Member | None) -> bool:
    """Let the next judge take over if it has graded every reply, and say whether it did. Scores follow the judge."""
    if not run.judge or ungraded_replies(run).exists():
        return False
    family = list(run.family().values_list("pk", flat=True))
    if takes_over := bool(run.next_judge):
        mark_rescored(family)
        run.judge, run.next_judge = run.next_judge, ""
        run.family().update(judge=run.judge, next_judge="")
        record(run.release.study, by, "run.judge_changed", f"{run} is now judged by {run.judge}", run=run.pk)
    due = Judgement.objects.filter(answer=OuterRef("pk"), model=run.judge).values("grade")
    changed = Answer.objects.filter(run__in=family).alias(due=Subquery(due)).exclude(grade=F("due"))
    if changed.exists():
        mark_rescored(family)
        for grade in Grade.values:
            changed.filter(due=grade).update(grade=grade, correct=grade == Grade.RIGHT)
    return takes_over
