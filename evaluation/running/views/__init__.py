"""The pages for starting, watching and checking runs."""
