"""A vendor claims interest on five invoices. Twins differ in the bank's trace of one payment."""

from dataclasses import dataclass
from datetime import date
from decimal import Decimal

from casework.office.library import fields
from casework.office.library.documents import csv_file, email, markdown, pdf, signed, word, workbook
from casework.office.library.family import Assignment, Family
from casework.office.library.fiction import Draw, Office, Person
from casework.office.library.figures import after, long_date, total, usd
from casework.office.library.routine import holiday_calendar, routine_records
from casework.office.library.rules import prompt_payment as rules
from casework.office.library.rules.workdays import add_working_days, is_working_day, working_day_from

# What happens to each invoice besides the one whose payment is traced.
_SITUATIONS = {
    "nothing else is owed": ("prompt return", "weekend", "under a dollar", "early invoice"),
    "a slow return and a credit": ("slow return", "credit", "weekend", "late acceptance"),
    "long delays": ("compounding", "late acceptance", "under a dollar", "prompt return"),
    "a careful claim": ("interest paid", "early invoice", "credit", "weekend"),
}
_GOODS = ["Survey stakes", "Pump seals", "Field radios", "Safety harnesses", "Gauge housings", "Sample bottles"]
_GUIDE = """
    This guide restates 5 CFR 1315.4, 1315.10 and 1315.17 for this office, and governs where it differs from them.
    It simplifies: it leaves out discounts, additional penalties, and the faster terms for food and small businesses.
    Days are calendar days.

    # 1. Which record counts
    The mailroom log shows when an invoice was received; the date printed on it does not count. Receiving reports show
    delivery and acceptance. The payment register shows the day of payment, unless a bank trace gives another
    settlement date, which then replaces it. A vendor’s own dates and sums are only claims.

    # 2. The due date (1315.4)
    - The period starts on the later of two days: receipt of a proper invoice, and acceptance. Acceptance is the actual
      day, or the seventh day after delivery if that is earlier. The due date is 30 days after the start.
    - An invoice that we returned as defective is not proper: use the receipt of the corrected one. We have 7 days
      from receipt to return it. Each further day that we took makes the due date one day earlier.
    - A due date on a weekend or holiday stays the due date, but payment by the next working day is on time.
      If payment is later than that, count from the due date itself.

    # 3. Interest (1315.10, 1315.17)
    - Days late run from the day after the due date through the day of payment. A payment on time has none.
    - The principal is the invoice’s amount, less any credit memo against it.
    - Use the rate in force on the day after the due date for the whole delay.
    - With P the principal, r the yearly rate, n the number of whole 30-day periods and d the days left over, interest
      is P x (1 + r/12)^n x (1 + r x d/360) - P. At most 360 days earn interest.
    - Round once for each invoice, to the cent, with a half going up. If that is less than $1.00, none is owed.
    - Subtract interest that we have already paid on the invoice. What remains is owed now, and earns no interest.

    # 4. The decision
    Deny the claim if nothing is owed now. Pay in part if less is owed than is claimed in all. Otherwise pay in full.
"""


@dataclass
class _Invoice:
    number: str
    story: str
    goods: str
    amount: Decimal
    delivered: date
    accepted: date
    first_received: date
    received: date
    returned: date | None
    credit: Decimal
    paid: date = date.min
    registered: date = date.min
    interest_paid: Decimal = Decimal(0)

    @property
    def due(self) -> date:
        kept = (self.returned - self.first_received).days if self.returned else 0
        return rules.due_date(
            received=self.received, delivered=self.delivered, accepted=self.accepted, days_to_return=kept
        )

    @property
    def dated(self) -> date:
        return after(self.first_received, -4)

    @property
    def days_late(self) -> int:
        return rules.days_late(self.due, self.paid)


