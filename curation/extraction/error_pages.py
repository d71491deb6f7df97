"""Detecting error pages sent with a good status: bot challenges, soft 404s, outage notices and JavaScript shells.

Only short texts are suspected, and only by whole phrases: a real page may well explain why access was denied.
"""

import re

from civi.words import count_words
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
    r"|page (?:introuvable|non trouvée)|seite (?:wurde )?nicht gefunden|p[aá]gina (?:no|não) encontrada"
    r"|pagina (?:non trovata|niet gevonden)|页面不存在|ページが見つかりません))(?:\W+(?:error )?404)?"
)
_MISSING = re.compile(
    r"page (?:that )?you(?: are|'re| were| have)? (?:looking for|requested|trying to \w+) "
    r"(?:\w+ ){0,3}(?:not|cannot|can't|doesn't|couldn't|no longer|moved|removed)"
    r"|requested (?:page|url) (?:\S+ )?(?:could not be|was not) found"
)
_OUTAGE_TITLE = re.compile(r"(?:50\d\W*)?(?:service (?:temporarily )?unavailable|bad gateway|internal server error)")
_MAINTENANCE_TITLE = re.compile(
    r"(?:(?:web ?)?site |system |service |page )?(?:is )?(?:(?:currently|temporarily) )?"
    r"(?:(?:(?:down|closed|offline) for|under|undergoing|en|in) )?(?:(?:scheduled|planned|routine) )?"
    r"(?:maintenance(?: mode| notice| page| in progress| en cours)?|unavailable|offline|outage|downtime"
    r"|under construction)|onderhoud|przerwa techniczna|технические работы|(?:서비스|시스템) 점검(?: 중| 안내)?"
    r"|we(?:'ll| will) be (?:right )?back(?: soon| shortly)?|(?:sitio )?(?:en )?mantenimiento"
    r"|wartung(?:sarbeiten|smodus)?"
    r"|(?:site |sito )?(?:em manutenção|in manutenzione)|(?:系统|网站)(?:升级)?维护中?|(?:システム)?メンテナンス中?"
)
_SITE_IS_DOWN = re.compile(
    r"(?:(?:(?:web ?)?site|page|portal|system|server|online services?|this service|the service|\.(?:gov|ca|au))"
    r" (?:is|are)|we(?: are|'re)) (?:\w+ ){0,2}(?:(?:down|offline|unavailable|not available)\b(?! (?:to|in|on)\b)"
    r"|(?:under|undergoing|performing|doing|carrying out|closed for) (?:\w+ ){0,2}maintenance"
    r"|being (?:updated|upgraded)|(?:updating|upgrading|improving|making improvements to) (?:our|this) (?:web ?)?site"
    r"|experiencing technical)|unavailable (?:for|due to) (?:\w+ )?maintenance"
    r"|\b(?:site|sitio|sito|portail|portal|página|(?:web)?seite|website)\b.{0,40}"
    r"(?:en maintenance|indisponible|en mantenimiento|em manutenção|in manutenzione|gewartet|wartungsarbeiten"
    r"|(?:vorübergehend|derzeit|zurzeit) nicht (?:erreichbar|verfügbar)|tijdelijk niet (?:beschikbaar|bereikbaar))"
    r"|wartungsarbeiten.{0,40}(?:seite|website|portal)|(?:系统|网站)正在.{0,6}维护|メンテナンス中"
)
_COME_BACK = re.compile(
    r"try again|(?:check|come|be) back|back (?:online|soon|shortly)|apolog|sorry|patience|inconvenience"
    r"|réessay|plus tard|später|más tarde|mais tarde|più tardi|稍后|しばらく"
    r"|bald wieder|verständnis|geduld|disculp|excuses|przeprasz|извинен|양해"
)
_AMOUNT = re.compile(r"[$€£] ?\d|\d ?[$€£%]")
_MOVED = re.compile(r"(?:this|the) (?:web ?)?(?:page|document) has (?:been )?moved|if you are not \w* ?redirected")
_NEEDS_SCRIPTS = re.compile(
    r"(?:enable|turn on|activate|requires?|needs?|without|activer|activez) (?:le )?javascript"
    r"|javascript (?:is |must be |doit être |est )?(?:required|disabled|enabled|not enabled|turned off|activé|requis)"
)
_PLACEHOLDER = re.compile(r"loading|please wait|chargement|redirecting|sorry to interrupt|css error|\{\{")
_TITLE_PARTS = re.compile(r" [|:–—/·-] |: ")


def refuse_error_page(titles: list[str], text: str, *, markup: str = "", filled_by_scripts: bool = False) -> None:
    """Raise `NotContent` unless `text` is a page's own. `titles` are its title and first heading."""
    words = count_words(text[:20_000])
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
    if words <= _SHORT and _is_maintenance_notice(names, text):
        raise NotContent("maintenance", "The site sent a notice that it is down, instead of the page. Try again later.")
    if words <= _VERY_SHORT and _MOVED.search(body) and not FIGURE.search(body):
        raise NotContent("not-found", "The site says that this page has moved. Add its new address.")
    if words <= _SHORT and _is_shell(text, filled_by_scripts):
        raise NotContent("needs-javascript", "The page is empty until a browser runs its JavaScript.")
    if not any(character.isalnum() for character in body):
        raise NotContent("empty", "The page has no text.")


def _is_maintenance_notice(names: list[str], text: str) -> bool:
    """A page with facts of its own may carry such a notice as a banner, and a pool too closes for maintenance."""
    if _AMOUNT.search(text):
        return False
    sentences = [_plain(sentence) for sentence in re.split(r"\n|(?<=[.!]) |。", text)]
    titled = any(map(_MAINTENANCE_TITLE.fullmatch, names))
    if titled and (count_words(text) < 15 or any(map(_COME_BACK.search, sentences))):
        return True
    rest = [sentence for sentence in sentences if not (_SITE_IS_DOWN.search(sentence) or _COME_BACK.search(sentence))]
    return any(map(_SITE_IS_DOWN.search, sentences)) and (titled or count_words(" ".join(rest)) < 30)


def _is_shell(text: str, filled_by_scripts: bool) -> bool:
    lines = [_plain(line) for line in text.split("\n")]
    asks = any(map(_NEEDS_SCRIPTS.search, lines))
    rest = [line for line in lines if not _NEEDS_SCRIPTS.search(line) and not (asks and "browser" in line)]
    own = " ".join(line for line in rest if not (len(line) < 80 and _PLACEHOLDER.match(line)))
    words = count_words(own)
    if words >= 4 and FIGURE.search(own):
        return False
    if asks:
        return words < 25
    return filled_by_scripts and words < 12 and not re.search(r"\w \w+\.(?: |$)|\w{3}[。！।။។]", own)


def _plain(text: str) -> str:
    return " ".join(text.lower().replace("’", "'").split())
