"""Renamed, shared and club lists in a member's exports and imports."""

import pytest

from recsite.lists import services
from recsite.member_data.exports import build_native_archive
from recsite.member_data.services import undo_import
from tests.member_data.uploads import import_upload, read_zip_texts
from tests.support.club_factories import make_club, make_pair
from tests.support.factories import make_film


@pytest.fixture
def film_list(member):
    film_list, _ = services.create_list(member, "Heists", is_shared=True)
    services.add_film(film_list, make_film("Heat").pk)
    return film_list


def copy_data(source, target):
    return import_upload(target, build_native_archive(source), "recsite.zip")


def get_items(member):
    return list(member.film_lists.order_by("id", "items__position").values_list("name", "items__film__title"))


def test_sharing_survives_export_and_import(film_list, member, other):
    services.create_list(member, "Private")
    copy_data(member, other)
    assert dict(other.film_lists.values_list("name", "is_shared")) == {"Heists": True, "Private": False}


def test_an_import_does_not_share_an_existing_private_list(film_list, member, other):
    services.create_list(other, "Heists")
    copy_data(member, other)
    assert not other.film_lists.get().is_shared


def test_a_repeated_import_and_its_undo_follow_a_renamed_list(film_list, member, other):
    copy_data(member, other)
    other.film_lists.update(name="Capers")
    services.add_film(film_list, make_film("Thief").pk)
    second_import = copy_data(member, other)
    assert get_items(other) == [("Capers", "Heat"), ("Capers", "Thief")]
    undo_import(second_import)
    assert get_items(other) == [("Capers", "Heat")]


def test_a_list_that_has_taken_the_former_name_gets_the_items(film_list, member, other):
    copy_data(member, other)
    other.film_lists.update(name="Capers")
    services.create_list(other, "Heists")
    copy_data(member, other)
    assert get_items(other) == [("Capers", "Heat"), ("Heists", "Heat")]


def test_the_export_has_memberships_and_own_notes_which_an_import_ignores(member, other, staff):
    item = services.add_film(services.create_list(make_club(other, member, name="=Noir"), "Shelf")[0], make_film().pk)
    make_pair(member, other)
    for author in (member, other):
        services.update_item(item, author, note=f"By {author}")
    files = read_zip_texts(build_native_archive(member))
    assert [line.rpartition(",")[0] for line in files["clubs.csv"].splitlines()[1:]] == [
        "'=Noir,,",
        "You and other,true,true",
    ]
    assert files["club_notes.csv"].splitlines()[1:] == ["'=Noir,Shelf,Heat,1995,By member"]
    services.create_list(member, "Own")
    copy_data(member, staff)
    assert get_items(staff) == [("Own", None)]