def _invoice(draw: Draw, number: str, story: str, goods: str, year: int) -> _Invoice:
    delivered = draw.working_day(date(year, 4, 20), date(year, 6, 25))
    accepted = add_working_days(delivered, draw.randint(10, 14) if story == "late acceptance" else draw.randint(2, 3))
    first = add_working_days(delivered, 1 if story == "late acceptance" else draw.randint(4, 8))
    if story == "early invoice":
        first = working_day_from(after(delivered, -draw.randint(12, 16)))
    while story == "weekend" and is_working_day(after(first, 30)):
        first = add_working_days(first, 1)
    kept = {"slow return": draw.randint(8, 11), "prompt return": 2}.get(story)
    returned = add_working_days(first, kept) if kept else None
    received = add_working_days(returned, draw.randint(5, 8)) if returned else first
    amount = draw.dollars(210, 480) if story == "under a dollar" else draw.dollars(14_000, 88_000)
    credit = draw.dollars(1500, 4800, 25) if story == "credit" else Decimal(0)
    invoice = _Invoice(number, story, goods, amount, delivered, accepted, first, received, returned, credit)
    on_time = {"weekend": (0, 0), "prompt return": (-6, -4), "early invoice": (-6, -4), "traced": (-6, -4)}
    delays = on_time | {"under a dollar": (4, 7), "compounding": (64, 100)}
    invoice.paid = working_day_from(after(invoice.due, draw.randint(*delays.get(story, (12, 44)))))
    invoice.registered = invoice.paid
    if story == "interest paid":
        invoice.interest_paid = draw.dollars(4, 14)
    return invoice


class _Office:
    def __init__(self, draw: Draw, situation: str, twin: bool) -> None:
        self.year = draw.choice([2024, 2025])
        self.agency = draw.office("{} Waterways Administration", "Office of Finance")
        self.vendor, self.bank = (
            draw.office("{} Field Supply Co.", "Accounts Receivable"),
            draw.office("{} Disbursing Center"),
        )
        self.chief, self.reader = (
            draw.person("Chief of payments", self.agency),
            draw.person("Accounts payable examiner", self.agency),
        )
        self.clerk, self.storekeeper = (
            draw.person("Voucher clerk", self.agency),
            draw.person("Receiving officer", self.agency),
        )
        self.biller, self.tracer = draw.person("Credit manager", self.vendor), draw.person("Trace analyst", self.bank)
        self.order, self.other_order = draw.numbers("PO-", 2)
        *numbers, unclaimed = draw.numbers("INV-", 6)
        stories = zip(numbers, [*_SITUATIONS[situation], "traced"], draw.shuffled(_GOODS), strict=False)
        self.invoices = sorted((_invoice(draw, *story, self.year) for story in stories), key=lambda one: one.number)
        self.other = _invoice(draw, unclaimed, "unclaimed", "Office chairs", self.year)
        self.traced = next(one for one in self.invoices if one.story == "traced")
        self.resent = working_day_from(after(self.traced.due, draw.randint(16, 40)))
        if twin:
            self.traced.paid = self.resent
        self.today = add_working_days(max(self.resent, *(one.registered for one in [*self.invoices, self.other])), 20)
        self.claimed_on = add_working_days(after(self.today, -18), 1)
        self.percents = [Decimal(eighths) / 8 for eighths in draw.sample(range(33, 45), 3)]
        self.starts = [date(self.year - 1, 7, 1), date(self.year, 1, 1), date(self.year, 7, 1)]
        self.orders = dict.fromkeys(numbers, self.order) | {unclaimed: self.other_order}
        self.owed = {one.number: rules.payable(self.accrued(one)) - one.interest_paid for one in self.invoices}
        self.posted = {one.number: self.resent if one is self.traced else after(one.paid, 2) for one in self.invoices}
        self.claims = {
            one.number: rules.interest(one.amount, Decimal(9), (self.posted[one.number] - after(one.dated, 30)).days)
            for one in self.invoices
        }
        self.method = (
            "We count 30 days from each invoice’s date, and charge our standard 9% a year until we post the payment."
        )
        if situation == "a careful claim":
            self.method = (
                "We have worked out the interest under the Prompt Payment rules, from the dates in our own books."
            )
            self.claims = self.owed | {
                self.traced.number: rules.interest(
                    self.traced.amount, self.percent(self.traced), (self.resent - self.traced.due).days
                )
            }
        self.due_now, self.claimed = total(self.owed.values()), total(self.claims.values())

    def percent(self, invoice: _Invoice) -> Decimal:
        return self.percents[1] if after(invoice.due, 1) < self.starts[2] else self.percents[2]

    def accrued(self, invoice: _Invoice) -> Decimal:
        return rules.interest(invoice.amount - invoice.credit, self.percent(invoice), invoice.days_late)

    def mail(self) -> dict[str, bytes]:
        claim = pdf(
            self.vendor,
            "Claim for late-payment interest",
            {"To": self.agency.name, "Order": self.order, "Date": self.claimed_on},
            self.method,
            [
                ["Invoice", "Dated", "Amount", "Posted by us", "Interest"],
                *(
                    [one.number, one.dated, one.amount, self.posted[one.number], self.claims[one.number]]
                    for one in self.invoices
                ),
                ["Total", "", "", "", self.claimed],
            ],
            signed(self.biller, self.claimed_on),
        )
        finding = (
            "The first transfer was rejected because our file held a mistyped account number. The vendor was not at "
            f"fault. It was sent again, and settled on {long_date(self.resent)}."
            if self.traced.paid == self.resent
            else f"The transfer settled in the vendor’s account on {long_date(self.traced.registered)}. The "
            f"vendor’s bank confirms that the vendor left it unapplied until {long_date(self.resent)}."
        )
        trace = pdf(
            self.bank,
            "Payment trace",
            {"Payee": self.vendor.name, "Invoice": self.traced.number, "Amount": self.traced.amount},
            finding,
            signed(self.tracer, after(self.today, -1)),
        )
        return {
            "mail/vendor-claim.eml": email(
                self.biller,
                self.chief,
                self.claimed_on,
                f"Interest on order {self.order}",
                "Our auditors went through this order’s invoices, and found late payments. Please remit the interest "
                "in the attached claim.",
                attachments={"interest-claim.pdf": claim},
            ),
            "mail/payment-trace.eml": email(
                self.tracer,
                self.clerk,
                after(self.today, -1),
                "Your trace request",
                "You asked why the vendor’s date differs so much from your register’s. Our finding is attached.",
                attachments={"payment-trace.pdf": trace},
            ),
        }

    def records(self) -> dict[str, bytes]:
        everything = [*self.invoices, self.other]
        records = {
            "guides/prompt-payment-desk-guide.pdf": pdf(self.agency, "Desk guide: late-payment interest", _GUIDE),
            "guides/interest-rates.pdf": pdf(
                self.agency,
                "Interest rates for late payments",
                "These rates are invented for this office, and are not the Treasury’s. Each holds for six months.",
                [
                    ["In force from", "Yearly rate"],
                    *([day, f"{rate}%"] for day, rate in zip(self.starts, self.percents, strict=True)),
                ],
            ),
            "office/calendar.pdf": holiday_calendar(self.agency, self.year),
            f"orders/{self.order}.docx": word(
                self.agency,
                f"Purchase order {self.order}",
                {"Vendor": self.vendor.name, "Issued": date(self.year, 3, 3), "Type": "Firm fixed price, supplies"},
                "Payment is due under the Prompt Payment clause, FAR 52.232-25. The vendor’s printed terms do not "
                "apply. An invoice must show this order’s number and the vendor’s taxpayer number.",
                [["Item", "Price"], *([one.goods, one.amount] for one in self.invoices)],
            ),
            **_logs(self.agency, self.vendor, everything, self.orders, self.storekeeper),
        }
        for one in everything:
            records |= _papers(one, self.orders[one.number], self.agency, self.vendor, self.clerk, self.biller)
        return records


