"""What a new baseline tells its participants, and the question that they practise on."""

from django.utils.translation import gettext, gettext_noop, ngettext

from evaluation.agent.prompts import Prompted

MINUTES_PER_QUESTION = 2

PRACTICE = Prompted(
    jurisdiction=gettext_noop("Town of Example (made up for practice)"),
    stem=gettext_noop("The town’s library opens on Mondays, Wednesdays and Saturdays. On which days can you visit it?"),
    # Django's own catalogues have the days.
    options=(
        "Monday",
        "Tuesday",
        "Wednesday",
        "Thursday",
        "Friday",
        "Saturday",
        "Sunday",
        gettext_noop("It never opens"),
    ),
)
PRACTICE_ANSWER = "ACF"


def practice_question() -> Prompted:
    """The practice question in the active language."""
    return Prompted(gettext(PRACTICE.jurisdiction), gettext(PRACTICE.stem), tuple(map(gettext, PRACTICE.options)))


def default_information(questions: int) -> str:
    minutes = questions * MINUTES_PER_QUESTION
    time = gettext("%d minutes") % minutes if minutes < 120 else gettext("%d hours") % round(minutes / 60)
    size = ngettext(
        "You will get %d multiple-choice question.", "You will get %d multiple-choice questions.", questions
    )
    return gettext(
        "We are measuring how well AI systems answer questions about government services. "
        "To have something to compare them with, we ask people the same questions.\n\n"
        "%(size)s Allow about %(time)s in all. "
        "You can stop whenever you like and carry on later, on any device.\n\n"
        "We keep your answers, the time that each took and any page that you note, under a pseudonym. "
        "This site asks for no name or e-mail address, and does not store your IP address.\n\n"
        "Taking part is voluntary. You can withdraw at any time, even after you finish, and your answers are then "
        "deleted. If you have a question, ask the person who sent you your link."
    ) % {"size": size % questions, "time": time}
