"""Bundles: a zip of evidence with a manifest of its hashes, which anyone can check offline with `civi verify`."""
