"""Checks the ids of Wikidata's records before the upsert trusts them."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from django.db.models import F, Q
from django.utils import timezone

from recsite.catalog.attributes import ID_FIELDS
from recsite.catalog.models import DuplicateCandidate, Film, Title
from recsite.catalog.records import FilmRecord
from recsite.catalog.title_similarity import make_loose_key

FOREIGN_ID_KINDS = ("imdb", "tmdb")


class IdHolder(NamedTuple):
    """A film, or an earlier record of the batch, that has some id."""

    wikidata_id: str
    year: int | None
    loose_keys: set[str]


def find_linked_ids(wikidata_ids: Sequence[str]) -> set[str]:
    """Return those of `wikidata_ids` that a film of any status has."""
    return set(Film.objects.filter(wikidata_id__in=wikidata_ids).values_list("wikidata_id", flat=True))


def drop_contested_ids(records: Sequence[FilmRecord], linked_ids: set[str]) -> None:
    """Remove each IMDb or TMDB id that belongs to a different film from `records`.

    The upsert would otherwise rewrite that film, or merge it with the record's, on the word of one editable claim.
    """
    for kind in FOREIGN_ID_KINDS:
        records_with_id = [record for record in records if kind in record.ids]
        holders_by_id = _find_holders(ID_FIELDS[kind], [record.ids[kind] for record in records_with_id])
        for record in records_with_id:
            holders, wikidata_id = holders_by_id[record.ids[kind]], str(record.ids["wikidata"])
            claimant = IdHolder(wikidata_id, record.year, set(map(make_loose_key, record.titles)))
            if all(_is_same_film(claimant, holder, would_merge=wikidata_id in linked_ids) for holder in holders):
                holders.append(claimant)
            else:
                del record.ids[kind]


def move_wikidata_id(old_id: str, new_id: str) -> None:
    """Follow a merge on Wikidata, unless the catalog has a film for `new_id` too."""
    if not find_linked_ids([new_id]):
        Film.objects.filter(wikidata_id=old_id).update(wikidata_id=new_id, updated_at=timezone.now())


def delete_disproved_duplicates(wikidata_ids: Sequence[str]) -> None:
    """Delete the open duplicate candidates of these films whose other film is another item of Wikidata's."""
    pairs = DuplicateCandidate.objects.filter(dismissed=False, film__wikidata_id__gt="", other__wikidata_id__gt="")
    film_ids = Film.objects.filter(wikidata_id__in=wikidata_ids).values("id")
    pairs.filter(Q(film__in=film_ids) | Q(other__in=film_ids)).exclude(
        film__wikidata_id=F("other__wikidata_id")
    ).delete()


def _find_holders(field_name: str, values: Sequence[int | str]) -> defaultdict[int | str, list[IdHolder]]:
    films = Film.objects.filter(Q(**{f"{field_name}__in": values}))
    rows = [(merged_into or pk, value) for pk, merged_into, value in films.values_list("id", "merged_into", field_name)]
    current_films = Film.objects.filter(pk__in=[pk for pk, _ in rows]).values_list("id", "wikidata_id", "year")
    holders = {pk: IdHolder(wikidata_id, year, set()) for pk, wikidata_id, year in current_films}
    for pk, loose_key in Title.objects.filter(film__in=list(holders)).values_list("film", "loose_key"):
        holders[pk].loose_keys.add(loose_key)
    holders_by_id = defaultdict[int | str, list[IdHolder]](list)
    for pk, value in rows:
        if pk in holders:
            holders_by_id[value].append(holders[pk])
    return holders_by_id


def _is_same_film(claimant: IdHolder, holder: IdHolder, *, would_merge: bool) -> bool:
    """A title or a year must corroborate the id. A merge cannot be undone, so it needs both."""
    if holder.wikidata_id:
        return holder.wikidata_id == claimant.wikidata_id
    shares_title = bool(claimant.loose_keys & holder.loose_keys)
    is_near_year = bool(claimant.year and holder.year and abs(claimant.year - holder.year) <= 1)
    return shares_title and is_near_year if would_merge else shares_title or is_near_year
