"""The real Caddy and nginx, with the files of deploy/, in front of a real server.

Each client connects from its own loopback address, and only the proxy's 127.0.0.1 is trusted.
"""

import json
import re
import zlib
from contextlib import closing, suppress
from http.client import HTTPConnection
from http.cookies import SimpleCookie
from itertools import count
from urllib.parse import urlencode

import pytest

from recsite.accounts.limits import MAX_MEMBER_UPLOAD_BYTES, MAX_STAFF_UPLOAD_BYTES, MIB
from tests.deployment.proxies import HOST, Proxy, run_caddy, run_nginx
from tests.support.factories import PASSWORD
from tests.support.process_fixtures import open_site_on_test_database
from tests.support.site_process import find_free_port

pytestmark = pytest.mark.django_db(transaction=True)

CLIENT_ADDRESSES = (f"127.0.0.{octet}" for octet in count(2))
BLOCK = bytes(range(256)) * (MIB // 256)


class ProxyClient:
    """Sends a browser's cookies and `Origin` header, without resolving HOST."""

    def __init__(self, proxy):
        self.proxy, self.address, self.cookies = proxy, next(CLIENT_ADDRESSES), SimpleCookie()

    def send_request(self, method, path, body=None, headers=None):
        default_headers = {
            "Cookie": "; ".join(f"{name}={cookie.value}" for name, cookie in self.cookies.items()),
            "Origin": self.proxy.public_url,
        }
        with closing(HTTPConnection(HOST, self.proxy.https_port)) as connection:
            connection.sock = self.proxy.connect(self.address)
            connection.request(method, path, body, default_headers | (headers or {}))
            response = connection.getresponse()
            response.text = response.read().decode()
        for header in response.headers.get_all("Set-Cookie", []):
            self.cookies.load(header)
        return response

    def sign_in(self, username="member", password=PASSWORD, headers=None):
        form = self.send_request("GET", "/accounts/login/").text
        token = re.search(r'name="csrfmiddlewaretoken" value="(\w+)"', form)[1]
        body = urlencode({"username": username, "password": password, "csrfmiddlewaretoken": token})
        headers = {"Content-Type": "application/x-www-form-urlencoded", **(headers or {})}
        return self.send_request("POST", "/accounts/login/", body, headers)

    def send_upload(self, declared_size, blocks):
        headers = {"Content-Type": "multipart/form-data; boundary=x", "Content-Length": str(declared_size)}
        return self.send_request("POST", "/echo/", blocks, headers)

    def start_oversized_upload(self):
        """Send only the request's head, and return the socket."""
        head = [
            "POST /echo/ HTTP/1.1",
            f"Host: {HOST}:{self.proxy.https_port}",
            f"Cookie: sessionid={self.cookies['sessionid'].value}",
            "Content-Type: multipart/form-data; boundary=x",
            f"Content-Length: {MAX_MEMBER_UPLOAD_BYTES + 1}",
        ]
        connection = self.proxy.connect(self.address)
        connection.sendall("\r\n".join([*head, "", ""]).encode())
        return connection


@pytest.fixture(scope="module")
def https_port():
    return find_free_port()


@pytest.fixture(scope="module")
def upstream(django_db_setup, tmp_path_factory, https_port):
    with open_site_on_test_database(
        tmp_path_factory.mktemp("upstream"),
        "tests.operations.echo_settings",
        RECSITE_URL=f"https://{HOST}:{https_port}",
        RECSITE_TRUSTED_PROXIES="127.0.0.1",
    ) as site:
        site.start_server("serve")
        yield site


@pytest.fixture(scope="module", params=[run_caddy, run_nginx], ids=["caddy", "nginx"])
def proxy(request, tmp_path_factory, https_port, upstream):
    proxy = Proxy(tmp_path_factory.mktemp("proxy"), https_port, find_free_port(), upstream.port)
    with request.param(proxy):
        yield proxy


@pytest.fixture
def client(proxy, member, staff):
    return ProxyClient(proxy)


def test_a_page_and_its_style_sheet_are_served_over_tls(client):
    page = client.send_request("GET", "/films/")
    assert page.status == 200
    assert page.headers["Strict-Transport-Security"] == "max-age=31536000"
    assert client.send_request("GET", re.search(r'href="(/static/[^"]+\.css)"', page.text)[1]).status == 200


def test_http_is_redirected_to_https(proxy):
    with closing(HTTPConnection("127.0.0.1", proxy.http_port, timeout=60)) as connection:
        connection.request("GET", "/films/?page=2", headers={"Host": HOST})
        response = connection.getresponse()
    assert response.status in (301, 308)
    assert re.fullmatch(rf"https://{HOST}(:\d+)?/films/\?page=2", response.headers["Location"])


def test_a_member_signs_in_and_gets_secure_cookies(client):
    assert client.send_request("GET", "/accounts/").status == 302
    assert client.sign_in().headers["Location"] == "/"
    assert client.cookies["sessionid"]["secure"]
    assert client.cookies["csrftoken"]["secure"]
    assert client.send_request("GET", "/accounts/").status == 200


def test_a_form_from_another_origin_is_refused(client):
    assert client.sign_in(headers={"Origin": "https://other.example.org"}).status == 403
    assert "sessionid" not in client.cookies


@pytest.mark.parametrize(
    "headers",
    [
        {},
        {"X-Forwarded-For": "192.0.2.1"},
        {"X-Forwarded-For": "192.0.2.1, 127.0.0.1"},
        {"X_Forwarded_For": "192.0.2.1", "X-Real-IP": "192.0.2.1", "Forwarded": "for=192.0.2.1"},
        {"X-Forwarded-Proto": "http"},
    ],
)
def test_the_site_sees_the_real_address_and_scheme_whatever_the_client_claims(client, headers):
    echo = json.loads(client.send_request("GET", "/echo/", headers=headers).text)
    assert (echo["ip_address"], echo["scheme"]) == (client.address, "https")


def test_a_lockout_applies_to_one_client_address_and_a_forged_header_does_not_lift_it(proxy, client, settings):
    for _ in range(settings.AXES_FAILURE_LIMIT):
        client.sign_in(password="wrong")
    assert client.sign_in().status == 429
    assert client.sign_in(headers={"X-Forwarded-For": "192.0.2.1"}).status == 429
    assert ProxyClient(proxy).sign_in().status == 302


@pytest.mark.parametrize(
    ("username", "size"),
    [("member", MAX_MEMBER_UPLOAD_BYTES), pytest.param("staff", MAX_STAFF_UPLOAD_BYTES, marks=pytest.mark.slow)],
)
def test_an_upload_at_the_limit_arrives_intact(client, username, size):
    client.sign_in(username)
    blocks, expected_checksum = [BLOCK] * (size // MIB), 0
    for block in blocks:
        expected_checksum = zlib.crc32(block, expected_checksum)
    response = client.send_upload(size, blocks)
    assert response.status == 200
    assert json.loads(response.text)["checksum"] == expected_checksum


def test_an_upload_over_the_limit_is_refused_before_its_body_has_been_sent(client):
    client.sign_in()
    response, expected_message = b"", b"larger than the limit of 64 MiB"
    with client.start_oversized_upload() as connection:
        connection.sendall(BLOCK[: MIB // 2])
        connection.settimeout(0.5)
        for _ in range(120):
            try:
                response += connection.recv(MIB)
            except TimeoutError:
                # Caddy cannot respond while it is blocked on reading the body, so keep sending, as a browser does.
                connection.sendall(BLOCK[:1024])
            if expected_message in response:
                break
    assert response.startswith(b"HTTP/1.1 413")
    assert expected_message in response


def test_an_upload_over_the_limit_at_full_speed_gets_413_and_never_502(client):
    client.sign_in()
    for _ in range(5):  # Without a lingering close, about half of the attempts get 502.
        with client.start_oversized_upload() as connection:
            with suppress(OSError):  # The proxy may close the connection after its response.
                connection.sendall(bytes(MAX_MEMBER_UPLOAD_BYTES))
            assert connection.recv(MIB).startswith(b"HTTP/1.1 413")
