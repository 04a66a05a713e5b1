"""The site's genres, which are those of MovieLens, and the mapping from other sources' labels to them."""

import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache

GENRES = (
    "Action",
    "Adventure",
    "Animation",
    "Children",
    "Comedy",
    "Crime",
    "Documentary",
    "Drama",
    "Fantasy",
    "Film-Noir",
    "Horror",
    "Musical",
    "Mystery",
    "Romance",
    "Sci-Fi",
    "Thriller",
    "War",
    "Western",
)

IGNORED_LABELS = {"", "(no genres listed)", "unknown", "imax"}
GENRE_BY_TERM = {genre.lower(): genre for genre in GENRES} | {
    "animated": "Animation",
    "anime": "Animation",
    "children's": "Children",
    "childrens": "Children",
    "family": "Children",
    "kids": "Children",
    "noir": "Film-Noir",
    "romantic": "Romance",
    "scifi": "Sci-Fi",
    "thrillers": "Thriller",
}
TERM = re.compile(r"sci[- ]fi|science[- ]fiction|family drama|[\w']+")
STOP_WORDS = {"film", "films", "movie", "movies", "fiction"}


def split_genres_and_keywords(labels: Iterable[str]) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """Return `(genres, keywords)` for a source's `labels`.

    `Romantic comedy` is two genres, `Space western` a genre and a keyword, and `History` a keyword.
    """
    genres, keywords = set[str](), []
    for label in map(str.strip, labels):
        label_genres, is_keyword = _parse_label(label)
        genres.update(label_genres)
        if is_keyword:
            keywords.append(label)
    return tuple(sorted(genres)), tuple(keywords)


@lru_cache(maxsize=4096)
def _parse_label(label: str) -> tuple[set[str], bool]:
    """Return the genres in `label`, and whether it also has a word that is not a genre."""
    if (label := unicodedata.normalize("NFKC", label).lower().replace("’", "'")) in IGNORED_LABELS:
        return set(), False
    label_genres = {_get_genre(term) for term in TERM.findall(label) if term not in STOP_WORDS}
    return label_genres - {""}, "" in label_genres


def _get_genre(term: str) -> str:
    if term == "family drama":  # about a family, not for one
        return "Drama"
    return "Sci-Fi" if re.fullmatch("sci.*[- ]fi.*", term) else GENRE_BY_TERM.get(term, "")
