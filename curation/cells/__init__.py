"""A cell as a whole: its responsible bodies, its progress and its sign-off."""
