"""Detecting a redirect that leads away from a page: to the home page, or to a page for errors or signing in."""

import re
from urllib.parse import urlsplit

from civi.addresses import hash_route, host_of
from curation.extraction import NotContent

_LANGUAGE = r"(?:[a-z]{2}(?:[-_][a-z]{2})?|eng|fra)"
_HOME_NAME = r"(?:index|default|home(?:page)?|main|welcome|pages|accueil|inicio|start(?:seite)?)"
_HOME = re.compile(rf"(?:/(?:{_LANGUAGE}|{_HOME_NAME}(?:[-_]{_LANGUAGE})?)(?:\.[a-z]{{2,5}})?){{0,4}}/*")
_ERROR = re.compile(
    r"/(?:(?:site-?|under-?)?maintenance|outage|offline|unavailable|errors?|(?:error-?)?(?:404|50\d)"
    r"|(?:page-?)?not-?found|log-?in|sign-?in)(?:\.[a-z]{2,5})?/*$"
)
_NAMES_A_PAGE = re.compile(r"(?:^|&)(?:p|q|\w*id|page\w*|title|view|section)=")


def refuse_catch_all_redirect(url: str, final_url: str) -> None:
    """Raise `NotContent` if a request for `url` ended where a site sends requests that it cannot serve."""
    asked, reached = (urlsplit(address.lower()).path for address in (url, final_url))
    words = re.findall(r"[a-z]{3,}", asked.rstrip("/").rpartition("/")[2].partition(".")[0])
    # city.example/parking may well lead to parking.city.example.
    has_own_site = any(word in host_of(final_url) and word not in host_of(url) for word in words)
    if _is_home(final_url) and not _is_home(url) and not has_own_site:
        where = "a home page"
    elif (error := _ERROR.search(reached)) and not any(word in error[0] for word in words) and not _ERROR.search(asked):
        where = "a page for errors, outages or signing in"
    else:
        return
    raise NotContent("redirected", f"The site redirects to {where}, {final_url}, so this page may be gone.")


def _is_home(url: str) -> bool:
    parts = urlsplit(url.lower())
    return bool(_HOME.fullmatch(parts.path.partition(";")[0])) and not (
        _NAMES_A_PAGE.search(parts.query) or hash_route(url)
    )
