"""Experts’ blind review of cases, of manual checks and of disputed grades."""
