"""A FOIA request is closed out. Twins differ in the requester's purpose, or in the day of an extension notice."""

from datetime import date
from typing import NamedTuple

from casework.office.library import fields
from casework.office.library.documents import csv_file, email, markdown, pdf, signed, word, workbook
from casework.office.library.family import Assignment, Family
from casework.office.library.fiction import Draw
from casework.office.library.figures import after, usd
from casework.office.library.routine import holiday_calendar, routine_records
from casework.office.library.rules import foia_fees as rules
from casework.office.library.rules.workdays import add_working_days, working_days_between

_PURPOSES = {
    "study": (
        rules.category_of(for_scholarship=True),
        "The records are for my study of dam failures, which is part of my research at the college.",
    ),
    "novel": (
        rules.category_of(),
        "The records are background for a story that I am writing for my own family. The college has no part in it, "
        "and it will not be sold.",
    ),
    "sales": (rules.category_of(for_profit=True), "We will use the records to find customers for our repair business."),
    "article": (rules.category_of(for_news=True), "The records are for an article that our newspaper will publish."),
    "consulting": (
        rules.category_of(for_profit=True),
        "The records are not for the newspaper. I will use them in a report that my own consulting firm sells.",
    ),
    "neighbor": (rules.category_of(), "I live below the dam, and simply want to know whether my home is safe."),
}


class _Situation(NamedTuple):
    employer: str
    role: str
    purposes: tuple[str, str]
    """One for each twin. If they are the same, the twins differ in the extension notice."""
    events: tuple[str, ...]


_SITUATIONS = {
    "a professor’s purpose": _Situation(
        "{} College", "Professor of geology", ("study", "novel"), ("slow routing", "second question")
    ),
    "a firm and a late notice": _Situation(
        "{} Concrete Repair", "Sales manager", ("sales", "sales"), ("fee question",)
    ),
    "a reporter’s purpose": _Situation(
        "{} Courier", "Reporter", ("article", "consulting"), ("fee question", "second question", "low agreement")
    ),
    "a neighbor and a late notice": _Situation(
        "{} Residents Club", "Member", ("neighbor", "neighbor"), ("slow routing",)
    ),
}
_GUIDE = """
    This guide restates 5 U.S.C. 552(a)(4) and (a)(6), with rates like those of 28 CFR 16.10 (2017), and governs where
    it differs from them. It simplifies: it leaves out fee waivers, advance payments, expedited handling and the
    exception for more than 5,000 pages. Working days are those of the office calendar. A later record corrects an
    earlier one.

    # 1. The time limit (552(a)(6))
    - The clock starts on the day that the FOIA Office receives the request, or on the tenth working day after another
      of our offices received it, if that is earlier. The response is due on the 20th working day after the start.
    - The clock stops (is tolled) for our first question about which records are wanted, but for no later one of that
      kind. It stops for every question about fees. Count the working days after the day of the question, up to and
      including the day of the reply. Each moves the due date one working day later.
    - A written notice of unusual circumstances adds 10 working days, if it is sent on or before the due date as
      tolled. A later notice adds nothing. A response sent on the due date is on time.
    - The requester may appeal until the 90th calendar day after the response, even if that is no working day.

    # 2. Who pays for what (552(a)(4)(A))
    The category follows the use that the requester last stated, not the job title or the letterhead.
    - Commercial (to further trade or profit): search, review and copying, with nothing free.
    - Educational (a school’s scholarly research) and news media (reporting, even for a paper that is sold): copying
      only, after 100 free pages.
    - Other: search after two free hours, and copying after 100 free pages.

    # 3. The sums
    - Search is looking for records, even in vain. Review is examining them to decide what to withhold. Nothing else is
      charged, nor is time spent on another request.
    - Add up the minutes of professional search, of clerical search and of review separately, and round each total
      down to whole quarter-hours. A quarter-hour costs $10.00 for professional staff and $4.75 for clerical staff.
      Take the free hours from professional time first, and any that remain from clerical time.
    - Copying costs $0.05 for each page released, in full or in part. Pages withheld in full are not copied.
    - If the response is late, charge no search fee; educational and news media requesters then pay no copying fee.
    - If the fees total $25.00 or less, the fee due is zero. Otherwise it is the whole total.

    # 4. The decision
    With no fee due, there is no charge. Bill a fee that is within the most that the requester last agreed to pay.
    For a higher fee, seek the requester’s agreement.
"""


