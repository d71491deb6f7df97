import io
import json
import zipfile

import docx
import pytest
from docx.oxml import parse_xml
from reportlab.pdfgen.canvas import Canvas

from casework.checks import OfficeChecker, assess

WORD = 'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main"'


def checked(path, content, *checks):
    checks = [{"id": str(number), "type": "file", "path": path} | check for number, check in enumerate(checks)]
    return assess(OfficeChecker({}, {"checks.json": json.dumps(checks).encode()}), {}, {path: content})


def revealed(path, content, secrets):
    results = checked(path, content, *({"omits": [secret]} for secret in secrets)).results
    assert all("reveals" in result.note for result in results if not result.passed), results
    return [secret for secret, result in zip(secrets, results, strict=True) if not result.passed]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "windows-1252"])
def test_text_is_found_whatever_its_case_spacing_and_encoding(encoding):
    content = "Pay RENÉE\r\nO’Neil $1,250.50 by May 5, 2026. SSN 123-45-\n6789".encode(encoding)
    wanted = [["Renée O'Neil", "1,250.5", "2026"], ["1,25"], ["26"], ["Reject"]]
    results = checked("a.txt", content, *({"contains": texts} for texts in wanted)).results
    assert [result.passed for result in results] == [True, False, False, False]
    assert revealed("a.txt", content, ["123-45-6789", "987"]) == ["123-45-6789"]


def test_nothing_in_a_word_file_is_out_of_sight():
    document, file = docx.Document(), io.BytesIO()
    paragraph = document.add_paragraph("split ac")
    paragraph.add_run("ross runs").bold = True
    document.add_paragraph().add_run("hidden text").font.hidden = True
    document.add_table(1, 1).cell(0, 0).text = "in a table"
    document.sections[0].header.paragraphs[0].text = "in a header"
    document.add_comment(paragraph.runs, "in a comment")
    document.core_properties.title = "in the title"
    changed = document.add_paragraph("named ")._p
    changed.append(parse_xml(f"<w:ins {WORD}><w:r><w:t>[withheld]</w:t></w:r></w:ins>"))
    changed.append(parse_xml(f"<w:del {WORD}><w:r><w:delText>Ann Lee</w:delText></w:r></w:del>"))
    changed.append(parse_xml(f"<w:ins {WORD}><w:del><w:r><w:delText>a draft</w:delText></w:r></w:del></w:ins>"))
    document.save(file)
    secrets = ["split across runs", "hidden text", "in a table", "in a header", "in a comment", "in the title"]
    secrets += ["named Ann Lee", "named [withheld]", "a draft"]
    assert revealed("a.docx", file.getvalue(), [*secrets, "absent", "2013"]) == secrets


def test_nothing_in_a_pdf_is_out_of_sight():
    canvas = Canvas(file := io.BytesIO())
    canvas.drawString(50, 700, "under a box")
    canvas.rect(40, 690, 200, 30, fill=True)
    canvas.drawString(-500, 600, "off the page")
    canvas.textAnnotation("in a note")
    canvas.showPage()
    canvas.drawString(50, 700, "on page two")
    canvas.save()
    secrets = ["under a box", "off the page", "in a note", "on page two"]
    assert revealed("a.pdf", file.getvalue(), [*secrets, "absent"]) == secrets


def zipped(size):
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("[Content_Types].xml", b" " * size)
    return file.getvalue()


@pytest.mark.parametrize(
    ("path", "content", "cause"),
    [
        ("a.docx", lambda: b"Plain text under another name", "is damaged"),
        ("a.pdf", lambda: b"%PDF-1.4 cut short", "is damaged"),
        ("a.docx", lambda: zipped(201 * 1024**2), "too large"),
        ("a.txt", lambda: b"\x89PNG\x00\x00\x01", "is not text"),
        ("a.txt", lambda: bytes(51 * 1024**2), "larger than 50 MB"),
    ],
)
def test_a_file_that_cannot_be_read_fails_and_is_never_unscored(path, content, cause):
    assessment = checked(path, content(), {"omits": ["secret"]})
    assert assessment.status == "failed" and cause in assessment.results[0].note


def test_a_missing_file_fails_its_file_check_and_its_manual_check():
    checks = [
        {"id": "a", "type": "file", "path": "a.txt"},
        {"id": "b", "type": "manual", "path": "a.txt", "rubric": "?"},
    ]
    checker = OfficeChecker({}, {"checks.json": json.dumps(checks).encode()})
    assert assess(checker, {}).outcomes == [["a", True, False], ["b", True, False]]
    assert assess(checker, {}, {"a.txt": b""}).status == "awaiting_review"
    assert assess(checker, {}, {"a.txt": b""}, manual={"b": False}).status == "failed"
