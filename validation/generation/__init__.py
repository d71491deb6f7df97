"""Writing questions from pages."""
