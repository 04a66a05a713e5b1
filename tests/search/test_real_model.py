import pytest
from django.core.management import call_command

from search.services import search_films

pytestmark = pytest.mark.hub


def test_the_default_sentence_encoder_matches_paraphrases_but_not_nonsense(settings, catalog):
    settings.TEXT_MODEL = "Xenova/all-MiniLM-L6-v2"
    call_command("recompute", "search")
    expected = {
        "lonely android cleaning the planet": ["WALL·E"],
        "jail": ["The Shawshank Redemption"],
        "her": ["Her"],
        "xqzzy blorft": [],
    }
    assert {query: [film.title for film in search_films(query, 1).films] for query in expected} == expected
