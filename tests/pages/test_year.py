from datetime import date

import pytest

from recsite.pages.year_statistics import compute_year_statistics
from recsite.ratings.services import rate_film
from tests.support.factories import make_film


@pytest.fixture
def diary(member, other):
    heat = make_film("Heat", 1995, ["Crime"], "Michael Mann", ["Al Pacino"], ["France"], runtime=180, rating_mean=3.5)
    thief = make_film("Thief", 1981, ["Crime", "Drama"], "Michael Mann", tags=["tense"], runtime=120, acclaim_level=9)
    fog = make_film("Fog", 1980, ["Horror"])
    for film, watched_on, half_stars, is_rewatch in [
        (heat, date(2024, 1, 1), 6, False),
        (heat, date(2024, 12, 31), 10, True),
        (thief, date(2024, 12, 1), None, False),
        (None, date(2024, 3, 1), None, False),
        (fog, date(2021, 12, 31), 10, False),
        (fog, None, 10, False),
    ]:
        member.viewings.create(film=film, watched_on=watched_on, half_stars=half_stars, is_rewatch=is_rewatch)
    rate_film(member, thief.pk, 2)
    other.viewings.create(film=fog, watched_on=date(2024, 5, 5))


@pytest.fixture
def statistics(diary, member):
    return compute_year_statistics(member, 2024)


def get_values(bars):
    return {bar.label: int(bar.value) for bar in bars if bar.value != "0"}


def test_totals_count_a_rewatch_as_hours_but_not_as_another_film(statistics):
    assert (statistics.film_count, statistics.rewatch_count, statistics.hour_count) == (3, 1, 8)
    assert (statistics.unknown_runtime_count, statistics.mean_stars) == (1, pytest.approx(10 / 3))


def test_viewings_and_hours_are_by_month(statistics):
    assert get_values(statistics.viewings_by_month) == {"January": 1, "March": 1, "December": 2}
    assert get_values(statistics.hours_by_month) == {"January": 3, "December": 5}


def test_genres_countries_and_directors_count_each_film_once(statistics):
    assert {chart.heading: get_values(chart.bars) for chart in statistics.group_charts} == {
        "Genres": {"Crime": 2, "Drama": 1},
        "Countries": {"France": 1},
        "Directors": {"Michael Mann": 2},
    }


def test_best_and_surprising_films_use_the_last_stars_or_else_the_rating(statistics):
    film_lists = statistics.best_films, statistics.better_than_expected, statistics.worse_than_expected
    titles = [[(film.title, stars) for film, stars in films] for films in film_lists]
    assert titles == [[("Heat", 5)], [("Heat", 5)], [("Thief", 2)]]


def test_the_page_opens_the_last_year_and_links_past_empty_years(diary, member_client):
    page = member_client.get("/you/year/").text
    assert "<h1>Your 2024</h1>" in page
    assert 'href="?year=2021"' in page
    assert "Nothing logged in 2022" in member_client.get("/you/year/?year=2022").text
