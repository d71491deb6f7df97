"""The screens of a baseline on cases."""
