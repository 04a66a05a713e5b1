"""What a sync writes to the catalog."""

import pytest

from recsite.accounts.models import SiteOptions
from recsite.catalog.details import get_film_details
from recsite.catalog.models import DuplicateCandidate, Film
from recsite.catalog.provenance import STAFF_PROVENANCE, SourcePriority
from recsite.catalog.records import FilmRecord
from recsite.catalog.services import upsert_films
from tests.support.factories import make_film
from tests.sync.support import get_film, get_titles, run_command

pytestmark = pytest.mark.usefixtures("few_partitions")

POSTER_URL = "https://thumb.example.org/330px-Salt.jpg?utm=1"


def make_sample_film(title, year=1990, series="", **fields):
    fields |= {"genres_from": "sample", "description_kind": "sample", "priority": SourcePriority.SAMPLE}
    upsert_films([FilmRecord({}, title, year, attributes={"series": series}, source="The sample", **fields)])
    return Film.objects.get(title=title)


def get_series():
    return {film.title: (film.series, film.series_position) for film in Film.objects.all()}


def get_genres(film):
    return [genre.name for genre in film.genres.all()]


def test_a_film_arrives_with_its_facts_and_its_credited_plot(wiki):
    wiki.add_film(
        "Salt",
        article_title="Salt (1989 film)",
        years=(1991, 1989),
        classes=(202866,),
        directors=["Ines Varga"],
        cast=["Ada Lind", "Tom Okafor"],
        genres=["romantic comedy", "heist film", "film based on a novel"],
        subjects=["smuggling"],
        countries=["United States of America"],
        languages=["Standard Chinese"],
        runtime=94,
        imdb_id="tt0000001",
        plot="Two smugglers meet.",
    )
    assert run_command() == "Finished. Films added: 1. Updated: 0. Descriptions written: 1.\n"
    film = Film.objects.get()
    expected = {
        "title": "Salt",
        "year": 1989,
        "wikidata_id": "Q1",
        "imdb_id": "tt0000001",
        "wikipedia_title": "Salt (1989 film)",
        "directors": ["Ines Varga"],
        "cast": ["Ada Lind", "Tom Okafor"],
        "countries": ["United States"],
        "languages": ["Mandarin"],
        "runtime": 94,
        "sitelink_count": 50,
        "description": "Two smugglers meet.",
        "description_source": "Wikipedia",
        "description_licence": "CC BY-SA 4.0",
    }
    assert {name: get_film_details(film.pk)[name] for name in expected} == expected
    assert get_genres(film) == ["Animation", "Comedy", "Crime", "Romance"]
    assert {keyword.name for keyword in film.keywords.all()} == {"heist", "film based on a novel", "smuggling"}


@pytest.mark.parametrize(
    ("title", "year", "alternate_titles"), [("Salt", 1990, ()), ("Salt", 1991, ()), ("Brine", 1990, ("Salt",))]
)
def test_a_sample_film_is_updated_and_not_duplicated(wiki, title, year, alternate_titles):
    film = make_sample_film(
        title, year, alternate_titles=alternate_titles, directors=("Ines Varga",), genres=("War",), description="Old."
    )
    wiki.add_film("Salt", directors=["Inés Varga"], genres=["drama film"], plot="New.")
    run_command()
    synced_film = Film.objects.get()
    assert (synced_film.pk, synced_film.year, synced_film.description) == (film.pk, 1990, "New.")
    assert get_genres(synced_film) == ["Drama"]


def test_a_lead_describes_a_film_but_does_not_replace_the_samples_synopsis(wiki):
    make_sample_film("Salt", description="A synopsis.")
    films = wiki.add_film("Salt"), wiki.add_film("Fog")
    run_command()
    assert [get_film(film).description for film in films] == ["A synopsis.", "Fog is a film."]


def test_values_from_staff_or_a_table_are_never_replaced(wiki):
    wiki_film = wiki.add_film("Salt", runtime=94, genres=["drama film"], plot="A much longer plot from Wikipedia.")
    run_command()
    upsert_films([FilmRecord({"wikidata": "Q1"}, description="From a table.", genres=("War",))])
    film = get_film(wiki_film)
    film.title, film.provenance["title"] = "Staff title", STAFF_PROVENANCE
    film.save()
    wiki.edit_film(wiki_film, title="New title", runtime=95)
    wiki.edit_plot(wiki_film, "A newer plot from Wikipedia.")
    run_command()
    film.refresh_from_db()
    assert (film.title, film.description, get_genres(film), film.runtime) == (
        "Staff title",
        "From a table.",
        ["War"],
        95,
    )


def test_a_film_that_staff_have_deleted_does_not_return(wiki):
    film = wiki.add_film("Salt")
    run_command()
    Film.objects.get().delete()
    wiki.edit_film(film, runtime=90)
    wiki.edit_plot(film, "A plot.")
    run_command()
    assert get_titles() == []


def test_reverted_vandalism_is_mended_by_the_next_sync(wiki):
    film = wiki.add_film("Rude word", article_title="Salt", genres=["horror film"], plot="A long and rude plot.")
    run_command()
    wiki.edit_film(film, title="Salt", genres=["drama film"])
    wiki.edit_plot(film, "The plot.")
    run_command()
    film = get_film(film)
    assert (film.title, get_genres(film), film.description) == ("Salt", ["Drama"], "The plot.")


def test_an_imdb_id_links_a_film_whose_title_differs(wiki):
    film = make_film("Sal", 1990, imdb_id="tt0000001")
    wiki.add_film("Salt", imdb_id="tt0000001")
    run_command()
    assert Film.objects.get(wikidata_id="Q1").pk == film.pk


