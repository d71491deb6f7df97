"""The rules that the families apply, as pure functions."""
