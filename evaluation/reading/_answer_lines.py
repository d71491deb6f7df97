"""An answer line in any language, rewritten as the English one: "Antwort: B und G" becomes "Answer: B, G"."""

import re

from evaluation.reading._languages import AND, ANSWER_WORD, ENDING, NOT_AND, PADDING, REJECTING_WORD, is_english
from evaluation.reading.letters import Options, mentioned
from evaluation.reading.markup import Line

_LABELLED = re.compile(r"(?P<label>[^\d:.,;?!]{1,40}?) ?(?::|$) ?(?P<rest>.*)")
_LONGEST_LABEL = 4
_ITEM = re.compile(r"\(?([A-H])\b\)?")
_AFTER_ITEM = re.compile(r"[.:]? ?(?:[-–] )?")
_ASIDE = re.compile(r" ?\((?![A-H]\))[^()]{0,300}\)")
_BETWEEN = re.compile(r" ?(?P<comma>[,;/&+])? ?(?P<word>[^\s\dA-Z.,;:/&+()?!–-]{1,7})? ?(?=\(?[A-H]\b)")
_LIST_END = re.compile(r" ?(?:$|\.(?: |$)|[-–] )")
_NONE = re.compile(r"(?:keine|ninguna|nessuna|nenhuma|geen)\.?", re.I)
# "The correct answers are", in German, Spanish, Italian, Portuguese, Dutch, Chinese, Japanese and Korean.
_CONCLUSION = re.compile(
    r"(?:die (?:richtigen?|korrekten?) (?:antwort|option)(?:en)? (?:ist|sind|lautet|lauten)|(?:richtig|korrekt) sind"
    r"|las? (?:respuestas?|opci[oó]n(?:es)?) correctas? (?:es|son)|l[ae] rispost[ae] corrett[ae] (?:è|sono)"
    r"|as? respostas? corretas? (?:é|são)|(?:het|de) juiste antwoord(?:en)? (?:is|zijn)"
    r"|(?:(?:因此|所以|综上|综上所述),? ?)?(?:正[确確]的?|最[终終])?答案[是为為]|(?:答え|正解)は|정답은) (?=\S)",
    re.I,
)
# Cyrillic and Greek capitals that look like a label, and cannot be another one counted in their own alphabet.
_LOOKALIKES = str.maketrans("АСНΑΒΕ", "ACHABE")
_OTHER_LABEL = re.compile(r"\b[БВГДЕЖЗΓΔΖΗΘ]\b(?! [^\W\d_]{4})")
# The English rules abstain on a hedge.
_UNREADABLE = "Answer: A or B"


def with_english_answer_lines(lines: list[Line], options: Options) -> list[Line]:
    texts: list[str] = []
    for line in lines:
        below_its_label = texts[-1:] in (["Answer:"], ["Correct answer:"])
        letters = (below_its_label and _letters(line.text, options)) or ""
        texts.append(letters if "," in letters else _rewritten(line.text, options) or line.text)
    _read_conclusion(texts, options)
    if not is_english(lines, options):
        _read_unknown_labels(texts, options)
    return [line._replace(text=text) for line, text in zip(lines, texts, strict=True)]


def _read_conclusion(texts: list[str], options: Options) -> None:
    """Only as the last line and the only one of its kind: nothing here could read an addition or a correction."""
    found = [(at, match.end()) for at, text in enumerate(texts) if (match := _CONCLUSION.match(text))]
    if [at for at, _ in found] == [len(texts) - 1] and (letters := _letters(texts[-1][found[0][1] :], options)):
        texts[-1] = f"Correct answer: {letters}"


def _read_unknown_labels(texts: list[str], options: Options) -> None:
    """Letters behind an unknown label answer only on the last line, and only if no other line has such letters.

    After an answer line they may correct it, if they repeat a part of it, or else be the options that it left out.
    """
    lists = {at: letters for at, text in enumerate(texts) if (letters := _letters_behind_a_label(text, options))}
    answers = [at for at, text in enumerate(texts) if text.startswith(("Answer:", "Correct answer:"))]
    if answers:
        chosen = mentioned(texts[answers[-1]])
        for at, letters in lists.items():
            if at > answers[-1] and chosen & mentioned(letters) and not chosen >= mentioned(letters):
                texts[at] = _UNREADABLE
    elif lists and list(lists) == [at for at, text in enumerate(texts) if not text.endswith(":")][-1:]:
        at, letters = lists.popitem()
        texts[at] = f"Answer: {letters}"


def _rewritten(text: str, options: Options) -> str | None:
    if not (parts := _labelled(text)) or not ANSWER_WORD.search(parts[0]):
        return None
    label, rest = parts
    letters = _letters(rest, options) or _letters(rest.translate(_LOOKALIKES), options)
    if not letters and _OTHER_LABEL.search(options.blank_out(rest)):
        return _UNREADABLE
    if re.search(r"answer|réponse", label, re.I):
        # The English and French rules read the label, and any list that is joined in their own words.
        known = options.read(rest)
        is_read = known and letters and known.letters == set(letters.split(", "))
        return f"{label}: {letters}" if letters and not is_read else None
    # A qualifier may make it one part's answer, so two such lines must agree.
    english = "Correct answer:" if " " in label else "Answer:"
    if english == "Answer:" and _NONE.fullmatch(rest):
        return "Answer: none"
    if letters or not rest:
        return f"{english} {letters or ''}".strip()
    whole = options.read(rest) or options.run_together(rest)
    if whole and _LIST_END.match(rest, whole.end):
        return f"{english} {rest}"
    return _UNREADABLE if mentioned(options.blank_out(rest)) else None


def _labelled(text: str) -> tuple[str, str] | None:
    """A short label that turns nothing down, and what follows its colon."""
    found = _LABELLED.fullmatch(text)
    if not found or len(words := found["label"].lower().split()) > _LONGEST_LABEL or mentioned(found["label"]):
        return None
    if REJECTING_WORD.search(found["label"]) or NOT_AND.intersection(words):
        return None
    return found["label"], found["rest"]


def _letters_behind_a_label(text: str, options: Options) -> str | None:
    parts = _labelled(text)
    return parts and _letters(parts[1], options)


def _letters(text: str, options: Options) -> str | None:
    """The letters of a list that fills its sentence. Any one short word may join two, unless it is known not to."""
    letters: list[str] = []
    text, position = PADDING.sub("", text), 0
    while item := _ITEM.match(text, position):
        letters.append(item[1])
        position = _past_its_text(text, item.end(), options.texts.get(item[1], ""))
        if joined := AND.match(text, position):
            position = joined.end()
            continue
        if not (between := _BETWEEN.match(text, position)):
            rest = options.blank_out(text[position:])
            has_ended = _LIST_END.match(rest) or ENDING.match(rest)
            return ", ".join(letters) if has_ended and mentioned(rest) <= set(letters) else None
        # "B, kaum G": after a comma, only the shortest words are "and", and not in a list of two.
        word = between["word"] or ""
        if word in NOT_AND or (between["comma"] and word and (len(letters) == 1 or len(word) > 3)):
            return None
        position = between.end()
    return None


def _past_its_text(text: str, position: int, wording: str) -> int:
    gap = _AFTER_ITEM.match(text, position)
    if wording and gap and text[gap.end() :].lower().startswith(wording):
        return gap.end() + len(wording)
    aside = _ASIDE.match(text, position)
    return aside.end() if aside and not mentioned(aside[0]) else position
