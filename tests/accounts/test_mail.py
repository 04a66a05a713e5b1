"""Mail goes through Django's SMTP backend, to a server of the test's own on loopback."""

import email
import email.policy
import os
import re
import socket
import socketserver
import subprocess
import sys
import threading

import pytest
from django.core.exceptions import ImproperlyConfigured

from recsite.accounts import mailers
from recsite.accounts.models import SiteOptions, User
from recsite.accounts.site_options import publish_site_name
from recsite.jobs import runner
from recsite.jobs.models import Job, Run

NEW_PASSWORD = "another pass phrase"
RECIPIENT = "member@films.example"


class SMTPHandler(socketserver.StreamRequestHandler):
    def handle(self):
        self.wfile.write(b"220 ready\r\n")
        for line in self.rfile:
            reply = "221 bye" if line.upper().startswith(b"QUIT") else "250 ok"
            if line.upper().startswith(b"DATA"):
                self.wfile.write(b"354 continue\r\n")
                content = b"".join(iter(self.rfile.readline, b".\r\n"))
                message = email.message_from_bytes(content, policy=email.policy.default)
                self.server.messages.append(message)
                if self.server.rejects_messages:
                    reply = f"554 blocked {get_link(message)} for {message['To']}"
            self.wfile.write(f"{reply}\r\n".encode())


def get_link(message):
    return re.search(r"http\S+", message.get_content())[0]


@pytest.fixture
def smtp_server(settings, member):
    User.objects.update(email=RECIPIENT)
    with socketserver.TCPServer(("127.0.0.1", 0), SMTPHandler) as server:
        server.messages, server.rejects_messages = [], False
        settings.MAILERS = mailers.build_mailers(f"smtp://127.0.0.1:{server.server_address[1]}")
        settings.MAIL_IS_CONFIGURED, settings.SITE_URL = True, "http://films.example"
        settings.RUN_JOBS_AFTER_REQUESTS = False
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()


@pytest.fixture
def run_mail_job(monkeypatch):
    monkeypatch.setattr(runner, "NICENESS", 0)
    return lambda: runner.run_job(Job.objects.get(name="send_password_reset").pk)


def test_a_job_mails_a_link_that_resets_the_password_once(client, member, smtp_server, run_mail_job):
    client.post("/accounts/reset/", {"email": RECIPIENT})
    assert (smtp_server.messages, Job.objects.get().arguments) == ([], [member.pk])
    run_mail_job()
    [message] = smtp_server.messages
    client.post(client.get(get_link(message)).url, dict.fromkeys(("new_password1", "new_password2"), NEW_PASSWORD))
    assert User.objects.get().check_password(NEW_PASSWORD)
    assert "has expired" in client.get(get_link(message), follow=True).text


def test_the_mail_names_the_site(client, smtp_server, run_mail_job):
    SiteOptions.objects.create(pk=1, name="Ciné & Co")
    publish_site_name()
    client.post("/accounts/reset/", {"email": RECIPIENT})
    run_mail_job()
    [message] = smtp_server.messages
    assert (message["Subject"], "on Ciné & Co." in message.get_content()) == ("Password reset on Ciné & Co", True)


def test_nothing_in_the_mail_comes_from_the_host_header(client, settings, smtp_server):
    settings.ALLOWED_HOSTS, settings.RUN_JOBS_AFTER_REQUESTS = ["other.example"], True
    client.post("/accounts/reset/", {"email": RECIPIENT}, headers={"Host": "other.example"})
    [message] = smtp_server.messages
    assert get_link(message).startswith("http://films.example/accounts/reset/")
    assert "other.example" not in message.as_string()


def test_an_unknown_address_gets_the_same_response_and_no_job(client, smtp_server):
    assert client.post("/accounts/reset/", {"email": "nobody@films.example"}).url == "/accounts/reset/sent/"
    assert not Job.objects.exists()


def test_a_member_who_was_deleted_meanwhile_gets_no_mail(client, member, smtp_server, run_mail_job):
    client.post("/accounts/reset/", {"email": RECIPIENT})
    member.delete()
    run_mail_job()
    assert (smtp_server.messages, Run.objects.count()) == ([], 0)


