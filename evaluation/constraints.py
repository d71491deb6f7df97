"""Evaluation's constraints across tables."""

from civi.cross_table import FixedList, Same, Within
from evaluation.models import Answer, Diagnosis, Run, Subset

CONSTRAINTS = [
    FixedList("subset_keeps_its_questions", Subset, "questions"),
    Within("subset_within_its_release", Subset.questions.through, "question", "subset__release__questions"),
    Same("run_on_a_subset_of_its_release", Run, "subset__release", "release"),
    Same("run_in_its_parents_release", Run, "parent__release", "release"),
    Within("answer_within_its_release", Answer, "question", "run__release__questions"),
    Within("answer_within_its_subset", Answer, "question", "run__subset__questions"),
    Within("follow_up_within_its_parents_subset", Answer, "question", "run__parent__subset__questions"),
    Same("answer_in_its_runs_form", Answer, "question__form", "run__form"),
    Same("diagnosis_of_the_same_question", Diagnosis, "injected__question", "answer__question"),
    Same("diagnosis_from_a_child_run", Diagnosis, "injected__run__parent", "answer__run"),
]
