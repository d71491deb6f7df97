"""A week's requests for funds are certified in turn. Twins differ in counsel's opinion on a change's scope."""

from datetime import date
from decimal import Decimal
from typing import Any, NamedTuple

from casework.office.library import fields
from casework.office.library.documents import csv_file, email, markdown, pdf, signed, word, workbook
from casework.office.library.family import Assignment, Family
from casework.office.library.fiction import Draw
from casework.office.library.figures import after, long_date, total, usd
from casework.office.library.routine import routine_records
from casework.office.library.rules import appropriations as rules
from casework.office.library.rules.workdays import add_working_days, working_day_from

# The requests, in the order of receipt.
_SITUATIONS = {
    "current funds run short": (
        "unrecorded award",
        "change",
        "old bill",
        "ceiling increase",
        "whole study",
        "supplies",
    ),
    "a signed change has no funds": ("supplies", "change", "year of services", "old bill", "whole study"),
    "the one percent is used up": ("old bill", "ceiling increase", "change", "long services", "supplies"),
    "a refusal leaves room": ("change", "long services", "unrecorded award", "whole study", "supplies"),
}
_GUIDE = """
    This guide restates 31 U.S.C. 1341, 1502(a), 1552 and 1553, and 41 U.S.C. 3902, for this office, and governs where
    it differs from them. It simplifies: there is one annual Operations account for each year, every request is for
    a proper purpose, and we leave out apportionment, lead times, and the fault of signing before funds are certified.
    Fiscal year (FY) N ends on September 30 of year N.

    # 1. Balances
    Start from the status of funds. Apply every signed allotment change and every completed deobligation that it does
    not yet show. Count nothing that is only proposed or expected. Money never moves between years.

    # 2. The year to charge, whatever the requester proposes
    - A new order is a need of the current year. An expired account (an earlier year’s) can only record, adjust and pay
      that year’s own obligations (1502, 1553).
    - An award that was signed but never recorded belongs to the year in which it was signed.
    - A change to a fixed-price contract belongs to the year of the award if counsel finds it within the contract’s
      scope. Otherwise it belongs to the current year.
    - A rise in a cost contract’s ceiling belongs to the year in which it is approved, which is the current one.
    - An account is cancelled at the end of the fifth fiscal year after its own (1552). A bill that it would have paid
      belongs to the current year. All such bills together may take at most 1% of the current appropriation (1553).

    # 3. The amount
    Use the latest price on file. Recurring (severable) services are charged whole to the year in which they begin,
    even if they end in the next, but may run for one year at most (3902). Work that gives one end product is not
    severable: it may run longer, and its whole price is charged at award, never in instalments.

    # 4. The outcome
    Take the requests in the order of the intake log. Use the first outcome that fits; none is certified in part.
    - Refuse for the period, if recurring services would run for more than a year.
    - Refuse for the 1% limit, if the bill would take the year’s total of such bills past it.
    - If the amount exceeds what is left in its year: record a deficiency if the Government has already signed the
      award or change, which takes the balance below zero. Otherwise refuse for lack of funds.
    - Certify. The amount then leaves the balance. A refused request takes nothing from it.

    # 5. The report
    Report a possible violation (1341) if any deficiency is recorded. Otherwise report that some requests were refused,
    or that all were certified.
"""


class _Request(NamedTuple):
    number: str
    kind: str
    subject: str
    text: str
    asked: Decimal
    amount: Decimal
    awarded: date
    proposed_year: int
    contract: str
    too_long: bool = False


