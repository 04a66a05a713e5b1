import pytest

from recsite.catalog.matching import Matcher, find_candidate_ids
from recsite.catalog.models import Film
from tests.support.factories import make_film

pytestmark = pytest.mark.django_db


def match_record(title, year=None, **ids):
    """Return the match as primary keys, after asserting that an index of the candidates alone gives the same."""
    full_result, restricted_result = (
        (match.film and match.film.pk, match.is_approximate, [film.pk for film in match.other_candidates])
        for film_ids in (None, find_candidate_ids([title], [ids]))
        for match in [Matcher(Film.objects.all(), film_ids).match_record(title, year, ids)]
    )
    assert restricted_result == full_result
    return full_result


def test_an_id_finds_a_film_under_any_title():
    jaws = make_film("Jaws", 1975, imdb_id="tt0073195")
    assert match_record("Der weiße Hai", imdb="tt0073195") == (jaws.pk, False, [])


def test_a_title_never_overrides_an_id_that_differs():
    make_film("Heat", 1995, imdb_id="tt0113277")
    assert match_record("Heat", 1995, imdb="tt99999901") == (None, False, [])


def test_a_shared_tmdb_id_does_not_override_an_imdb_id_that_differs():
    heat = make_film("Heat", 1995, imdb_id="tt0113277", tmdb_id=9)
    assert match_record("Cold", 1980, imdb="tt0000002", tmdb=9) == (None, False, [heat.pk])


def test_the_title_breaks_a_tie_between_films_that_share_an_id():
    first, second = make_film("Heat", tmdb_id=9), make_film("Cold", tmdb_id=9)
    assert match_record("Cold", tmdb=9) == (second.pk, False, [first.pk])


def test_two_films_with_the_same_title_and_year_are_both_candidates():
    film_ids = [make_film("Emma", 1996).pk for _ in range(2)]
    assert match_record("Emma", 1996) == (None, False, film_ids)


def test_the_sole_film_within_a_year_is_approximate():
    near, _ = make_film("Harbour", 2019), make_film("Harbour", 2020)
    assert match_record("Harbour", 2018) == (near.pk, True, [])


def test_a_title_without_a_year_is_only_a_candidate():
    heat = make_film("Heat", 1995)
    assert match_record("Heat") == (None, False, [heat.pk])


def test_a_missing_subtitle_is_only_a_candidate():
    film = make_film("Saga: The First Part", 1977)
    assert match_record("Saga", 1977) == (None, False, [film.pk])


def test_a_renamed_film_is_still_found_by_its_old_title():
    film = make_film("Amélie", 2001)
    film.title = "Le Fabuleux Destin"
    film.save()
    assert match_record("amelie", 2001) == (film.pk, False, [])


@pytest.mark.parametrize(
    ("title", "film_title"),
    [
        ("Night Ferry 2", "Night Ferry II"),
        ("Night Ferry II", "Night Ferry: Part Two"),
        ("Night Ferry Vol. 2", "Night Ferry 2"),
        ("Night Ferry 2", "Night Ferry II: The Long Crossing"),
        ("Night Ferry", "Night Ferry: Vol. 1"),
        ("Night Ferry: Chapter One", "Night Ferry"),
        ("Night Ferry", "The Night Ferry"),
        ("Night Ferry", "Night Ferry or: How We Crossed"),
        ("Night Ferry", "Night Ferry or (How We Crossed)"),
        ("Night Ferry: The Long Crossing", "Night Ferry: Episode IV – The Long Crossing"),
        ("Night Ferry Long Crossing", "The Night Ferry: The Long Crossing"),
        ("Night Ferry: Episode VI - The Long Crossing", "The Long Crossing"),
        ("Long Crossing", "Night Ferry: The Long Crossing"),
        ("Long Crossing", "Ines Varga and the Long Crossing"),
        ("Salt and Sea", "Salt + Sea"),
        ("Night Ferry II: The Long Crossing", "Night Ferry 2"),
        ("Varga's 12", "Varga's Twelve"),
        ("Doctor Salt versus Sea", "Dr. Salt vs. the Sea"),
    ],
)
def test_another_form_of_a_title_is_an_approximate_match(title, film_title):
    film = make_film(film_title, 1995, renown=5)
    assert match_record(title, 1995) == (film.pk, True, [])


