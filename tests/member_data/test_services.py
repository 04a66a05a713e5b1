import time

import pytest

from recsite.catalog.merge import merge_films
from recsite.core.errors import InputError
from recsite.member_data import services
from recsite.member_data.services import (
    confirm_import,
    delete_import,
    reject_match,
    resolve_ambiguous_rows,
    undo_import,
)
from recsite.ratings.models import Rating
from recsite.ratings.services import TimestampedRating, add_flags, rate_film, save_rating
from tests.member_data.uploads import (
    LETTERBOXD_HEADER,
    encode_lines,
    get_list_titles,
    get_outcomes,
    get_stars_by_title,
    import_upload,
    make_ratings_csv,
    notify_catalog_changed,
    preview_upload,
)
from tests.support.factories import make_film
from tests.support.jobs import run_queued_jobs


def add_catalog_film(title, year):
    film = make_film(title, year)
    notify_catalog_changed()
    return film


def test_a_row_without_a_year_waits_and_the_next_imports(member, heat, jaws):
    history_import = import_upload(
        member, encode_lines(f"{LETTERBOXD_HEADER},Rating", "2020-01-01,Jaws,,,5", "2020-01-01,Heat,1995,,4")
    )
    assert (get_stars_by_title(member), get_outcomes(history_import)) == ({"Heat": 4}, ["doubtful", "added"])


def test_two_films_of_one_title_and_year_are_both_candidates(member, same_title_films):
    history_import = import_upload(member, make_ratings_csv("Emma,1996,4,"))
    assert (get_stars_by_title(member), history_import.rows.get().candidate_ids) == (
        {},
        [film.pk for film in same_title_films],
    )


def test_a_manual_match_is_reused_when_the_file_is_imported_again(member, same_title_films):
    history_import = import_upload(member, make_ratings_csv("Emma,1996,4,"))
    resolve_ambiguous_rows(history_import, {history_import.rows.get().pk: same_title_films[1].pk})
    repeated_row = import_upload(member, make_ratings_csv("Emma,1996,4,")).rows.get()
    assert (repeated_row.outcome, repeated_row.film, Rating.objects.get().film) == (
        "unchanged",
        same_title_films[1],
        same_title_films[1],
    )


def test_only_a_candidate_can_be_selected(member, same_title_films, heat):
    history_import = import_upload(member, make_ratings_csv("Emma,1996,4,"))
    resolve_ambiguous_rows(history_import, {history_import.rows.get().pk: heat.pk})
    assert (get_stars_by_title(member), get_outcomes(history_import)) == ({}, ["doubtful"])


def test_the_sole_film_within_a_year_is_matched_and_marked_approximate(member):
    nearest_film, _ = make_film("Harbour", 2019), make_film("Harbour", 2020)
    assert import_upload(member, make_ratings_csv("Harbour,2018,4,")).rows.get().is_approximate
    assert Rating.objects.get().film == nearest_film


def test_an_approximate_match_that_collides_with_an_exact_match_is_ambiguous(member):
    make_film("Harbour", 2019)
    history_import = import_upload(member, make_ratings_csv("Harbour,2019,2,2020-01-01", "Harbour,2018,5,2021-01-01"))
    assert (get_stars_by_title(member), get_outcomes(history_import)) == ({"Harbour": 2}, ["added", "doubtful"])


def test_a_rejected_approximate_match_is_reverted_and_retried(member):
    make_film("Harbour", 2019)
    history_import = import_upload(member, make_ratings_csv("Harbour,2018,4,"))
    reject_match(history_import, history_import.rows.get().pk)
    add_catalog_film("Jaws", 1975)
    assert get_stars_by_title(member) == {}
    expected_film = add_catalog_film("Harbour", 2018)
    assert Rating.objects.get().film == expected_film


def test_a_date_keeps_its_day_with_a_negative_utc_offset(member_client, member, heat, settings):
    settings.TIME_ZONE = "America/Los_Angeles"
    history_import = import_upload(member, make_ratings_csv("Heat,1995,4,2015-03-01"))
    assert "1 Mar 2015" in member_client.get(history_import.get_absolute_url()).text


@pytest.mark.parametrize("date", ["2015-03-01", ""])
def test_an_older_or_undated_rating_does_not_replace_a_newer_one(member, heat, date):
    rate_film(member, heat.pk, 2)
    assert get_outcomes(import_upload(member, make_ratings_csv(f"Heat,1995,4,{date}"))) == ["kept"]
    assert get_stars_by_title(member) == {"Heat": 2}


def test_a_preview_changes_nothing_even_when_its_rows_are_resolved(member, heat, same_title_films):
    history_import = preview_upload(member, make_ratings_csv("Heat,1995,4,", "Emma,1996,3,"))
    resolve_ambiguous_rows(history_import, {history_import.rows.get(title="Emma").pk: same_title_films[0].pk})
    assert get_stars_by_title(member) == {}
    confirm_import(history_import)
    assert get_stars_by_title(member) == {"Heat": 4, "Emma": 3}


def test_confirming_preserves_a_rating_saved_after_the_preview(member, heat):
    history_import = preview_upload(member, make_ratings_csv("Heat,1995,4,2015-03-01"))
    rate_film(member, heat.pk, 1)
    confirm_import(history_import)
    assert (get_stars_by_title(member), get_outcomes(history_import)) == ({"Heat": 1}, ["kept"])


