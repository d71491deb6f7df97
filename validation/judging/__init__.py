"""Two blind verdicts on every question, and how far they agree."""
