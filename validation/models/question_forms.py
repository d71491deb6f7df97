"""The two forms of question. Their scores mean different things, so no figure pools them."""

from django.db import models


class Form(models.TextChoices):
    CHOICE = "choice", "Multiple choice"
    OPEN = "open", "Open"


class QuestionList(models.Model):
    """A release or a subset. It may hold both forms, and a run takes its questions of one."""

    size = models.PositiveIntegerField()
    open_size = models.PositiveIntegerField(default=0, help_text="How many of its questions are open.")

    class Meta:
        abstract = True

    def size_of(self, form: str) -> int:
        return self.open_size if form == Form.OPEN else self.size - self.open_size

    @property
    def forms(self) -> list[str]:
        return [form for form in Form.values if self.size_of(form)]