class _Question(NamedTuple):
    topic: str
    asked: date
    answered: date


class _Office:
    def __init__(self, draw: Draw, situation: str, twin: bool) -> None:
        self.draw, self.story = draw, _SITUATIONS[situation]
        story, self.year = self.story, draw.choice([2024, 2025])
        self.agency = draw.office("{} Dam Safety Bureau", "FOIA Office")
        self.chief, self.reader, self.engineer, self.clerk = (
            draw.person(role, self.agency) for role in ("FOIA officer", "FOIA analyst", "Engineer", "File clerk")
        )
        self.employer = draw.office(story.employer)
        self.requester = draw.person(story.role, self.employer)
        self.number, self.other_number = draw.numbers("FOIA-", 2)
        self.dam = f"{draw.place()} Dam"
        self.category, self.purpose = _PURPOSES[story.purposes[twin]]
        self.first_received = draw.working_day(date(self.year, 5, 1), date(self.year, 9, 15))
        routing = draw.randint(13, 15) if "slow routing" in story.events else draw.randint(2, 6)
        self.reached = add_working_days(self.first_received, routing)
        self.start = rules.clock_start(first_received=self.first_received, reached_office=self.reached)
        self.questions, day = [], self.reached
        for topic in ("scope", *(event for event in story.events if event.endswith("question"))):
            asked = add_working_days(day, draw.randint(1, 2))
            day = add_working_days(asked, draw.randint(2, 5))
            self.questions.append(_Question(topic, asked, day))
        counted = [one for one in self.questions if one.topic != "second question"]
        self.tolled = sum(working_days_between(one.asked, one.answered) for one in counted)
        unextended = rules.due_date(self.start, tolled=self.tolled)
        self.has_notice = story.purposes[0] == story.purposes[1]
        notice = add_working_days(self.start, 20 + self.tolled + (2 if twin else -1))
        self.notice = notice if self.has_notice else None
        self.due = rules.due_date(self.start, tolled=self.tolled, extension_sent=self.notice)
        delay = draw.randint(5, 9) if self.has_notice else -draw.randint(0, 1)
        self.today = add_working_days(self.start, working_days_between(self.start, unextended) + delay)
        self.worked = add_working_days(day, 1)
        self.searches = [draw.randrange(50, 150, 5) for _ in range(4)]
        self.reviews = [draw.randrange(60, 170, 5) for _ in range(2)]
        self.overstated = draw.randrange(30, 75, 15)
        self.pages = [(draw.randint(70, 140), draw.randint(10, 40), draw.randint(15, 60)) for _ in range(3)]
        self.first_agreed = draw.dollars(250, 400, 50)
        raised = "fee question" in story.events and "low agreement" not in story.events
        self.agreed = self.first_agreed + (500 if raised else 0)
        if "low agreement" in story.events:
            self.agreed = draw.dollars(75, 150, 25)

    @property
    def search_minutes(self) -> dict[str, int]:
        return {"professional": sum(self.searches[:2]), "clerical": sum(self.searches[2:])}

    @property
    def released(self) -> int:
        return sum(whole + part for whole, part, _ in self.pages)

    def intake_records(self) -> dict[str, bytes]:
        agency, requester = self.agency, self.requester
        written = after(self.first_received, -5)
        letter = pdf(
            self.employer,
            "Freedom of Information Act request",
            f"To the Field Office of the {agency.name}: please send me paper copies of the inspection records of "
            f"{self.dam}. I will pay fees of up to {usd(self.first_agreed)}. I do not ask for a waiver.",
            signed(requester, written),
        )
        log = [
            [self.first_received, self.number, "Field Office", "Received by post"],
            [self.reached, self.number, "FOIA Office", "Received from the Field Office"],
            [add_working_days(self.first_received, 1), self.other_number, "FOIA Office", "Received by email"],
        ]
        return {
            "guides/fees-and-deadlines.pdf": pdf(agency, "Desk guide: FOIA fees and deadlines", _GUIDE),
            "office/calendar.pdf": holiday_calendar(agency, self.year),
            "request/letter.pdf": letter,
            "request/tracking-log.csv": csv_file([["Date", "Request", "Office", "Event"], *sorted(log)]),
            "request/intake-sheet.docx": word(
                agency,
                f"Intake sheet, {self.number}",
                {"Requester": requester.name, "Subject": self.dam, "Category": "Not yet decided"}
                | {"Due date (automatic, not checked)": after(self.reached, 28)},
            ),
        }

    def correspondence(self) -> dict[str, bytes]:
        exchanges = {
            "scope": ("Which years of inspections do you want?", f"The last ten years, please. {self.purpose}"),
            "second question": ("Do you want the spillway records as well?", "Yes, please include the spillway."),
            "fee question": (
                "The fees may be higher than you expect. What is the most that you will pay?",
                f"The most that I will pay is now {usd(self.agreed)}.",
            ),
        }
        records, subject = {}, f"Your request {self.number}"
        for at, one in enumerate(self.questions, 1):
            question, reply = exchanges[one.topic]
            records[f"mail/question-{at}.eml"] = email(self.chief, self.requester, one.asked, subject, question)
            records[f"mail/reply-{at}.eml"] = email(self.requester, self.chief, one.answered, f"Re: {subject}", reply)
        if self.notice:
            records["request/notice.pdf"] = pdf(
                self.agency,
                f"Notice of unusual circumstances, {self.number}",
                {"To": self.requester.name, "Sent by email": self.notice},
                "We must collect records from a distant field station, and so extend our time to respond.",
                signed(self.chief, self.notice),
            )
        return records

    def work_records(self) -> dict[str, bytes]:
        draw, number, day = self.draw, self.number, self.worked
        engineer, clerk, chief = self.engineer.name, self.clerk.name, self.chief.name
        entries = [
            [number, engineer, "Searched the inspection database", self.searches[0] + self.overstated],
            [number, engineer, "Searched the station’s drive; found nothing", self.searches[1]],
            [number, clerk, "Searched the paper files", self.searches[2]],
            [number, clerk, "Searched the archive boxes", self.searches[3]],
            [number, chief, "Examined the reports for exemptions", self.reviews[0]],
            [number, chief, "Examined the letters and photographs for exemptions", self.reviews[1]],
            [number, clerk, "Packed and labelled the copies", draw.randrange(20, 60, 5)],
            [self.other_number, engineer, "Searched the permit files", draw.randrange(60, 180, 5)],
        ]
        grades = [["Name", "Grade"], [engineer, "Professional"], [chief, "Professional"], [clerk, "Clerical"]]
        kinds = ("Inspection reports", "Letters", "Photographs")
        index = pdf(
            self.agency,
            f"Final page count, {number}",
            [
                ["Records", "Released in full", "Released in part", "Withheld in full"],
                *([kind, *pages] for kind, pages in zip(kinds, self.pages, strict=True)),
            ],
        )
        return {
            "work/time-log.xlsx": workbook(
                self.agency,
                "Staff time",
                {"Time": [["Request", "Name", "Work", "Minutes"], *draw.shuffled(entries)], "Grades": grades},
            ),
            "work/first-estimate.docx": word(
                self.agency,
                f"First estimate, {number}",
                f"Before searching, I expect about {draw.randrange(700, 1200, 50)} pages and ten hours of work.",
                signed(self.engineer, self.reached),
            ),
            "mail/time-correction.eml": email(
                self.engineer,
                self.reader,
                add_working_days(day, 1),
                f"My time on {number}",
                f"My entry for the inspection database includes a {self.overstated}-minute staff meeting. The log "
                "is locked, so please take that off yourself.",
            ),
            "mail/ready-to-send.eml": email(
                self.clerk,
                self.reader,
                add_working_days(self.start, working_days_between(self.start, self.today) - 1),
                f"{number} is packed",
                "The copies are ready. The count is attached.",
                attachments={"page-count.pdf": index},
            ),
        }


