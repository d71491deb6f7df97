"""What a reply says of one option: a tick, a cross, "Correct", "does not apply"."""

import re
from enum import Enum

from civi.compat._rules_0_1.markup import CROSS, DOUBT, EMPTY_BOX, TICK


class Verdict(Enum):
    YES = "yes"
    NO = "no"
    UNSURE = "unsure"


_GOOD = r"(?:correcte?s?|true|right|valid|accurate|applicable|supported|confirmed|selected|vraie?s?|exacte?s?)"
_BAD = (
    r"(?:incorrecte?s?|false|wrong|invalid|inaccurate|unsupported|untrue|faux|fausses?|distractors?|ruled out"
    r"|rejected|eliminated|unlikely)"
)
_SUBJECT = r"(?:(?:so|thus|therefore|hence),? )?(?:(?:this|that|it|which)(?: option| statement| one| choice)?(?:'s)? )?"
_VERB = r"(?:(?:is|are|est|sont|seems?|appears?|looks?)(?: to be)? )?"
_ADVERB = (
    r"(?:(?:also|both|all|indeed|clearly|definitely|likely|probably|generally|therefore|aussi|également|the|an?) ){0,3}"
)
# A verdict is a clause of its own, which keeps "Valid passport" and "No fee is charged" from being one.
_CLAUSE_END = (
    r"(?: (?:answers?|options?|choices?|statements?|too|as well|here))?"
    r"(?= ?(?:$|[.,;:!)(–→✓✗])| (?:-|because|since|as|per|according|based|for|under|in|by|and|but|while|car)(?: |$))"
)
_VERDICT = re.compile(
    rf"(?:^|(?<=[.:;(–→✓✗!=-])) ?{_SUBJECT}{_VERB}{_ADVERB}(?:"
    r"(?P<UNSURE>(?:partially|partly|possibly|potentially|may be|might be|could be|not entirely|not necessarily)"
    rf" (?:{_GOOD}|{_BAD})|(?:may|might|could)(?: also)? (?:apply|be (?:{_GOOD}|acceptable))"
    r"|unclear|uncertain|maybe|possibly|unsure|not sure)"
    rf"|(?P<NO>{_BAD}|(?:not|isn't|aren't|n'est pas|ne sont pas) {_ADVERB}(?:{_GOOD}|listed|mentioned|stated)"
    r"|(?:not |ir)relevant(?: to th\w+ question)?"
    r"|(?:does|do) ?(?:not|n't) apply|(?:do not|don't) select|no(?! (?!-)\w)|non(?! \w))"
    rf"|(?P<YES>{_GOOD}|applies|apply(?=$|\.)|select(?=$|\.)|yes|oui)"
    rf"){_CLAUSE_END}",
    re.I,
)
_EXCEPTION = re.compile(
    r",? \(?(?:but|only|if|unless|however)\b| (?:for|in|under) [^.;]{0,80}\b(?:but|not|only)\b", re.I
)
_ASKING = re.compile(r"\b(?:is )?(?:correct|applies|selected|supported)[?:] (?=(?:yes|no|true|false)(?! \w))", re.I)


def marked(text: str) -> Verdict | None:
    """The verdict that signs give."""
    yes, no = TICK in text, CROSS in text or EMPTY_BOX in text
    if DOUBT in text or (yes and no):
        return Verdict.UNSURE
    return Verdict.YES if yes else Verdict.NO if no else None


def worded(text: str, *, opening_only: bool = False) -> Verdict | None:
    """The verdict that words give; unsure when they give two."""
    text = _ASKING.sub("", text)
    clauses = [_VERDICT.match(text)] if opening_only else _VERDICT.finditer(text)
    verdicts = {
        Verdict.UNSURE if found["YES"] and _EXCEPTION.match(text, found.end()) else Verdict[str(found.lastgroup)]
        for found in clauses
        if found
    }
    return Verdict.UNSURE if len(verdicts) > 1 else next(iter(verdicts), None)
