"""Every screen in a real browser, with markup in every outside text."""

import pytest

from tests.browser import assert_accessible
from tests.whole_app.marked_up_study import routes
from tests.whole_app.test_access import ALLOWED

pytestmark = [pytest.mark.integration, pytest.mark.django_db(transaction=True)]

INJECTED = 'b#x, [href^="javascript:alert"]'


@pytest.mark.parametrize("half", [0, 1])
def test_markup_stays_text_and_axe_finds_nothing(world, open_page, half):
    """Alternate screens are opened in the dark scheme."""
    scheme = ["light", "dark"][half]
    pages = {role: open_page(world.members[role], color_scheme=scheme) for role in ("lead", "validator")}
    pages["participant"] = open_page(color_scheme=scheme)
    pages["participant"].goto(f"/take-part/#{world.participant_token}")
    pages["participant"].wait_for_url("**/take-part/*/**")
    pages["case participant"] = pages["participant"]
    pages["participant"].goto(f"/take-part/cases/#{world.values['case_participant_token']}")
    pages["participant"].wait_for_url("**/take-part/cases/*/")

    opened, problems = set(), []
    for name, parameters, _ in list(routes())[half::2]:
        visitor = next((visitor for visitor in pages if visitor in ALLOWED[name]), None)
        if visitor is None or name.startswith("api:"):  # Its one page is Swagger UI, which test_api.py opens.
            continue
        page, path = pages[visitor], world.path(name, parameters)
        response = page.request.get(path)
        if "text/html" not in response.headers["content-type"] or response.status == 405:
            continue
        if "<b id=x>" in response.text():
            problems.append(f"{name} holds the markup unescaped")
        if "<html" not in response.text() or "attachment" in response.headers.get("content-disposition", ""):
            continue
        page.goto(path)
        opened.add(page.url)
        if page.locator(INJECTED).count():
            problems.append(f"{name} runs the markup")
        try:
            assert_accessible(page)
        except AssertionError as violations:
            problems.append(str(violations))
    assert not problems, "\n".join(problems)
    assert len(opened) > 30
