import io

import pypdf
import pytest

from curation.extraction import NotContent, extract, from_text

FACT = "A resident parking permit costs $50 a year and must be renewed before it expires."
BODY = f"<h1>Permits</h1><p>{FACT}</p><p>{'Apply at any service centre, and bring proof of your address. ' * 4}</p>"
MENU = "<ul>" + "".join(f"<li><a href='/{n}'>Menu item {n}</a></li>" for n in range(8)) + "</ul>"
FOOTER = "<div class='footer'><p>Our council acknowledges everyone who reads footers.</p></div>"


def read(html, **options):
    return extract(html.encode(), media_type="text/html", **options)


def reason(content, **options):
    with pytest.raises(NotContent) as caught:
        extract(content, **options)
    return caught.value.reason


def test_text_is_one_block_a_line_with_no_markup_added():
    page = read(
        "<title> Dog  fees </title><h2>Li&shy;cen&#8203;ces<br>today</h2><ul><li>a <b>c</b>ard<br>signed</li>"
        "<li><p>a&nbsp;photo</p></li></ul><table><tr><td><p>Dog</p><p>small</p></td><td>$50<sup>1</sup></td>"
        "<td><img alt=Yes></td></tr></table><pre>one\ntwo</pre><script>code()</script><!-- note -->"
    )
    assert page.title == "Dog fees"
    assert page.text == "Licences today\na card\nsigned\na photo\nDog small\t$50¹\tYes\none\ntwo"
    assert page.structure == [["h", 2], ["ul", 1], ["in", 1], ["ul", 1], ["tr", 1, ["td"] * 3], "p", "p"]


@pytest.mark.parametrize(
    "layout",
    [
        f"<header>{MENU}</header><main>{BODY}<nav>{MENU}</nav></main>{FOOTER}",
        f"<form id=aspnetForm><div id=topnav>{MENU}</div><div id=DeltaPlaceHolderMain>{BODY}</div>{FOOTER}</form>",
        f"<div class='page has-sidebar nav-open'><div class=sidebar>{MENU}</div><div>{BODY}</div></div>{FOOTER}",
        f"<a href=#start>Skip to content</a>{MENU}<a id=start></a>{BODY}{FOOTER}",
        f"<table><tr><td>{MENU}</td><td>{BODY}</td></tr></table>{FOOTER}",
        f"<main></main>{MENU}<div>{BODY}</div>{FOOTER}",
        f"<main><h1>Parking</h1></main><nav>{MENU}</nav><main>{BODY}</main>{FOOTER}",
        f"<header><nav>{MENU}</nav>{BODY}",
        f"<main><div class='sidebar-layout social-services'><div class=side-menu>{MENU}</div>{BODY}</div></main>",
        f"<nav>{MENU}</nav><div class=banner><h1>Fees</h1><p class=banner-text>{FACT}</p></div><main>{'Hi. ' * 50}",
        f"<main><h1>Fees</h1>{'Apply now. ' * 30}</main><aside><nav>{MENU}</nav><p>{FACT}</p></aside>{FOOTER}",
    ],
)
def test_content_is_found_in_any_layout(layout):
    text = read(layout).text
    assert text.count(FACT) == 1
    assert "Menu item" not in text
    assert "footers" not in text


@pytest.mark.parametrize(
    "box",
    [
        "<div role=tabpanel hidden>{}</div>",
        "<div class=collapse style='display:none' aria-hidden=true>{}</div>",
        "<details><summary>{}</summary></details>",
        "<button class=usa-accordion__button>{}</button>",
        "<div role=alert class=banner>{}</div>",
        "<article><header>{}</header></article>",
        "<article><footer>{}</footer></article>",
        "<aside class=sidebar>{}</aside>",
        "<div id=cost-share>{}</div>",
        "<div class=social-housing>{}</div>",
        "<div id=consent>{}</div>",
        "<ul class='nav nav-tabs' role=tablist><li><a href=#a>{}</a></li></ul>",
    ],
)
@pytest.mark.parametrize("wrapper", ["main", "div"])
def test_tabs_accordions_alerts_and_boxes_are_kept(box, wrapper):
    assert (
        "Seniors pay half the usual fee"
        in read(f"<{wrapper}>{BODY}{box.format('Seniors pay half the usual fee')}").text
    )


