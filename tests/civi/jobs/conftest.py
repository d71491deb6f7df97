from tests.civi.jobs.scripted import scripted  # noqa: F401