class _Office:
    def __init__(self, draw: Draw, situation: str, twin: bool) -> None:
        self.draw, self.situation, self.in_scope = draw, situation, twin
        self.year = year = draw.choice([2025, 2026])
        self.today = draw.working_day(date(year, 3, 16), date(year, 4, 20))
        self.agency = draw.office("{} Lighthouse Service", "Budget Division")
        roles = ("Budget officer", "Funds control analyst", "Counsel", "Contracting officer", "Facilities manager")
        self.chief, self.reader, self.counsel, self.officer, self.manager = (
            draw.person(role, self.agency) for role in roles
        )
        self.change_is_signed = situation == "a signed change has no funds"
        kinds = _SITUATIONS[situation]
        numbers = zip(kinds, draw.numbers("RQ-", len(kinds)), draw.numbers("CT-", len(kinds)), strict=True)
        self.requests = [self._request(*one) for one in numbers]
        self.by_kind = {request.kind: request for request in self.requests}
        self.appropriation = draw.dollars(6_000_000, 9_000_000, 50_000)
        old_bill = self.by_kind["old bill"].amount if "old bill" in kinds else Decimal(20_000)
        spare = draw.dollars(1000, 6000)
        self.room = old_bill + (-spare if situation == "the one percent is used up" else spare)
        self.cut, self.freed = draw.dollars(60_000, 90_000, 500), draw.dollars(9000, 16_000)
        self.balances = self._balances()

    def _request(self, kind: str, number: str, contract: str) -> _Request:
        draw, year = self.draw, self.year
        price = draw.dollars(18_000, 42_000, 10) if kind == "old bill" else draw.dollars(44_000, 96_000, 10)
        age = {"unrecorded award": 1, "change": 2, "ceiling increase": 1, "old bill": 6}.get(kind, 0)
        awarded = draw.working_day(date(year - age, 9, 8), date(year - age, 9, 22)) if age else self.today
        start = date(year, 6, 1)
        end = date(year + 1, 11, 30) if kind in ("long services", "whole study") else date(year + 1, 5, 31)
        period = f"from {long_date(start)} to {long_date(end)}"
        state = "was signed last week" if self.change_is_signed else "is not yet signed"
        services = ("Grounds keeping", f"A new order for weekly mowing and clearing, {period}.")
        subject, text = {
            "unrecorded award": (
                "Guard services",
                f"Order {contract}, for twelve months of nightly patrols from its date, never reached the ledger.",
            ),
            "change": ("Pier repair", f"A change to {contract} adds work on the pilings. The change {state}."),
            "old bill": ("Lens restoration", f"The final bill on {contract} has only now come in, and is correct."),
            "ceiling increase": ("Corrosion research", f"The ceiling of {contract} must rise if work is to go on."),
            "whole study": (
                "Erosion study",
                f"A new award for one final report, with work {period}. We ask only for the first of three equal "
                "instalments of the price.",
            ),
            "supplies": ("Lamp assemblies", "A new order for lamps to be fitted this summer. Last year has a surplus."),
            "year of services": services,
            "long services": services,
        }[kind]
        amount = {"whole study": price * 3, "supplies": price + draw.dollars(2000, 7000, 10)}.get(kind, price)
        proposed = year - {"supplies": 1, "unrecorded award": 0}.get(kind, age)
        too_long = kind.endswith("services") and rules.exceeds_a_year(start, end)
        return _Request(number, kind, subject, text, price, amount, awarded, proposed, contract, too_long)

    def charges(self, in_scope: bool) -> list[rules.Charge]:
        return [
            rules.Charge(
                rules.year_to_charge(
                    "change within scope" if one.kind == "change" and in_scope else one.kind,
                    awarded=one.awarded,
                    today=self.today,
                ),
                one.amount,
                already_signed=one.kind == "unrecorded award" or (one.kind == "change" and self.change_is_signed),
                for_cancelled_account=rules.is_cancelled(rules.fiscal_year(one.awarded), self.today),
                too_long=one.too_long,
            )
            for one in self.requests
        ]

    def _balances(self) -> dict[int, Decimal]:
        """The true ones, set so that the situation comes about."""
        draw, year, change = self.draw, self.year, self.by_kind["change"].amount
        need = total(one.amount for one in self.charges(True) if one.year == year and not one.too_long)
        current = {
            "current funds run short": need,
            "a refusal leaves room": need,
        }.get(self.situation, need + change)
        if self.situation == "a refusal leaves room":
            current -= self.by_kind["supplies"].amount
        margin = draw.dollars(2000, 8000)
        return {
            year - 2: change + (-margin if self.change_is_signed else margin),
            year - 1: draw.dollars(210_000, 320_000),
            year: current + draw.dollars(3000, 15_000),
        }

    def ledgers(self) -> dict[str, bytes]:
        agency, year, draw = self.agency, self.year, self.draw
        closed = after(self.today, -14)
        shown = self.balances | {year: self.balances[year] + self.cut, year - 2: self.balances[year - 2] - self.freed}
        earlier_cut = draw.dollars(20_000, 40_000, 500)
        allotted = {one: draw.dollars(5_000_000, 5_900_000, 50_000) for one in shown}
        allotted[year] = self.appropriation - earlier_cut
        status = [[f"FY {one}", allotted[one], allotted[one] - left, left] for one, left in shown.items()]
        used, first = self.appropriation / 100 - self.room, draw.dollars(4000, 9000)
        bills = [
            [working_day_from(date(year - 1, 8, 12)), f"FY {year - 7}", f"FY {year - 1}", draw.dollars(9000, 20_000)],
            [working_day_from(date(year - 1, 11, 18)), f"FY {year - 6}", f"FY {year}", first],
            [working_day_from(date(year, 1, 22)), f"FY {year - 7}", f"FY {year}", used - first],
        ]
        records = {
            "ledgers/status-of-funds.xlsx": workbook(
                agency,
                "Status of funds, Operations",
                {
                    "Status": [["Account", "Allotted", "Obligated", "Available"], *status],
                    "Bills of cancelled accounts": [["Paid", "Cancelled account", "Charged to", "Amount"], *bills],
                },
                f"Shows everything through {long_date(closed)}, and nothing later. No pending request is included.",
            ),
            "allotments/appropriation.pdf": pdf(
                agency,
                f"Notice of appropriation, FY {year}",
                {"Account": "Operations", "Appropriated": self.appropriation, "Available until": date(year, 9, 30)},
            ),
        }
        changes = [(earlier_cut, date(year, 1, 12)), (self.cut, after(closed, 2))]
        for number, (amount, day) in enumerate(changes, 1):
            records[f"allotments/change-{number}.pdf"] = pdf(
                agency,
                f"Allotment change {number}",
                f"The FY {year} Operations allotment is reduced by {usd(amount)}, which is held for storm repairs. "
                "The appropriation itself is unchanged.",
                signed(self.chief, working_day_from(day)),
            )
        return records

    def papers(self) -> dict[str, bytes]:
        agency, first = self.agency, working_day_from(after(self.today, -9))
        log = [[at, first, one.number, one.subject] for at, one in enumerate(self.requests, 1)]
        records = {
            "guides/funds-control-desk-guide.pdf": pdf(agency, "Desk guide: certifying funds", _GUIDE),
            "requests/intake-log.csv": csv_file([["Order", "Received", "Request", "Subject"], *log]),
        }
        for one in self.requests:
            box: dict[str, Any] = {"Subject": one.subject, "Amount requested": one.asked}
            records[f"requests/{one.number}.docx"] = word(
                agency,
                f"Request for funds {one.number}",
                box | {"Proposed account": f"FY {one.proposed_year}"},
                one.text,
                signed(self.manager, first),
            )
            if one.awarded != self.today:
                kind = "Cost reimbursement" if one.kind == "ceiling increase" else "Firm fixed price"
                is_whole = one.kind == "unrecorded award"
                price = one.amount if is_whole else self.draw.dollars(300_000, 800_000, 500)
                records[f"contracts/{one.contract}.pdf"] = pdf(
                    agency,
                    f"Award {one.contract}",
                    {"Contractor": f"{self.draw.place()} Marine Works", "Work": one.subject, "Type": kind}
                    | {"Amount of the award": price, "Period": f"{12 if is_whole else 36} months from signing"},
                    signed(self.officer, one.awarded),
                )
        return records

    def mail(self) -> dict[str, bytes]:
        day, change, lamps = working_day_from(after(self.today, -4)), self.by_kind["change"], self.by_kind["supplies"]
        finding = (
            "The pilings are among the parts that the award named, and its changes clause provides for this work. "
            "The change is within the contract’s scope."
            if self.in_scope
            else "The pilings belong to a second pier, which the award did not name and no bidder could have foreseen. "
            "The change is outside the contract’s scope."
        )
        opinion = pdf(self.agency, f"Opinion on the change to {change.contract}", finding, signed(self.counsel, day))
        quote = pdf(
            self.draw.office("{} Lamp Works"), "Revised quotation", {"Goods": lamps.subject, "Price": lamps.amount}
        )
        return {
            "mail/counsel.eml": email(
                self.counsel,
                self.reader,
                day,
                f"Your question on {change.number}",
                "My opinion is attached. It replaces what I said on the telephone.",
                attachments={"opinion.pdf": opinion},
            ),
            "mail/lamps.eml": email(
                self.manager,
                self.reader,
                day,
                f"About {lamps.number}",
                "The supplier’s first quotation has lapsed. Please use the attached, and keep our place in the queue.",
                attachments={"quotation.pdf": quote},
            ),
            "mail/closeouts.eml": email(
                self.officer,
                self.reader,
                add_working_days(day, 1),
                "Closeouts",
                f"Today I signed the closeout of the dredging order, which deobligates {usd(self.freed)} of FY "
                f"{self.year - 2} funds. I also hope to free about {usd(self.draw.dollars(70_000, 120_000, 5000))} of "
                f"FY {self.year} funds from the fuel order, once the vendor agrees.",
            ),
        }


