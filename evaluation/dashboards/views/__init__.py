"""The views of results, diagnosis and single answers."""
