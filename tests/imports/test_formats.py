import gzip
import io
import json
import tarfile

import pytest
from django.core.management import CommandError

from recsite.catalog.models import Film
from recsite.ratings.models import Dataset
from tests.imports.files import (
    EXPECTED_RATINGS,
    MOVIES_CSV,
    RATINGS_CSV,
    build_zip,
    get_duplicate_pairs,
    get_film_titles,
    get_genre_names,
    get_published_ratings,
    import_files,
    run_command,
    write_files,
)
from tests.support.factories import make_film

pytestmark = pytest.mark.django_db

GROUPLENS_FILES = {"movies.csv": MOVIES_CSV, "ratings.csv": RATINGS_CSV}
KAGGLE_HEADER = "id,imdb_id,genres,original_language,original_title,overview,release_date,title,vote_count\n"
CMU_FILES = {
    "MovieSummaries/movie.metadata.tsv": (
        '7\t/m/01\tHeat\t1995-12-15\t\t170.0\t{}\t{}\t{"/m/a": "Crime Thriller", "/m/b": "Heist"}\n'
        "8\t/m/02\tNo Plot\t1980\t\t\t{}\t{}\t{}\n"
    ),
    "MovieSummaries/plot_summaries.txt": '7\t{{plot}} "Neil" , a thief&nbsp;of [[Los Angeles|L.A.]], plans a job.\n',
}


def format_100k_film(film_id, title, *genre_indices):
    flags = "|".join(str(int(index in genre_indices)) for index in range(19))
    return f"{film_id}|{title}|01-Jan-1995||http://example.org/|{flags}\n"


def test_a_grouplens_directory_imports_films_links_tags_and_ratings(tmp_path):
    extra_files = {
        "links.csv": "movieId,imdbId,tmdbId\n1,0113277,949\n2,0073195,\n",
        "tags.csv": "userId,movieId,tag,timestamp\n1,1,heist,1\n2,1,Heist,2\n",
        "genome-scores.csv": "movieId,tagId,relevance\n1,1,0.5\n",
    }
    output = import_files(tmp_path / "club", GROUPLENS_FILES | extra_files)
    heat = Film.objects.get(movielens_id=1)
    assert (heat.imdb_id, heat.tmdb_id, get_genre_names(heat), heat.rating_count) == (
        "tt0113277",
        949,
        ["Action", "Crime"],
        2,
    )
    assert heat.keywords.get().name.lower() == "heist"
    assert (get_published_ratings(), Dataset.objects.get().name) == (EXPECTED_RATINGS, "club")
    assert "format is unknown: genome-scores.csv" in output


def test_a_zip_with_a_root_directory_and_macos_metadata_is_imported(tmp_path):
    archive = build_zip(
        {f"ml/{name}": text for name, text in GROUPLENS_FILES.items()} | {"__MACOSX/ml/._ratings.csv": "\0"}
    )
    run_command("import_data", write_files(tmp_path, {"club.zip": archive}) / "club.zip")
    assert (get_published_ratings(), Dataset.objects.get().name) == (EXPECTED_RATINGS, "club")


def test_individual_files_are_imported_in_any_order_and_gzipped(tmp_path):
    write_files(tmp_path, {"a.csv.gz": gzip.compress(RATINGS_CSV.encode()), "b.txt": MOVIES_CSV})
    run_command("import_data", tmp_path / "a.csv.gz", tmp_path / "b.txt")
    assert get_published_ratings() == EXPECTED_RATINGS


@pytest.mark.parametrize("encoding", ["latin-1", "utf-8"])
def test_dat_files_keep_colons_and_accents_in_either_encoding(tmp_path, encoding):
    files = {
        "movies.dat": "1::Café: Nuit, Le (1990)::Children's|Drama\n".encode(encoding),
        "ratings.dat": "9::1::4::0\n",
        "tags.dat": "9::1::late night::1000000000\n",
        "users.dat": "9::F::1::10::48067\n",
    }
    assert "users.dat" not in import_files(tmp_path / "ml", files)
    assert get_published_ratings() == [("Le Café: Nuit", 4.0, None)]
    assert (get_genre_names(Film.objects.get()), Film.objects.get().keywords.get().name) == (
        ["Children", "Drama"],
        "late night",
    )


def test_movietweetings_has_imdb_ids_and_ratings_from_0_to_10(tmp_path):
    import_files(
        tmp_path / "tweets",
        {"movies.dat": "0113277::Heat (1995)::\n", "ratings.dat": "1::0113277::0::0\n2::0113277::5::0\n"},
    )
    assert Film.objects.values_list("imdb_id", "movielens_id").get() == ("tt0113277", None)
    assert get_published_ratings() == [("Heat", 0.5, None), ("Heat", 2.5, None)]


def test_100k_films_are_matched_by_title_and_never_by_id(tmp_path):
    import_files(tmp_path / "club", {"movies.csv": MOVIES_CSV})
    files = {
        "u.item": format_100k_film(1, "Jaws (1975)", 11)
        + format_100k_film(2, "Fog (1980)", 0, 11)
        + format_100k_film(3, "unknown", 0),
        "u.data": "5\t1\t3\t881250949\n",
        "u1.base": "6\t1\t1\t881250949\n",
    }
    assert "u.item, line 3: the film's title is unknown" in import_files(tmp_path / "old", files)
    assert get_published_ratings() == [("Jaws", 3.0, 881250949)]
    fog = Film.objects.get(title="Fog")
    assert (Film.objects.count(), fog.movielens_id, get_genre_names(fog)) == (4, None, ["Horror"])


