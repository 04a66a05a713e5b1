"""Django's settings, derived from the operator's settings in `recsite.config`."""

from datetime import timedelta
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import environ
from django.utils.csp import CSP

from recsite.accounts.mailers import build_mailers
from recsite.config import read_config
from recsite.core.static_version import compute_static_version, get_static_directory

_config = read_config()
_package_directory = Path(__file__).resolve().parent

# A wheel has templates/ and fixtures/ inside the package; a checkout has them beside it.
ASSETS_DIR = _package_directory if (_package_directory / "templates").is_dir() else _package_directory.parent
DATA_DIR = _config.data_directory
SITE_URL = _config.url
ACCESS = _config.access
CLUB_SIGNUPS = _config.club_signups
TEXT_MODEL = _config.text_model
RATE_LIMITS = _config.rate_limits
SCHEDULER = _config.scheduler
SCHEDULE = _config.schedule
BACKUP_SCHEDULE = _config.backup_schedule
TRUSTED_PROXIES = _config.trusted_proxies
POSTER_HOSTS = _config.poster_hosts
WIKIMEDIA_IMAGE_HOSTS = ["upload.wikimedia.org", "thumb.wikimedia.org"]
SYNC_CONTACT = _config.sync_contact
SYNC_SCHEDULE = _config.sync_schedule
WIKIDATA_SPARQL_URL = _config.wikidata_sparql_url
WIKIDATA_API_URL = _config.wikidata_api_url
WIKIPEDIA_API_URL = _config.wikipedia_api_url
LETTERBOXD_FEEDS = _config.letterboxd_feeds
LETTERBOXD_URL = "https://letterboxd.com"
WEB_WORKERS = _config.web_workers
# A mailed link needs SITE_URL, because the client controls a request's Host header.
MAIL_IS_CONFIGURED = bool(_config.email_url and SITE_URL)

DEBUG = _config.debug
SECRET_KEY = _config.read_secret_key()
ROOT_URLCONF = "recsite.urls"
TIME_ZONE = _config.time_zone
USE_I18N = False

INSTALLED_APPS = [
    "recsite.operations",
    "recsite.pages",
    "recommender",
    "classifier",
    "search",
    "recsite.browse",
    "recsite.diary",
    "recsite.clubs",
    "recsite.nights",
    "recsite.lists",
    "recsite.member_data",
    "recsite.sync",
    "recsite.imports",
    "recsite.engines",
    "recsite.ratings",
    "recsite.posters",
    "recsite.catalog",
    "recsite.accounts",
    "recsite.jobs",
    "django.contrib.admin.apps.SimpleAdminConfig",  # urls.py imports the admin modules, which only pages need
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.sessions",
    "django.contrib.messages",
    "django.contrib.staticfiles",
    "axes",
    "django_htmx",
]

MIDDLEWARE = [
    "recsite.operations.middleware.handle_health_checks",
    "recsite.accounts.middleware.apply_forwarded_headers",
    "django.middleware.security.SecurityMiddleware",
    "recsite.operations.static_files.StaticFilesMiddleware",
    "recsite.accounts.middleware.prevent_caching",
    "recsite.accounts.middleware.convert_api_errors",
    "django.middleware.csp.ContentSecurityPolicyMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "recsite.accounts.middleware.enforce_access",
    "recsite.accounts.middleware.enforce_limits",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "axes.middleware.AxesMiddleware",
]

TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [ASSETS_DIR / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "builtins": ["recsite.pages.templatetags.cached_url", "recsite.accounts.templatetags.site_name"],
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ],
        },
    }
]
MESSAGE_STORAGE = "django.contrib.messages.storage.cookie.CookieStorage"

_sqlite_database: dict[str, Any] = {
    "ENGINE": "django.db.backends.sqlite3",
    "NAME": _config.sqlite_path,
    "OPTIONS": {
        # secure_delete overwrites deleted rows, so that a deleted account does not stay in free pages.
        "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL; PRAGMA secure_delete=ON",
        # A transaction that upgrades from reading to writing fails at once instead of waiting for the lock.
        "transaction_mode": "IMMEDIATE",
        "timeout": 30,
    },
}
_database = environ.Env.db_url_config(_config.database_url) if _config.database_url else _sqlite_database
if _config.database_url:
    _database["OPTIONS"] = {"connect_timeout": 10, **_database.get("OPTIONS", {})}  # psycopg's default is 130 s
