import lxml.html

from curation.display import render_lines, render_source
from curation.extraction import extract

PAGE = extract(
    """<main><h2>Fees 🙂</h2><h5>Bring</h5>
    <ol start=3 type=a><li>a card<ul><li>signed</li></ul><p>in date</p></li><li>a &lt;photo&gt;</li></ol>
    <table><tr><th colspan=2>Price</th></tr><tr><td></td><td>$5</td></tr></table>
    <table><tr><td>Child</td><td>Free</td></tr></table><h1>More</h1></main>""".encode()
)


def test_headings_lists_and_tables_are_rebuilt():
    assert render_source(PAGE.text, PAGE.structure) == (
        '<h3>Fees 🙂</h3><h4>Bring</h4><ol type="a"><li value="3">a card<ul><li>signed</li></ul><p>in date</p></li>'
        '<li value="4">a &lt;photo&gt;</li></ol>'
        '<table><tbody><tr><th colspan="2" rowspan="1">Price</th></tr><tr><td></td><td>$5</td></tr></tbody></table>'
        "<table><tbody><tr><td>Child</td><td>Free</td></tr></tbody></table><h3>More</h3>"
    )


def test_marks_overlap_and_cross_items_and_cells():
    at = PAGE.text.index
    html = render_source(PAGE.text, PAGE.structure, [(at("date"), at("to>"), 1), (at("<pho"), at("5"), 2)])
    marks = [(mark.text, mark.get("data-quotes")) for mark in lxml.html.fromstring(html).iter("mark")]
    assert marks == [("date", "1"), ("a ", "1"), ("<pho", "1 2"), ("to>", "2"), ("Price", "2"), ("$", "2")]


def test_offsets_are_those_that_a_browser_counts():
    units = PAGE.text.encode("utf-16-le")
    elements = lxml.html.fromstring(render_lines(PAGE.text, PAGE.structure)).xpath("//*[@data-at]")
    assert len(elements) == 12
    for element in elements:
        assert units[int(element.get("data-at")) * 2 :].decode("utf-16-le").startswith(element.text or "\t")


def test_text_without_structure_is_shown_as_escaped_paragraphs():
    assert render_source("<script>\n\nb", []) == "<p>&lt;script&gt;</p><p>b</p>"
