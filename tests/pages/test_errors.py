import pytest
from django.test import Client
from django.views.defaults import server_error

pytestmark = pytest.mark.django_db


def test_error_pages_extend_the_base_template(client, member_client, rf):
    responses = [
        client.get("/films/?page=x"),
        client.get("/films/", headers={"Host": "elsewhere.example"}),
        Client(enforce_csrf_checks=True).post("/accounts/login/"),
        member_client.get("/nowhere/"),
        server_error(rf.get("/")),
    ]
    assert [response.status_code for response in responses] == [400, 400, 403, 404, 500]
    assert all('class="site-header"' in response.text for response in responses)


def test_a_bad_request_page_shows_the_reason(client):
    assert "The page must be a whole number from 1." in client.get("/films/?page=x").text
