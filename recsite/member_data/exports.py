"""A member's ratings, diary and lists as CSV files, in the native, lossless format and in Letterboxd's."""

import csv
import io
import zipfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import UTC, datetime
from itertools import groupby
from operator import attrgetter
from types import SimpleNamespace
from typing import NamedTuple

from django.db.models import F, QuerySet

from recsite.accounts.models import User
from recsite.catalog.models import Film, Title
from recsite.catalog.references import FilmReference
from recsite.clubs.queries import format_club_title, get_own_memberships
from recsite.lists.models import ClubNote, ListItem
from recsite.member_data.models import VALUE_KINDS, FeedSubscription, ImportRow, Kind, MatchRule
from recsite.member_data.registry import build_registered_tables
from recsite.ratings.models import Rating
from recsite.tabular.values import escape_formulas

FILM_COLUMNS = ["id", "movielens_id", "imdb_id", "tmdb_id", "title", "year"]
FILM_LOOKUPS = [f"film__{column}" for column in FILM_COLUMNS]
FLAG_FILE_NAMES = {
    Kind.WATCHLIST: "watchlist.csv",
    Kind.SEEN: "seen.csv",
    Kind.HIDDEN: "hidden.csv",
    Kind.LIKED: "likes.csv",
}
MATCH_COLUMNS = ["match", "own_film"]
LETTERBOXD_FILM_COLUMNS = ["tmdbID", "imdbID", "Title", "Year"]
MAX_LETTERBOXD_FILE_BYTES = 1_000_000


class ExportRecord(NamedTuple):
    """A rating or a list item. `id` is the film's, and None for an imported row without a film."""

    id: int | None
    movielens_id: int | None
    imdb_id: str
    tmdb_id: int | None
    title: str
    year: int | None
    kind: str
    stars: float | None
    timestamp: int | None
    # These prevent an import of the record from matching a film that the member has excluded.
    match_rule: str
    is_own_film: bool

    @property
    def film_cells(self) -> tuple[object, ...]:
        return self[: len(FILM_COLUMNS)]

    @property
    def letterboxd_film_cells(self) -> tuple[object, ...]:
        return self.tmdb_id, self.imdb_id, self.title, self.year

    @property
    def match_cells(self) -> tuple[str, str]:
        return self.match_rule, _format_boolean(self.is_own_film)

    @property
    def iso_date(self) -> str:
        return "" if self.timestamp is None else datetime.fromtimestamp(self.timestamp, UTC).isoformat()


def build_ratings_csv(member: User) -> str:
    rows = (
        (*rating.film_cells, rating.stars, rating.iso_date, *rating.match_cells) for rating in _load_ratings(member)
    )
    return _format_csv([*FILM_COLUMNS, "stars", "rated_at", *MATCH_COLUMNS], rows)


def build_native_archive(member: User) -> bytes:
    files, waiting_records = {"ratings.csv": build_ratings_csv(member)}, _load_waiting_rows(member)
    flags = [*_load_flags(member), *(record for record in waiting_records if record.kind == Kind.LIKED)]
    for kind, name in FLAG_FILE_NAMES.items():
        rows = ((*flag.film_cells, kind, flag.iso_date, *flag.match_cells) for flag in flags if flag.kind == kind)
        files[name] = _format_csv([*FILM_COLUMNS, "list", "added_at", *MATCH_COLUMNS], rows)
    waiting_rows = (
        (*record.film_cells, record.kind, record.stars, record.iso_date, *record.match_cells)
        for record in waiting_records
        if record.kind != Kind.LIKED
    )
    files["unmatched.csv"] = _format_csv([*FILM_COLUMNS, "list", "stars", "date", *MATCH_COLUMNS], waiting_rows)
    files["diary.csv"], files["lists.csv"] = _build_diary_csv(member), _build_lists_csv(member)
    lists = member.film_lists.order_by("id").values_list("name", "description", "is_ranked", "is_shared")
    files["list_details.csv"] = _format_csv(
        ["list", "description", "ranked", "shared"],
        ((name, description, *map(_format_boolean, flags)) for name, description, *flags in lists),
    )
    files |= _build_club_files(member)
    account = member.username, member.email, member.date_joined.isoformat(timespec="seconds"), member.shares_ratings
    feed_name = FeedSubscription.objects.filter(member=member).values_list("username", flat=True).first()
    files["account.csv"] = _format_csv(
        ["username", "email", "joined_at", "shares_ratings", "letterboxd", "privacy"],
        [(*account, feed_name, member.privacy)],
    )
    files |= {name: _format_csv(header, rows) for name, (header, *rows) in build_registered_tables(member).items()}
    # Without the byte order mark, Excel decodes non-ASCII characters incorrectly.
    return _build_zip({name: text.encode("utf-8-sig") for name, text in files.items()})


