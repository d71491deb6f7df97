"""The product's settings, cut off from the developer's own data, keys and services."""

import atexit
import os
import shutil
import tempfile

for name in list(os.environ):
    if name.startswith(("CIVI_", "EXA_", "OPENROUTER_")):
        del os.environ[name]
_data = tempfile.mkdtemp(prefix="civi-tests-")
atexit.register(shutil.rmtree, _data, ignore_errors=True)
# Set, if only to nothing, so that a .env file cannot fill them in.
os.environ.update(
    dict.fromkeys(["CIVI_LLM_API_KEY", "OPENROUTER_API_KEY", "EXA_API_KEY", "CIVI_PUBLIC_URL"], ""),
    CIVI_DATA_DIR=_data,
    OPENBLAS_NUM_THREADS="1",
    CIVI_LLM_BASE_URL="",
    CIVI_SANDBOX="bubblewrap",
    CIVI_SEARCH_RATE="0",
    CIVI_FETCH_ALLOW_HOSTS="127.0.0.1",
    EXA_BASE_URL="",
    CELERY_BROKER_URL="",
    DATABASE_URL=os.environ.get("TEST_DATABASE_URL", ""),
    # Playwright keeps an event loop in the test's thread.
    DJANGO_ALLOW_ASYNC_UNSAFE="1",
)

from civi.settings import *  # noqa: E402, F403
from civi.settings import DATA_DIR, DATABASES  # noqa: E402

if "sqlite" in DATABASES["default"]["ENGINE"]:
    # A file, so that threads get real connections and real locking.
    DATABASES["default"]["TEST"] = {"NAME": DATA_DIR / "test.sqlite3"}
    DATABASES["default"]["OPTIONS"]["init_command"] += "; PRAGMA synchronous=OFF"
else:
    # A test is one transaction, which stands idle while it waits for a browser or a program.
    DATABASES["default"]["OPTIONS"]["options"] += " -c idle_in_transaction_session_timeout=0"
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
