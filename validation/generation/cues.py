"""Answer cues: patterns in a set of questions that would let someone guess without knowing."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from statistics import fmean

from civi.statistics.proportions import Interval, score_interval, wilson
from validation.letters import LETTERS

Z_EIGHT_LETTERS = 2.734
"""Two-sided 5%, shared between eight letters, so that chance alone seldom singles one out."""


@dataclass(frozen=True)
class Rate:
    label: str
    count: int
    n: int

    @property
    def share(self) -> float:
        return self.count / self.n

    @property
    def interval(self) -> Interval | None:
        return wilson(self.count, self.n)


@dataclass(frozen=True)
class Cue:
    name: str
    title: str
    heading: str
    finding: str
    rates: list[Rate]
    suspicious: bool = False


def find_cues(questions: Iterable[tuple[Sequence[str], str]]) -> list[Cue]:
    """Measure each kind of cue. `questions` are (options, gold letters)."""
    questions = list(questions)
    answers = [answer for _, answer in questions]
    found = [_letters(answers), _sizes(answers), _lengths(questions)] if questions else []
    return [cue for cue in found if cue]


def _letters(answers: list[str]) -> Cue:
    counts, n = Counter("".join(answers)), len(answers)
    rates = [Rate(letter, counts[letter], n) for letter in LETTERS]
    even = fmean(rate.share for rate in rates)
    furthest = max(rates, key=lambda rate: abs(rate.share - even))
    low, high = score_interval(furthest.share, n, Z_EIGHT_LETTERS)
    suspicious = not low <= even <= high
    finding = (
        f"{furthest.label} is correct in {furthest.share:.0%} of questions, where an even spread gives {even:.0%}."
        if suspicious
        else f"No letter is further from an even spread ({even:.0%}) than chance would put it."
    )
    return Cue("letter", "How often each letter is correct", "Letter", finding, rates, suspicious)


def _sizes(answers: list[str]) -> Cue:
    counts, n = Counter(map(len, answers)), len(answers)
    rates = [Rate(str(size), counts[size], n) for size in range(1, len(LETTERS) + 1)]
    guess, hits = Counter(answers).most_common(1)[0]
    finding = (
        f"A question has {fmean(map(len, answers)):.1f} correct options on average. "
        f"Always answering {', '.join(guess)} would score {hits / n:.0%}."
    )
    return Cue("size", "How many options are correct", "Correct", finding, rates)


def _lengths(questions: list[tuple[Sequence[str], str]]) -> Cue | None:
    """Compared within each question, so that questions with long options cannot pass for a cue."""
    means = [
        [fmean(len(option) for letter, option in zip(LETTERS, options, strict=True) if (letter in answer) == side)
         for side in (True, False)]
        for options, answer in questions
        if len(answer) < len(LETTERS)
    ]  # fmt: skip
    if not means:
        return None
    longer, shorter = sum(right > wrong for right, wrong in means), sum(right < wrong for right, wrong in means)
    counts = {"Longer": longer, "Same": len(means) - longer - shorter, "Shorter": shorter}
    interval = wilson(longer, longer + shorter)
    suspicious = interval is not None and not interval.low <= 0.5 <= interval.high
    verdict = (
        f"tend to be {'longer' if longer > shorter else 'shorter'}" if suspicious else "show no clear lean in length"
    )
    right, wrong = map(fmean, zip(*means, strict=True))
    finding = f"Correct options {verdict}: {right:.0f} characters on average, against {wrong:.0f} for wrong ones."
    rates = [Rate(label, count, len(means)) for label, count in counts.items()]
    return Cue("length", "Whether correct options are longer", "Correct ones are", finding, rates, suspicious)