def build_letterboxd_archive(member: User) -> bytes:
    """The dates of ratings are omitted, because Letterboxd would create a diary entry from each."""
    records = [*_load_ratings(member), *_load_flags(member), *_load_waiting_rows(member)]
    rated_films = {record.film_cells for record in records if record.stars}
    watched_rows = (
        (*record.letterboxd_film_cells, record.stars)
        for record in records
        if record.stars or (record.kind == Kind.SEEN and record.film_cells not in rated_films)
    )
    watchlist_rows = (record.letterboxd_film_cells for record in records if record.kind == Kind.WATCHLIST)
    tables = {
        "watched": _split_csv([*LETTERBOXD_FILM_COLUMNS, "Rating"], watched_rows),
        "watchlist": _split_csv(LETTERBOXD_FILM_COLUMNS, watchlist_rows),
        "diary": _split_csv(
            [*LETTERBOXD_FILM_COLUMNS, "Rating", "WatchedDate", "Rewatch", "Tags", "Review"],
            _build_letterboxd_diary_rows(member),
        ),
    }
    return _build_zip(
        {f"{name}-{number}.csv": part for name, parts in tables.items() for number, part in enumerate(parts, 1)}
    )


def _build_letterboxd_diary_rows(member: User) -> Iterator[Sequence[object]]:
    """Letterboxd publishes what it imports, so a private entry is left out."""
    for viewing, record in _load_entries(member, member.viewings.filter(is_private=False).order_by("id"), "viewing"):
        rewatch, tags = "true" if viewing.is_rewatch else "false", ", ".join(viewing.tags)
        yield *record.letterboxd_film_cells, viewing.stars, viewing.watched_on, rewatch, tags, viewing.review


def _build_diary_csv(member: User) -> str:
    rows = (
        (
            *record.film_cells,
            *(viewing.watched_on, viewing.stars, viewing.review, ", ".join(viewing.tags)),
            *map(_format_boolean, (viewing.is_rewatch, viewing.is_spoiler, viewing.is_private)),
            *record.match_cells,
        )
        for viewing, record in _load_entries(member, member.viewings.order_by("id"), "viewing")
    )
    columns = ["watched_on", "stars", "review", "tags", "rewatch", "spoiler", "private"]
    return _format_csv([*FILM_COLUMNS, *columns, *MATCH_COLUMNS], rows)


def _build_lists_csv(member: User) -> str:
    items = ListItem.objects.filter(film_list__member=member).prefetch_related("film_list")
    pairs = _load_entries(member, items.order_by("film_list", "position", "id"), "list_item")
    rows = (
        (item.film_list.name, position, *record.film_cells, item.note, *record.match_cells)
        for _, list_pairs in groupby(pairs, lambda pair: pair[0].film_list_id)
        for position, (item, record) in enumerate(list_pairs, 1)
    )
    return _format_csv(["list", "position", *FILM_COLUMNS, "note", *MATCH_COLUMNS], rows)


def _build_club_files(member: User) -> dict[str, str]:
    memberships = list(get_own_memberships(member.pk))
    titles = {row.pk: format_club_title(row.club, row.partner_name) for row in memberships}
    membership_rows = (
        (
            titles[row.pk],
            *map(_format_boolean, (row.club.is_pair, row.is_organizer)),
            row.joined_at.isoformat(timespec="seconds"),
        )
        for row in memberships
    )
    notes = ClubNote.objects.filter(membership__in=titles).order_by("id")
    note_rows = notes.values_list(
        "membership", "item__film_list__name", "item__film__title", "item__film__year", "text"
    )
    return {
        "clubs.csv": _format_csv(["club", "pair", "organizer", "joined_at"], membership_rows),
        "club_notes.csv": _format_csv(
            ["club", "list", "title", "year", "note"], ((titles[pk], *cells) for pk, *cells in note_rows)
        ),
    }


def _load_entries[E: FilmReference](
    member: User, entries: QuerySet[E], link_field: str
) -> Iterator[tuple[E, ExportRecord]]:
    """Yield each entry with a record that identifies its film. `link_field` leads from an `ImportRow` to an entry."""
    own_film_rules = _load_own_film_rules(member)
    waiting_rows = list(_get_waiting_rows(member).filter(**{f"{link_field}__isnull": False}))
    waiting_rules = dict(
        zip(map(attrgetter(f"{link_field}_id"), waiting_rows), _get_match_rules(waiting_rows), strict=True)
    )
    for entry in entries.annotate(**{f"catalog_{name}": F(f"film__{name}") for name in FILM_COLUMNS}):
        if entry.film_id:
            yield (
                entry,
                _make_record(
                    [getattr(entry, f"catalog_{name}") for name in FILM_COLUMNS], "", None, None, own_film_rules
                ),
            )
        else:
            film_cells = None, None, entry.imdb_id, entry.tmdb_id, entry.title, entry.year
            yield entry, ExportRecord(*film_cells, "", None, None, waiting_rules.get(entry.pk, MatchRule.EXACT), False)


