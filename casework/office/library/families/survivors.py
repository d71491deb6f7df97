"""A late claim on a dead worker's record. Twins differ in the one proof on which that claim turns."""

from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from typing import Any

from casework.office.library import fields
from casework.office.library.documents import email, markdown, pdf, signed, word, workbook
from casework.office.library.families._earnings import (
    EARNINGS_GUIDE,
    age_at_end_of,
    birthday,
    draw_earnings,
    earnings_records,
)
from casework.office.library.family import Assignment, Family
from casework.office.library.fiction import Draw, Office, Person
from casework.office.library.figures import after, long_date, usd
from casework.office.library.routine import routine_records
from casework.office.library.rules import social_security as rules

# The late claimant, and what else is true of both twins.
_SITUATIONS = {
    "ten years of marriage": ("Former spouse", {"amended date of death", "caring parent"}),
    "a child born outside the marriage": ("Child", {"missing wages", "aged spouse"}),
    "a remarriage": ("Former spouse", {"aged spouse", "a child marries", "amended date of death"}),
    "a student": ("Child", {"caring parent", "a child marries", "missing wages"}),
}
_GUIDE = """
    This guide restates 42 USC 402, 403, 415 and 416, and governs where it differs from them. It simplifies: the
    worker was insured, nobody is disabled or has a benefit of their own, everyone’s full retirement age is 67, and
    there is no earnings test or lump sum. A court’s, registrar’s or school’s record outranks what anyone else says,
    and an amended record replaces the original. Where there is no such record, accept the family’s report.

    # The eligibility year
    It is the year of the worker’s death. There are always 5 dropout years.
"""
_SHARES_GUIDE = """
    # Who is entitled for a month, and the full rate (42 USC 402(d) to (g), 416(d) and (h))
    Ages and marriages are taken as they stand on the month’s last day. Claims filed with the first application start
    with the month of death. A late claim starts with the month in which it was filed.
    - A child: 75% of the PIA. The child must be unmarried, and either under 18, or 18 and in full-time attendance at
      a secondary school, a summer break between two such terms included. College does not count. A child born outside
      the worker’s marriages needs a court’s finding of parentage or the worker’s signed acknowledgment.
    - A surviving spouse of 60 or more: 100% of the PIA, reduced for age as below.
    - A younger surviving spouse: 75% of the PIA, while caring for the worker’s entitled child under 16.
    - A former spouse of 60 or more: 100% of the PIA, reduced for age. The divorce must have become final on or after
      the tenth wedding anniversary. A remarriage before the 60th birthday bars the claim while it lasts; a later one
      does not.

    # The family maximum and the payment (42 USC 403(a), 402(q))
    - Split the PIA, before any increase, at the eligibility year’s three bend points for the maximum. Add 150% of the
      first part, 272% of the second, 134% of the third and 175% of the rest. Round down to the dime.
    - A former spouse is outside the maximum: neither counted toward it nor cut by it.
    - If the others’ full rates add up to more than the maximum, multiply each by the maximum and divide by that sum.
      Whether cut or not, round each down to the dime.
    - Then reduce for age. Count the months from the claim’s starting month up to, but not including, the month of the
      67th birthday. Take off 28.5% times that count divided by 84, and round what is left down to the dime. The
      count never changes.
    - Last, round each payment down to the dollar.
"""


@dataclass(frozen=True)
class _Claimant:
    """A person who claims survivors' benefits.

    `stops` is a day in the first month for which a child is not entitled.
    """

    person: Person
    born: date
    starts: date
    stops: date = date.max

    @property
    def months_early(self) -> int:
        return (self.born.year + 67 - self.starts.year) * 12 + self.born.month - self.starts.month


def _payments(claimants: list[_Claimant], pia: Decimal, maximum: Decimal, month: date) -> dict[str, int]:
    children = [one for one in claimants if one.person.role == "Child" and month < one.stops.replace(day=1)]
    aged = [one for one in claimants if age_at_end_of(month, one.born) >= 60]
    caring = any(age_at_end_of(month, one.born) < 16 for one in children)
    parents = [one for one in claimants if caring and one.person.role == "Spouse" and one not in aged]
    rates = {one.person.name: pia * Decimal("0.75") for one in [*children, *parents]}
    shares = rules.shares_within(maximum, rates | {one.person.name: pia for one in aged if one.person.role == "Spouse"})
    for one in aged:
        shares[one.person.name] = rules.reduced_for_age(shares.get(one.person.name, pia), one.months_early)
    return {name: int(amount) for name, amount in shares.items()}


