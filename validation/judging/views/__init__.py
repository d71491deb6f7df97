"""The screens of judging and agreement."""
