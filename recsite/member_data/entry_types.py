"""The three kinds of entry that an import creates: viewings, custom lists and their items."""

from collections import defaultdict
from collections.abc import Hashable, Mapping, Sequence
from datetime import date
from typing import Any, Protocol

from django.db.models import Count, Max, Model, QuerySet

from recsite.accounts.models import User
from recsite.catalog.references import FilmReference
from recsite.catalog.titles import make_title_key
from recsite.core.errors import InputError
from recsite.diary.models import Viewing
from recsite.diary.services import ROWS_PER_STATEMENT, create_viewings, update_viewings
from recsite.lists.models import FilmList, ListItem
from recsite.lists.services import MAX_ITEMS_PER_LIST, MAX_LISTS_PER_MEMBER
from recsite.member_data.models import ImportRow, Kind

type ListRenames = Mapping[str, str]  # the current name of a list, by the name that it was imported under


class EntryType[E: Model](Protocol):
    """An entry's identity decides which row is the same entry. Its content is what a later row may fill in."""

    model: type[E]
    link_field: str  # the foreign key of `ImportRow`
    empty_content: Mapping[str, Any]  # each content field, with its empty value
    is_repeatable: bool  # whether two entries can have one identity

    def get_queryset(self, member: User) -> QuerySet[E]: ...

    def build_entry(self, row: ImportRow, renames: ListRenames) -> E:
        """Return an unsaved entry with the identity of `row`, and no content."""

    def get_identities(self, entry: E) -> list[Hashable]:
        """Return the keys that identify `entry`, the most reliable first."""

    def insert_entries(self, member: User, entries: Sequence[E]) -> None: ...

    def update_entries(self, entries: Sequence[E]) -> None: ...


class ViewingType:
    model, link_field, is_repeatable = Viewing, "viewing", True
    empty_content: Mapping[str, Any] = {
        "half_stars": None,
        "review": "",
        "tags": [],
        "is_rewatch": False,
        "is_spoiler": False,
        "is_private": False,
    }

    def get_queryset(self, member: User) -> QuerySet[Viewing]:
        return member.viewings.defer("search_text").order_by("id")

    def build_entry(self, row: ImportRow, renames: ListRenames) -> Viewing:
        watched_on = get_details(row).get("watched_on")
        return Viewing(**_get_reference(row), watched_on=watched_on and date.fromisoformat(watched_on))

    def get_identities(self, entry: Viewing) -> list[Hashable]:
        return [(entry.watched_on, key) for key in _get_film_keys(entry)]

    def insert_entries(self, member: User, entries: Sequence[Viewing]) -> None:
        create_viewings(member, entries)

    def update_entries(self, entries: Sequence[Viewing]) -> None:
        update_viewings(entries)


class ListType:
    model, link_field, is_repeatable = FilmList, "film_list", False
    empty_content: Mapping[str, Any] = {"description": "", "is_ranked": False}

    def get_queryset(self, member: User) -> QuerySet[FilmList]:
        return member.film_lists.order_by("id")

    def build_entry(self, row: ImportRow, renames: ListRenames) -> FilmList:
        """`is_shared` is not content, so that an old export cannot publish a list that exists and is private."""
        return FilmList(name=renames.get(row.title, row.title), is_shared=get_details(row).get("is_shared", False))

    def get_identities(self, entry: FilmList) -> list[Hashable]:
        return [entry.name]

    def insert_entries(self, member: User, entries: Sequence[FilmList]) -> None:
        if entries and member.film_lists.count() + len(entries) > MAX_LISTS_PER_MEMBER:
            raise InputError(f"You would have more than the limit of {MAX_LISTS_PER_MEMBER:,} lists.")
        for entry in entries:
            entry.member = member
        FilmList.objects.bulk_create(entries, ROWS_PER_STATEMENT)

    def update_entries(self, entries: Sequence[FilmList]) -> None:
        FilmList.objects.bulk_update(entries, list(self.empty_content), ROWS_PER_STATEMENT)


class ListItemType:
    """An unsaved item has an unsaved `film_list` that only carries the name. Insert the lists first."""

    model, link_field, is_repeatable = ListItem, "list_item", False
    empty_content: Mapping[str, Any] = {"note": ""}

    def get_queryset(self, member: User) -> QuerySet[ListItem]:
        return ListItem.objects.filter(film_list__member=member).prefetch_related("film_list").order_by("id")

    def build_entry(self, row: ImportRow, renames: ListRenames) -> ListItem:
        name = get_details(row)["list"]
        return ListItem(**_get_reference(row), film_list=FilmList(name=renames.get(name, name)))

    def get_identities(self, entry: ListItem) -> list[Hashable]:
        return [(entry.film_list.name, key) for key in _get_film_keys(entry)]

    def insert_entries(self, member: User, entries: Sequence[ListItem]) -> None:
        """Append the items to their lists, in order."""
        entries_by_name = defaultdict[str, list[ListItem]](list)
        for entry in entries:
            entries_by_name[entry.film_list.name].append(entry)
        for name in entries_by_name.keys() - member.film_lists.values_list("name", flat=True):  # its row was rejected
            member.film_lists.create(name=name)
        lists = member.film_lists.annotate(item_count=Count("items"), last_position=Max("items__position", default=0))
        for film_list in lists.filter(name__in=entries_by_name):
            items = entries_by_name[film_list.name]
            if film_list.item_count + len(items) > MAX_ITEMS_PER_LIST:
                raise InputError(
                    f"The list {film_list} would have more than the limit of {MAX_ITEMS_PER_LIST:,} films."
                )
            for position, item in enumerate(items, film_list.last_position + 1):
                item.film_list, item.position = film_list, position
        ListItem.objects.bulk_create(entries, ROWS_PER_STATEMENT)

    def update_entries(self, entries: Sequence[ListItem]) -> None:
        ListItem.objects.bulk_update(entries, list(self.empty_content), ROWS_PER_STATEMENT)


# In the order of creation.
ENTRY_TYPES: dict[str, EntryType[Any]] = {
    Kind.VIEWING: ViewingType(),
    Kind.LIST: ListType(),
    Kind.LIST_ITEM: ListItemType(),
}


def load_list_renames(member: User, rows: Sequence[ImportRow], excluded_import_id: int = 0) -> ListRenames:
    """Omits a former name that another list has taken, and a current name that `rows` give to a list of their own."""
    earlier_rows = ImportRow.objects.filter(history_import__member=member, film_list__isnull=False)
    renamed_rows = earlier_rows.exclude(title__in=member.film_lists.values("name"))
    pairs = (
        renamed_rows.exclude(history_import=excluded_import_id).order_by("id").values_list("title", "film_list__name")
    )
    imported_names = {row.title for row in rows if row.kind == Kind.LIST}
    return {former_name: name for former_name, name in pairs if name not in imported_names}


def get_details(row: ImportRow) -> dict[str, Any]:
    return row.details or {}


def _get_reference(row: ImportRow) -> dict[str, Any]:
    return {
        "film_id": row.film_id,
        "title": row.title,
        "year": row.year,
        "imdb_id": row.imdb_id,
        "tmdb_id": row.tmdb_id,
    }


def _get_film_keys(entry: FilmReference) -> list[Hashable]:
    """An imported entry keeps its title, so it is recognized whether or not it had a film when it was last imported."""
    title_key = (entry.title or entry.imdb_id or entry.tmdb_id) and (
        make_title_key(entry.title),
        entry.year,
        entry.imdb_id,
        entry.tmdb_id,
    )
    return [key for key in (entry.film_id, title_key) if key]
