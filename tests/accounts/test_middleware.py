import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from unittest import mock

import pytest
from axes.models import AccessAttempt
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection, transaction
from django.db.models import F
from django.http import HttpResponse
from django.test import Client

from recsite.accounts import counters, limits
from recsite.accounts.auth import issue_token
from recsite.accounts.middleware import apply_forwarded_headers
from recsite.accounts.tasks import delete_expired_rows
from tests.support.factories import PASSWORD, make_film

pytestmark = pytest.mark.django_db


def exhaust_limit(limit, client="127.0.0.1"):
    for _ in range(limit.max_requests):
        counters.increment_counter(limit.name, client, limit.window_seconds)


def test_a_private_site_requires_authentication_except_on_public_paths(client, member_client, member, settings):
    settings.ACCESS = "private"
    assert client.get("/films/").url == "/accounts/login/?next=/films/"
    assert client.get("/api/v1/films").status_code == 401
    assert [client.get(url).status_code for url in ("/accounts/login/", "/healthz")] == [200, 200]
    assert member_client.get("/api/v1/films").status_code == 200
    headers = {"Authorization": f"Bearer {issue_token(member, 'phone')}"}
    assert client.get("/api/v1/films", headers=headers).status_code == 200
    assert client.get("/accounts/", headers=headers).status_code == 302


@pytest.mark.parametrize("url", ["/accounts/login/", "/admin/login/"])
def test_five_wrong_passwords_lock_one_username_at_one_ip_address(rate_limits_enabled, staff, url):
    def sign_in(username, password, ip_address="127.0.0.1"):
        return Client(REMOTE_ADDR=ip_address).post(url, {"username": username, "password": password})

    assert [sign_in("staff", "a guess").status_code for _ in range(5)] == [200] * 4 + [429]
    response = sign_in("staff", PASSWORD)
    assert (response.status_code, int(response["Retry-After"])) == (429, pytest.approx(900, abs=30))
    assert sign_in("someone-else", "a guess").status_code == 200
    assert sign_in("staff", PASSWORD, ip_address="127.0.0.2").status_code == 302


def post_sign_in(password, user_agent="browser"):
    client = Client(headers={"User-Agent": user_agent})
    return client.post("/accounts/login/", {"username": "member", "password": password})


def backdate_attempts(minutes):
    AccessAttempt.objects.update(attempt_time=F("attempt_time") - timedelta(minutes=minutes))


def test_attempts_during_a_lockout_do_not_extend_it(rate_limits_enabled, member):
    for _ in range(5):
        post_sign_in("a guess")
    backdate_attempts(minutes=10)
    for password in ("a guess", PASSWORD):
        response = post_sign_in(password)
        assert (response.status_code, int(response["Retry-After"])) == (429, pytest.approx(300, abs=30))
        assert "in 5 minutes" in response.text
    backdate_attempts(minutes=5)
    assert post_sign_in(PASSWORD).status_code == 302


def test_a_lockout_runs_from_the_fifth_failure_whatever_the_user_agent(rate_limits_enabled, member):
    for _ in range(4):
        post_sign_in("a guess", "first browser")
    backdate_attempts(minutes=10)
    assert post_sign_in("a guess", "second browser").status_code == 429
    backdate_attempts(minutes=10)
    assert int(post_sign_in(PASSWORD)["Retry-After"]) == pytest.approx(300, abs=30)


def test_30_signups_from_one_ip_address_succeed_and_those_over_the_limit_get_429(rate_limits_enabled):
    for number in range(30):
        form = {"username": f"pupil{number}", "password1": PASSWORD, "password2": PASSWORD}
        assert Client().post("/accounts/signup/", form).status_code == 302
    exhaust_limit(limits.POST_LIMITS_BY_PATH["/accounts/signup/"])
    response = Client().post("/accounts/signup/", {})
    assert response.status_code == 429
    assert 0 < int(response["Retry-After"]) <= 3600


def test_the_api_limit_is_per_client_and_ends_with_its_window(rate_limits_enabled, client, member_client):
    for _ in range(limits.API_LIMIT.max_requests - 1):
        counters.increment_counter("api", "127.0.0.1", 60)
    assert client.get("/api/v1/films").status_code == 200
    response = client.get("/api/v1/films")
    assert (response.status_code, "too many" in response.json()["detail"]) == (429, True)
    assert member_client.get("/api/v1/films").status_code == 200
    with mock.patch("time.time", return_value=time.time() + 60):
        assert client.get("/api/v1/films").status_code == 200


