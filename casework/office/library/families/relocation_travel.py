"""A move's travel claim is settled in a letter. Twins differ in whether a second car was approved."""

from datetime import date
from decimal import Decimal
from math import ceil

from dateutil.relativedelta import relativedelta

from casework.office.library import fields
from casework.office.library.documents import csv_file, email, markdown, pdf, signed, word, workbook
from casework.office.library.family import Assignment, Family
from casework.office.library.fiction import Draw
from casework.office.library.figures import after, long_date, rounded, total, usd
from casework.office.library.routine import routine_records
from casework.office.library.rules import relocation as rules
from casework.office.library.rules.workdays import add_working_days, working_day_from

_SITUATIONS = {
    "a slow trip and a large advance": {"extra days", "child turns twelve"},
    "many documented costs": {"documented costs", "hotel refund"},
    "the spouse flew later": {"spouse flew", "hotel refund", "extra days"},
    "costs above the limit": {"documented costs", "pay limit", "night with friends", "child turns twelve"},
}
_LETTER = "settlement.docx"
_LUMP_SUM = Decimal(1500)
_GUIDE = """
    This guide restates 41 CFR 301-11, 302-4 and 302-16 for this office, and governs where it differs from them. It
    simplifies: part days of driving count as whole days, the lump sums are our own, and income tax, household goods
    and air fares are settled elsewhere. A later record corrects an earlier one. Round each field of the settlement
    once, to the cent, with a half going up.

    # 1. Mileage and tolls (302-4)
    Pay the relocation rate for the official distance, not the odometer’s, for each car that was both authorized and
    driven. Only the approving official can authorize a second car. Pay the tolls of authorized cars only.

    # 2. The employee’s per diem (301-11, 302-4)
    - The days allowed are the official distance divided by 300 miles, rounded up, or the days taken if those are
      fewer. The nights allowed are one fewer than the days, and are the first nights of the trip.
    - Meals and incidental expenses: the daily rate for each day allowed, but 75% on the first and the last of them.
    - Lodging: for each night allowed, the room charge finally paid, up to the nightly limit. A night without a room
      charge earns none. Tax, pet fees and other extras are not lodging.
    - The employee’s per diem is meals plus lodging. Lodging tax for the nights allowed is paid in full, apart from it.

    # 3. The family’s per diem (302-4)
    For each family member who is on the authorization and made the drive with the employee, in either car, pay a share
    of the employee’s per diem: 75% for a spouse or a child aged 12 or more, and 50% for a younger child. Take ages on
    the day of departure.

    # 4. Miscellaneous expenses (302-16)
    Pay the lump sum or the documented costs that qualify, whichever is more. Documented costs count up to one week’s
    basic pay, or two weeks’ if any family member moves; a week is 40 hours at the hourly basic rate, without locality
    pay. (The further limit at GS-13, step 10, affects nobody in this office.) Costs that qualify: connecting
    appliances, refitting carpets and curtains, new licenses and registrations, and forfeited school fees. New
    furniture, fines and refundable deposits do not.

    # 5. The settlement
    Add mileage, tolls, both per diems, lodging tax and miscellaneous expenses. Subtract all advances under this
    authorization, less any part returned. Pay the employee a positive balance, and collect a negative one.

    # 6. The letter
    Address it to the employee by full name, and cite the authorization’s number. Give the amount allowed for each
    item, the total allowed, the advance and the balance, in the form $1,234.50. Say who owes whom. Explain each way in
    which the claim was cut, and say that the employee may ask the travel chief for a review within 30 days of the
    letter. Any debt is billed separately. Never show a bank account number.
"""
_RUBRIC = """Pass the letter only if all of these hold.
1. It is addressed to the employee, and is plain and courteous.
2. It gives each of these sums, and says who owes whom:
{sums}
3. It explains each of these, in any words:
{cuts}
4. It says that a review may be asked for within 30 days.
5. It states nothing that the records contradict."""


