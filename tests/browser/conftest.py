"""Fixtures for a site that `recsite start` has initialized, and for Chromium."""

import os
import shutil
import sqlite3
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import NamedTuple

import pytest
from playwright.sync_api import expect, sync_playwright

from recsite.jobs.models import Job
from recsite.jobs.queue import RECOMPUTE_JOB
from tests.support.site_process import SiteProcess, wait_for_exit, wait_until

expect.set_options(timeout=30_000)


class RunningSite(NamedTuple):
    base_url: str
    first_admin_url: str


@pytest.hookimpl(wrapper=True)
def pytest_collection_modifyitems(items):
    """One xdist worker runs all the browser tests, so that the site is started once.

    They are the longest group, so they go first, after pytest-django has sorted them last.
    """
    for item in filter(uses_browser, items):
        item.add_marker(pytest.mark.xdist_group("browser"))
        if not item.get_closest_marker("smoke"):
            item.add_marker(pytest.mark.slow)
    yield
    items.sort(key=uses_browser, reverse=True)


def uses_browser(item):
    return "running_site" in item.fixturenames


@pytest.fixture(scope="package")
def launch_chromium():
    with sync_playwright() as playwright:
        candidates = [
            *map(shutil.which, ("chromium", "chromium-browser", "google-chrome")),
            playwright.chromium.executable_path,
        ]
        path = next((candidate for candidate in candidates if candidate and Path(candidate).exists()), None)
        if path is None:
            (pytest.fail if os.environ.get("REQUIRE_BROWSER") else pytest.skip)("Chromium is not installed")
        yield partial(playwright.chromium.launch, executable_path=path)


@pytest.fixture(scope="package")
def chromium(launch_chromium):
    with closing(launch_chromium()) as browser:
        yield browser


def count_recompute_jobs(site):
    with closing(sqlite3.connect(site.data_directory / "recsite.sqlite3", timeout=30)) as database:
        query = f"SELECT count(*) FROM {Job._meta.db_table} WHERE name = ?"
        return database.execute(query, [RECOMPUTE_JOB]).fetchone()[0]


@pytest.fixture(scope="package")
def running_site(tmp_path_factory):
    """A first start with the sample. It has every trained model with SLOW_TESTS, and else the preliminary ones."""
    with closing(SiteProcess(tmp_path_factory.mktemp("first-run") / "site")) as site:
        process = site.start_server("start")
        first_admin_url = next(line.split()[-1] for line in process.stdout if "first-admin" in line)
        wait_until(lambda: count_recompute_jobs(site))
        if os.environ.get("SLOW_TESTS"):
            wait_until(lambda: not count_recompute_jobs(site), timeout_seconds=900)
            assert len(list(site.data_directory.glob("models/*/current"))) == 3
        else:
            # Without a worker, the queued training does not take a core from the other tests.
            process.terminate()
            wait_for_exit(process)
            site.start_server("serve")
        yield RunningSite(f"http://127.0.0.1:{site.port}", first_admin_url)


@pytest.fixture
def open_page(chromium, running_site):
    """Opens a page in a new context. Any script error, CSP report or request to another host fails the test."""
    base_url, contexts, errors = running_site.base_url, [], []

    def record_console_error(message):
        is_expected = message.location["url"].endswith(("/nowhere/", "page=x"))  # where tests ask for error pages
        if message.type == "error" and not is_expected:
            errors.append(f"{message.location['url']}: {message.text}")

    def record_external_request(request):
        if not request.url.startswith((base_url, "data:")):
            errors.append(request.url)

    def open_page(**options):
        contexts.append(chromium.new_context(base_url=base_url, **options))
        page = contexts[-1].new_page()
        page.on("console", record_console_error)
        page.on("pageerror", errors.append)
        page.on("request", record_external_request)
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert errors == []


@pytest.fixture
def page(open_page):
    return open_page()
