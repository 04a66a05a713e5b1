"""Responses in a form that can be compared between requests."""

import io
import re
import zipfile

VOLATILE_PATTERNS = (
    r"\b\w{64}\b",  # the CSRF token, masked anew for every page
    r"\d\d?(:\d\d)?\s[ap]\.m\.|noon|midnight|\d\d?:\d\d(:\d\d)?(\.\d+)?|\d+\sminutes?",  # times and ages
    r"(?<=DTSTAMP:)\w+",  # when a calendar file was generated
    r"[\d.]+\s[MGT]B",  # free disk space
    r"(?<=/operations/status/)\d+",  # run ids: a rollback does not reset PostgreSQL's sequences
)
VOLATILE_TEXT = re.compile("|".join(VOLATILE_PATTERNS))


def read_response(client, url):
    client.cookies.pop("messages", None)
    response = client.get(url)
    assert response.status_code < 500, url
    content = response.getvalue()
    if zipfile.is_zipfile(io.BytesIO(content)):
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            content = b"".join(map(archive.read, archive.namelist()))
    return response.status_code, VOLATILE_TEXT.sub("", content.decode())
