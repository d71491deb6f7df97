"""When two addresses named the same page."""

import ipaddress
import re
from urllib.parse import SplitResult, quote, unquote, unquote_to_bytes, urlsplit

import idna

from civi.text import clean

_TRACKING_PREFIXES = ("utm_", "pk_", "mtm_", "hsa_", "wt.")
_TRACKING_NAMES = re.compile(
    r"gclid|gclsrc|gbraid|wbraid|dclid|gad_source|gad_campaignid|srsltid|_ga|_gl|fbclid|igshid|msclkid|twclid|ttclid"
    r"|yclid|li_fat_id|mc_cid|mc_eid|mkt_tok|_hsenc|_hsmi|s_cid|cdc_aa_refval"
)
# "example.gov:8080/fees" starts like a scheme, but digits after the colon make it a host and port.
_SCHEME = re.compile(r"[a-z][a-z0-9+.-]*:(?!\d+(?:[/?#]|$))", re.IGNORECASE)
_HOST_NAME = re.compile(r"[a-z0-9_-]{1,63}(?:\.[a-z0-9_-]{1,63})*")


def page_key(url: str) -> str:
    """A string that is equal for two spellings of one page. Text that is no address is its own key."""
    parts = _split(url)
    host = _host(parts) if parts else ""
    if parts is None or not host:
        return clean(url).strip()
    site = f"[{host}]" if ":" in host else host.removeprefix("www.")
    if parts.port not in (None, 80, 443):
        site += f":{parts.port}"
    path = "/".join(_respelt(segment) for segment in parts.path.rstrip("/").split("/"))
    pairs = [field.replace("+", " ").partition("=") for field in parts.query.split("&") if field]
    query = sorted(f"{_respelt(name)}={_respelt(value)}" for name, _, value in pairs if not _is_tracking(name))
    return site + path + ("?" + "&".join(query) if query else "")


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


def _host(parts: SplitResult) -> str:
    host = unquote(parts.hostname or "").lower()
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


def _is_tracking(name: str) -> bool:
    name = unquote(name).lower()
    return name.startswith(_TRACKING_PREFIXES) or bool(_TRACKING_NAMES.fullmatch(name))
