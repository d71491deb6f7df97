"""The screens of cases and their releases."""
