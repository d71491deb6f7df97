"""Files in and out. Each stage registers its own formats."""
