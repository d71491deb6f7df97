"""Five applications compete for a grant. Twins differ in whether an earlier award, which covers a tract, goes on."""

from datetime import date
from decimal import Decimal
from itertools import combinations
from typing import Any, NamedTuple

from casework.office.library import fields
from casework.office.library.documents import csv_file, email, markdown, pdf, signed, word, workbook
from casework.office.library.family import Assignment, Family
from casework.office.library.fiction import Draw, Office
from casework.office.library.figures import after, long_date, total, usd
from casework.office.library.routine import routine_records
from casework.office.library.rules.margins import Estimate, proportion, summed
from casework.office.library.rules.workdays import add_working_days

_SITUATIONS = {
    "two applicants share a tract": {"amended area"},
    "the money runs out": {"budget cut", "corrected estimate"},
    "the best application is late": {"late application", "corrected estimate"},
    "the threshold was raised": {"higher threshold", "amended area", "budget cut"},
}
# By applicant: the places of its tracts. The first depends on tract 0, which an earlier award covers; the second
# shares a tract with it; the third has a high but uncertain rate.
_AREAS = ((0, 1, 2), (2, 3, 4), (5, 6), (7, 8, 9), (10, 11, 12))
# By tract: points of poverty above the threshold.
_EXCESS = (30, -3, 2, 8, 8, 4, 4, 13, 12, 11, 6, 5, 7, -14, -9, 3)
_SPARE_TRACT, _CORRECTED_TRACT = 13, 11
_GUIDE = """
    The program is this office’s own. Its arithmetic follows chapter 8 of the Census Bureau’s American Community Survey
    General Handbook (2018). It simplifies: tracts are treated as independent, and are served whole or not at all.
    The estimates on file are invented. This guide governs, with the notice of funding as amended.

    # 1. The service area
    Take the tracts in the application, with any change that the applicant sent by the deadline. Ignore a later change.
    Remove each tract that an earlier award will still cover on the day that the new grants begin. Only a signed
    extension lengthens an award. Removing a tract does not change the amount requested.

    # 2. The poverty rate and its margin of error
    - Use the survey period that the notice names, with any correction from the data office. Ignore an applicant’s own
      figures. All margins are at 90% confidence, and are used as they are.
    - Over the area’s tracts, add the people in poverty (X), and the people whose poverty status is known (Y).
    - The margin of each sum (MX, MY) is the square root of the sum of the squared margins. Among estimates of zero,
      count only the largest margin.
    - The rate is p = X / Y. Its margin is sqrt(MX^2 - p^2 x MY^2) / Y. If the number under the root is negative, add
      the two terms instead.
    - The lower bound is the rate less its margin. Round nothing until you report it.

    # 3. The outcome
    An application is late if the intake log shows it received after the deadline. Otherwise its need is not shown if
    its lower bound is under the notice’s threshold. Rank the rest by lower bound, highest first (in a tie, the smaller
    request first), and go down the whole list. For each, use the first outcome that fits:
    - Overlap, if its area shares a tract with an application that you have already funded.
    - No funds, if its request exceeds the money left. No grant is made in part.
    - Award the amount requested.
"""


class _Application(NamedTuple):
    number: str
    applicant: Office
    request: Decimal
    received: date


class _Review(NamedTuple):
    tracts: list[int]
    poor: Estimate
    people: Estimate

    @property
    def percent(self) -> Estimate:
        return Estimate(*(100 * part for part in proportion(self.poor, self.people)))


