"""Answers and bundles as files."""