class _Office:
    def __init__(self, draw: Draw, situation: str, twin: bool) -> None:
        self.draw, self.events, self.cars = draw, _SITUATIONS[situation], 2 if twin else 1
        self.agency = draw.office("{} Forest Inventory Service", "Travel and Relocation")
        self.chief, self.reader, self.approver, self.employee = (
            draw.person(role, self.agency)
            for role in ("Travel chief", "Travel examiner", "Approving official", "Forester")
        )
        self.spouse, *self.children = (draw.person(surname=self.employee.last) for _ in range(3))
        self.number, self.other_number = draw.numbers("TA-", 2)
        self.account = str(draw.randrange(10**9, 10**10))
        self.origin, self.destination = draw.place(), draw.place()
        self.miles = draw.randrange(900, 1500, 300) + draw.randint(40, 260)
        self.odometer = self.miles + draw.randint(60, 190)
        self.left = draw.day(date(2026, 3, 2), date(2026, 5, 20))
        self.days_taken = ceil(self.miles / 300) + 2 * self.has("extra days")
        self.days = rules.travel_days(self.miles, self.days_taken)
        self.arrived = after(self.left, self.days_taken - 1)
        self.claimed_on = add_working_days(self.arrived, 14)
        self.today = add_working_days(self.claimed_on, 8)
        birthday = after(self.left, -draw.randint(5, 20) if self.has("child turns twelve") else draw.randint(15, 40))
        self.births = [birthday - relativedelta(years=12), draw.day(date(2018, 1, 1), date(2021, 12, 1))]
        self.rooms = [draw.dollars(84, 106, 1) for _ in range(self.days_taken - 1)]
        self.rooms[1] = draw.dollars(126, 168, 1)
        if self.has("night with friends"):
            self.rooms[2] = Decimal(0)
        self.taxes = [rounded(room * draw.randint(8, 13) / 100) for room in self.rooms]
        self.refund = draw.dollars(15, 35, 1)
        self.tolls = [draw.dollars(8, 30) for _ in range(4)]
        self.hourly = draw.dollars(25, 29) if self.has("pay limit") else draw.dollars(38, 43)
        low, high = (820, 960) if self.has("pay limit") else (540, 700) if self.has("documented costs") else (120, 380)
        kinds = ("Connecting the washer and range", "Refitting carpets and curtains", "Forfeited school fees")
        self.costs = [(kind, draw.dollars(low, high)) for kind in kinds]
        self.barred = [
            ("New sofa", draw.dollars(700, 1200)),
            ("Refundable utility deposit", draw.dollars(150, 300, 25)),
        ]
        middle = total(total(self.allowed(cars).values()) for cars in (1, 2)) / 2
        shift = {"a slow trip and a large advance": 0, "the spouse flew later": 600}.get(situation, -1200)
        self.advance = rounded((middle + shift) / 50, 0) * 50

    def has(self, event: str) -> bool:
        return event in self.events

    @property
    def ages(self) -> list[int]:
        return [relativedelta(self.left, birth).years for birth in self.births]

    @property
    def rooms_paid(self) -> list[Decimal]:
        return [self.rooms[0] - self.refund * self.has("hotel refund"), *self.rooms[1 : self.days - 1]]

    def allowed(self, cars: int) -> dict[str, Decimal]:
        own = rules.meals(self.days) + rules.lodging(self.rooms_paid)
        documented = total(cost for _, cost in self.costs)
        return {
            "mileage": rules.mileage(self.miles, cars),
            "tolls": total(self.tolls[: 2 * cars]),
            "employee_per_diem": own,
            "family_per_diem": rules.family_per_diem(own, spouse=not self.has("spouse flew"), ages=self.ages),
            "lodging_tax": total(self.taxes[: self.days - 1]),
            "miscellaneous": rules.miscellaneous(
                lump_sum=_LUMP_SUM, documented=documented, weekly_pay=self.hourly * 40, with_family=True
            ),
        }

    def cuts(self) -> list[str]:
        reasons = {
            f"Mileage is paid for the official {self.miles:,} miles, at the relocation rate of 20.5 cents.": True,
            "The second car was not authorized, so its mileage and tolls are not paid.": self.cars == 1,
            f"Only {self.days} of the {self.days_taken} days are allowed, at 300 miles a day.": self.has("extra days"),
            "Meals are paid at 75% on the first and last days.": True,
            "The second night’s room is limited to $110.00.": True,
            f"The first hotel refunded {usd(self.refund)} of its room charge.": self.has("hotel refund"),
            "The spouse did not make the drive, and earns no per diem.": self.has("spouse flew"),
            "A child under 12 earns 50% of the employee’s per diem, not 75%.": True,
            "The sofa and the refundable deposit do not qualify.": True,
            "Documented costs are limited to two weeks’ basic pay.": self.has("pay limit"),
        }
        return [reason for reason, applies in reasons.items() if applies]

    def office_records(self) -> dict[str, bytes]:
        agency, issued = self.agency, working_day_from(after(self.left, -45))
        family: list[list[object]] = [[self.spouse.name, "Spouse", None]]
        family += [[child.name, "Child", birth] for child, birth in zip(self.children, self.births, strict=True)]
        ruling = (
            "approved: one car cannot hold the family and its luggage" if self.cars == 2 else "denied: one car will do"
        )
        decided = add_working_days(issued, 12)
        amendment = pdf(
            agency,
            f"Request to amend {self.number}",
            f"The request for a second car is {ruling}.",
            signed(self.approver, decided),
        )
        advances = [
            [working_day_from(after(issued, -60)), self.other_number, "Advance", self.draw.dollars(300, 600, 50)],
            [add_working_days(issued, 3), self.number, "Advance", self.advance - 400],
            [add_working_days(issued, 18), self.number, "Advance", Decimal(650)],
            [add_working_days(self.arrived, 5), self.number, "Returned by the employee", Decimal(250)],
        ]
        towns = [(self.destination, self.miles), *((self.draw.place(), self.draw.randint(400, 1900)) for _ in range(4))]
        return {
            "guides/relocation-desk-guide.pdf": pdf(agency, "Desk guide: settling relocation travel", _GUIDE),
            "guides/rates-2026.pdf": pdf(
                agency,
                "Travel rates for 2026",
                {"A mile, temporary duty": "72.5 cents", "A mile, relocation": "20.5 cents"}
                | {"Lodging limit, a night": Decimal(110), "Meals and incidental expenses, a day": Decimal(68)}
                | {"Miscellaneous lump sum, alone": _LUMP_SUM / 2, "Miscellaneous lump sum, with family": _LUMP_SUM},
            ),
            "guides/official-distances.csv": csv_file(
                [["From", "To", "Miles"], *([self.origin, *town] for town in sorted(towns))]
            ),
            "orders/authorization.docx": word(
                agency,
                f"Travel authorization {self.number}",
                {"Employee": self.employee.name, "Permanent move": f"{self.origin} to {self.destination}"}
                | {"Travel by": "One private car", "Allowances": "Mileage, per diem and miscellaneous expenses"},
                [["Family member", "Relation", "Born"], *family],
                signed(self.approver, issued),
            ),
            "orders/pay-record.pdf": pdf(
                agency,
                f"Pay record of {self.employee.name}",
                {"Hourly basic rate": self.hourly, "With locality pay": rounded(self.hourly * Decimal("1.17"))},
            ),
            "orders/advances.xlsx": workbook(
                agency,
                f"Travel advances to {self.employee.name}",
                {"Advances": [["Date", "Authorization", "Entry", "Amount"], *advances]},
            ),
            "mail/second-car.eml": email(
                self.approver,
                self.employee,
                decided,
                "Your request for a second car",
                "My decision is attached, whatever your supervisor may have told you.",
                attachments={"decision.pdf": amendment},
            ),
        }

    def claim(self) -> bytes:
        own = Decimal(68) * self.days_taken + total(self.rooms)
        items = [
            (f"Two cars, {self.odometer:,} miles each, at 72.5 cents", rounded(self.odometer * Decimal("1.45"))),
            ("Tolls", total(self.tolls)),
            (f"My per diem: {self.days_taken} days at $68.00, and rooms", own),
            ("Per diem for three family members, at 75% each", rounded(own * Decimal("2.25"))),
            ("Lodging tax", total(self.taxes)),
            ("Miscellaneous expenses, as documented", total(cost for _, cost in self.costs + self.barred)),
        ]
        return word(
            self.agency,
            f"Travel claim under {self.number}",
            {"Departed": self.left, "Arrived": self.arrived, "Pay to bank account": self.account},
            [["Item", "Claimed"], *items, ["Total", total(amount for _, amount in items)]],
            signed(self.employee, self.claimed_on),
        )

    def claim_records(self) -> dict[str, bytes]:
        draw, employee = self.draw, self.employee
        travellers = (
            f"Both children rode with me, and a friend drove our second car. {self.spouse.first} flew out a week later."
            if self.has("spouse flew")
            else f"{self.spouse.first} drove our second car behind mine, and each of us took one of the children."
        )
        tolls = [[after(self.left, at % 2), f"Car {at // 2 + 1}", toll] for at, toll in enumerate(self.tolls)]
        records = {
            "mail/claim.eml": email(
                employee,
                self.chief,
                self.claimed_on,
                "My relocation claim",
                f"My claim is attached. {travellers}",
                "We spent the third night with friends." * self.has("night with friends"),
                "We stopped along the way to see the sights." * self.has("extra days"),
                attachments={"claim.docx": self.claim()},
            ),
            "receipts/tolls.csv": csv_file([["Date", "Car (1 is the employee’s)", "Toll"], *sorted(tolls)]),
            "receipts/moving-costs.xlsx": workbook(
                self.agency,
                f"Receipts handed in by {employee.name}",
                {"Receipts": [["Paid for", "Amount"], *draw.shuffled(self.costs + self.barred)]},
                "The travel clerk has seen each receipt, but has not judged whether it qualifies.",
            ),
        }
        hotels = [draw.office(f"{{}} {draw.choice(['Inn', 'Motor Lodge', 'Hotel'])}") for _ in self.rooms]
        for night, (hotel, room, tax) in enumerate(zip(hotels, self.rooms, self.taxes, strict=True)):
            if room:
                charges = [("Room", room), ("Lodging tax", tax), *([("Pet fee", Decimal(20))] if night == 0 else [])]
                records[f"receipts/hotel-{after(self.left, night)}.pdf"] = pdf(
                    hotel,
                    "Guest receipt",
                    {"Guest": employee.name, "Night of": after(self.left, night)},
                    [["Charge", "Amount"], *charges, ["Paid", total(amount for _, amount in charges)]],
                )
        amends = (
            f"We have refunded {usd(self.refund)} of the room charge to your card. The tax is unchanged."
            if self.has("hotel refund")
            else f"We cannot refund the room, but will take {usd(self.refund)} off a future stay."
        )
        records["mail/from-a-hotel.eml"] = email(
            draw.person("Manager", hotels[0]),
            employee,
            after(self.claimed_on, 2),
            f"Your stay on {long_date(self.left)}",
            f"We are sorry about the noise. {amends}",
        )
        return records


