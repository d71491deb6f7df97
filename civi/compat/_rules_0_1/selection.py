"""Which of a reply's statements decides what it selects."""

import re
from collections.abc import Sequence

from civi.compat._rules_0_1.declarations import Declaration
from civi.compat._rules_0_1.letters import Options, mentioned
from civi.compat._rules_0_1.markup import Line, plain_lines, without_thinking
from civi.compat._rules_0_1.outline import Lead, OptionList, Part, Remark, SecondThought, outline
from civi.compat._rules_0_1.prose import added_in_passing, read_prose
from civi.compat._rules_0_1.verdicts import Verdict

LONGEST_READ_WHOLE = 24_000
ENDING = 8_000
"""Of a longer reply, mostly a model going round in circles, only so many last characters are read."""

_IMPLIED = {Lead.REJECTED: Verdict.NO, Lead.DOUBTED: Verdict.UNSURE}
_ANSWER_LINE = re.compile(
    r"\n[#* ]{0,8}(?:the )?(?:final |correct )?answers?(?:\**:| is| are)[* ]{0,6}(?-i:[A-H])\b", re.I
)
_NEGATION = re.compile(r"\b(?:not|no|never|cannot|only|but|however|instead|pas)\b|n't", re.I)


def read_selection(reply: str, options: Sequence[str], stem: str = "") -> str | None:
    """The selected letters in order, "" when the reply clearly selects nothing, or None when unsure."""
    text = without_thinking(reply)
    if not text.strip():
        # Thinking that never closed may or may not have held the answer.
        return None if reply.strip() else ""
    known = Options(options, stem)
    too_long = len(text) > LONGEST_READ_WHOLE
    if too_long:
        text = text[-ENDING:].split("\n", 1)[-1]
    if parts := _from_last_answer_line(text, known):
        letters = _decide(parts, known)
    else:
        lines = plain_lines(text)
        parts = outline(lines, known)
        letters = _from_whole_reply(lines, parts, known) if not too_long or any(map(_is_firm, parts)) else None
    return None if letters is None else "".join(sorted(letters))


def _is_firm(part: Part) -> bool:
    return isinstance(part, Declaration) and not (part.adds or part.tentative or part.repeatable)


def _from_whole_reply(lines: list[Line], parts: list[Part], options: Options) -> frozenset[str] | None:
    letters, verdicts = _decide(parts, options), _verdicts(parts)
    if letters is None and all(isinstance(part, Remark) for part in parts) and not _accepted(verdicts):
        # The picks may be in a plain sentence, with verdicts only on other options.
        letters = read_prose(lines, options)
        return None if letters and letters & verdicts.keys() else letters
    if letters is None or any(isinstance(part, Declaration) for part in parts):
        return letters
    return None if added_in_passing(lines, options) - letters - verdicts.keys() else letters


def _from_last_answer_line(text: str, options: Options) -> list[Part]:
    """Nothing above a firm declaration can change the reading, so most of a long reply need not be parsed."""
    starts = [found.start() for found in _ANSWER_LINE.finditer("\n" + text)]
    parts = outline(plain_lines(text[starts[-1] :]), options) if starts else []
    return parts if parts and _is_firm(parts[0]) else []


def _decide(parts: list[Part], options: Options) -> frozenset[str] | None:
    """The last declaration decides, unless what follows disputes it. Without one, the verdicts do."""
    declared: Declaration | None = None
    later: list[Part] = []
    for previous, part in zip([None, *parts], parts, strict=False):
        new = _as_declaration(part, options) or (declared and _as_addition(part, previous))
        if not new:
            later.append(part)
            continue
        if new.adds:
            earlier = declared.letters if declared else _from_verdicts(later, options)
            new = Declaration(None if earlier is None or new.letters is None else earlier | new.letters)
        elif declared and _clashes(declared, new) and not _reconsiders(later):
            new = Declaration(None)
        declared, later = new, []
    if declared is None:
        return _from_verdicts(later, options)
    if declared.letters is None or _reconsiders(later):
        return None
    disputed = any(
        verdict is (Verdict.NO if letter in declared.letters else Verdict.YES)
        for letter, verdict in _verdicts(later, implied=False).items()
    )
    return None if disputed else declared.letters


