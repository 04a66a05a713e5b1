import hashlib
import shutil
import ssl
import subprocess
import threading
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from django.core.management import CommandError

from recsite.imports import downloads
from recsite.jobs.models import Job
from recsite.jobs.queue import call_job_function
from tests.imports.files import (
    EXPECTED_RATINGS,
    MOVIES_CSV,
    RATINGS_CSV,
    build_zip,
    get_film_titles,
    get_published_ratings,
    run_command,
)

pytestmark = pytest.mark.django_db

ARCHIVE = build_zip({"ml/movies.csv": MOVIES_CSV, "ml/ratings.csv": RATINGS_CSV})


class FileRequestHandler(BaseHTTPRequestHandler):
    def do_GET(self):
        if self.server.is_unresponsive:
            self.server.shutdown_event.wait()
        elif (body := self.server.files.get(self.path)) is None:
            self.send_error(404)
        else:
            self.send_response(200)
            self.send_header("Content-Length", len(body) + self.server.missing_byte_count * self.path.endswith("zip"))
            self.end_headers()
            self.wfile.write(body)

    def log_message(self, *arguments):
        pass


def enable_self_signed_tls(server, directory):
    if not shutil.which("openssl"):
        pytest.skip("needs openssl")
    pem_path = directory / "certificate.pem"
    command = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -subj /CN=127.0.0.1"
    subprocess.run([*command.split(), "-keyout", pem_path, "-out", pem_path], check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(pem_path)
    server.socket = context.wrap_socket(server.socket, server_side=True)


@pytest.fixture
def server(request, monkeypatch, tmp_path):
    """A fake GroupLens server on loopback."""
    scheme = getattr(request, "param", "http")
    with ThreadingHTTPServer(("127.0.0.1", 0), FileRequestHandler) as server:
        if scheme == "https":
            enable_self_signed_tls(server, tmp_path)
        checksum = f"MD5 (ml-1m.zip) = {hashlib.md5(ARCHIVE).hexdigest()}"
        server.files = {"/ml-1m.zip": ARCHIVE, "/ml-1m.zip.md5": checksum.encode()}
        server.missing_byte_count, server.is_unresponsive, server.shutdown_event = 0, False, threading.Event()
        url = f"{scheme}://127.0.0.1:{server.server_port}/ml-1m.zip"
        monkeypatch.setitem(downloads.DOWNLOADS, "ml-1m", replace(downloads.DOWNLOADS["ml-1m"], urls=(url,)))
        monkeypatch.setenv("no_proxy", "*")
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown_event.set()
        server.shutdown()


def assert_fetch_fails(message, data_dir):
    with pytest.raises(CommandError, match=message):
        run_command("fetch_data", "ml-1m")
    assert (get_film_titles(), list(data_dir.glob("download*"))) == ([], [])


def test_fetch_data_prints_the_license_and_imports(server):
    assert "commercial use needs their permission" in run_command("fetch_data", "ml-1m")
    assert get_published_ratings() == EXPECTED_RATINGS


def test_the_admin_downloads_and_imports_in_a_job(server, staff_client, settings):
    settings.RUN_JOBS_AFTER_REQUESTS = False
    import_url = staff_client.post("/admin/transfer/dataimport/add/", {"download": "ml-1m"}).url
    call_job_function(Job.objects.get())
    assert "3 ratings by 2 raters" in staff_client.get(import_url).text
    assert get_published_ratings() == EXPECTED_RATINGS


def test_a_file_with_no_published_checksum_is_still_imported(server):
    del server.files["/ml-1m.zip.md5"]
    run_command("fetch_data", "ml-1m")
    assert get_published_ratings() == EXPECTED_RATINGS


@pytest.mark.parametrize("server", ["https"], indirect=True)
def test_an_invalid_certificate_error_suggests_a_local_file(server, data_dir):
    assert_fetch_fails("certificate is not valid.*import_data FILE", data_dir)


def test_a_checksum_mismatch_is_rejected(server, data_dir):
    server.files["/ml-1m.zip.md5"] = b"0" * 32
    assert_fetch_fails("does not match its published checksum", data_dir)


def test_a_truncated_download_is_rejected(server, data_dir):
    server.missing_byte_count = 10
    assert_fetch_fails("was truncated", data_dir)


def test_a_download_over_the_size_limit_is_rejected(server, data_dir):
    server.missing_byte_count = downloads.MAX_DOWNLOAD_BYTES
    assert_fetch_fails("over the limit", data_dir)


def test_an_unresponsive_server_times_out(server, data_dir, monkeypatch):
    monkeypatch.setattr(downloads, "SOCKET_TIMEOUT_SECONDS", 0.05)
    server.is_unresponsive = True
    assert_fetch_fails("timed out", data_dir)


def test_an_unknown_name_lists_the_known_ones():
    with pytest.raises(CommandError, match="Choose from: ml-latest-small"):
        run_command("fetch_data", "tmdb")