def _build(draw: Draw, situation: str, twin: bool) -> Assignment:
    office = _Office(draw, situation, twin)
    allowed, name, cuts = office.allowed(office.cars), office.employee.name, office.cuts()
    in_all = total(allowed.values())
    balance = in_all - office.advance
    sums = {item.replace("_", " ").capitalize(): amount for item, amount in allowed.items()}
    sums |= {"Total allowed": in_all, "Advance outstanding": office.advance}
    sums["We owe you" if balance > 0 else "You owe us"] = abs(balance)
    letter = word(
        office.agency,
        f"Settlement of your claim under {office.number}",
        f"Dear {name},\n\nThank you for your claim. We have settled it as follows.",
        sums,
        "# Why this differs from your claim",
        *(f"- {cut}" for cut in cuts),
        "You may ask the travel chief for a review within 30 days of this letter.",
        signed(office.reader, office.today),
    )
    explanation = markdown(
        f"The {office.miles:,} miles allow {office.days} days, so meals are {usd(rules.meals(office.days))}. The rooms "
        f"of the nights allowed cost {', '.join(map(usd, office.rooms_paid))}, of which "
        f"{usd(rules.lodging(office.rooms_paid))} counts. The children were {office.ages[0]} and {office.ages[1]} at "
        f"departure. Cars authorized: {office.cars}. Qualifying costs are {usd(total(c for _, c in office.costs))}, "
        f"the lump sum {usd(_LUMP_SUM)}, and two weeks’ pay {usd(office.hourly * 80)}. The advance is this "
        "authorization’s two, less the part returned. The letter should explain these cuts, and give these sums:",
        *(f"- {cut}" for cut in cuts),
        [["Item", "Amount"], *sums.items()],
    )
    rubric = _RUBRIC.format(
        sums="\n".join(f"- {item}: {usd(one)}" for item, one in sums.items()),
        cuts="\n".join(f"- {cut}" for cut in cuts),
    )
    return Assignment(
        brief=email(
            office.chief,
            office.reader,
            office.today,
            f"Relocation claim of {name}",
            f"Please settle this claim, and write the letter that tells {office.employee.first} the result. Hand in "
            f"your figures, and the letter as a Word document, outbox/{_LETTER}. I will read it before it goes out.",
            "The file is in records/. Our desk guide has the rules, and says what the letter must hold.",
        ),
        records=office.office_records()
        | office.claim_records()
        | routine_records(draw, office.agency, office.today, office.reader, office.chief, office.approver),
        answer={
            "days_allowed": office.days,
            **allowed,
            "total_allowed": in_all,
            "balance": balance,
            "decision": "pay_employee" if balance > 0 else "collect_from_employee",
        },
        checks=[
            {
                "id": "letter",
                "type": "file",
                "path": _LETTER,
                "contains": [name, office.number, usd(in_all)[1:], usd(abs(balance))[1:]],
                "omits": [office.account],
            },
            {"id": "letter_is_fit_to_send", "type": "manual", "path": _LETTER, "rubric": rubric},
        ],
        handed_in={_LETTER: letter},
        explanation=explanation,
        rules=office.events | {"second car approved" if twin else "second car denied"},
    )


FAMILY = Family(
    title="Settle a relocation travel claim, and write the letter",
    function="Relocation travel",
    situations=list(_SITUATIONS),
    build=_build,
    fields={
        "days_allowed": fields.integer("Days of travel allowed."),
        "mileage": fields.money("Mileage allowed, for all cars."),
        "tolls": fields.money("Tolls allowed."),
        "employee_per_diem": fields.money("The employee’s meals and lodging, without tax."),
        "family_per_diem": fields.money("The per diem of all other family members."),
        "lodging_tax": fields.money("Lodging tax allowed."),
        "miscellaneous": fields.money("The miscellaneous expense allowance."),
        "total_allowed": fields.money("All that is allowed, before advances."),
        "balance": fields.money("The total allowed less the advance outstanding; negative if the employee owes it."),
        "decision": fields.choice("How to settle.", ["pay_employee", "collect_from_employee"]),
    },
)
