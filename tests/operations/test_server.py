"""The production server's handling of bodies, headers and slow clients, over real sockets."""

import json
import random
import select
import socket
import zlib
from contextlib import ExitStack, closing, contextmanager, suppress
from http.client import HTTPConnection, HTTPResponse, IncompleteRead
from pathlib import Path

import pytest
from django.contrib.staticfiles import finders

from recsite.accounts.limits import MAX_MEMBER_UPLOAD_BYTES, MAX_STAFF_UPLOAD_BYTES, MIB
from recsite.operations.server import spooling
from tests.support.process_fixtures import open_site_on_test_database
from tests.support.site_process import wait_until

MULTIPART = "Content-Type: multipart/form-data; boundary=x"
CHUNKED = "Transfer-Encoding: chunked"
LARGE_STATIC_FILE = "ninja/swagger-ui-bundle.js"


@contextmanager
def run_echo_server(data_directory, **environment):
    with open_site_on_test_database(data_directory, "tests.operations.echo_settings", **environment) as site:
        site.start_server("serve", RECSITE_TRUSTED_PROXIES="127.0.0.1")
        yield site


@pytest.fixture(scope="module")
def shared_server(django_db_setup, tmp_path_factory):
    with run_echo_server(tmp_path_factory.mktemp("server")) as site:
        yield site


@pytest.fixture
def server(request, transactional_db, shared_server, data_dir):
    """The module's server, or a new one if `with_own_server` decorates the test."""
    if hasattr(request, "param"):
        with run_echo_server(data_dir, **request.param) as site:
            yield site
    else:
        yield shared_server


def with_own_server(**environment):
    return pytest.mark.parametrize("server", [environment], ids=["own server"], indirect=True)


@pytest.fixture
def send_request(server):
    """Open a connection, send a request's head and `body`, and return the socket."""
    with ExitStack() as stack:

        def send(request_line, *headers, body=b"", head_terminator="\r\n\r\n"):
            client = stack.enter_context(socket.create_connection(("127.0.0.1", server.port), timeout=60))
            head = "\r\n".join([f"{request_line} HTTP/1.1", "Host: 127.0.0.1", *headers]) + head_terminator
            with suppress(ConnectionError):  # The server may respond and close before the body has been sent.
                client.sendall(head.encode() + body)
            return client

        yield send


def read_response(client):
    with closing(HTTPResponse(client)) as response:
        response.begin()
        return response.status, response.read()


def read_json(client):
    status, content = read_response(client)
    assert status == 200, content
    return json.loads(content)


def get_readable_sockets(clients, timeout_seconds=0):
    return select.select(clients, [], [], timeout_seconds)[0]


def encode_chunk(data):
    return b"%x\r\n%b\r\n" % (len(data), data)


def format_session_header(client):
    return f"Cookie: sessionid={client.cookies['sessionid'].value}"


def test_pages_and_forms_are_served_while_hundreds_of_requests_are_unfinished(server, send_request):
    stalled_clients = []
    for _ in range(70):
        stalled_clients += [
            send_request("POST /api/v1/recommendations", "Content-Length: 100", body=b"{"),
            send_request("POST /echo/", f"Content-Length: {MIB}", body=b"a"),
            send_request("POST /echo/", CHUNKED, body=encode_chunk(b"a")),
            send_request("GET /films/", head_terminator="\r\n"),
        ]
    assert server.get_status_code("/healthz") == server.get_status_code("/films/") == 200
    assert read_json(send_request("POST /echo/", "Content-Length: 1", body=b"a"))["checksum"] == zlib.crc32(b"a")
    assert not get_readable_sockets(stalled_clients)

    stalled_clients[0].sendall(b'"ratings": []}'.ljust(99))
    assert "films" in read_json(stalled_clients[0])


@pytest.mark.slow
@with_own_server(TEST_MAX_PENDING_BODIES="3")
def test_unfinished_bodies_over_the_maximum_count_get_503(server, send_request):
    stalled_clients = [send_request("POST /echo/", "Content-Length: 100") for _ in range(4)]
    [refused_client] = get_readable_sockets(stalled_clients, timeout_seconds=20)
    assert read_response(refused_client)[0] == 503
    assert server.get_status_code("/films/") == 200


