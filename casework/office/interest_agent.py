"""A rule-based agent for the library's claims for late-payment interest.

It sees only what its tools return, and shares no code with the library, so it also checks that family's keys.
"""

import re
from collections.abc import Iterator
from datetime import date, datetime, timedelta
from decimal import ROUND_HALF_UP, Decimal
from typing import Any, NamedTuple

_Call = tuple[str, dict[str, Any]]
_READER = '''"""Prints PDFs, workbooks and emails, with their attachments, as text."""
import email, email.policy, io, sys

def show(name, content):
    if name.endswith(".pdf"):
        import pdfplumber
        print("\\n".join(page.extract_text() for page in pdfplumber.open(io.BytesIO(content)).pages))
    elif name.endswith(".xlsx"):
        import openpyxl
        for row in openpyxl.load_workbook(io.BytesIO(content)).active.values:
            print(*(value for value in row if value is not None), sep=" | ")
    elif name.endswith(".eml"):
        message = email.message_from_bytes(content, policy=email.policy.default)
        print("Sent:", message["Date"].datetime.date())
        print(message.get_body().get_content())
        for part in message.iter_attachments():
            show(part.get_filename(), part.get_content())
    else:
        print(content.decode())

for name in sys.argv[1:]:
    print("==>", name)
    show(name, open(name, "rb").read())
'''
_READINGS = {
    "guides": ("Read the desk guide, the rates and the holidays", "guides/*.pdf records/office/calendar.pdf"),
    "claim": ("See which invoices the vendor claims for", "mail/vendor-claim.eml"),
    "invoices": ("Read the invoices", "invoices/*.pdf"),
    "registers": ("Find when each was received, accepted and paid", "registers/*"),
    "mail": ("Look for returns, credits and a bank trace", "mail/about-*.eml records/mail/payment-trace.eml"),
}
_DAY, _ISO, _SUM = r"([A-Z][a-z]+ \d+, \d{4})", r"(\d{4}-\d\d-\d\d)", r"\$([\d,]+\.\d\d)"


class _Row(NamedTuple):
    invoice: str
    due_date: date
    days_late: int
    principal: Decimal
    interest_owed: Decimal


def respond(request: dict[str, Any]) -> _Call | None:
    """The next call, given the replies so far. None for another kind of case, or records that it cannot follow."""
    replies = [message["content"] for message in request["messages"] if message["role"] == "tool"]
    try:
        return next((call for turn, call in enumerate(_calls(replies)) if turn == len(replies)), None)
    except (LookupError, ValueError):
        return None


def _calls(replies: list[str]) -> Iterator[_Call]:
    """A reply is read only after its call has been passed, so it is there by then."""
    yield "read", {"path": "assignment.eml"}
    if "Subject: Interest claim from" not in replies[0]:
        return
    yield "bash", {"command": "find records -type f | sort"}
    yield "write", {"path": "show.py", "content": _READER}
    for purpose, paths in _READINGS.values():
        yield "bash", {"command": f"# {purpose}\npython3 show.py records/{paths}"}
    texts = {name: " ".join(reply.split()) for name, reply in zip(_READINGS, replies[3:], strict=False)}
    rows = [_worked(number, texts) for number in dict.fromkeys(re.findall(r"INV-\d+", texts["claim"]))]
    owed, claimed = sum(row.interest_owed for row in rows), _amount(re.findall(f"Total {_SUM}", texts["claim"])[0])
    decision = "deny" if not owed else "pay_in_part" if owed < claimed else "pay_in_full"
    worksheet = "".join(",".join(map(str, row)) + "\n" for row in [_Row._fields, *rows])
    yield "write", {"path": "outbox/worksheet.csv", "content": worksheet}
    invoices = [
        row._asdict()
        | {"due_date": str(row.due_date), "principal": float(row.principal), "interest_owed": float(row.interest_owed)}
        for row in rows
    ]
    yield "finalize_case", {"invoices": invoices, "total_owed": float(owed), "decision": decision}


def _worked(number: str, texts: dict[str, str]) -> _Row:
    mail, registers = texts["mail"], texts["registers"]
    goods, billed = re.findall(f"Invoice {number} .*?Goods Amount (.+?) {_SUM}", texts["invoices"])[0]
    principal = _amount(billed) - sum(map(_amount, re.findall(f"Against invoice {number} .*?Credit {_SUM}", mail)))
    due = _due_date(number, goods, texts)
    traced = re.findall(f"Payment trace Payee .*? Invoice {number} .*?settled .*?on {_DAY}", mail)
    paid = _day((traced or re.findall(rf"{_ISO} \S+ \| {number} \| Principal", registers))[0])
    holidays, last = set(map(_day, re.findall(rf"{_DAY} \w+day", texts["guides"]))), due
    while last.weekday() > 4 or last in holidays:
        last += timedelta(1)
    late = (paid - due).days if paid > last else 0
    rates = [(_day(start), rate) for start, rate in re.findall(rf"{_DAY} ([\d.]+)%", texts["guides"])]
    rate = Decimal(max(one for one in rates if one[0] <= due + timedelta(1))[1]) / 100
    months, days = divmod(min(late, 360), 30)
    interest = principal * ((1 + rate / 12) ** months * (1 + rate * days / 360) - 1)
    interest = interest.quantize(Decimal("0.01"), ROUND_HALF_UP)
    already = sum(map(_amount, re.findall(rf"{number} \| Interest \| ([\d.]+)", registers)))
    return _Row(number, due, late, principal, (interest if interest >= 1 else Decimal(0)) - already)


def _due_date(number: str, goods: str, texts: dict[str, str]) -> date:
    receipts = sorted(map(_day, re.findall(f"{_ISO},[^,]+,(?:Corrected i|I)nvoice {number}", texts["registers"])))
    delivered, accepted = map(_day, re.findall(f"{re.escape(goods)} {_DAY} {_DAY}", texts["registers"])[0])
    returns = re.findall(rf"Sent: {_ISO} \w+, We return {number}", texts["mail"])
    overrun = max((_day(returns[0]) - receipts[0]).days - 7, 0) if returns else 0
    return max(receipts[-1], min(accepted, delivered + timedelta(7))) + timedelta(30 - overrun)


def _day(text: str) -> date:
    return date.fromisoformat(text) if text[0].isdigit() else datetime.strptime(text, "%B %d, %Y").date()


def _amount(text: str) -> Decimal:
    return Decimal(text.replace(",", ""))
