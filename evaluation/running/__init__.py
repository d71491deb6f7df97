"""Putting questions to models, scoring the replies and diagnosing the failures."""
