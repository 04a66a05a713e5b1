"""Custom lists, on their pages and in the API."""

import pytest
from django.test import Client
from hypothesis import HealthCheck, given, seed, settings
from hypothesis import strategies as st

from recsite.accounts.auth import issue_token
from recsite.accounts.models import User
from recsite.lists import services
from recsite.lists.models import FilmList
from tests.support.factories import get_card_ids, make_film, make_signed_in_client
from tests.support.synthetic_site import HORROR, MUSICALS


@pytest.fixture
def film_list(member):
    film_list, _ = services.create_list(member, "Best heists", is_ranked=True)
    for title in ("Heat", "Rififi", "Thief"):
        services.add_film(film_list, make_film(title).pk)
    return film_list


@pytest.fixture
def api_client(member):
    return Client(headers={"Authorization": f"Bearer {issue_token(member, 'phone')}"})


def get_titles(film_list):
    return [item.film.title for item in film_list.items.order_by("position", "id")]


def get_item_url(film_list, title):
    return f"/lists/{film_list.pk}/items/{film_list.items.get(film__title=title).pk}/"


def test_a_repeated_creation_makes_one_list(member_client):
    urls = {member_client.post("/lists/new/", {"name": name, "is_ranked": "on"}).url for name in ("Noir", " Noir ")}
    assert urls == {f"/lists/{FilmList.objects.get(is_ranked=True).pk}/"}


def test_a_film_is_found_by_title_and_added_once(film_list, member_client):
    film = make_film("Le Cercle rouge", 1970)
    make_film("Cercle", status="pending")
    page = member_client.get(f"/lists/{film_list.pk}/?q=cercle")
    assert [suggestion.id for suggestion in page.context["suggestions"]] == [film.pk]
    for _ in range(2):
        member_client.post(f"/lists/{film_list.pk}/add/{film.pk}/")
    assert get_titles(film_list) == ["Heat", "Rififi", "Thief", "Le Cercle rouge"]


def test_a_repeated_move_acts_once_and_keeps_the_focus_on_its_button(film_list, member_client):
    for _ in range(2):
        page = member_client.post(f"{get_item_url(film_list, 'Thief')}?button=up", {"rank": 2}, follow=True)
    assert get_titles(film_list) == ["Heat", "Thief", "Rififi"]
    assert 'value="1" aria-label="Move up" autofocus' in page.text


@seed(0)
@settings(max_examples=15, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.tuples(st.sampled_from(["Heat", "Rififi", "Thief"]), st.integers(1, 5)), max_size=4))
def test_moves_agree_with_a_python_list(film_list, moves):
    film_list.items.update(position=7)  # a merge or an import can leave ties
    expected = get_titles(film_list)
    for title, rank in moves:
        services.update_item(film_list.items.get(film__title=title), film_list.member, rank=rank)
        expected.remove(title)
        expected.insert(rank - 1, title)
    assert get_titles(film_list) == expected


def test_a_note_survives_a_move_and_stays_text(film_list, member_client):
    url = get_item_url(film_list, "Heat")
    member_client.post(url, {"rank": 1, "note": "<i>That</i> diner <script>alert(1)</script>"})
    page = member_client.post(url, {"rank": 3}, follow=True).text
    assert "<i>That</i> diner &lt;script&gt;" in page


def test_removing_an_item_twice_is_harmless(film_list, member_client):
    url = get_item_url(film_list, "Rififi")
    assert [member_client.post(url, {"remove": ""}).status_code for _ in range(2)] == [303, 303]
    assert get_titles(film_list) == ["Heat", "Thief"]


def test_an_item_without_a_film_is_shown_with_its_note(film_list, member_client):
    film_list.items.create(title="Lost Reel", year=1931, position=9, note="On tape.")
    for query in ("", "?sort=taste"):
        page = member_client.get(f"/lists/{film_list.pk}/{query}").text
        assert all(text in page for text in ("Lost Reel", "1931 · Not in the catalogue yet", "On tape."))


def test_a_list_cannot_take_the_name_of_another(film_list, member, member_client):
    services.create_list(member, "Noir")
    page = member_client.post(f"/lists/{film_list.pk}/edit/", {"name": "Noir", "description": "Kept in the form."})
    assert "You have another list of that name." in page.text
    assert "Kept in the form." in page.text


