"""A contractor asks to be paid for September. Twins differ in whose relocation refund the cash log shows."""

from datetime import date
from decimal import Decimal
from typing import NamedTuple

from casework.office.library import fields
from casework.office.library.documents import csv_file, email, markdown, pdf, signed, word, workbook
from casework.office.library.family import Assignment, Family
from casework.office.library.fiction import Draw
from casework.office.library.figures import after, long_date, rounded, total, usd
from casework.office.library.routine import routine_records
from casework.office.library.rules import vouchers as rules
from casework.office.library.rules.workdays import add_working_days, working_day_from

_SITUATIONS = {
    "costs that must wait": {"supplier paid late", "pension funded late", "no fee withheld"},
    "an otherwise proper request": {"reserve nearly full"},
    "wrong hours and an old rate": {"hours corrected", "rate revised", "entertainment", "reserve nearly full"},
    "a delinquent contractor": {"delinquent", "next month’s cost", "partial refund", "no fee withheld"},
}
_GUIDE = """
    This guide restates FAR 52.216-7, 52.216-8, 31.201-5, 31.205-14 and 31.205-35 for this office, and governs where
    it differs from them. It simplifies: we credit only relocation costs that were in fact repaid, and leave the limits
    on relocation costs and the final indirect rates to the auditor. A later record corrects an earlier one. Round
    overhead, G&A, the fee earned and the fee withheld to the cent, with a half going up.

    # 1. The cost of the period
    - For each line of the request, find the allowable cost of work done or goods received in the month billed, paid
      or not. Work done in another month counts for nothing here, even if it was paid for in advance.
    - Labor is the hours really worked on this contract times each person’s hourly rate.
    - Entertainment, such as a party or a social outing, is never allowable (31.205-14). Technical meetings are.
    - A refund of a cost that was charged to this contract reduces that line, even if it came after the month’s end
      (31.201-5, 31.205-35). A refund of any other cost does not.

    # 2. What is payable now (52.216-7)
    A line’s cost of the period is payable now, with two exceptions. These stay costs of the period, but must wait:
    - A purchase that was still unpaid on the request’s date, if it is scheduled for payment more than 30 calendar days
      after that date, or if the contracting officer’s latest finding is that the contractor is delinquent.
    - A pension accrual, unless it was paid into the fund within 30 calendar days after the quarter’s end.

    # 3. Indirect costs
    Use the latest billing rates that the contracting officer has approved for the month billed. A proposal is not an
    approval. Overhead is its rate times labor alone. General and administrative expense (G&A) is its rate times the
    sum of all lines and overhead. Work these out twice: on the costs of the period, and on those payable now.

    # 4. Fee (52.216-8)
    The fee earned is the fixed fee times the month’s hours, divided by the contract’s total hours. Withhold 15% of
    it, but stop when the reserve, with what was withheld before, reaches the lesser of 15% of the fixed fee and
    $100,000. The amount to pay is the costs payable now, with their indirect costs, plus the fee not withheld.

    # 5. The decision
    If that is the amount requested, approve as billed. If it is less by no more than the examiner’s limit in the
    delegation memo, approve it reduced. If the cut is larger, refer it to the contracting officer.
"""


class _Line(NamedTuple):
    what: str
    billed: Decimal
    cost: Decimal
    payable: Decimal
    reason: str


class _Sums(NamedTuple):
    period: Decimal
    payable: Decimal
    earned: Decimal
    withheld: Decimal

    @property
    def to_pay(self) -> Decimal:
        return self.payable + self.earned - self.withheld