def _build(draw: Draw, situation: str, twin: bool) -> Assignment:
    office = _Office(draw, situation, twin)
    decision = "deny" if not office.due_now else "pay_in_part" if office.due_now < office.claimed else "pay_in_full"
    explanation = markdown(
        f"The claim covers five invoices; {office.other.number} is on another order. The trace of "
        f"{office.traced.number} {'replaces' if twin else 'confirms'} the register’s date: it was paid on "
        f"{long_date(office.traced.paid)}.",
        *(
            f"- {one.number}: {_working(one, office.percent(one), office.accrued(one))} "
            f"Owed: {usd(office.owed[one.number])}."
            for one in office.invoices
        ),
        f"In all, {usd(office.due_now)} is owed against {usd(office.claimed)} claimed. "
        f"Decision: {decision.replace('_', ' ')}.",
    )
    return Assignment(
        brief=email(
            office.chief,
            office.reader,
            office.today,
            f"Interest claim from {office.vendor.name}",
            f"{office.vendor.name} says that we paid it late, and has sent a claim for interest. Please work out "
            "what we really owe on each invoice in the claim, and tell me how to answer.",
            "The file is in records/. Follow our desk guide, and read the mail as well as the registers.",
        ),
        records=office.records()
        | office.mail()
        | routine_records(
            draw, office.agency, office.today, office.reader, office.chief, office.clerk, office.storekeeper
        ),
        answer={
            "invoices": [
                {
                    "invoice": one.number,
                    "due_date": one.due,
                    "days_late": one.days_late,
                    "principal": one.amount - one.credit,
                    "interest_owed": office.owed[one.number],
                }
                for one in office.invoices
            ],
            "total_owed": office.due_now,
            "decision": decision,
        },
        explanation=explanation,
        rules={*_SITUATIONS[situation], *(["payment sent again"] if twin else [])},
    )


