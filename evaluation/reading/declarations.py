"""Sentences that state the whole selection: "Answer: C, H", "The correct options are C and H"."""

import re
from typing import NamedTuple

from evaluation.reading.letters import NOUN, Listing, Options, mentioned
from evaluation.reading.verdicts import OptionVerdict, worded


class Declaration(NamedTuple):
    """A passage of a reply that states its answer.

    `letters` is None when it cannot be read safely.

    A tentative one is too weak to correct an earlier one. A repeatable one, "Correct answer: C", may be written
    once for each part of a question.
    """

    letters: frozenset[str] | None
    adds: bool = False
    tentative: bool = False
    repeatable: bool = False
    end: int = 0


_CHOSEN = r"(?:correct|right|best|final|valid|applicable|true|accurate|selected|supported|appropriate|likely)"
_BE = r"(?:is|are|would be|should be|will be|(?:appears?|seems?) to be|remains?|becomes?|includes?|est|sont)"
_CUE = re.compile(
    rf"\b(?:(?:answers?|selections?|réponses?|(?:正确|最终)?答案|{_CHOSEN} (?:{NOUN}|ones?"
    rf"|set|responses?)|my (?:choices?|picks?)"
    rf"|{NOUN} (?:that (?:apply|applies|are {_CHOSEN})|to select|correctes?|finale))(?:\(s\))?"
    rf"(?: ?(?:\([^()]{{0,60}}\) ?)?(?:[:=–→]|- |$)|[^.:;?]{{0,120}}? {_BE}(?:/are)?\b,?(?: as follows)? ?:?)"
    r"|(?:I(?:'d|'ll| would| will)?|you should|je)(?: also)? (?:select|choose|pick|go with|say|answer|choisis)\b:?"
    r"|(?:correct|valid|applicable) \w+ (?:is|are)(?= (?-i:[A-H])\b)|(?<=likely )correct:(?= )"
    r"|(?:(?:that|this|which) leaves|left with)\b|(?:change|revise|update|correct)\w* my answer to\b:?"
    r"|the following (?:\w+ )?(?:apply|are (?:correct|true))[:.]"
    r"|(?:^|(?<=[.,:] ))(?:select(?:ed)?|choose|correct|applies|apply|conclusion|summary|result|correction"
    r"|tl;dr|bottom line)(?: ?:|$)"
    r"|(?:^|(?<=[.,:] ))(?:select|choose)(?= (?-i:[A-H])\b))",
    re.I,
)
# Every cue holds one of these, and looking for them first is several times quicker.
_CUE_WORD = re.compile(
    r"answer|select|réponse|答案|cho[io]|pick|go with|say\b|leaves|left|following|conclusion|summary|result"
    r"|correction|tl;dr|bottom|option|statement|letter|item| ones?\b| set\b|response"
    r"|(?:correct|valid|appl\w+)(?: ?:|$| \w+ (?:is|are))"
)
_DISOWNED = re.compile(
    r"\b(?:incorrect|wrong|false|other|remaining|not|no|rejected|excluded|unselected|tempting|common|mauvaises?|autres"
    r"|initial|first|previous|earlier|original|possible|available)(?: \w+)? $"
    r"|\b(?:if|whether|unless|think|assume|format|e\.g\.|example)\b[^.:;]{0,60}$"
    r"|\b(?:has to|required to|must|shall) $",
    re.I,
)
_OWNED = re.compile(r"\bI think (?:that )?(?:the )?$", re.I)
_NOT_CHOSEN = re.compile(r"\b(?:not|incorrect|wrong|incorrectes?|other)\b|n't", re.I)
_ALSO = re.compile(r"\b(?:another|additional|second|also)(?: \w+)? $", re.I)
_SOFTENER = re.compile(
    r"(?:[ :,–]|(?:most )?(?:likely|probably|therefore|actually|also|clearly|thus|then|still|donc)\b)*", re.I
)
_NOTHING = re.compile(
    rf"(?:none|n/a|aucune?|no (?:correct )?{NOUN})"
    rf"(?: (?:of|des|de)(?: (?:the|these|ces|them|above|listed|given|provided|{NOUN}))+)?"
    r"(?= ?(?:$|[.(–,]| (?:are|is) (?:\w+ )?(?:correct|right|true|accurate|valid|supported)| appl| n'est))",
    re.I,
)
_HEDGE = re.compile(
    r"^[ ,(]*(?:and/|/)?(?:or|ou)\b|^ ?\?|^[^.]{0,40}\bexcept\b|^[-–]?[A-Z]\b|^(?:,| and|, and) [I-Z]\.?$"
)
_REJECTION = re.compile(r"\b(?:not|incorrect|wrong|false|rather than|instead of|excluded?|pas)\b|n't", re.I)
_SENTENCE_END = re.compile(r"(?<![A-H])[.!](?: |$)|[.!] (?=(?:Options?|The|This|These|Both|Note|I) )")
_CONCLUDING = re.compile(
    r"(?:^|(?<=[.!] ))(?:therefore|thus|so|hence|in (?:summary|short|conclusion)|overall|most likely|donc)[,:]? ", re.I
)
_CONCLUDED = re.compile(r"\.?$| (?:are|sont) (?:the |all |both )?(?:correct|right|true|best|valid)| apply\b")
_ONLY = re.compile(r"^only |\bonly\.?$", re.I)
_ENDS_THE_SENTENCE = re.compile(r"(?: only)?(?:$|\.(?: |$))")
_LATER_LABEL = re.compile(r"(?<=[,;] )[B-H](?=[.:)] \w)|(?<= and )[B-H](?=[.:)] \w)")
_NEW_CLAUSE = re.compile(
    r" (?:is|isn't|was|does|doesn't|would|may|might|could|applies|seems|are not|aren't|do not|don't)\b"
)
_SETTLING = re.compile(
    r"\b(?:actually|wait|correction|corrected|revised|updated|final|so|therefore|thus|hence|based on|reflection"
    r"|second thought|summary|conclusion|donc)\b",
    re.I,
)
_ELSEWHERE = re.compile(r" (?:would be|for|in|under)\b")
_PLAIN_OPENING = re.compile(r"\W*(?:(?:the|my|la|les|bonnes?|correct|two|three|four) )*", re.I)
_DENIAL = re.compile(r"(?:it(?: is|'s) )?not |it isn't ", re.I)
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
            adds = bool(_ALSO.search(before)) or "also" in text[cue.start() : start + 5].split()
            tentative, repeatable = _is_aside(before, cue[0]), cue[0].lower() == "correct answer:"
            found.append(Declaration(declared.letters, adds, tentative, repeatable, start + declared.end))
    return found or _concluded(text, options), open_cue


