"""Web addresses: reading one that a person typed, and telling when two name the same page."""

import ipaddress
import re
from urllib.parse import SplitResult, quote, unquote, unquote_to_bytes, urlsplit

import idna

from civi.errors import Refused
from civi.text import clean

MAX_URL_LENGTH = 2000

_TRACKING_PREFIXES = ("utm_", "pk_", "mtm_", "hsa_", "wt.")
_TRACKING_NAMES = re.compile(
    r"gclid|gclsrc|gbraid|wbraid|dclid|gad_source|gad_campaignid|srsltid|_ga|_gl|fbclid|igshid|msclkid|twclid|ttclid"
    r"|yclid|li_fat_id|mc_cid|mc_eid|mkt_tok|_hsenc|_hsmi|s_cid|cdc_aa_refval"
)
_SESSION_PARAMETER = re.compile(
    r"(?:jsessionid|phpsessid|aspsessionid\w*|asp\.net_sessionid|cfid|cftoken|oscsid|zenid)=.*"
    # Legislatures number their sittings under the same names, as in SessionId=93 and session=2023R1.
    r"|sess(?:ion)?[_-]?id=(?!\d{1,6}$|\d{2,4}[a-z_-]{1,4}\d{0,2}$).*"
    r"|(?:sid|session)=(?=.*\d)(?=.*[a-z])[a-z\d]{16,}"
)
_SESSION_IN_PATH = re.compile(
    r";(?:jsessionid|phpsessid|sessionid|sid)=[^/;]*|/\((?:[a-z]\([\w-]+\))+\)(?=/|$)", re.IGNORECASE
)
# "example.gov:8080/fees" starts like a scheme, but digits after the colon make it a host and port.
_SCHEME = re.compile(r"[a-z][a-z0-9+.-]*:(?!\d+(?:[/?#]|$))", re.IGNORECASE)
_HOST_NAME = re.compile(r"[a-z0-9_-]{1,63}(?:\.[a-z0-9_-]{1,63})*")
_INVISIBLE = re.compile("[\u00ad\u200b\u200e\u200f\u2060\ufeff]")
_WRAPPERS = {"<>", '""', "''", "“”", "‘’"}


def page_key(url: str) -> str:
    """A string that is equal for two spellings of one page. Text that is no address is its own key."""
    parts = _split(url)
    if parts is None or not (host := normalise_host(parts.hostname or "")):
        return clean(url).strip()
    site = f"[{host}]" if ":" in host else host.removeprefix("www.")
    if parts.port not in (None, 80, 443):
        site += f":{parts.port}"
    route = hash_route(url)
    return site + _resource(parts.path, parts.query) + (route and "#" + route)


def hash_route(url: str) -> str:
    """The page that a fragment such as `#/parking` or `#!parking` names in a single-page app; "" for an anchor."""
    fragment = clean(url).strip().partition("#")[2]
    if not fragment.startswith(("/", "!")):
        return ""
    path, _, query = re.split("#|:~:", fragment)[0].lstrip("!/").partition("?")
    return _resource("/" + path, query)


def with_hash_route(final_url: str, url: str) -> str:
    """Where redirects led from `url`, with its hash route, which no server sees and a browser keeps."""
    return f"{final_url}#{url.partition('#')[2]}" if hash_route(url) and "#" not in final_url else final_url


def host_of(url: str) -> str:
    """The address's host, normalised; "" if there is none."""
    parts = _split(url)
    return normalise_host(parts.hostname or "") if parts else ""


def is_local(url: str) -> bool:
    return host_of(url) in ("localhost", "127.0.0.1", "::1")


def checked_url(text: str) -> str:
    """A typed or pasted address, made ready to fetch."""
    url = _INVISIBLE.sub("", clean(text)).strip()
    if url[:1] + url[-1:] in _WRAPPERS:
        url = url[1:-1].strip()
    if not url:
        raise Refused("Enter a web address.")
    full = _with_scheme(url).replace(" ", "%20")
    if len(full) > MAX_URL_LENGTH:
        raise Refused(f"A web address can have at most {MAX_URL_LENGTH:,} characters; this one has {len(full):,}.")
    parts = _split(full)
    if parts and parts.username is not None:
        raise Refused("A web address must not hold a user name or password.")
    if not full.lower().startswith(("http:", "https:")):
        raise Refused(f"“{url}” is not a web address: it must start with http:// or https://.")
    host = host_of(full)
    # Without this, any single word would pass as the name of a host.
    bare_word = not _SCHEME.match(url) and host != "localhost" and not set(host) & set(".:")
    if not host or bare_word or not full.isprintable():
        raise Refused(f"“{url}” is not a web address.")
    scheme, _, rest = full.partition(":")
    return f"{scheme.lower()}:{rest}"


def _with_scheme(url: str) -> str:
    return url if _SCHEME.match(url) else "https://" + url.removeprefix("//")


def _split(url: str) -> SplitResult | None:
    try:
        # Browsers read a backslash as a slash, so it ends the host.
        parts = urlsplit(_with_scheme(clean(url).strip().replace("\\", "/")))
        _ = parts.port
    except ValueError:
        return None
    return parts if parts.scheme in ("http", "https") else None


def normalise_host(host: str) -> str:
    """A host in lower-case ASCII as browsers spell it (IDNA 2008), without a final dot; "" if it is no host."""
    host = unquote(host).lower()
    try:
        if ":" in host:
            return str(ipaddress.IPv6Address(host))
        if not host.isascii():
            host = idna.encode(host, uts46=True).decode("ascii")
    except ValueError:
        return ""
    host = host.rstrip(".")
    return host if len(host) <= 253 and _HOST_NAME.fullmatch(host) else ""


def _respelt(part: str) -> str:
    return quote(unquote_to_bytes(part), safe="")


def _resource(path: str, query: str) -> str:
    path = "/".join(map(_respelt, _SESSION_IN_PATH.sub("", path).rstrip("/").split("/")))
    pairs = [field.replace("+", " ").partition("=") for field in _SESSION_IN_PATH.sub("", query).split("&") if field]
    kept = sorted(f"{_respelt(name)}={_respelt(value)}" for name, _, value in pairs if not _is_tracking(name, value))
    return path + ("?" + "&".join(kept) if kept else "")


def _is_tracking(name: str, value: str) -> bool:
    """Whether a parameter identifies the visit and not the page."""
    name = unquote(name).lower()
    is_session = _SESSION_PARAMETER.fullmatch(f"{name}={value.lower()}")
    return name.startswith(_TRACKING_PREFIXES) or bool(_TRACKING_NAMES.fullmatch(name) or is_session)
