"""Sentences that several exhibits share."""

from evaluation.arise import Mode

NO_LANGUAGES = "No question in this release has a language."
NO_ANSWERS = "No answer is scored here yet. Start a run, or widen the filters."
NO_AGENTIC = "No agentic answer is scored here yet. Run a model with search, or widen the filters."
NO_DIAGNOSIS = "No failure is diagnosed here yet. Diagnose an agentic run, or widen the filters."
WILSON = "Intervals are 95% Wilson intervals."
EQUAL_WEIGHT = "Each model counts once, by the fullest run of its latest label."
UNREPORTED = "does not report its searches"
ACCURACY_AXIS = "Accuracy, with 95% interval"

MODE_LABELS = {mode: mode.value.replace("_", " ").capitalize() for mode in Mode}
MEANINGS = {
    Mode.SEARCH_BYPASS: "It answers without searching, and is right once it is given the source.",
    Mode.RETRIEVAL: "It searches but does not find the source page, and is right once it is given that page.",
    Mode.GROUNDING: "It finds the source page and still answers wrongly, yet is right when given that page alone.",
    Mode.COMPREHENSION: "It is wrong even when it is given the whole source page.",
    Mode.UNATTRIBUTED: "It is right once it is given the source, but does not say what it searched for or found.",
}
REMEDIES = {
    Mode.SEARCH_BYPASS: "Make it search whenever a question is about a government’s rules or services.",
    Mode.RETRIEVAL: "Improve its queries, or give it an index that favours official pages.",
    Mode.GROUNDING: "Show it more of each page, and check its answer against what it found.",
    Mode.COMPREHENSION: "Use a model that reasons better, or pass such questions to a person. Search will not help.",
    Mode.UNATTRIBUTED: "Have it report the pages that it retrieved, to tell a missed page from a misread one.",
}


def shortened(shown: int, total: int) -> list[str]:
    return [f"{shown:,} of {total:,} are shown; this table’s downloads have them all."] if shown < total else []
