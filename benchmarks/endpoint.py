"""A team's own endpoint that answers in 200 ms, against the ideal and against a model that answers as fast.

Each takes one call a question, with 64 in flight, and is timed as a whole command, start-up included.
The optional argument is the number of questions.
"""

import statistics
import sys

from benchmarks import harness
from benchmarks.evaluation import IN_FLIGHT, LATENCY, RUNS, timed
from benchmarks.standin import services
from benchmarks.studies import add_questions
from evaluation.models import Answer
from tests import factories
from validation.releases.freezing import freeze_release


def main() -> None:
    questions = int(sys.argv[1]) if sys.argv[1:] else 2000
    ideal = questions * LATENCY / IN_FLIGHT
    study = factories.make_study()
    add_questions(study, questions, validated=True)
    freeze_release(study=study, name="v1", by=None)
    choices = {"endpoint": ["--model", "stand-in"], "model": ["--model", "vendor/model", "--condition", "closed-book"]}
    taken: dict[str, list[float]] = {name: [] for name in choices}
    with services(LATENCY) as environment:
        for number in range(RUNS):
            for name, choice in choices.items():
                command = [*harness.CIVI, "evaluate", "--concurrency", str(IN_FLIGHT), "--label", str(number), *choice]
                taken[name].append(timed(command, environment)[0])
    assert Answer.objects.filter(correct=True).count() == questions * RUNS * len(choices)
    medians = {name: statistics.median(seconds) for name, seconds in taken.items()}
    for name, seconds in medians.items():
        harness.show(f"{name.capitalize()}, median of {RUNS}", seconds, "s")
        harness.show(f"  against the ideal of {ideal:g} s", seconds / ideal, "×", at_most=1.6)
    harness.show("The endpoint's time against the model's", medians["endpoint"] / medians["model"], "×", at_most=1.05)


if __name__ == "__main__":
    main()
