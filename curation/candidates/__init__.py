"""Candidate pages: finding, adding, reading and judging them."""
