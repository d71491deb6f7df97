"""Records that any office has, and that bear on no answer."""

from datetime import date

from casework.office.library.documents import csv_file, email, pdf
from casework.office.library.fiction import Draw, Office, Person
from casework.office.library.figures import after, long_date
from casework.office.library.rules.workdays import holidays, working_day_from

_NOTICES = {
    "garage-repairs": ("Garage repairs", "The lower garage closes for resurfacing on {}. Please use the east lot."),
    "records-training": ("Annual records training", "Your refresher course is due by {}. It takes about an hour."),
    "laptop-exchange": ("Laptop exchange", "Bring your laptop and its charger to room 114 on {} for a replacement."),
    "fire-drill": ("Fire drill", "We will hold a drill on the morning of {}. Our floor gathers by the flagpole."),
}


def routine_records(draw: Draw, office: Office, today: date, reader: Person, *staff: Person) -> dict[str, bytes]:
    """A staff directory, and a notice to the reader."""
    manager = draw.person("Office manager", office)
    name, (subject, text) = draw.choice(list(_NOTICES.items()))
    people = sorted([reader, manager, *staff], key=lambda person: person.last)
    directory = [[one.name, one.role, one.email, f"555-01{at:02}"] for at, one in enumerate(people, 10)]
    notice = text.format(long_date(working_day_from(after(today, 12))))
    return {
        "office/staff-directory.csv": csv_file([["Name", "Role", "Email", "Telephone"], *directory]),
        f"mail/{name}.eml": email(manager, reader, working_day_from(after(today, -9)), subject, notice),
    }


def holiday_calendar(office: Office, *years: int) -> bytes:
    days = [[day, f"{day:%A}", name] for year in years for day, name in holidays(year).items()]
    return pdf(
        office,
        "Office calendar: federal holidays",
        "Working days are Monday to Friday, except these holidays, which are listed by the day observed.",
        [["Date", "Day", "Holiday"], *days],
    )
