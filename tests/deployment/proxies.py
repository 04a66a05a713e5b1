"""Run Caddy and nginx on loopback with the files of deploy/."""

import socket
import ssl
import subprocess
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from tests.deployment.support import DEPLOY_DIRECTORY, render_deploy_file, require_program
from tests.support.site_process import wait_until

HOST = "films.example.org"

# A local authority signs the certificate and stays out of the system's trust store, so Caddy contacts no other host.
CADDY_GLOBAL_OPTIONS = """{{
    admin off
    local_certs
    skip_install_trust
    ocsp_stapling off
    http_port {http_port}
    default_bind 127.0.0.1
}}
import {caddyfile}
"""
NGINX_MAIN_CONFIG = """
daemon off;
master_process off;
pid nginx.pid;
events {}
http {
    access_log off;
    client_body_temp_path body;
    proxy_temp_path proxy;
    fastcgi_temp_path fastcgi;
    scgi_temp_path scgi;
    uwsgi_temp_path uwsgi;
    include site.conf;
}
"""


@dataclass(frozen=True)
class Proxy:
    """`directory` holds the proxy's configuration, certificate and log."""

    directory: Path
    https_port: int
    http_port: int
    upstream_port: int

    @property
    def public_url(self):
        return f"https://{HOST}:{self.https_port}"

    def connect(self, source_address="127.0.0.1"):
        """Return a TLS socket whose peer has a valid certificate for HOST."""
        [certificate_path] = self.directory.rglob("root.crt")
        context = ssl.create_default_context(cafile=certificate_path)
        with socket.create_connection(("127.0.0.1", self.https_port), 120, (source_address, 0)) as connection:
            return context.wrap_socket(connection, server_hostname=HOST)

    def is_ready(self):
        try:
            self.connect().close()
        except OSError, ValueError:  # ValueError: Caddy has not written root.crt yet
            return False
        return True


def run_caddy(proxy):
    program = require_program("caddy")
    config = CADDY_GLOBAL_OPTIONS.format(http_port=proxy.http_port, caddyfile=DEPLOY_DIRECTORY / "Caddyfile")
    (proxy.directory / "Caddyfile").write_text(config)
    environment = {
        "HOME": str(proxy.directory),
        "RECSITE_URL": proxy.public_url,
        "UPSTREAM_ADDRESS": f"127.0.0.1:{proxy.upstream_port}",
    }
    return _run_until_ready(proxy, [program, "run"], environment)


def run_nginx(proxy):
    program = require_program("nginx")
    subprocess.run(
        [
            require_program("openssl"),
            *["req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes", "-days", "1"],
            *["-subj", f"/CN={HOST}", "-addext", f"subjectAltName=DNS:{HOST}", "-keyout", "key", "-out", "root.crt"],
        ],
        cwd=proxy.directory,
        capture_output=True,
        check=True,
    )
    replacements = {
        "listen 80;": f"listen 127.0.0.1:{proxy.http_port};",
        "listen [::]:80;": "",
        "listen 443 ": f"listen 127.0.0.1:{proxy.https_port} ",
        "listen [::]:443 ssl;": "",
        f"/etc/letsencrypt/live/{HOST}/fullchain.pem": "root.crt",
        f"/etc/letsencrypt/live/{HOST}/privkey.pem": "key",
        "127.0.0.1:8000": f"127.0.0.1:{proxy.upstream_port}",
    }
    (proxy.directory / "site.conf").write_text(render_deploy_file("nginx.conf", replacements))
    (proxy.directory / "nginx.conf").write_text(NGINX_MAIN_CONFIG)
    return _run_until_ready(proxy, [program, "-p", proxy.directory, "-c", "nginx.conf", "-e", "stderr"], {})


@contextmanager
def _run_until_ready(proxy, command, environment):
    log_path = proxy.directory / "log"
    with (
        log_path.open("w") as log,
        subprocess.Popen(command, cwd=proxy.directory, env=environment, stdout=log, stderr=log) as process,
    ):
        try:
            wait_until(lambda: process.poll() is not None or proxy.is_ready(), timeout_seconds=60)
            assert process.poll() is None, log_path.read_text()
            yield
        finally:
            process.kill()
