"""Reads of lists. A list is fetched together with the viewer's access check, so that it cannot be forgotten."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from django.db.models import Count, OuterRef, Q, QuerySet, Subquery
from django.db.models.functions import Coalesce, Lower
from django.http import Http404

from recsite.accounts.models import User
from recsite.browse.registry import get_star_predictor
from recsite.catalog.models import Film, Title
from recsite.catalog.queries import FilmSummary, get_film_summaries
from recsite.catalog.titles import make_title_key
from recsite.lists.models import IS_SHARED, ClubNote, FilmList, ListItem
from recsite.ratings.models import Rating
from recsite.ratings.packing import PackedRatings
from recsite.ratings.queries import History

MAX_SUGGESTIONS = 8
LIST_ORDER = (Lower("name"), "id")


class ListEntry(NamedTuple):
    rank: int  # in the list's own order, from 1
    item: ListItem
    film: FilmSummary | None  # None until the catalog has the film


class ListSelection(NamedTuple):
    """A list as a filter. It is hashable."""

    id: int
    name: str
    film_ids: frozenset[int]


def get_editable_list_or_404(member_id: int | None, list_id: int) -> FilmList:
    """Return a list of the member, or of one of their clubs."""
    return _get_list_or_404(FilmList.objects.editable_by(member_id), list_id)


def get_readable_list_or_404(member_id: int | None, list_id: int) -> FilmList:
    """Return a list that the member can edit, or one that a named member shares."""
    return _get_list_or_404(FilmList.objects.readable_by(member_id), list_id)


def _get_list_or_404(lists: QuerySet[FilmList], list_id: int) -> FilmList:
    if not (film_list := lists.filter(pk=list_id).first()):
        raise Http404("You have no such list.")
    return film_list


def get_list_selection_or_404(member_id: int | None, list_id: int) -> ListSelection:
    film_list = get_readable_list_or_404(member_id, list_id)
    return ListSelection(
        film_list.pk,
        film_list.name,
        frozenset(film_list.items.filter(film__isnull=False).values_list("film", flat=True)),
    )


def get_counted_lists(member_id: int) -> QuerySet[FilmList]:
    """Return the member's own lists, each with a `film_count`."""
    return _count_films(FilmList.objects.filter(member=member_id), ListItem.objects.all())


def get_shared_lists(member: User) -> QuerySet[FilmList]:
    """Return the lists that signed-in members may read, each with a `film_count`. None unless `member` is named."""
    return _count_films(FilmList.objects.filter(IS_SHARED, member=member), _exclude_pending(ListItem.objects.all()))


def get_club_lists(club_id: int) -> QuerySet[FilmList]:
    """Each has a `film_count`. The caller checks the membership."""
    return _count_films(FilmList.objects.filter(club=club_id), ListItem.objects.all())


def _count_films(lists: QuerySet[FilmList], items: QuerySet[ListItem]) -> QuerySet[FilmList]:
    """With a subquery, only the rows of one page are counted."""
    counts = items.filter(film_list=OuterRef("pk")).values("film_list").annotate(count=Count("*")).values("count")
    return lists.annotate(film_count=Coalesce(Subquery(counts), 0)).order_by(*LIST_ORDER)


def _exclude_pending(items: QuerySet[ListItem]) -> QuerySet[ListItem]:
    """A film that awaits approval is visible only to the member who added it."""
    return items.exclude(film__status=Film.Status.PENDING)


def get_visible_items(film_list: FilmList, viewer_id: int) -> QuerySet[ListItem]:
    items = film_list.items.order_by("position", "id")
    return items if film_list.member_id in (viewer_id, None) else _exclude_pending(items)


def get_club_notes(film_list: FilmList, items: Sequence[ListItem]) -> dict[int, list[tuple[str, str]]]:
    """Return the `(username, text)` of each item's notes, oldest first, by item id."""
    notes = defaultdict(list)
    if film_list.club_id:
        rows = ClubNote.objects.filter(item__in=items).order_by("id")
        for item_id, username, text in rows.values_list("item", "membership__member__username", "text"):
            notes[item_id].append((username, text))
    return notes


def get_own_note(item: ListItem, member_id: int) -> str:
    if not item.film_list.club_id:
        return item.note
    return item.club_notes.filter(membership__member=member_id).values_list("text", flat=True).first() or ""


def get_rank(item: ListItem) -> int:
    is_earlier = Q(position__lt=item.position) | Q(position=item.position, pk__lt=item.pk)
    return ListItem.objects.filter(is_earlier, film_list=item.film_list_id).count() + 1


def get_entries(film_list: FilmList, viewer_id: int, rows: slice) -> list[ListEntry]:
    items = get_visible_items(film_list, viewer_id)[rows]
    return _attach_films(film_list, list(enumerate(items, rows.start + 1)))


def get_entries_by_taste(film_list: FilmList, viewer_id: int, history: History, rows: slice) -> list[ListEntry]:
    """Sort by the member's own stars or else the predicted ones. Films with neither come last, in the list's order."""
    pairs = list(get_visible_items(film_list, viewer_id).values_list("id", "film"))
    predictor = get_star_predictor()
    predicted = predictor(history, [film_id for _, film_id in pairs if film_id]) if predictor else {}
    stars = {**predicted, **history.stars}
    indices = sorted(range(len(pairs)), key=lambda index: -stars.get(pairs[index][1], 0))[rows]
    items = film_list.items.in_bulk([pairs[index][0] for index in indices])
    return _attach_films(
        film_list, [(index + 1, items[pairs[index][0]]) for index in indices if pairs[index][0] in items]
    )


def get_ratings_of_entries(member_id: int, entries: Sequence[ListEntry]) -> History:
    """Return a history that has only the member's ratings of the films of `entries`."""
    ratings = Rating.objects.filter(
        rater__member=member_id, film__in=[entry.film.id for entry in entries if entry.film]
    )
    stars = {film_id: half_stars / 2 for film_id, half_stars in ratings.values_list("film", "half_stars")}
    return History(member_id, PackedRatings.from_arrays(list(stars), list(stars.values()), [0] * len(stars)))


def _attach_films(film_list: FilmList, ranked_items: Sequence[tuple[int, ListItem]]) -> list[ListEntry]:
    film_ids = [item.film_id for _, item in ranked_items if item.film_id]
    films = {film.id: film for film in get_film_summaries(film_ids, film_list.member_id, include_withdrawn=True)}
    return [ListEntry(rank, item, films.get(item.film_id or 0)) for rank, item in ranked_items]


def suggest_films(member_id: int | None, title: str) -> list[FilmSummary]:
    """Return the best-known films that have a title containing `title`, exact matches first."""
    key = make_title_key(title)
    exact_ids, other_ids = (
        list(
            Film.objects.visible_among(titles.values("film"), member_id)
            .order_by("-renown", "id")
            .values_list("id", flat=True)[:MAX_SUGGESTIONS]
        )
        for titles in (Title.objects.filter(key=key), Title.objects.filter(key__contains=key))
    )
    return get_film_summaries(list(dict.fromkeys(exact_ids + other_ids))[:MAX_SUGGESTIONS], member_id)
