"""Frozen sets of accepted questions, and the drift of their sources."""
