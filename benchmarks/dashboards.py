"""Results pages with 30 runs of 4,097 made-up answers; then with ten times the runs, and ten times the questions.

A cold time is the page's first request to a newly started server. A warm time is the median of the next ones.
Give `quick` to leave out the larger sizes.
"""

from benchmarks.harness import get, milliseconds, serving, session_of, show  # isort: skip

import random
import statistics
import sys
from collections.abc import Iterator
from functools import partial
from itertools import cycle

from django.db import transaction

from benchmarks.standin import prose
from civi.models import Study
from evaluation.models import Answer
from evaluation.results.catalogue import TOPICS
from tests.factories import make_member, make_study
from tests.made_up_answers import PLACES, make_baseline, make_questions, make_run, make_subset

QUESTIONS, MODELS, TIMES = 4097, 10, 10
REPLIES = [f"{prose(seed, 150)} Permit number {seed}. The correct answers are C and H." for seed in range(1000)]
ELSEWHERE = [f"site-{number}.example" for number in range(1500)] + [f"town-{number}.gov" for number in range(60)]
# The latest search is cached, so each is asked in two spellings by turns.
SEARCHES = {
    "words that are in no reply": "absent",
    "words that are in 1 reply in 1,000": "permit+number+417",
    "words that are in every reply": "the+correct+answers",
}


@transaction.atomic
def make_results(questions: int, models: int) -> tuple[Study, str]:
    """With a researcher's session."""
    study, chance, hosts = make_study(), random.Random(0), list(PLACES)
    release = make_questions(study, questions)
    make_baseline(make_subset(release, range(0, 4050, 27)), *(chance.choices("+n", [9, 1], k=150) for _ in range(5)))

    def cited(place: int) -> list[str]:
        own = hosts[place // 7 % len(hosts)]
        return [f"https://{host}/a/page/{place}" for host in (own, chance.choice(hosts), chance.choice(ELSEWHERE))]

    for number in range(models):
        skill = chance.uniform(30, 110)
        for condition, marks, weights in [
            ("agentic", "+=BRGCw", [skill * 0.7, skill * 0.3, *(chance.uniform(3, 16) for _ in "BRG"), 2, 0.5]),
            ("closed-book", "=n", [skill, 62]),
            ("rag", "=n", [skill, 56]),
        ]:
            outcomes = chance.choices(marks, weights, k=questions)
            if condition == "agentic":
                outcomes[::100] = "C" * len(outcomes[::100])  # Suspect questions.
            answers = {"cost": chance.uniform(0.001, 0.05), "seconds": chance.uniform(2, 30)}
            answers |= {"reply": lambda _: chance.choice(REPLIES)} | (
                {} if condition == "closed-book" else {"cited": cited}
            )
            name = f"made-up-vendor/a-model-with-a-long-name-{number}-preview"
            make_run(release, name, outcomes, condition=condition, answers=answers)
    return study, session_of(make_member(study, "lead"))


def pages(study: Study) -> tuple[dict[str, str], dict[str, list[str]]]:
    explorer = study.url("dashboards:explorer")
    answer = Answer.objects.filter(run__release__study=study, diagnosis__isnull=False).earliest("pk")
    return {topic.name: study.url(f"dashboards:{topic.name}") for topic in TOPICS} | {
        "leaderboard, filtered": study.url("dashboards:leaderboard") + "?level=local&country=Canada",
        "home": study.url("home"),
    }, {
        "explorer": [explorer],
        "explorer, last page": [f"{explorer}?page=999999"],
        "explorer, by mode and cell": [f"{explorer}?mode=retrieval&level=local&country=Canada&function=07"],
        "explorer, search in questions": [f"{explorer}?q=number+40"],
        **{
            f"explorer, {name}": [f"{explorer}?in=replies&q={spelling}" for spelling in (words, words.upper())]
            for name, words in SEARCHES.items()
        },
        "trace": [study.url("dashboards:answer", answer.pk)],
        "question": [study.url("dashboards:question", answer.question_id)],
    }


def measure(questions: int, models: int) -> Iterator[tuple[str, float, float]]:
    """Each figure's name, its milliseconds, and its target at the first size."""
    study, session = make_results(questions, models)
    dashboards, explorer = pages(study)
    with serving() as server:
        connection = server.connect()
        for name, paths in ({name: [path] for name, path in dashboards.items()} | explorer).items():
            _, *later = milliseconds(lambda turns=cycle(paths): get(connection, next(turns), session), 8)  # noqa: B008
            yield f"{name}, warm", statistics.median(later), 300 if name in dashboards else 150
    for name, path in (dashboards | {"explorer": explorer["explorer"][0]}).items():
        with serving() as server:
            yield f"{name}, cold", milliseconds(partial(get, server.connect(), path, session))[0], 1500


def main() -> None:
    first = {}
    for name, first[name], target in measure(QUESTIONS, MODELS):
        show(name, first[name], "ms", at_most=target)
    if sys.argv[1:] != ["quick"]:
        for more, size in {"runs": (QUESTIONS, MODELS * TIMES), "questions": (QUESTIONS * TIMES, MODELS)}.items():
            for name, taken, _ in measure(*size):
                show(f"{name}, {TIMES} × the {more}", taken / first[name], "×", at_most=TIMES)


if __name__ == "__main__":
    main()
