"""A reply's shape: its declarations, its remarks on options, and its lists of options with the line that leads each."""

import re
from dataclasses import dataclass, field
from enum import Enum, auto

from civi.compat._rules_0_1.declarations import Declaration, declarations, standing_alone
from civi.compat._rules_0_1.letters import LABEL, NOUN, TAG, Options, mentioned, names_something_else
from civi.compat._rules_0_1.markup import Line
from civi.compat._rules_0_1.verdicts import Verdict, marked, worded


class Lead(Enum):
    """What the line above a list says of it: these are right, right too, wrong, to be gone through, doubtful..."""

    CHOSEN = auto()
    ADDED = auto()
    REJECTED = auto()
    REVIEWED = auto()
    DOUBTED = auto()
    OFFERED = auto()
    PLAIN = auto()


@dataclass
class Entry:
    letters: frozenset[str]
    verdict: Verdict | None
    line: Line
    comment: str
    explanation: Line | None = None


@dataclass
class OptionList:
    lead: Lead
    entries: list[Entry] = field(default_factory=list)
    unread_bullets: set[int] = field(default_factory=set)

    @property
    def letters(self) -> frozenset[str]:
        return frozenset().union(*(entry.letters for entry in self.entries))

    @property
    def has_unread_item(self) -> bool:
        """Whether a bullet at the entries' own depth names no option that we know: it may be one in other words."""
        return any(entry.line.bulleted and entry.line.indent in self.unread_bullets for entry in self.entries)


@dataclass
class Remark:
    """A verdict in prose: "Option C is also correct"."""

    letters: frozenset[str]
    verdict: Verdict
    adds: bool


class SecondThought:
    """The reply changes its mind about some option, in words that may not be readable."""


Part = Declaration | OptionList | Remark | SecondThought

_LEADING_SIGNS = re.compile(r"[✓✗☐⚠ –]*(?:(?:(?:in)?correct|true|false|yes|no)(?::| [-–]) )?", re.I)
_LONGEST_BOLD_TITLE = 40
_AFTER_LABEL = re.compile(r"$|[.:,;)]| and$| ?[-–(✓✗☐⚠→=]")
_LEADS = {
    Lead.DOUBTED: re.compile(r"\b(?:possibl[ey]|uncertain|unclear|partially|partly|maybe|might|borderline)\b|⚠", re.I),
    Lead.REJECTED: re.compile(
        r"\b(?:incorrect\w*|wrong|false|not|invalid|distractors?|exclu\w+|reject\w+"
        r"|rule[ds]? out|eliminated|unsupported|contradicted|inapplicable"
        rf"|others|the rest|(?:other|remaining|autres) {NOUN}|mauvaises|fausses)\b|n't|✗",
        re.I,
    ),
    Lead.ADDED: re.compile(r"\b(?:also|additionally) (?:correct|true|valid|appl\w+)", re.I),
    Lead.REVIEWED: re.compile(
        r"\b(?:each|evaluat\w+|analy[sz]\w+|review\w*|assess\w*|breakdown|go(?:ing)? through|explanations?|reasoning"
        r"|why|rationale|notes?|let me|let's|chaque)\b",
        re.I,
    ),
    Lead.CHOSEN: re.compile(r"^(?:✓ ?)?(?:correct|true|applicable|supported)\b|^✓|^what applies", re.I),
    Lead.OFFERED: re.compile(r"\b(?:(?:you|they) (?:can|must|may)\b.{0,160}|are|apply|includes?):$", re.I),
}
# A heading about the subject, not about the options: which side is chosen depends on what the question asks for.
_SIDE = re.compile(
    r"\b(?:(?P<against>ineligible|prohibited|disallowed|excluded)"
    r"|eligible|allowed|permitted|qualif\w+|covered|accepted|required)\b",
    re.I,
)
_LONGEST_SIDE_TITLE = 50
# These leads speak only of a list that comes straight after them.
_SHORT_LIVED = (Lead.PLAIN, Lead.OFFERED, Lead.CHOSEN)
_ABOUT_THE_OTHERS = re.compile(
    rf"\b(?:(?:other|remaining|incorrect|wrong|autres) {NOUN}|the others|the rest|the following\W*$)", re.I
)
_LABEL = re.compile(LABEL)
_SUPPORT = re.compile(r"(?:evidence|source|quote|reason):$", re.I)
_SUPPOSING = re.compile(r"\b(?:if|whether|unless|neither|nor|or|think|assume|that)(?: options?)? \(?$", re.I)
_SECOND_THOUGHT = re.compile(
    r"(?:^|[.!,–] |but )(?:wait(?=[,.!:]| [-–]|$)|actually|correction|edit:|oops|sorry)"
    r"|on (?:second thought|reflection)|scratch that|(?:my|made a) mistake|I was wrong|I missed"
    r"|I should (?:also )?(?:add|include|remove)|should (?:also )?be (?:added|included|removed|dropped)",
    re.I,
)
_DENIAL = re.compile(r" (?:is|are|does|do) ?(?:not|n't)\b")


