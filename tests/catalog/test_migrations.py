import pytest
from django.contrib.auth.models import Group, Permission
from django.core.management import call_command

from recsite.accounts.models import User
from recsite.catalog.models import Credit, Film
from recsite.catalog.provenance import get_source_priority
from tests.support.factories import make_film


@pytest.mark.parametrize(
    ("app_label", "previous_migration", "old_model", "new_model"),
    [("catalog", "0001", "resemblance", "duplicatecandidate"), ("ratings", "0003", "mark", "filmflag")],
)
@pytest.mark.slow
def test_permissions_survive_a_model_rename(transactional_db, app_label, previous_migration, old_model, new_model):
    staff, group = User.objects.create(username="staff", is_staff=True), Group.objects.create(name="editors")
    staff.groups.add(group)
    call_command("migrate", app_label, previous_migration, verbosity=0)
    try:
        permissions = Permission.objects.filter(content_type__app_label=app_label, content_type__model=old_model)
        staff.user_permissions.add(permissions.get(codename=f"change_{old_model}"))
        group.permissions.add(permissions.get(codename=f"view_{old_model}"))
    finally:
        call_command("migrate", verbosity=0)
    assert User.objects.get().get_all_permissions() == {
        f"{app_label}.change_{new_model}",
        f"{app_label}.view_{new_model}",
    }


@pytest.mark.slow
def test_stored_priorities_keep_their_meaning_and_names_get_keys(transactional_db):
    film = make_film(director="Agnès Varda")
    call_command("migrate", "catalog", "0004", verbosity=0)
    try:
        stored = {
            "title": "0MovieLens demo",
            "year": "4ml-1m",
            "director": "0The sample",
            "actor": "3films",
            "tags": "5",
        }
        Film.objects.update(provenance=stored)
        Credit.objects.update(key="")
    finally:
        call_command("migrate", verbosity=0)
    film.refresh_from_db()
    assert {name: get_source_priority(value).name for name, value in film.provenance.items()} == {
        "title": "DEMO",
        "year": "CATALOG",
        "directors": "SAMPLE",
        "cast": "TABLE",
        "keywords": "STAFF",
    }
    assert Credit.objects.get().key == "agnes varda"


@pytest.mark.slow
def test_stored_titles_get_their_stem_and_subtitle_keys(transactional_db):
    film = make_film("Night Ferry II: The Crossing")
    film.titles.update(loose_key="nightferryii")
    call_command("migrate", "catalog", "0006", verbosity=0)
    call_command("migrate", verbosity=0)
    assert film.titles.values_list("loose_key", "subtitle_key").get() == ("nightferry", "crossing")
