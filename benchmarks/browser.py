"""An HTTP client with cookies and one keep-alive connection, like a browser without JavaScript."""

import http.client
import json
from http.cookies import SimpleCookie
from urllib.parse import urlencode

from django.core.files.base import ContentFile
from django.test.client import BOUNDARY, MULTIPART_CONTENT, encode_multipart


class Browser:
    def __init__(self, port: int) -> None:
        self.connection = http.client.HTTPConnection("127.0.0.1", port, timeout=120)
        self.cookies: dict[str, str] = {}
        self.paths: set[str] = set()  # every path requested
        self.location = ""  # the last Location header

    def send(self, method: str, path: str, body: bytes | None = None, headers: dict[str, str] | None = None) -> bytes:
        cookies = "; ".join(f"{name}={value}" for name, value in self.cookies.items())
        self.connection.request(method, path, body, {"Cookie": cookies, **(headers or {})})
        response = self.connection.getresponse()
        content = response.read()
        self.paths.add(path.partition("?")[0])
        self.location = response.getheader("Location", self.location)
        for line in response.headers.get_all("Set-Cookie", []):
            self.cookies |= {name: cookie.value for name, cookie in SimpleCookie(line).items()}
        if response.status >= 400 or (method == "GET" and response.status != 200):
            raise http.client.HTTPException(f"{path} answered {response.status}")
        return content

    def get(self, path: str, **query: object) -> bytes:
        return self.send("GET", f"{path}?{urlencode(query)}" if query else path)

    def post(self, path: str, **form: object) -> bytes:
        return self._post(path, urlencode(form).encode(), "application/x-www-form-urlencoded")

    def upload(self, path: str, name: str, content: bytes) -> bytes:
        return self._post(path, encode_multipart(BOUNDARY, {"file": ContentFile(content, name)}), MULTIPART_CONTENT)

    def _post(self, path: str, body: bytes, content_type: str) -> bytes:
        return self.send("POST", path, body, {"Content-Type": content_type, "X-CSRFToken": self.cookies["csrftoken"]})

    def call_api(self, method: str, name: str, token: str = "", /, **body: object) -> bytes:
        headers = {"Content-Type": "application/json"} | ({"Authorization": f"Bearer {token}"} if token else {})
        return self.send(method, f"/api/v1/{name}", json.dumps(body).encode() if body else None, headers)
