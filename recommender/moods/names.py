"""The people and the films that a request names."""

from collections import Counter
from collections.abc import Iterable, Sequence
from functools import lru_cache

from django.db.models import QuerySet
from rapidfuzz import fuzz

from recommender.moods.lexicon import correct_spelling
from recommender.moods.parts import Constraint, Reference, make_filter
from recsite.catalog.models import Credit, Film, Title
from recsite.catalog.sorting import sort_films
from recsite.catalog.titles import make_title_key
from recsite.text.normalization import normalize_text
from search.services import rank_film_ids
from search.serving import model_store

MAX_NAME_WORDS, MAX_TITLE_WORDS = 4, 14
# A surname alone names somebody with MIN_CREDIT_WEIGHT among the credits of this many best-known films.
KNOWN_FILM_COUNT = 5000
CREDIT_WEIGHTS, MIN_CREDIT_WEIGHT = {Credit.Role.DIRECTOR.value: 2, Credit.Role.ACTOR.value: 1}, 4
NAME_SUFFIXES = ("jr", "sr")
TITLE_CANDIDATE_COUNT, MIN_TITLE_SIMILARITY = 8, 82
PERSON_LABEL_FORMATS = {"director": "directed by {}", "actor": "with {}", "person": "{}"}


def make_person_constraint(name: str, parameter: str) -> Constraint:
    """`parameter` is a key of PERSON_LABEL_FORMATS."""
    return Constraint("person", PERSON_LABEL_FORMATS[parameter].format(name), (make_filter(parameter, name),))


def find_full_names(keys: Iterable[str]) -> dict[str, str]:
    """Return the name of each of `keys` that is a person of a listed film."""
    credits = Credit.objects.filter(key__in=set(keys)).exclude(film__status__in=set(Film.Status) - {Film.Status.LISTED})
    return dict(credits.order_by().values_list("key", "name").distinct())


def find_known_person(words: Sequence[str], *, allows_typo: bool) -> str | None:
    """Return the best-known person whose surname or full name is `words`."""
    names, key = _get_known_people(), " ".join(words)
    if key not in names and allows_typo:
        key = correct_spelling(key, list(names)) or key
    return names.get(key)


def find_exact_title(words: Sequence[str], min_renown: float = 0) -> tuple[Reference, int] | None:
    """Return the best-known film with the longest title that starts `words`, and its word count with any year."""
    counts_by_key = {
        make_title_key(f"{article}{' '.join(words[:count])}"): count
        for article in ("the ", "a ", "")
        for count in range(1, min(len(words), MAX_TITLE_WORDS) + 1)
    }
    film_ids_by_count: dict[int, list[int]] = {}
    for key, film_id in Title.objects.filter(key__in=counts_by_key).values_list("key", "film"):
        film_ids_by_count.setdefault(counts_by_key[key], []).append(film_id)
    for count, film_ids in sorted(film_ids_by_count.items(), reverse=True):
        if references := _load_references(Film.objects.listed_among(film_ids).filter(renown__gte=min_renown)):
            dated = [reference for reference in references if [str(reference.year)] == list(words[count : count + 1])]
            return (dated[0], count + 1) if dated else (references[0], count)
    return None


def find_approximate_title(words: Sequence[str]) -> Reference | None:
    """Return the best-known film among search's first hits whose title contains `words`, allowing for typos."""
    text = " ".join(words)
    film_ids = [film_id for film_id, _ in rank_film_ids(text, TITLE_CANDIDATE_COUNT)]
    matching_ids = [
        film_id
        for film_id, title in Title.objects.filter(film__in=film_ids).values_list("film", "text")
        if _compare_title(text, normalize_text(title)) >= MIN_TITLE_SIMILARITY
    ]
    return next(iter(_load_references(Film.objects.listed_among(matching_ids))), None)


def _compare_title(text: str, title: str) -> float:
    return fuzz.partial_ratio(f" {text} ", f" {title} ") if len(title) > len(text) else fuzz.ratio(text, title)


def _load_references(films: QuerySet[Film]) -> list[Reference]:
    rows = films.order_by("-renown", "-rating_count", "year", "id").values_list("id", "title", "year", "runtime")
    return [Reference(*row) for row in rows]


def _get_known_people() -> dict[str, str]:
    """The table is reloaded with each version of the search model, which follows the catalog."""
    if model_store.get_model() and (version := model_store.version):
        return _load_cached_known_people(str(version.directory))
    return _load_known_people()


@lru_cache(maxsize=1)
def _load_cached_known_people(version_key: str) -> dict[str, str]:
    return _load_known_people()


def _load_known_people() -> dict[str, str]:
    """Return names by their key and by their last one or two words, best-known first."""
    film_ids = sort_films(Film.objects.listed(), "known").values("pk")[:KNOWN_FILM_COUNT]
    weights = Counter[tuple[str, str]]()
    for key, name, role in Credit.objects.filter(film__in=film_ids).values_list("key", "name", "role"):
        weights[key, name] += CREDIT_WEIGHTS[role]
    names: dict[str, str] = {}
    for (key, name), weight in weights.most_common():
        if weight >= MIN_CREDIT_WEIGHT and (words := [word for word in key.split() if word not in NAME_SUFFIXES]):
            for start in (0, -2, -1):
                names.setdefault(" ".join(words[start:]), name)
    return names
