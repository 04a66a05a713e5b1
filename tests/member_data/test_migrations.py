"""Imports that were confirmed before the undo log existed can be undone like any other."""

import pytest
from django.core.management import call_command

from recsite.catalog.merge import merge_films
from recsite.member_data.models import Revision
from recsite.member_data.services import undo_import
from recsite.ratings.services import TimestampedRating, save_rating, save_ratings
from tests.member_data.uploads import (
    get_list_titles,
    get_stars_by_title,
    import_upload,
    make_ratings_csv,
    notify_catalog_changed,
)
from tests.support.factories import make_film

pytestmark = [pytest.mark.django_db(transaction=True), pytest.mark.slow]


def rebuild_undo_log():
    """Empty the undo log, then unapply and reapply `0003_fill_undo_log` and the migrations after it."""
    Revision.objects.all().delete()
    try:
        call_command("migrate", "histories", "0002_undo_log", verbosity=0)
    finally:
        call_command("migrate", verbosity=0)


@pytest.mark.parametrize(("order", "expected_stars"), [((0, 1, 2), [4, 2, 1]), ((1, 2, 0), [3, 3, 1])])
def test_undo_restores_replaced_and_outdated_ratings(member, heat, order, expected_stars):
    save_rating(member, heat.pk, TimestampedRating(1, 1000))
    rows = "Heat,1995,3,2015-03-01", "Heat,1995,4,2016-03-01", "Heat,1995,2,2014-03-01"
    imports = [import_upload(member, make_ratings_csv(row)) for row in rows]
    rebuild_undo_log()
    for index, expected in zip(order, expected_stars, strict=True):
        undo_import(imports[index])
        assert get_stars_by_title(member) == {"Heat": expected}


def test_overlapping_imports_keep_their_rows_including_one_matched_late(member, heat, jaws):
    first, second = (
        import_upload(member, make_ratings_csv("Heat,1995,4,", "Jaws,1975,,", "Harbour,2018,3,")) for _ in range(2)
    )
    make_film("Harbour", 2018)
    notify_catalog_changed()
    second.rows.filter(title="Harbour").update(film=None, previous_stars=None)  # as the release stored it
    rebuild_undo_log()
    undo_import(first)
    assert (get_stars_by_title(member), get_list_titles(member, "seen")) == ({"Heat": 4, "Harbour": 3}, {"Jaws"})
    undo_import(second)
    assert (get_stars_by_title(member), get_list_titles(member, "seen")) == ({}, set())


def test_undo_preserves_edits_by_the_member(member, heat, jaws):
    first = import_upload(member, make_ratings_csv("Heat,1995,4,", "Jaws,1975,4,"))
    save_ratings(member, {heat.pk: TimestampedRating(1, 1000), jaws.pk: None})
    imports = [import_upload(member, make_ratings_csv("Jaws,1975,2,")), first]
    rebuild_undo_log()
    for history_import in imports:
        undo_import(history_import)
        assert get_stars_by_title(member) == {"Heat": 1}


def test_undo_restores_the_rating_that_a_merge_dropped(member, heat, jaws):
    import_upload(member, make_ratings_csv("Heat,1995,5,2015-03-01"))
    second = import_upload(member, make_ratings_csv("Jaws,1975,2,2016-03-01"))
    merge_films(heat.pk, jaws.pk)
    rebuild_undo_log()
    undo_import(second)
    assert get_stars_by_title(member) == {"Heat": 5}
