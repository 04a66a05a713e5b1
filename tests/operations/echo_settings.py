"""The real settings, with the views of `echo_urls` added."""

from tests.support.fake_settings import *  # noqa: F403

ROOT_URLCONF = "tests.operations.echo_urls"
