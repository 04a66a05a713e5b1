"""The operator's settings, from the environment or from `recsite.env` in the data directory."""

import difflib
import os
import re
import secrets
import stat
import zoneinfo
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated, Any, get_origin, get_type_hints
from urllib.parse import urlsplit

import platformdirs
from django.core.exceptions import ImproperlyConfigured

from recsite.text import DEFAULT_TEXT_MODEL

DATA_DIRECTORY_VARIABLE = "RECSITE_DATA_DIR"
ENV_FILE_NAME = "recsite.env"
SECRET_KEY_FILE_NAME = "secret_key"
ASSIGNMENT_PATTERN = re.compile(
    r"""\s*(?:export\s+)?(?P<name>\w+)\s*=\s*(?P<quote>['"]?)(?P<value>.*?)(?P=quote)(?:\s+#.*)?\s*"""
)


@dataclass(frozen=True)
class Setting:
    """The source of one `SiteConfig` field.

    name: the variable's name.
    parse: converts the text, or raises ValueError with the requirement, such as "must be one of: on, off".
    default: the text to parse if the variable is unset or blank, or a function of the preceding fields that returns it.
    """

    name: str
    parse: Callable[[str], object] = str
    default: str | Callable[[Mapping[str, Any]], str] = ""

    def read_value(self, variables: Mapping[str, str], preceding_fields: Mapping[str, Any]) -> object:
        default = self.default(preceding_fields) if callable(self.default) else self.default
        text = variables.get(self.name, "").strip() or default
        try:
            return self.parse(text)
        except ValueError as error:
            raise ImproperlyConfigured(f"{self.name} is {text!r}, but {error}.") from None


def _parse_list(text: str) -> list[str]:
    return text.replace(",", " ").split()


