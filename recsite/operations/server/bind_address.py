"""The host and port on which the server listens."""

import argparse
import socket
from typing import NamedTuple, Self
from urllib.parse import urlsplit

from django.core.management.base import CommandError


class BindAddress(NamedTuple):
    host: str
    port: int

    @classmethod
    def parse(cls, text: str) -> Self:
        try:
            parts = urlsplit(f"//{text}")
            if parts.hostname and parts.port and parts.netloc == text:
                return cls(parts.hostname, parts.port)
        except ValueError:
            pass
        raise argparse.ArgumentTypeError(f"{text!r} must look like 127.0.0.1:8000")

    def __str__(self) -> str:
        return f"{self.url_host}:{self.port}"

    @property
    def url_host(self) -> str:
        return f"[{self.host}]" if ":" in self.host else self.host

    @property
    def is_wildcard(self) -> bool:
        return self.host in ("0.0.0.0", "::")

    @property
    def url(self) -> str:
        return f"http://localhost:{self.port}" if self.is_wildcard else f"http://{self}"

    def get_allowed_hosts(self) -> list[str]:
        """Return `ALLOWED_HOSTS` patterns for the `Host` headers that a browser may send to this address."""
        if not self.is_wildcard:
            return [self.url_host]
        # No domain ends in a number, so these suffixes match every IPv4 address and no DNS rebinding name.
        hostname = socket.gethostname()
        return [hostname, f"{hostname}.local", *(f".{octet}" for octet in range(256))]

    def is_listening(self) -> bool:
        with self._create_socket() as probe:
            return probe.connect_ex(self) == 0

    def check_available(self) -> str:
        """Return the host's IP address, or raise `CommandError` if it cannot be bound.

        granian would silently share a port that is in use, so this binds without SO_REUSEPORT.
        """
        try:
            with self._create_socket() as probe:
                probe.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
                probe.bind(self)
                return str(probe.getsockname()[0])
        except OSError as error:
            raise CommandError(f"Cannot listen on {self}: {error.strerror}. Choose another with --bind.") from error

    def _create_socket(self) -> socket.socket:
        return socket.socket(socket.AF_INET6 if ":" in self.host else socket.AF_INET)


def add_bind_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--bind", type=BindAddress.parse, default="127.0.0.1:8000", metavar="HOST:PORT", help="default: %(default)s"
    )
