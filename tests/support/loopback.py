"""A loopback HTTP server, and a clock that lets the HTTP client's pauses pass without waiting."""

import gzip
import threading
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit


class FakeClock:
    """Replaces the `time` module of `recsite.core.http`. Only `sleep` advances it."""

    def __init__(self):
        self.now = 1_800_000_000.0

    def time(self):
        return self.now

    def sleep(self, seconds):
        self.now += seconds


@dataclass
class Request:
    path: str
    parameters: dict
    headers: dict


@dataclass
class Reply:
    body: bytes = b""
    status: int = 200
    headers: dict = field(default_factory=dict)
    # Close the connection after half of the declared body.
    is_cut_off: bool = False


@contextmanager
def serve_on_loopback(respond):
    """Serve GET requests with `respond(request) -> Reply`, and yield the base URL."""

    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"
        disable_nagle_algorithm = True

        def do_GET(self):
            url = urlsplit(self.path)
            reply = respond(Request(url.path, dict(parse_qsl(url.query)), dict(self.headers)))
            body, headers = reply.body, dict(reply.headers)
            if "gzip" in self.headers.get("Accept-Encoding", ""):
                body, headers["Content-Encoding"] = gzip.compress(body, 1), "gzip"
            self.close_connection = reply.is_cut_off
            with suppress(ConnectionError):
                self.send_response(reply.status)
                for name, value in {"Content-Length": len(body), **headers}.items():
                    self.send_header(name, str(value))
                self.end_headers()
                self.wfile.write(body[: len(body) // 2] if reply.is_cut_off else body)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        thread = threading.Thread(target=server.serve_forever, args=(0.01,))
        thread.start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()
            thread.join()
