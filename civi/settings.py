"""Settings, from the environment or a `.env` file in the working folder. docs/settings.md lists them."""

import os
import re
import secrets
import sqlite3
from importlib.util import find_spec
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import environ
import platformdirs
from django.core.exceptions import ImproperlyConfigured
from filelock import FileLock

environ.Env.read_env(Path.cwd() / ".env", encoding="utf-8-sig", parse_comments=True)


def _text(name: str, default: str = "") -> str:
    return os.environ.get(name, "").strip() or default


def _secret_key(path: Path) -> str:
    with FileLock(path.with_suffix(".lock")):
        if not path.exists() or not path.stat().st_size:
            path.touch(mode=0o600)
            path.write_text(secrets.token_urlsafe(50))
        return path.read_text()


DATA_DIR = Path(_text("CIVI_DATA_DIR") or platformdirs.user_data_dir("civi", appauthor=False)).expanduser().resolve()
DATA_DIR.mkdir(mode=0o700, parents=True, exist_ok=True)
SECRET_KEY = _text("CIVI_SECRET_KEY") or _secret_key(DATA_DIR / "secret.key")
DEBUG = False

# Outside services

OPENROUTER_URL = "https://openrouter.ai/api/v1"
_llm_url = _text("CIVI_LLM_BASE_URL", OPENROUTER_URL)
_at_openrouter = re.match(r"https://openrouter\.ai(:443)?(/|$)", _llm_url, re.I)
LLM_PROVIDERS = {
    "default": {
        "base_url": _llm_url,
        "api_key": _text("CIVI_LLM_API_KEY") or (_text("OPENROUTER_API_KEY") if _at_openrouter else ""),
    },
    **{
        named[1].lower(): {"base_url": _text(named[0]), "api_key": _text(f"CIVI_LLM_{named[1]}_API_KEY")}
        for named in map(re.compile(r"CIVI_LLM_(\w+)_BASE_URL").fullmatch, os.environ)
        if named and _text(named[0])
    },
}
EXA_API_KEY = _text("EXA_API_KEY")
EXA_BASE_URL = _text("EXA_BASE_URL")
SEARXNG_URL = _text("SEARXNG_URL")
BRAVE_API_KEY, BRAVE_BASE_URL = _text("BRAVE_API_KEY"), _text("BRAVE_BASE_URL")
TAVILY_API_KEY, TAVILY_BASE_URL = _text("TAVILY_API_KEY"), _text("TAVILY_BASE_URL")
AGENTS = {
    name.removeprefix("CIVI_AGENT_").lower().replace("_", "-"): _text(name)
    for name in sorted(os.environ)
    if re.fullmatch(r"CIVI_AGENT_\w+", name) and _text(name)
}
if not re.fullmatch(r"\d+(\.\d+)?", _text("CIVI_SEARCH_RATE", "10")):
    raise ImproperlyConfigured("CIVI_SEARCH_RATE must be a number of searches a second, or 0 for no limit.")
SEARCH_RATE = float(_text("CIVI_SEARCH_RATE", "10"))
SANDBOX = _text("CIVI_SANDBOX").lower()
SANDBOX_IMAGE = _text("CIVI_SANDBOX_IMAGE", "civi-office")
if not re.fullmatch(r"[1-9]\d*", _text("CIVI_SANDBOX_LIMIT", "8")):
    raise ImproperlyConfigured("CIVI_SANDBOX_LIMIT must be the number of offices that one machine may hold at once.")
SANDBOX_LIMIT = int(_text("CIVI_SANDBOX_LIMIT", "8"))
WEBHOOK_URL = _text("CIVI_WEBHOOK_URL")
if WEBHOOK_URL and not re.fullmatch(r"https?://\S+", WEBHOOK_URL):
    raise ImproperlyConfigured("CIVI_WEBHOOK_URL must be an address that starts with http:// or https://.")
FETCH_ALLOW_HOSTS = _text("CIVI_FETCH_ALLOW_HOSTS").replace(",", " ").split()

# One machine or many

DATABASES: dict[str, Any] = {"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": DATA_DIR / "civi.sqlite3"}}
if _text("DATABASE_URL"):
    if not _text("DATABASE_URL").startswith(("postgres://", "postgresql://", "sqlite://")):
        raise ImproperlyConfigured("DATABASE_URL must begin with postgresql://. Leave it unset to use SQLite.")
    DATABASES["default"] = environ.Env.db_url_config(_text("DATABASE_URL"))
if "sqlite" in DATABASES["default"]["ENGINE"]:
    if sqlite3.sqlite_version_info < (3, 35):  # Without RETURNING, rows that are inserted in bulk get no keys.
        raise ImproperlyConfigured(
            f"This Python has SQLite {sqlite3.sqlite_version}, and CIVI needs 3.35 or later. "
            "Use another Python (`uv python install` brings its own SQLite), or set DATABASE_URL to use PostgreSQL."
        )
    DATABASES["default"]["CONN_MAX_AGE"] = None
    DATABASES["default"]["OPTIONS"] = {
        # A deferred transaction that later writes fails at once as "locked"; an immediate one waits its turn.
        "transaction_mode": "IMMEDIATE",
        "timeout": 240,  # Seconds: longer than a large import, and shorter than a proxy's time-out.
        # Most builds of SQLite leave deleted rows, such as a withdrawn participant's, in the file.
        "init_command": "PRAGMA journal_mode=WAL; PRAGMA secure_delete=ON",
    }
