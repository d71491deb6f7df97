"""A reply's shape: its declarations, its remarks on options, and its lists of options with the line that leads each."""

import re
from dataclasses import dataclass, field
from enum import Enum, auto

from evaluation.reading.declarations import Declaration, declarations, standing_alone
from evaluation.reading.letters import LABEL, NOUN, Options, mentioned, names_something_else
from evaluation.reading.markup import Line
from evaluation.reading.verdicts import Verdict, marked, worded


class Lead(Enum):
    CHOSEN = auto()
    REJECTED = auto()
    REVIEWED = auto()
    DOUBTED = auto()
    PLAIN = auto()


@dataclass
class Entry:
    letters: frozenset[str]
    verdict: Verdict | None
    line: Line
    comment: str


@dataclass
class OptionList:
    lead: Lead
    lead_text: str = ""
    entries: list[Entry] = field(default_factory=list)


@dataclass
class Remark:
    """A verdict in prose: "Option C is also correct"."""

    letters: frozenset[str]
    verdict: Verdict


class SecondThought:
    """The reply changes its mind about some option, in words that may not be readable."""


Part = Declaration | OptionList | Remark | SecondThought

_LEADING_SIGNS = re.compile(r"[✓✗☐⚠ –]*(?:(?:(?:in)?correct|true|false|yes|no)(?::| [-–]) )?", re.I)
_AFTER_LABEL = re.compile(r"$|[.:,)]| ?[-–(✓✗☐⚠→=]")
_LEADS = {
    Lead.DOUBTED: re.compile(r"\b(?:possibl[ey]|uncertain|unclear|partially|partly|maybe|might|borderline)\b|⚠", re.I),
    Lead.REJECTED: re.compile(
        r"\b(?:incorrect\w*|wrong|false|not|invalid|distractors?|exclu\w+|reject\w+|ruled? out|eliminated|unsupported"
        rf"|others|the rest|(?:other|remaining|autres) {NOUN}|mauvaises|fausses)\b|n't|✗",
        re.I,
    ),
    Lead.REVIEWED: re.compile(
        r"\b(?:each|evaluat\w+|analy[sz]\w+|review\w*|assess\w*|breakdown|go(?:ing)? through|explanations?|reasoning"
        r"|why|rationale|notes?|let me|let's|chaque)\b",
        re.I,
    ),
    Lead.CHOSEN: re.compile(r"^(?:✓ ?)?(?:correct|true|applicable)\b|^✓|^what applies", re.I),
}
_ABOUT_THE_OTHERS = re.compile(rf"\b(?:(?:other|remaining|incorrect|wrong|autres) {NOUN}|the others|the rest)\b", re.I)
_LABEL = re.compile(LABEL)
_SUPPOSING = re.compile(r"\b(?:if|whether|unless|neither|nor|or|think|assume|that)(?: options?)? \(?$", re.I)
_SECOND_THOUGHT = re.compile(
    r"\b(?:wait|actually|correction|on (?:second thought|reflection)|scratch that"
    r"|I should (?:also )?(?:add|include|remove))\b",
    re.I,
)


def outline(lines: list[Line], options: Options) -> list[Part]:
    parts: list[Part] = []
    current = OptionList(Lead.PLAIN)
    awaited = False
    for line in lines:
        declared, open_cue = declarations(line.text, options)
        entry = _entry(line, options)
        if current.lead is not Lead.REJECTED or not (line.bulleted or not current.entries):
            alone = None if declared else standing_alone(line.text, options)
            if alone and (awaited or not line.bulleted) and not (awaited and line.bulleted and alone.letters):
                declared = [alone]
        if entry and not (declared and entry.verdict is None):
            if current.entries and entry.letters <= current.entries[-1].letters and entry.line.indent:
                current.entries[-1].verdict = current.entries[-1].verdict or entry.verdict
                continue
            if _starts_again(current, entry):
                current = OptionList(Lead.REJECTED if current.lead is Lead.REJECTED else Lead.REVIEWED)
            if not current.entries:
                parts.append(current)
            current.entries.append(entry)
            parts += _remarks(options.blank_out(entry.comment), options)
        elif declared or open_cue:
            parts += [*declared, *_remarks(line.text, options)[: 0 if declared else None]]
            current = OptionList(Lead.CHOSEN if open_cue else Lead.REVIEWED, line.text)
        else:
            parts += _remarks(line.text, options)
            if current.entries and not _leads(line, current):
                _continue(current.entries[-1], line)
            elif current.entries or _leads(line, current) or current.lead in (Lead.PLAIN, Lead.CHOSEN):
                current = OptionList(_lead(line), line.text)
        awaited = open_cue
    return parts


def _entry(line: Line, options: Options) -> Entry | None:
    """A line that begins with an option, by its letter or by its text."""
    signs = _LEADING_SIGNS.match(line.text)
    start = signs.end() if signs else 0
    listing = options.read(line.text, start)
    if not listing:
        return None
    comment = line.text[listing.end :]
    if line.text[listing.end - 1] != ")" and not _AFTER_LABEL.match(comment):
        verdict = worded(comment, opening_only=True)
        return Entry(listing.letters, verdict, line, comment) if verdict and line.bulleted else None
    prefix = line.text[:start]
    verdict = marked(prefix + comment) or worded(prefix) or worded(options.blank_out(comment))
    return Entry(listing.letters, verdict, line, comment)


def _starts_again(current: OptionList, entry: Entry) -> bool:
    return any(entry.letters & earlier.letters for earlier in current.entries)


def _leads(line: Line, current: OptionList) -> bool:
    """Whether a line heads what follows, rather than explaining the option above it."""
    if current.entries and line.indent > current.entries[-1].line.indent:
        return False
    titled = line.heading or line.text.endswith(":") or (line.bold and len(line.text) < 40 and not worded(line.text))
    return titled or bool(_ABOUT_THE_OTHERS.search(line.text))


def _lead(line: Line) -> Lead:
    last_sentence = line.text.rsplit(". ", 1)[-1]
    return next((lead for lead, pattern in _LEADS.items() if pattern.search(last_sentence)), Lead.PLAIN)


def _continue(entry: Entry, line: Line) -> None:
    entry.verdict = entry.verdict or marked(line.text) or worded(line.text)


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
                supposed = _SUPPOSING.search(text, max(0, start - 20), start)
                parts.append(Remark(listing.letters, Verdict.UNSURE if supposed else verdict))
    return parts