class _Office:
    def __init__(self, draw: Draw, situation: str, twin: bool) -> None:
        self.draw, self.events, self.refunded = draw, _SITUATIONS[situation], twin
        self.year = year = draw.choice([2024, 2025])
        self.agency = draw.office("{} Land Survey Agency", "Contract Finance Branch")
        self.firm, self.supplier = draw.office("{} Geomatics Inc.", "Finance"), draw.office("{} Instruments LLC")
        self.chief, self.reader, self.officer = (
            draw.person(role, self.agency) for role in ("Branch chief", "Voucher examiner", "Contracting officer")
        )
        self.controller, self.payroll = draw.person("Controller", self.firm), draw.person("Payroll lead", self.firm)
        self.contract, self.other_contract = draw.numbers("CT-", 2)
        self.agreements, self.movers = draw.numbers("RA-", 2), [draw.person(), draw.person()]
        self.purchase, self.paid_purchase = draw.numbers("AP-", 2)
        self.requested = draw.working_day(date(year, 10, 6), date(year, 10, 10))
        self.today = working_day_from(date(year, 11, 13))
        self.staff = [(draw.person().name, draw.randrange(96, 169, 4), draw.dollars(38, 92)) for _ in range(8)]
        self.moved_hours = draw.randrange(16, 49, 4)
        self.materials, self.equipment = draw.dollars(4000, 9000), draw.dollars(11_000, 26_000)
        self.pension, self.event_cost = draw.dollars(5000, 9000), draw.dollars(1800, 4200)
        self.relocation = draw.dollars(9000, 16_000, 250)
        self.refund = self.relocation - (draw.dollars(2000, 4000, 250) if self.has("partial refund") else 0)
        wait = draw.randint(44, 60) if self.has("supplier paid late") else draw.randint(20, 26)
        self.scheduled = working_day_from(after(self.requested, wait))
        self.funded = working_day_from(date(year, 11, 4) if self.has("pension funded late") else date(year, 10, 24))
        self.overhead, self.general = draw.randint(38, 56), draw.randint(9, 14)
        self.new_overhead = self.overhead - draw.randint(3, 7)
        self.total_hours = draw.randrange(24_000, 30_001, 500)
        self.first_fee = draw.dollars(330_000, 400_000, 2500)
        self.fee = self.first_fee + draw.dollars(20_000, 60_000, 2500)
        room = draw.dollars(300, 1100) if self.has("reserve nearly full") else draw.dollars(20_000, 30_000)
        self.reserve = rules.reserve_limit(self.fee) - room
        self.order = draw.shuffled(list(range(6)))
        cuts = [self.billed().to_pay - self.allowed(refunded).to_pay for refunded in (False, True)]
        near = total(cuts) / 2 if situation == "costs that must wait" else draw.dollars(20_000, 35_000)
        self.limit = rounded(near / 1000, 0) * 1000

    def has(self, event: str) -> bool:
        return event in self.events

    def lines(self, refunded: bool) -> list[_Line]:
        """Labor comes first."""
        zero, moved = Decimal(0), self.moved_hours * self.has("hours corrected")
        labor = total(hours * rate for _, hours, rate in self.staff)
        worked, relocation = labor - moved * self.staff[2][2], self.relocation - self.refund * refunded
        delinquent = self.has("delinquent")
        bought = rules.is_billable_unpaid(requested=self.requested, scheduled=self.scheduled, delinquent=delinquent)
        funded = rules.is_pension_billable(quarter_end=date(self.year, 9, 30), funded=self.funded)
        barred = self.has("entertainment") or self.has("next month’s cost")
        event = zero if barred else self.event_cost
        labor_note = f"{moved} hours belong to another contract" if moved else "the time report stands"
        unpaid = f"unpaid, scheduled for {self.scheduled}; the contractor is {'' if delinquent else 'not '}delinquent"
        refund = f"the refund of {usd(self.refund)} is for {'this' if refunded else 'another contract’s'} agreement"
        return [
            _Line("Direct labor", labor, worked, worked, labor_note),
            _Line(f"Field materials, {self.paid_purchase}", self.materials, self.materials, self.materials, "paid"),
            _Line(f"Receivers, {self.purchase}", self.equipment, self.equipment, self.equipment * bought, unpaid),
            _Line("Pension accrued", self.pension, self.pension, self.pension * funded, f"funded on {self.funded}"),
            _Line(f"Relocation, {self.movers[0].name}", self.relocation, relocation, relocation, refund),
            _Line("Hall and services", self.event_cost, event, event, self.event()),
        ]

    def event(self) -> str:
        kind = "Staff anniversary party with a band" if self.has("entertainment") else "Technical design review"
        month = 10 if self.has("next month’s cost") else 9
        return f"{kind}, held on {long_date(working_day_from(date(self.year, month, 22)))}"

    def numbered(self) -> list[tuple[int, _Line]]:
        lines = self.lines(self.refunded)
        return [(number, lines[at]) for number, at in enumerate(self.order, 1)]

    def hours(self, corrected: bool) -> int:
        return sum(hours for _, hours, _ in self.staff) - self.moved_hours * (corrected and self.has("hours corrected"))

    def rate(self) -> int:
        return self.new_overhead if self.has("rate revised") else self.overhead

    def loaded(self, amounts: list[Decimal], overhead: int) -> Decimal:
        direct = total(amounts)
        return direct + rules.indirect_costs(
            labor=amounts[0], direct=direct, overhead_percent=overhead, general_percent=self.general
        )

    def fees(self, hours: int) -> tuple[Decimal, Decimal]:
        earned = rounded(self.fee * hours / self.total_hours)
        return earned, rules.fee_withheld(earned=earned, fixed_fee=self.fee, reserve=self.reserve)

    def billed(self) -> _Sums:
        costs = self.loaded([line.billed for line in self.lines(False)], self.overhead)
        earned, withheld = self.fees(self.hours(corrected=False))
        return _Sums(costs, costs, earned, Decimal(0) if self.has("no fee withheld") else withheld)

    def allowed(self, refunded: bool) -> _Sums:
        lines = self.lines(refunded)
        period = self.loaded([line.cost for line in lines], self.rate())
        payable = self.loaded([line.payable for line in lines], self.rate())
        return _Sums(period, payable, *self.fees(self.hours(corrected=True)))

    def agency_records(self) -> dict[str, bytes]:
        agency, year, officer = self.agency, self.year, self.officer
        shares = [rounded(self.reserve * percent / 100) for percent in (31, 27, 24)]
        periods = [f"Through December {year - 1}", "January to March", "April to June", "July and August"]
        history = zip(periods, [*shares, self.reserve - total(shares)], strict=True)
        finding = "is delinquent in paying its suppliers" if self.has("delinquent") else "pays its suppliers on time"
        ruling = "I approve" if self.has("rate revised") else "I have not yet approved"
        return {
            "guides/voucher-desk-guide.pdf": pdf(agency, "Desk guide: cost-reimbursement vouchers", _GUIDE),
            "guides/delegation.docx": word(
                agency,
                "Delegation to voucher examiners",
                f"An examiner may cut a payment request by up to {usd(self.limit)} in all, counting sums that are "
                "only deferred or withheld. I decide on any larger cut.",
                signed(officer, working_day_from(date(year, 1, 8))),
            ),
            "contract/award.pdf": pdf(
                agency,
                f"Contract {self.contract}",
                {"Contractor": self.firm.name, "Work": "Boundary resurvey", "Type": "Cost plus fixed fee"}
                | {"Fixed fee": self.first_fee, "Total hours": f"{self.total_hours - 2000:,}"}
                | {"Overhead billing rate": f"{self.overhead}%", "G&A billing rate": f"{self.general}%"},
                "FAR 52.216-7 and 52.216-8 apply. The contractor bills monthly. The contract is fully funded.",
                signed(officer, working_day_from(date(year - 1, 3, 1))),
            ),
            "contract/modification-1.docx": word(
                agency,
                f"Modification 1 to contract {self.contract}",
                f"The northern district is added. The fixed fee rises by {usd(self.fee - self.first_fee)}, and the "
                "total hours by 2,000. Both apply from today. All other terms stand.",
                signed(officer, working_day_from(date(year, 2, 10))),
            ),
            "contract/fee-reserve.xlsx": workbook(
                agency,
                f"Fee withheld on {self.contract}",
                {"Reserve": [["Requests", "Withheld in that period"], *history]},
                "None of it has been released.",
            ),
            "mail/officer-review.eml": email(
                officer,
                self.chief,
                working_day_from(date(year, 11, 6)),
                f"Quarterly review of {self.firm.name}",
                f"The firm proposed an overhead rate of {self.new_overhead}% for work from September 1. {ruling} it. "
                "The G&A rate is unchanged.",
                f"Having read the auditor’s sample, I find that the firm {finding}.",
            ),
        }

    def request(self) -> bytes:
        billed = self.billed()
        direct = total(line.billed for _, line in self.numbered())
        return pdf(
            self.firm,
            f"Payment request for September {self.year}",
            {"Contract": self.contract, "Date of request": self.requested, "Hours": self.hours(corrected=False)},
            [
                ["Line", "Cost in September", "Billed"],
                *([number, line.what, line.billed] for number, line in self.numbered()),
            ],
            [
                ["Summary", "Amount"],
                ["Lines above", direct],
                [f"Overhead at {self.overhead}% and G&A at {self.general}%", billed.payable - direct],
                ["Fee earned", billed.earned],
                ["Fee withheld", -billed.withheld],
                ["Amount requested", billed.to_pay],
            ],
            signed(self.controller, self.requested),
        )

    def contractor_records(self) -> dict[str, bytes]:
        firm, year, (worker, _, _) = self.firm, self.year, self.staff[2]
        received = working_day_from(date(year, 9, 16))
        wrong, right = (self.contract, self.other_contract)
        if not self.has("hours corrected"):
            wrong, right = right, "our own marketing account"
        payables = [
            ["Item", "Contract", "Goods received", "Amount", "Paid", "Scheduled for"],
            [self.paid_purchase, self.contract, received, self.materials, add_working_days(received, 6), None],
            [self.purchase, self.contract, received, self.equipment, None, self.scheduled],
            ["AP-0412", self.other_contract, received, self.draw.dollars(3000, 8000), None, after(self.requested, 56)],
        ]
        return {
            "mail/payment-request.eml": email(
                self.controller,
                self.chief,
                self.requested,
                f"September request, {self.contract}",
                "Our request is attached. The supporting records will follow as each is ready.",
                attachments={"payment-request.pdf": self.request()},
            ),
            "contractor/time-report.csv": csv_file(
                [["Contract", "Month", "Employee", "Hours", "Hourly rate"]]
                + [[self.contract, f"{year}-09", *row] for row in self.staff]
            ),
            "mail/timesheet-audit.eml": email(
                self.payroll,
                self.reader,
                working_day_from(date(year, 10, 27)),
                "Result of our timesheet audit",
                f"We found one error in September: {self.moved_hours} hours that {worker} charged to {wrong} belong "
                f"to {right}. The reports and requests that we have sent do not reflect this.",
            ),
            "contractor/payables.xlsx": workbook(
                firm, "Payables", {"Payables": payables}, f"As of {long_date(self.requested)}."
            ),
            "contractor/supplier-invoice.pdf": pdf(
                self.supplier,
                "Invoice",
                {"Customer": firm.name, "Your reference": self.purchase, "Goods": "Satellite receivers"}
                | {"Delivered": received, "Amount": self.equipment},
            ),
            "contractor/hall-receipt.pdf": pdf(
                self.draw.office("{} Assembly Rooms"),
                "Receipt",
                {"Customer": firm.name, "For": self.event(), "Amount": self.event_cost}
                | {"Paid in full": working_day_from(date(year, 9, 10))},
            ),
            "contractor/pension-statement.pdf": pdf(
                self.draw.office("{} Pension Trust"),
                f"Contributions from {firm.name}",
                [
                    ["Quarter ended", "Paid into the fund", "Covers"],
                    [date(year, 6, 30), working_day_from(date(year, 7, 21)), "All accruals for April to June"],
                    [date(year, 9, 30), self.funded, "All accruals for July to September"],
                ],
                f"By the firm’s schedule, {usd(self.pension)} accrued in September for work on {self.contract}.",
            ),
        }

    def relocation_records(self) -> dict[str, bytes]:
        year, refund = self.year, f"Refund under {self.agreements[0 if self.refunded else 1]}"
        receipts = [
            ["Deposited", "Description", "Amount"],
            [working_day_from(date(year, 10, 2)), "Sale of used office furniture", self.draw.dollars(300, 900)],
            [
                working_day_from(date(year, 10, 15)),
                f"Payment on {self.other_contract}",
                self.draw.dollars(40_000, 90_000),
            ],
            [working_day_from(date(year, 10, 21)), refund, self.refund],
            [working_day_from(date(year, 10, 28)), "Bank interest", self.draw.dollars(40, 200)],
        ]
        records = {"contractor/cash-receipts.xlsx": workbook(self.firm, "Cash receipts", {"October": receipts})}
        contracts = (self.contract, self.other_contract)
        for number, mover, contract in sorted(zip(self.agreements, self.movers, contracts, strict=True)):
            records[f"contractor/agreement-{number}.docx"] = word(
                self.firm,
                f"Relocation agreement {number}",
                {"Employee": mover.name, "Charged to": contract, "Standard allowance": self.relocation}
                | {"Moved and paid": working_day_from(date(year, 9, 3))},
                "An employee who resigns within twelve months must repay the allowance to the firm.",
            )
        return records


