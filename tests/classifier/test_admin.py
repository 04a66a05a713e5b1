import pytest
from django.contrib.auth.models import Permission

from classifier.models import Suggestion
from classifier.serving import model_store
from recsite.catalog.models import Film, Genre
from tests.classifier.synthetic_plots import WESTERN_PLOT, run_recompute
from tests.support.factories import count_queries, make_film

SUGGESTIONS_URL, ACCURACY_URL = "/admin/classifier/suggestion/", "/admin/classifier/accuracy/"


@pytest.fixture
def unlabeled_films(films):
    """A western and a horror film, neither with a genre."""
    western = make_film("Dust", description=WESTERN_PLOT)
    horror = make_film("Fangs", description="A vampire in the attic coffin.")
    run_recompute()
    return western, horror


def post_accept_action(client, *films, url=SUGGESTIONS_URL, **form):
    return client.post(url, {"action": "accept_suggestions", "_selected_action": [film.pk for film in films], **form})


def get_genre_names(*films):
    return [[genre.name for genre in film.genres.all()] for film in films]


def test_only_described_films_without_a_genre_get_a_suggestion(films, staff_client):
    make_film("Dust", description=WESTERN_PLOT)
    make_film("Blank")
    make_film("Gibberish", description="qwxz vbnm")
    run_recompute()
    response = staff_client.get(SUGGESTIONS_URL)
    assert [suggestion.film.title for suggestion in response.context["cl"].result_list] == ["Dust"]
    assert "Western\N{NO-BREAK SPACE}" in response.text


def test_accepted_genres_are_marked_as_predicted_and_removed_from_the_list(unlabeled_films, staff_client):
    post_accept_action(staff_client, unlabeled_films[0])
    assert get_genre_names(*unlabeled_films) == [["Western"], []]
    assert Film.objects.get(pk=unlabeled_films[0].pk).genres_from == Film.GenresFrom.PREDICTED
    assert "Dust" not in staff_client.get(SUGGESTIONS_URL).text


def test_all_suggestions_can_be_accepted_at_once(unlabeled_films, staff_client):
    post_accept_action(staff_client, unlabeled_films[0], select_across=1)
    assert get_genre_names(*unlabeled_films) == [["Western"], ["Horror"]]


def test_accepting_all_respects_the_confidence_filter(unlabeled_films, staff_client):
    Suggestion.objects.filter(film=unlabeled_films[1]).update(confidence=0.4)
    post_accept_action(staff_client, unlabeled_films[0], url=f"{SUGGESTIONS_URL}?confidence=50", select_across=1)
    assert get_genre_names(*unlabeled_films) == [["Western"], []]


def test_accepted_genres_never_become_training_data(unlabeled_films, staff_client):
    before = model_store.get_model().report
    post_accept_action(staff_client, *unlabeled_films)
    run_recompute()
    assert model_store.get_model().report == before


def test_a_suggestion_is_invalidated_when_its_film_changes(unlabeled_films, staff_client):
    western, horror = unlabeled_films
    Film.objects.filter(pk=western.pk).update(description="A clown at a wedding.")
    horror.genres.add(Genre.objects.get(name="Drama"))
    post_accept_action(staff_client, *unlabeled_films)
    assert get_genre_names(*unlabeled_films) == [[], ["Drama"]]


def test_a_film_with_a_suggestion_can_be_deleted(unlabeled_films, staff_client):
    staff_client.post(f"/admin/catalog/film/{unlabeled_films[0].pk}/delete/", {"post": "yes"})
    suggestions = staff_client.get(SUGGESTIONS_URL).context["cl"].result_list
    assert [suggestion.film for suggestion in suggestions] == [unlabeled_films[1]]


def test_staff_who_may_not_change_films_cannot_accept(unlabeled_films, other, other_client):
    other.is_staff = True
    other.save()
    other.user_permissions.add(Permission.objects.get(codename="view_suggestion"))
    post_accept_action(other_client, *unlabeled_films)
    assert get_genre_names(*unlabeled_films) == [[], []]
    assert other_client.get(SUGGESTIONS_URL).status_code == 200
    assert other_client.get(ACCURACY_URL).status_code == 403


@pytest.mark.parametrize("url", [SUGGESTIONS_URL, ACCURACY_URL])
def test_a_member_is_redirected_to_sign_in(member_client, url):
    assert member_client.get(url).status_code == 302


def test_the_query_count_is_independent_of_the_suggestion_count(unlabeled_films, staff_client):
    before = count_queries(staff_client, SUGGESTIONS_URL)
    for _ in range(5):
        make_film(description=WESTERN_PLOT)
    run_recompute()
    assert count_queries(staff_client, SUGGESTIONS_URL) == before


def test_the_report_has_a_table_and_a_calibration_plot_for_each_method(published_model, staff_client):
    page = staff_client.get(ACCURACY_URL).text
    assert page.count("<polyline") == page.count('<th scope="row">Western</th>') == 2
    assert all(heading in page for heading in ("Training accuracy", "Test precision", "Test recall", "Test F1"))


@pytest.mark.parametrize("url", [SUGGESTIONS_URL, ACCURACY_URL])
def test_an_empty_page_names_the_command_to_run(staff_client, url):
    assert "recsite recompute classifier" in staff_client.get(url).text
