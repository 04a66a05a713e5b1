import numpy as np
import pytest

from recommender.algorithms.franchises import label_franchises
from recommender.algorithms.protocol import NO_FILM


@pytest.mark.parametrize(
    "titles",
    [
        ("The Godfather", "The Godfather: Part II", "The Godfather Part III"),
        ("Rocky", "Rocky II", "Rocky 3"),
        ("Harry Potter and the Goblet of Fire", "Harry Potter and the Chamber of Secrets"),
        ("Star Trek II: The Wrath of Khan", "Star Trek: Generations"),
    ],
)
def test_numbers_and_subtitles_define_a_franchise(titles):
    assert len(set(label_franchises(titles, np.full((len(titles), 1), NO_FILM)))) == 1


def test_a_shared_first_word_links_only_neighbors():
    titles = ["The Matrix", "The Matrix Reloaded", "Love Actually", "Love Story"]
    matrix, sequel, love_actually, love_story = label_franchises(titles, np.array([[1], [2], [0], [NO_FILM]]))
    assert matrix == sequel
    assert len({matrix, love_actually, love_story}) == 3


def test_a_common_first_word_links_only_a_title_and_its_extension():
    titles = ["Star Wars", "Star Trek", "Star Trek Beyond", *(f"Star {word}" for word in "abcdefg")]
    wars, trek, sequel, *_ = label_franchises(titles, np.array([[1], [0], [1]] + [[NO_FILM]] * 7))
    assert wars != trek == sequel
