"""Setting a page's language, which its questions may follow."""

from collections.abc import Callable

from curation.models import Page

on_language_changed: list[Callable[[Page, str], None]] = []
"""Called with the page and the language that it had."""


def set_language(page: Page, language: str, *, with_questions: bool = True) -> None:
    former, page.language = page.language, language
    if page.pk and language != former:
        page.save(update_fields=["language"])
        for hook in on_language_changed if with_questions else ():
            hook(page, former)
