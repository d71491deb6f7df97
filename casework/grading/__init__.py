"""Freezing submissions and grading them."""
