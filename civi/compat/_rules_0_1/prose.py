"""Replies with no answer line, list or verdict: a refusal, or one plain sentence that names the options."""

import re

from civi.compat._rules_0_1.letters import TAG, Options, mentioned
from civi.compat._rules_0_1.markup import Line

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
    r"|\b(?:are|is|to|supports?|match(?:es)?|confirms?) (?:options? )?[A-H](?: \(…\))?(?:,| and) "
    r"|[A-H](?: \(…\))? (?:are the|are eligible|apply|qualify|(?:best )?match)\b"
)
_CONCLUDING = re.compile(
    r"(?:so|therefore|thus|hence|in (?:short|summary|conclusion))\b(?!.*\b(?:also|too|as well)\b)", re.I
)
# A negation alone turns nothing down: "You cannot skip the fee (A)" picks A.
_TURNS_DOWN = re.compile(
    r"(?:\b(?:is|are) not|n't|\bno longer) (?:available|listed|mentioned|supported|correct|accepted|valid|sufficient"
    r"|an option|open|eligible)\b|(?:\bnot|n't) apply\b|\brules? out\b"
    r"|\b[A-H]\)? (?:is|are|give the) (?:wrong|false|incorrect)\b",
    re.I,
)
_TURNING = re.compile(
    r"\b(?:but|however|while|whereas|although|though|unlike|except|only|also|too|instead|rather|if|unless|whether)\b",
    re.I,
)
_ADDING = re.compile(r"\b(?:also|too|as well|along with|add)\b", re.I)


def read_prose(lines: list[Line], options: Options) -> frozenset[str] | None:
    text = " ".join(line.text for line in lines)
    blanked = [options.blank_out(line.text) for line in lines]
    naming = _naming(blanked)
    if not naming:
        refuses = len(text) <= _LONGEST_REFUSAL and text == " ".join(blanked) and _REFUSAL.search(text)
        return frozenset() if refuses and not _ANSWERS_ANYWAY.search(text) else None
    stated = [sentence for sentence in naming if not _QUALIFIED.search(sentence)]
    if not stated or (options.negative_question and stated != naming):
        return None
    concludes = stated[-1] is naming[-1] and _CONCLUDING.match(stated[-1])
    picking = stated[-1] if concludes else stated[0]
    letters = frozenset(mentioned(picking))
    affirmed = letters == set(TAG.findall(picking)) or _AFFIRMED.search(picking)
    alone = all(mentioned(sentence) <= letters for sentence in stated)
    # Any other sentence must turn other options down, unless a conclusion follows that sums it all up.
    undisputed = all(
        not mentioned(sentence) & letters
        and (concludes or (_TURNS_DOWN.search(sentence) and not _TURNING.search(sentence)))
        for sentence in naming
        if sentence not in stated
    )
    return letters if affirmed and alone and undisputed and letters < options.letters else None


def added_in_passing(lines: list[Line], options: Options) -> set[str]:
    """Options that may be further picks, made in words that give no verdict: "Online renewal (A) is also open"."""
    sentences = _naming([options.blank_out(line.text) for line in lines if _ADDING.search(line.text)])
    adding = [sentence for sentence in sentences if _ADDING.search(sentence) and not _QUALIFIED.search(sentence)]
    return set().union(*map(mentioned, adding))


def _naming(lines: list[str]) -> list[str]:
    return [sentence for line in lines for sentence in _SENTENCE_BREAK.split(line) if mentioned(sentence)]