def _parse_positive_integer(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise ValueError("must be an integer, 1 or more")
    return int(text)


def _parse_choice(choices: tuple[str, ...], text: str) -> str:
    if text.lower() not in choices:
        raise ValueError(f"must be one of: {', '.join(choices)}")
    return text.lower()


def _parse_boolean(text: str) -> bool:
    return _parse_choice(("on", "off"), text) == "on"


def _parse_database_url(url: str) -> str:
    # Not ValueError, whose message would quote the value, which may contain a password.
    if url and not url.startswith(("postgres://", "postgresql://")):
        raise ImproperlyConfigured("DATABASE_URL must look like postgres://user:password@host/name, or be unset.")
    if url and not find_spec("psycopg"):
        raise ImproperlyConfigured("DATABASE_URL is set, but recsite was installed without its `postgres` extra.")
    return url


def _parse_site_url(text: str) -> str:
    url = text.rstrip("/").lower()
    if url and not re.fullmatch(r"https?://([a-z0-9_.-]+|\[[0-9a-f:]+\])(:[0-9]{1,5})?", url):
        raise ValueError("must look like https://films.example.org")
    return url


def _parse_endpoint(url: str) -> str:
    if not re.fullmatch(r"https?://[^\s/?#]+(/[^\s?#]*)?", url):
        raise ValueError("must be an http or https URL without a query string")
    return url


def parse_contact(text: str) -> str:
    """The contact goes into a header's comment, so it is printable ASCII without parentheses."""
    if text and not (
        re.fullmatch(r"[^@\s]+@[^@\s]+\.\w+|https?://\S+\.\S+", text) and re.fullmatch(r"[!-'*-~]{,200}", text)
    ):
        raise ValueError("must be an email address or a web address, in ASCII")
    return text


def _parse_time_zone(name: str) -> str:
    try:
        zoneinfo.ZoneInfo(name)
    except zoneinfo.ZoneInfoNotFoundError, ValueError, OSError:
        raise ValueError("must look like Europe/Lisbon") from None
    return name


_parse_access = partial(_parse_choice, ("open", "invite", "private"))
_parse_club_signups = partial(_parse_choice, ("all", "staff", "off"))


def _get_default_access(fields: Mapping[str, Any]) -> str:
    return "invite" if fields["url"] else "open"


def _get_default_club_signups(fields: Mapping[str, Any]) -> str:
    """On a private site an account is what grants reading, so ordinary members do not hand them out."""
    return "staff" if fields["access"] == "private" else "all"


def _get_default_sender(fields: Mapping[str, Any]) -> str:
    return f"recsite@{urlsplit(fields['url']).hostname or 'localhost'}"


@dataclass(frozen=True)
class SiteConfig:
    """Annotating a field with a `Setting` is all that declares it."""

    data_directory: Path
    env_file_variables: Mapping[str, str] = field(repr=False)
    database_url: Annotated[str, Setting("DATABASE_URL", _parse_database_url)]
    url: Annotated[str, Setting("RECSITE_URL", _parse_site_url)]
    access: Annotated[str, Setting("RECSITE_ACCESS", _parse_access, _get_default_access)]
    club_signups: Annotated[str, Setting("RECSITE_CLUB_SIGNUPS", _parse_club_signups, _get_default_club_signups)]
    text_model: Annotated[str, Setting("RECSITE_TEXT_MODEL", default=DEFAULT_TEXT_MODEL)]
    rate_limits: Annotated[bool, Setting("RECSITE_RATE_LIMITS", _parse_boolean, "on")]
    scheduler: Annotated[str, Setting("RECSITE_SCHEDULER")]
    schedule: Annotated[str, Setting("RECSITE_SCHEDULE", default="30 3 * * *")]
    backup_schedule: Annotated[str, Setting("RECSITE_BACKUP_SCHEDULE", default="0 3 * * *")]
    time_zone: Annotated[str, Setting("RECSITE_TIME_ZONE", _parse_time_zone, "UTC")]
    email_url: Annotated[str, Setting("RECSITE_EMAIL_URL")]
    email_from: Annotated[str, Setting("RECSITE_EMAIL_FROM", default=_get_default_sender)]
    trusted_proxies: Annotated[list[str], Setting("RECSITE_TRUSTED_PROXIES", _parse_list)]
    poster_hosts: Annotated[list[str], Setting("RECSITE_POSTER_HOSTS", _parse_list)]
    sync_contact: Annotated[str, Setting("RECSITE_SYNC_CONTACT", parse_contact)]
    sync_schedule: Annotated[str, Setting("RECSITE_SYNC_SCHEDULE", default="0 4 * * 1")]
    wikidata_sparql_url: Annotated[
        str, Setting("RECSITE_WIKIDATA_SPARQL_URL", _parse_endpoint, "https://query-next.wikidata.org/sparql")
    ]
    wikidata_api_url: Annotated[
        str, Setting("RECSITE_WIKIDATA_API_URL", _parse_endpoint, "https://www.wikidata.org/w/api.php")
    ]
    wikipedia_api_url: Annotated[
        str, Setting("RECSITE_WIKIPEDIA_API_URL", _parse_endpoint, "https://en.wikipedia.org/w/api.php")
    ]
    letterboxd_feeds: Annotated[bool, Setting("RECSITE_LETTERBOXD_FEEDS", _parse_boolean, "on")]
    web_workers: Annotated[int, Setting("RECSITE_WEB_WORKERS", _parse_positive_integer, "1")]
    debug: Annotated[bool, Setting("RECSITE_DEBUG", _parse_boolean, "off")]

    @property
    def sqlite_path(self) -> Path:
        return self.data_directory / "recsite.sqlite3"

    @property
    def secret_key_path(self) -> Path:
        return self.data_directory / SECRET_KEY_FILE_NAME

    def is_initialized(self) -> bool:
        return self.secret_key_path.exists() and (bool(self.database_url) or self.sqlite_path.exists())

    def create_data_directory(self) -> None:
        """Create the directory with mode 0700, and generate the secret key, unless the key exists."""
        self.data_directory.mkdir(parents=True, exist_ok=True)
        if self.secret_key_path.exists():
            return
        if self.data_directory.stat().st_mode & stat.S_ISVTX:
            raise ImproperlyConfigured(
                f"{self.data_directory} is shared. Set {DATA_DIRECTORY_VARIABLE} to a directory inside it."
            )
        self.data_directory.chmod(0o700)
        temporary_path = self.secret_key_path.with_suffix(".new")
        temporary_path.touch(0o600)
        temporary_path.write_text(secrets.token_urlsafe(50))
        temporary_path.replace(self.secret_key_path)

    def read_secret_key(self) -> str:
        # Without a data directory only commands such as `help` run, and they sign nothing.
        return self.secret_key_path.read_text() if self.secret_key_path.exists() else secrets.token_urlsafe(50)


_SETTINGS_BY_FIELD: dict[str, Setting] = {
    field_name: annotation.__metadata__[0]
    for field_name, annotation in get_type_hints(SiteConfig, include_extras=True).items()
    if get_origin(annotation) is Annotated
}
SETTING_NAMES = {setting.name for setting in _SETTINGS_BY_FIELD.values()}


def read_config(environment: Mapping[str, str] = os.environ) -> SiteConfig:
    """Parse every setting; `environment` overrides the file. Raise `ImproperlyConfigured` for a bad name or value."""
    _check_variable_names(environment)
    directory_name = environment.get(DATA_DIRECTORY_VARIABLE) or platformdirs.user_data_dir("recsite")
    data_directory = Path(directory_name).expanduser().resolve()
    env_file_variables = _read_env_file(data_directory / ENV_FILE_NAME)
    variables = {**env_file_variables, **environment}
    fields: dict[str, Any] = {}
    for field_name, setting in _SETTINGS_BY_FIELD.items():
        fields[field_name] = setting.read_value(variables, fields)
    return SiteConfig(data_directory, env_file_variables, **fields)


def _check_variable_names(environment: Mapping[str, str]) -> None:
    """Reject a misspelled environment variable, which would leave its setting at the default."""
    known_names = SETTING_NAMES | {DATA_DIRECTORY_VARIABLE}
    for name in sorted(environment.keys() - known_names):
        if name.upper().startswith("RECSITE_"):
            raise ImproperlyConfigured(
                f"The environment sets {name}, which is not a setting. {_suggest_name(name, known_names)}"
            )


def _read_env_file(path: Path) -> dict[str, str]:
    """Reject a line that would have no effect: a misspelled `RECSITE_ACCESS=private` would leave the site open."""
    if not path.exists():
        return {}
    variables = {}
    for line_number, line in enumerate(path.read_text("utf-8-sig", errors="replace").splitlines(), 1):
        if line.strip()[:1] in ("", "#"):
            continue
        if not (assignment := ASSIGNMENT_PATTERN.fullmatch(line)):
            raise ImproperlyConfigured(f"Line {line_number} of {path} must look like NAME=value, in UTF-8.")
        name = assignment["name"].upper()
        if name.startswith("RECSITE") and name not in SETTING_NAMES:
            raise ImproperlyConfigured(
                f"Line {line_number} of {path} sets {name}, which is not a setting of that file. "
                f"{_suggest_name(name, SETTING_NAMES)}"
            )
        variables[name] = assignment["value"]
    return variables


def _suggest_name(unknown_name: str, known_names: set[str]) -> str:
    """Return a sentence that gives the closest of `known_names`, or all of them if none is close."""
    # The shared prefix would make every name look close.
    names_by_suffix = {name.removeprefix("RECSITE_"): name for name in sorted(known_names)}
    unknown_suffix = unknown_name.upper().removeprefix("RECSITE").lstrip("_")
    if matches := difflib.get_close_matches(unknown_suffix, names_by_suffix, n=1):
        return f"Did you mean {names_by_suffix[matches[0]]}?"
    return f"The settings are: {', '.join(names_by_suffix.values())}."
