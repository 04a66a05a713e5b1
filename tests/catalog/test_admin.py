import pytest

from recsite.catalog.models import Film
from recsite.ratings.queries import get_history
from recsite.ratings.services import add_flag, rate_film
from tests.catalog.admin_forms import submit_film_form
from tests.imports.files import get_genre_names, import_files
from tests.support.factories import count_queries, make_dataset, make_film

FILMS_URL = "/admin/catalog/film/"
CSV_TEMPLATE = "tmdbId,title,year,genres,overview,director\n1,Heat,1995,Crime,{},{}\n"


def test_a_reimport_keeps_edited_fields_and_updates_the_others(staff_client, tmp_path):
    import_files(tmp_path / "films", {"films.csv": CSV_TEMPLATE.format("A thief.", "M. Mann")})
    assert (
        submit_film_form(staff_client, Film.objects.get(), title="Heat!", description="Ours.", genres=[]).status_code
        == 302
    )
    import_files(tmp_path / "films", {"films.csv": CSV_TEMPLATE.format("A thief and a detective.", "Michael Mann")})
    film = Film.objects.get()
    assert (film.title, film.description, get_genre_names(film)) == ("Heat!", "Ours.", [])
    assert film.credits.get().name == "Michael Mann"


def test_an_edited_credit_survives_a_new_import(staff_client, tmp_path):
    import_files(tmp_path / "films", {"films.csv": CSV_TEMPLATE.format("A thief.", "M. Mann")})
    submit_film_form(staff_client, Film.objects.get(), **{"credits-0-name": "Michael Mann"})
    import_files(tmp_path / "films", {"films.csv": CSV_TEMPLATE.format("A thief.", "M. Mann")})
    assert Film.objects.get().credits.get().name == "Michael Mann"


def test_a_row_without_an_id_finds_its_film_after_staff_changed_the_year(staff_client, tmp_path):
    import_files(tmp_path / "films", {"films.csv": "title,year\nHeat,1959\n"})
    submit_film_form(staff_client, Film.objects.get(), year=1995)
    import_files(tmp_path / "films", {})
    assert Film.objects.get().year == 1995


def test_a_malformed_imdb_id_is_rejected(staff_client):
    assert "looks like tt0114709" in submit_film_form(staff_client, make_film(), imdb_id="113277").text


def test_a_withdrawn_film_stays_withdrawn_after_an_import(staff_client, tmp_path):
    film = make_film(tmdb_id=1)
    staff_client.post(FILMS_URL, {"action": "withdraw", "_selected_action": film.pk})
    import_files(tmp_path / "films", {"films.csv": CSV_TEMPLATE.format("A thief.", "")})
    assert Film.objects.get().status == "withdrawn"


def test_staff_approve_a_members_film(staff_client, member):
    film = make_film(status="pending", added_by=member)
    staff_client.post(f"{FILMS_URL}?status__exact=pending", {"action": "approve", "_selected_action": film.pk})
    assert Film.objects.listed().get() == film


@pytest.mark.parametrize("kind", ["rating", "watchlist", "hidden"])
def test_a_rated_or_flagged_film_is_withdrawn_instead_of_deleted(staff_client, member, kind):
    film = make_film()
    if kind == "rating":
        rate_film(member, film.pk, 4)
    else:
        add_flag(member, kind, film.pk)
    selected_ids = [film.pk, make_film("Unused").pk]
    staff_client.post(FILMS_URL, {"action": "delete_selected", "_selected_action": selected_ids, "post": "yes"})
    assert list(Film.objects.values_list("pk", "status")) == [(film.pk, "withdrawn")]
    history = get_history(member)
    assert {*history.stars, *history.watchlist, *history.hidden} == {film.pk}


def test_a_film_with_only_imported_ratings_can_be_deleted(staff_client):
    film = make_film()
    make_dataset([{film: 4}])
    staff_client.post(f"{FILMS_URL}{film.pk}/delete/", {"post": "yes"})
    assert not Film.objects.exists()


def test_staff_see_imported_ratings_but_not_a_members(staff_client, member):
    make_dataset([{make_film("Jaws"): 4}])
    rate_film(member, make_film("Secret").pk, 1)
    page = staff_client.get("/admin/ratings/rating/").text
    assert "Jaws" in page
    assert "Secret" not in page


def test_the_links_from_a_rater_and_a_genre_filter_their_lists(staff_client):
    first, _ = make_dataset([{make_film("Jaws", genres=["Horror"]): 4}, {make_film("Heat"): 3}])
    horror = Film.objects.get(title="Jaws").genres.get()
    for url in (f"/admin/ratings/rating/?rater={first.pk}", f"{FILMS_URL}?genres__id__exact={horror.pk}"):
        assert staff_client.get(url).context["cl"].result_count == 1


@pytest.mark.parametrize(
    "page", ["catalog/film", "catalog/genre", "ratings/rater", "ratings/rating", "ratings/dataset"]
)
def test_more_rows_add_no_queries(staff_client, member, page):
    def count_queries_after_adding_dataset(name):
        make_dataset([{make_film(added_by=member, genres=["War"]): 4} for _ in range(2)], name)
        return count_queries(staff_client, f"/admin/{page}/")

    count_queries_after_adding_dataset("first")
    assert count_queries_after_adding_dataset("second") == count_queries_after_adding_dataset("third")


@pytest.mark.parametrize("term", ["AMELIE", "poulain destin", "tt0211915"])
def test_staff_find_a_film_by_any_of_its_titles_or_its_imdb_id(staff_client, term):
    film = make_film("Amélie", imdb_id="tt0211915")
    film.titles.create(text="Le Fabuleux Destin d'Amélie Poulain")
    make_film("Heat")
    assert list(staff_client.get("/admin/catalog/film/", {"q": term}).context["cl"].result_list) == [film]


def test_the_fieldsets_group_the_declared_attributes(staff_client):
    fieldsets = staff_client.get(f"{FILMS_URL}add/").context["adminform"].fieldsets
    assert [title for title, _ in fieldsets][:3] == [None, "Description", "Ids"]
    assert fieldsets[0][1]["fields"][:6] == ["title", "year", "status", "added_by", "genres", "runtime"]


@pytest.mark.parametrize(
    "changes",
    [{"year": 19944}, {"wikidata_id": "83495"}, {"tags": "heists"}, {"series_position": 2}, {"renown_level": 10}],
)
def test_an_invalid_fact_is_refused(staff_client, changes):
    assert submit_film_form(staff_client, make_film(), **changes).context["errors"]


def test_a_rewritten_sample_synopsis_is_no_longer_called_model_written(staff_client):
    film = make_film(description="Thieves.", description_kind="sample", description_source="The sample")
    submit_film_form(staff_client, film, description="A crew plans one last robbery.")
    page = staff_client.get(film.get_absolute_url()).text
    assert ("one last robbery" in page, "odel-written" in page, "The sample" in page) == (True, False, False)


def test_an_edit_of_one_facet_leaves_the_others_to_imports(staff_client, tmp_path):
    table = "tmdbId,title,country,language\n1,Heat,{},{}\n"
    import_files(tmp_path, {"films.csv": table.format("France", "French")})
    submit_film_form(staff_client, Film.objects.get(), countries="usa")
    import_files(tmp_path, {"films.csv": table.format("Italy", "English")})
    assert sorted(Film.objects.get().facets.values_list("name", flat=True)) == ["English", "United States"]
