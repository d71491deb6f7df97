"""Each exhibit is a function of a `Selection`."""
