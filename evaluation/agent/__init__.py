"""Putting one question to one model. Nothing in this package ever holds a gold answer."""
