"""Rendering a Word document on an office's letterhead."""

from datetime import datetime
from functools import cache, lru_cache
from io import BytesIO
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

from docx import Document
from docx.shared import Inches, Pt, RGBColor

from casework.office.library._blocks import NOTICE, Block
from casework.office.library.fiction import Office

_STYLES = {"heading": "Heading 2", "bullet": "List Bullet", "paragraph": None}
_KEPT = ("Normal", "Heading 1", "Heading 2", "List Bullet", "Header", "Footer", "Table Grid", "Normal Table")


@cache
def _template() -> bytes:
    """The default template without its unused styles, which take most of the time to open and save."""
    document = Document()
    for style in list(document.styles):
        if style.name.removesuffix(" Char") not in _KEPT:
            style.delete()
    document.styles.element.remove(document.styles.latent_styles.element)
    for relationships in (document.part.rels, document.part.package.rels):
        for name, relationship in list(relationships.items()):
            if relationship.reltype.endswith(("stylesWithEffects", "thumbnail", "customXml")):
                del relationships[name]
    normal, section = document.styles["Normal"], document.sections[0]
    normal.font.name, normal.font.size, normal.paragraph_format.space_after = "Calibri", Pt(10.5), Pt(6)
    section.left_margin = section.right_margin = Inches(1)
    section.footer.paragraphs[0].add_run(NOTICE).font.size = Pt(8)
    properties = document.core_properties
    properties.created = properties.modified = datetime(2000, 1, 1)
    properties.comments = ""
    document.save(saved := BytesIO())
    return saved.getvalue()


@lru_cache(maxsize=64)
def render_word(office: Office, title: str, blocks: tuple[Block, ...]) -> bytes:
    document = Document(BytesIO(_template()))
    document.core_properties.title, document.core_properties.author = title, office.name
    name = document.add_paragraph().add_run(office.name)
    name.bold, name.font.size, name.font.color.rgb = True, Pt(16), RGBColor(0x1F, 0x3A, 0x5F)
    document.add_paragraph().add_run(" | ".join(filter(None, [office.unit, office.address]))).font.size = Pt(8.5)
    document.add_heading(title, 1)
    for block in blocks:
        if not block.rows:
            document.add_paragraph(block.text, _STYLES[block.kind])
            continue
        table = document.add_table(0, len(block.rows[0]), "Table Grid")
        for down, row in enumerate(block.rows):
            for across, (cell, text) in enumerate(zip(table.add_row().cells, row, strict=True)):
                cell.paragraphs[0].add_run(text).bold = (down if block.kind == "table" else across) == 0 or None
        document.add_paragraph()
    document.save(saved := BytesIO())
    # A zip's entries carry the time of saving.
    with ZipFile(saved) as dated, ZipFile(undated := BytesIO(), "w") as archive:
        for path in dated.namelist():
            archive.writestr(ZipInfo(path), dated.read(path), ZIP_DEFLATED)
    return undated.getvalue()