def test_pages_are_served_while_clients_do_not_read_large_responses(server, send_request):
    stalled_clients = [send_request(f"GET /zeros/{8 * MIB}") for _ in range(16)]
    stalled_clients += [send_request(f"GET /static/{LARGE_STATIC_FILE}") for _ in range(16)]
    wait_until(lambda: len(get_readable_sockets(stalled_clients)) == 32)
    assert server.get_status_code("/films/") == 200
    assert read_response(stalled_clients[0]) == (200, bytes(8 * MIB))
    assert read_response(stalled_clients[-1]) == (200, Path(finders.find(LARGE_STATIC_FILE)).read_bytes())


def test_head_and_range_requests_for_a_large_file_keep_the_connection_usable(server):
    expected = Path(finders.find(LARGE_STATIC_FILE)).read_bytes()
    with closing(HTTPConnection("127.0.0.1", server.port, timeout=60)) as connection:
        for method, headers, expected_content, expected_length in [
            ("HEAD", {}, b"", len(expected)),
            ("GET", {"Range": "bytes=10-500009"}, expected[10:500_010], 500_000),
            ("GET", {"Range": "bytes=10-19"}, expected[10:20], 10),
        ]:
            connection.request(method, f"/static/{LARGE_STATIC_FILE}", headers=headers)
            response = connection.getresponse()
            assert (response.read(), int(response.headers["Content-Length"])) == (expected_content, expected_length)


@pytest.mark.slow
@with_own_server(TEST_TIMEOUT_SECONDS="1")
def test_stalled_and_slow_clients_time_out(send_request):
    stalled_reader = send_request(f"GET /zeros/{64 * MIB}")
    wait_until(lambda: get_readable_sockets([stalled_reader]))
    for header in ("Content-Length: 100", f"Content-Length: {MIB}", CHUNKED):
        assert read_response(send_request("POST /echo/", header))[0] == 408

    slow_client = send_request("POST /echo/", f"Content-Length: {MIB}")
    with suppress(ConnectionError):
        wait_until(lambda: get_readable_sockets([slow_client]) or not slow_client.send(b"a"))
    assert read_response(slow_client)[0] == 408

    refused_client = send_request("POST /echo/", f"Content-Length: {5 * MIB}")
    assert read_response(refused_client)[0] == 413
    assert refused_client.recv(1) == b""
    with pytest.raises(IncompleteRead):
        read_response(stalled_reader)


def test_a_body_arrives_intact_whether_it_is_chunked_or_has_a_length(send_request):
    for size in (0, 10, spooling.MAX_MEMORY_BYTES + 1, 4 * MIB):
        body = random.Random(size).randbytes(size)
        chunks = b"".join(encode_chunk(body[start : start + 50_000]) for start in range(0, size, 50_000))
        for header, encoded_body in [(f"Content-Length: {size}", body), (CHUNKED, chunks + encode_chunk(b""))]:
            assert read_json(send_request("POST /echo/", header, body=encoded_body))["checksum"] == zlib.crc32(body)


def test_a_truncated_or_malformed_body_does_not_reach_the_view(send_request):
    assert read_response(send_request("POST /echo/", CHUNKED, body=encode_chunk(b"a") + b"zz\r\n"))[0] == 400
    for size in (100, MIB):
        client = send_request("POST /echo/", f"Content-Length: {size}", body=b"a")
        client.shutdown(socket.SHUT_WR)
        assert not client.recv(100).startswith(b"HTTP/1.1 200")


