"""Answers: runs, scoring, ARISE, the human baseline and results."""

import civi.compat  # noqa: F401
