"""The real settings, with the fake engines instead of the real ones, and the tests' fast password hasher."""

from recsite.settings import *  # noqa: F403
from recsite.settings import INSTALLED_APPS, PASSWORD_HASHERS

INSTALLED_APPS = [*INSTALLED_APPS, "tests.support.fake_engines.FakeEnginesConfig"]
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher", *PASSWORD_HASHERS]
