"""What this stage adds to the foundation."""


def register() -> None:
    pass