else:
    _options = DATABASES["default"].setdefault("OPTIONS", {})
    _options["pool"] = {"min_size": 1, "max_size": 12, "timeout": 10}
    # A frozen process loses its locks before those who wait for them give up. The URL's own options come last, and win.
    _time_outs = "-c idle_in_transaction_session_timeout=20s -c lock_timeout=30s"
    _options["options"] = f"{_time_outs} {_options.get('options', os.environ.get('PGOPTIONS', ''))}"
    DATABASES["default"]["CONN_HEALTH_CHECKS"] = True
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
BROKER_URL = _text("CELERY_BROKER_URL")

# The web app

PUBLIC_URL = _text("CIVI_PUBLIC_URL").rstrip("/")
ALLOWED_HOSTS = ["localhost", "127.0.0.1", "[::1]"]
if PUBLIC_URL:
    _public = urlsplit(PUBLIC_URL)
    if _public.scheme not in ("http", "https") or not _public.hostname or _public.path:
        raise ImproperlyConfigured("CIVI_PUBLIC_URL must look like https://civi.example.org, with no path.")
    ALLOWED_HOSTS.append(_public.hostname)
    CSRF_TRUSTED_ORIGINS = [PUBLIC_URL]
SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = SECURE_SSL_REDIRECT = PUBLIC_URL.startswith("https:")
SECURE_HSTS_SECONDS = 365 * 24 * 3600 if SECURE_SSL_REDIRECT else 0

STAGE_APPS = ["curation", "validation", "evaluation", "evaluation.baseline", "casework"]
INSTALLED_APPS = [
    "civi",
    *STAGE_APPS,
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "django.forms",
    "django_htmx",
    "axes",
]
MIDDLEWARE = [
    "civi.jobs.priority.count_requests",
    "django.middleware.security.SecurityMiddleware",
    "django.middleware.gzip.GZipMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "civi.middleware.content_security_policy",
    "civi.translations.choose_language",
    "civi.api.route_to_api",
    "civi.views.outages.limit_saves",
    "civi.idempotency.IdempotencyMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "django_htmx.middleware.HtmxMiddleware",
    "axes.middleware.AxesMiddleware",
]
# A grid of tick boxes, such as cells × curators, passes Django's 1,000. Its limit on a request's size still holds.
DATA_UPLOAD_MAX_NUMBER_FIELDS = 100_000
ROOT_URLCONF = "civi.urls"

# A wheel carries templates/ and static/ inside the package; a checkout has them beside it.
_PACKAGE = Path(__file__).resolve().parent
_ASSETS = _PACKAGE if (_PACKAGE / "templates").is_dir() else _PACKAGE.parent
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [_ASSETS / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
                "civi.navigation.study_context",
            ],
            "builtins": [
                "django.templatetags.i18n",
                "django.templatetags.static",
                "django.contrib.humanize.templatetags.humanize",
                "civi.templatetags.figures",
                "civi.templatetags.form_keys",
                "civi.templatetags.languages",
                "civi.templatetags.translations",
            ],
        },
    }
]
FORM_RENDERER = "civi.rendering.FormRenderer"
STATIC_URL = "/static/"
STATICFILES_DIRS = [] if _ASSETS == _PACKAGE else [_ASSETS / "static"]
# The API's reference page uses django-ninja's files. They are found without importing it, which takes time and memory.
STATICFILES_DIRS.append(Path(getattr(find_spec("ninja"), "origin", "")).parent / "static")
WHITENOISE_USE_FINDERS = True
USE_I18N = True
LANGUAGE_CODE = "en"
LANGUAGES = [("en", "English"), ("fr", "Français"), ("de", "Deutsch"), ("es", "Español")]  # For participants only.
LOCALE_PATHS = [_PACKAGE / "locale"]
TIME_ZONE = "UTC"

# Accounts

AUTH_USER_MODEL = "civi.Person"
AUTHENTICATION_BACKENDS = ["axes.backends.AxesStandaloneBackend", "django.contrib.auth.backends.ModelBackend"]
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": "django.contrib.auth.password_validation.MinimumLengthValidator", "OPTIONS": {"min_length": 10}},
    {"NAME": "django.contrib.auth.password_validation.CommonPasswordValidator"},
]
LOGIN_URL = LOGOUT_REDIRECT_URL = "sign-in"
LOGIN_REDIRECT_URL = "studies"
SESSION_COOKIE_AGE = 30 * 24 * 3600
# Behind a proxy every client has one address, so sign-in is throttled by name.
AXES_LOCKOUT_PARAMETERS = ["username"]
AXES_USERNAME_CALLABLE = "civi.accounts.attempted_username"
AXES_FAILURE_LIMIT = 10
AXES_COOLOFF_TIME = 0.25
AXES_RESET_COOL_OFF_ON_FAILURE_DURING_LOCKOUT = False
AXES_RESET_ON_SUCCESS = True
AXES_LOCKOUT_TEMPLATE = "civi/locked_out.html"
AXES_DISABLE_ACCESS_LOG = True
# W005 and W021 ask to force HTTPS on every subdomain for good, which is for the domain's owner to decide.
SILENCED_SYSTEM_CHECKS = ["axes.W006", "security.W005", "security.W021"]

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {
        "line": {"class": "civi.logs.Formatter", "format": "%(asctime)s %(levelname)s %(name)s: %(message)s"}
    },
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "line"}},
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {
        "django": {"level": "ERROR"},
        "waitress.queue": {"level": "ERROR"},
        "axes": {"level": "WARNING"},
    },
}