@pytest.mark.parametrize(
    "furniture",
    [
        "<ol class=breadcrumb><li><a href=/>Home</a></li><li>Permits</li></ol>",
        "<div class=share-links>Share <a href=/f>Facebook</a></div>",
        "<form><p>Was this page helpful?</p><input type=radio> Yes</form>",
        "<div class=cookie-notice>We use cookies to improve this site.</div>",
        "<a href=#top>Back to top</a>",
        "<p><a href=/p>Privacy</a> | <a href=/a>Accessibility</a> | <a href=/s>Site map</a></p>",
        "<div id=ctl00_label style='display:none'>Page Content</div>",
    ],
)
def test_furniture_inside_the_content_is_dropped(furniture):
    assert read(f"<main>{BODY}{furniture}</main>").text == read(f"<main>{BODY}</main>").text


@pytest.mark.parametrize("name", ["ms-rteFontSize-2", "print", "share", "menu", "tagline", "search"])
def test_no_word_is_dropped_from_a_sentence(name):
    sentence = f"<a class={name} href=/form>Print</a> <span class={name}>or</span> <span>collect the form.</span>"
    assert read(f"<main>{BODY}<p>{sentence}</p></main>").text.endswith("\nPrint or collect the form.")


def test_a_hidden_sort_key_does_not_join_the_figure_that_is_shown():
    fees = "<span style='display: none'>0045</span>45 or <span hidden>$60</span>$70<span hidden> a year</span>"
    assert read(f"<main>{BODY}<p>Pay {fees}.</p></main>").text.endswith("\nPay 45 or $70 a year.")


def test_a_protected_email_address_reads_as_in_a_browser():
    coded = bytes([7, *(letter ^ 7 for letter in b"a@city.example")]).hex()
    assert read(f"<p>Write to <a data-cfemail={coded}>[email protected]</a>.").text == "Write to a@city.example."


@pytest.mark.parametrize(
    ("html", "expected"),
    [
        ("<title>Just a moment...</title><p>city.example needs to review your connection.</p>", "blocked"),
        ("<h1>Access Denied</h1>You don't have permission to access /fees on this server.", "blocked"),
        ("<body>The requested URL was rejected. Please consult with your administrator.", "blocked"),
        ("<body><iframe src='/_Incapsula_Resource?x'></iframe>", "blocked"),
        (f"<title>Page not found | City</title><main><p>Try our search.</p>{MENU}</main>", "not-found"),
        ("<h1>Oops</h1><p>The page you are looking for has been moved.</p>", "not-found"),
        ("<h1>Service Unavailable</h1><p>Try again later.</p>", "not-a-page"),
        ("<div id=root></div><script src=app.js></script>", "needs-javascript"),
        (f"<div>{MENU}</div><main>Loading…</main>{FOOTER}<script src=app.js></script>", "needs-javascript"),
        (f"<nav>{MENU}</nav><div id=app></div>{FOOTER}<script src=app.js></script>", "needs-javascript"),
        ("<p>You need to enable JavaScript to run this app.</p>", "needs-javascript"),
        ("<html><body> </body></html>", "empty"),
        ("", "empty"),
    ],
)
def test_what_stands_in_for_a_page_is_refused(html, expected):
    assert reason(html.encode(), media_type="text/html") == expected


