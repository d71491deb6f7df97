"""Forms filled in and sent as a browser without scripts would."""

from dataclasses import dataclass
from urllib.parse import urljoin

from bs4 import BeautifulSoup


@dataclass
class Form:
    client: object
    action: str
    data: dict
    button: str

    def send(self, *, follow=True, **typed):
        return self.client.post(self.action, self.data | typed, follow=follow)


def _filled_in(form):
    data = {}
    for field in form.select("input[name], textarea[name], select[name]"):
        if field.name == "textarea":
            value = field.text.removeprefix("\n").replace("\n", "\r\n")
        elif field.name == "select":
            value = (field.select_one("[selected]") or field.option or {}).get("value", "")
        elif field.get("type") in ("checkbox", "radio"):
            value = field.get("value", "on") if field.has_attr("checked") else None
        else:
            value = field.get("value", "")
        if value is not None:
            data.setdefault(field["name"], []).append(value)
    return data


def forms_in(response):
    """One for each button that posts."""
    here = f"{response.request['PATH_INFO']}?{response.request['QUERY_STRING']}".removesuffix("?")
    page = BeautifulSoup(response.text, "lxml")
    for form in page.select("form[method=post]"):
        elsewhere = page.find_all("button", form=form["id"]) if form.has_attr("id") else []
        for button in [*form.select("button:not([type=button], [form])"), *elsewhere]:
            pressed = {button["name"]: [button.get("value", "")]} if button.has_attr("name") else {}
            action = urljoin(here, button.get("formaction", form.get("action", "")))
            yield Form(response.client, action, _filled_in(form) | pressed, " ".join(button.text.split()))


def form_with(response, button):
    return next(form for form in forms_in(response) if form.button.startswith(button))
