"""Answers: runs, scoring, ARISE, the human baseline and results."""