@pytest.mark.parametrize(
    "html",
    [
        "<h1>Pool</h1><p>Open daily 9am to 5pm</p>",
        "<h1>Pool</h1><p>Closed on Mondays.</p>",
        "<h1>Pool</h1><p>Entry costs $4.</p><p>Enable JavaScript to see the map.</p>",
        "<h1>If access to a record is denied</h1><p>Ask for a review if the file was not found.</p>",
        "<h1>Form 404</h1><p>Lodge it in person.</p>",
    ],
)
def test_a_short_real_page_is_content(html):
    assert len(read(f"<main>{html}</main><script src=site.js></script>").structure) >= 2


def test_other_files_are_refused():
    assert reason(b"\x89PNG\r\n\x1a\n" + bytes(200)) == "not-a-page"
    assert reason(b'{"a": 1}', media_type="application/json") == "not-a-page"
    assert reason(b"%PDF-1.7\nbroken") == "not-a-page"


@pytest.mark.parametrize(("password", "expected"), [("", "empty"), ("secret", "not-a-page")])
def test_a_locked_pdf_opens_unless_it_needs_a_password(password, expected):
    writer, file = pypdf.PdfWriter(), io.BytesIO()
    writer.add_blank_page(100, 100)
    writer.encrypt(password, "owner", algorithm="AES-128")
    writer.write(file)
    assert reason(file.getvalue()) == expected


@pytest.mark.parametrize(
    ("meta", "encoding", "charset"),
    [
        ("", "utf-8-sig", ""),
        ("", "utf-16", ""),
        ("", "cp1252", ""),
        ("", "cp1252", "iso-8859-1"),
        ("", "utf-8", "nonsense"),
        ("<meta charset=iso-8859-1>", "cp1252", ""),
        ("<meta charset=iso-8859-1>", "utf-8", "utf-8"),
    ],
)
def test_every_encoding_gives_the_same_text(meta, encoding, charset):
    text = "Les frais sont à régler dès l’arrivée."
    assert extract(f"{meta}<p>{text}</p>".encode(encoding), charset=charset).text == text


def test_the_encoding_that_a_server_names_is_used_and_nul_is_dropped():
    assert extract("<p>Сбор за парковку.\x00</p>".encode("cp1251"), charset="cp1251").text == "Сбор за парковку."


def test_a_declared_encoding_is_used_and_a_bad_byte_spoils_only_itself():
    text = "Opłata za złożenie wniosku."
    assert extract(f"<meta charset=iso-8859-2><p>{text}</p>".encode("iso-8859-2")).text == text
    assert extract(f"<meta charset=utf-8><p>{text}".encode() + b"\xff").text == text + "\ufffd"
    assert read("<p>The city&#146;s fee</p>").text == "The city’s fee"


def test_plain_text_keeps_every_visible_character():
    page = from_text("\ufeffFees\r\n\r\n- a <b>  card\x00\r\nDog\t$5\r\n")
    assert (page.title, page.text) == ("Fees", "Fees\n- a <b> card\nDog\t$5")
    assert extract(page.text.encode(), media_type="text/plain") == page


def test_links_and_signals():
    page = read(
        "<base href=/en/><meta name=robots content='index, NoAI'><meta name=tdm-reservation content=1>"
        f"<main>{BODY}<a href='apply#now'>Apply</a><a href=apply>Again</a><a href='javascript:go()'>Go</a>"
        "<a href='http://['>Broken</a></main><footer><a href=/terms>Terms of use</a></footer>",
        url="https://city.example/permits",
        headers={"X-Robots-Tag": "noimageai"},
    )
    assert page.links == [["https://city.example/en/apply", "Apply"]]
    assert page.signals["no_ai"] == ["Header x-robots-tag: noimageai", "Meta tag robots: index, NoAI"]
    assert page.signals["tdm_reservation"] == ["Meta tag tdm-reservation: 1"]
    assert page.signals["terms_url"] == "https://city.example/terms"
    assert not page.signals["probably_hub"]
    assert read(f"<main><h1>Services</h1>{MENU}</main>").signals["probably_hub"]