def _household(draw: Draw, worker: Person, died: date, year: int, true: set[str], wedding: date) -> list[_Claimant]:
    """The spouse, then children who turn 21, 18 and 17 in `year`, and perhaps a young one."""
    aged = "aged spouse" in true
    spouse_born = birthday(draw, year - (63 if aged else draw.randint(46, 52)))
    births = [birthday(draw, year - 21), birthday(draw, year - 18, draw.randint(5, 6)), birthday(draw, year - 17, 7)]
    if not aged:
        births.append(birthday(draw, year - draw.randint(8, 13)))
    stops = [born.replace(year=born.year + 18) for born in births]
    if "a child marries" in true:
        stops[2] = wedding
    return [
        _Claimant(draw.person("Spouse", surname=worker.last), spouse_born, died),
        *(
            _Claimant(draw.person("Child", surname=worker.last), born, died, last)
            for born, last in zip(births, stops, strict=True)
        ),
    ]


def _late_claim(
    draw: Draw, situation: str, proved: bool, worker: Person, filed: date
) -> tuple[_Claimant, str, str, bytes]:
    """The claimant, what they say, what the proof shows, and the proof."""
    person, year = draw.person(_SITUATIONS[situation][0]), filed.year
    source = draw.office("{} County Court", "Clerk’s Office")
    if person.role == "Former spouse":
        born, married = birthday(draw, year - draw.randint(62, 64)), birthday(draw, year - 35, draw.randint(4, 9))
        tenth, gap = married.replace(year=married.year + 10), draw.randint(9, 50)
        says = f"We married on {long_date(married)}, and divorced some ten years later. No child is in my care."
        short = situation == "ten years of marriage" and not proved
        shows = (
            f"{person.name} and {worker.name} married on {long_date(married)}. The petition for divorce was filed on "
            f"{long_date(after(tenth, -200))}, and the divorce became final on "
            f"{long_date(after(tenth, -gap if short else gap))}. "
        )
        if situation == "a remarriage":
            again = after(born.replace(year=born.year + 60), gap if proved else -gap)
            says += " I married again when I was about 60, and am still married."
            shows += f"{person.name} married again on {long_date(again)}."
        else:
            says += " I have not married again."
            shows += f"No later marriage of {person.name} is recorded."
        title = "Certified abstract of marriage and divorce records"
    elif situation == "a student":
        born, title = birthday(draw, year - 19, draw.randint(10, 12)), "Certificate of enrollment"
        source = draw.office("{} Education District", "Student Records")
        says = "I am unmarried, and a full-time student. The worker signed an acknowledgment that I am their child, "
        says += "and your office has seen and accepted it."
        shows = (
            f"{person.name} has attended the district’s high school full time since September {year - 1}, and came "
            f"back full time after the summer break of {year} to finish the twelfth grade."
            if proved
            else f"{person.name} finished high school in June {year - 1}, and has attended the district’s community "
            f"college full time since September {year - 1}."
        )
    else:
        born, title = birthday(draw, year - draw.randint(9, 14)), "Order on a petition to establish parentage"
        says = "Filed by the child’s guardian, with whom the child lives. The child was born outside the worker’s "
        says += "marriage. The worker sent gifts, but signed nothing. We have gone to court."
        shows = f"The court has considered the genetic tests. It finds that {worker.name} " + (
            f"was a parent of {person.name}." if proved else f"was not a parent of {person.name}."
        )
    proof = pdf(
        source,
        title,
        {"Concerning": person.name},
        shows,
        signed(draw.person("Records officer", source), date(year, 9, 8)),
    )
    return _Claimant(person, born, filed), says, shows, proof


