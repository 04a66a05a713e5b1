"""Record matching: by id first, then by title and year. A title match never overrides a conflicting id."""

from collections.abc import Callable, Collection, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import batched, product, starmap
from typing import NamedTuple

from django.db.models import Q, QuerySet

from recsite.catalog.attributes import ID_FIELDS
from recsite.catalog.match_ranking import MAX_YEAR_GAP, TitleCandidate, select_candidate
from recsite.catalog.models import TITLE_KEY_FIELDS, Film, SourceId, Title, make_stored_keys
from recsite.catalog.title_similarity import (
    Similarity,
    compare_titles,
    make_lookup_keys,
    make_loose_key,
    split_title,
)
from recsite.catalog.titles import make_title_key

# More than any real catalog has. Without a bound, a file of identical titles would take quadratic time.
MAX_FILMS_PER_KEY = 200
MAX_TITLES_PER_FILM = 50
VALUES_PER_QUERY = 10_000

# By id kind, such as `{"movielens": 1, "imdb": "tt0114709", "tmdb": 862}`. Unknown kinds are omitted.
type Ids = Mapping[str, int | str]


@dataclass(eq=False, slots=True)
class IndexedFilm:
    """The fields of a film that matching uses. `pk` is 0 until an upsert inserts it."""

    pk: int
    year: int | None
    ids: dict[str, tuple[int | str, ...]] = field(default_factory=dict)
    renown: float = 0
    titles: tuple[str, ...] = ()

    def find_conflicting_id_kinds(self, ids: Ids) -> set[str]:
        return {kind for kind, value in ids.items() if kind in self.ids and value not in self.ids[kind]}


class Match(NamedTuple):
    """The matched `film`, if any, and the other candidates, best first. An approximate match deserves a review."""

    film: IndexedFilm | None = None
    is_approximate: bool = False
    other_candidates: tuple[IndexedFilm, ...] = ()

    @property
    def candidates(self) -> list[IndexedFilm]:
        return [film for film in (self.film, *self.other_candidates) if film]


class FilmIndex:
    """A multimap from key to films.

    It stores tuples of integers, which the garbage collector does not track. With lists of films, garbage collection
    takes most of the build time.
    """

    def __init__(self) -> None:
        self._films: list[IndexedFilm] = []
        self._indices_by_key: dict[Hashable, tuple[int, ...]] = {}

    def add_film(self, key: Hashable, film: IndexedFilm) -> None:
        indices = self._indices_by_key.get(key, ())
        if not indices or (len(indices) < MAX_FILMS_PER_KEY and film not in self[key]):
            self._indices_by_key[key] = (*indices, len(self._films))
            self._films.append(film)

    def __getitem__(self, key: Hashable) -> list[IndexedFilm]:
        return [self._films[index] for index in self._indices_by_key.get(key, ())]


