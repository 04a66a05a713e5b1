import pytest

from tests.support.factories import count_queries, get_card_ids, make_dataset, make_film

pytestmark = pytest.mark.django_db


@pytest.fixture
def films():
    heat = make_film("Heat", 1995, ["Crime"], director="Michael Mann", cast=["Al Pacino"])
    jaws = make_film("jaws", 1975, ["Horror"], director="Steven Spielberg")
    serpico = make_film("Serpico", 1973, ["Crime", "Drama"], cast=["Al Pacino"])
    make_dataset([{jaws: 3}] * 30 + [{serpico: 4.5}] * 20 + [{heat: 5}] * 5)
    return {film.pk: film.title for film in (heat, jaws, serpico)}


@pytest.mark.parametrize(
    ("query", "expected_titles"),
    [
        ("", ["jaws", "Serpico", "Heat"]),
        ("sort=best", ["Serpico", "Heat", "jaws"]),
        ("sort=year", ["Heat", "jaws", "Serpico"]),
        ("sort=title", ["Heat", "jaws", "Serpico"]),
        ("genre=Crime", ["Serpico", "Heat"]),
        ("decade=1970", ["jaws", "Serpico"]),
        ("director=Michael+Mann", ["Heat"]),
        ("director=Al+Pacino", []),
        ("actor=Al+Pacino&decade=1970", ["Serpico"]),
    ],
)
def test_the_query_string_filters_and_sorts_the_films(client, films, query, expected_titles):
    assert [films[film_id] for film_id in get_card_ids(client.get(f"/films/?{query}"))] == expected_titles


@pytest.mark.parametrize(
    "query", ["page=0", "page=x", "page=" + "9" * 30, "genre=x", "decade=x", "sort=x", "actor=%00"]
)
def test_an_invalid_query_string_is_rejected(client, query):
    assert client.get(f"/films/?{query}").status_code == 400


def test_pages_have_24_films_and_do_not_overlap(client):
    film_ids = [make_film(f"Film {number}").pk for number in range(30)]
    first, second = client.get("/films/?sort=year"), client.get("/films/?sort=year&page=2")
    assert (get_card_ids(first), get_card_ids(second)) == (film_ids[:24], film_ids[24:])
    assert 'href="?sort=year&amp;page=2"' in first.text
    assert 'rel="next"' not in second.text


def test_only_listed_films_are_shown(client, member):
    listed = make_film()
    make_film(status="withdrawn")
    make_film(status="pending", added_by=member)
    assert get_card_ids(client.get("/films/")) == [listed.pk]


def test_more_films_need_no_more_queries(member_client, films):
    baseline_query_count = count_queries(member_client, "/films/")
    for number in range(20):
        make_film(f"Film {number}", genres=["Drama", "War"])
    assert count_queries(member_client, "/films/") == baseline_query_count


def test_titles_and_names_are_escaped(client):
    make_film('<script>"x"</script>', director="<i>")
    page = client.get("/films/", {"director": "<i>"}).text
    assert "&lt;script&gt;&quot;x&quot;" in page
    assert '<script>"x"' not in page
    assert "by <i>" not in page


def test_a_title_that_resembles_a_placeholder_is_not_substituted(client):
    make_film("{token} {0} %s")
    assert "<b>{token} {0} %s</b>" in client.get("/films/").text
