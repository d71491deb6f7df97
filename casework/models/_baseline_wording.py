"""What a new baseline on cases tells its participants."""

from django.utils.translation import gettext, ngettext


def default_information(kind: str, cases: int) -> str:
    size = ngettext("You will get %d case.", "You will get %d cases.", cases) % cases
    if kind == "analysis":
        work = gettext(
            "We are measuring how well AI systems analyse a city’s data. "
            "To have something to compare them with, we give people the same work.\n\n"
            "%s A case is a question and a set of data files, such as a city’s service requests, from which you work "
            "out the answer. One may take an hour, and is easiest on a large screen. You will need to download the "
            "files and use a spreadsheet or code, and for some cases a mapping program."
        )
    else:
        work = gettext(
            "We are measuring how well AI systems do the work of a government office. "
            "To have something to compare them with, we give people the same work.\n\n"
            "%s A case is a request and a set of files, which hold every rule and fact that you need. One may take an "
            "hour, and is easiest on a large screen. You may use a calculator or a spreadsheet."
        )
    terms = gettext(
        "You can stop whenever you like and carry on later, on any device.\n\n"
        "We keep your answers, the files that you upload and the time for which each case is open, under a "
        "pseudonym. This site asks for no name or e-mail address, and does not store your IP address. "
        "Word and PDF files often carry their author’s name, so remove it before you upload one.\n\n"
        "Taking part is voluntary. You can withdraw at any time, even after you finish, and your work is then "
        "deleted. If you have a question, ask the person who sent you your link."
    )
    return f"{work % size} {terms}"
