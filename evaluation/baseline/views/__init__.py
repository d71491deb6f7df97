"""The baseline's screens, for researchers and for participants."""