def _build(draw: Draw, situation: str, twin: bool) -> Assignment:
    true, year = _SITUATIONS[situation][1], draw.choice([2024, 2025, 2026])
    office = draw.office("{} Benefits Center", "Survivor Claims")
    chief, reader = draw.person("Claims supervisor", office), draw.person("Claims specialist", office)
    worker, born = draw.person("Worker"), birthday(draw, year - draw.randint(58, 60))
    earnings = draw_earnings(draw, worker, born, year - 1, draw.randint(38_000, 84_000))
    found = date(year - 1, 1, draw.randint(2, 4))
    died = date(year - 2, 12, draw.randint(29, 31)) if "amended date of death" in true else found
    today = draw.working_day(date(year, 9, 15), date(year, 9, 25))
    filed, wedding = draw.working_day(date(year, 3, 3), date(year, 3, 20)), date(year, 8, draw.randint(4, 22))
    household = _household(draw, worker, died, year, true, wedding)
    late, says, shows, proof = _late_claim(draw, situation, twin, worker, filed)

    average = earnings.average(earnings.corrected("missing wages" in true), died.year, disabled=False)
    maximum = rules.family_maximum(average.pia, rules.MAXIMUM_BENDS[died.year])
    months = [date(year, 3, 1), date(year, 8, 1)]
    pia, most = (earnings.raised(amount, died.year, months[0]) for amount in (average.pia, maximum))
    march, august = (_payments([*household, *[late] * twin], pia, most, month) for month in months)
    everyone = [*household, late]
    people: list[dict[str, Any]] = [
        {"name": name, "march": march.get(name, 0), "august": august.get(name, 0)}
        for name in (one.person.name for one in everyone)
    ]
    awarded = "award_within_maximum" if late.person.role == "Child" else "award_outside_maximum"
    decision = awarded if twin else "deny"

    old_pia = earnings.average(earnings.posted, found.year, disabled=False).pia
    old_maximum = rules.family_maximum(old_pia, rules.MAXIMUM_BENDS[found.year])
    old_amounts = (earnings.raised(amount, found.year, months[0]) for amount in (old_pia, old_maximum))
    in_pay = _payments(household, next(old_amounts), next(old_amounts), months[0])
    records = {
        "guides/survivors-desk-guide.pdf": pdf(
            office, "Desk guide: survivor benefits", _GUIDE, EARNINGS_GUIDE, _SHARES_GUIDE
        ),
        "claims/first-application.docx": word(
            office,
            "Application for survivor benefits",
            {"Worker": worker.name, "Worker born": born, "Died": found, "Filed": after(found, 16)},
            [["Name", "Relation", "Born"], *([one.person.name, one.person.role, one.born] for one in household)],
            f"We married on {long_date(birthday(draw, year - 23))}, and stayed married. The children are ours, and "
            "none has married. I care for those who are minors. The eldest has finished school and works.",
            signed(household[0].person, after(found, 16)),
        ),
        "claims/late-application.docx": word(
            office,
            "Application for survivor benefits",
            {"Worker": worker.name, "Claimant": late.person.name, "Claims as": late.person.role}
            | {"Claimant born": late.born, "Filed": filed},
            says,
        ),
        "mail/proof-for-late-claim.eml": email(
            draw.person("Development clerk", office),
            reader,
            after(today, -4),
            f"Proof for {late.person.name}",
            "The record that we sent for has come at last. I have not read it.",
            attachments={"certified-record.pdf": proof},
        ),
        "payments/rates-in-pay.xlsx": workbook(
            office,
            f"Monthly rates on the record of {worker.name}",
            {"In pay": [["Payee", "Monthly rate"], *([name, Decimal(amount)] for name, amount in in_pay.items())]},
            f"As set in January {year}. Nothing received since has been applied.",
        ),
        **_vital_records(draw, worker, found, died, reader, today),
        **_family_news(draw, household, wedding, true, office, reader),
        **earnings_records(draw, earnings, office, reader, today, both="missing wages" in true),
        **routine_records(draw, office, today, reader, chief),
    }
    opening = markdown(
        f"The medical examiner’s final record puts the death on {long_date(died)}, so the eligibility year is "
        f"{died.year}. {earnings.finding('missing wages' in true)}"
    )
    rest = markdown(
        f"The family maximum is {usd(maximum)}. After the increases from December {died.year} on, the PIA is "
        f"{usd(pia)} and the maximum {usd(most)}.",
        f"The late claimant was born on {long_date(late.born)}. {shows} Decision: {decision.replace('_', ' ')}.",
        *(f"- {one.person.name}: {_standing(one, year)}" for one in everyone[: None if twin else -1]),
        "Full rates within the maximum are cut in proportion where they pass it, then reduced for age, then rounded:",
        [["Person", "March", "August"], *(list(row.values()) for row in people)],
    )
    return Assignment(
        brief=email(
            chief,
            reader,
            today,
            f"Survivors of {worker.name}",
            f"{late.person.name} has a late claim on the record of {worker.name}, whose family we already pay. Please "
            "decide it. Other papers have come in too, so work the record again from the earnings up, and give me "
            f"everyone’s right payment for March {year} and for August {year}.",
            "The file is in records/. Follow our desk guide. Another unit will settle past payments from your figures.",
        ),
        records=records,
        answer={
            "eligibility_year": died.year,
            "aime": average.aime,
            "pia": average.pia,
            "family_maximum": maximum,
            "people": people,
            "decision": decision,
        },
        explanation="\n".join([opening, average.working, rest]),
        rules={*true, situation},
    )


