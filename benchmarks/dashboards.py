"""Results pages with 30 runs of 4,097 made-up answers, and then with ten times the runs.

A cold time is the page's first request to a newly started server. A warm time is the median of the next ones.
"""

from benchmarks.harness import get, milliseconds, serving, session_of, show  # isort: skip

import random
import statistics
from functools import partial

from django.db import transaction

from civi.models import Study
from evaluation.models import Answer
from evaluation.results.catalogue import TOPICS
from tests.factories import make_member, make_study
from tests.made_up_answers import PLACES, make_baseline, make_questions, make_run, make_subset
from validation.models import Release

QUESTIONS, MODELS, TIMES = 4097, 10, 10
REPLY = "The permit is described on the city's page, which lists its price and how long it lasts. " * 10
ELSEWHERE = [f"site-{number}.example" for number in range(1500)] + [f"town-{number}.gov" for number in range(60)]
# Starting a server for every page at the larger size would take minutes.
COLD_AT_SCALE = ("leaderboard", "citations")


@transaction.atomic
def add_models(release: Release, numbers: range, reply: str) -> None:
    hosts = list(PLACES)
    for number in numbers:
        chance = random.Random(number)

        def cited(place: int, chance: random.Random = chance) -> list[str]:
            own = hosts[place // 7 % len(hosts)]
            return [f"https://{host}/a/page/{place}" for host in (own, chance.choice(hosts), chance.choice(ELSEWHERE))]

        skill = chance.uniform(30, 110)
        for condition, marks, weights in [
            ("agentic", "+=BRGCw", [skill * 0.7, skill * 0.3, *(chance.uniform(3, 16) for _ in "BRG"), 2, 0.5]),
            ("closed-book", "=n", [skill, 62]),
            ("rag", "=n", [skill, 56]),
        ]:
            answers = {"reply": reply, "cost": chance.uniform(0.001, 0.05), "seconds": chance.uniform(2, 30)}
            answers |= {} if condition == "closed-book" else {"cited": cited}
            outcomes = chance.choices(marks, weights, k=release.size)
            name = f"made-up-vendor/a-model-with-a-long-name-{number}-preview"
            make_run(release, name, outcomes, condition=condition, answers=answers)


def pages(study: Study) -> tuple[dict[str, str], dict[str, str]]:
    explorer = study.url("dashboards:explorer")
    answer = Answer.objects.filter(diagnosis__isnull=False).earliest("pk")
    return {topic.name: study.url(f"dashboards:{topic.name}") for topic in TOPICS} | {
        "leaderboard, filtered": study.url("dashboards:leaderboard") + "?level=local&country=Canada",
        "home": study.url("home"),
    }, {
        "explorer": explorer,
        "explorer, last page": f"{explorer}?page=999999",
        "explorer, by mode and cell": f"{explorer}?mode=retrieval&level=local&country=Canada&function=07",
        "explorer, search in questions": f"{explorer}?q=number+40",
        "explorer, search in replies": f"{explorer}?q=absent&in=replies",
        "trace": study.url("dashboards:answer", answer.pk),
        "question": study.url("dashboards:question", answer.question_id),
    }


def cold(path: str, session: str) -> float:
    with serving() as server:
        return milliseconds(partial(get, server.connect(), path, session))[0]


def warm(paths: dict[str, str], session: str, times: int) -> dict[str, list[float]]:
    """The first time of each is taken after the pages before it."""
    with serving() as server:
        connection = server.connect()
        return {name: milliseconds(partial(get, connection, path, session), 1 + times) for name, path in paths.items()}


def main() -> None:
    study = make_study()
    session, release = session_of(make_member(study, "lead")), make_questions(study, QUESTIONS)
    chance = random.Random(0)
    make_baseline(make_subset(release, range(0, 4050, 27)), *(chance.choices("+n", [9, 1], k=150) for _ in range(5)))
    add_models(release, range(MODELS), REPLY)
    dashboards, explorer = pages(study)

    timed = warm(dashboards | explorer, session, 5)
    for name, (_, *later) in timed.items():
        show(f"{name}, warm", statistics.median(later), "ms", at_most=300 if name in dashboards else 150)
    show("explorer, a new search in replies", timed["explorer, search in replies"][0], "ms", at_most=150)
    first = {name: cold(path, session) for name, path in (dashboards | {"explorer": explorer["explorer"]}).items()}
    for name, taken in first.items():
        show(f"{name}, cold", taken, "ms", at_most=1500)

    add_models(release, range(MODELS, MODELS * TIMES), "")
    del explorer["explorer, search in replies"]  # The added answers have no replies.
    for name, (_, *later) in warm(dashboards | explorer, session, 2).items():
        ratio = statistics.median(later) / statistics.median(timed[name][1:])
        show(f"{name}, warm, at {TIMES} times the runs", ratio, "×", at_most=TIMES)
    for name in COLD_AT_SCALE:
        show(
            f"{name}, cold, at {TIMES} times the runs",
            cold(dashboards[name], session) / first[name],
            "×",
            at_most=TIMES,
        )


if __name__ == "__main__":
    main()
