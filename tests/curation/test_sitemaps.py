import gzip

import pytest

from civi.errors import Refused
from curation.candidates import sitemaps
from curation.candidates.sitemaps import pasted_pages
from tests import factories
from tests.standins.web import Site

A, B = "https://city.example/parking/fees?a=1&b=2", "https://city.example/parks/café"


def xml(*addresses, root="urlset"):
    entry = "url" if root == "urlset" else "sitemap"
    image = "<image:image><image:loc>https://city.example/a.png</image:loc></image:image>"
    entries = "".join(f"<{entry}><loc>\n {one.replace('&', '&amp;')} </loc>{image}</{entry}>" for one in addresses)
    spaces = 'xmlns="http://www.sitemaps.org/schemas/sitemap/0.9" xmlns:image="http://images.example/1.1"'
    return f'<?xml version="1.0" encoding="UTF-8"?>\n<{root} {spaces}>{entries}</{root}>'


@pytest.fixture
def web(settings):
    settings.FETCH_ALLOW_HOSTS = ["127.0.0.1"]
    with Site() as site:
        yield site


@pytest.mark.parametrize(
    "text",
    [
        xml(A, B, A),
        "\ufeff" + xml(A, B).replace("\n", "\r\n"),
        "This XML file has no style information.\n" + xml(A, B).replace("&amp;", "&").partition("\n")[2],
        f"<urlset><url><loc><![CDATA[{A}]]></loc></url><url><loc>{B}</loc></url></urlset>",
    ],
)
def test_pasted_xml_gives_its_pages_however_it_was_copied(text):
    assert pasted_pages(text) == [A, B]


def test_an_index_is_followed_through_gzip_text_and_loops(web):
    index = xml(*map(web.url, ["/one.xml.gz", "/two", "/sitemap.xml"]), root="sitemapindex")
    web.pages |= {"/sitemap.xml": index, "/one.xml.gz": gzip.compress(xml(A).encode()), "/two": f"{B}\n"}
    web.pages |= {"/sitemap": xml(B), "/about/sitemap": "<p>A page for people"}
    assert pasted_pages(web.url("/sitemap.xml")) == pasted_pages(index) == [A, B]
    assert pasted_pages(index, containing="/PARKING/") == [A]
    others = [web.url("/about/sitemap"), web.url("/fees")]
    assert pasted_pages("\n".join([web.url("/sitemap"), *others])) == [B, *others] and "/fees" not in web.paths


def test_what_is_broken_guarded_or_too_large_is_refused_by_name(web, settings, monkeypatch):
    monkeypatch.setattr(sitemaps, "MAX_BYTES", 1000)
    web.pages |= {"/page.xml": "<p>Not here", "/big.xml.gz": gzip.compress(b" " * 1001), "/ok.xml": xml(A)}
    for text, message in [
        (xml(A)[:-20], "cut short"),
        ('<!DOCTYPE urlset [<!ENTITY a "b">]><urlset><url><loc>&a;</loc></url></urlset>', "not valid XML"),
        (xml(), "lists no page"),
        (xml(*(f"{B}/{n}" for n in range(2001))), "2,001 addresses"),
        (xml(*(web.url(f"/{n}.xml") for n in range(51)), root="sitemapindex"), "more than 50 sitemaps"),
        (xml(web.url("/ok.xml"), web.url("/gone.xml"), root="sitemapindex"), "gone.xml could not be fetched"),
        (web.url("/page.xml"), "is not a sitemap"),
        (web.url("/big.xml.gz"), "unpacks to over"),
    ]:
        with pytest.raises(Refused, match=message):
            pasted_pages(text)
    settings.FETCH_ALLOW_HOSTS, asked = [], len(web.requests)
    with pytest.raises(Refused, match="could not be fetched"):
        pasted_pages(xml(web.url("/ok.xml"), root="sitemapindex"))
    assert len(web.requests) == asked


def test_a_sitemap_fills_a_cell(study, lead):
    cell = factories.make_page(study).cell
    factories.client_for(lead).post(study.url("curation:add", cell.pk), {"addresses": xml(A, B), "containing": "fees"})
    assert list(cell.pages.filter(status="candidate").values_list("url", flat=True)) == [A]
