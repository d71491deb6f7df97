"""What this stage adds to the foundation."""

from civi import registry
from civi.formatting import duration
from civi.models import Member, Role
from civi.registry import Card, NextAction, Section, Stage
from civi.text import counted
from validation.judging.assigning import sync_all_assignments, sync_assignments
from validation.judging.calibration import still_due
from validation.judging.queue import progress_of, shares_of


def register() -> None:
    registry.sections.append(Section(210, "Questions", "Judging", "judging:queue"))
    registry.sections.append(Section(220, "Questions", "Agreement", "judging:agreement"))
    registry.stages.append(Stage(30, describe))
    registry.on_tick.append(sync_all_assignments)


def describe(member: Member) -> tuple[Card, list[NextAction]]:
    study = member.study
    roster = sync_assignments(study)
    route = "judging:queue" if member.may(Role.VALIDATOR, Role.LEAD) else "judging:agreement"
    if not roster.questions:
        if study.questions.exists():
            return Card("Validate", "None due", "No question needs verdicts", route), []
        return Card("Validate", "None yet", "Needs questions", route), []
    judged = roster.decided
    card = Card(
        "Validate", f"{judged:,} of {roster.questions:,}", "questions judged twice", route, judged, roster.questions
    )
    actions = _own_work(member) if member.is_validator else []
    if due := still_due(member, roster).count():
        detail = f"Judge {counted(due, 'question')} with feedback, before your own queue opens."
        actions.insert(
            0, NextAction(Role.VALIDATOR, "Do the calibration round", detail, "Start", study.url("judging:resume"))
        )
    if roster.set_aside:
        title = f"Decide who judges {counted(roster.set_aside, 'original')}"
        detail = "Their validators were shown faulty copies. Unless others join, they get the originals at the end."
        actions.append(NextAction(Role.LEAD, title, detail, "Decide", study.url("judging:planted")))
    if roster.vacancies:
        title = "Invite a second validator" if roster.validators else "Invite two validators"
        detail = f"Each question needs two people, and there is nobody to give {counted(roster.vacancies, 'verdict')}."
        actions.append(NextAction(Role.LEAD, title, detail, "Invite", study.url("members")))
    return card, actions


def _own_work(validator: Member) -> list[NextAction]:
    study, progress, actions = validator.study, progress_of(validator), []
    if progress.left:
        pace = f"About {duration(progress.seconds_left)} at your pace." if progress.seconds_left else ""
        detail = f"Read each beside its source, then accept or flag it. {pace}"
        label = "Continue judging" if progress.judged else "Start judging"
        title = f"Judge {counted(progress.left, 'question')}"
        actions.append(NextAction(Role.VALIDATOR, title, detail, label, study.url("judging:resume")))
    if ready := [share for share in shares_of(validator) if share.is_ready]:
        title, detail = f"Hand in {counted(len(ready), 'cell')}", "Your verdicts count once they are handed in."
        url = study.url("judging:cell", ready[0].cell_id)
        actions.append(NextAction(Role.VALIDATOR, title, detail, "Check and hand in", url))
    return actions
