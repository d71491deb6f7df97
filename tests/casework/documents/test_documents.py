"""Documents as our own structure."""

import io
import shutil
import zipfile
from email.message import EmailMessage

import docx
import openpyxl
import pytest
from django.template.loader import render_to_string
from PIL import Image
from reportlab import platypus
from reportlab.platypus import Paragraph, SimpleDocTemplate, Table

from casework.documents import read_attachment, read_document
from casework.documents.stored import packet_document, stored_document
from casework.packet_format.packet import Files
from civi.blobs import store_blob
from civi.caching import VersionedCache

ROWS = [["Item", "Dollars"], ["Paving", "1,500.00"]]
TEXT = "Before\nItem | Dollars\nPaving | 1,500.00\nAfter"


def saved(save):
    save(file := io.BytesIO())
    return file.getvalue()


def pdf():
    story = [Paragraph("Before"), Table(ROWS, style=[("GRID", (0, 0), (-1, -1), 1, "black")]), Paragraph("After")]
    return saved(lambda file: SimpleDocTemplate(file).build(story))


def test_word_keeps_the_order_of_text_and_tables():
    word = docx.Document()
    word.add_heading("Before")
    table = word.add_table(0, 2)
    for row in ROWS:
        for cell, text in zip(table.add_row().cells, row, strict=True):
            cell.text = text
    word.add_paragraph("After")
    word.sections[0].footer.add_paragraph("Draft")
    document = read_document("memo.DOCX", saved(word.save))
    assert (document.text, document.blocks[0]["type"]) == (f"{TEXT}\nFooter\nDraft", "heading")


@pytest.mark.parametrize(
    "text", ['Item,Fee\nPaving,"1.250,50"\n', "Item;Fee\r\nPaving;1.250,50\r\n", "sep=;\nItem;Fee\nPaving;1.250,50"]
)
def test_a_csv_file_is_split_at_its_own_separator(text):
    assert read_document("fees.csv", text.encode()).text == "Item | Fee\nPaving | 1.250,50"


def test_a_title_spans_its_table():
    document = read_document("a.csv", b"Fees\nItem,Note,Fee\nPaving,,5")
    html = render_to_string("casework/documents/document.html", {"document": document})
    assert ('colspan="3">Fees<' in html, html.count("<td")) == (True, 7)


def test_the_people_of_an_email_are_shown_as_written():
    email = "From: Pat O’Neil, Chief (Accounts)\nTo: =?utf-8?q?Zo=C3=AB?= <z@a.example>\n\nHello".encode()
    assert read_document("a.eml", email).text == "From | Pat O’Neil, Chief (Accounts)\nTo | Zoë <z@a.example>\nHello"


def test_a_picture_among_text_is_marked():
    picture = saved(lambda file: Image.new("RGB", (4, 4)).save(file, "png"))
    word = docx.Document()
    word.add_paragraph("Stamp")
    word.add_picture(io.BytesIO(picture))
    story = [Paragraph("Stamp"), platypus.Image(io.BytesIO(picture))]
    files = {"a.docx": saved(word.save), "a.pdf": saved(lambda file: SimpleDocTemplate(file).build(story))}
    for name, content in files.items():
        html = render_to_string("casework/documents/document.html", {"document": read_document(name, content)})
        assert html.index("Stamp") < html.index("A picture here is not shown")


def test_a_sheet_shows_its_cells_as_formatted():
    book = openpyxl.Workbook()
    book.active.append(["Paving", 1500])
    book.active["B1"].number_format = "#,##0.00"
    assert read_document("costs.xlsx", saved(book.save)).text == "Sheet: Sheet\nPaving | 1,500.00"


def test_an_email_shows_its_attachments_and_none_of_its_own_markup():
    email, attached = EmailMessage(), pdf()
    email["Subject"] = "<b>Café</b>"
    body = "<script>run()</script><p>Pay &lt;i&gt;</p><img src='https://x.example/a'><table><tr><td>a<td>b</table>"
    email.set_content(body, subtype="html")
    email.add_attachment(attached, "application", "pdf", filename="invoice.pdf")
    email.add_attachment(saved(lambda file: Image.new("P", (4, 4)).save(file, "png")), "image", "png", filename="a.png")
    document = read_document("brief.eml", email.as_bytes())
    start = "Subject | <b>Café</b>\nPay <i>\na | b\nAttachment: invoice.pdf\nPage 1 of 1"
    assert document.text == f"{start}\n{TEXT}\nAttachment: a.png\n"
    assert document.attachments == ["invoice.pdf", "a.png"]
    assert read_attachment(email.as_bytes(), 0) == attached
    html = render_to_string("casework/documents/document.html", {"document": document})
    assert "data:image/jpeg" in html
    assert not [markup for markup in ("<b>", "<i>", "run()", "x.example") if markup in html]


@pytest.mark.parametrize("name", ["a.docx", "a.bin"])
def test_a_damaged_file_says_so(name):
    assert "damaged" in read_document(name, b"PK\x03\x04\0\0\x01").problem


def test_a_long_file_is_cut_short_and_says_so():
    def unpacks_to_much(file):
        with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
            archive.writestr("word/document.xml", f"<d xmlns='w'>{'<p><t>word</t></p>' * 50_000}</d>")

    for name, content in {"a.csv": b"a,b\n" * 100_000, "a.docx": saved(unpacks_to_much)}.items():
        document = read_document(name, content)
        assert "first part" in document.problem
        assert 10_000 < document.text.count("\n") <= 30_000


def test_a_record_is_parsed_once_for_all_processes_unless_that_failed(monkeypatch):
    good, damaged = Files({"a": b"Kept on disk", "b": b"PK\0 not kept"}).entries.values()
    with monkeypatch.context() as patch:
        patch.setattr("casework.documents.stored.cached", VersionedCache(10**6).get)
        first = packet_document("a.txt", good)
        assert "damaged" in packet_document("b.docx", damaged).problem
    monkeypatch.setattr("sys.executable", shutil.which("false"))
    assert (packet_document("a.txt", good), first.text) == (first, "Kept on disk")
    assert "limits of time" in packet_document("b.docx", damaged).problem


def test_a_stored_file_is_read_once(db, django_assert_num_queries):
    sha256 = store_blob("Crédit\r\nnote".encode("cp1252"))
    assert stored_document("a.txt", sha256).text == "Crédit\nnote"
    with django_assert_num_queries(0):
        stored_document("other/b.txt", sha256)
