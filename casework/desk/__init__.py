"""The desk, where a person works one case in the browser. It never loads a key."""
