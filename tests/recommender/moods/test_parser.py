import random
from collections import Counter

import pytest
from django.utils import timezone

from recommender.moods.lexicon import load_lexicon_file
from recommender.moods.parser import parse_mood
from recsite.catalog.genres import GENRES
from recsite.catalog.models import Film
from recsite.catalog.tags import TAGS, load_tag_synonyms, make_phrase_key
from tests.support.factories import make_film

THIS_YEAR = timezone.now().year


@pytest.fixture(autouse=True)
def films(db):
    make_film("Heat", 1995, director="Michael Mann", cast=["Jude Law"], runtime=170, renown=7)
    make_film("Collateral", 2004, director="Michael Mann", renown=6)
    make_film("Monsters, Inc.", 2001, renown=8)
    make_film("The Dark Knight", 2008, renown=9)
    make_film("Dune", 1984, renown=5)
    make_film("Dune", 2021, renown=8)
    make_film("Aliens", 1986, renown=7)


def get_labels(text):
    return [part.label for part in parse_mood(text).parts]


def assert_labels(expected_by_text):
    assert {text: "; ".join(get_labels(text)) for text in expected_by_text} == expected_by_text


def test_synonyms_plurals_and_filler_words_read_as_tags_and_genres():
    assert_labels(
        {
            "Cozy": "cosy",
            "I'd like something feel good, please": "feel-good",
            "time-loop movies": "time travel",
            "a dark comedy": "dark comedy",
            "animals": "animals",
            "animated": "Animation",
            "cults": "occult",
            "rom-coms": "Romance Comedy",
            "I'm sad": "feel-good",
            "I like aliens": "aliens",
            "for my 6 year old, that my mum would enjoy": "Children",
            "something good": "",
        }
    )


def test_a_misspelled_word_is_corrected():
    assert_labels({"horor comdy": "Horror; Comedy", "pyschological thriler": "psychological; Thriller"})


def test_a_negation_covers_its_own_phrase_and_its_list():
    assert_labels(
        {
            "no gore": "not gory",
            "not a war film": "not War",
            "nothing too sad": "not tearjerker",
            "without subtitles": "not subtitled",
            "gore-free horror": "not gory; Horror",
            "non-violent thriller": "not violent; Thriller",
            "no teen comedies": "not high school",
            "no gore, funny": "not gory; funny",
            "not scary but tense": "not scary; tense",
            "without gore and ghosts": "not gory; not ghosts",
            "anything except musicals and westerns": "not Musical; not Western",
            "no horror, gore or zombies": "not Horror; not gory; not zombies",
            "I don't mind subtitles, a thriller": "Thriller",
        }
    )


def test_and_requires_both_and_or_either():
    assert_labels(
        {
            "action and comedy": "Action; Comedy",
            "action or comedy": "Action or Comedy",
            "zombies or vampires, but funny": "zombies or vampires; funny",
            "80s and 90s": "1980s or 1990s",
            "French comedy or Italian horror": "from France or from Italy; Comedy or Horror",
        }
    )


def test_runtimes_are_read_in_any_unit():
    assert_labels(
        {
            "something under 100 minutes": "up to 100 minutes",
            "less than two hours": "up to 120 minutes",
            "under an hour and a half": "up to 90 minutes",
            "under two and a half hours": "up to 150 minutes",
            "no longer than 1h45": "up to 105 minutes",
            "< 2.5 hrs": "up to 150 minutes",
            "90 mins max": "up to 90 minutes",
            "I have 2 hours": "up to 120 minutes",
            "over 3 hours": "at least 180 minutes",
            "between 90 and 120 minutes": "90 to 120 minutes",
            "2-3 hours": "120 to 180 minutes",
            "short": "up to 95 minutes",
        }
    )


def test_years_are_read_as_inclusive_ranges():
    assert_labels(
        {
            "90s": "1990s",
            "the late '70s": "1975 to 1979",
            "1994": "1994",
            "1985-1992": "1985 to 1992",
            "pre-1970": "up to 1969",
            "after the eighties": "from 1990",
            "2010+": "from 2010",
            "nothing older than 2000": "from 2000",
            "from the last ten years": f"from {THIS_YEAR - 10}",
            "recent": f"from {THIS_YEAR - 5}",
        }
    )


