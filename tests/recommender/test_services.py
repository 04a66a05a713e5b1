"""The services that the home, film and onboarding pages call."""

from recommender.services import explain_prediction, get_similar_films, predict_stars, select_onboarding_films
from recsite.catalog.models import Film
from recsite.ratings.packing import PackedRatings
from recsite.ratings.queries import History, get_history
from recsite.ratings.services import add_flag
from tests.support.factories import make_film
from tests.support.synthetic_data import GENRE_BY_FILM
from tests.support.synthetic_site import HORROR, MUSICALS, rate_films, recompute_recommender
from tests.support.text_model import write_model


def get_ids(films):
    return [film.id for film in films]


def test_a_rating_changes_the_predicted_stars_without_a_recompute(site, horror_fan):
    before = predict_stars(get_history(horror_fan), [40])
    rate_films(horror_fan, dict.fromkeys(MUSICALS[:3], 5))
    assert predict_stars(get_history(horror_fan), [40])[40] > before[40] + 0.3


def test_a_prediction_has_an_interval_and_an_explanation(site, horror_fan):
    prediction = explain_prediction(get_history(horror_fan), HORROR[10])
    assert prediction.low < prediction.stars <= prediction.high
    assert {reason.film.id for reason in prediction.reasons} & set(HORROR[:6])


def test_an_unindexed_film_has_no_prediction_or_similar_films(site, horror_fan):
    film, history = make_film(), get_history(horror_fan)
    assert predict_stars(history, [film.pk]) == {}
    assert explain_prediction(history, film.pk) is None
    assert get_similar_films(film.pk, history) == ([], [])


def test_similar_films_are_found_by_ratings_and_by_content(site):
    for films in get_similar_films(MUSICALS[0], History()):
        assert len(set(get_ids(films)) & set(MUSICALS[1:])) == 6


def test_similar_films_exclude_hidden_and_withdrawn_films(site, member):
    hidden, withdrawn, *remaining_ids = get_ids(get_similar_films(1, History()).by_content)
    add_flag(member, "hidden", hidden)
    Film.objects.filter(pk=withdrawn).update(status="withdrawn")
    assert get_ids(get_similar_films(1, get_history(member)).by_content)[:4] == remaining_ids


def test_a_sentence_model_matches_descriptions_that_share_no_word(db, settings, tmp_path):
    synonyms = [("ghost", "spectre"), ("sheriff", "marshal"), ("song", "ballad")]
    settings.TEXT_MODEL = str(write_model(tmp_path / "text_model", subjects=synonyms))
    films = {word: make_film(word, description=word) for words in synonyms for word in words}
    recompute_recommender()
    assert get_ids(get_similar_films(films["ghost"].pk, History()).by_content) == [films["spectre"].pk]


def test_one_members_ratings_yield_no_collaborative_neighbors(catalog, horror_fan):
    recompute_recommender()
    assert get_similar_films(1, History()).by_ratings == []


def test_onboarding_covers_every_genre(site):
    assert {GENRE_BY_FILM[film.id - 1] for film in select_onboarding_films(History(), [], 6)} == {0, 1, 2}


def test_onboarding_avoids_films_similar_to_skipped_ones(site):
    assert not set(get_ids(select_onboarding_films(History(), HORROR[:15], 4))) & set(HORROR)


def test_without_a_model_onboarding_excludes_rated_and_skipped_films(catalog):
    assert get_ids(select_onboarding_films(History(ratings=PackedRatings.from_arrays([1], [5], [0])), [2], 2)) == [3, 4]


def test_similar_stories_ignore_a_shared_director_and_cast(db):
    crew = {"director": "Ann Lee", "cast": ["Bo Park", "Cy Young"]}
    film = make_film("Camp", description="Prisoners survive a wartime camp.", tags=["bleak", "prison"], **crew)
    same_story = make_film("Ghetto", description="A pianist hides in a wartime ruin.", tags=["bleak", "prison"])
    make_film("Airport", description="A traveler survives in a terminal.", tags=["funny"], **crew)
    make_film("Park", description="Dinosaurs escape.", tags=["funny"], **crew)
    recompute_recommender()
    assert get_similar_films(film.pk, History()).by_content[0].id == same_story.pk
