from typing import Any

from django.core.management import CommandParser

from civi.accounts import absolute_url, normal_username, reset_link
from civi.commands import CiviCommand
from civi.errors import Refused
from civi.models import Person


class Command(CiviCommand):
    help = "Print a one-time link with which someone chooses a new password."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("username")

    def handle(self, *, username: str, **options: Any) -> None:
        person = Person.objects.filter(username=normal_username(username)).first()
        if person is None:
            known = ", ".join(Person.objects.order_by("username").values_list("username", flat=True)) or "none yet"
            raise Refused(f"Nobody has the username “{username}”. Usernames: {known}.")
        self.stdout.write(absolute_url(reset_link(person=person, by=None)))