class Matcher:
    """An in-memory index of the catalog. Build one per file, not per row."""

    def __init__(self, films: QuerySet[Film], film_ids: Collection[int] | None = None) -> None:
        """Index `films` by their titles, their ids, and the ids of the films merged into them.

        Restricted to the result of `find_candidate_ids`, the build time grows with the file instead of the catalog.
        """
        self._by_id, self._by_title_key, self._by_loose_key = FilmIndex(), FilmIndex(), FilmIndex()
        if film_ids is None:
            self._index_films(films, lambda field_name: Q())
        for batch_ids in batched(sorted(film_ids or ()), VALUES_PER_QUERY):
            self._index_films(films, partial(_build_in_filter, batch_ids))

    def _index_films(self, films: QuerySet[Film], build_filter: Callable[[str], Q]) -> None:
        """`build_filter` takes the name of a field that holds a film id."""
        unmerged = films.filter(build_filter("pk")).exclude(status=Film.Status.MERGED)
        films_by_id = {
            pk: IndexedFilm(pk, year, renown=renown)
            for pk, year, renown in unmerged.values_list("id", "year", "renown")
        }
        with_merged = Film.objects.filter(build_filter("pk") | build_filter("merged_into")).order_by("id")
        for pk, merged_into, *values in with_merged.values_list("id", "merged_into", *ID_FIELDS.values()):
            if film := films_by_id.get(merged_into or pk):
                self.add_ids(film, {kind: value for kind, value in zip(ID_FIELDS, values, strict=True) if value})
        for pk, kind, value in SourceId.objects.filter(build_filter("film")).values_list("film", "kind", "value"):
            if pk in films_by_id:
                self.add_ids(films_by_id[pk], {kind: value})
        titles = Title.objects.filter(build_filter("film")).order_by("id")
        for pk, *text_and_keys in titles.values_list("film", "text", *TITLE_KEY_FIELDS):
            if pk in films_by_id:
                self._index_title(films_by_id[pk], *text_and_keys)

    def add_film(self, pk: int, title: str, year: int | None, ids: Ids) -> None:
        film = IndexedFilm(pk, year)
        self.add_ids(film, ids)
        self.add_title(film, title)

    def add_ids(self, film: IndexedFilm, ids: Ids) -> None:
        for kind, value in ids.items():
            if value not in (existing_values := film.ids.get(kind, ())):
                film.ids[kind] = (*existing_values, value)
                self._by_id.add_film((kind, value), film)

    def add_title(self, film: IndexedFilm, title: str) -> None:
        if title not in film.titles:
            self._index_title(film, title, *make_stored_keys(title))

    def _index_title(self, film: IndexedFilm, title: str, title_key: str, loose_key: str, subtitle_key: str) -> None:
        film.titles = (*film.titles, title)[:MAX_TITLES_PER_FILM]
        self._by_title_key.add_film(title_key, film)
        self._by_loose_key.add_film(loose_key, film)
        if subtitle_key:
            self._by_loose_key.add_film(subtitle_key, film)

    def has_similar_title(self, film: IndexedFilm, title: str) -> bool:
        return film in self._by_loose_key[make_loose_key(title)]

    def match_record(
        self,
        title: str,
        year: int | None,
        ids: Ids,
        alternate_titles: Iterable[str] = (),
        *,
        prefers_exact: bool = True,
    ) -> Match:
        """With `prefers_exact`, the only film of `title` and `year` wins even over a much better known near match."""
        id_match = self.match_ids(ids, title)
        if id_match.film or not title:
            return id_match
        title_match = self._match_titles([title, *alternate_titles], year, ids, prefers_exact)
        if id_match.other_candidates:
            return Match(other_candidates=_deduplicate([*id_match.other_candidates, *filter(None, [title_match.film])]))
        return title_match

    def match_ids(self, ids: Ids, title: str = "") -> Match:
        """An id matches unless a more reliable one conflicts. `title` breaks ties between films that share an id."""
        candidates = _deduplicate(film for pair in ids.items() for film in self._by_id[pair])
        more_reliable_kinds: set[str] = set()
        for kind in sorted(ids, key=[*ID_FIELDS, *ids].index):
            films = [
                film
                for film in self._by_id[(kind, ids[kind])]
                if not film.find_conflicting_id_kinds(ids) & more_reliable_kinds
            ]
            if len(films) > 1:
                films = [film for film in films if film in self._by_title_key[make_title_key(title)]] or films
            if films:
                return Match(films[0], len(films) > 1, tuple(film for film in candidates if film is not films[0]))
            more_reliable_kinds.add(kind)
        return Match(other_candidates=candidates)

    def _match_titles(self, titles: list[str], year: int | None, ids: Ids, prefers_exact: bool) -> Match:
        same_title = _deduplicate(film for title in titles for film in self._by_title_key[make_title_key(title)])
        compatible = [film for film in same_title if not film.find_conflicting_id_kinds(ids)]
        same_year = [film for film in compatible if film.year == year]
        if len(same_year) == 1 and (prefers_exact if year else len(compatible) == 1):
            return Match(same_year[0])
        if candidates := self._rank_candidates(titles, year, ids, same_title):
            films = list(candidates)
            index = select_candidate(list(candidates.values()), has_year=bool(year))
            if index is not None:
                return Match(films[index], is_approximate=not year or same_year != [films[index]])
        # One source can list a film twice under two ids. Only an IMDb or TMDB conflict proves that two films differ.
        possible_duplicates = [
            film
            for film in same_title
            if film.year == year and not film.find_conflicting_id_kinds(ids) & {"imdb", "tmdb"}
        ]
        return Match(other_candidates=_deduplicate([*candidates, *possible_duplicates]))

    def _rank_candidates(
        self, titles: list[str], year: int | None, ids: Ids, same_title: Sequence[IndexedFilm]
    ) -> dict[IndexedFilm, TitleCandidate]:
        """Return the films that the record may name, by descending score."""
        same_key = [film for title in titles for key in make_lookup_keys(title) for film in self._by_loose_key[key]]
        word_count, candidates = len(split_title(titles[0]).words), []
        for film in _deduplicate([*same_title, *same_key]):
            year_gap = abs(year - film.year) if year and film.year else None
            if (year_gap or 0) > MAX_YEAR_GAP or film.find_conflicting_id_kinds(ids):
                continue
            if similarity := Similarity.EXACT if film in same_title else _find_best_similarity(titles, film):
                # The renown of a film without a year must not make up for the year that the record has.
                renown = 0 if year and not film.year else film.renown
                is_alternate_title = make_title_key(film.titles[0]) != make_title_key(titles[0])
                is_cross_referenced = "imdb" in film.ids and not film.ids.keys().isdisjoint({"tmdb", "movielens"})
                candidate = TitleCandidate(
                    similarity, year_gap, renown, word_count, is_alternate_title, is_cross_referenced
                )
                candidates.append((film, candidate))
        return dict(sorted((pair for pair in candidates if pair[1].is_plausible), key=lambda pair: -pair[1].score))


def _find_best_similarity(titles: Iterable[str], film: IndexedFilm) -> Similarity | None:
    return min(filter(None, starmap(compare_titles, product(titles, film.titles))), default=None)


def find_candidate_ids(titles: Iterable[str], ids: Collection[Ids]) -> set[int]:
    """Return the ids of all films that a `Matcher` needs in order to match rows with these `titles` and `ids`."""
    unique_titles, film_ids = set(titles), set[int]()
    title_keys = set(map(make_title_key, unique_titles))
    lookup_keys = {key for title in unique_titles for key in make_lookup_keys(title)}
    for field_name, all_keys in (("key", title_keys), ("loose_key", lookup_keys), ("subtitle_key", lookup_keys)):
        for keys in batched(all_keys, VALUES_PER_QUERY):
            film_ids.update(Title.objects.filter(_build_in_filter(keys, field_name)).values_list("film", flat=True))
    for kind, field_name in ID_FIELDS.items():
        for values in batched({row_ids[kind] for row_ids in ids if kind in row_ids}, VALUES_PER_QUERY):
            films = Film.objects.filter(_build_in_filter(values, field_name))
            film_ids.update(merged_into or pk for pk, merged_into in films.values_list("id", "merged_into"))
    return film_ids


def _build_in_filter(values: Sequence[object], field_name: str) -> Q:
    return Q(**{f"{field_name}__in": values})


def _deduplicate(films: Iterable[IndexedFilm]) -> tuple[IndexedFilm, ...]:
    return tuple(dict.fromkeys(films))
