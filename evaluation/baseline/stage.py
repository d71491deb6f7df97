"""What this stage adds to the foundation."""

from django.db.models import Count, Q

from civi import registry
from civi.files.exporters import EXPORTERS, Exporter
from civi.files.importers import IMPORTERS, Importer
from civi.models import Member, Role
from civi.models.participants import COUNTED
from civi.registry import Card, NextAction, Section, Stage
from civi.text import counted
from evaluation.baseline import files
from validation.models import Form
from validation.releases.freezing import latest_release

TITLE, ROUTE = "Baseline", "baseline:list"


def describe(member: Member) -> tuple[Card, list[NextAction]]:
    release = latest_release(member.study)
    if release is None:
        return Card(TITLE, "None yet", "Needs a release", ROUTE), []
    baseline = release.baselines.order_by("pk").last()
    if Form.CHOICE not in release.forms:
        return Card(TITLE, "None", "Needs multiple choice", ROUTE), []
    if baseline is None:
        start = NextAction(
            Role.RESEARCHER,
            "Set up the human baseline",
            f"Ask a few people some of the questions in {release.name}, to compare the models with.",
            "Set it up",
            member.study.url("baseline:new"),
            can_wait=True,
        )
        return Card(TITLE, "None yet", f"On release {release.name}", ROUTE), [start]
    done, people = (
        baseline.participants.filter(withdrawn_at=None, excluded_because="")
        .aggregate(
            done=Count("pk", filter=COUNTED),
            people=Count("pk", filter=Q(finished_at__isnull=False) | ~Q(token_hash="")),
        )
        .values()
    )
    if not baseline.is_open:
        return Card(TITLE, f"{done:,}", f"{'person' if done == 1 else 'people'} finished", ROUTE, done, done), []
    if people:
        return Card(TITLE, f"{done:,} of {people:,}", "people finished", ROUTE, done, people), []
    invite = NextAction(
        Role.RESEARCHER,
        "Invite people to the human baseline",
        f"It has {counted(baseline.subset.size, 'question')} and no participants yet.",
        "Make links",
        baseline.get_absolute_url(),
    )
    return Card(TITLE, "Open", "No participants yet", ROUTE), [invite]


def register() -> None:
    registry.sections.append(Section(300, "Answers", "Human baseline", ROUTE))
    registry.stages.append(Stage(50, describe))
    IMPORTERS.append(
        Importer(
            order=35,  # Before models' answers, whose runs may be on the baseline's questions.
            name=files.THINGS,
            columns=frozenset({*files.COLUMNS, *files.PARTICIPANT_HEADERS}),
            recognises=files.holds_human_answers,
            read=files.read_answers,
            store=files.store_answers,
            roles=(Role.RESEARCHER,),
        ),
    )
    EXPORTERS.append(
        Exporter(
            kind="human-answers",
            label="Human answers",
            roles=(Role.RESEARCHER,),
            columns=files.COLUMNS,
            rows=files.export_rows,
            detail="What participants ticked, under random codes and without their notes.",
            needs_scope=True,
        )
    )
