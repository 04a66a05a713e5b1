import re
import shutil
from datetime import timedelta

import pytest
from django.utils import timezone

from recsite.catalog.models import Film, Poster
from recsite.catalog.signals import catalog_changed
from recsite.jobs.models import Job
from recsite.posters import downloads, services, storage, tasks
from tests.posters.support import set_posters_enabled
from tests.support.factories import make_film
from tests.support.jobs import run_queued_jobs
from tests.support.loopback import Reply, serve_on_loopback


def add_films(host, *names):
    """The first is the best known, but has the highest id."""
    for renown, name in enumerate(reversed(names)):
        make_film(name, poster_url=f"{host.url}/{name}", renown=renown)


def refresh_posters():
    catalog_changed.send(Film)
    run_queued_jobs()


def get_image_urls(client):
    return re.findall(r'<img src="([^"]+)"', client.get("/films/").text)


def test_a_card_shows_the_sites_own_copy(image_host, client):
    add_films(image_host, "heat")
    assert get_image_urls(client) == []
    refresh_posters()
    [url] = get_image_urls(client)
    response = client.get(url)
    assert url.startswith("/posters/")
    assert (response["Content-Type"], response["Cache-Control"]) == (
        "image/webp",
        "public, max-age=31536000, immutable",
    )


def test_a_private_site_serves_posters_to_members_only(image_host, client, member_client, settings):
    add_films(image_host, "heat")
    refresh_posters()
    settings.ACCESS = "private"
    [url] = get_image_urls(member_client)
    assert client.get(url).status_code == 302
    assert member_client.get(url)["Cache-Control"].startswith("private, max-age=31536000")


def test_nothing_is_queued_while_posters_are_off(image_host):
    set_posters_enabled(False)
    add_films(image_host, "heat")
    catalog_changed.send(Film)
    assert not Job.objects.filter(name=services.REFRESH_JOB).exists()


def test_a_host_in_the_setting_works_while_posters_are_off(image_host, client, settings):
    set_posters_enabled(False)
    settings.WIKIMEDIA_IMAGE_HOSTS, settings.POSTER_HOSTS = [], [image_host.name]
    add_films(image_host, "heat")
    refresh_posters()
    assert len(get_image_urls(client)) == 1
    assert "op@example.org" not in image_host.user_agents[0]


def test_wikimedia_gets_the_contact_and_one_request_a_second(image_host):
    add_films(image_host, "a", "b", "c")
    started_at = image_host.clock.now
    refresh_posters()
    assert "(op@example.org)" in image_host.user_agents[0]
    assert image_host.clock.now - started_at == 2


def test_the_best_known_films_come_first_in_slices(image_host, monkeypatch):
    monkeypatch.setattr(tasks, "SLICE_SECONDS", 0)
    add_films(image_host, "a", "b", "c")
    tasks.refresh_posters()
    assert image_host.paths == ["/a"]
    run_queued_jobs()
    assert image_host.paths == ["/a", "/b", "/c"]


def test_a_stored_url_is_requested_at_a_served_width(image_host, client):
    add_films(image_host, "thumb/a/b.jpg/320px-b.jpg")
    refresh_posters()
    assert (image_host.paths, len(get_image_urls(client))) == (["/thumb/a/b.jpg/250px-b.jpg"], 1)


def test_another_host_is_requested_neither_directly_nor_by_a_redirect(image_host):
    other_requests = []
    with serve_on_loopback(lambda request: other_requests.append(request) or Reply()) as other_url:
        make_film(poster_url=f"{other_url}/direct")
        add_films(image_host, "moved")
        image_host.replies["/moved"] = Reply(status=302, headers={"Location": f"{other_url}/redirected"})
        refresh_posters()
    assert other_requests == []
    assert "not allowed" in Poster.objects.get().error


def test_a_redirect_within_the_allowed_hosts_is_followed(image_host, client):
    add_films(image_host, "moved")
    image_host.replies["/moved"] = Reply(status=301, headers={"Location": "/new"})
    refresh_posters()
    assert (image_host.paths, len(get_image_urls(client))) == (["/moved", "/new"], 1)


