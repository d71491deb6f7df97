"""What a new baseline tells its participants, and the question that they practise on."""

from civi.text import counted
from evaluation.agent.prompts import Prompted

MINUTES_PER_QUESTION = 2

PRACTICE = Prompted(
    jurisdiction="Town of Example (made up for practice)",
    stem="The town’s library opens on Mondays, Wednesdays and Saturdays. On which days can you visit it?",
    options=("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday", "It never opens"),
)
PRACTICE_ANSWER = "ACF"


def default_information(questions: int) -> str:
    minutes = questions * MINUTES_PER_QUESTION
    time = counted(minutes, "minute") if minutes < 120 else counted(round(minutes / 60), "hour")
    return (
        "We are measuring how well AI systems answer questions about government services. "
        "To have something to compare them with, we ask people the same questions.\n\n"
        f"You will get {counted(questions, 'multiple-choice question')}. Allow about {time} in all. "
        "You can stop whenever you like and carry on later, on any device.\n\n"
        "We keep your answers, the time that each took and any page that you note, under a pseudonym. "
        "This site asks for no name or e-mail address, and does not store your IP address.\n\n"
        "Taking part is voluntary. You can withdraw at any time, even after you finish, and your answers are then "
        "deleted. If you have a question, ask the person who sent you your link."
    )
