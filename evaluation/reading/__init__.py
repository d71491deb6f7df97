"""Reading a model's reply by rules: which options it selects, and which pages it cites."""

from evaluation.reading.selection import read_selection

__all__ = ["read_selection"]
