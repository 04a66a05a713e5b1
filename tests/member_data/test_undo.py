"""Undo gives the ratings and lists that the member would have if the import had never been made."""

from itertools import count, product

import pytest
from django.db import transaction
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule, run_state_machine_as_test

from recsite.catalog.merge import merge_films
from recsite.member_data.models import VALUE_KINDS, Revision
from recsite.member_data.services import delete_import, reject_match, undo_import
from recsite.ratings.models import Rating
from recsite.ratings.queries import get_rating
from recsite.ratings.services import TimestampedRating, add_flags, remove_flags, save_rating
from tests.member_data.uploads import (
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

TITLES = ["Heat", "Fargo", "Jaws"]
OLD_TIMESTAMP, NEW_TIMESTAMP = 1_400_000_000, 1_500_000_000


@pytest.mark.parametrize("keeps_first_film", [True, False])
@pytest.mark.parametrize("dates", [("", ""), ("2015-03-01", "2016-03-01"), ("2016-03-01", "2015-03-01")])
@pytest.mark.parametrize(("undone_index", "expected_stars"), [(0, 2), (1, 5)])
def test_undo_after_a_merge_leaves_the_other_imports_rating(
    member, heat, jaws, keeps_first_film, dates, undone_index, expected_stars
):
    imports = [
        import_upload(member, make_ratings_csv(row)) for row in (f"Heat,1995,5,{dates[0]}", f"Jaws,1975,2,{dates[1]}")
    ]
    merge_films(*((heat.pk, jaws.pk) if keeps_first_film else (jaws.pk, heat.pk)))
    undo_import(imports[undone_index])
    assert Rating.objects.get().stars == expected_stars


def test_undo_restores_the_members_own_rating_that_a_merge_dropped(member, heat, jaws):
    save_rating(member, heat.pk, TimestampedRating(5, 1000))
    history_import = import_upload(member, make_ratings_csv("Jaws,1975,2,2016-03-01"))
    merge_films(heat.pk, jaws.pk)
    undo_import(history_import)
    assert get_rating(member, heat.pk) == (5, 1000)


def test_undo_preserves_the_values_of_a_later_import_and_updates_its_outcomes(member, heat, jaws):
    make_film("Fargo", 1996)
    rows = "Heat,1995,4,2015-03-01", "Fargo,1996,,"
    first, second = (
        import_upload(member, make_ratings_csv(*rows)),
        import_upload(member, make_ratings_csv(*rows, "Jaws,1975,3,")),
    )
    undo_import(first)
    assert (get_stars_by_title(member), get_list_titles(member, "seen")) == ({"Heat": 4, "Jaws": 3}, {"Fargo"})
    assert get_outcomes(second) == ["added"] * 3
    undo_import(second)
    assert (get_stars_by_title(member), get_list_titles(member, "seen"), Revision.objects.count()) == ({}, set(), 0)


@pytest.mark.parametrize(("first_index", "second_index"), list(product(range(3), range(2))))
def test_a_row_matched_late_remains_while_any_import_contains_it(member, first_index, second_index):
    imports = [import_upload(member, make_ratings_csv("Harbour,2018,4,")) for _ in range(3)]
    undo_import(imports.pop(first_index))
    make_film("Harbour", 2018)
    notify_catalog_changed()
    undo_import(imports.pop(second_index))
    assert get_stars_by_title(member) == {"Harbour": 4}
    undo_import(imports.pop())
    assert get_stars_by_title(member) == {}


def test_deleting_an_import_deletes_the_rating_that_it_replaced(member, heat):
    save_rating(member, heat.pk, TimestampedRating(1, 1000))
    delete_import(import_upload(member, make_ratings_csv("Heat,1995,4,2015-03-01")))
    assert (get_stars_by_title(member), Revision.objects.count()) == ({"Heat": 4}, 0)


def test_the_delegated_row_of_a_confirmed_import_is_promoted_before_that_of_an_older_preview(member):
    content = make_ratings_csv("Harbour,2018,4,")
    first, unconfirmed, last = (
        import_upload(member, content),
        preview_upload(member, content),
        import_upload(member, content),
    )
    undo_import(first)
    assert (get_outcomes(unconfirmed), get_outcomes(last)) == (["unchanged"], ["unmatched"])


def test_rejecting_a_match_reverts_it_in_every_import_and_list(member):
    make_film("Harbour", 2019)
    first = import_upload(member, make_ratings_csv("Harbour,2018,4,"))
    import_upload(member, make_ratings_csv("Harbour,2018,4,", "Harbour,2018,,"))
    reject_match(first, first.rows.get().pk)
    assert (get_stars_by_title(member), get_list_titles(member, "seen")) == ({}, set())


def test_rejecting_a_match_applies_the_row_that_it_had_superseded(member):
    make_film("Harbour", 2019)
    history_import = import_upload(member, make_ratings_csv("Harbour,2018,4,2016-03-01", "Harbour,2020,2,2015-03-01"))
    reject_match(history_import, history_import.rows.get(year=2018).pk)
    assert (get_stars_by_title(member), get_outcomes(history_import)) == ({"Harbour": 2}, ["unmatched", "added"])


def get_recency(value):
    return value.timestamp or 0


def select_value(kind, old_value, new_value):
    """A rating replaces one that is not newer. A list item that exists keeps its date."""
    if old_value is None or (kind == "rating" and get_recency(new_value) >= get_recency(old_value)):
        return new_value
    return old_value


def replay_events(events):
    """The reference model: return `{(kind, film_id): value}` after `events`, which omit the undone imports."""
    values = {}
    for event_type, payload in events:
        if event_type == "edit":
            values |= payload
        elif event_type == "import":
            values |= {key: select_value(key[0], values.get(key), value) for key, value in payload.items()}
        else:
            kept_id, merged_id = payload
            for kind in VALUE_KINDS:
                kept_value, merged_value = values.get((kind, kept_id)), values.pop((kind, merged_id), None)
                if kind == "rating" and kept_value:
                    values[kind, kept_id] = select_value(kind, merged_value, kept_value)
                else:
                    values[kind, kept_id] = kept_value or merged_value
    return {key: value for key, value in values.items() if value}


# Few distinct values, so that rows overlap and dates tie.
kinds = st.sampled_from(["rating", *VALUE_KINDS])
titles = st.sampled_from(TITLES)
star_values = st.sampled_from([2, 4.5])
import_rows = st.lists(
    st.tuples(kinds, titles, star_values, st.sampled_from([None, OLD_TIMESTAMP, NEW_TIMESTAMP])), min_size=1, max_size=6
)


class ImportStateMachine(RuleBasedStateMachine):
    def __init__(self, member):
        super().__init__()
        self.member, self.savepoint_id = member, transaction.savepoint_create()
        self.film_ids = {title: make_film(title).pk for title in TITLES}
        self.events, self.events_by_import, self.clock = {}, {}, count(NEW_TIMESTAMP + 1)

    def teardown(self):
        transaction.savepoint_rollback(self.savepoint_id)

    def record_event(self, event_type, payload):
        self.events[event_id := next(self.clock)] = event_type, payload
        return event_id

    @rule(rows=import_rows)
    def import_file(self, rows):
        lines = (f",{title},1995,{kind},{value},{timestamp or ''}" for kind, title, value, timestamp in rows)
        history_import = import_upload(self.member, encode_lines("movielens_id,title,year,list,stars,date", *lines))
        values = {
            (kind, self.film_ids[title]): TimestampedRating(value if kind == "rating" else 0, timestamp)
            for kind, title, value, timestamp in sorted(rows, key=lambda row: row[3] or 0)
        }
        self.events_by_import[history_import] = self.record_event("import", values)

    @rule(kind=kinds, title=titles, value=st.none() | star_values)
    def edit_value(self, kind, title, value):
        """Set or remove a rating, or toggle a list item."""
        film_id, timestamp = self.film_ids[title], next(self.clock)
        if kind == "rating":
            save_rating(self.member, film_id, new_value := value and TimestampedRating(value, timestamp))
        elif (kind, film_id) in replay_events(self.events.values()):
            remove_flags(self.member, kind, [film_id])
            new_value = None
        else:
            add_flags(self.member, kind, {film_id: timestamp})
            new_value = TimestampedRating(0, timestamp)
        self.record_event("edit", {(kind, film_id): new_value})

    @precondition(lambda self: self.events_by_import and len(set(self.film_ids.values())) > 1)
    @rule(data=st.data())
    def merge_pair(self, data):
        kept_id, merged_id = data.draw(st.permutations(sorted(set(self.film_ids.values()))))[:2]
        merge_films(kept_id, merged_id)
        self.film_ids = {title: kept_id if pk == merged_id else pk for title, pk in self.film_ids.items()}
        self.record_event("merge", (kept_id, merged_id))

    @precondition(lambda self: len(self.events_by_import) > 1)
    @rule(index=st.integers(0, 9))
    def delete_import(self, index):
        history_import = list(self.events_by_import)[index % len(self.events_by_import)]
        delete_import(history_import)
        del self.events_by_import[history_import]

    @precondition(lambda self: self.events_by_import)
    @rule(index=st.integers(0, 9))
    def undo_import(self, index):
        history_import = list(self.events_by_import)[index % len(self.events_by_import)]
        undo_import(history_import)
        del self.events[self.events_by_import.pop(history_import)]

    @invariant()
    def check_database_matches_model(self):
        ratings = Rating.objects.filter(rater__member=self.member)
        actual = {("rating", rating.film_id): (rating.stars, rating.timestamp) for rating in ratings}
        actual |= {(flag.kind, flag.film_id): (0, flag.timestamp) for flag in self.member.film_flags.all()}
        assert actual == replay_events(self.events.values())


def test_import_edit_merge_delete_and_undo_match_the_reference_model_in_any_order(member):
    # The suite's Hypothesis profile is derandomized, so every run checks the same sequences.
    run_state_machine_as_test(
        lambda: ImportStateMachine(member), settings=settings(max_examples=30, stateful_step_count=20)
    )