def test_an_interrupted_import_writes_nothing_and_can_be_retried(member, heat, monkeypatch):
    history_import = preview_upload(member, make_ratings_csv("Heat,1995,4,"))
    monkeypatch.setattr(services, "update_rows", lambda rows: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        confirm_import(history_import)
    monkeypatch.undo()
    assert get_stars_by_title(member) == {}
    confirm_import(history_import)
    assert get_stars_by_title(member) == {"Heat": 4}


def test_undo_restores_what_was_replaced_with_its_date(member, heat, jaws):
    save_rating(member, heat.pk, TimestampedRating(2, 1000))
    history_import = import_upload(member, make_ratings_csv("Heat,1995,4,2015-03-01", "Jaws,1975,,"))
    confirm_import(history_import)  # a repeated submit
    assert (get_stars_by_title(member), get_list_titles(member, "seen")) == ({"Heat": 4}, {"Jaws"})
    undo_import(history_import)
    assert (list(Rating.objects.values_list("half_stars", "timestamp")), get_list_titles(member, "seen")) == (
        [(4, 1000)],
        set(),
    )


def test_undo_preserves_later_edits(member, heat, jaws):
    save_rating(member, jaws.pk, TimestampedRating(2, 1000))
    history_import = import_upload(member, make_ratings_csv("Heat,1995,4,2015-03-01", "Jaws,1975,3,2015-03-01"))
    save_rating(member, heat.pk, TimestampedRating(4, int(time.time())))
    save_rating(member, jaws.pk, None)
    undo_import(history_import)
    assert get_stars_by_title(member) == {"Heat": 4}


def test_undo_preserves_an_existing_list_item(member, heat):
    add_flags(member, "seen", {heat.pk: None})
    undo_import(import_upload(member, make_ratings_csv("Heat,1995,,")))
    assert get_list_titles(member, "seen") == {"Heat"}


@pytest.mark.parametrize("order", [(0, 1), (1, 0)])
def test_undoing_two_imports_in_either_order_restores_the_first_rating(member, heat, order):
    save_rating(member, heat.pk, TimestampedRating(1, 1000))
    imports = [
        import_upload(member, make_ratings_csv(row)) for row in ("Heat,1995,3,2015-03-01", "Heat,1995,4,2016-03-01")
    ]
    for index in order:
        undo_import(imports[index])
    assert get_stars_by_title(member) == {"Heat": 1}


def test_an_unmatched_row_is_imported_when_its_film_is_added(member):
    history_import = import_upload(member, make_ratings_csv("Harbour,2018,4,"))
    add_catalog_film("Harbour", 2018)
    assert get_stars_by_title(member) == {"Harbour": 4}
    undo_import(history_import)
    assert get_stars_by_title(member) == {}


def test_previews_and_undone_imports_write_nothing_when_a_film_is_added(member):
    undo_import(import_upload(member, make_ratings_csv("Harbour,2018,4,")))
    preview_upload(member, make_ratings_csv("Harbour,2018,3,"))
    add_catalog_film("Harbour", 2018)
    assert get_stars_by_title(member) == {}


@pytest.mark.parametrize("remove_import", [undo_import, delete_import])
def test_a_delegated_row_is_promoted_when_the_first_import_is_removed(member, remove_import):
    first, _ = (import_upload(member, make_ratings_csv("Harbour,2018,4,")) for _ in range(2))
    remove_import(first)
    add_catalog_film("Harbour", 2018)
    assert get_stars_by_title(member) == {"Harbour": 4}


def test_undo_removes_the_rating_of_a_merged_film(member, heat, jaws):
    history_import = import_upload(member, make_ratings_csv("Heat,1995,4,"))
    merge_films(jaws.pk, heat.pk)
    undo_import(history_import)
    assert get_stars_by_title(member) == {}


def test_merging_the_candidates_resolves_an_ambiguous_row(member, same_title_films):
    import_upload(member, make_ratings_csv("Emma,1996,4,"))
    merge_films(same_title_films[0].pk, same_title_films[1].pk)
    run_queued_jobs()
    assert Rating.objects.get().film == same_title_films[0]


def test_another_members_pending_film_is_never_matched(member, other):
    make_film("Harbour", 2018, status="pending", added_by=other)
    assert get_outcomes(import_upload(member, make_ratings_csv("Harbour,2018,4,"))) == ["unmatched"]


def test_the_stored_rows_per_member_are_limited(member, monkeypatch):
    monkeypatch.setattr(services, "MAX_ROWS_PER_MEMBER", 1)
    import_upload(member, make_ratings_csv("Harbour,2018,4,"))
    with pytest.raises(InputError, match="Forget an old one"):
        preview_upload(member, make_ratings_csv("Tide,2018,4,"))


def test_a_rejected_film_stays_rejected_after_a_merge(member, heat):
    rejected = make_film("Harbour", 1996)
    history_import = import_upload(member, make_ratings_csv("Harbour,1995,4,"))
    reject_match(history_import, history_import.rows.get().pk)
    merge_films(heat.pk, rejected.pk)
    run_queued_jobs()
    assert (get_stars_by_title(member), get_outcomes(history_import)) == ({}, ["unmatched"])