DATABASES: dict[str, dict[str, Any]] = {"default": {**_database, "CONN_MAX_AGE": None, "CONN_HEALTH_CHECKS": True}}

# Static files are served from their source directories, so collectstatic is not needed.
# The OpenAPI page's scripts come with django-ninja. As an installed app it would slow the start of every command.
STATICFILES_DIRS = [_package_directory / "static", get_static_directory("ninja")]
_app_packages = [app.partition(".apps.")[0] for app in INSTALLED_APPS]
# One version in the prefix covers every file, and the relative URLs inside style sheets.
STATIC_URL = f"/static/{compute_static_version([*STATICFILES_DIRS, *map(get_static_directory, _app_packages)])}/"
WHITENOISE_STATIC_PREFIX = "/static/"
WHITENOISE_USE_FINDERS = True

AUTH_USER_MODEL = "accounts.User"
LOGIN_URL = "/accounts/login/"
LOGIN_REDIRECT_URL = "/"
LOGOUT_REDIRECT_URL = "/"
AUTHENTICATION_BACKENDS = ["axes.backends.AxesStandaloneBackend", "recsite.accounts.sessions.Backend"]
SESSION_ENGINE = "recsite.accounts.sessions"
AXES_ENABLED = RATE_LIMITS
AXES_FAILURE_LIMIT = 5
AXES_COOLOFF_TIME = timedelta(minutes=15)
# By the pair, so that failures lock out neither the member at another IP address nor other members at the same one.
AXES_LOCKOUT_PARAMETERS = [["username", "ip_address"]]
AXES_LOCKOUT_CALLABLE = "recsite.accounts.limits.respond_to_lockout"
AXES_RESET_ON_SUCCESS = True
AXES_RESET_COOL_OFF_ON_FAILURE_DURING_LOCKOUT = False
# django-axes stores a failed request's parameters, and a repeated sign-up goes through it too.
AXES_SENSITIVE_PARAMETERS = ["username", "ip_address", "password1", "password2", "email", "invitation", "next"]
AXES_DISABLE_ACCESS_LOG = True
PASSWORD_HASHERS = ["django.contrib.auth.hashers.Argon2PasswordHasher"]
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": f"django.contrib.auth.password_validation.{name}Validator"}
    for name in ("UserAttributeSimilarity", "MinimumLength", "CommonPassword", "NumericPassword")
]

ALLOWED_HOSTS = ["localhost", "127.0.0.1", "[::1]", *filter(None, [urlsplit(SITE_URL).hostname])]
CSRF_TRUSTED_ORIGINS = [SITE_URL] if SITE_URL else []
CSRF_FAILURE_VIEW = "recsite.accounts.views.handle_csrf_failure"
SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = SECURE_SSL_REDIRECT = SITE_URL.startswith("https:")
SECURE_HSTS_SECONDS = 365 * 24 * 3600 if SECURE_SSL_REDIRECT else 0
# HSTS for subdomains, and preloading, would also apply to the operator's other sites.
# mail.W001 asks for a mailer, but mail is optional.
SILENCED_SYSTEM_CHECKS = ["security.W005", "security.W021", "mail.W001"]
DATA_UPLOAD_MAX_MEMORY_SIZE = 4 * 2**20
# The system's temporary directory is often in memory. Django's checks reject a directory that does not exist.
FILE_UPLOAD_TEMP_DIR = DATA_DIR if DATA_DIR.is_dir() else None
SECURE_CSP = {
    "default-src": [CSP.SELF],
    "img-src": [CSP.SELF, "data:"],
    "base-uri": [CSP.NONE],
    "form-action": [CSP.SELF],
    "frame-ancestors": [CSP.NONE],
    "object-src": [CSP.NONE],
}

DEFAULT_FROM_EMAIL = _config.email_from
MAILERS = build_mailers(_config.email_url)

# Django logs errors only with DEBUG on, unless told otherwise.
LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "handlers": {"stderr": {"class": "logging.StreamHandler"}},
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {"django": {"handlers": [], "level": "ERROR"}, "axes": {"level": "ERROR"}},
}
