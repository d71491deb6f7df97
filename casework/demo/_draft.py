"""A case that the demo's researcher has begun to write. Its last field still lacks the right answer."""

from datetime import date
from decimal import Decimal

from django.core.files.uploadedfile import SimpleUploadedFile

from casework.authoring.drafts import add_item, add_records, save_typed, start_draft
from casework.office.library.documents import csv_file, pdf
from casework.office.library.fiction import Office
from civi.models import Member

_VENDOR = Office("Ottervale Office Supply", "Billing", "12 Example Avenue, Ottervale, ZZ 00012", "ottervale.example")
_ABOUT = {
    "title": "Pay an invoice for chairs (demo)",
    "function": "Accounting",
    "tags": "demo",
    "from": "Greta Quillby <greta.quillby@parks.example>",
    "to": "Accounts payable <payables@parks.example>",
    "date": "2026-03-09",
    "subject": "The invoice for chairs",
    "body": "Ottervale’s invoice and our receiving log are in records/. We pay only for goods that arrived in good "
    "order. How much do we pay, and is that all, part or none of the invoice?",
    "explanation": "Of 12 chairs, 2 arrived broken and were sent back. We pay for 10 at $145.00, which is $1,450.00: "
    "part of the invoice.",
}
_FIELDS = {
    "number": {"label": "Amount to pay", "unit": "dollars", "answer": "1,450.00"},
    "choice": {"label": "Share of the invoice", "choices": "All\nPart\nNone"},
}


def begin_draft(author: Member) -> None:
    draft = start_draft(by=author)
    typed = dict(_ABOUT)
    for kind, inputs in _FIELDS.items():
        item = add_item(draft=draft, kind=kind)
        typed |= {f"{item}-{name}": text for name, text in inputs.items()}
    save_typed(draft=draft, typed=typed)
    billed = [["Goods", "Quantity", "Each", "Amount"], ["Chairs", 12, Decimal(145), Decimal(1740)]]
    received = [["Date", "Goods", "Delivered", "Broken and sent back"], ["2026-03-04", "Chairs", 12, 2]]
    records = {
        "invoice.pdf": pdf(_VENDOR, "Invoice 2041", {"Date": date(2026, 3, 2)}, billed),
        "receiving-log.csv": csv_file(received),
    }
    add_records(draft=draft, uploads=[SimpleUploadedFile(*record) for record in records.items()])
