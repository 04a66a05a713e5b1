"""Every foreign key to `Film` is handled by a merge, and every foreign key to `User` by export and deletion.

The keys are discovered from the models, so a new one fails here until `create_related_rows` creates a row for it and
its app handles that row.
"""

import io
import zipfile

import pytest
from django.apps import apps
from django.contrib.admin.models import ADDITION, LogEntry
from django.contrib.auth.models import Group, Permission
from django.urls import reverse

from classifier.models import Suggestion
from recsite.accounts.models import User
from recsite.catalog.merge import merge_films
from recsite.catalog.models import DuplicateCandidate, Film
from recsite.clubs.models import Club
from recsite.member_data.models import FeedSubscription
from recsite.member_data.parser import read_upload
from recsite.member_data.services import confirm_import, create_preview
from recsite.ratings.services import add_flag, rate_film
from recsite.tabular.options import ImportOptions
from tests.support.club_factories import make_club
from tests.support.factories import make_dataset, make_film
from tests.support.jobs import run_queued_jobs

# The foreign keys whose rows stay with the merged film, and why.
NOT_MERGED = {
    "classifier.Suggestion.film": "It is derived from one description, and is ignored once its film is not listed.",
}
# For each exported foreign key, a file of the archive and a text that it must contain.
EXPORTED = {
    "ratings.Rater.member": ("ratings.csv", "Rated film"),
    "ratings.FilmFlag.member": ("watchlist.csv", "Flagged film"),
    "diary.Viewing.member": ("diary.csv", "A review"),
    "clubs.Membership.member": ("clubs.csv", "A club"),
    "lists.FilmList.member": ("lists.csv", "A list"),
    "histories.FeedSubscription.member": ("account.csv", "feedname"),
    "catalog.Film.added_by": ("ratings.csv", "Own film"),
    "histories.HistoryImport.member": ("unmatched.csv", "Unmatched film"),
}
# The foreign keys whose rows are not exported, and why.
NOT_EXPORTED = {
    "accounts.Token.member": "It is a credential, of which only the hash is stored.",
    "accounts.User_groups.user": "It is this site's access control.",
    "accounts.User_user_permissions.user": "It is this site's access control.",
    "admin.LogEntry.user": "It is the audit log of staff's changes to the site.",
    "histories.Revision.member": "It is the undo log. The current values are exported as ratings and flags.",
}


def get_label(foreign_key):
    return f"{foreign_key.model._meta.label}.{foreign_key.name}"


def parametrize_by_foreign_key(target_model):
    """Includes one-to-one fields, hidden relations and the tables of many-to-many fields."""
    foreign_keys = [
        field
        for model in apps.get_models(include_auto_created=True)
        for field in model._meta.local_fields
        if field.is_relation and field.related_model._meta.concrete_model is target_model
    ]
    return pytest.mark.parametrize("foreign_key", foreign_keys, ids=get_label)


def filter_rows(foreign_key, target_id):
    return foreign_key.model._base_manager.filter(**{foreign_key.attname: target_id})


def require_rows(foreign_key, target_id):
    rows = list(filter_rows(foreign_key, target_id))
    assert rows, f"create_related_rows creates no row for {get_label(foreign_key)}."
    return rows


def create_related_rows(member):
    """Return a film, after creating a row for every foreign key to it and for every foreign key to `member`."""
    older_film = make_film("Older film")
    film = make_film("Rated film", genres=["Crime"], director="Michael Mann")
    film.keywords.create(name="heist")
    film.facets.create(kind="country", name="France")
    film.source_ids.create(kind="cmu", value="7")
    make_film("Merged film", status=Film.Status.MERGED, merged_into=film)
    flagged_film = make_film("Flagged film")
    DuplicateCandidate.objects.create(film=film, other=older_film)
    DuplicateCandidate.objects.create(film=flagged_film, other=film)
    Suggestion.objects.create(film=film, description="", genres=[["Crime", 0.9]], confidence=0.9)
    make_dataset([{film: 3}])

    content = b"Title,Year,Rating\nRated film,1995,4\nUnmatched film,2001,3\n"
    confirm_import(create_preview(member, read_upload(content, "upload.csv", ImportOptions())))
    rate_film(member, make_film("Own film", status=Film.Status.PENDING, added_by=member).pk, 5)
    add_flag(member, "watchlist", flagged_film.pk)
    add_flag(member, "seen", film.pk)
    member.viewings.create(film=film, review="A review")
    member.film_lists.create(name="A list").items.create(film=film, position=1)
    make_club(member, name="A club")
    FeedSubscription.objects.create(member=member, username="feedname")
    create_night_rows(member, film)
    member.tokens.create(name="script", digest="0" * 64)
    member.groups.add(Group.objects.create(name="editors"))
    member.user_permissions.add(Permission.objects.get(codename="view_film"))
    LogEntry.objects.create(user=member, action_flag=ADDITION, object_repr=str(film))
    return film


def create_night_rows(member, film):
    club = Club.objects.create(name="A club")
    club.memberships.create(member=member)
    club.nights.create(film=film, screened_on="2024-03-09").candidates.create(film=film, position=1)


@pytest.fixture
def film(member):
    return create_related_rows(member)


@parametrize_by_foreign_key(Film)
def test_a_merge_moves_the_rows_to_the_kept_film(foreign_key, film):
    require_rows(foreign_key, film.pk)
    kept = make_film("Kept film")
    row_count_before = count_referencing_rows(foreign_key, kept.pk)
    assert merge_films(kept.pk, film.pk)
    if get_label(foreign_key) in NOT_MERGED:
        assert filter_rows(foreign_key, film.pk).exists(), f"Remove {get_label(foreign_key)} from NOT_MERGED."
    else:
        assert not filter_rows(foreign_key, film.pk).exists(), f"No films_merged receiver moves {foreign_key}."
        assert count_referencing_rows(foreign_key, kept.pk) > row_count_before


def count_referencing_rows(foreign_key, film_id):
    """A `DuplicateCandidate` stores the higher id first, so a merge can move a film to the other column."""
    if foreign_key.model is DuplicateCandidate:
        return sum(DuplicateCandidate.objects.filter(**{name: film_id}).count() for name in ("film", "other"))
    return filter_rows(foreign_key, film_id).count()


def test_the_suggestion_of_a_merged_film_is_ignored(film):
    film.genres.clear()
    assert Suggestion.objects.pending().exists()
    merge_films(make_film("Kept film").pk, film.pk)
    assert not Suggestion.objects.pending().exists()


@parametrize_by_foreign_key(User)
def test_the_export_contains_the_rows_unless_exempt(foreign_key, film, member, member_client):
    label = get_label(foreign_key)
    assert (label in EXPORTED) != (label in NOT_EXPORTED), f"List {label} in either EXPORTED or NOT_EXPORTED."
    require_rows(foreign_key, member.pk)
    if label in EXPORTED:
        file_name, expected_text = EXPORTED[label]
        archive = zipfile.ZipFile(io.BytesIO(member_client.get(reverse("export-native")).content))
        assert expected_text in archive.read(file_name).decode()


@parametrize_by_foreign_key(User)
def test_deleting_a_member_deletes_the_rows(foreign_key, film, member):
    primary_keys = [row.pk for row in require_rows(foreign_key, member.pk)]
    member.delete()
    run_queued_jobs()
    # By primary key, so that a row which SET_NULL has only detached counts as remaining.
    assert not foreign_key.model._base_manager.filter(pk__in=primary_keys).exists()