def _logs(
    agency: Office, vendor: Office, invoices: list[_Invoice], orders: dict[str, str], storekeeper: Person
) -> dict[str, bytes]:
    received = [(one.first_received, vendor.name, f"Invoice {one.number}") for one in invoices]
    received += [(one.received, vendor.name, f"Corrected invoice {one.number}") for one in invoices if one.returned]
    payments = [(one.registered, one.number, "Principal", one.amount - one.credit) for one in invoices]
    payments += [(one.registered, one.number, "Interest", one.interest_paid) for one in invoices if one.interest_paid]
    deliveries = [[orders[one.number], one.goods, one.delivered, one.accepted] for one in invoices]
    return {
        "registers/mailroom-log.csv": csv_file([["Received", "From", "Item"], *sorted(received)]),
        "registers/payments.xlsx": workbook(
            agency,
            f"Payments to {vendor.name}",
            {"Payments": [["Paid", "Invoice", "Kind", "Amount"], *sorted(payments)]},
        ),
        "registers/receiving-reports.pdf": pdf(
            agency,
            "Receiving reports",
            [["Order", "Goods", "Delivered", "Accepted"], *deliveries],
            signed(storekeeper, max(one.accepted for one in invoices)),
        ),
    }


def _papers(
    invoice: _Invoice, order: str, agency: Office, vendor: Office, clerk: Person, biller: Person
) -> dict[str, bytes]:
    """The invoice, and any mail about it."""
    number = invoice.number
    heading: dict[str, object] = {"Bill to": agency.name, "Date": invoice.dated, "Terms": "Net 30 from invoice date"}
    lines = [["Goods", "Amount"], [invoice.goods, invoice.amount]]
    proper = pdf(vendor, f"Invoice {number}", heading | {"Order": order, "Taxpayer number": "00-0000000"}, lines)
    papers = {f"invoices/{number}.pdf": proper}
    if invoice.returned:
        papers[f"invoices/{number}.pdf"] = pdf(vendor, f"Invoice {number}", heading, lines)
        papers[f"invoices/{number}-corrected.pdf"] = proper
        notice = f"We return {number} today as defective: it shows no order or taxpayer number. Please send it again."
        papers[f"mail/about-{number}.eml"] = email(clerk, biller, invoice.returned, f"Invoice {number}", notice)
    if invoice.credit:
        day = add_working_days(invoice.received, 3)
        memo = pdf(vendor, "Credit memo", {"Against invoice": number, "Date": day, "Credit": invoice.credit})
        notice = "We overlooked a volume allowance. Please take the attached credit when you pay."
        papers[f"mail/about-{number}.eml"] = email(
            biller, clerk, day, f"Invoice {number}", notice, attachments={"credit-memo.pdf": memo}
        )
    return papers


def _working(one: _Invoice, percent: Decimal, accrued: Decimal) -> str:
    steps = [f"delivered {one.delivered}, accepted {one.accepted}, proper invoice received {one.received}."]
    if one.returned:
        steps.append(f"The defective one was kept for {(one.returned - one.first_received).days} days, of 7 allowed.")
    steps.append(f"Due {one.due:%A} {one.due}, paid {one.paid}: {one.days_late} days late.")
    if one.credit:
        steps.append(f"A credit memo takes {usd(one.credit)} off the principal.")
    if one.days_late:
        steps.append(f"{usd(one.amount - one.credit)} at {percent}% earns {usd(accrued)}.")
    if one.interest_paid:
        steps.append(f"Of that, {usd(one.interest_paid)} was paid already.")
    return " ".join(steps)


FAMILY = Family(
    title="Answer a vendor’s claim for late-payment interest",
    function="Federal accounting",
    situations=list(_SITUATIONS),
    build=_build,
    fields={
        "invoices": fields.rows(
            "One row for each invoice in the claim.",
            invoice=fields.text("The invoice’s number, as printed."),
            due_date=fields.day("The due date, even if it is no working day."),
            days_late=fields.integer("Days late, as the desk guide counts them."),
            principal=fields.money("The principal, whether or not it was paid late."),
            interest_owed=fields.money("Interest owed now."),
        ),
        "total_owed": fields.money("Interest owed now on the whole claim."),
        "decision": fields.choice("The answer to the claim.", ["pay_in_full", "pay_in_part", "deny"]),
    },
)
