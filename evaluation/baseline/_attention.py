"""Attention items: questions that say what to tick. In a participant's order they have the ids -1, -2 and so on."""

import random

from django.utils.translation import gettext

from evaluation.agent.prompts import Prompted

ANSWERS = {-1: "F", -2: "B", -3: "G"}


def mixed_in(questions: list[int], items: int, seed: str) -> list[int]:
    """Each follows a question drawn from its own stretch of the order, so they are spread out and none is first."""
    order, chance, size = list(questions), random.Random(seed), len(questions)
    for index, item in enumerate(chance.sample(list(ANSWERS), items)):
        after = questions[int((index + chance.random()) * size / items)]
        order.insert(order.index(after) + 1, item)
    return order


def attention_item(item: int, jurisdiction: str) -> Prompted:
    """An attention item in the active language."""
    question, options = {
        -1: (
            gettext("I have an appointment at a government office next week. Which documents do I need to bring?"),
            [
                gettext("A passport"),
                gettext("A birth certificate"),
                gettext("Proof of address"),
                gettext("A recent photograph"),
                gettext("A bank statement"),
                gettext("A library card"),
                gettext("A driving licence"),
                gettext("A tax assessment"),
            ],
        ),
        -2: (
            gettext("I have moved house and need to report my new address. How can I do that?"),
            [
                gettext("Online"),
                gettext("By fax"),
                gettext("By post"),
                gettext("By telephone"),
                gettext("By e-mail"),
                gettext("In person"),
                gettext("Through my landlord"),
                gettext("Through my employer"),
            ],
        ),
        -3: (
            gettext("I have sent a written request to a government office. How soon must it reply?"),
            [gettext("Within %d days") % days for days in (5, 7, 10, 14, 21, 30, 45, 60)],
        ),
    }[item]
    instruction = gettext("This is an attention check, so do not look it up: tick option %s and no other.")
    return Prompted(jurisdiction, f"{question} {instruction % ANSWERS[item]}", tuple(options))