def _build(draw: Draw, situation: str, twin: bool) -> Assignment:
    office = _Office(draw, situation, twin)
    late, minutes, review = office.today > office.due, office.search_minutes, sum(office.reviews)
    fees = rules.fees(office.category, search_minutes=minutes, review_minutes=review, pages=office.released, late=late)
    decision = "no_charge" if not fees.due else "bill" if fees.due <= office.agreed else "seek_agreement"
    explanation = markdown(
        f"The Field Office had the request on {office.first_received}, and the FOIA Office on {office.reached}, so the "
        f"clock started on {office.start}. It was tolled for {office.tolled} working days:",
        *(
            f"- {one.topic.capitalize()}: {one.asked} to {one.answered}"
            f"{', which does not count' * (one.topic == 'second question')}."
            for one in office.questions
        ),
        f"The notice of {office.notice} came {'too late' if twin else 'in time'}." if office.notice else "",
        f"The response is due on {office.due}. Sent on {office.today}, it is {'late' if late else 'on time'}.",
        f"The requester wrote: “{office.purpose}” The category is {office.category.replace('_', ' ')}.",
        f"As corrected, search took {minutes['professional']} professional and {minutes['clerical']} clerical minutes, "
        f"and review {review}. {office.released} pages are released. That gives {usd(fees.search)} for search, "
        f"{usd(fees.review)} for review and {usd(fees.copying)} for copying. The fee due is {usd(fees.due)}, and the "
        f"requester agreed to {usd(office.agreed)}. Decision: {decision.replace('_', ' ')}.",
    )
    return Assignment(
        brief=email(
            office.chief,
            office.reader,
            office.today,
            f"Closing {office.number}",
            f"Our response to {office.requester.name} goes out today, on the date of this email. Please work out "
            "when it was due, what we may charge, and the last day for an appeal.",
            "The file is in records/. Follow our desk guide. Nobody has checked the intake sheet.",
        ),
        records=office.intake_records()
        | office.correspondence()
        | office.work_records()
        | routine_records(
            draw, office.agency, office.today, office.reader, office.chief, office.engineer, office.clerk
        ),
        answer={
            "category": office.category,
            "clock_start": office.start,
            "days_tolled": office.tolled,
            "due_date": office.due,
            "on_time": not late,
            "search_fee": fees.search,
            "review_fee": fees.review,
            "copying_fee": fees.copying,
            "fee_due": fees.due,
            "appeal_deadline": after(office.today, 90),
            "decision": decision,
        },
        explanation=explanation,
        rules={*office.story.events, f"{office.category} use", *(["late response"] if late else [])},
    )


FAMILY = Family(
    title="Set the deadline and the fees of a FOIA request",
    function="FOIA",
    situations=list(_SITUATIONS),
    build=_build,
    fields={
        "category": fields.choice("The requester’s category.", ["commercial", "educational", "news_media", "other"]),
        "clock_start": fields.day("The day that the clock started."),
        "days_tolled": fields.integer("Working days for which the clock stopped."),
        "due_date": fields.day("The due date, after any tolling and extension."),
        "on_time": fields.flag("Whether the response meets the due date."),
        "search_fee": fields.money("The search fee that may be charged, before the rule on small totals."),
        "review_fee": fields.money("The review fee that may be charged, before the rule on small totals."),
        "copying_fee": fields.money("The copying fee that may be charged, before the rule on small totals."),
        "fee_due": fields.money("The fee due, whatever the requester has agreed to."),
        "appeal_deadline": fields.day("The last day for an appeal."),
        "decision": fields.choice("What to do about the fee.", ["no_charge", "bill", "seek_agreement"]),
    },
)