def test_a_body_over_the_senders_limit_gets_413_before_it_ends(send_request, member_client, staff_client):
    for limit, headers in [
        (4 * MIB, []),
        (MAX_MEMBER_UPLOAD_BYTES, [format_session_header(member_client)]),
        (MAX_STAFF_UPLOAD_BYTES, [format_session_header(staff_client)]),
    ]:
        status, content = read_response(
            send_request("POST /echo/", MULTIPART, f"Content-Length: {limit + 1}", *headers)
        )
        assert (status, f"{limit // MIB} MiB".encode() in content) == (413, True)
    client = send_request("POST /echo/", MULTIPART, CHUNKED, body=encode_chunk(bytes(4 * MIB + 1)))
    assert read_response(client)[0] == 413


@pytest.mark.parametrize("body", [bytes(32 * MIB), [bytes(MIB)] * 32], ids=["with a length", "chunked"])
def test_a_client_that_sends_an_oversized_body_before_it_reads_gets_413(server, body):
    with closing(HTTPConnection("127.0.0.1", server.port, timeout=60)) as connection:
        connection.request("POST", "/echo/", body)
        assert connection.getresponse().status == 413


@pytest.mark.parametrize("size", [256 * MIB, MAX_STAFF_UPLOAD_BYTES])
@pytest.mark.slow
@with_own_server()
def test_a_staff_upload_is_not_held_in_memory(size, send_request, staff_client):
    initial_memory_kib = read_json(send_request("GET /echo/"))["peak_memory_kib"]
    client = send_request("POST /echo/", MULTIPART, f"Content-Length: {size}", format_session_header(staff_client))
    block, expected_checksum = random.Random(0).randbytes(MIB), 0
    for _ in range(size // MIB):
        client.sendall(block)
        expected_checksum = zlib.crc32(block, expected_checksum)
    echo = read_json(client)
    assert echo["checksum"] == expected_checksum
    assert echo["peak_memory_kib"] - initial_memory_kib < 64 * 2**10


@pytest.mark.slow
@with_own_server()
def test_anonymous_bodies_have_a_disk_quota_that_blocks_no_form_or_member(send_request, member_client):

    def post_body(size, *headers):
        return send_request("POST /echo/", MULTIPART, f"Content-Length: {size}", *headers, body=bytes(size))

    def post_unfinished_body():
        return send_request("POST /echo/", f"Content-Length: {4 * MIB}", body=bytes(4 * MIB - 1))

    stalled_clients = [post_unfinished_body() for _ in range(spooling.QUOTA_FACTOR + 1)]
    assert read_response(get_readable_sockets(stalled_clients, timeout_seconds=20)[0])[0] == 503
    assert read_response(post_body(1000))[0] == 200
    assert read_response(post_body(8 * MIB, format_session_header(member_client)))[0] == 200

    for client in stalled_clients:
        client.close()
    wait_until(lambda: read_response(post_body(4 * MIB))[0] == 200)


def test_headers_with_underscores_are_ignored(send_request):
    headers = ["X-Forwarded-For: 192.0.2.1", "X_Forwarded_For: 192.0.2.2", "X_Forwarded_Proto: https"]
    for ordered_headers in (headers, headers[::-1]):
        echo = read_json(send_request("GET /echo/", *ordered_headers, "Content_Length: 5"))
        assert (echo["ip_address"], echo["scheme"]) == ("192.0.2.1", "http")


def test_a_non_ascii_forwarded_header_does_not_hide_the_clients_address(send_request):
    assert read_response(send_request("GET /echo/", "X-Forwarded-For: é, 192.0.2.1"))[0] == 400


def test_repeated_headers_and_non_ascii_text_reach_django(send_request):
    headers = ["X-Forwarded-For: 192.0.2.1", "X-Forwarded-For: 192.0.2.2", "Cookie: a=1", "Cookie: b=2"]
    echo = read_json(send_request("GET /echo/Am%C3%A9lie%2541?a=%E6%9D%B1&b=京", *headers))
    assert (echo["suffix"], echo["query"]) == ("Amélie%41", {"a": "東", "b": "京"})
    assert (echo["ip_address"], echo["cookies"]) == ("192.0.2.2", {"a": "1", "b": "2"})
    assert read_response(send_request("GET /films/%FF/"))[0] == 404
