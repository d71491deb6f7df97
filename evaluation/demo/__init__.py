"""A made-up study that needs no key."""
