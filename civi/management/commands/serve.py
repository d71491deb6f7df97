import sys
from contextlib import nullcontext
from typing import Any

from django.conf import settings
from django.core.management import CommandParser
from django.core.wsgi import get_wsgi_application
from django.db import connections
from waitress import create_server

from civi.accounts import setup_link
from civi.commands import CiviCommand
from civi.errors import Refused
from civi.jobs.worker import behave_as_a_service, running_worker


class Command(CiviCommand):
    help = "Serve the web app and do its background work."

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--host", default="127.0.0.1")
        parser.add_argument("--port", type=int, default=8000)
        parser.add_argument("--no-worker", action="store_true", help="leave background work to `civi worker`")

    def handle(self, *, host: str, port: int, no_worker: bool, **options: Any) -> None:
        if not 0 <= port <= 65535:
            raise Refused("--port must be between 0 and 65535.")
        try:
            server = create_server(
                get_wsgi_application(),
                host=host,
                port=port,
                threads=12,
                connection_limit=500,
                # What a slow download has yet to take waits on disk, so that it holds no thread and no transaction.
                outbuf_high_watermark=2**40,
                outbuf_overflow=8192,  # With more, a quick download would stay in memory to its end.
                # Behind a TLS proxy every request came by HTTPS, so no forwarded header needs to be trusted.
                url_scheme="https" if settings.SECURE_SSL_REDIRECT else "http",
            )
        except (OSError, ValueError) as error:
            raise Refused(f"Cannot listen on {host}:{port} ({error}). Choose another --port or --host.") from error
        shown = "127.0.0.1" if host in ("0.0.0.0", "::") else f"[{host}]" if ":" in host else host
        settings.ALLOWED_HOSTS.append(shown)
        address = settings.PUBLIC_URL or f"http://{shown}:{getattr(server, 'effective_port', port)}"
        greeting = f"CIVI is running at {address}/ with its data in {settings.DATA_DIR}"
        if path := setup_link():
            greeting += f"\n\nOpen this link to create the first lead. It works once:\n\n  {address}{path}\n"
        self.stdout.write(greeting)
        self.stdout.flush()
        connections.close_all()
        behave_as_a_service()
        # A page waits for the interpreter after each query, and 64 pool threads would each keep it for 5 ms.
        sys.setswitchinterval(0.001)
        with nullcontext() if no_worker else running_worker():
            server.run()