def _build(draw: Draw, situation: str, twin: bool) -> Assignment:
    office = _Office(draw, situation, twin)
    charges, year = office.charges(twin), office.year
    outcomes, left = rules.certify(charges, office.balances, office.room)
    worked = list(zip(office.requests, charges, outcomes, strict=True))
    decision = "all_certified" if set(outcomes) == {"certify"} else "some_refused"
    decision = "possible_violation" if "record_deficiency" in outcomes else decision
    explanation = markdown(
        f"Allotment change 2 takes {usd(office.cut)} from FY {year}, and the closeout returns {usd(office.freed)} to "
        f"FY {year - 2}. Change 1 is already shown, and the fuel money is only hoped for. Of the 1% limit, "
        f"{usd(office.room)} remains. Counsel finds the change {'within' if twin else 'outside'} the contract’s scope. "
        "The lamps cost their revised price, and a study is charged at three times its first instalment.",
        [
            ["Request", "Kind", "Year", "Amount", "Outcome"],
            *([one.number, one.kind, charge.year, charge.amount, outcome] for one, charge, outcome in worked),
        ],
        [["Year", "True balance before", "After"], *([one, office.balances[one], left[one]] for one in left)],
        f"Report: {decision.replace('_', ' ')}.",
    )
    return Assignment(
        brief=email(
            office.chief,
            office.reader,
            office.today,
            "This week’s requests for funds",
            "Please work through the requests in the intake log today. For each, I need the right year and amount, and "
            "its outcome. Then give me what is left in each account, and your report.",
            "The file is in records/. Follow our desk guide, and do not take the requesters’ word for the account.",
        ),
        records=office.ledgers()
        | office.papers()
        | office.mail()
        | routine_records(draw, office.agency, office.today, office.reader, office.chief, office.counsel),
        answer={
            "requests": [
                {"request": one.number, "fiscal_year": charge.year, "amount": charge.amount, "outcome": outcome}
                for one, charge, outcome in worked
            ],
            "balances": [{"fiscal_year": one, "available": amount} for one, amount in left.items()],
            "decision": decision,
        },
        explanation=explanation,
        rules={*_SITUATIONS[situation], "within scope" if twin else "outside scope"} - {"change"},
    )


FAMILY = Family(
    title="Certify a week’s requests for funds",
    function="Contracts and funds",
    situations=list(_SITUATIONS),
    build=_build,
    fields={
        "requests": fields.rows(
            "One row for each request in the intake log.",
            request=fields.text("The request’s number, as printed."),
            fiscal_year=fields.integer("The fiscal year to charge, in four digits, even if the request is refused."),
            amount=fields.money("The amount that it needs, even if it is refused."),
            outcome=fields.choice(
                "Its outcome.", ["certify", "refuse_period", "refuse_one_percent", "refuse_funds", "record_deficiency"]
            ),
        ),
        "balances": fields.rows(
            "One row for each account in the status of funds.",
            fiscal_year=fields.integer("The account’s fiscal year, in four digits."),
            available=fields.money("What is left after all the requests; negative for a deficiency."),
        ),
        "decision": fields.choice("Your report.", ["all_certified", "some_refused", "possible_violation"]),
    },
)
