"""Choosing options without understanding them: from their wording alone, or from the words they share with pages."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean, pstdev

from civi.clients.local_search import terms
from civi.clients.search import Hit
from evaluation.agent.prompts import Prompted

_NUMBER = re.compile(r"\d+(?:,\d{3})*(?:\.\d+)?")
_SENTENCE_END = re.compile(r"(?<=[.!?;])\s+|\n")
_SMALL_NUMBERS = ("two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven", "twelve")
_SPELT = {word: str(value) for value, word in enumerate(_SMALL_NUMBERS, start=2)}
# An option often rewords these, so their absence from a page says nothing against it.
_LINKING = frozenset(("about", "against", "also", "during", "per", "such", "through", "towards", "upon", "via"))
_ABSOLUTE = re.compile(r"\b(?:all|always|automatically|every|never|no|none|only)\b", re.I)
_HEDGED = re.compile(r"\b(?:can|certain|generally|may|some|usually)\b", re.I)

_STEM_LETTERS = 6  # A crude stemmer: "eligible" and "eligibility" share their first six letters.
_NEARBY = 4  # A list item is about the question if a line this near is.
_NEAR_BEST = 0.75  # An option with this share of the best support is chosen too.
_CLEAR_LEAD = 0.5  # In standard deviations of the options' scores.


@dataclass(frozen=True)
class Choice:
    places: list[int]
    sure: bool
    url: str = ""


def guess(question: Prompted) -> Choice:
    """A test-taker's tricks: prefer long, hedged options that echo the stem, and among figures a middle one."""
    if figures := _rival_figures(question.options):
        return Choice([sorted(figures, key=figures.__getitem__)[len(figures) // 2]], sure=False)
    stem = _words(question.stem)
    longest = max(len(option) for option in question.options) or 1
    scores = []
    for option in question.options:
        words = _words(option)
        tone = bool(_HEDGED.search(option)) - bool(_ABSOLUTE.search(option))
        scores.append(len(option) / longest + len(words & stem) / (len(words) or 1) + tone / 2)
    ranked = sorted(range(len(scores)), key=lambda place: -scores[place])
    spread, mean = pstdev(scores), fmean(scores)
    chosen = [place for place in ranked if scores[place] > mean + spread / 2] or ranked[:1]
    left = ranked[len(chosen) :]
    sure = not left or scores[chosen[-1]] - scores[left[0]] > _CLEAR_LEAD * spread > 0
    return Choice(sorted(chosen), sure)


def pick(question: Prompted, pages: Sequence[Hit]) -> Choice | None:
    """The options that the best-matching page supports; None if no page supports any."""
    stem = _words(question.stem)
    options = [_words(option) for option in question.options]
    passages = [[words for part in _SENTENCE_END.split(page.text) if (words := _words(part))] for page in pages]
    counts = Counter(word for page in passages for passage in page for word in passage)
    size = sum(map(len, passages))
    weights = {word: math.log(1 + (size + 1) / (counts[word] + 1)) for word in stem.union(*options)}

    best: tuple[float, list[float], str] = (0.0, [], "")
    for page, parts in zip(pages, passages, strict=True):
        own = [_share(stem, passage, weights) for passage in parts]
        if not any(own):
            continue
        nearby = [max(own[max(place - _NEARBY, 0) : place + 2]) for place in range(len(own))]
        relevance = [(near + here) / 2 / max(own) for near, here in zip(nearby, own, strict=True)]
        support = [_support(option - stem or option, parts, relevance, weights) for option in options]
        fit = (max(own) + _share(stem, _words(page.title).union(*parts), weights)) * max(support)
        if fit > best[0]:
            best = (fit, support, page.url)
    fit, support, url = best
    if not fit:
        return None
    if _rival_figures(question.options):
        return Choice([support.index(max(support))], sure=True, url=url)
    return Choice([place for place, value in enumerate(support) if value >= _NEAR_BEST * max(support)], True, url)


def closest_passage(question: Prompted, pages: Sequence[Hit]) -> tuple[str, str] | None:
    """For an open question: the sentence that shares most words with it, and its page's address."""
    stem = _words(question.stem)
    passages = [(part.strip(), page.url) for page in pages for part in _SENTENCE_END.split(page.text)]
    best = max(passages, key=lambda passage: len(stem & _words(passage[0])), default=None)
    return best if best and stem & _words(best[0]) else None


def _support(option: set[str], passages: list[set[str]], relevance: list[float], weights: dict[str, float]) -> float:
    """How much of the option one passage holds, counting for more near the question's words. Numbers must match."""
    numbers = {word for word in option if word[0].isdigit()}
    return max(
        (
            _share(option, passage, weights) * (1 + relevant) / 2
            for passage, relevant in zip(passages, relevance, strict=True)
            if numbers <= passage and not option.isdisjoint(passage)
        ),
        default=0.0,
    )


def _share(words: set[str], passage: set[str], weights: dict[str, float]) -> float:
    # fsum, because a set's order differs between processes and a plain sum would carry that into ties.
    shared = words & passage
    return math.fsum(map(weights.__getitem__, shared)) / math.fsum(map(weights.__getitem__, words)) if shared else 0.0


def _words(text: str) -> set[str]:
    words = set(terms(_NUMBER.sub(" ", text))) - _LINKING
    return {_SPELT.get(word, word[:_STEM_LETTERS]) for word in words} | set(_numbers(text))


def _numbers(text: str) -> list[str]:
    found = [number.replace(",", "") for number in _NUMBER.findall(text)]
    return [number.rstrip("0").rstrip(".") if "." in number else number for number in found]


def _rival_figures(options: Sequence[str]) -> dict[int, float]:
    """Each option's figure, where nearly all are just an amount or a period, so that only one can be right."""
    figures = {
        place: float(numbers[0])
        for place, option in enumerate(options)
        if (numbers := _numbers(option)) and len(option.split()) <= 5
    }
    return figures if len(figures) >= 0.75 * len(options) else {}
