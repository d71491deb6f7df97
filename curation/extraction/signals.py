"""Evidence for curators' hints. It never decides anything.

| Key | Value |
|---|---|
| `format` | html, pdf or text |
| `extractor` | the version of the rules that read it; absent before 2 |
| `words` | how many the text has |
| `language` | the one that the page declares, if it does |
| `no_ai` | the noai and noimageai directives found, each as a line of evidence |
| `tdm_reservation` | reservations of text and data mining rights, each as a line of evidence |
| `tdm_policy`, `terms_url` | an address, or "" |
| `link_word_share`, `prose_words` | the share of words in links; the words in sentences and table rows (HTML only) |
| `probably_hub` | the page points to other pages and says little itself (HTML only) |
"""

import re
from collections.abc import Iterable, Mapping
from typing import Any

from civi.languages import declared_language
from civi.words import count_words
from curation.extraction.result import tidy

# The last two are the whole site's, and only a fetch adds them: see `curation.site_policies`.
RESTRICTIONS = ("no_ai", "tdm_reservation", "tdm_policy", "terms_url", "ai_robots", "site_tdm")

_LANGUAGE_FIELDS = ("content-language", "language", "dc.language", "dcterms.language")
_NO_AI = re.compile(r"\bno(?:image)?ai\b", re.IGNORECASE)
# Embedded maps and checks for robots bring their makers' terms with them.
_VENDOR = re.compile(r"https?://(?:\w+\.)?(?:google|hcaptcha|cloudflare|mapbox)\.com/")
# In order of preference.
_TERMS = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        r"terms (?:of (?:use|service)|(?:and|&) conditions)|conditions of use|conditions d.utilisation",
        r"^(?:terms|legal|avis)$|copyright|droits? d.auteur|legal notice|(?:web ?)?site polic|important notices",
        r"disclaimer",
    )
]


def restrictions(headers: Mapping[str, str], metas: Iterable[tuple[str, str]] = ()) -> dict[str, Any]:
    found: dict[str, Any] = {"no_ai": [], "tdm_reservation": [], "tdm_policy": "", "terms_url": ""}
    declared = [("Header", *pair) for pair in headers.items()] + [("Meta tag", *pair) for pair in metas]
    for where, name, value in declared:
        name, value = tidy(name).lower()[:100], tidy(value)[:500]
        evidence = f"{where} {name}: {value}"
        if ("bot" in name and _NO_AI.search(value)) or _NO_AI.fullmatch(name):
            found["no_ai"].append(evidence)
        elif name == "tdm-reservation" and value == "1":
            found["tdm_reservation"].append(evidence)
        elif name == "tdm-policy" and value.startswith(("http://", "https://")):
            found["tdm_policy"] = value
    return found


def language(
    attributes: Iterable[str], headers: Mapping[str, str], metas: Iterable[tuple[str, str]] = ()
) -> dict[str, str]:
    """The page's declared language, from `lang` attributes, or else a meta tag, or else the header.

    A list of several languages declares none.
    """
    named = [value for name, value in [*metas, *headers.items()] if name.lower() in _LANGUAGE_FIELDS]
    tag = next(filter(None, map(declared_language, [*attributes, *named])), "")
    return {"language": tag} if tag else {}


def terms_link(links: list[list[str]]) -> str:
    """The last match wins, because a site's own terms are in its footer and a programme's are in the content."""
    short = [(url, label) for url, label in reversed(links) if len(label) < 50 and not _VENDOR.match(url)]
    return next((url for pattern in _TERMS for url, label in short if pattern.search(label)), "")


def hub_evidence(lines: list[str], structure: list[Any], link_words: int, links: int) -> dict[str, Any]:
    """Link density alone misleads: hubs describe each link, and service pages list their forms."""
    counts = [count_words(line) for line in lines]
    prose = sum(count for count, entry in zip(counts, structure, strict=True) if count >= 12 or entry[0] == "tr")
    share = min(link_words / sum(counts), 1.0)
    return {
        "link_word_share": round(share, 3),
        "prose_words": prose,
        "probably_hub": links >= 6 and share >= 0.15 and prose < links * 18 and prose < 500,
    }