@pytest.mark.parametrize(
    ("title", "year", "film_title"),
    [
        ("Night Ferry: The Long Crossing", 1995, "Night Ferry"),
        ("Night Ferry 2", 1995, "Night Ferry: The Long Crossing"),
        ("Night Ferry", 1996, "The Night Ferry"),
        ("Night Ferry", 1997, "Night Ferry"),
        ("Night Ferry", None, "Night Ferry: The Long Crossing"),
        ("Crossing", 1995, "Night Ferry: Crossing"),
        ("Crossing", 1995, "Ines Varga's Crossing"),
        ("Ferry", 1995, "The Ferry"),
        ("Coastguard: Night Ferry", 1995, "Night Ferry"),
        ("Night Ferry the Movie: Long Crossing", 1995, "Night Ferry: Long Crossing"),
        ("Nightt Ferry: The Crossing", 1995, "Night Ferry: The Crossing"),
    ],
)
def test_a_plausible_film_is_only_a_candidate(title, year, film_title):
    film = make_film(film_title, 1995, renown=5)
    assert match_record(title, year) == (None, False, [film.pk])


@pytest.mark.parametrize(
    ("title", "year", "film_title"),
    [
        ("Night Ferry 2", 1995, "Night Ferry"),
        ("Night Ferry", 1995, "Night Ferry II"),
        ("Night Ferry: Vol. 2", 1995, "Night Ferry: Vol. 1"),
        ("Night Ferry: Homeward", 1995, "Night Ferry: The Long Crossing"),
        ("Night Ferry: Homeward", 1996, "Night Ferry"),
        ("Night Ferry: The Making of a Legend", 1995, "Night Ferry"),
        ("Behind the Scenes: Night Ferry", 1995, "Night Ferry"),
        ("Night Ferry: Season 1", 1995, "Night Ferry"),
        ("Night Ferry", 2005, "Night Ferry"),
        ("Nine", 1995, "9"),
        ("No", 1995, "No One Sails"),
        ("Sea", 1995, "Salt and the Sea"),
    ],
)
def test_a_relative_of_a_famous_film_is_not_even_a_candidate(title, year, film_title):
    make_film(film_title, 1995, renown=9)
    assert match_record(title, year) == (None, False, [])


def test_one_word_matches_a_famous_film_without_its_article():
    film = make_film("The Ferry", 1995, renown=8)
    assert match_record("Ferry", 1995) == (film.pk, True, [])


def test_the_much_better_known_of_two_namesakes_is_approximate():
    _, famous = make_film("Emma", 1996), make_film("Emma", 1996, renown=5)
    assert match_record("Emma", 1996) == (famous.pk, True, [])


def test_a_film_with_several_ids_is_preferred_to_a_stub():
    _, film = make_film("Emma", 1996, wikidata_id="Q1"), make_film("Emma", 1996, imdb_id="tt0000001", tmdb_id=9)
    assert match_record("Emma", 1996) == (film.pk, True, [])


def test_namesakes_of_similar_renown_are_offered_best_known_first():
    first, second = make_film("Emma", 1996, renown=4), make_film("Emma", 1996, renown=5)
    assert match_record("Emma", 1996) == (None, False, [second.pk, first.pk])


@pytest.mark.parametrize(("prefers_exact", "expected_year"), [(True, 1995), (False, 1996)])
def test_a_famous_film_a_year_off_beats_an_unknown_one_unless_exact_matches_are_preferred(prefers_exact, expected_year):
    make_film("Harbour", 1995), make_film("Harbour", 1996, renown=8)
    match = Matcher(Film.objects.all()).match_record("Harbour", 1995, {}, prefers_exact=prefers_exact)
    assert (match.film.year, match.is_approximate) == (expected_year, not prefers_exact)


def test_a_title_without_a_year_matches_its_only_well_known_film():
    _, famous = make_film("Harbour", 1950), make_film("Harbour", 1996, renown=5)
    assert match_record("Harbour") == (famous.pk, True, [])


def test_a_title_without_a_year_does_not_select_between_a_film_and_its_remake():
    original, remake = make_film("Harbour", 1950, renown=4), make_film("Harbour", 1996, renown=9)
    assert match_record("Harbour") == (None, False, [remake.pk, original.pk])


def test_a_one_word_alternate_title_needs_the_same_year():
    film = make_film("Harbour: A Sea Story", 1996, renown=8)
    film.titles.create(text="Harbour")
    assert match_record("Harbour", 1995) == (None, False, [film.pk])
