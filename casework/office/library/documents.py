"""Builders of an office's records. The same arguments give the same bytes.

A body is any number of parts. Text is split into paragraphs at blank lines, and a line may begin with "# " (a heading)
or "- " (a bullet). A dict is a box of labelled values, and a list of rows is a table whose first row is its header.
A `Decimal` is shown as dollars, and a `date` in words. An empty part is left out.
"""

import csv
import hashlib
from collections.abc import Mapping, Sequence
from datetime import UTC, date, datetime, time
from decimal import Decimal
from email.message import EmailMessage
from email.policy import SMTP
from email.utils import format_datetime, formataddr
from io import BytesIO, StringIO
from typing import Any

from casework.office.library._blocks import NOTICE, Part, as_text, blocks_of, shown
from casework.office.library.fiction import Office, Person
from casework.office.library.figures import long_date

_Rows = Sequence[Any]
_MEDIA_TYPES = {
    "pdf": "application/pdf",
    "docx": "application/vnd.openxmlformats-officedocument.wordprocessingml.document",
    "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
    "csv": "text/csv",
}


def pdf(office: Office, title: str, *body: Part) -> bytes:
    """The fonts hold Western European text only: no ≥, √ or arrows."""
    from casework.office.library._pdf import render_pdf

    return render_pdf(office, title, blocks_of(body))


def word(office: Office, title: str, *body: Part) -> bytes:
    from casework.office.library._word import render_word

    return render_word(office, title, blocks_of(body))


def markdown(*body: Part) -> str:
    return as_text(blocks_of(body))


def signed(person: Person, day: date) -> str:
    return f"Signed: /s/ {', '.join(filter(None, [person.name, person.role]))}, {long_date(day)}"


def email(
    sender: Person, to: Person, day: date, subject: str, *body: Part, attachments: Mapping[str, bytes] | None = None
) -> bytes:
    """The greeting and the signature are added."""
    signature = "\n".join(filter(None, [sender.name, sender.role, sender.office.name if sender.office else ""]))
    # The body is no part of the hash, so the headers of twins' emails are alike.
    digest = hashlib.sha256(f"{sender.email} {day} {subject}".encode()).hexdigest()
    message = EmailMessage(SMTP)
    message["From"], message["To"] = (formataddr((one.name, one.email)) for one in (sender, to))
    message["Date"] = format_datetime(datetime.combine(day, time(14, int(digest[:4], 16) % 60), UTC))
    message["Subject"] = subject
    message["Message-ID"] = f"<{digest[:16]}@{sender.email.partition('@')[2]}>"
    message.set_content(f"{to.first},\n\n{markdown(*body)}\n{signature}\n\n{NOTICE}\n", cte="8bit")
    for name, content in (attachments or {}).items():
        main, _, sub = _MEDIA_TYPES[name.rpartition(".")[2]].partition("/")
        message.add_attachment(content, main, sub, filename=name)
    if attachments:
        message.set_boundary(f"part-{digest[:24]}")
    return message.as_bytes(policy=SMTP.clone(max_line_length=998))


def workbook(office: Office, title: str, sheets: Mapping[str, _Rows], note: str = "") -> bytes:
    """An xlsx file. On each sheet, the title is in row 1, the note in row 2 and the header in row 4."""
    from xlsxwriter import Workbook

    options = {"in_memory": True, "strings_to_formulas": False, "strings_to_urls": False}
    with Workbook(saved := BytesIO(), options) as book:
        book.set_properties({"title": title, "author": office.name, "created": datetime(2000, 1, 1)})
        heading = book.add_format({"bold": True, "font_size": 13})
        header = book.add_format({"bold": True, "bg_color": "#1f3a5f", "font_color": "white"})
        formats = {
            Decimal: book.add_format({"num_format": "$#,##0.00"}),
            date: book.add_format({"num_format": "yyyy-mm-dd", "align": "left", "indent": 1}),
        }
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            sheet.write(0, 0, f"{office.name}: {title}", heading)
            sheet.write(1, 0, " ".join(note.split()))
            sheet.write(2, 0, NOTICE)
            sheet.write_row(3, 0, rows[0], header)
            for down, row in enumerate(rows[1:], 4):
                for across, value in enumerate(row):
                    sheet.write(down, across, value, formats.get(type(value)))
            for across, column in enumerate(zip(*rows, strict=True)):
                sheet.set_column(across, across, max(len(shown(value)) for value in column) + 2)
            sheet.freeze_panes(4, 0)
            sheet.set_landscape()
            sheet.fit_to_pages(1, 0)
    return saved.getvalue()


def csv_file(rows: _Rows) -> bytes:
    csv.writer(saved := StringIO()).writerows(rows)
    return saved.getvalue().encode()
