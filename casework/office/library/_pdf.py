"""Rendering a PDF on an office's letterhead."""

from functools import lru_cache
from io import BytesIO
from typing import Any
from xml.sax.saxutils import escape

from reportlab.lib.colors import HexColor
from reportlab.lib.pagesizes import letter
from reportlab.lib.styles import ParagraphStyle
from reportlab.pdfbase.pdfmetrics import stringWidth
from reportlab.platypus import Paragraph, SimpleDocTemplate, Table

from casework.office.library._blocks import NOTICE, Block, is_figure
from casework.office.library.fiction import Office

_MARGIN, _WIDTH = 60, 480
_INKS = ("#1f3a5f", "#2f5233", "#5c2a2a", "#3d3560", "#24525a")
_BODY = ParagraphStyle("body", fontName="Times-Roman", fontSize=11, leading=14, spaceAfter=7)
_STYLES = {
    "paragraph": _BODY,
    "bullet": ParagraphStyle("bullet", _BODY, leftIndent=16, bulletIndent=4, spaceAfter=4),
    "heading": ParagraphStyle("heading", _BODY, fontName="Helvetica-Bold", spaceBefore=8, spaceAfter=3, keepWithNext=1),
    "title": ParagraphStyle("title", fontName="Helvetica-Bold", fontSize=14, leading=18, spaceAfter=10),
}
_CELLS = {
    (bold, right): ParagraphStyle(
        "cell", fontName="Helvetica-Bold" if bold else "Helvetica", fontSize=9, leading=11, alignment=2 if right else 0
    )
    for bold in (False, True)
    for right in (False, True)
}


@lru_cache(maxsize=64)
def render_pdf(office: Office, title: str, blocks: tuple[Block, ...]) -> bytes:
    def letterhead(canvas: Any, document: Any) -> None:
        left, right = _MARGIN + 6, _MARGIN + 6 + _WIDTH
        ink = HexColor(_INKS[sum(office.name.encode()) % len(_INKS)])
        canvas.setFillColor(ink)
        canvas.setStrokeColor(ink)
        canvas.setFont("Times-Bold", 16)
        canvas.drawString(left, 742, office.name)
        canvas.setFont("Helvetica", 8.5)
        canvas.drawString(left, 729, " | ".join(filter(None, [office.unit, office.address])))
        canvas.line(left, 722, right, 722)
        canvas.setFillGray(0.4)
        canvas.drawString(left, 36, NOTICE)
        canvas.drawRightString(right, 36, f"Page {document.page}")

    story = [Paragraph(escape(title), _STYLES["title"])]
    for block in blocks:
        bullet = "-" if block.kind == "bullet" else None
        story.append(_table(block) if block.rows else Paragraph(escape(block.text), _STYLES[block.kind], bullet))
    margins = {"leftMargin": _MARGIN, "rightMargin": _MARGIN, "topMargin": 80, "bottomMargin": 54}
    document = SimpleDocTemplate(
        saved := BytesIO(), pagesize=letter, title=title, author=office.name, invariant=True, **margins
    )
    document.build(story, onFirstPage=letterhead, onLaterPages=letterhead)
    return saved.getvalue()


def _table(block: Block) -> Table:
    has_header = block.kind == "table"
    columns = list(zip(*block.rows, strict=True))
    right = [has_header and all(is_figure(cell) for cell in column[1:] if cell) for column in columns]
    cells = [
        [
            Paragraph(escape(cell), _CELLS[(down if has_header else across) == 0, right[across]])
            for across, cell in enumerate(row)
        ]
        for down, row in enumerate(block.rows)
    ]
    style = [
        ("GRID", (0, 0), (-1, -1), 0.4, HexColor("#9aa0a6")),
        ("VALIGN", (0, 0), (-1, -1), "TOP"),
        ("BACKGROUND", (0, 0), (-1, 0) if has_header else (0, -1), HexColor("#eceff3")),
    ]
    return Table(cells, _widths(columns), style=style, repeatRows=int(has_header), spaceBefore=3, spaceAfter=10)


def _widths(columns: list[tuple[str, ...]]) -> list[float]:
    """The widest columns wrap first, so that dates and figures stay on one line."""
    widths = [max(stringWidth(cell, "Helvetica-Bold", 9) for cell in column) + 13 for column in columns]
    if sum(widths) <= _WIDTH:
        return [width * _WIDTH / sum(widths) for width in widths]
    left = float(_WIDTH)
    for done, at in enumerate(sorted(range(len(widths)), key=widths.__getitem__)):
        widths[at] = min(widths[at], left / (len(widths) - done))
        left -= widths[at]
    return widths