def _standing(one: _Claimant, year: int) -> str:
    if one.person.role == "Child":
        if one.stops > date(year, 8, 31):
            return "a child at 75%, in both months."
        return f"a child who is not entitled from {one.stops:%B %Y}, having married or reached 18 out of school."
    if year - one.born.year < 60:
        return "cares for a child under 16, at 75%."
    return f"100%, reduced for {one.months_early} months before 67, counted from {one.starts:%B %Y}."


def _vital_records(
    draw: Draw, worker: Person, found: date, died: date, reader: Person, today: date
) -> dict[str, bytes]:
    county, home = draw.office("{} County Vital Records"), draw.office("{} Funeral Home")
    examiner, director = draw.person("Medical examiner", county), draw.person("Funeral director", home)
    amendment = pdf(
        county,
        "Amendment to a certificate of death",
        {"Name": worker.name, "Cause": "Heart disease", "Manner": "Natural", "Date of death, as now found": died},
        "The inquiry is closed. These entries replace those on the original certificate.",
        signed(examiner, after(today, -60)),
    )
    return {
        "proofs/death-certificate.pdf": pdf(
            county,
            "Certificate of death",
            {"Name": worker.name, "Date of death": found, "Place": "A fishing cabin", "Cause": "Pending inquiry"},
            signed(examiner, after(found, 3)),
        ),
        "proofs/funeral-statement.pdf": pdf(
            home,
            "Statement of services",
            {"For": worker.name, "Service held": after(found, 9), "Paid in full": draw.dollars(5200, 9400, 5)},
            signed(director, after(found, 12)),
        ),
        "mail/vital-records.eml": email(
            examiner,
            reader,
            after(today, -60),
            f"Certificate of {worker.name}",
            "We send every amendment to the offices that hold the original. Please file the attached.",
            attachments={"amendment.pdf": amendment},
        ),
    }


def _family_news(
    draw: Draw, household: list[_Claimant], wedding: date, true: set[str], office: Office, reader: Person
) -> dict[str, bytes]:
    spouse, eldest, leaver, younger = (one.person for one in household[:4])
    married, year = younger if "a child marries" in true else eldest, wedding.year
    return {
        "claims/report-of-contact.docx": word(
            office,
            "Report of contact",
            {"With": spouse.name, "By telephone on": date(year, 9, 2)},
            f"{leaver.first} finished high school on April 24, {year}, and starts college this month. {younger.first} "
            f"is still at high school. {spouse.first} has not married again, and asks whether the late claim will cut "
            "the family’s payments. I said that we would write.",
            signed(reader, date(year, 9, 2)),
        ),
        "mail/family-news.eml": email(
            spouse,
            reader,
            date(year, 9, 5),
            "Something that I forgot",
            f"I forgot to say on the telephone that {married.first} got married on {long_date(wedding)}, in "
            f"{draw.place()}, and keeps our family name. Nothing else has changed.",
        ),
    }


FAMILY = Family(
    title="Decide a late claim, and reset a family’s survivor benefits",
    function="Social Security and SNAP",
    situations=list(_SITUATIONS),
    build=_build,
    fields={
        "eligibility_year": fields.integer("The eligibility year."),
        "aime": fields.money("The average indexed monthly earnings."),
        "pia": fields.money("The monthly primary insurance amount, before any cost-of-living increase."),
        "family_maximum": fields.money("The monthly family maximum, before any cost-of-living increase."),
        "people": fields.rows(
            "One row for each claimant in either application, even if nothing is due.",
            name=fields.text("The full name, as in the application."),
            march=fields.money("The payment due for March."),
            august=fields.money("The payment due for August."),
        ),
        "decision": fields.choice(
            "The decision on the late claim, and whether it counts toward the family maximum.",
            ["award_within_maximum", "award_outside_maximum", "deny"],
        ),
    },
)
