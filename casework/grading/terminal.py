"""How a command that grades ends."""

from django.db.models import QuerySet

from casework.grading.grades import latest_grades, needing_grades
from casework.models import Submission
from civi.errors import Refused
from civi.text import counted


def require_verdicts(submissions: QuerySet[Submission]) -> None:
    """Refuses if a broken checker or sandbox has left any of them unscored."""
    unscored = needing_grades(submissions)
    if grade := latest_grades(unscored).select_related("submission__case").first():
        raise Refused(
            f"{counted(unscored.count(), 'submission is', 'submissions are')} unscored. For {grade.submission.case}: "
            f"{grade.problem.rstrip('.')}. Run the same command to try again, or add the case with a corrected key "
            "and run `civi cases regrade`."
        )
