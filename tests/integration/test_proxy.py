"""Links through nginx with TLS, set up as docs/deployment.md says."""

import re
import shutil
import ssl
import subprocess
from contextlib import ExitStack

import httpx
import pytest
from bs4 import BeautifulSoup

from tests import made_up_files as made
from tests.factories import PASSWORD
from tests.programs import ROOT, Installation, free_port, listening, wait_until

NGINX = shutil.which("nginx") or shutil.which("/usr/sbin/nginx")

pytestmark = [
    pytest.mark.integration,
    pytest.mark.skipif(not (NGINX and shutil.which("openssl")), reason="nginx or openssl is not installed"),
]


def documented_configuration(folder, *, port, upstream):
    """The manual's server block, with only its ports, host name and paths changed."""
    block = re.search(r"```nginx\n(.*?)```", (ROOT / "docs" / "deployment.md").read_text(encoding="utf-8"), re.S)[1]
    here = {
        "listen 443": f"listen 127.0.0.1:{port}",
        "civi.example.org": "localhost",
        "http://127.0.0.1:8000": upstream,
        "/etc/ssl/civi": str(folder),
        "/var/log/nginx": str(folder),
    }
    for printed, used in here.items():
        assert printed in block
        block = block.replace(printed, used)
    temporary = "".join(f"{kind}_temp_path {kind};" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
    return f"daemon off; master_process off; pid nginx.pid; events {{}} http {{ {temporary}\n{block} }}"


@pytest.fixture
def deployed(tmp_path):
    """An installation behind nginx. `visitor()` is a client with its own cookies, which checks the certificate."""
    port = free_port()
    address = f"https://localhost:{port}"
    certify = "openssl req -x509 -newkey rsa:2048 -nodes -keyout privkey.pem -out fullchain.pem -subj /CN=localhost"
    subprocess.run(
        [*certify.split(), "-addext", "subjectAltName=DNS:localhost"], cwd=tmp_path, check=True, capture_output=True
    )
    with Installation(tmp_path, CIVI_PUBLIC_URL=address) as civi, ExitStack() as clients:
        civi.address, civi.server = address, civi.serve()
        (tmp_path / "nginx.conf").write_text(documented_configuration(tmp_path, port=port, upstream=civi.server.url))
        nginx = civi.start("-p", tmp_path, "-c", "nginx.conf", "-e", "stderr", program=[NGINX])
        wait_until(lambda: nginx.poll() is not None or listening(port))
        assert nginx.poll() is None, nginx.log()
        trusted = ssl.create_default_context(cafile=tmp_path / "fullchain.pem")
        options = {"base_url": address, "follow_redirects": True, "trust_env": False, "timeout": 30}
        civi.visitor = lambda: clients.enter_context(
            httpx.Client(transport=httpx.HTTPTransport(verify=trusted, local_address="127.0.0.1"), **options)
        )
        yield civi


def submit(client, page, button, origin=None, **typed):
    """Sends the form that has this button, as a browser would."""
    buttons = BeautifulSoup(page.raise_for_status().text, "lxml").select("form button")
    pressed = next(found for found in buttons if button in found.text)
    form = pressed.find_parent("form")
    filled = form.select("input[name][value]:not([type=checkbox], [type=radio]), input[checked]")
    data = {field["name"]: field.get("value", "on") for field in filled}
    data |= {area["name"]: area.text for area in form.select("textarea")}
    data |= {option.find_parent("select")["name"]: option["value"] for option in form.select("option[selected]")}
    data |= ({pressed["name"]: ""} if pressed.has_attr("name") else {}) | typed
    origin = origin or f"https://{page.url.netloc.decode()}"
    return client.post(page.url.join(form.get("action", "")), data=data, headers={"Origin": origin})


def link_in(text, address):
    return re.search(rf"{re.escape(address)}/(?:link/|take-part/#)[\w/-]+", text)[0]


def join(client, link, name):
    account = {"name": name, "username": name.lower(), "password": PASSWORD}
    return submit(client, client.get(link), "Create my account", **account).raise_for_status()


def test_a_lead_a_validator_and_a_participant_each_arrive_by_their_link(deployed, tmp_path):
    address, (lead, ann, volunteer) = deployed.address, (deployed.visitor() for _ in range(3))
    join(lead, link_in(deployed.server.log(), address), "Lead")
    study = submit(lead, lead.get("/new-study/"), "Start the study", name="Permits").raise_for_status().url

    members = lead.get(study.join("members/"))
    assert submit(lead, members, "invitation link", "https://elsewhere.example", roles="lead").status_code == 403
    invitation = link_in(submit(lead, members, "invitation link", roles="validator").text, address)
    home = join(ann, invitation, "Ann")
    assert (home.url, volunteer.get(invitation).status_code) == (study, 410)
    assert "max-age=" in home.headers["Strict-Transport-Security"]
    assert {ann.get(asset).status_code for asset in re.findall(r'"(/static/[^"]+)"', home.text)} == {200}

    deployed.run("import", made.jsonl(tmp_path / "questions.jsonl", made.question()), "--validated")
    deployed.run("release", "v1")
    baseline = submit(lead, lead.get(study.join("baselines/new/")), "Open the baseline", name="Pilot", size=1)
    link = link_in(submit(lead, baseline, "Make links").text, address)
    # The part after # never leaves a browser: the page's script puts the link into this form.
    page = submit(volunteer, volunteer.get(link), "Continue", link=link)
    page = submit(volunteer, page, "Agree and continue", agreed="on")
    assert "Practice question" in page.text
    assert deployed.query("SELECT COUNT(consented_at) FROM baseline_participant") == [(1,)]
    assert {cookie.secure for client in (lead, ann, volunteer) for cookie in client.cookies.jar} == {True}

    # Each of these is over a limit that nginx has by default.
    assert lead.get(study, params={"scores": "x" * 60_000}).status_code == 200
    large = submit(lead, lead.get(study.join("members/")), "invitation link", roles="curator", padding="x" * 1_500_000)
    assert link_in(large.text, address) != invitation

    logs = "".join(path.read_text() for path in tmp_path.glob("*.log"))
    assert invitation.rstrip("/").rpartition("/")[2] not in logs
    assert link.partition("#")[2] not in logs
