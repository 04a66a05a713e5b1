"""Merging two films. Other apps move their own rows, in receivers of `films_merging` and `films_merged`."""

from django.db import transaction
from django.db.models import Q

from recsite.catalog.attributes import COLUMN_ATTRIBUTES, RELATED_ATTRIBUTES, Attribute, RelatedTable, UpdatePolicy
from recsite.catalog.models import DuplicateCandidate, Film
from recsite.catalog.priors import refresh_renown
from recsite.catalog.provenance import STAFF_PROVENANCE, get_description_priority, get_genre_priority
from recsite.catalog.signals import films_merged, films_merging


@transaction.atomic
def merge_films(kept_id: int, merged_id: int) -> bool:
    """Merge film `merged_id` into `kept_id`. Return False if either is deleted or already merged.

    The merged film's row remains, so that its URL and its ids resolve to the kept film.
    """
    films = Film.objects.select_for_update().exclude(status=Film.Status.MERGED).in_bulk([kept_id, merged_id])
    if len(films) < 2:
        return False
    kept, merged = films[kept_id], films[merged_id]
    films_merging.send(Film, kept=kept.pk, merged=merged.pk)
    for attribute in COLUMN_ATTRIBUTES:
        _merge_column(attribute, kept, merged)
    for attribute, table in RELATED_ATTRIBUTES:
        _merge_related_rows(attribute, table, kept, merged)
    merged.source_ids.update(film=kept)
    _move_duplicate_candidates(kept, merged)
    Film.objects.filter(merged_into=merged).update(merged_into=kept)
    # A pending film is hidden from other members, who may have rated the merged film.
    if kept.status == Film.Status.PENDING and (merged.status, merged.added_by_id) != (kept.status, kept.added_by_id):
        kept.status = Film.Status.LISTED
    merged.status, merged.merged_into = Film.Status.MERGED, kept
    merged.save()
    kept.save()
    refresh_renown([kept.pk])
    films_merged.send(Film, kept=kept.pk, merged=merged.pk)
    return True


def _merge_column(attribute: Attribute, kept: Film, merged: Film) -> None:
    kept_value, merged_value = getattr(kept, attribute.name), getattr(merged, attribute.name)
    if attribute.policy is UpdatePolicy.DESCRIPTION_PRIORITY:
        if _get_description_priority(merged) > _get_description_priority(kept):
            _copy_fields(attribute, kept, merged)
    elif attribute.policy is UpdatePolicy.UNION:
        setattr(kept, attribute.name, list(dict.fromkeys([*kept_value, *merged_value])))
    elif not kept_value:
        _copy_fields(attribute, kept, merged)
        if getattr(Film._meta.get_field(attribute.name), "unique", False):
            setattr(merged, attribute.name, None)


def _copy_fields(attribute: Attribute, kept: Film, merged: Film) -> None:
    for name in (attribute.name, *attribute.metadata_fields):
        setattr(kept, name, getattr(merged, name))
        if name in merged.provenance:
            kept.provenance[name] = merged.provenance[name]


def _merge_related_rows(attribute: Attribute, table: RelatedTable, kept: Film, merged: Film) -> None:
    kept_rows, merged_rows = (table.get_queryset().filter(film=film) for film in (kept, merged))
    if attribute.policy is UpdatePolicy.UNION:
        merged_rows.exclude(**{f"{table.value_field}__in": kept_rows.values(table.value_field)}).update(film=kept)
    elif attribute.policy is UpdatePolicy.GENRE_PRIORITY:
        if _get_genre_priority(merged) > _get_genre_priority(kept) and not _is_edited_by_staff(kept, "genres"):
            kept.genres.set(merged.genres.all())
            kept.genres_from = merged.genres_from
    elif not kept_rows.exists():
        merged_rows.update(film=kept)
    merged_rows.delete()


def _get_genre_priority(film: Film) -> int:
    return get_genre_priority(film.genres_from, has_genres=film.genres.exists())


def _get_description_priority(film: Film) -> tuple[object, ...]:
    return _is_edited_by_staff(film, "description"), get_description_priority(film.description, film.description_kind)


def _is_edited_by_staff(film: Film, provenance_key: str) -> bool:
    return bool(film.provenance.get(provenance_key) == STAFF_PROVENANCE)


def _move_duplicate_candidates(kept: Film, merged: Film) -> None:
    pairs = DuplicateCandidate.objects.filter(Q(film=merged) | Q(other=merged))
    film_ids = {pk for pair in pairs.filter(dismissed=False).values_list("film", "other") for pk in pair}
    pairs.delete()
    new_pairs = [
        DuplicateCandidate(film_id=max(pk, kept.pk), other_id=min(pk, kept.pk))
        for pk in film_ids - {kept.pk, merged.pk}
    ]
    DuplicateCandidate.objects.bulk_create(new_pairs, ignore_conflicts=True)
