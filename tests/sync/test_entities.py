import copy

import pytest
from hypothesis import given
from hypothesis import strategies as st

from recsite.sync.entities import SeriesClaim, parse_film_entity
from tests.sync.entities import make_claim, make_date, make_entity, make_item, make_labels, make_quantity

JSON_VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(),
    lambda values: st.lists(values, max_size=2) | st.dictionaries(st.sampled_from(["id", "value"]), values),
    max_leaves=3,
)
FULL_ENTITY = make_entity(
    P57=[make_claim(make_item(7))],
    P577=[make_claim(make_date(1990))],
    P2047=[make_claim(make_quantity(90))],
    P345=[make_claim("tt0000001")],
    P444=[make_claim("80%")],
    P1476=[make_claim({"text": "Sal"})],
    P179=[make_claim(make_item(8), P1545="2", P155=make_item(9))],
)


def list_paths(value, path=()):
    for key, child in value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ():
        yield (*path, key)
        yield from list_paths(child, (*path, key))


def parse_claims(**claims):
    return parse_film_entity(make_entity(**claims))


def test_the_year_is_the_earliest_that_is_precise_and_not_deprecated():
    dates = [make_claim(make_date(1995), "preferred"), make_claim(make_date(1993, 11))]
    ignored = [make_claim(make_date(1980, 8)), make_claim(make_date(1970), "deprecated"), make_claim(make_date(1066))]
    assert parse_claims(P577=dates + ignored).year == 1993


@pytest.mark.parametrize(
    ("amount", "unit_id", "expected"),
    [(94, 7727, 94), (5400, 11574, 90), (1.5, 25235, 90), (12, 11574, 1), (94, None, None), (999999, 7727, None)],
)
def test_a_duration_is_converted_to_minutes(amount, unit_id, expected):
    assert parse_claims(P2047=[make_claim(make_quantity(amount, unit_id))]).runtime == expected


def test_a_preferred_claim_comes_first():
    claims = [make_claim(make_quantity(200)), make_claim(make_quantity(120), "preferred")]
    assert parse_claims(P2047=claims).runtime == 120


@pytest.mark.parametrize(
    ("scores", "expected"),
    [(["87%"], 87), (["7.5/10", "61/100", "4/5"], 75), (["A+", "8", "870%", "11/10"], None)],
)
def test_only_a_review_score_with_a_scale_is_read(scores, expected):
    assert parse_claims(P444=list(map(make_claim, scores))).review_score == expected


def test_an_unknown_value_or_no_value_is_skipped():
    claims = [{"mainsnak": {"snaktype": kind}, "rank": "normal"} for kind in ("somevalue", "novalue")]
    assert parse_claims(P57=[*claims, make_claim(make_item(7))]).director_ids == [7]


@pytest.mark.parametrize(
    ("labels", "expected"),
    [
        (make_labels("English") | make_labels("Default", "mul"), "English"),
        (make_labels("Default", "mul"), "Default"),
        ([], "Salt"),
        (make_labels("spam " * 500), "Salt"),
        (make_labels("Nul\0 and \ud800surrogate"), "Nul and surrogate"),
    ],
)
def test_the_title_is_the_english_label_then_the_default_then_the_articles(labels, expected):
    assert parse_film_entity(make_entity(article_title="Salt (1990 film)") | {"labels": labels}).title == expected


def test_other_titles_are_the_articles_the_original_and_the_aliases():
    entity = make_entity("Salt", "Sea Salt (film)", P1476=[make_claim({"text": "Sal", "language": "es"})])
    entity["aliases"] = {"en": [{"value": "Salt"}, {"value": "The Salt"}]}
    assert parse_film_entity(entity).other_titles == ("Sea Salt", "Sal", "The Salt")


def test_only_well_formed_ids_are_read():
    film = parse_claims(
        P345=[make_claim("nm0000001"), make_claim("tt0000002")],
        P4947=[make_claim("9999999999")],
        P6127=[make_claim("../salt")],
    )
    assert (film.imdb_id, film.tmdb_id, film.letterboxd_slug) == ("tt0000002", None, "")


def test_a_predecessor_is_a_qualifier_or_a_statement():
    series = [make_claim(make_item(1), P1545="2", P155=make_item(5)), make_claim(make_item(2), P1545="second")]
    film = parse_claims(P179=series, P155=[make_claim(make_item(6))])
    assert film.series_claims == [SeriesClaim(1, 2, 5), SeriesClaim(2, None, 6)]


@pytest.mark.parametrize(
    "entity",
    [
        {"id": "Q1", "missing": ""},
        make_entity(classes=[5]),
        make_entity(classes=[11424, 18011172]),
        make_entity() | {"sitelinks": []},
    ],
)
def test_an_entity_that_is_not_a_finished_film_with_an_article_is_rejected(entity):
    assert parse_film_entity(entity) is None


@given(JSON_VALUES)
def test_no_value_at_any_path_raises_an_exception(value):
    for *parent_path, key in list_paths(FULL_ENTITY):
        parent = entity = copy.deepcopy(FULL_ENTITY)
        for step in parent_path:
            parent = parent[step]
        parent[key] = value
        film = parse_film_entity(entity)
        assert film is None or film.title
