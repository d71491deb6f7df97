from tests.casework.sandboxes import bubblewrap, podman  # noqa: F401