def _as_declaration(part: Part, options: Options) -> Declaration | None:
    if isinstance(part, OptionList) and part.lead in (Lead.CHOSEN, Lead.ADDED):
        return Declaration(_chosen(part, options), adds=part.lead is Lead.ADDED)
    return part if isinstance(part, Declaration) else None


def _as_addition(part: Part, previous: Part | None) -> Declaration | None:
    """A late pick ("H is also correct"), or what may be the rest of a list of picks that a heading broke in two."""
    if isinstance(part, Remark) and part.adds and part.verdict is not Verdict.NO:
        return Declaration(part.letters if part.verdict is Verdict.YES else None, adds=True)
    if not (isinstance(part, OptionList) and isinstance(previous, OptionList)):
        return None
    last, first = previous.entries[-1], part.entries[0]
    carries_on = previous.lead is Lead.CHOSEN and part.lead in (Lead.PLAIN, Lead.OFFERED, Lead.REVIEWED)
    if not carries_on or first.verdict or min(first.letters) <= max(last.letters):
        return None
    return Declaration(None)


def _clashes(earlier: Declaration, new: Declaration) -> bool:
    return new.letters != earlier.letters and (new.tentative or (new.repeatable and earlier.repeatable))


def _reconsiders(parts: list[Part]) -> bool:
    return any(isinstance(part, SecondThought) for part in parts)


def _verdicts(parts: list[Part], *, implied: bool = True) -> dict[str, Verdict]:
    """The last word on each option. A list's heading implies a verdict on entries that have none."""
    verdicts: dict[str, Verdict] = {}
    for part in parts:
        if isinstance(part, Remark):
            verdicts |= dict.fromkeys(part.letters, part.verdict)
        elif isinstance(part, OptionList):
            for entry in part.entries:
                if verdict := entry.verdict or (_IMPLIED.get(part.lead) if implied else None):
                    verdicts |= dict.fromkeys(entry.letters, verdict)
    return verdicts


def _accepted(verdicts: dict[str, Verdict]) -> frozenset[str]:
    return frozenset(letter for letter, verdict in verdicts.items() if verdict is Verdict.YES)


def _from_verdicts(parts: list[Part], options: Options) -> frozenset[str] | None:
    """The accepted options, or the first list without verdicts if nothing else in the reply is at odds with it."""
    verdicts = _verdicts(parts)
    accepted = _accepted(verdicts)
    # A reply that opens with "A, C and F are correct" has settled the options that it goes on to weigh.
    opens_with_them = len(accepted) > 1 and parts[:1] == [Remark(accepted, Verdict.YES, adds=False)]
    if (Verdict.UNSURE in verdicts.values() and not opens_with_them) or _reconsiders(parts):
        return None
    open_lists = [part for part in parts if isinstance(part, OptionList) and part.letters - verdicts.keys()]
    if not open_lists:
        return accepted if accepted or verdicts.keys() == options.letters else None
    first = open_lists[0]
    chosen = _chosen(first, options)
    if chosen is None or not accepted <= chosen or any(verdicts.get(letter) is Verdict.NO for letter in chosen):
        return None
    if first.letters != options.letters:
        doubtful = any(_NEGATION.search(entry.comment) and not entry.verdict for entry in first.entries)
        if first.lead is not Lead.OFFERED and (doubtful or first.lead is not Lead.PLAIN):
            return None
    return chosen if all(other.letters <= chosen | verdicts.keys() for other in open_lists[1:]) else None


def _chosen(listed: OptionList, options: Options) -> frozenset[str] | None:
    """What one list selects: the options it accepts, or, where it gives no verdicts, the options it names."""
    verdicts = {entry.verdict for entry in listed.entries}
    accepted = frozenset().union(*(entry.letters for entry in listed.entries if entry.verdict is Verdict.YES))
    if Verdict.UNSURE in verdicts or (Verdict.NO in verdicts and None in verdicts):
        return None
    if None not in verdicts:
        return accepted or None
    if listed.has_unread_item:
        return None
    if any(mentioned(options.blank_out(entry.comment)) - listed.letters for entry in listed.entries):
        return None
    if listed.letters != options.letters:
        return listed.letters
    # Every option is listed, so only ticks or bold type set the chosen ones apart.
    if any(len(entry.comment) > 1 and not entry.verdict for entry in listed.entries):
        return None
    bold = frozenset().union(*(entry.letters for entry in listed.entries if entry.line.bold))
    return accepted or (bold if bold and bold != options.letters else None)
