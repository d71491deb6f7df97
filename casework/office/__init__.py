"""Office cases: a government assignment, worked in a sandbox."""
