import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from recsite.catalog.genres import split_genres_and_keywords
from recsite.catalog.title_similarity import make_loose_key
from recsite.catalog.titles import ARTICLES, make_title_key, parse_title


@pytest.mark.parametrize(
    ("text", "name", "year", "alternates"),
    [
        ("Port, The (Hafen, Der) (1999)", "The Port", 1999, ("Der Hafen",)),
        ("(300) Nights (2009)", "(300) Nights", 2009, ()),
        ("2046", "2046", None, ()),
        ("2012 (2009)", "2012", 2009, ()),
        ("Saga (2006–2007)", "Saga", 2006, ()),
        ("Saga (2007-)", "Saga", 2007, ()),
        ("Tide(1982) ", "Tide", 1982, ()),
        ("Café: Nuit, Le (1990)", "Le Café: Nuit", 1990, ()),
        ("Raven, The: Last Prayer (2005)", "The Raven: Last Prayer", 2005, ()),
        ("Eight (a.k.a. Ei8ht) (Huit, L') (1995)", "Eight", 1995, ("Ei8ht", "L'Huit")),
        ("Rome, Love (2001)", "Rome, Love", 2001, ()),
        ("Die, Darling, Die (2003)", "Die, Darling, Die", 2003, ()),
        ("Salt &amp; Sea (1960)", "Salt & Sea", 1960, ()),
        ("To Stay (Or Not)", "To Stay (Or Not)", None, ()),
        ("Wren: Or (The Short Flight) (2014)", "Wren: Or (The Short Flight)", 2014, ()),
        ("Cup, The (Tasse)", "The Cup", None, ("Tasse",)),
    ],
)
def test_a_title_is_parsed_into_name_year_and_alternates(text, name, year, alternates):
    assert parse_title(text) == (name, year, alternates)


WORDS = st.text("abcdefgÉéñß0123456789", min_size=1, max_size=8)
PLAIN_NAMES = st.lists(WORDS, min_size=1, max_size=4).map(" ".join)
ARTICLES_AND_NAMES = st.tuples(st.sampled_from(["", *ARTICLES.split("|")]), PLAIN_NAMES)


def prepend_article(article, name):
    return f"{article}{name}" if article.endswith("'") else f"{article} {name}".strip()


@given(st.lists(ARTICLES_AND_NAMES, min_size=1, max_size=3), st.integers(1880, 2099))
def test_any_title_in_movielens_style_round_trips(titles, year):
    main, *others = (f"{name}, {article}" if article else name for article, name in titles)
    parsed = parse_title(" ".join([main, *(f"({other})" for other in others), f"({year})"]))
    assert [parsed.name, *parsed.alternates] == [prepend_article(*title) for title in titles]
    assert parsed.year == year


@given(st.text("a(), :19T'he", min_size=1).filter(str.strip) | st.text(min_size=1).filter(str.strip))
def test_a_non_blank_title_has_a_non_empty_name_and_keys(text):
    assert parse_title(text).name
    assert make_title_key(text)
    assert make_loose_key(text)


@given(PLAIN_NAMES)
def test_a_key_ignores_case_spacing_and_how_accents_are_encoded(name):
    assert make_title_key(unicodedata.normalize("NFD", name.upper()).replace(" ", "\u00a0– ")) == make_title_key(name)


def test_a_key_treats_an_ampersand_as_and():
    assert make_title_key("Salt & Sea") == make_title_key("Salt and Sea")


def test_only_the_loose_key_drops_an_article_and_a_subtitle():
    assert make_title_key("The Port: Home") != make_title_key("Port")
    assert make_loose_key("The Port: Home") == make_loose_key("Port")


@pytest.mark.parametrize(
    ("labels", "genres", "keywords"),
    [
        (["Children's", "Family", "Science Fiction"], ("Children", "Sci-Fi"), ()),
        (["(no genres listed)", "unknown", "IMAX"], (), ()),
        (["History", "Music", "Film-Noir"], ("Film-Noir",), ("History", "Music")),
        (["Romantic comedy", "Space western", "War film"], ("Comedy", "Romance", "War", "Western"), ("Space western",)),
        (["Family Drama"], ("Drama",), ()),
    ],
)
def test_other_sources_labels_become_genres_or_keywords(labels, genres, keywords):
    assert split_genres_and_keywords(labels) == (genres, keywords)
