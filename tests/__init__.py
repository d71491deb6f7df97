"""Tests mirror the packages; shared fixtures and stand-ins live beside them."""
