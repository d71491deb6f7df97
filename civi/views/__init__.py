"""The foundation's screens."""
