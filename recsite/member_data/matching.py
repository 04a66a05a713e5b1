"""Record matching of import rows to films. An ambiguous row keeps its candidates for the member to select from.

A row that equals a waiting row of an earlier import is not matched again. It is *delegated* to that row: it receives
that row's film when there is one, and becomes a waiting row itself if the earlier import is removed.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from itertools import batched

from django.db.models import Q, QuerySet

from recsite.accounts.models import User
from recsite.catalog.matching import VALUES_PER_QUERY, Match, Matcher, find_candidate_ids
from recsite.catalog.models import Film
from recsite.member_data.models import HistoryImport, ImportRow, Kind, MatchRule, Outcome
from recsite.member_data.pending_films import match_added_films
from recsite.ratings.models import Rating

MAX_CANDIDATES = 20

# The kind, film key, value and details of a row. Rows with equal content keys are interchangeable.
type ContentKey = tuple[object, ...]


def match_rows(member: User, rows: Sequence[ImportRow]) -> None:
    """Assign a film or a waiting outcome to each valid row. Manual matches of earlier imports are reused."""
    confirmed_rows = ImportRow.objects.filter(history_import__member=member).confirmed()
    reusable_rows = confirmed_rows.waiting() | confirmed_rows.filter(is_manual_match=True)
    earlier_rows = {_get_content_key(row): row for row in reusable_rows}
    matcher = build_matcher(rows, Film.objects.visible_to(member.pk) | _get_withdrawn_films(member))
    valid_rows = [row for row in rows if row.outcome != Outcome.REJECTED and row.kind != Kind.LIST]
    match_added_films(member, [row for row in valid_rows if row.is_own_film])
    for row in valid_rows:
        if row.film_id:
            continue
        earlier_row = earlier_rows.get(_get_content_key(row))
        if earlier_row and earlier_row.film_id:
            row.film_id, row.is_manual_match = earlier_row.film_id, True
        elif earlier_row and not row.is_own_film:
            row.outcome = Outcome.UNCHANGED
        else:
            match_row(row, matcher)
            if row.is_own_film and not row.film_id:
                row.outcome, row.candidate_ids = Outcome.NEW_FILM, None
    mark_collisions_ambiguous(rows)


def build_matcher(rows: Sequence[ImportRow], films: QuerySet[Film]) -> Matcher:
    titles = (title for row in rows for title in (row.title, row.alternate_title) if title)
    return Matcher(films, film_ids=find_candidate_ids(titles, [row.external_ids for row in rows]))


def match_row(row: ImportRow, matcher: Matcher) -> None:
    alternate_titles = filter(None, [row.alternate_title])
    # This site's own export has the catalog's title and year.
    match = matcher.match_record(
        row.title, row.year, row.external_ids, alternate_titles, prefers_exact=bool(row.match_rule)
    )
    excluded_ids = row.excluded_film_ids or []
    if match.film and match.film.pk not in excluded_ids and _is_acceptable(match, row, matcher):
        row.film_id, row.is_approximate, row.candidate_ids = match.film.pk, match.is_approximate, None
    else:
        mark_waiting(row, [film.pk for film in match.candidates if film.pk not in excluded_ids])


def _is_acceptable(match: Match, row: ImportRow, matcher: Matcher) -> bool:
    """Return whether `match` needs no confirmation by the member."""
    if match.is_approximate:
        # If an approximate match has other candidates, they share an external id and the member must select one.
        # A row with a `message` is a series or a game.
        return not (match.other_candidates or row.match_rule or row.message)
    return row.match_rule != MatchRule.ID or matcher.match_ids(row.external_ids, row.title).film is not None


def mark_waiting(row: ImportRow, candidate_ids: list[int]) -> None:
    """Clear the match of `row`. Its outcome becomes AMBIGUOUS, or UNMATCHED if `candidate_ids` is empty."""
    row.film_id, row.is_approximate, row.previous_value = None, False, None
    row.candidate_ids = candidate_ids[:MAX_CANDIDATES] or None
    row.outcome = Outcome.AMBIGUOUS if candidate_ids else Outcome.UNMATCHED


def mark_collisions_ambiguous(rows: Iterable[ImportRow]) -> None:
    """Clear each approximate match to a film that another row matches exactly: the rows probably mean two films."""
    matches = [(row.film_id, row) for row in rows if row.film_id]
    exact_film_ids = {film_id for film_id, row in matches if not row.is_approximate}
    for film_id, row in matches:
        if row.is_approximate and film_id in exact_film_ids:
            mark_waiting(row, [film_id])


def get_current_film_ids(film_ids: Collection[int]) -> dict[int, int]:
    """Map each of `film_ids` to itself, or to the film that it was merged into. Deleted films are omitted."""
    return {
        film_id: merged_into or film_id
        for batch in batched(set(film_ids), VALUES_PER_QUERY)
        for film_id, merged_into in Film.objects.filter(pk__in=batch).values_list("id", "merged_into")
    }


def refresh_film_ids(rows: Sequence[ImportRow]) -> None:
    """Apply the merges and deletions since `rows` were matched, because matching runs outside any transaction."""
    current_ids = get_current_film_ids([row.film_id for row in rows if row.film_id])
    for row in rows:
        if row.film_id in current_ids:
            row.film_id = current_ids[row.film_id]
        elif row.film_id:
            mark_waiting(row, [])


def resolve_delegated_rows(
    history_import: HistoryImport, rows: Sequence[ImportRow]
) -> dict[HistoryImport, list[ImportRow]]:
    """Copy the match of each of `rows` to the rows that other imports delegated to it. Return those by import."""
    if not (matched_rows := [row for row in rows if row.film_id]):
        return {}
    resolved_rows = defaultdict(list)
    for other_import, rows_by_key in _group_delegated_rows(history_import).items():
        for source in matched_rows:
            if delegated_rows := rows_by_key.get(_get_content_key(source)):
                row = delegated_rows.pop(0)
                row.film_id, row.is_approximate = source.film_id, source.is_approximate
                row.is_manual_match = source.is_manual_match
                resolved_rows[other_import].append(row)
    return resolved_rows


def promote_delegated_rows(history_import: HistoryImport) -> list[ImportRow]:
    """Turn the rows that other imports delegated to `history_import` into waiting rows, and return them unsaved."""
    waiting_rows = {_get_content_key(row): row for row in history_import.rows.confirmed().waiting()}
    promoted_rows = []
    for other_import, rows_by_key in _group_delegated_rows(history_import).items():
        for key in rows_by_key.keys() & waiting_rows.keys():
            # A preview may still be discarded, so no other import can delegate to it.
            source = waiting_rows.pop(key) if other_import.is_done else waiting_rows[key]
            for row in rows_by_key[key]:
                row.outcome, row.candidate_ids = source.outcome, source.candidate_ids
                row.excluded_film_ids = source.excluded_film_ids
                promoted_rows.append(row)
    return promoted_rows


def _group_delegated_rows(history_import: HistoryImport) -> dict[HistoryImport, dict[ContentKey, list[ImportRow]]]:
    """Return the delegated rows of the member's other imports, by import and content key. Previews come last."""
    member_rows = ImportRow.objects.filter(history_import__member=history_import.member)
    rows = member_rows.exclude(history_import=history_import).delegated()
    groups: dict[HistoryImport, dict[ContentKey, list[ImportRow]]] = {}
    for row in rows.select_related("history_import").order_by("id"):
        groups.setdefault(row.history_import, {}).setdefault(_get_content_key(row), []).append(row)
    return dict(sorted(groups.items(), key=lambda group: not group[0].is_done))


def _get_content_key(row: ImportRow) -> ContentKey:
    return row.kind, row.film_key, row.value, row.details and repr(sorted(row.details.items()))


def _get_withdrawn_films(member: User) -> QuerySet[Film]:
    """Return the withdrawn films that `member` has rated, logged or listed, which their exports still contain."""
    is_rated = Q(pk__in=Rating.objects.filter(rater__member=member).values("film"))
    is_flagged = Q(pk__in=member.film_flags.values("film"))
    is_logged = Q(pk__in=member.viewings.values("film")) | Q(pk__in=member.film_lists.values("items__film"))
    return Film.objects.filter(is_rated | is_flagged | is_logged, status=Film.Status.WITHDRAWN)
