"""Fetching through the environment's proxy. Name look-ups are faked, and only the loopback proxy is connected to."""

import os
import socket
import ssl
from datetime import UTC, datetime, timedelta

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from civi.clients import _connection
from civi.clients.fetch_faults import FetchFailed
from civi.clients.private_networks import check_public
from civi.clients.web import Fetcher
from tests.standins.web import Proxy, Reply


@pytest.fixture
def certificate(tmp_path):
    key, name, now = ec.generate_private_key(ec.SECP256R1()), x509.Name.from_rfc4514_string("CN=x"), datetime.now(UTC)
    builder = x509.CertificateBuilder(name, name, key.public_key(), 1, now - timedelta(1), now + timedelta(1))
    builder = builder.add_extension(x509.SubjectAlternativeName([x509.DNSName("city.example")]), critical=False)
    pem = serialization.Encoding.PEM
    private = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    (path := tmp_path / "site.pem").write_bytes(builder.sign(key, hashes.SHA256()).public_bytes(pem) + private)
    return path


@pytest.fixture
def proxy(monkeypatch, certificate):
    real = socket.getaddrinfo

    def look_up(host, *arguments, **keywords):
        if host in (Proxy.host, "inside.example"):
            return real(Proxy.host, *arguments, **keywords)
        raise socket.gaierror

    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(certificate)
    monkeypatch.setattr(socket, "getaddrinfo", look_up)
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    with Proxy({"http://city.example/fees": "Plain", "/fees": "Secure"}, tls=tls) as proxy:
        monkeypatch.setenv("HTTP_PROXY", proxy.url())
        monkeypatch.setenv("HTTPS_PROXY", proxy.url())
        yield proxy


def reason(url, **options):
    with pytest.raises(FetchFailed) as caught:
        Fetcher(**options).get(url)
    return caught.value.reason


def test_pages_come_through_the_proxy_with_their_certificate_checked(proxy, certificate, monkeypatch):
    assert Fetcher().get("http://city.example/fees").content == b"Plain"
    assert reason("https://city.example/fees") == "certificate"
    monkeypatch.setattr(_connection, "_tls", lambda: ssl.create_default_context(cafile=certificate))
    assert Fetcher().get("https://city.example/fees").content == b"Secure"
    assert proxy.paths[-2:] == ["city.example:443", "/fees"]
    proxy["/fees"] = Reply("x" * 400, drip=0.05)
    assert reason("https://city.example/fees", deadline=0.5) == "timed-out"


def test_a_private_host_is_refused_before_the_proxy_hears_of_it(proxy):
    proxy["http://city.example/old"] = Reply(redirect="http://inside.example/")
    urls = ["https://inside.example/", "http://city.example/old", "http://wiki.internal/", proxy.url("/fees")]
    assert {reason(url) for url in urls} == {"private-address"}
    assert all("city.example" in path for path in proxy.paths)
    proxy["http://inside.example/"] = "Listed"
    assert Fetcher(allow_hosts=["inside.example"]).get("http://inside.example/").content == b"Listed"


def test_no_proxy_is_obeyed_and_an_unusable_proxy_is_a_failed_fetch(proxy, monkeypatch):
    monkeypatch.setenv("NO_PROXY", "city.example")
    monkeypatch.setenv("HTTP_PROXY", "gopher://proxy.example")
    assert (reason("https://city.example/fees"), reason("http://town.example/")) == ("unreachable", "unreachable")
    assert proxy.requests == []


@pytest.mark.parametrize("host", ["intranet", "a.LOCAL.", "a.localhost", "10.0.0.1.", "0x7f.0x1", "::ffff:a.b"])
def test_a_name_that_only_a_proxy_could_look_up_must_look_public(host):
    check_public("www.gov.example", [])
    with pytest.raises(FetchFailed, match="private"):
        check_public(host, [])
