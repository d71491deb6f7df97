"""Questions and verdicts as files."""