def test_a_rejection_is_logged_without_the_token_or_recipient(client, smtp_server, run_mail_job):
    smtp_server.rejects_messages = True
    client.post("/accounts/reset/", {"email": RECIPIENT})
    run_mail_job()
    token, logged = get_link(smtp_server.messages[0]).split("/")[-2], str(Run.objects.values().get())
    assert ("blocked" in logged, token in logged, RECIPIENT in logged) == (True, False, False)


def test_an_unresponsive_server_times_out(client, settings, smtp_server, run_mail_job, monkeypatch):
    monkeypatch.setattr(mailers, "TIMEOUT_SECONDS", 0.1)
    with socket.create_server(("127.0.0.1", 0)) as unresponsive_server:
        settings.MAILERS = mailers.build_mailers(f"smtp://127.0.0.1:{unresponsive_server.getsockname()[1]}")
        client.post("/accounts/reset/", {"email": RECIPIENT})
        run_mail_job()
    run = Run.objects.get()
    assert (run.outcome, "timed out" in run.message) == ("failed", True)


@pytest.mark.parametrize(
    ("url", "expected"),
    [
        ("smtp+tls://a%40b:p%2F+w@mail.example", {"port": 587, "use_tls": True, "username": "a@b", "password": "p/+w"}),
        ("smtp+ssl://mail.example", {"port": 465, "use_ssl": True}),
        ("smtp://mail.example", {"port": 587, "host": "mail.example"}),
        ("smtp://mail.example:25/", {"port": 25}),
    ],
)
def test_an_email_url_gives_the_smtp_options(url, expected):
    assert mailers.build_mailers(url)["default"]["OPTIONS"].items() >= expected.items()


@pytest.mark.parametrize(
    "url",
    [
        "mail.example:587",
        "https://mail.example",
        "smtp://",
        "smtp://mail.example:port",
        "smtp://mail.example:99999",
        "smtp://user:secret/word@mail.example",
        "smtp://mail.example?EMAIL_USE_TLS=1",
    ],
)
def test_an_invalid_email_url_is_rejected_without_repeating_it(url):
    with pytest.raises(ImproperlyConfigured, match="RECSITE_EMAIL_URL must look like") as error:
        mailers.build_mailers(url)
    assert "secret" not in str(error.value)


def run_command(command, **variables):
    environment = os.environ | {"DJANGO_SETTINGS_MODULE": "recsite.settings", **variables}
    arguments = [sys.executable, "-W", "error::PendingDeprecationWarning", "manage.py", command]
    return subprocess.run(arguments, env=environment, capture_output=True, text=True)


def test_an_invalid_email_url_stops_a_command_with_the_hint():
    result = run_command("check", RECSITE_EMAIL_URL="mail.example")
    assert (result.returncode, result.stderr.strip()) == (1, mailers.INVALID_URL_ERROR)


@pytest.mark.parametrize(("site_url", "sends_mail"), [("", False), ("https://films.example", True)])
def test_mail_needs_the_site_url_and_the_operator_is_warned(site_url, sends_mail):
    result = run_command("diffsettings", RECSITE_EMAIL_URL="smtp://127.0.0.1", RECSITE_URL=site_url)
    assert f"MAIL_IS_CONFIGURED = {sends_mail}" in result.stdout, result.stderr
    assert ("also need RECSITE_URL" in result.stderr) != sends_mail
    assert not re.search(r"^EMAIL_", result.stdout, re.MULTILINE)


@pytest.mark.parametrize(("query", "expected_seconds"), [("", 10), ("?connect_timeout=3", 3)])
def test_postgresql_has_a_connect_timeout(query, expected_seconds):
    pytest.importorskip("psycopg")
    result = run_command("diffsettings", DATABASE_URL=f"postgres://recsite@127.0.0.1/recsite{query}")
    assert f"'connect_timeout': {expected_seconds}" in result.stdout, result.stderr
