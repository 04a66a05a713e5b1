import re

import pytest

from tests.support.factories import get_card_ids, get_row_ids, make_dataset, make_film
from tests.support.synthetic_site import HORROR

pytestmark = pytest.mark.django_db


def test_the_page_credits_the_description_and_links_the_people(client):
    source = {"description_source": "Wikipedia", "description_licence": "CC BY-SA"}
    film = make_film(director="Michael Mann", cast=["A & <B>"], description="<b>Thieves</b>", **source)
    page = client.get(film.get_absolute_url()).text
    assert "&lt;b&gt;Thieves" in page
    assert "Description from Wikipedia (CC BY-SA)." in page
    assert 'href="/films/?director=Michael+Mann"' in page
    assert 'href="/films/?actor=A+%26+%3CB%3E">A &amp; &lt;B&gt;' in page


def test_the_page_labels_model_generated_content(client):
    film = make_film(description="Thieves.", description_kind="sample", genres_from="sample-model")
    page = client.get(film.get_absolute_url()).text
    assert "Model-written synopsis" in page
    assert "Model-labelled genres" in page


def test_the_histogram_appears_with_the_fifth_rating(client):
    film = make_film()
    make_dataset([{film: 4}] * 4)
    assert "<rect" not in client.get(film.get_absolute_url()).text
    make_dataset([{film: 2}], "more")
    assert "<title>4 stars: 80%</title>" in client.get(film.get_absolute_url()).text


def test_a_member_sees_a_prediction_its_range_and_similar_films(site, horror_fan, member_client):
    page = member_client.get(f"/films/{HORROR[10]}/")
    stars = float(re.search(r'statistic predicted">([\d.]+)', page.text)[1])
    low, high = map(float, re.search(r"between (\d\.\d) and (\d\.\d)", page.text).groups())
    assert low < stars <= high
    assert "You gave" in page.text
    assert len(get_card_ids(page)) == 12
    assert set(get_card_ids(page)[6:]) <= set(HORROR) - {HORROR[10]}


def test_a_merged_films_url_redirects_to_the_merge_target(client):
    target = make_film()
    response = client.get(make_film(status="merged", merged_into=target).get_absolute_url())
    assert (response.status_code, response.url) == (301, target.get_absolute_url())


def test_a_pending_film_is_seen_only_by_the_member_who_added_it(client, member_client, other_client, member):
    url = make_film(status="pending", added_by=member).get_absolute_url()
    assert [each_client.get(url).status_code for each_client in (member_client, other_client, client)] == [
        200,
        404,
        404,
    ]


def test_the_other_parts_and_the_directors_other_films_have_rows_with_no_film_twice(client):
    third, first, second = (make_film(series="Heat", series_position=n, director="Michael Mann") for n in (3, 1, 2))
    obscure, famous = (make_film(director="Michael Mann", renown=renown) for renown in (1, 5))
    make_film(director="Ridley Scott", cast=["Michael Mann"])
    for status in ("pending", "withdrawn"):
        make_film(director="Michael Mann", series="Heat", status=status)
    response = client.get(second.get_absolute_url())
    expected = {"In the same series": [first.pk, third.pk], "More by Michael Mann": [famous.pk, obscure.pk]}
    assert get_row_ids(response) == expected
    assert "Part 3" in response.text


@pytest.mark.parametrize(
    ("position", "expected"), [(1, [2, 3, 4, 5, 6, 7]), (6, [4, 5, 7, 8, 9, 10]), (12, [6, 7, 8, 9, 10, 11])]
)
def test_a_long_series_shows_the_parts_around_the_film(client, position, expected):
    parts = {number: make_film(series="Bond", series_position=number) for number in range(1, 13)}
    assert get_card_ids(client.get(parts[position].get_absolute_url())) == [parts[number].pk for number in expected]
