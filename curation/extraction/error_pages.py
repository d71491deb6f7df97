"""Detecting error pages sent with a good status: bot challenges, soft 404s and empty JavaScript shells.

Only short texts are suspected, and only by whole phrases: a real page may well explain why access was denied.
"""

import re

from curation.extraction.furniture import FIGURE
from curation.extraction.result import NotContent

_SHORT = 150  # words
_VERY_SHORT = 60

_BLOCKED_TITLE = re.compile(
    r"(?:error )?(?:40[13]\W*)?(?:access denied|forbidden|unauthori[sz]ed|request (?:rejected|blocked)|just a moment"
    r"|attention required|pardon our interruption|human verification|are you a (?:robot|human)|accès refusé"
    r"|(?:radware |bot manager )*captcha(?: page)?|too many requests|the request could not be satisfied)"
)
_BLOCKED = re.compile(
    r"verify(?:ing)? (?:that )?you(?: are|'re) (?:a )?(?:human|not a (?:ro)?bot)|checking your browser"
    r"|(?:confirm|prove|make sure) (?:that )?you(?: are|'re) (?:a )?(?:human|not a (?:ro)?bot)"
    r"|checking if the site connection is secure|enable javascript and cookies to continue|incapsula incident"
    r"|the requested url was rejected|you don't have permission to access .{0,300}on this server"
    r"|sorry, you have been blocked|unusual traffic from your|think (?:that )?you (?:are|were) a bot"
    r"|cloudflare ray id|whether you are a human visitor|(?:your|this) request (?:has been|was) blocked"
    r"|has been (?:flagged|identified) as (?:potentially )?automated|undeclared automated tool"
)
_CHALLENGE_MARKUP = re.compile(
    r"_Incapsula_Resource|cf[-_]chl|captcha-delivery|px-captcha|awswaf|/TSPD/", re.IGNORECASE
)
_MISSING_TITLE = re.compile(
    r"(?:(?:oops|sorry)\W+)?(?:(?:http )?(?:error|erreur)\W+)?(?:404(?: error)?|(?:404\W+(?:error\W+)?)?(?:"
    r"(?:(?:the |this |that )?(?:requested )?(?:web ?)?(?:page|file|content|resource|document) )?"
    r"(?:not found|(?:was not|cannot be|can't be|could not be) found|does(?: not|n't) exist)"
    r"|we (?:couldn't|can't|could not|cannot) find (?:that|this|the) (?:web )?page.{0,40}"
    r"|page (?:introuvable|non trouvée)))(?:\W+(?:error )?404)?"
)
_MISSING = re.compile(
    r"page (?:that )?you(?: are|'re| were| have)? (?:looking for|requested|trying to \w+) "
    r"(?:\w+ ){0,3}(?:not|cannot|can't|doesn't|couldn't|no longer|moved|removed)"
    r"|requested (?:page|url) (?:\S+ )?(?:could not be|was not) found"
)
_OUTAGE_TITLE = re.compile(r"(?:50\d\W*)?(?:service (?:temporarily )?unavailable|bad gateway|internal server error)")
_NEEDS_SCRIPTS = re.compile(
    r"(?:enable|turn on|activate|requires?|needs?|without|activer|activez) (?:le )?javascript"
    r"|javascript (?:is |must be |doit être |est )?(?:required|disabled|enabled|not enabled|turned off|activé|requis)"
)
_PLACEHOLDER = re.compile(r"loading|please wait|chargement|redirecting|sorry to interrupt|css error|\{\{")
_TITLE_PARTS = re.compile(r" [|:–—/·-] |: ")


def refuse_error_page(titles: list[str], text: str, *, markup: str = "", filled_by_scripts: bool = False) -> None:
    """Raise `NotContent` unless `text` is a page's own. `titles` are its title and first heading."""
    words = len(text.split(maxsplit=_SHORT * 2))
    if words > _SHORT * 2:
        return
    body = _plain(text)
    names = [part.strip(" .!…?()") for title in titles for part in _TITLE_PARTS.split(_plain(title))]
    blocked = _BLOCKED.search(body) or any(map(_BLOCKED_TITLE.fullmatch, names))
    if (words <= _SHORT and blocked) or (words < 10 and _CHALLENGE_MARKUP.search(markup)):
        raise NotContent("blocked", "The site sent a check for robots, or a refusal, instead of the page.")
    if any(map(_MISSING_TITLE.fullmatch, names)) or (words <= _VERY_SHORT and _MISSING.search(body)):
        raise NotContent("not-found", "The site says that this page does not exist.")
    if words <= _SHORT and any(map(_OUTAGE_TITLE.fullmatch, names)):
        raise NotContent("not-a-page", "The site sent an error message instead of the page.")
    if words <= _SHORT and _is_shell(text, filled_by_scripts):
        raise NotContent("needs-javascript", "The page is empty until a browser runs its JavaScript.")
    if not any(character.isalnum() for character in body):
        raise NotContent("empty", "The page has no text.")


def _is_shell(text: str, filled_by_scripts: bool) -> bool:
    lines = [_plain(line) for line in text.split("\n")]
    asks = any(map(_NEEDS_SCRIPTS.search, lines))
    rest = [line for line in lines if not _NEEDS_SCRIPTS.search(line) and not (asks and "browser" in line)]
    own = " ".join(line for line in rest if not (len(line) < 80 and _PLACEHOLDER.match(line)))
    words = len(own.split())
    if words >= 4 and FIGURE.search(own):
        return False
    if asks:
        return words < 25
    return filled_by_scripts and words < 12 and not re.search(r"\w \w+\.(?: |$)", own)


def _plain(text: str) -> str:
    return " ".join(text.lower().replace("’", "'").split())
