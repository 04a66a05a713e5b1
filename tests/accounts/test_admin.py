import pytest
from django.contrib.auth.models import Group, Permission

from recsite.accounts.models import Invitation, User
from recsite.catalog.models import Film
from recsite.member_data.services import create_pending_film
from recsite.ratings.models import Rating
from recsite.ratings.services import rate_film
from tests.accounts.submissions import post_concurrently
from tests.support.factories import PASSWORD, make_film, make_signed_in_client

pytestmark = pytest.mark.django_db


def get_deletion_url(user):
    return f"/admin/accounts/user/{user.pk}/delete/"


def test_staff_delete_a_member_without_seeing_their_ratings(staff_client, member):
    for film in (make_film("Heat"), create_pending_film(member, "Home Movie", 2020)):
        rate_film(member, film.pk, 4.5)
    assert "4.5 stars" not in staff_client.get(get_deletion_url(member)).text
    staff_client.post(get_deletion_url(member), {"post": "yes"})
    assert not User.objects.filter(pk=member.pk).exists()
    assert (Rating.objects.count(), [film.title for film in Film.objects.all()]) == (0, ["Heat"])


def test_a_superuser_cannot_be_deleted_in_the_admin(staff_client, staff):
    assert "superuser status" in staff_client.post(get_deletion_url(staff), {"post": "yes"}).text
    assert User.objects.filter(pk=staff.pk).exists()


@pytest.fixture
def moderator():
    """Staff with every permission, but not a superuser."""
    user = User.objects.create_user("moderator", password=PASSWORD, is_staff=True)
    user.user_permissions.set(Permission.objects.all())
    return user


def build_change_request(user, **changes):
    """Return the URL and data of the admin's form for `user`, with `changes`."""
    data = {name: getattr(user, name) for name in ("username", "is_active", "is_staff", "is_superuser")}
    data |= {"date_joined_0": "2020-01-01", "date_joined_1": "12:00", **changes}
    return f"/admin/accounts/user/{user.pk}/change/", data


@pytest.mark.parametrize("target", ["staff", "moderator", "other"])
def test_staff_cannot_change_or_delete_a_staff_account(moderator, staff, other, target):
    User.objects.filter(pk=other.pk).update(is_staff=True)
    client, user = make_signed_in_client(moderator), User.objects.get(username=target)
    stored_rows = list(User.objects.order_by("pk").values())
    submissions = [
        build_change_request(user, email="moderator@films.example", is_superuser=True),
        (f"/admin/accounts/user/{user.pk}/password/", dict.fromkeys(("password1", "password2"), "another phrase")),
        (get_deletion_url(user), {"post": "yes"}),
    ]
    assert [client.post(url, data).status_code for url, data in submissions] == [403] * 3
    client.post("/admin/accounts/user/", {"action": "delete_selected", "_selected_action": user.pk, "post": "yes"})
    assert list(User.objects.order_by("pk").values()) == stored_rows


@pytest.mark.parametrize(("editor", "is_granted"), [("moderator", False), ("staff", True)])
def test_only_a_superuser_grants_privileges_and_nobody_sets_privacy(moderator, staff, member, editor, is_granted):
    privileges = {"groups": Group.objects.create(name="editors").pk, "user_permissions": Permission.objects.first().pk}
    change = build_change_request(
        member, first_name="Ann", privacy="anonymous", is_staff=True, is_superuser=True, **privileges
    )
    make_signed_in_client(User.objects.get(username=editor)).post(*change)
    member.refresh_from_db()
    assert (member.first_name, member.privacy) == ("Ann", "private")
    granted = [member.is_staff, member.is_superuser, member.groups.exists(), member.user_permissions.exists()]
    assert granted == [is_granted] * 4


def test_an_account_that_staff_add_has_no_privileges(moderator):
    data = {"username": "added", "password1": PASSWORD, "password2": PASSWORD, "is_staff": True, "is_superuser": True}
    make_signed_in_client(moderator).post("/admin/accounts/user/add/", data)
    assert User.objects.values_list("is_staff", "is_superuser").get(username="added") == (False, False)


@pytest.mark.parametrize(("editor", "expected_status"), [("moderator", 403), ("staff", 302)])
def test_only_a_superuser_edits_groups(moderator, staff, editor, expected_status):
    client, group = make_signed_in_client(User.objects.get(username=editor)), Group.objects.create(name="editors")
    for path in ("add", f"{group.pk}/change", f"{group.pk}/delete"):
        assert client.post(f"/admin/auth/group/{path}/", {"name": path}).status_code == expected_status


@pytest.mark.parametrize("flag", ["is_superuser", "is_staff", "is_active"])
def test_an_admin_loses_access_only_if_another_is_active(staff_client, staff, flag):
    second_admin = User.objects.create_superuser("second_admin", password=PASSWORD, is_active=False)
    assert "only admin" in staff_client.post(*build_change_request(staff, **{flag: False})).text
    assert "only admin" in staff_client.post("/accounts/delete/", {"password": PASSWORD}).text
    assert getattr(User.objects.get(pk=staff.pk), flag)
    staff_client.post(*build_change_request(second_admin, is_active=True))
    staff_client.post(*build_change_request(staff, **{flag: False}))
    assert not getattr(User.objects.get(pk=staff.pk), flag)


def test_the_last_admins_password_cannot_be_disabled(transactional_db, staff_client, staff):
    data = {"usable_password": "false", "unset-password": ""}
    assert "only admin" in staff_client.post(f"/admin/accounts/user/{staff.pk}/password/", data).text
    assert User.objects.get().check_password(PASSWORD)


def test_two_admins_cannot_demote_themselves_concurrently(transactional_db, staff):
    admins = [staff, User.objects.create_superuser("second_admin", password=PASSWORD)]
    post_concurrently(
        *((make_signed_in_client(user), *build_change_request(user, is_superuser=False)) for user in admins)
    )
    assert User.objects.filter(is_superuser=True).count() == 1


@pytest.mark.parametrize(("site_url", "expected"), [("", "http://testserver"), ("http://films.example",) * 2])
def test_an_invitation_is_listed_as_a_full_url(staff_client, settings, site_url, expected):
    settings.SITE_URL, invitation = site_url, Invitation.objects.create()
    page = staff_client.get("/admin/accounts/invitation/").text
    assert f">{expected}/accounts/signup/?invitation={invitation.code}<" in page
