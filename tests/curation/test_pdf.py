import zlib

import pytest

from curation.extraction import NotContent, extract, pdf

FONT = "<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica/Encoding/WinAnsiEncoding>>>>>>"


def made(*pages, annotations="", packed=None, catalog=b""):
    """A PDF with one page for each content stream."""
    kids = " ".join(f"{3 + 2 * number} 0 R" for number in range(len(pages)))
    objects = [
        b"<</Type/Catalog/Pages 2 0 R%b>>" % catalog,
        f"<</Type/Pages/Count {len(pages)}/Kids[{kids}]>>".encode(),
    ]
    for page in pages:
        stream = packed or zlib.compress(page.encode("cp1252"))
        objects += [
            f"<</Type/Page/Parent 2 0 R/MediaBox[0 0 600 800]/Resources{FONT}/Annots[{annotations}]"
            f"/Contents {len(objects) + 2} 0 R>>".encode(),
            b"<</Filter/FlateDecode/Length %d>>stream\n%b\nendstream" % (len(stream), stream),
        ]
    body = b"".join(b"%d 0 obj\n%b\nendobj\n" % pair for pair in enumerate(objects, 1))
    return b"%PDF-1.7\n" + body + b"trailer\n<</Root 1 0 R>>\n%%EOF"


def at(x, y, *lines):
    return f"BT /F 11 Tf 14 TL {x} {y} Td " + " T* ".join(f"({line}) Tj" for line in lines) + " ET "


LEFT = ["Residents must send a completed appli-", "cation to the office, even if they are self-", "employed."]
RIGHT = ["Visitors who stay for longer than a week", "need a permit of their own from the city", "office."]
PAGES = {
    "BT /F 11 Tf 60 700 Td (It costs $45) Tj /F 7 Tf 4 Ts (1) Tj /F 11 Tf 0 Ts ( now.) Tj ET": "It costs $45¹ now.",
    at(60, 700, "Pay 1100.") + at(60.4, 700, "Pay 1100."): "Pay 1100.",
    at(300, 700, "$40") + at(60, 700, "Shed") + at(300, 680, "$9") + at(60, 680, "Pool"): "Shed\t$40\nPool\t$9",
    at(60, 700, "1.") + at(100, 700, "Bring proof of", "address."): "1. Bring proof of address.",
    at(300, 700, "$40", "$9") + at(60, 700, "Shed", "Pool"): "Shed\t$40\nPool\t$9",
    "50 670 100 45 re 150 670 100 45 re 50 640 100 30 re 150 640 100 30 re S "
    + at(55, 700, "Garden", "shed")
    + at(155, 700, "$40")
    + at(55, 650, "Pool")
    + at(155, 650, "$9"): "Garden shed\t$40\nPool\t$9",
    at(60, 700, *LEFT) + at(320, 700, *RIGHT): (
        "Residents must send a completed application to the office, even if they are self-employed.\n" + " ".join(RIGHT)
    ),
}


def test_a_pdf_reads_as_it_is_printed():
    assert extract(made(*PAGES)).text == "\n".join(PAGES.values())


@pytest.mark.parametrize(
    ("catalog", "language"), [(b"/Lang(fr-FR)", "fr-FR"), (b"/Lang<FEFF00640065>", "de"), (b"/Lang 7", "cy")]
)
def test_a_pdfs_own_language_comes_before_the_header(catalog, language):
    content = made(at(60, 700, "Le tarif est de 30 euros."), catalog=catalog)
    assert extract(content, headers={"Content-Language": "cy"}).signals["language"] == language


def test_a_forms_values_stand_beside_their_labels():
    fields = [
        "/FT/Tx/V($85.00)/Rect[180 696 320 712]",
        "/Parent<</FT/Ch/V(n)/Opt[[(n)(North)]]>>/Rect[180 666 320 682]",
        "/FT/Btn/AS/Yes/Rect[44 638 55 649]",
        "/FT/Tx/F 2/V(hidden)/Rect[180 600 320 612]",
    ]
    labels = at(60, 700, "Fee:") + at(60, 670, "Ward:") + at(60, 640, "Renewal")
    content = made(labels, annotations="".join(f"<</Subtype/Widget{field}>>" for field in fields))
    assert extract(content).text == "Fee:\t$85.00\nWard:\tNorth\n☑ Renewal"


def test_a_pdf_that_takes_too_long_is_refused(monkeypatch):
    monkeypatch.setattr(pdf, "_FIRST_SECONDS", 1)
    with pytest.raises(NotContent, match="longer to read than the limit"):
        extract(made("q Q " * 5_000_000, *[""] * 400))


def test_a_long_pdf_gets_more_time_for_each_page_up_to_a_limit(monkeypatch):
    monkeypatch.setattr(pdf, "_FIRST_SECONDS", 2)
    page = at(60, 780, *["A resident who keeps a dog must have a licence for it, and must renew that every year."] * 50)
    assert extract(made(*[page] * 20)).text.count("licence") == 1000
    monkeypatch.setattr(pdf, "_MAX_SECONDS", 2)
    with pytest.raises(NotContent, match="one more for each page, up to 2"):
        extract(made(*[page] * 500))


def test_a_pdf_that_takes_too_much_memory_is_refused(monkeypatch):
    monkeypatch.setattr(pdf, "_MAX_MEGABYTES", 150)
    packer = zlib.compressobj(1)
    packed = b"".join(packer.compress(bytes(10**7)) for _ in range(16)) + packer.flush()
    with pytest.raises(NotContent, match="more memory"):
        extract(made("", packed=packed))