@pytest.mark.parametrize(
    ("reply", "expected_error"),
    [
        (Reply(status=404), "HTTP 404"),
        (Reply(status=503), "HTTP 503"),
        (Reply(b"<html>"), "not an intact"),
        (Reply(b"image" * 100, is_cut_off=True), "cut off"),
        (Reply(bytes(downloads.MAX_IMAGE_BYTES + 1)), "is over"),
        (Reply(status=302), "valid Location"),
        (Reply(status=302, headers={"Location": "/bad"}), "more than 3 times"),
    ],
)
def test_a_failure_costs_one_poster_and_is_remembered(image_host, client, reply, expected_error):
    add_films(image_host, "bad", "good")
    image_host.replies["/bad"] = reply
    refresh_posters()
    image_host.paths.clear()
    refresh_posters()
    status = services.get_poster_status()
    assert (image_host.paths, len(get_image_urls(client))) == ([], 1)
    assert (status.film_count, status.stored_count, status.failed_count) == (2, 1, 1)
    assert expected_error in status.last_error


def test_a_failing_host_is_left_until_a_retry_is_due(image_host, client):
    add_films(image_host, *"abcde")
    image_host.replies |= {f"/{name}": Reply(status=503) for name in "abcde"}
    refresh_posters()
    services.enqueue_due_retries(timezone.now())
    run_queued_jobs()
    assert image_host.paths == ["/a", "/b", "/c"]
    image_host.replies.clear()
    services.enqueue_due_retries(timezone.now() + timedelta(hours=1))
    run_queued_jobs()
    assert len(get_image_urls(client)) == 5


def test_a_long_retry_after_ends_the_requests(image_host):
    add_films(image_host, *"abcde")
    image_host.replies["/a"] = Reply(status=429, headers={"Retry-After": 3600})
    refresh_posters()
    assert image_host.paths == ["/a"]
    assert Poster.objects.earliest("id").retry_at.timestamp() == image_host.clock.now + 3600


def test_downloads_stop_when_the_disk_is_nearly_full(image_host, monkeypatch):
    monkeypatch.setattr(services, "MIN_FREE_DISK_BYTES", 2**62)
    add_films(image_host, "heat")
    refresh_posters()
    assert (image_host.paths, services.get_poster_status().is_disk_low) == ([], True)


def test_missing_files_are_downloaded_again(image_host, client, data_dir):
    add_films(image_host, "a", "b")
    refresh_posters()
    shutil.rmtree(data_dir / "posters")
    assert client.get(get_image_urls(client)[0]).status_code == 404
    assert len(get_image_urls(client)) == 1
    run_queued_jobs()
    assert [client.get(url).status_code for url in get_image_urls(client)] == [200, 200]


@pytest.mark.parametrize("key", ["0" * 32, "..", "%00"])
def test_an_unknown_key_is_not_found_and_queues_nothing(image_host, client, key):
    assert (client.get(f"/posters/{key}.webp").status_code, Job.objects.count()) == (404, 0)


def test_a_changed_url_replaces_the_poster(image_host, client):
    add_films(image_host, "old")
    refresh_posters()
    [old_url] = get_image_urls(client)
    Film.objects.update(poster_url=f"{image_host.url}/new")
    assert get_image_urls(client) == []
    refresh_posters()
    assert (len(get_image_urls(client)), client.get(old_url).status_code) == (1, 404)


def test_turning_posters_off_removes_them(image_host, client):
    add_films(image_host, "heat")
    refresh_posters()
    set_posters_enabled(False)
    services.apply_allowed_hosts()
    assert get_image_urls(client) == []
    run_queued_jobs()
    assert not storage.has_files()


def test_the_about_page_states_the_rights_only_while_posters_are_shown(image_host, client):
    assert "posters are copyrighted" in client.get("/about/").text
    set_posters_enabled(False)
    assert "It shows no posters" in client.get("/about/").text


def test_the_policy_lets_browsers_load_images_from_no_other_host(db, client):
    assert "img-src 'self' data:;" in client.get("/films/")["Content-Security-Policy"]
