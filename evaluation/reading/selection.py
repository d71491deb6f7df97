"""Which of a reply's statements decides what it selects."""

import re
from collections.abc import Sequence

from evaluation.reading.declarations import Declaration
from evaluation.reading.letters import Options, mentioned
from evaluation.reading.markup import Line, plain_lines, without_thinking
from evaluation.reading.outline import Lead, OptionList, Part, Remark, SecondThought, outline
from evaluation.reading.verdicts import Verdict

_REFUSAL = re.compile(
    r"\bI(?:'m| am)? (?:can't|cannot|can not|couldn't|could not|unable to|not able to|won't|don't (?:know|have)"
    r"|do not (?:know|have)|(?:was|wasn't) (?:un|not )?able to)\b|\bnone of (?:the|these)\b|\bje ne (?:peux|sais) pas",
    re.I,
)
_NEGATION = re.compile(r"\b(?:not|no|never|cannot|only|but|however|instead|pas)\b|n't", re.I)
_LONGEST_REFUSAL = 600


def read_selection(reply: str, options: Sequence[str]) -> str | None:
    """The selected letters in order, "" when the reply clearly selects nothing, or None when unsure."""
    lines = plain_lines(without_thinking(reply))
    if not lines:
        # Thinking that never closed may or may not have held the answer.
        return None if reply.strip() else ""
    known = Options(options)
    parts = outline(lines, known)
    if not parts:
        return "" if _refuses(lines, known) else None
    letters = _decide(parts, known)
    return None if letters is None else "".join(sorted(letters))


def _decide(parts: list[Part], options: Options) -> frozenset[str] | None:
    """The last declaration decides, unless what follows disputes it. Without one, the verdicts do."""
    declared: Declaration | None = None
    later: list[Part] = []
    for part in parts:
        if isinstance(part, OptionList) and part.lead is Lead.CHOSEN:
            part = Declaration(_chosen(part, options))
        if not isinstance(part, Declaration):
            later.append(part)
            continue
        if part.adds and declared and declared.letters and part.letters:
            part = Declaration(declared.letters | part.letters)
        declared, later = part, []
    verdicts = _verdicts(later)
    if declared is None:
        return _from_verdicts(later, verdicts, options)
    if declared.letters is None or any(isinstance(part, SecondThought) for part in later):
        return None
    disputed = any(
        verdict is (Verdict.NO if letter in declared.letters else Verdict.YES) for letter, verdict in verdicts.items()
    )
    return None if disputed else declared.letters


def _verdicts(parts: list[Part]) -> dict[str, Verdict]:
    """The last word on each option."""
    verdicts: dict[str, Verdict] = {}
    for part in parts:
        if isinstance(part, Remark):
            verdicts |= dict.fromkeys(part.letters, part.verdict)
        elif isinstance(part, OptionList):
            implied = {Lead.REJECTED: Verdict.NO, Lead.DOUBTED: Verdict.UNSURE}.get(part.lead)
            for entry in part.entries:
                if verdict := entry.verdict or implied:
                    verdicts |= dict.fromkeys(entry.letters, verdict)
    return verdicts


def _from_verdicts(parts: list[Part], verdicts: dict[str, Verdict], options: Options) -> frozenset[str] | None:
    if Verdict.UNSURE in verdicts.values() or any(isinstance(part, SecondThought) for part in parts):
        return None
    accepted = frozenset(letter for letter, verdict in verdicts.items() if verdict is Verdict.YES)
    open_lists = [part for part in parts if isinstance(part, OptionList) and _letters(part) - verdicts.keys()]
    if not open_lists:
        return accepted if accepted or verdicts.keys() == options.letters else None
    first = open_lists[0]
    chosen = _chosen(first, options)
    if chosen is None or not accepted <= chosen or any(verdicts.get(letter) is Verdict.NO for letter in chosen):
        return None
    if _letters(first) != options.letters:
        doubtful = any(_NEGATION.search(entry.comment) and not entry.verdict for entry in first.entries)
        if doubtful or first.lead is not Lead.PLAIN:
            return None
    return chosen if all(_letters(other) <= chosen | verdicts.keys() for other in open_lists[1:]) else None


def _chosen(listed: OptionList, options: Options) -> frozenset[str] | None:
    """What one list selects: the options it accepts, or, where it gives no verdicts, the options it names."""
    verdicts = {entry.verdict for entry in listed.entries}
    accepted = frozenset().union(*(entry.letters for entry in listed.entries if entry.verdict is Verdict.YES))
    if Verdict.UNSURE in verdicts or (Verdict.NO in verdicts and None in verdicts):
        return None
    if None not in verdicts:
        return accepted or None
    if any(mentioned(options.blank_out(entry.comment)) - _letters(listed) for entry in listed.entries):
        return None
    if _letters(listed) != options.letters:
        return _letters(listed)
    # Every option is listed, so only ticks or bold type set the chosen ones apart.
    if any(len(entry.comment) > 1 and not entry.verdict for entry in listed.entries):
        return None
    bold = frozenset().union(*(entry.letters for entry in listed.entries if entry.line.bold))
    return accepted or (bold if bold and bold != options.letters else None)


def _letters(listed: OptionList) -> frozenset[str]:
    return frozenset().union(*(entry.letters for entry in listed.entries))


def _refuses(lines: list[Line], options: Options) -> bool:
    text = " ".join(line.text for line in lines)
    if len(text) > _LONGEST_REFUSAL or mentioned(text) or options.blank_out(text) != text:
        return False
    return bool(_REFUSAL.search(text))
