import shutil

import pytest
from django.core.management import call_command

from recsite.catalog.models import Film
from recsite.ratings.services import rate_film
from search.services import rank_film_ids
from tests.support.factories import count_queries, get_card_ids, make_film
from tests.support.text_model import write_model

pytestmark = pytest.mark.django_db


def get_search_page(client, query, **parameters):
    return client.get("/search/", {"q": query, **parameters})


def get_suggested_titles(client, text):
    return [film["title"] for film in client.get("/search/suggest/", {"q": text}).json()["films"]]


@pytest.fixture
def voyage_film_ids():
    """Sixty films that match "voyage" equally, and one that does not."""
    films = [make_film(f"Log {number}", 1940 + number, description="A voyage.") for number in range(60)]
    make_film("Ashore", description="A lighthouse.")
    call_command("recompute", "search")
    return [film.id for film in films]


def test_a_result_shows_its_description_with_the_matches_highlighted(client, films):
    response = get_search_page(client, "balloon")
    assert get_card_ids(response) == [films["Up"].id]
    assert "A widower ties <mark>balloons</mark> to his house." in response.text


@pytest.mark.parametrize(
    ("query", "expected_html"), [("stallone", "Sylvester <mark>Stallone</mark>"), ("hai", "Der weiße <mark>Hai</mark>")]
)
def test_a_result_shows_the_name_that_matched(client, films, query, expected_html):
    assert expected_html in get_search_page(client, query).text


def test_a_result_shows_the_members_own_stars(member, member_client, other_client, films):
    rate_film(member, films["Jaws"].id, 4)
    assert [
        "Remove your rating" in get_search_page(viewer, "jaws").text for viewer in (member_client, other_client)
    ] == [True, False]


def test_descriptions_names_and_queries_are_escaped(client):
    make_film("<i>Tags</i>", description="<script>alert(1)</script>", cast=["<u>script</u>"])
    call_command("recompute", "search")
    page = get_search_page(client, '"><script>alert').text
    assert "&lt;<mark>script</mark>&gt;<mark>alert</mark>(1)" in page
    assert not any(markup in page for markup in ("<script>", "<i>Tags", "<u>"))


def test_a_query_with_no_match_shows_the_empty_state(client, films):
    response = get_search_page(client, "xqzzy blorft")
    assert get_card_ids(response) == []
    assert "Nothing matched" in response.text


def test_a_misspelling_offers_a_link_that_keeps_the_filters(client, films):
    assert (
        'Did you mean <a href="?q=Jaws&amp;genre=Horror">Jaws</a>'
        in get_search_page(client, "jwas", genre="Horror").text
    )


def test_edge_case_queries_return_200(client, films):
    for query in ("", "a", '"', "\0", "%", "_\\", "shark " * 333 + "xx", "ß" * 2000):
        for method in ("best", "tfidf"):
            assert get_search_page(client, query, method=method).status_code == 200
        assert client.get("/search/suggest/", {"q": query}).status_code == 200


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"q": "x" * 2001}, "at most 2,000 characters"),
        ({"genre": "Opera"}, "no such genre"),
        ({"since": "soon"}, "looks like 1995"),
        ({"method": "magic"}, "best, tfidf"),
    ],
)
def test_an_invalid_query_parameter_is_rejected_with_the_cause(client, parameters, message):
    response = client.get("/search/", parameters)
    assert response.status_code == 400
    assert message in response.text


def test_results_can_be_filtered_by_genre_and_years(client, films):
    assert get_card_ids(get_search_page(client, "heat", genre="Crime")) == [films["Heat"].id]
    assert get_card_ids(get_search_page(client, "boxer", since=1977)) == [films["Rocky II"].id]
    assert get_card_ids(get_search_page(client, "boxer", since=1970, until=1976)) == [films["Rocky"].id]
    assert "Search every film" in get_search_page(client, "boxer", genre="Horror").text


def test_the_link_to_search_every_film_clears_every_filter(client, films):
    response = get_search_page(client, "boxer", genre="Horror", director="Nobody")
    assert '<a href="?q=boxer">Search every film</a>' in response.text


def test_a_film_edited_since_the_recompute_is_filtered_by_its_current_values(client, films):
    Film.objects.filter(title="Rocky II").update(year=1960)
    assert get_card_ids(get_search_page(client, "boxer", since=1970)) == [films["Rocky"].id]


def test_pages_are_full_and_repeat_nothing_even_after_a_deletion(client, voyage_film_ids):
    Film.objects.filter(pk=voyage_film_ids.pop(3)).delete()
    pages = [get_card_ids(get_search_page(client, "voyage", page=number)) for number in (1, 2, 3, 4)]
    assert [len(page) for page in pages] == [24, 24, 11, 0]
    assert sorted(film for page in pages for film in page) == voyage_film_ids