def _format_boolean(value: bool) -> str:
    return "true" if value else ""


def _load_ratings(member: User) -> list[ExportRecord]:
    ratings = Rating.objects.filter(rater__member=member).order_by("film")
    rows = ratings.values_list(*FILM_LOOKUPS, "half_stars", "timestamp")
    rules = _load_own_film_rules(member)
    return [_make_record(film, Kind.RATING, half_stars / 2, timestamp, rules) for *film, half_stars, timestamp in rows]


def _load_flags(member: User) -> list[ExportRecord]:
    rows = member.film_flags.order_by("film").values_list(*FILM_LOOKUPS, "kind", "timestamp")
    rules = _load_own_film_rules(member)
    return [_make_record(film, kind, None, timestamp, rules) for *film, kind, timestamp in rows]


def _make_record(
    film: Sequence[object], kind: str, stars: float | None, timestamp: int | None, own_film_rules: Mapping[object, str]
) -> ExportRecord:
    match_rule = own_film_rules.get(film[0], "")
    return ExportRecord._make((*film, kind, stars, timestamp, match_rule, bool(match_rule)))


def _load_own_film_rules(member: User) -> dict[object, str]:
    """Map the id of each film that `member` added to its rule: ID if a listed film has the same title and year."""
    own_titles = Title.objects.filter(film__added_by=member)
    own_rows = list(own_titles.values_list("film", "key", "film__year"))
    same_key_titles = Title.objects.filter(key__in=own_titles.values("key")).exclude(film__added_by=member)
    rows = same_key_titles.values_list("key", "film__year", "film__status")
    listed_keys = {(key, year) for key, year, status in rows if status == Film.Status.LISTED}
    ambiguous_ids = {film_id for film_id, key, year in own_rows if (key, year) in listed_keys}
    return {film_id: MatchRule.ID if film_id in ambiguous_ids else MatchRule.EXACT for film_id, _, _ in own_rows}


def _get_waiting_rows(member: User) -> QuerySet[ImportRow]:
    return ImportRow.objects.filter(history_import__member=member).confirmed().waiting().order_by("id")


def _load_waiting_rows(member: User) -> list[ExportRecord]:
    """Omits the entries, which are in the diary and the lists already."""
    rows = list(_get_waiting_rows(member).filter(kind__in=VALUE_KINDS))
    return [
        ExportRecord._make((None, *(getattr(row, name) for name in ExportRecord._fields[1:])))._replace(
            match_rule=match_rule
        )
        for row, match_rule in zip(rows, _get_match_rules(rows), strict=True)
    ]


def _get_match_rules(waiting_rows: Sequence[ImportRow]) -> list[str]:
    excluded_ids = {film_id for row in waiting_rows for film_id in row.excluded_film_ids or []}
    years = {film_id: film.year for film_id, film in Film.objects.only("year").in_bulk(excluded_ids).items()}
    return [
        MatchRule.ID
        if any(years.get(film_id) == row.year for film_id in row.excluded_film_ids or [])
        else row.match_rule or MatchRule.EXACT
        for row in waiting_rows
    ]


def _format_csv(header: Sequence[object], rows: Iterable[Sequence[object]]) -> str:
    return "".join(_format_csv_lines(map(escape_formulas, [header, *rows])))


def _format_csv_lines(rows: Iterable[Sequence[object]]) -> list[str]:
    lines: list[str] = []
    csv.writer(SimpleNamespace(write=lines.append), lineterminator="\n").writerows(rows)
    return lines


def _split_csv(header: Sequence[str], rows: Iterable[Sequence[object]]) -> Iterator[bytes]:
    """Yield CSV files of at most `MAX_LETTERBOXD_FILE_BYTES`, each starting with `header`.

    Formulas are not escaped: Letterboxd reads these files, and would search for the apostrophe as part of the title.
    """
    header_line, *lines = map(str.encode, _format_csv_lines([header, *rows]))
    part = bytearray(header_line)
    for line in lines:
        if len(part) + len(line) > MAX_LETTERBOXD_FILE_BYTES:
            yield bytes(part)
            part = bytearray(header_line)
        part += line
    yield bytes(part)


def _build_zip(files: Mapping[str, bytes]) -> bytes:
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return buffer.getvalue()
