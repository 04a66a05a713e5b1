import re
from html import unescape

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from classifier.algorithms.registry import METHODS
from classifier.services import MAX_TEXT_LENGTH
from classifier.views import EXAMPLE_PLOTS
from recsite.catalog.models import Film, Genre
from tests.classifier.synthetic_plots import WESTERN_PLOT, create_films, run_recompute
from tests.support.factories import get_card_ids, make_film


def submit_form(client, text=WESTERN_PLOT, **form):
    response = client.post("/classify/", {"text": text, **form})
    assert response.status_code == 200
    return response


def get_highlighted_words(rank, response):
    marks = re.findall(r'<mark class="([^"]+)">(.*?)</mark>', response.text)
    return [word for classes, word in marks if f"rank-{rank}" in classes.split()]


def get_textarea_value(response):
    return unescape(re.search(r"<textarea[^>]*>\n(.*)</textarea>", response.text, re.DOTALL)[1])


@pytest.mark.parametrize("method", METHODS)
def test_each_genre_has_a_bar_and_its_own_highlighted_words(published_model, client, method):
    response = submit_form(client, "Sheriffs, outlaws and the cattle meet a Ghost.", method=method)
    assert re.findall(r'class="bar">.*?<span>(\w+)', response.text) == ["Western", "Horror", "Comedy"]
    assert get_highlighted_words(0, response) == ["Sheriffs", "outlaws", "cattle"]
    assert get_highlighted_words(1, response) == ["Ghost"]
    assert f'value="{method}" selected' in response.text


def test_the_submitted_text_is_html_escaped(published_model, client):
    text = "</textarea><script>sheriff & outlaw saloon ranch \x00 cattle</script>"
    response = submit_form(client, text)
    assert "&lt;script&gt;<mark" in response.text
    assert "<script>" not in response.text
    assert get_textarea_value(response) == text


def test_an_example_fills_the_form_and_is_classified(published_model, client):
    response = submit_form(client, "", example="The dry well")
    assert get_textarea_value(response) == EXAMPLE_PLOTS["The dry well"]
    assert "<h2>Western</h2>" in response.text


def test_an_unclassifiable_text_gets_a_notice_and_no_films(published_model, client):
    response = submit_form(client, "qwxz vbnm")
    assert "Cannot tell" in response.text
    assert 'class="bar"' not in response.text
    assert get_card_ids(response) == []


def test_a_text_over_the_maximum_length_is_rejected_but_stays_in_the_form(published_model, client):
    text = "a" * (MAX_TEXT_LENGTH + 1)
    response = submit_form(client, text)
    assert "Shorten it to 100,000" in response.text
    assert get_textarea_value(response) == text


def test_an_unknown_method_is_rejected(db, client):
    assert client.post("/classify/", {"text": WESTERN_PLOT, "method": "guess"}).status_code == 400


def test_the_page_shows_the_holdout_accuracy(published_model, client):
    assert re.search(r"right for <strong>(100|92)%</strong> of 12 films held out", client.get("/classify/").text)


def test_the_page_lists_a_genre_with_zero_recall(films, client):
    Genre.objects.get(name="War").films.add(*films[::7])
    run_recompute()
    assert "never recognised War" in submit_form(client, method="naive-bayes").text


def test_the_nearest_film_comes_first_even_without_genres(films, client):
    duplicate = make_film(description=WESTERN_PLOT)
    run_recompute()
    film_ids = get_card_ids(submit_form(client))
    assert (film_ids[0], len(film_ids)) == (duplicate.pk, 6)


def test_withdrawn_and_deleted_films_are_not_among_the_nearest(published_model, client):
    first, second, *rest = get_card_ids(submit_form(client))
    Film.objects.filter(pk=first).update(status=Film.Status.WITHDRAWN)
    Film.objects.filter(pk=second).delete()
    film_ids = get_card_ids(submit_form(client))
    assert (film_ids[:4], len(film_ids)) == (rest, 6)


def test_the_query_count_is_independent_of_the_nearest_film_count(films, member_client):
    make_film(description="submarine", genres=["Comedy"])
    run_recompute()
    query_counts = {}
    for text in ("submarine", WESTERN_PLOT):
        with CaptureQueriesContext(connection) as queries:
            card_count = len(get_card_ids(submit_form(member_client, text)))
        query_counts[card_count] = len(queries)
    assert query_counts[1] == query_counts[6]


def test_with_too_few_films_the_page_states_the_minimum(db, client):
    create_films(7)
    assert re.search("too few described films.*takes 20.*has 7", submit_form(client).text)


def test_without_a_model_only_staff_see_the_command(films, member_client, staff_client):
    assert "has not been built yet" in member_client.get("/classify/").text
    assert "recompute classifier" not in member_client.get("/classify/").text
    assert "recompute classifier" in staff_client.get("/classify/").text


def test_anybody_sees_training_and_test_accuracy_of_both_methods(published_model, client):
    assert 'href="/classify/accuracy/"' in client.get("/classify/").text
    page = client.get("/classify/accuracy/").text
    for method in ("best", "naive-bayes"):
        assert f"{method}</th><td>training</td><td>48</td>" in page
        assert f"{method}</th><td>test</td><td>12</td>" in page


def test_the_accuracy_page_explains_a_missing_model(db, client):
    assert "too few described films" in client.get("/classify/accuracy/").text