def test_deep_nesting_loses_nothing():
    assert read("<div>" * 12_000 + FACT + "</div>" * 12_000 + "<p>The end.</p>").text == f"{FACT}\nThe end."


def test_markup_that_would_take_quadratic_time_is_refused():
    assert reason(b"<div>" * 5000 + b"</i>" * 100_000, media_type="text/html") == "too-large"


@pytest.mark.parametrize(
    ("html", "text"),
    [
        ("It costs <del>$30</del> <ins>$45</ins>.", "It costs $45."),
        ("Allow 1<s>2</s><ins>5</ins> days<b style='text-decoration:line-through'> now</b>", "Allow 15 days"),
        ("<table><tr><td style='text-decoration:line-through'>$3<td>$4<td>$5</table>", "\t$4\t$5"),
        (
            "<style>p{margin:0}.c3{text-decoration:line-through}</style>Fee <span class='c1 c3'>$30</span> $45",
            "Fee $45",
        ),
        ("<style>.done .fee{text-decoration:line-through}</style>Fee <span class=fee>$30</span>", "Fee $30"),
        (
            "<style>.c2{vertical-align:super}</style>Fee <span class=line-through>$3</span> $4<span class=c2>1",
            "Fee $4¹",
        ),
        ("It costs $45<a href=#fn1>1</a> a year.", "It costs $45 1 a year."),
        ("<ruby>粗大<rp>(</rp><rt>そだい</rt><rp>)</rp></ruby>ごみ", "粗大ごみ"),
        ("10<sup>6</sup>, 10<sup>-3</sup>, 2<sup>1.5</sup>, 5 m<sup>2</sup>", "10⁶, 10⁻³, 2^1.5, 5 m²"),
        ("1<sup>st</sup> CO<sub>2</sub> 1<sup>1</sup>/<sub>2</sub>", "1st CO2 1¹/₂"),
        ("<p>Es kostet 96 Euro.<p><a href=#>Zum Seitenanfang</a>", "Es kostet 96 Euro."),
        ("<p><a href=#>Hunde</a><p>96 Euro.<p><a href='javascript:print()'>Drucken</a>", "Hunde\n96 Euro."),
        ("<p>首次申领不收取费用。</p><script src=site.js></script>", "首次申领不收取费用。"),
        ("<p>การขอบัตรครั้งแรกไม่เสียค่าธรรมเนียมและต้องยื่นคำขอที่สำนักงานเขตภายในหกสิบวัน<script></script>", None),
        ("<h1>Maintenance</h1><p>The pool is closed for maintenance each May, when we drain and repaint it.", None),
        ("<p>This website is currently down for maintenance.</p><p>A permit costs $50.</p>", None),
        ("<meta http-equiv=refresh content='900;url=/logout'><p>Open daily.", "Open daily."),
        ("<noscript><meta http-equiv=refresh content='0;url=/plain'></noscript><p>Open daily.", "Open daily."),
    ],
)
def test_the_text_is_what_a_reader_sees(html, text):
    found = read(html).text
    assert found == text if text else found


@pytest.mark.parametrize(
    "html",
    [
        "<title>Down for maintenance</title><h1>We’ll be back soon</h1>",
        "<title>City</title><p>Our website is undergoing scheduled maintenance. Please try again later.",
        "<h1>Sorry</h1><p>This service is temporarily unavailable. We expect to be back at 6 am.",
        "<h1>Ville</h1><p>Le site est actuellement en maintenance.",
        "<h1>City</h1><p>We are making improvements to our website. It will be back at 6 am.",
        "<h1>Scheduled downtime</h1><p>This site is closed while we upgrade our systems. Thank you for your patience.",
        "<h1>Gemeente</h1><p>Deze website is tijdelijk niet beschikbaar wegens onderhoud.",
        "<p>系统正在维护，请稍后再试。",
    ],
)
def test_a_maintenance_notice_is_refused(html):
    assert reason(html.encode(), media_type="text/html") == "maintenance"
