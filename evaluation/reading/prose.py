"""Replies with no answer line, list or verdict: a refusal, or one plain sentence that names the options."""

import re

from evaluation.reading.letters import TAG, Options, mentioned
from evaluation.reading.markup import Line

_REFUSAL = re.compile(
    r"\bI(?:'m| am)? (?:can't|cannot|can not|couldn't|could not|unable to|not able to|won't|don't (?:know|have)"
    r"|do not (?:know|have)|(?:was|wasn't) (?:un|not )?able to)\b|\bje ne (?:peux|sais) pas",
    re.I,
)
_ANSWERS_ANYWAY = re.compile(r"\b(?:(?<!sorry, )but|however|generally|typically|usually|likely|let me|mais)\b", re.I)
_LONGEST_REFUSAL = 600
_SENTENCE_BREAK = re.compile(r"(?<=[.!?])(?<![A-H]\.) ")
_QUALIFIED = re.compile(
    r"\b(?:not|no|never|neither|nor|cannot|but|however|instead|rather|while|whereas|although|unlike|except|if|whether"
    r"|either|between|might|maybe|possibly|perhaps|unclear|unsure|search(?! results)"
    r"|check|verify|consider\w*|wrong|false|outdated"
    r"|out|exclu\w+|eliminat\w+|reject\w+|distractors?|(?:in|un)(?:correct|valid|available|supported|likely))\b"
    r"|n't|\?|(?-i:\b[A-H],? or (?:option )?[A-H]\b)",
    re.I,
)
_AFFIRMED = re.compile(
    r"\b(?:match(?:es)?|corresponds? to) option [A-H]\.?$"
    r"|\b(?:are|is|to|supports?|match(?:es)?|confirms?) (?:options? )?[A-H](?:,| and) "
    r"|[A-H](?: \(…\))? (?:are the|apply|(?:best )?match)\b"
)


def read_prose(lines: list[Line], options: Options) -> frozenset[str] | None:
    text = " ".join(line.text for line in lines)
    blanked = [options.blank_out(line.text) for line in lines]
    naming = [sentence for line in blanked for sentence in _SENTENCE_BREAK.split(line) if mentioned(sentence)]
    if not naming:
        refuses = len(text) <= _LONGEST_REFUSAL and text == " ".join(blanked) and _REFUSAL.search(text)
        return frozenset() if refuses and not _ANSWERS_ANYWAY.search(text) else None
    if any(_QUALIFIED.search(sentence) for sentence in naming):
        return None
    letters = frozenset(mentioned(naming[0]))
    tagged = letters == set(TAG.findall(naming[0]))
    alone = all(mentioned(sentence) <= letters for sentence in naming[1:])
    return letters if alone and letters < options.letters and (tagged or _AFFIRMED.search(naming[0])) else None