class _Office:
    def __init__(self, draw: Draw, situation: str, twin: bool) -> None:
        self.draw, self.events, self.extended = draw, _SITUATIONS[situation], twin
        self.year = year = draw.choice([2025, 2026])
        self.agency = draw.office("{} Regional Commission", "Community Grants")
        self.chief, self.reader, self.statistician, self.officer = (
            draw.person(role, self.agency)
            for role in ("Program director", "Grants analyst", "Statistician", "Grants officer")
        )
        self.deadline = draw.working_day(date(year, 4, 10), date(year, 4, 28))
        self.today = add_working_days(self.deadline, 18)
        self.first_threshold = draw.choice([18, 20, 22])
        self.threshold = self.first_threshold + 3 * self.has("higher threshold")
        self.names = [f"{number / 100:.2f}" for number in draw.sample(range(10_101, 19_900, 100), len(_EXCESS))]
        self.awards = draw.numbers("AW-", 2)
        kinds = draw.shuffled(["Food Bank", "Family Center", "Neighbors Alliance", "Housing Trust", "Youth League"])
        self.applications = [
            _Application(
                number,
                draw.office(f"{{}} {kind}"),
                draw.dollars(120_000, 190_000, 500),
                draw.working_day(after(self.deadline, -20), after(self.deadline, -8)),
            )
            for number, kind in zip(draw.numbers("APP-", 5), kinds, strict=True)
        ]
        if self.has("late application"):
            self.applications[3] = self.applications[3]._replace(received=add_working_days(self.deadline, 1))
        self.first_budget = draw.dollars(600_000, 700_000, 10_000)
        self.budget = draw.dollars(300_000, 340_000, 10_000) if self.has("budget cut") else self.first_budget
        self.tracts = self._survey()
        while not self._is_clear():
            self.tracts = self._survey()

    def has(self, event: str) -> bool:
        return event in self.events

    def _survey(self) -> list[tuple[Estimate, Estimate]]:
        draw, tracts = self.draw, []
        for at, excess in enumerate(_EXCESS):
            is_small = at in _AREAS[2]
            people = draw.randint(700, 1100) if is_small else draw.randint(2800, 4400)
            poor = round(people * (self.threshold + excess + draw.uniform(-2, 2)) / 100)
            margin = round(poor * draw.uniform(*(0.4, 0.55) if is_small else (0.14, 0.24)))
            tracts.append((Estimate(poor, margin), Estimate(people, round(people * draw.uniform(0.05, 0.09)))))
        return tracts

    def _is_clear(self) -> bool:
        """No outcome hangs on rounding, and the earlier award changes who is funded."""
        for extended in (False, True):
            bounds = [self.threshold, *(review.percent.lower for review in self.reviews(extended))]
            if any(abs(one - other) < 0.15 for one, other in combinations(bounds, 2)):
                return False
        return self.outcomes(False)[0] == "award" != self.outcomes(True)[0]

    def reviews(self, extended: bool) -> list[_Review]:
        reviews = []
        for at, area in enumerate(_AREAS):
            added = [_SPARE_TRACT] if at == 4 and self.has("amended area") else []
            tracts = [tract for tract in [*area, *added] if tract or not extended]
            poor, people = zip(*(self.tracts[tract] for tract in tracts), strict=True)
            reviews.append(_Review(tracts, summed(poor), summed(people)))
        return reviews

    def outcomes(self, extended: bool) -> list[str]:
        reviews, left, outcomes = self.reviews(extended), self.budget, {}
        served: set[int] = set()
        for at in sorted(range(len(reviews)), key=lambda at: -reviews[at].percent.lower):
            application, review = self.applications[at], reviews[at]
            faults = {
                "late": application.received > self.deadline,
                "need_not_shown": review.percent.lower < self.threshold,
                "overlap": bool(served.intersection(review.tracts)),
                "no_funds": application.request > left,
            }
            outcomes[at] = next((fault for fault, applies in faults.items() if applies), "award")
            if outcomes[at] == "award":
                left -= application.request
                served.update(review.tracts)
        return [outcomes[at] for at in range(len(reviews))]

    def listed(self, tracts: list[int] | tuple[int, ...]) -> str:
        return ", ".join(sorted(self.names[tract] for tract in tracts))

    def period(self, back: int = 0) -> str:
        return f"{self.year - 6 - back}-{self.year - 2 - back}"

    def program_records(self) -> dict[str, bytes]:
        agency, year = self.agency, self.year
        changes = [
            f"- The threshold becomes {self.threshold}%." * self.has("higher threshold"),
            f"- The money available becomes {usd(self.budget)}." * self.has("budget cut"),
            f"- The deadline moves to {long_date(self.deadline)}.",
        ]
        awards = [
            [self.awards[0], self.listed([0, 14]), date(year - 2, 7, 1), date(year, 6, 30)],
            [self.awards[1], self.listed([8, 15]), date(year - 2, 4, 1), date(year, 3, 31)],
        ]
        day = add_working_days(self.deadline, 9)
        ruling = (
            "I approve the request. The award now ends"
            if self.extended
            else "I deny the request. It would have ended the award"
        )
        letter = pdf(
            agency,
            f"Request to extend award {self.awards[0]}",
            f"The grantee asked for another year in the same tracts. {ruling} on June 30, {year + 1}.",
            signed(self.officer, day),
        )
        return {
            "program/review-desk-guide.pdf": pdf(agency, "Desk guide: reviewing applications", _GUIDE),
            "program/notice-of-funding.pdf": pdf(
                agency,
                "Notice of funding: Neighborhood Opportunity Grants",
                "We invite applications to serve areas of high poverty that no other grant of ours serves.",
                {"Money available": self.first_budget, "Threshold": f"{self.first_threshold}% in poverty"}
                | {
                    "Survey period": self.period(),
                    "Deadline": after(self.deadline, -14),
                    "Grants begin": date(year, 9, 1),
                },
                signed(self.chief, add_working_days(date(year, 1, 20), 1)),
            ),
            "program/notice-amendment.docx": word(
                agency,
                "Amendment to the notice of funding",
                *changes,
                "All else stands.",
                signed(self.chief, add_working_days(date(year, 3, 2), 1)),
            ),
            "program/earlier-awards.xlsx": workbook(
                agency,
                "Earlier awards",
                {"Awards": [["Award", "Tracts", "Began", "Ends"], *sorted(awards)]},
                f"As of January 31, {year}.",
            ),
            "mail/extensions.eml": email(
                self.officer,
                self.reader,
                day,
                "Earlier awards",
                f"My decision on {self.awards[0]} is attached. The holder of {self.awards[1]} spoke of an extension "
                "too, but none was signed.",
                attachments={"decision.pdf": letter},
            ),
        }

    def data_records(self) -> dict[str, bytes]:
        header = ["Tract", "People in poverty", "Margin (poverty)", "Poverty status known", "Margin (known)"]
        corrected = _CORRECTED_TRACT if self.has("corrected estimate") else 15
        rows: list[list[Any]] = [
            [name, *poor, *people] for name, (poor, people) in zip(self.names, self.tracts, strict=True)
        ]
        older = [[row[0], *(round(n * self.draw.uniform(0.85, 1.15)) for n in row[1:])] for row in rows]
        poor = self.tracts[corrected][0]
        rows[corrected][1:3] = [poor.value - self.draw.randint(350, 450), poor.margin - self.draw.randint(20, 40)]
        note = "Five-year estimates, invented for this office. Margins are at 90% confidence."
        return {
            **{
                f"data/poverty-{period}.xlsx": workbook(
                    self.agency, f"Poverty by tract, {period}", {"Tracts": [header, *sorted(table)]}, note
                )
                for period, table in ((self.period(), rows), (self.period(1), older))
            },
            "mail/data-office.eml": email(
                self.statistician,
                self.reader,
                add_working_days(self.deadline, 4),
                f"The {self.period()} table",
                f"I miscopied one row. Tract {self.names[corrected]} has {poor.value:,} people in poverty, with a "
                f"margin of {poor.margin}. Its other columns are right. I have not changed the workbook.",
            ),
        }

    def application_records(self) -> dict[str, bytes]:
        records, directors = {}, []
        for application, area in zip(self.applications, _AREAS, strict=True):
            directors.append(self.draw.person("Director", application.applicant))
            highest = max(self.tracts[tract][0].value / self.tracts[tract][1].value for tract in area)
            records[f"applications/{application.number}.pdf"] = pdf(
                application.applicant,
                f"Application {application.number}",
                {"Amount requested": application.request, "Tracts to be served": self.listed(area)},
                f"Poverty in our neighborhoods runs as high as {highest:.0%}. The grant would pay for two caseworkers "
                "and evening opening hours for two years.",
                signed(directors[-1], min(after(application.received, -2), after(self.deadline, -1))),
            )
        log = sorted([one.received, one.number, one.applicant.name] for one in self.applications)
        sent = after(self.deadline, -4) if self.has("amended area") else add_working_days(self.deadline, 3)
        return records | {
            "applications/intake-log.csv": csv_file([["Received", "Application", "Applicant"], *log]),
            "mail/from-an-applicant.eml": email(
                directors[4],
                self.reader,
                sent,
                f"Change to {self.applications[4].number}",
                f"Please add tract {self.names[_SPARE_TRACT]} to our service area. The amount requested is the same.",
            ),
        }