def test_the_query_count_does_not_grow_with_the_result_count(member_client, voyage_film_ids):
    assert count_queries(member_client, "/search/?q=voyage") == count_queries(member_client, "/search/?q=lighthouse")


def test_tfidf_shows_a_score_breakdown_and_best_does_not(client, voyage_film_ids):
    # The terms are "ashor" and "lighthous", each in 1 film of 61.
    cells = (f'<td class="number">{number}</td>' for number in ("0.500", "4.111", "0.707"))
    assert "<td>lighthous</td>" + "".join(cells) in get_search_page(client, "lighthouse", method="tfidf").text
    assert "arithmetic" not in get_search_page(client, "lighthouse").text


@pytest.mark.parametrize("query", ["The Third Voyage II", "third voyage 2", "voyage third", "third voy", "third 1999"])
def test_a_film_added_since_the_recompute_is_found_by_title(client, films, query):
    new_film = make_film("The Third Voyage II", 1999)
    assert new_film.id in get_card_ids(get_search_page(client, query))[:2]


def test_a_renamed_film_comes_first_under_its_new_title(client, films):
    films["Jaws"].title = "Clown"
    films["Jaws"].save()
    assert get_card_ids(get_search_page(client, "clown")) == [films["Jaws"].id, films["It"].id]
    assert get_suggested_titles(client, "clo") == ["Clown"]


def test_a_deleted_or_withdrawn_film_never_shows(client, films):
    films["Rocky"].delete()
    Film.objects.filter(title="Rocky II").update(status=Film.Status.WITHDRAWN)
    assert get_card_ids(get_search_page(client, "rocky")) == get_suggested_titles(client, "rocky") == []


def test_a_deleted_film_is_not_offered_as_a_correction(client, films):
    films["Jaws"].delete()
    assert "Jaws" not in get_search_page(client, "jwas").text


def test_a_new_film_whose_title_is_a_symbol_is_found(client, films):
    new_film = make_film("%")
    assert get_card_ids(get_search_page(client, "%")) == [new_film.id]


def test_a_pending_film_is_found_only_by_the_member_who_added_it(client, member, member_client, other_client, catalog):
    pending_film = make_film("Home Movie", status=Film.Status.PENDING, added_by=member)
    call_command("recompute", "search")
    assert get_card_ids(get_search_page(member_client, "home movie"))[0] == pending_film.id
    for other_viewer in (client, other_client):
        assert pending_film.id not in get_card_ids(get_search_page(other_viewer, "home movie"))
        assert get_suggested_titles(other_viewer, "home mov") == []
        assert "Home Movie" not in get_search_page(other_viewer, "home movei").text


def test_with_no_model_titles_are_found_and_staff_are_told_the_command(member_client, staff_client, catalog):
    response = get_search_page(member_client, "rocky")
    assert get_card_ids(response) == [catalog["Rocky"].id, catalog["Rocky II"].id]
    assert "recompute" not in response.text
    assert "recsite recompute search" in get_search_page(staff_client, "rocky").text


def test_an_empty_site_can_be_recomputed_and_searched(client):
    call_command("recompute", "search")
    assert "Nothing matched" in get_search_page(client, "heat").text
    assert rank_film_ids("heat", 5) == []


def test_a_suggestion_includes_the_alternate_title_that_matched(client, films):
    assert client.get("/search/suggest/", {"q": "der wei"}).json() == {
        "films": [{"title": "Jaws", "year": 1975, "also": "Der weiße Hai", "url": films["Jaws"].get_absolute_url()}]
    }


def test_a_build_with_a_sentence_model_finds_semantic_matches(settings, tmp_path, catalog):
    settings.TEXT_MODEL = str(write_model(tmp_path / "text_model"))
    call_command("recompute", "search")
    assert [film for film, _ in rank_film_ids("android", 5)] == [catalog["WALL·E"].id]


def test_a_catalog_without_descriptions_is_built_with_a_sentence_model(client, settings, tmp_path):
    settings.TEXT_MODEL, film = str(write_model(tmp_path / "text_model")), make_film("Shark")
    call_command("recompute", "search")
    assert get_card_ids(get_search_page(client, "sharks")) == [film.id]


def test_search_falls_back_to_lexical_matching_when_the_sentence_model_is_missing(
    client, settings, tmp_path, data_dir, catalog
):
    settings.TEXT_MODEL = str(write_model(tmp_path / "text_model"))
    call_command("recompute", "search")
    settings.DATA_DIR = shutil.copytree(
        data_dir, tmp_path / "moved", ignore=shutil.ignore_patterns("text"), copy_function=shutil.copy
    )
    assert get_card_ids(get_search_page(client, "android")) == []
    assert get_card_ids(get_search_page(client, "balloons")) == [catalog["Up"].id]
