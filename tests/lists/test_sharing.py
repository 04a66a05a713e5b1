"""A club's lists, and the lists that a named member shares."""

import pytest
from django.http import Http404

from recsite.accounts.models import User
from recsite.catalog.merge import merge_films
from recsite.catalog.models import Film
from recsite.clubs.services import leave_club
from recsite.lists import queries, services
from recsite.lists.models import ClubNote, FilmList
from recsite.ratings.services import set_privacy
from tests.support.club_factories import make_club
from tests.support.factories import count_queries, get_card_ids, make_film
from tests.support.synthetic_site import HORROR


@pytest.fixture
def club_list(member, other):
    """`member` organizes its club, and has a note on its first film."""
    film_list, _ = services.create_list(make_club(member, other), "On our shelf")
    items = [services.add_film(film_list, make_film(title).pk) for title in ("Heat", "Thief")]
    services.update_item(items[0], member, note="I have the disc.")
    return film_list


@pytest.fixture
def shared_list(member):
    set_privacy(member, User.Privacy.NAMED)
    film_list, _ = services.create_list(member, "Best heists", is_shared=True)
    services.update_item(services.add_film(film_list, make_film("Heat").pk), member, note="The diner scene.")
    return film_list


def get_item_url(film_list, title):
    return f"/lists/{film_list.pk}/items/{film_list.items.get(film__title=title).pk}/"


def get_titles(film_list):
    return list(film_list.items.order_by("position").values_list("film__title", flat=True))


def get_notes():
    return sorted(ClubNote.objects.values_list("membership__member__username", "text"))


def test_any_member_creates_a_club_list_once_and_the_club_page_shows_it(club_list, member_client, other_client):
    for _ in range(2):
        other_client.post(f"/clubs/{club_list.club_id}/lists/new/", {"name": "Streaming", "is_shared": "on"})
    assert FilmList.objects.filter(name="Streaming", club=club_list.club, is_shared=False).count() == 1
    assert "Streaming" in member_client.get(club_list.club.get_absolute_url()).text


def test_any_member_adds_reorders_and_annotates_without_replacing_anothers_note(club_list, other_client):
    other_client.post(f"/lists/{club_list.pk}/add/{make_film('Rififi').pk}/")
    other_client.post(get_item_url(club_list, "Heat"), {"rank": 3, "note": "Too <b>long</b>?"})
    assert get_titles(club_list) == ["Thief", "Rififi", "Heat"]
    assert get_notes() == [("member", "I have the disc."), ("other", "Too <b>long</b>?")]
    assert "I have the disc." in other_client.get(club_list.get_absolute_url()).text
    assert "I have the disc." not in other_client.get(get_item_url(club_list, "Heat")).text


def test_an_emptied_note_is_deleted(club_list, member_client):
    member_client.post(get_item_url(club_list, "Heat"), {"note": " "})
    assert get_notes() == []


def test_a_films_page_adds_it_to_a_club_list(club_list, other_client):
    url = f"/films/{make_film('Rififi').pk}/lists/"
    assert "<legend>Friday Films</legend>" in other_client.get(url).text
    other_client.post(url, {"list": club_list.pk})
    assert get_titles(club_list)[-1] == "Rififi"


def test_a_film_awaiting_approval_cannot_join_a_club_list(club_list, member, member_client):
    film = make_film("Home movie", status=Film.Status.PENDING, added_by=member)
    assert "until it is approved" in member_client.post(f"/films/{film.pk}/lists/", {"list": club_list.pk}).text
    assert get_titles(club_list) == ["Heat", "Thief"]


def test_only_an_organizer_deletes_a_club_list_that_has_films(club_list, member_client, other_client):
    empty_list, _ = services.create_list(club_list.club, "A mistake")
    assert other_client.post(f"/lists/{club_list.pk}/delete/").status_code == 403
    assert other_client.post(f"/lists/{empty_list.pk}/delete/").url == club_list.club.get_absolute_url()
    member_client.post(f"/lists/{club_list.pk}/delete/")
    assert not FilmList.objects.exists()


@pytest.mark.parametrize("deletes_account", [False, True])
def test_a_former_members_notes_go_and_the_films_stay(club_list, member, deletes_account):
    member_id = member.pk
    member.delete() if deletes_account else leave_club(member, club_list.club_id)
    assert (get_notes(), get_titles(club_list)) == ([], ["Heat", "Thief"])
    with pytest.raises(Http404):
        queries.get_list_selection_or_404(member_id, club_list.pk)


def test_a_merge_keeps_each_members_notes(club_list, member, other):
    heat, thief = club_list.items.order_by("position")
    for author in (member, other):
        services.update_item(thief, author, note="Tangerine Dream.")
    merge_films(heat.film_id, thief.film_id)
    assert get_notes() == [("member", "I have the disc.\n\nTangerine Dream."), ("other", "Tangerine Dream.")]


def test_a_club_list_filters_recommendations(site, horror_fan, other, member_client):
    film_list, _ = services.create_list(make_club(other, horror_fan), "On our shelf")
    for film_id in HORROR[-2:]:
        services.add_film(film_list, film_id)
    assert set(get_card_ids(member_client.get(f"/recommendations/?list={film_list.pk}"))) == set(HORROR[-2:])


def test_more_notes_add_no_queries(club_list, other, member_client):
    query_count = count_queries(member_client, club_list.get_absolute_url())
    for item in club_list.items.all():
        services.update_item(item, other, note="Yes.")
    assert count_queries(member_client, club_list.get_absolute_url()) == query_count


def test_a_shared_list_is_read_only_and_needs_signing_in(shared_list, client, other_client):
    page = other_client.get(shared_list.get_absolute_url()).text
    assert "The diner scene." in page
    assert "/edit/" not in page
    assert other_client.post(get_item_url(shared_list, "Heat"), {"remove": ""}).status_code == 404
    assert client.get(shared_list.get_absolute_url()).status_code == 302


@pytest.mark.parametrize("change", ["privacy", "is_active", "is_shared"])
def test_sharing_ends_at_once(shared_list, member, member_client, other_client, change):
    assert list(queries.get_shared_lists(member)) == [shared_list]
    if change == "is_shared":
        member_client.post(f"/lists/{shared_list.pk}/edit/", {"name": shared_list.name})
    else:
        User.objects.filter(pk=member.pk).update(**{change: {"privacy": "anonymous", "is_active": False}[change]})
    assert not queries.get_shared_lists(member)
    assert other_client.get(shared_list.get_absolute_url()).status_code == 404


def test_a_shared_list_hides_a_film_awaiting_approval(shared_list, member, member_client, other_client):
    services.add_film(shared_list, make_film("Home movie", status=Film.Status.PENDING, added_by=member).pk)
    assert queries.get_shared_lists(member).get().film_count == 1
    for url in (shared_list.get_absolute_url(), f"{shared_list.get_absolute_url()}?sort=taste"):
        assert "Home movie" in member_client.get(url).text
        assert "Home movie" not in other_client.get(url).text