def _build(draw: Draw, situation: str, twin: bool) -> Assignment:
    office = _Office(draw, situation, twin)
    worked = sorted(zip(office.applications, office.reviews(twin), office.outcomes(twin), strict=True))
    funded = [application for application, _, outcome in worked if outcome == "award"]
    awarded = total(application.request for application in funded)
    explanation = markdown(
        f"As amended, the threshold is {office.threshold}%, the money {usd(office.budget)} and the deadline "
        f"{office.deadline}. Award {office.awards[0]} is {'' if twin else 'not '}extended, so tract {office.names[0]} "
        f"{'is removed' if twin else 'stays'}. The change to {office.applications[4].number} came "
        f"{'in time' if office.has('amended area') else 'too late'}. The corrected {office.period()} table is used.",
        [
            ["Application", "Tracts", "X", "Y", "Rate (%)", "Lower bound (%)", "Request", "Outcome"],
            *(
                [
                    application.number,
                    office.listed(review.tracts),
                    *(f"{one.value:,.2f} ± {one.margin:.2f}" for one in (review.poor, review.people, review.percent)),
                    f"{review.percent.lower:.2f}",
                    application.request,
                    outcome,
                ]
                for application, review, outcome in worked
            ),
        ],
        f"Fund {' and '.join(application.number for application in funded)}, for {usd(awarded)} in all.",
    )
    return Assignment(
        brief=email(
            office.chief,
            office.reader,
            office.today,
            "Neighborhood Opportunity Grants: your recommendation",
            "The board meets next week. Please review every application in the intake log, and tell me which should "
            "get a grant. The board will ask for the poverty figures of all of them, even those that we turn down.",
            "The file is in records/. Follow our desk guide, and check the mail for anything that has changed.",
        ),
        records=office.program_records()
        | office.data_records()
        | office.application_records()
        | routine_records(draw, office.agency, office.today, office.reader, office.chief, office.officer),
        answer={
            "applications": [
                {
                    "application": application.number,
                    "people_in_poverty": review.poor.value,
                    "poverty_rate": round(review.percent.value, 2),
                    "margin_of_error": round(review.percent.margin, 2),
                    "outcome": outcome,
                }
                for application, review, outcome in worked
            ],
            "funded": [application.number for application in funded],
            "total_awarded": awarded,
        },
        explanation=explanation,
        rules={"margin of error", *office.events, *(["tract already served"] if twin else [])}
        | {"overlap"}.intersection(office.outcomes(twin)),
    )


FAMILY = Family(
    title="Recommend grants from poverty estimates",
    function="Grant eligibility",
    situations=list(_SITUATIONS),
    build=_build,
    decision="funded",
    fields={
        "applications": fields.rows(
            "One row for each application, with the figures for its service area under the desk guide.",
            application=fields.text("The application’s number, as printed."),
            people_in_poverty=fields.integer("The estimated number of people in poverty."),
            poverty_rate=fields.number("The poverty rate, in percent, to two decimals.", 0.011),
            margin_of_error=fields.number("The rate’s margin of error, in percentage points, to two decimals.", 0.011),
            outcome=fields.choice("Its outcome.", ["award", "late", "need_not_shown", "overlap", "no_funds"]),
        ),
        "funded": fields.set_of("The numbers of the applications that get a grant."),
        "total_awarded": fields.money("The sum of the grants."),
    },
)
