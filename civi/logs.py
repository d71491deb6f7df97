"""What the log may not hold."""

import logging
import re

_LINK_TOKEN = re.compile(r"(?<=/link/)[\w-]+")


class Formatter(logging.Formatter):
    """A failed request is logged with its path, and a one-time link's path is its secret."""

    def format(self, record: logging.LogRecord) -> str:
        return _LINK_TOKEN.sub("…", super().format(record))
