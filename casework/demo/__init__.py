"""The demo study's cases."""
