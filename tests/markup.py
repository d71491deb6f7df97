"""Reading a response's HTML without depending on where its template breaks lines."""

import re


def on_one_line(response):
    """Its HTML, with each run of white space as one space, and none just inside an element."""
    return re.sub(r"(<\w[^<>]*>) | (?=</)", r"\1", " ".join(response.text.split()))