def test_the_film_pages_form_changes_only_the_boxes_that_changed(film_list, member, member_client):
    film, (other_list, _) = film_list.items.first().film, services.create_list(member, "Owned")
    member_client.post(f"/films/{film.pk}/lists/", {"list": other_list.pk, "name": "Rewatch"})
    assert film.listitems.count() == 3
    member_client.post(f"/films/{film.pk}/lists/", {"displayed": [film_list.pk, other_list.pk], "list": other_list.pk})
    assert sorted(item.film_list.name for item in film.listitems.all()) == ["Owned", "Rewatch"]


def test_a_full_list_refuses_another_film(film_list, member_client, monkeypatch):
    monkeypatch.setattr(services, "MAX_ITEMS_PER_LIST", 3)
    response = member_client.post(f"/lists/{film_list.pk}/add/{make_film('Jaws').pk}/")
    assert (response.status_code, "A list can have 3 films." in response.text) == (400, True)


def test_another_member_can_neither_read_nor_change_a_list(film_list):
    other = User.objects.create_user("other")
    client = make_signed_in_client(other, headers={"Authorization": f"Bearer {issue_token(other, 'phone')}"})
    list_url, film = f"/lists/{film_list.pk}/", make_film("Jaws")
    urls = [list_url, f"{list_url}edit/", f"{list_url}delete/", get_item_url(film_list, "Heat")]
    urls += [
        f"/api/v1/me/lists/{film_list.pk}",
        *(f"{prefix}?list={film_list.pk}" for prefix in ("/recommendations/", "/api/v1/me/recommendations")),
    ]
    assert {client.get(url).status_code for url in urls} == {404}
    for url in [*urls[1:4], f"{list_url}add/{film.pk}/", f"/films/{film.pk}/lists/"]:
        client.post(url, {"name": "Taken", "remove": "", "list": film_list.pk})
    assert (FilmList.objects.get(pk=film_list.pk).name, get_titles(film_list)) == (
        "Best heists",
        ["Heat", "Rififi", "Thief"],
    )


def test_a_list_is_ranked_by_taste_and_filters_recommendations(site, horror_fan, member_client, api_client):
    film_list, _ = services.create_list(horror_fan, "Shelf")
    for film_id in (MUSICALS[0], MUSICALS[10], HORROR[10], HORROR[0]):
        services.add_film(film_list, film_id)
    rows = member_client.get(f"/lists/{film_list.pk}/?sort=taste").context["rows"]
    assert [row["rank"] for row in rows] == ["4", "3", "2", "1"]
    rows = member_client.get(f"/lists/{film_list.pk}/").context["rows"]
    assert [row["stars"] for row in rows] == ["1 from you", "", "", "5 from you"]
    page = member_client.get(f"/recommendations/?list={film_list.pk}")
    assert get_card_ids(page) == [HORROR[10], MUSICALS[10]]
    assert f'name="list" value="{film_list.pk}"' in page.text
    films = api_client.get(f"/api/v1/me/recommendations?list={film_list.pk}").json()["films"]
    assert [film["id"] for film in films] == [HORROR[10], MUSICALS[10]]


def test_the_api_creates_fills_renames_and_deletes_a_list(api_client):
    heat, jaws = make_film(), make_film("Jaws", 1975)
    responses = [api_client.post("/api/v1/me/lists", {"name": "Top"}, "application/json") for _ in range(2)]
    assert [response.status_code for response in responses] == [201, 200]
    url = f"/api/v1/me/lists/{responses[0].json()['id']}"
    api_client.put(f"{url}/films/{heat.pk}", {}, "application/json")
    api_client.put(f"{url}/films/{jaws.pk}", {"position": 1, "note": "Teeth."}, "application/json")
    api_client.put(url, {"name": "Top two", "is_ranked": True}, "application/json")
    items = api_client.get(url).json()["items"]
    assert [(item["position"], item["film"]["id"], item["note"]) for item in items] == [
        (1, jaws.pk, "Teeth."),
        (2, heat.pk, ""),
    ]
    api_client.delete(f"{url}/films/{jaws.pk}")
    [summary] = api_client.get("/api/v1/me/lists").json()["lists"]
    assert (summary["name"], summary["is_ranked"], summary["film_count"]) == ("Top two", True, 1)
    assert (api_client.delete(url).status_code, FilmList.objects.count()) == (204, 0)


def test_the_api_refuses_a_blank_name(api_client):
    assert api_client.post("/api/v1/me/lists", {"name": " "}, "application/json").status_code == 422
