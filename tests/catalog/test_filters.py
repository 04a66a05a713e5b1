import subprocess
import sys
from itertools import product

import pytest
from django import forms
from django.core.exceptions import ValidationError
from django.core.management import call_command
from django.db import connection
from django.db.models import Q
from django.http import QueryDict
from django.utils.http import urlencode
from hypothesis import given, seed
from hypothesis import strategies as st

from recommender.serving import model_store as recommender_store
from recsite.catalog.filters import FILTERS, FilmFilter, FilterDefinition
from recsite.catalog.models import Film, Keyword
from recsite.catalog.sorting import SORT_ORDERS, sort_films
from search.serving import model_store as search_store
from tests.support.factories import get_card_ids, make_film

pytestmark = pytest.mark.django_db

PAGE_URLS = ["/films/?", "/search/?q=voyage&", "/recommendations/?"]
YEARS = [None, 1989, 1990, 1999, 2000]
GENRE_SETS = [[], ["Crime"], ["Crime", "Drama"], ["Western"]]
NAMES = ["Ann Lee", "Bo Park", "Cy Young"]
SAMPLE_TEXTS = [
    *("0", "1", "0000", "1980", "1989", "1990", "1991", "1999", "2000", "2001", "9999"),
    *("Crime", "Drama", "Western", "War"),
    *NAMES,
    *("France", "fr", "French", "heist", "90", "91", "Voyages"),
]


def parse_filter(parameters):
    return FilmFilter.parse(QueryDict(urlencode(parameters, doseq=True)))


def is_valid_text(definition, text):
    try:
        definition.clean_value([text])
    except ValidationError:
        return False
    return True


def build_texts_strategy(definition):
    valid_texts = [text for text in SAMPLE_TEXTS if is_valid_text(definition, text)]
    assert valid_texts, f"SAMPLE_TEXTS has no valid value for {definition.parameter!r}"
    return st.lists(st.sampled_from(valid_texts), min_size=1, max_size=3)


def build_models():
    for engine in ("recommender", "search"):
        call_command("recompute", engine)


@pytest.fixture
def films():
    """One film for each combination of YEARS and GENRE_SETS, which fit on one page. All match the query "voyage"."""
    return [
        make_film(
            f"Voyage {index}",
            year,
            genres,
            NAMES[index % 3],
            NAMES[: index % 2],
            description="A voyage.",
            countries=["France"][: index % 2],
            languages=["French"][: index % 3],
            tags=["heist"][: index % 5],
            runtime=[None, 90, 91][index % 3],
            series=["", "Voyages"][index % 2],
        )
        for index, (year, genres) in enumerate(product(YEARS, GENRE_SETS))
    ]


def test_filter_queryset_and_build_mask_agree_for_every_declared_filter(films):
    make_film("Withdrawn", 1990, ["Crime"], NAMES[0], status=Film.Status.WITHDRAWN)
    build_models()
    column_sets = [store.get_model().film_columns for store in (recommender_store, search_store)]
    strategies = {parameter: build_texts_strategy(definition) for parameter, definition in FILTERS.items()}

    @seed(0)
    @given(st.fixed_dictionaries(strategies), st.sets(st.sampled_from(list(FILTERS)), min_size=2, max_size=3))
    def check_agreement(texts, combined_parameters):
        for parameters in [*([parameter] for parameter in FILTERS), combined_parameters]:
            film_filter = parse_filter({parameter: texts[parameter] for parameter in parameters})
            expected_ids = sorted(film_filter.filter_queryset(Film.objects.listed()).values_list("id", flat=True))
            assert sorted(film_filter.get_listed_films().values_list("id", flat=True)) == expected_ids
            for columns in column_sets:
                assert columns.film_ids[film_filter.build_mask(columns)].tolist() == expected_ids

    check_agreement()


@pytest.mark.parametrize("has_models", [True, False], ids=["with models", "without models"])
def test_a_newly_declared_filter_works_on_all_three_pages(films, member_client, monkeypatch, has_models):
    definition = FilterDefinition(
        "keyword",
        forms.CharField(max_length=10),
        lambda name: Q(pk__in=Keyword.objects.filter(name=name).values("film")),
    )
    monkeypatch.setitem(FILTERS, "keyword", definition)
    for film in films[:3]:
        film.keywords.create(name="heist")
    if has_models:
        build_models()
    for url in PAGE_URLS:
        assert len(get_card_ids(member_client.get(url))) == len(films), url
        response = member_client.get(f"{url}keyword=heist&genre=Crime")
        assert set(get_card_ids(response)) == {films[1].pk, films[2].pk}, url
        assert '<input type="hidden" name="keyword" value="heist">' in response.text, url
        assert member_client.get(f"{url}keyword={'x' * 11}").status_code == 400, url


@pytest.mark.parametrize(
    ("url", "message"),
    [
        ("/films/?genre=x", "There is no such genre."),
        ("/films/?decade=90", "A decade looks like 1990."),
        ("/films/?actor=%00", "A name cannot hold a null character."),
        ("/search/?until=12345", "A year looks like 1995."),
        ("/recommendations/?genre=x", "genre: Select a valid choice. x is not one of the available choices."),
        ("/recommendations/?year_to=x", "year_to: Enter a whole number."),
    ],
)
def test_an_invalid_value_is_rejected_with_its_message(member_client, url, message):
    response = member_client.get(url)
    assert response.status_code == 400
    assert message in response.text


def test_blank_values_set_no_filter():
    assert parse_filter(dict.fromkeys(FILTERS, "")) == FilmFilter()


def test_the_heading_describes_the_filters():
    film_filter = parse_filter({"actor": "Al Pacino", "director": "Michael Mann", "decade": 1990, "genre": "Crime"})
    assert film_filter.heading == "Crime films of the 1990s directed by Michael Mann with Al Pacino"


@pytest.mark.skipif(connection.vendor != "sqlite", reason="checks SQLite's query plan")
@pytest.mark.parametrize("sort", SORT_ORDERS)
def test_only_a_selective_filter_bypasses_the_sort_index(sort):
    def explain_query(parameters):
        return sort_films(parse_filter(parameters).get_listed_films(), sort).values("id").explain()

    assert "film_by_" in explain_query({"genre": "Crime"})
    assert "film_by_" not in explain_query({"genre": "Crime", "director": "Michael Mann"})


def test_importing_the_module_does_not_import_numpy():
    script = "import sys, django; django.setup(); import recsite.catalog.filters; sys.exit('numpy' in sys.modules)"
    subprocess.run([sys.executable, "-c", script], check=True)
