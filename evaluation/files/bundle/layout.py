"""What a bundle holds."""

from civi.bundles.archive import MANIFEST

KIND = "questions"
FORMAT = 1

CARD = "README.md"
PROTOCOL = "protocol.json"
REPORT = "report.json"
QUESTIONS = "questions.jsonl"
OTHER_QUESTIONS = "other-questions.jsonl"
VERDICTS = "verdicts.jsonl"
PEOPLE = "human-answers.jsonl"
RULES = "domain-rules.jsonl"
ANSWERS = "answers.jsonl"
TRACES = "traces.jsonl"
PAGES = "pages.jsonl"

NOT_IMPORTED = frozenset({MANIFEST, PROTOCOL, REPORT, TRACES})

DESCRIPTIONS = {
    MANIFEST: "The SHA-256 hash of every other file.",
    PROTOCOL: "The study’s settings, the release, and each run’s model, prompt version and budgets.",
    REPORT: "The figures, as `civi report --format json` gives them.",
    QUESTIONS: "The release’s questions. Other files number them by their line here.",
    OTHER_QUESTIONS: "Questions and revisions that were judged but are not in the release. They are no part of it.",
    VERDICTS: "Both verdicts on each question judged twice, without names, notes or times.",
    PEOPLE: "What each counted participant of the human baseline ticked, under a random code.",
    RULES: "The study’s own domain rules. The built-in ones come with CIVI.",
    ANSWERS: "Each model’s reply, score and diagnosis.",
    TRACES: "On the same line as each answer: its messages, searches and calls.",
    PAGES: "The text of the questions’ pages.",
}