def outline(lines: list[Line], options: Options) -> list[Part]:
    parts: list[Part] = []
    current = OptionList(Lead.PLAIN)
    for line in lines:
        declared, open_cue = declarations(line.text, options)
        if not declared and _may_stand_alone(line, current) and (alone := standing_alone(line.text, options)):
            declared = [alone._replace(tentative=current.lead is not Lead.CHOSEN)]
        entry = _entry(line, options)
        if entry and not (declared and entry.verdict is None):
            current = _add(entry, current, parts)
            parts += _remarks(options.blank_out(entry.comment), options)
        elif declared:
            parts += [*declared, *_remarks(line.text[declared[-1].end :], options)]
            current = OptionList(Lead.CHOSEN if open_cue else Lead.REVIEWED)
        else:
            parts += _remarks(line.text, options)
            if current.entries and _explains(line, current, open_cue):
                last = current.entries[-1]
                last.explanation = line
                last.verdict = last.verdict or marked(line.text) or worded(line.text)
            elif open_cue:
                current = OptionList(Lead.ADDED if _lead(line, options) is Lead.ADDED else Lead.CHOSEN)
            elif _is_title(line) or current.entries or (current.lead in _SHORT_LIVED and not line.bulleted):
                current = OptionList(_lead(line, options))
            if line.bulleted and not _is_title(line):
                current.unread_bullets.add(line.indent)
    return parts


def _may_stand_alone(line: Line, current: OptionList) -> bool:
    """Bare letters are an answer, unless they belong to a list or sit under a heading such as "Incorrect"."""
    if current.entries:
        return not line.bulleted and not line.indent and current.lead is not Lead.CHOSEN
    return not line.bulleted and current.lead not in (Lead.REJECTED, Lead.DOUBTED)


def _add(entry: Entry, current: OptionList, parts: list[Part]) -> OptionList:
    """Put the entry in its list, and return that list. An option that comes round again starts a new one."""
    if current.entries:
        last = current.entries[-1]
        if entry.letters == last.letters and last.verdict is None:
            last.verdict = entry.verdict
            return current
        goes_back = last.explanation and min(entry.letters) < min(last.letters) and current.lead is Lead.CHOSEN
        if goes_back or any(entry.letters & earlier.letters for earlier in current.entries):
            current = OptionList(Lead.REJECTED if current.lead is Lead.REJECTED else Lead.REVIEWED)
    if not current.entries:
        parts.append(current)
    current.entries.append(entry)
    return current


def _entry(line: Line, options: Options) -> Entry | None:
    """A line that begins with an option, by its letter or by its text."""
    signs = _LEADING_SIGNS.match(line.text)
    start = signs.end() if signs else 0
    listing = options.read(line.text, start)
    if not listing:
        return _tagged_entry(line, options)
    comment = line.text[listing.end :]
    if line.text[listing.end - 1] != ")" and not _AFTER_LABEL.match(comment):
        verdict = worded(comment, opening_only=True) or (Verdict.NO if _DENIAL.match(comment) else None)
        return Entry(listing.letters, verdict, line, comment) if verdict and line.bulleted else None
    prefix = line.text[:start]
    verdict = marked(prefix + comment) or worded(prefix) or worded(options.blank_out(comment))
    return Entry(listing.letters, verdict, line, comment)


def _tagged_entry(line: Line, options: Options) -> Entry | None:
    """A bullet that gives its letter in brackets: "In person, at a centre (C)"."""
    tags = list(TAG.finditer(line.text)) if line.bulleted else []
    if len(tags) != 1 or tags[0][1] not in options.letters:
        return None
    comment = options.blank_out(TAG.sub("", line.text))
    return Entry(frozenset(tags[0][1]), marked(comment) or worded(comment), line, comment)


def _explains(line: Line, current: OptionList, open_cue: bool) -> bool:
    """Whether a line is about the option above it, rather than the heading of what follows."""
    last = current.entries[-1]
    if line.indent > last.line.indent or (_SUPPORT.match(line.text) and not line.heading):
        return True
    awaits_verdict = last.verdict is None and current.lead not in (Lead.REJECTED, Lead.CHOSEN)
    if awaits_verdict and not line.heading and not line.text.endswith(":") and worded(line.text):
        return True
    return not (open_cue or _is_title(line) or _ABOUT_THE_OTHERS.search(line.text))


def _is_title(line: Line) -> bool:
    return line.heading or line.text.endswith(":") or (line.bold and len(line.text) < _LONGEST_BOLD_TITLE)


def _lead(line: Line, options: Options) -> Lead:
    last_sentence = line.text.rsplit(". ", 1)[-1]
    lead = next((lead for lead, pattern in _LEADS.items() if pattern.search(last_sentence)), Lead.PLAIN)
    side = _is_title(line) and len(last_sentence) <= _LONGEST_SIDE_TITLE and _SIDE.search(last_sentence)
    if not side or lead not in (Lead.PLAIN, Lead.REJECTED, Lead.OFFERED):
        return lead
    if options.negative_question:
        return Lead.DOUBTED
    return Lead.REJECTED if side["against"] or lead is Lead.REJECTED else Lead.OFFERED


def _remarks(text: str, options: Options) -> list[Part]:
    parts: list[Part] = []
    if _SECOND_THOUGHT.search(text) and mentioned(options.blank_out(text)):
        parts.append(SecondThought())
    end = 0
    for label in _LABEL.finditer(text):
        start = label.start()
        if start < end or names_something_else(text, start):
            continue
        if listing := options.read(text, start, by_text=False):
            end = listing.end
            verdict = worded(text[end : end + 120].lstrip(")"), opening_only=True)
            if verdict:
                adds = "also" in text[end : end + 16].split()
                supposed = _SUPPOSING.search(text, max(0, start - 20), start)
                parts.append(Remark(listing.letters, Verdict.UNSURE if supposed else verdict, adds))
    return parts
