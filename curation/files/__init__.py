"""Source indexes, pages and domain lists as files."""
