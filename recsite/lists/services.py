"""Every write to the lists of a member or a club. Each is idempotent, so a repeated submit acts once."""

from django.core.exceptions import PermissionDenied, ValidationError
from django.db import transaction
from django.db.models import Count, Max, QuerySet

from recsite.accounts.locking import lock_member
from recsite.accounts.models import User
from recsite.catalog.models import Film
from recsite.clubs.access import get_membership_or_404
from recsite.clubs.models import Club
from recsite.clubs.services import lock_club
from recsite.core import sql
from recsite.diary.text import clean_review
from recsite.lists.models import MAX_LIST_NAME_LENGTH, FilmList, ListItem
from recsite.tabular.values import clean_text

MAX_LISTS_PER_MEMBER, MAX_LISTS_PER_CLUB, MAX_ITEMS_PER_LIST = 2000, 100, 20_000


def clean_list_name(text: str) -> str:
    if not 0 < len(name := clean_text(text)) <= MAX_LIST_NAME_LENGTH:
        raise ValidationError(f"A list needs a name of 1 to {MAX_LIST_NAME_LENGTH} characters.")
    return name


@transaction.atomic
def create_list(
    owner: User | Club, name: str, description: str = "", *, is_ranked: bool = False, is_shared: bool = False
) -> tuple[FilmList, bool]:
    """Return the list and whether it is new. A list of that name is returned unchanged."""
    is_club = isinstance(owner, Club)
    film_list = FilmList(
        **{"club" if is_club else "member": owner},
        name=clean_list_name(name),
        description=clean_review(description),
        is_ranked=is_ranked,
        is_shared=is_shared and not is_club,
    )
    lists = _lock_lists_of_owner(film_list)
    if existing := lists.filter(name=film_list.name).first():
        return existing, False
    if lists.count() >= (max_count := MAX_LISTS_PER_CLUB if is_club else MAX_LISTS_PER_MEMBER):
        raise ValidationError(f"You can have {max_count:,} lists{' together' * is_club}. Delete one first.")
    film_list.save()
    return film_list, True


@transaction.atomic
def update_list(
    film_list: FilmList, name: str, description: str, *, is_ranked: bool, is_shared: bool | None = None
) -> None:
    """The export identifies a list by its name, so an owner's names are distinct. None leaves `is_shared` as it is."""
    fields = {"name": clean_list_name(name), "description": clean_review(description), "is_ranked": is_ranked}
    if _lock_lists_of_owner(film_list).filter(name=fields["name"]).exclude(pk=film_list.pk).exists():
        raise ValidationError("You have another list of that name.")
    if is_shared is not None and not film_list.club_id:
        fields["is_shared"] = is_shared
    FilmList.objects.filter(pk=film_list.pk).update(**fields)


def can_delete_list(film_list: FilmList, editor: User) -> bool:
    """A club's list is everybody's work, so only an organizer deletes one that has films."""
    return (
        not film_list.club_id
        or editor.memberships.filter(club=film_list.club_id, is_organizer=True).exists()
        or not film_list.items.exists()
    )


def delete_list(film_list: FilmList, editor: User) -> None:
    if not can_delete_list(film_list, editor):
        raise PermissionDenied("Only an organiser can delete a club’s list that has films.")
    film_list.delete()


@transaction.atomic
def add_film(film_list: FilmList, film_id: int) -> ListItem:
    """Append the film, unless the list has it."""
    _lock_lists_of_owner(film_list)
    if item := film_list.items.filter(film=film_id).first():
        return item
    if film_list.club_id and Film.objects.filter(pk=film_id, status=Film.Status.PENDING).exists():
        raise ValidationError("Only you can see that film until it is approved, so it cannot join a shared list yet.")
    totals = film_list.items.aggregate(count=Count("*"), last_position=Max("position", default=0))
    if totals["count"] >= MAX_ITEMS_PER_LIST:
        raise ValidationError(f"A list can have {MAX_ITEMS_PER_LIST:,} films.")
    return film_list.items.create(film_id=film_id, position=totals["last_position"] + 1)


@transaction.atomic
def update_item(item: ListItem, editor: User, *, rank: int | None = None, note: str | None = None) -> None:
    """Set the note of `editor`, and move `item` to `rank`, from 1 and clamped to the list's length."""
    _lock_lists_of_owner(item.film_list)
    if note is not None:
        _save_note(item, editor, clean_review(note))
    if rank:
        positions = dict(item.film_list.items.order_by("position", "id").values_list("id", "position"))
        item_ids = [pk for pk in positions if pk != item.pk]
        item.position = min(rank, len(item_ids) + 1)
        item_ids.insert(item.position - 1, item.pk)
        changes = [(position, pk) for position, pk in enumerate(item_ids, 1) if positions.get(pk) != position]
        sql.execute_many("UPDATE lists_listitem SET position = %s WHERE id = %s", changes)


def _save_note(item: ListItem, editor: User, text: str) -> None:
    if not item.film_list.club_id:
        item.note = text
        ListItem.objects.filter(pk=item.pk).update(note=text)
    elif not text:
        item.club_notes.filter(membership__member=editor).delete()
    elif ListItem.objects.filter(pk=item.pk).exists():  # a clubmate may have removed it
        membership = get_membership_or_404(editor.pk, item.film_list.club_id)
        item.club_notes.update_or_create(membership=membership, defaults={"text": text})


@transaction.atomic
def set_film_lists(member: User, film_id: int, added_ids: set[int], removed_ids: set[int]) -> None:
    """Add the film to some lists, and remove it from others. Ids of lists that `member` cannot edit are ignored."""
    # Owners are locked in one order, so that two clubmates cannot deadlock.
    lists = FilmList.objects.editable_by(member.pk).order_by("member", "club", "id")
    for film_list in lists.filter(pk__in=added_ids):
        add_film(film_list, film_id)
    ListItem.objects.filter(film_list__in=lists.filter(pk__in=removed_ids), film=film_id).delete()


def assign_list_item_film(item_id: int, film_id: int | None) -> None:
    """Match an imported item to a film, or unmatch it. If its list has that film already, the two items are merged."""
    if item := ListItem.objects.filter(pk=item_id).first():
        others = ListItem.objects.filter(film_list=item.film_list_id, film=film_id or 0).exclude(pk=item_id)
        if kept_item := others.first():
            merge_items(kept_item, item)
        else:
            ListItem.objects.filter(pk=item_id).update(film=film_id)


def merge_items(kept_item: ListItem, item: ListItem) -> None:
    """Keep one item, at the earlier position and with the notes of both."""
    kept_item.position = min(kept_item.position, item.position)
    kept_item.note = _join_notes(kept_item.note, item.note)
    for note in item.club_notes.all():
        kept_note, _ = kept_item.club_notes.get_or_create(membership_id=note.membership_id)
        kept_note.text = _join_notes(kept_note.text, note.text)
        kept_note.save()
    item.delete()
    kept_item.save()


def _join_notes(*notes: str) -> str:
    return "\n\n".join(dict.fromkeys(filter(None, notes)))


def _lock_lists_of_owner(film_list: FilmList) -> QuerySet[FilmList]:
    """Serialize the writes to the lists of `film_list`'s owner until the transaction ends, and return those lists."""
    if film_list.club_id:
        lock_club(film_list.club_id)
        return FilmList.objects.filter(club=film_list.club_id)
    lock_member(film_list.member_id or 0)
    return FilmList.objects.filter(member=film_list.member_id)
