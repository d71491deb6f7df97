"""Clients for the outside world: language models, search and the web."""