def test_a_setting_is_not_a_release_year_or_a_country_of_production():
    assert_labels(
        {
            "set in the 80s": "“1980s”",
            "set in Japan": "“japan”",
            "from Japan": "from Japan",
            "in Spanish": "in Spanish",
            "cold war": "“cold war”",
        }
    )


def test_people_are_found_by_full_name_surname_or_possessive():
    assert_labels(
        {
            "Jude Law": "Jude Law",
            "directed by michael mann": "directed by Michael Mann",
            "Mann's thrillers": "Michael Mann; Thriller",
            "no Jude Law": "not Jude Law",
        }
    )


def test_like_names_the_best_known_film_of_that_title():
    assert_labels(
        {
            "like Dune": "like Dune (2021)",
            "like Dune (1984)": "like Dune (1984)",
            "similar to Monsters, Inc. but darker": "like Monsters, Inc. (2001); darker",
            "like Heat but shorter": "like Heat (1995); up to 160 minutes",
            "like Heat and Collateral": "like Heat (1995); like Collateral (2004)",
            "Aliens meets Heat": "like Aliens (1986); like Heat (1995)",
            "like Aliens": "like Aliens (1986)",
            "the dark knight": "like The Dark Knight (2008)",
        }
    )


def test_an_unapproved_film_and_its_people_are_not_revealed():
    make_film("Zorblax", director="Quentin Zorblaxer", status=Film.Status.PENDING)
    assert get_labels("like Zorblax, Quentin Zorblaxer") == []


def test_what_is_not_understood_is_named_as_typed():
    mood = parse_mood("Xyzzy, black and white noir, like Blorp")
    assert mood.unknown_phrases == ("Xyzzy", "black and white", "Blorp")
    assert [part.label for part in mood.parts] == ["Film-Noir"]


def test_removing_a_part_leaves_exactly_the_others():
    clauses = [
        *("cosy", "no gore or ghosts", "not a war film", "a Korean thriller", "under 2 hours", "90s", "like Dune 1984"),
        *("zombies or vampires", "by Michael Mann", "set in the 80s", "gore-free", "lighter", "without subtitles"),
    ]
    rng = random.Random(0)
    for _ in range(25):
        mood = parse_mood(rng.choice([", ", " but "]).join(rng.sample(clauses, 3)))
        for removed, text in mood.removal_texts:
            assert get_labels(text) == [part.label for part in mood.parts if part is not removed], text


def test_any_sequence_of_words_parses_to_parts_with_labels():
    words = (
        "no not or and but like , - + < 0 90s 1.5 2:30 999999 hours half a an hour under between to by set in free ²"
    )
    vocabulary, rng = (
        [*words.split(), "Heat", "shorter", "ok", "'", "½", "٣", "日本", "dark", "last", "years"],
        random.Random(0),
    )
    for _ in range(300):
        text = " ".join(rng.choices(vocabulary, k=rng.randint(1, 7)))
        assert all(get_labels(text)), text


def test_no_synonym_belongs_to_two_tags_and_each_tag_parses_to_itself():
    synonyms = load_tag_synonyms()
    counts = Counter(key for phrases in synonyms.values() for key in set(map(make_phrase_key, phrases)))
    assert [key for key, count in counts.items() if count > 1] == []
    assert [tag for tag in TAGS if get_labels(tag) != [tag]] == []


def test_the_lexicon_names_only_tags_and_genres_of_the_site():
    lexicon = load_lexicon_file()
    names = {
        name for entry in lexicon["comparisons"].values() for name in (*entry["raised"], *entry.get("lowered", ()))
    }
    for table in (lexicon["typical_tags"], lexicon["implied_exclusions"]):
        names.update(table, *table.values())
    assert names <= {*TAGS, *GENRES}