def test_processes_share_one_counter(transactional_db, data_dir):
    script = f"""
from pathlib import Path
from django.conf import settings
from recsite.accounts.counters import increment_counter
settings.configure(DATA_DIR=Path({str(data_dir)!r}), DATABASES={{"default": {connection.settings_dict!r}}})
for _ in range(200):
    increment_counter("api", 7, 3600)
"""
    counters.increment_counter("api", 7, 3600)
    processes = [subprocess.Popen([sys.executable, "-c", script]) for _ in range(2)]
    assert [process.wait() for process in processes] == [0, 0]
    assert counters.increment_counter("api", 7, 3600)[0] == 402


def test_the_cleanup_job_deletes_only_expired_counters():
    counters.increment_counter("api", 1, 60)
    counters.increment_counter("upload", 1, 3600)
    with mock.patch("time.time", return_value=time.time() + 120):
        delete_expired_rows()
    assert [counters.increment_counter(name, 1, 60)[0] for name in ("api", "upload")] == [1, 2]


@pytest.mark.parametrize(
    ("path", "body"),
    [
        ("films", None),
        ("me/ratings", None),
        ("recommendations", {"ratings": []}),
        ("predictions", {"ratings": [], "films": []}),
        ("search", {"query": "heat"}),
        ("classify", {"text": "A detective closes in on a crew of thieves."}),
    ],
)
def test_an_api_read_is_counted_while_a_write_transaction_is_open(
    rate_limits_enabled, transactional_db, member, path, body
):
    client = Client(headers={"Authorization": f"Bearer {issue_token(member, 'phone')}"})

    def get_status():
        url = f"/api/v1/{path}"
        try:
            return (client.post(url, body, "application/json") if body else client.get(url)).status_code
        finally:
            connection.close()

    expected_status = get_status()
    with ThreadPoolExecutor() as pool, transaction.atomic():
        make_film()
        assert pool.submit(get_status).result(timeout=20) == expected_status
    assert counters.increment_counter("api", member.pk, 60)[0] == 3


def test_uploads_are_limited(rate_limits_enabled, member, member_client):
    def upload():
        return member_client.post("/import/", {"file": SimpleUploadedFile("ratings.csv", b"x")}).status_code

    assert upload() != 429
    exhaust_limit(limits.UPLOAD_LIMIT, member.pk)
    assert upload() == 429


def test_a_body_over_the_size_limit_is_rejected_unread(client, member_client):
    assert client.post("/classify/", {"text": "x"}, CONTENT_LENGTH=str(5 * 2**20)).status_code == 413
    response = member_client.post("/import/", {}, CONTENT_LENGTH=str(65 * 2**20))
    assert (response.status_code, "limit of 64 MiB" in response.text) == (413, True)


@pytest.mark.parametrize(
    ("proxies", "forwarded_for", "expected"),
    [
        ([], "127.0.0.9", ("127.0.0.1", True)),
        (["127.0.0.2"], "127.0.0.9", ("127.0.0.1", True)),
        (["127.0.0.1"], "127.0.0.8, 127.0.0.9", ("127.0.0.9", False)),
        (["127.0.0.0/30"], "127.0.0.9, 127.0.0.2", ("127.0.0.9", False)),
        (["127.0.0.1"], "nonsense", ("127.0.0.1", False)),
    ],
)
def test_forwarded_headers_apply_only_from_a_trusted_proxy(rf, settings, proxies, forwarded_for, expected):
    settings.SITE_URL, settings.TRUSTED_PROXIES = "https://films.example", proxies
    request = rf.get("/", headers={"X-Forwarded-For": forwarded_for, "X-Forwarded-Proto": "http"})
    apply_forwarded_headers(lambda request: HttpResponse())(request)
    assert (request.META["REMOTE_ADDR"], request.is_secure()) == expected


def test_the_content_security_policy_allows_only_the_same_origin(client):
    policy = client.get("/about/")["Content-Security-Policy"]
    assert "default-src 'self'" in policy
    assert "unsafe" not in policy


def test_the_deployment_check_passes_with_an_https_site_url():
    env = os.environ | {"RECSITE_URL": "https://films.example", "DJANGO_SETTINGS_MODULE": "recsite.settings"}
    command = [sys.executable, "-m", "django", "check", "--deploy", "--fail-level", "WARNING"]
    result = subprocess.run(command, env=env, capture_output=True, text=True)
    assert "no issues" in result.stdout, result.stderr
