"""Questions: generation, checks, verdicts, agreement and releases."""