def standing_alone(text: str, options: Options) -> Declaration | None:
    """A line that is nothing but letters, or that says that no option applies."""
    if _NOTHING.match(text) and not mentioned(text) and not options.read(text):
        return Declaration(frozenset(), tentative=True)
    listing = options.read(text) or (options.run_together(text) if text.isupper() else None)
    if not listing or (len(listing.letters) == 1 and not _ONLY.search(text)):
        return None
    rest = text[listing.end :]
    if listing.letters == options.letters and worded(rest, opening_only=True) is OptionVerdict.YES:
        return _checked(listing, text, options)
    if not _ENDS_THE_SENTENCE.match(rest) or worded(rest):
        return None
    return _checked(listing, text, options)._replace(tentative=True)


def _is_aside(before: str, cue: str) -> bool:
    """Whether the answer may be to some other question: "In Ontario, the answer is A"."""
    opening = before.rsplit(". ", 1)[-1]
    if _SETTLING.search(opening):
        return False
    return bool(_ELSEWHERE.search(cue) or not _PLAIN_OPENING.fullmatch(opening))


def _declared(text: str, options: Options) -> Declaration | None:
    if listing := options.read(text) or options.run_together(text):
        rest = text[listing.end :]
        several = len(listing.letters) > 1
        if worded(rest, opening_only=True) is OptionVerdict.NO:
            return Declaration(None) if several else None
        # In "C and H; A is closed", the last letter opens a clause of its own.
        if several and (_NEW_CLAUSE.match(rest) or (";" in text[: listing.end] and rest.startswith(" are "))):
            return Declaration(None)
        return _checked(listing, text, options)
    if _NOTHING.match(text):
        return Declaration(frozenset())
    sentence = _first_sentence(options.blank_out(text))
    return Declaration(None) if mentioned(sentence) and not _DENIAL.match(sentence) else None


def _concluded(text: str, options: Options) -> list[Declaration]:
    """As in "Therefore, C and H". One letter is not enough: "So C is correct" may be one step of many."""
    found = []
    for cue in _CONCLUDING.finditer(text):
        listing = options.read(text, cue.end(), by_text=False)
        if listing and len(listing.letters) > 1 and _CONCLUDED.match(text, listing.end):
            found.append(_checked(listing, text, options))
    return found


def _checked(listing: Listing, text: str, options: Options) -> Declaration:
    """Another letter in the same sentence is a hedge or a missed pick, unless it is being turned down."""
    rest = options.blank_out(text[listing.end : listing.end + _WINDOW])
    if _HEDGE.match(rest) or (set(_LATER_LABEL.findall(rest)) - listing.letters and not _REJECTION.search(rest)):
        return Declaration(None)
    for clause in re.split(r";|\bbut\b|\bwhile\b", _first_sentence(rest)):
        if mentioned(clause) - listing.letters and not _REJECTION.search(clause):
            return Declaration(None)
    return Declaration(listing.letters, end=listing.end)


def _first_sentence(text: str) -> str:
    return _SENTENCE_END.split(text[:_WINDOW], maxsplit=1)[0]
