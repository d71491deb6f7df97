"""The screens of generation, and of single questions."""
