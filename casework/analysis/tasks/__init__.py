"""Analysis tasks: contracts computed from city bundles, their wording, and their scorers."""
