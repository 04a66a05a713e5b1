import pytest

from recsite.accounts.auth import issue_token

pytestmark = pytest.mark.django_db


def get_directives(response):
    return set(response.get("Cache-Control", "").split(", "))


@pytest.mark.parametrize(
    "url", ["/", "/films/", "/you/ratings/", "/export/recsite.zip", "/api/v1/films", "/admin/", "/no-such-page/"]
)
def test_no_cache_may_store_a_response_that_depends_on_the_session(client, member_client, url):
    assert get_directives(member_client.get(url)) >= {"private", "no-store"}
    assert get_directives(client.get(url)) >= {"private", "no-store"}


def test_no_cache_may_store_a_response_to_a_token(client, member):
    response = client.get("/api/v1/me/ratings", headers={"Authorization": f"Bearer {issue_token(member, 'phone')}"})
    assert (response.status_code, response["Cache-Control"]) == (200, "private, no-store")


def test_static_files_stay_cacheable(member_client):
    response = member_client.get("/static/site.css")
    assert response.status_code == 200
    assert not get_directives(response) & {"private", "no-store"}
