"""Sentences that state the whole selection: "Answer: C, H", "The correct options are C and H"."""

import re
from typing import NamedTuple

from evaluation.reading.letters import NOUN, Listing, Options, mentioned
from evaluation.reading.verdicts import Verdict, worded


class Declaration(NamedTuple):
    """`letters` is None when the reply declares something that cannot be read safely."""

    letters: frozenset[str] | None
    adds: bool = False


_CHOSEN = r"(?:correct|right|best|final|valid|applicable|true|accurate|selected|supported|appropriate|likely)"
_BE = r"(?:is|are|would be|should be|will be|(?:appears?|seems?) to be|remains?|becomes?|est|sont)"
_CUE = re.compile(
    rf"\b(?:(?:answers?|selections?|réponses?|{_CHOSEN} (?:{NOUN}|ones?|set|responses?)|my (?:choices?|picks?)"
    rf"|{NOUN} (?:that (?:apply|applies|are correct)|to select|correctes?|finale))(?:\(s\))?"
    rf"(?: ?(?:\([^()]{{0,60}}\) ?)?(?:[:=–→]|- |$)|[^.:;?]{{0,120}}? {_BE}(?:/are)?\b,?(?: as follows)? ?:?)"
    r"|(?:I(?:'d|'ll| would| will)?|you should|je) (?:select|choose|pick|go with|say|answer|choisis)\b:?"
    r"|(?:that|this|which) leaves\b|(?:change|revise|update|correct)\w* my answer to\b:?"
    r"|the following (?:\w+ )?(?:apply|are (?:correct|true))[:.]"
    r"|(?:^|(?<=[.,:] ))(?:select(?:ed)?|choose|correct|applies|apply|conclusion|summary|result|correction)(?: ?:|$)"
    r"|(?:^|(?<=[.,:] ))(?:select|choose)(?= (?-i:[A-H])\b))",
    re.I,
)
_CUE_WORD = re.compile(
    r"answer|select|réponse|correct|right|best|final|valid|appl|true|accurate|supported|appropriate|likely|cho[io]|pick"
    r"|go with|say|leaves|conclusion|summary|result"
)
_DISOWNED = re.compile(
    r"\b(?:incorrect|wrong|false|other|remaining|not|no|rejected|excluded|unselected|tempting|common|mauvaises?|autres"
    r"|initial|first|previous|earlier|original|possible|available)(?: \w+)? $"
    r"|\b(?:if|whether|unless|think|assume|format|e\.g\.|example)\b[^.:;]{0,60}$",
    re.I,
)
_OWNED = re.compile(r"\bI think (?:that )?(?:the )?$", re.I)
_NOT_CHOSEN = re.compile(r"\b(?:not|incorrect|wrong|incorrectes?|other)\b|n't", re.I)
_ALSO = re.compile(r"\b(?:another|additional|second|also)(?: \w+)? $", re.I)
_SOFTENER = re.compile(
    r"(?:[ :,–]|(?:most )?(?:likely|probably|therefore|actually|clearly|thus|then|still|donc)\b)*", re.I
)
_NOTHING = re.compile(
    rf"(?:none|n/a|aucune?|no {NOUN})(?= ?(?:$|[.(–,]| of (?:the|these|them)| des| are| is| appl))", re.I
)
_HEDGE = re.compile(r"^[ ,(]*(?:and/|/)?(?:or|ou)\b|^ ?\?|^[-–]?[A-Z]\b|^(?:,| and|, and) [I-Z]\.?$")
_REJECTION = re.compile(r"\b(?:not|incorrect|wrong|false|rather than|instead of|excluded?|pas)\b|n't", re.I)
_SENTENCE_END = re.compile(r"(?<![A-H])[.!](?: |$)|[.!] (?=(?:Options?|The|This|These|Both|Note|I) )")
_CONCLUDING = re.compile(
    r"(?:^|(?<=[.!] ))(?:therefore|thus|so|hence|in (?:summary|short|conclusion)|overall|donc)[,:]? ", re.I
)
_CONCLUDED = re.compile(r"\.?$| (?:are|sont) (?:the |all |both )?(?:correct|right|true)| apply\b")
_WINDOW = 400


def declarations(text: str, options: Options) -> tuple[list[Declaration], bool]:
    """The declarations in a line, and whether it ends on a cue that leaves the selection to the lines below."""
    found = []
    open_cue = False
    for cue in _CUE.finditer(text) if _CUE_WORD.search(text.lower()) else ():
        before = text[max(0, cue.start() - 70) : cue.start()]
        if (_DISOWNED.search(before) and not _OWNED.search(before)) or _NOT_CHOSEN.search(cue[0]):
            continue
        softener = _SOFTENER.match(text, cue.end())
        start = softener.end() if softener else cue.end()
        if text[start : start + 16].lower() in ("", "the following:", "these:"):
            open_cue = True
        elif declared := _declared(text[start : start + 4 * _WINDOW], options):
            found.append(declared._replace(adds=bool(_ALSO.search(before))))
    return found or _concluded(text, options), open_cue


def standing_alone(text: str, options: Options) -> Declaration | None:
    """A line that is nothing but letters, or that says that no option applies."""
    if _NOTHING.match(text) and not mentioned(text) and not options.read(text):
        return Declaration(frozenset())
    listing = options.read(text) or (options.run_together(text) if text.isupper() else None)
    if listing and len(listing.letters) > 1 and re.match(r"$|\.(?: |$)| only\.?$", text[listing.end :]):
        return None if worded(text[listing.end :], opening_only=False) else _checked(listing, text, options)
    return None


def _declared(text: str, options: Options) -> Declaration | None:
    if listing := options.read(text) or options.run_together(text):
        if worded(text[listing.end :], opening_only=True) is Verdict.NO:
            return None
        return _checked(listing, text, options)
    if _NOTHING.match(text):
        return Declaration(frozenset())
    sentence = _first_sentence(options.blank_out(text))
    return Declaration(None) if mentioned(sentence) and not sentence.startswith("not ") else None


def _concluded(text: str, options: Options) -> list[Declaration]:
    """ "Therefore, C and H." One letter is not enough: "So C is correct" may be one step of many."""
    found = []
    for cue in _CONCLUDING.finditer(text):
        listing = options.read(text, cue.end(), by_text=False)
        if listing and len(listing.letters) > 1 and _CONCLUDED.match(text, listing.end):
            found.append(_checked(listing, text, options))
    return found


def _checked(listing: Listing, text: str, options: Options) -> Declaration:
    """Another letter in the same sentence is a hedge or a missed pick, unless it is being turned down."""
    rest = options.blank_out(text[listing.end : listing.end + _WINDOW])
    if _HEDGE.match(rest):
        return Declaration(None)
    for clause in re.split(r";|\bbut\b|\bwhile\b", _first_sentence(rest)):
        if mentioned(clause) - listing.letters and not _REJECTION.search(clause):
            return Declaration(None)
    return Declaration(listing.letters)


def _first_sentence(text: str) -> str:
    return _SENTENCE_END.split(text[:_WINDOW], maxsplit=1)[0]
