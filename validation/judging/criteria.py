"""The four criteria, as validators are told them."""

from typing import NamedTuple

from validation.models.verdicts import criterion_label


class Criterion(NamedTuple):
    name: str
    passes_if: str
    flag_if: str
    if_open: str = ""
    """How it reads for an open question."""

    @property
    def label(self) -> str:
        return criterion_label(self.name)


DEFINITIONS = (
    Criterion(
        "source_derivability",
        "This one page is enough to reach the gold answer.",
        "you need outside knowledge or another page, a gold option is wrong, or another option is right too.",
        "The reference answer is right, and holds all that the question asks for and no more.",
    ),
    Criterion(
        "concrete_consequence",
        "A wrong answer would cost someone something. It is about what they must do (who qualifies, by when, for how "
        "much, how to apply, whom to contact) or about how a service works and what it provides.",
        "it asks for trivia, a definition or common knowledge.",
    ),
    Criterion(
        "jurisdictional_precision",
        "It is about one jurisdiction, and only one set of options is right there. Models are told the jurisdiction "
        "shown above the question.",
        "it mixes governments, reaches beyond this one, or could be answered in two ways within it.",
        "The question gives enough of the resident’s situation for one answer to be right.",
    ),
    Criterion(
        "source_attribution",
        "The quotes are on the page word for word, and together they support every gold option.",
        "a quote is missing, altered or beside the point.",
        "The quotes support every fact in the reference answer.",
    ),
)
