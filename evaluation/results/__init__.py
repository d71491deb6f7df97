"""The one computation behind every page, download and report."""