def _build(draw: Draw, situation: str, twin: bool) -> Assignment:
    office = _Office(draw, situation, twin)
    sums, asked = office.allowed(twin), office.billed().to_pay
    cut = asked - sums.to_pay
    decision = "approve_as_billed" if not cut else "approve_reduced" if cut <= office.limit else "refer"
    explanation = markdown(
        [
            ["Line", "Billed", "Cost of the period", "Payable now", "Why"],
            *([f"{at}. {one.what}", *one[1:]] for at, one in office.numbered()),
        ],
        f"With overhead at {office.rate()}% and G&A at {office.general}%, the costs of the period are "
        f"{usd(sums.period)}, of which {usd(sums.payable)} is payable now.",
        f"As modified, the fee is {usd(office.fee)} for {office.total_hours:,} hours, so {office.hours(True):,} hours "
        f"earn {usd(sums.earned)}. The reserve holds {usd(office.reserve)} of at most "
        f"{usd(rules.reserve_limit(office.fee))}, so {usd(sums.withheld)} is withheld.",
        f"The amount to pay is {usd(sums.to_pay)}, against {usd(asked)} requested. The cut is {usd(cut)}, and the "
        f"examiner’s limit {usd(office.limit)}. Decision: {decision.replace('_', ' ')}.",
    )
    return Assignment(
        brief=email(
            office.chief,
            office.reader,
            office.today,
            f"September payment request from {office.firm.name}",
            f"Please examine the September request on contract {office.contract}. Accounting needs the month’s costs, "
            "and I need to know what we can pay now and what to do with the request.",
            "The file is in records/. Follow our desk guide. Several records reached us after the request did.",
        ),
        records=office.agency_records()
        | office.contractor_records()
        | office.relocation_records()
        | routine_records(draw, office.agency, office.today, office.reader, office.chief, office.officer),
        answer={
            "lines": [
                {"line": at, "cost_of_period": one.cost, "payable_now": one.payable} for at, one in office.numbered()
            ],
            "costs_of_period": sums.period,
            "costs_payable_now": sums.payable,
            "fee_earned": sums.earned,
            "fee_withheld": sums.withheld,
            "amount_to_pay": sums.to_pay,
            "decision": decision,
        },
        explanation=explanation,
        rules=office.events | ({"relocation repaid"} if twin else set()),
    )


FAMILY = Family(
    title="Examine a contractor’s payment request",
    function="Federal accounting",
    situations=list(_SITUATIONS),
    build=_build,
    fields={
        "lines": fields.rows(
            "One row for each numbered line of the request.",
            line=fields.integer("The line’s number."),
            cost_of_period=fields.money("Its allowable cost of the period, without indirect costs."),
            payable_now=fields.money("The part of that which is payable now."),
        ),
        "costs_of_period": fields.money("All costs of the period, with overhead and G&A but without fee."),
        "costs_payable_now": fields.money("All costs payable now, with overhead and G&A but without fee."),
        "fee_earned": fields.money("The month’s fee, before any is withheld."),
        "fee_withheld": fields.money("The fee withheld from this request."),
        "amount_to_pay": fields.money("The amount to pay, whoever must approve it."),
        "decision": fields.choice("What to do with the request.", ["approve_as_billed", "approve_reduced", "refer"]),
    },
)
