"""Downloads images from the allowed hosts, through the shared HTTP client."""

from collections.abc import Collection
from contextlib import ExitStack
from dataclasses import replace
from http import HTTPStatus
from urllib.parse import quote, urljoin

from django.conf import settings

from recsite.core.http import HttpClient, HttpError, Response, ServicePolicy, check_response
from recsite.posters.sources import get_host, use_served_width

MAX_REDIRECTS = 3
MAX_IMAGE_BYTES = 8 * 2**20
# The pauses are short, because the job records a failure and retries it later, without holding the worker's slot.
WIKIMEDIA_POLICY = ServicePolicy(
    name="wikimedia-images",
    min_interval_seconds=1,
    timeout_seconds=15,
    max_response_bytes=MAX_IMAGE_BYTES,
    max_attempts=1,
    max_throttled_attempts=2,
    max_wait_seconds=20,
)
OTHER_HOST_INTERVAL_SECONDS = 0.1


class ImageDownloader(ExitStack):
    """A context manager that keeps one client for each host. Only Wikimedia, which asks for it, gets `contact`."""

    def __init__(self, contact: str) -> None:
        super().__init__()
        self._contact = contact
        self._clients_by_host: dict[str, HttpClient] = {}

    def fetch_image(self, url: str, allowed_hosts: Collection[str]) -> bytes:
        """Return the body at `url`. Raise `HttpError` if that fails, or if any hop is outside `allowed_hosts`."""
        url = use_served_width(url)
        for _ in range(MAX_REDIRECTS + 1):
            if (host := get_host(url)) not in allowed_hosts:
                raise HttpError("The URL leads to a host that is not allowed, or is not https.")
            response = self._get_client(host).fetch(url, _raise_if_transient)
            if not (HTTPStatus.MULTIPLE_CHOICES < response.status < HTTPStatus.BAD_REQUEST):
                return check_response(response).content
            try:
                url = urljoin(url, response.headers["Location"])
            except (KeyError, ValueError) as error:
                raise HttpError(f"{host} redirected without a valid Location.") from error
        raise HttpError(f"The URL redirects more than {MAX_REDIRECTS} times.")

    def _get_client(self, host: str) -> HttpClient:
        if host not in self._clients_by_host:
            if host in settings.WIKIMEDIA_IMAGE_HOSTS:
                client = HttpClient(WIKIMEDIA_POLICY, self._contact)
            else:
                name = f"posters-{quote(host, safe='')}"
                client = HttpClient(
                    replace(WIKIMEDIA_POLICY, name=name, min_interval_seconds=OTHER_HOST_INTERVAL_SECONDS)
                )
            self._clients_by_host[host] = self.enter_context(client)
        return self._clients_by_host[host]


def _raise_if_transient(response: Response) -> Response:
    """The client pauses after every error, which a redirect or a deleted image does not call for."""
    is_final = HTTPStatus.OK < response.status < HTTPStatus.INTERNAL_SERVER_ERROR
    return response if is_final and response.status != HTTPStatus.TOO_MANY_REQUESTS else check_response(response)
