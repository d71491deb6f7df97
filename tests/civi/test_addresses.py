import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from civi.addresses import checked_url, host_of, page_key
from civi.errors import Refused

PAGE = "https://city.example/Fees/caf%C3%A9?a=1&b=x%20y"


@pytest.mark.parametrize(
    "spelling",
    [
        "http://city.example/Fees/caf%C3%A9?a=1&b=x%20y",
        "HTTPS://WWW.City.Example.:443/Fees/caf%c3%a9/?a=1&b=x%20y#top",
        "city.example/%46ees/café?b=x+y&a=1",
        " https://city.example/Fees/café?utm_source=chat&a=1&gclid=9&b=x y ",
    ],
)
def test_spellings_of_one_page_share_a_key(spelling):
    assert page_key(spelling) == page_key(PAGE)


@pytest.mark.parametrize(
    ("old", "new"),
    [("Fees", "fees"), ("a=1", "a=2"), ("a=1&", ""), ("example", "example:8443"), ("s/c", "s%2Fc"), ("&", "%26")],
)
def test_path_case_other_parameters_and_ports_count(old, new):
    assert page_key(PAGE.replace(old, new)) != page_key(PAGE)


@settings(derandomize=True, max_examples=200, deadline=None)
@given(
    st.sampled_from(["", "http://", "https://[", "//a.b:"]), st.text(st.characters() | st.sampled_from("/:@[]%.\ud800"))
)
def test_any_cited_text_gives_a_storable_key_and_host(start, rest):
    assert b"\x00" not in page_key(start + rest).encode()
    assert host_of(start + rest).isascii()


@pytest.mark.parametrize(
    ("url", "host"),
    [
        ("https://WWW.City.Example.:443/a", "www.city.example"),
        ("https://montréal.example/", "xn--montral-fya.example"),
        ("https://city.example@other.example/", "other.example"),
        ("https://other.example\\@city.example/", "other.example"),
        ("city.example:8080/a", "city.example"),
        ("http://[2001:DB8::1]:80/", "2001:db8::1"),
        ("mailto:clerk@city.example", ""),
        ("/fees", ""),
        ("see the website", ""),
        ("http://[", ""),
    ],
)
def test_host(url, host):
    assert host_of(url) == host


@pytest.mark.parametrize(
    ("typed", "url"),
    [
        ("  city.example/fees\u200b\n", "https://city.example/fees"),
        ("<HTTP://city.example/Fee table.pdf>", "http://city.example/Fee%20table.pdf"),
        ("localhost:8000/a", "https://localhost:8000/a"),
    ],
)
def test_typed_addresses_are_completed(typed, url):
    assert checked_url(typed) == url


@pytest.mark.parametrize(
    ("typed", "cause"),
    [
        (" ", "Enter"),
        ("javascript:alert(1)", "must start with"),
        ("ftp://city.example/", "must start with"),
        ("https://me:secret@city.example/", "password"),
        ("https://", "not a web address"),
        ("parking", "not a web address"),
        ("parking fees.", "not a web address"),
        ("https://city.example:99999/", "not a web address"),
        ("https://city.example/a\nb", "not a web address"),
        ("https://city.example/" + "a" * 2000, "2,000"),
    ],
)
def test_bad_addresses_are_refused_with_the_cause(typed, cause):
    with pytest.raises(Refused, match=cause):
        checked_url(typed)


@pytest.mark.parametrize(
    ("one", "other", "same"),
    [
        ("/#/dog-licence", "/#/parking", False),
        ("/#!dog-licence", "/", False),
        ("/#/fees?ward=1", "/#/fees?ward=2", False),
        ("/#/parking/?utm_source=x#top", "#!/parking", True),
        ("/#/", "/#top", True),
        ("/fees;jsessionid=0A1B.node2?lang=en", "/fees?lang=en", True),
        ("/fees?PHPSESSID=abc&CFID=1&CFTOKEN=2&sessionid=9f8e7d6c", "/fees", True),
        ("/(S(lit3py55t21z5v55vlm25s55))/fees?sid=0123456789abcdef0123", "/fees", True),
        ("/bills?SessionId=93", "/bills?SessionId=94", False),
        ("/service?sid=12", "/service?sid=13", False),
    ],
)
def test_a_hash_route_names_a_page_and_a_session_id_does_not(one, other, same):
    assert (page_key(f"https://city.example{one}") == page_key(f"https://city.example{other}")) is same
