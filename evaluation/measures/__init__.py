"""Runs' answers as arrays, and the metrics on them. Every count of a run comes from here."""
