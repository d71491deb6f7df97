"""The read-only tools of data analysis. Nothing here uses Django."""
