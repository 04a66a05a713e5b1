"""Record linkage for an upsert: assigns each record to an existing or a new film, without writing."""

import hashlib
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence

from recsite.catalog.credit_matching import has_credits, refine_title_match
from recsite.catalog.matching import IndexedFilm, Matcher
from recsite.catalog.models import Film
from recsite.catalog.provenance import SourcePriority
from recsite.catalog.records import FilmRecord
from recsite.catalog.titles import make_title_key
from recsite.core.errors import InputError

# The `SourceId.kind` of a synthetic id.
ROW_ID_KIND = "row"
MAX_DUPLICATE_PAIRS_PER_RECORD = 10

type FilmPair = tuple[IndexedFilm, IndexedFilm]


class UpsertPlan:
    """The records of each film, the pairs of possible duplicates, and the films that shared ids prove identical."""

    def __init__(self, film_ids: Collection[int] | None = None) -> None:
        """`film_ids` are the only films that a record can match; by default, the whole catalog."""
        self.matcher = Matcher(Film.objects.all(), film_ids)
        self.records: defaultdict[IndexedFilm, list[FilmRecord]] = defaultdict(list)
        self.duplicate_pairs: list[FilmPair] = []
        # From the merged film to the kept one.
        self.merges: dict[IndexedFilm, IndexedFilm] = {}
        self.unmatched_record_count = 0
        # Of the records matched by MovieLens id alone: those whose title and year contradict the film, and the rest.
        self._inconsistent_records: list[FilmRecord] = []
        self._consistent_record_count = 0

    def resolve_merges(self, film: IndexedFilm) -> IndexedFilm:
        """Return the film that `film` is merged into, transitively, or else `film`."""
        while film in self.merges:
            film = self.merges[film]
        return film

    def add_records(self, records: Sequence[FilmRecord], source_name: str) -> None:
        """Add the titled records of one file. The best evidence goes first, so that no namesake takes a film.

        That is an id match, then a title match that credits can confirm.
        """
        id_matches = [self.matcher.match_ids(record.ids).film for record in records]
        ambiguous_indices = _find_ambiguous_indices(records)
        for index in sorted(
            range(len(records)), key=lambda index: (not id_matches[index], not has_credits(records[index]))
        ):
            self.add_record(records[index], is_ambiguous=index in ambiguous_indices)
        self.check_movielens_ids(source_name)

    def add_record(self, record: FilmRecord, *, is_ambiguous: bool = False) -> IndexedFilm | None:
        """Return the film of `record`, which may be new, or None if it has no title and no id matches.

        Modifies `record.ids`.
        """
        # A record without ids gets a synthetic one, so that it matches its film again after staff change the year.
        # That id is scoped to its source. After an uncertain match it is global, or each source would add a film.
        row_id = "" if record.ids else _compute_row_id(record, is_ambiguous)
        scoped_ids, global_ids = (
            {kind: row_id} if row_id else {} for kind in (f"{ROW_ID_KIND}:{record.source}", ROW_ID_KIND)
        )
        match = self.matcher.match_ids(record.ids or scoped_ids | global_ids, record.title)
        if match.film:
            self._track_id_consistency(record, match.film)
            self._assign_record(record, match.film, () if row_id else match.other_candidates)
            return match.film
        if not record.title:
            self.unmatched_record_count += 1
            return None
        match = self.matcher.match_record(record.title, record.year, record.ids, record.alternate_titles)
        # Only credits tell which of a file's namesakes is the stored film. The sync's are always compared by them.
        if is_ambiguous and record.priority is not SourcePriority.SYNC:
            match = match._replace(is_approximate=True)
        match = refine_title_match(match, record)
        is_uncertain = match.is_approximate or bool(match.other_candidates)
        film = match.film if match.film and not is_uncertain else IndexedFilm(0, record.year)
        if is_uncertain:
            candidates = (match.film, *match.other_candidates[:MAX_DUPLICATE_PAIRS_PER_RECORD])
            self.duplicate_pairs += [(film, candidate) for candidate in candidates if candidate]
        record.ids |= global_ids if is_uncertain else scoped_ids
        self._assign_record(record, film, ())
        return film

    def check_movielens_ids(self, source_name: str) -> None:
        """Raise `InputError` if most `movieId` values added since the last call are not MovieLens ids."""
        if len(self._inconsistent_records) > self._consistent_record_count:
            example = self._inconsistent_records[0]
            raise InputError(
                f"The film ids of {source_name} are not those that the catalogue has from MovieLens: there, "
                f"{example.ids['movielens']} is not {example.title}. "
                "To match by title and year, rename the movieId column to filmId in each of its files."
            )
        self._inconsistent_records, self._consistent_record_count = [], 0

    def _assign_record(self, record: FilmRecord, film: IndexedFilm, films_sharing_an_id: Sequence[IndexedFilm]) -> None:
        conflicting_kinds = film.find_conflicting_id_kinds(record.ids)
        record.ids = {kind: value for kind, value in record.ids.items() if kind not in conflicting_kinds}
        self.matcher.add_ids(film, record.ids)
        for title in record.titles:
            self.matcher.add_title(film, title)
        film.year = film.year or record.year
        self.records[film].append(record)
        for other in films_sharing_an_id[:MAX_DUPLICATE_PAIRS_PER_RECORD]:
            if any(set(film.ids[kind]).isdisjoint(other.ids[kind]) for kind in film.ids.keys() & other.ids.keys()):
                self.duplicate_pairs.append((film, other))
            elif self.resolve_merges(other) is not self.resolve_merges(film):
                self.merges[self.resolve_merges(other)] = self.resolve_merges(film)

    def _track_id_consistency(self, record: FilmRecord, film: IndexedFilm) -> None:
        if record.title and record.ids.keys() == {"movielens"}:
            year_differs = record.year and film.year not in (None, record.year)
            if year_differs and not self.matcher.has_similar_title(film, record.title):
                self._inconsistent_records.append(record)
            else:
                self._consistent_record_count += 1


def _find_ambiguous_indices(records: Sequence[FilmRecord]) -> set[int]:
    """Return the indices of the records that share a title and year with a record whose content differs."""
    indices_by_title_and_year: defaultdict[tuple[str, int | None], list[int]] = defaultdict(list)
    for index, record in enumerate(records):
        indices_by_title_and_year[record.title.casefold(), record.year].append(index)
    return {
        index
        for indices in indices_by_title_and_year.values()
        if len(indices) > 1 and len({_get_content_key(records[index]) for index in indices}) > 1
        for index in indices
        if not _supplies_only_ids(records[index], (records[other] for other in indices if other != index))
    }


def _supplies_only_ids(record: FilmRecord, namesakes: Iterable[FilmRecord]) -> bool:
    """A table that was joined from two sources can list a film once with its ids, and once with its credits."""
    return (
        bool(record.ids)
        and not has_credits(record)
        and all(has_credits(other) and not other.ids for other in namesakes)
    )


def _get_content_key(record: FilmRecord) -> tuple[object, ...]:
    return record.genres, record.description, record.directors, record.ids.get("imdb")


def _compute_row_id(record: FilmRecord, is_ambiguous: bool) -> str:
    """The result is stored in `SourceId`: if the hashed input changes, a repeated import duplicates films."""
    identity = make_title_key(record.title), record.year, is_ambiguous and _get_content_key(record)
    return hashlib.sha256(repr(identity).encode()).hexdigest()[:32]