def test_a_title_that_100k_lists_twice_is_a_possible_duplicate_once(tmp_path):
    for _ in range(2):
        import_files(
            tmp_path / "old", {"u.item": format_100k_film(1, "Fog (1980)", 11) + format_100k_film(2, "Fog (1980)", 11)}
        )
    assert (len(get_film_titles()), get_duplicate_pairs()) == (2, [("Fog (1980)", "Fog (1980)")])


@pytest.mark.parametrize("serialize", [json.dumps, lambda rows: "\n".join(map(json.dumps, rows))])
def test_a_plain_table_may_be_json_or_json_lines(tmp_path, serialize):
    rows = [{"title": "Fog"}, {"Title": "x", "title": "Heat", "year": 1995, "cast": ["A", "B"], "plot": "A thief."}]
    import_files(tmp_path / "films", {"films.json": serialize(rows)})
    heat = Film.objects.get(year=1995)
    assert (heat.title, heat.description, [credit.name for credit in heat.credits.all()]) == (
        "Heat",
        "A thief.",
        ["A", "B"],
    )


def test_a_plain_table_of_ratings_may_name_films_by_title(tmp_path):
    make_film("Heat", 1995)
    import_files(tmp_path / "club", {"votes.csv": "User,Title,Year,Rating\nfirst,HEAT,1995,4\nfirst,Fog,1980,2\n"})
    assert (len(get_film_titles()), [stars for _, stars, _ in get_published_ratings()]) == (2, [2.0, 4.0])


def test_the_cmu_corpus_is_read_from_its_tar_without_wiki_markup(tmp_path):
    heat = make_film("Heat", 1995, movielens_id=1)
    with tarfile.open(tmp_path / "corpus.tar.gz", "w:gz") as archive:
        for name, text in CMU_FILES.items():
            tar_info = tarfile.TarInfo(name)
            tar_info.size = len(text)
            archive.addfile(tar_info, io.BytesIO(text.encode()))
    run_command("import_data", tmp_path / "corpus.tar.gz")
    heat = Film.objects.get()
    assert (heat.description, get_genre_names(heat)) == ('"Neil", a thief of L.A., plans a job.', ["Crime", "Thriller"])
    assert "CC BY-SA" in heat.description_licence


def test_cmu_plots_without_their_metadata_are_rejected(tmp_path):
    with pytest.raises(CommandError, match=r"with its movie\.metadata\.tsv"):
        import_files(tmp_path / "cmu", {"plot_summaries.txt": CMU_FILES["MovieSummaries/plot_summaries.txt"]})


def test_a_wikipedia_extract_is_stored_as_a_lead(tmp_path):
    rows = [{"title": "Heat", "year": 1995, "genres": ["Animated"], "href": None, "extract": "Heat is a crime film."}]
    import_files(tmp_path / "lists", {"movies-1990s.json": json.dumps(rows)})
    assert (Film.objects.get().description_kind, get_genre_names(Film.objects.get())) == ("lead", ["Animation"])


def test_a_wikipedia_thumbnail_is_stored_at_a_served_width(tmp_path, settings):
    settings.WIKIMEDIA_IMAGE_HOSTS, url = ["images.example"], "https://images.example/thumb/a/Heat.jpg/{}px-Heat.jpg"
    rows = [{"title": "Heat", "year": 1995, "extract": "Heat is a crime film.", "thumbnail": url.format(320)}]
    import_files(tmp_path / "lists", {"movies-1990s.json": json.dumps(rows)})
    assert Film.objects.get().poster_url == url.format(250)


def test_kaggles_id_is_tmdbs_and_its_split_records_are_joined(tmp_path):
    rows = (
        "1,tt0113277,\"[{'id': 80, 'name': 'Crime'}]\",en,Heat,A thief\n meets a detective.,1995-12-15,Heat,3\n"
        '2,,"[{""id"": 36, ""name"": ""History""}]",fr,Brume,No overview found.,1980-01-01,Fog,3\n'
    )
    import_files(tmp_path / "kaggle", {"movies_metadata.csv": KAGGLE_HEADER + rows + rows})
    heat, fog = Film.objects.order_by("tmdb_id")
    assert (heat.tmdb_id, heat.movielens_id, heat.description) == (1, None, "A thief meets a detective.")
    assert (fog.description, fog.keywords.get().name, fog.titles.count()) == ("", "History", 2)


def test_a_two_digit_release_year_is_never_guessed(tmp_path):
    rows = "1,,[],en,Heat,,12/15/95,Heat,3\n2,,[],en,Fog,,1/2/15,Am√©lie,3\n"
    assert "either century" in import_files(tmp_path / "kaggle", {"saved.csv": KAGGLE_HEADER + rows})
    assert get_film_titles() == ["Amélie", "Heat (1995)"]