@pytest.mark.parametrize("victim_source", ["table", "earlier batch", "same batch"])
def test_another_films_imdb_id_does_not_let_an_entity_overwrite_it(wiki, victim_source):
    if victim_source == "table":
        make_film("Salt", 1950, imdb_id="tt0000001")
    else:
        wiki.add_film("Salt", imdb_id="tt0000001", sitelinks=60)
    wiki.add_film("Vandal", imdb_id="tt0000001", sitelinks=50 if victim_source == "same batch" else 2)
    run_command()
    assert dict(Film.objects.values_list("title", "imdb_id")) == {"Salt": "tt0000001", "Vandal": ""}


def test_a_changed_imdb_id_does_not_merge_two_films_of_one_year(wiki):
    make_film("Salt", 1990, imdb_id="tt0000001")
    film = wiki.add_film("Vandal")
    run_command()
    wiki.edit_film(film, imdb_id="tt0000001")
    run_command()
    assert set(Film.objects.listed().values_list("title", flat=True)) == {"Salt", "Vandal"}


@pytest.mark.parametrize("is_listing_stale", [False, True])
def test_a_film_follows_its_item_when_wikidata_merges_it(wiki, is_listing_stale):
    wiki_film = wiki.add_film("Salt", imdb_id="tt0000001")
    run_command()
    film_id = Film.objects.get().pk
    wiki.edit_film(wiki_film, runtime=90)
    stale_store = wiki.get_store()
    wiki.merge_items(wiki_film, 77)
    if is_listing_stale:
        wiki.get_store = lambda: stale_store
    run_command()
    assert list(Film.objects.values_list("id", "wikidata_id", "runtime")) == [(film_id, "Q77", 90)]


def test_positions_come_from_ordinals_or_from_the_chain_of_predecessors(wiki):
    wiki.add_film("Salt 3", sitelinks=60, series=[("Salt film series", None, 2)])
    wiki.add_film("Salt 2", sitelinks=20, series=[("Salt film series", None, 3)])
    wiki.add_film("Salt", sitelinks=2, series=[("Salt film series",)])
    wiki.add_film("Fog 2", series=[("Weather Saga", 9), ("Fog", 2)])
    run_command()
    assert get_series() == {"Salt": ("Salt", 1), "Salt 2": ("Salt", 2), "Salt 3": ("Salt", 3), "Fog 2": ("Fog", 2)}


@pytest.mark.parametrize(
    "name",
    ["Harbour Animation Studios film", "The 100 Greatest Films", "Harbour Cinematic Universe", "list of sea films"],
)
def test_a_canon_a_ranking_or_a_universe_is_not_a_series(wiki, name):
    make_sample_film("Salt 2", series="Salt", series_position=2)
    wiki.add_film("Salt 2", series=[(name, 7)])
    wiki.add_film("Fog", series=[(name, 8)])
    run_command()
    assert get_series() == {"Salt 2": ("Salt", 2), "Fog": ("", None)}


def test_a_new_part_joins_the_samples_series_under_the_samples_name(wiki):
    make_sample_film("Salt", series="Salt", series_position=1)
    wiki.add_film("Salt", series=[("The Salt Chronicles", 1)])
    wiki.add_film("Salt 2", series=[("The Salt Chronicles", 2)])
    run_command()
    assert get_series() == {"Salt": ("Salt", 1), "Salt 2": ("Salt", 2)}


def test_a_series_without_positions_does_not_take_the_name_of_the_samples_subseries(wiki):
    make_sample_film("Salt Again", series="Salt (reboot)", series_position=1)
    for title in ("Salt", "Salt Again"):
        wiki.add_film(title, series=[("Salt",)])
    run_command()
    assert get_series() == {"Salt": ("Salt", None), "Salt Again": ("Salt (reboot)", 1)}


def test_two_films_stop_being_possible_duplicates_once_each_has_its_item(wiki):
    make_sample_film("Salt", directors=("Ines Varga",))
    wiki.add_film("Salt", directors=["Tom Okafor"])
    wiki.add_film("Salt", article_title="Salt (1990 film)", directors=["Ines Varga"], sitelinks=2)
    run_command("--limit", "1")
    assert DuplicateCandidate.objects.count() == 1
    run_command()
    assert (Film.objects.count(), DuplicateCandidate.objects.count()) == (2, 0)


def test_a_title_is_followed_through_normalization_and_a_redirect(wiki):
    film = wiki.add_film("eSalt", plot="The plot.")
    wiki.films_by_article = {"Moved": film}
    wiki.page_redirects["ESalt"] = {"from": "ESalt", "to": "Moved"}
    run_command()
    assert get_film(film).description == "The plot."


@pytest.mark.parametrize("redirect", [{"to": "Novel"}, {"to": "Novel", "tofragment": "Adaptation"}, {"to": "Gone"}])
def test_a_redirect_to_another_subject_gives_no_plot(wiki, redirect):
    film = wiki.add_film("Salt")
    wiki.add_film("Novel", classes=(571,), plot="The novel's plot.")
    wiki.page_redirects["Salt"] = {"from": "Salt", **redirect}
    run_command()
    assert get_film(film).description == ""


def test_poster_urls_are_read_only_once_enabled_and_then_for_earlier_films_too(wiki):
    wiki.max_images_per_reply = 40
    for number in range(60):
        wiki.add_film(f"Film {number}", poster_url=POSTER_URL)
    run_command()
    assert (wiki.request_counts["posters"], Film.objects.exclude(poster_url="").count()) == (0, 0)
    SiteOptions.objects.update_or_create(pk=1, defaults={"are_posters_enabled": True})
    run_command()
    run_command()
    # Two batches, the first with a continuation.
    assert (wiki.request_counts["posters"], Film.objects.filter(poster_url=POSTER_URL).count()) == (3, 60)
