"""Submit forms as a browser without JavaScript does."""

import copy
import re
import threading
from concurrent.futures import ThreadPoolExecutor

from django.db import connection
from django.test import Client

DOUBLE_CLICK_TIMINGS = ["concurrent", "response discarded", "after the response"]


def fill_form(client, url, **fields):
    """Open the form at `url`, and return `fields` with its CSRF token."""
    csrf_token = re.search(r'name="csrfmiddlewaretoken" value="(\w+)"', client.get(url).text)[1]
    return {"csrfmiddlewaretoken": csrf_token, **fields}


def clone_client(client):
    """Return a client with a copy of `client`'s cookies, which later responses to `client` do not update."""
    clone = Client(enforce_csrf_checks=True)
    clone.cookies = copy.deepcopy(client.cookies)
    return clone


def post_concurrently(*submissions):
    """Send each `(client, url, data)` from a thread of its own, and return the responses."""
    barrier = threading.Barrier(len(submissions))

    def post_form(submission):
        client, url, data = submission
        barrier.wait()
        try:
            return client.post(url, data)
        finally:
            connection.close()

    with ThreadPoolExecutor(len(submissions)) as pool:
        return list(pool.map(post_form, submissions))


def post_twice(timing, client, url, data):
    """Double-click a submit button. Return the client that has the second response's cookies, and that response."""
    second_client = client if timing == "after the response" else clone_client(client)
    if timing == "concurrent":
        responses = post_concurrently((client, url, data), (second_client, url, data))
    else:
        responses = [client.post(url, data), second_client.post(url, data)]
    assert responses[0].status_code == responses[1].status_code
    return second_client, responses[1]
