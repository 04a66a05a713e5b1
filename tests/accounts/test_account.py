import re

from django.contrib.sessions.models import Session
from django.utils import timezone

from recsite.accounts.auth import issue_token
from recsite.accounts.models import Token, User
from recsite.catalog.models import Film
from recsite.ratings.models import FilmFlag, Rating
from recsite.ratings.services import add_flag, rate_film
from tests.support.factories import PASSWORD, make_film

NEW_PASSWORD_FIELDS = {"new_password1": "another pass phrase", "new_password2": "another pass phrase"}


def has_new_password(member):
    return User.objects.get(pk=member.pk).check_password("another pass phrase")


def test_sharing_can_be_turned_on_and_off(member_client):
    member_client.post("/accounts/", {"privacy": "anonymous"})
    assert User.objects.get().shares_ratings
    member_client.post("/accounts/", {"privacy": "private"})
    assert not User.objects.get().shares_ratings


def test_changing_the_password_needs_the_old_one(member_client, member):
    member_client.post("/accounts/password/", {"old_password": "a guess", **NEW_PASSWORD_FIELDS})
    assert not has_new_password(member)
    member_client.post("/accounts/password/", {"old_password": PASSWORD, **NEW_PASSWORD_FIELDS})
    assert has_new_password(member)


def test_without_mail_an_admin_resets_the_password(client, staff_client, member):
    assert "Ask an admin" in client.get("/accounts/reset/").text
    form = {"password1": "another pass phrase", "password2": "another pass phrase", "usable_password": "true"}
    staff_client.post(f"/admin/accounts/user/{member.pk}/password/", form)
    assert has_new_password(member)


def test_deleting_an_account_deletes_its_data_and_nobody_elses(member_client, member, other):
    film, own_film = make_film(), make_film("Home movie", status="pending", added_by=member)
    for user, rated in ((member, film), (member, own_film), (other, film)):
        rate_film(user, rated.pk, 4)
    add_flag(member, "watchlist", film.pk)
    issue_token(member, "phone")
    assert "not your password" in member_client.post("/accounts/delete/", {"password": "a guess"}).text
    member_client.post("/accounts/delete/", {"password": PASSWORD})
    assert list(User.objects.all()) == [other]
    assert [rating.rater.member for rating in Rating.objects.all()] == [other]
    assert (FilmFlag.objects.count(), Token.objects.count()) == (0, 0)
    assert list(Film.objects.values_list("title", flat=True)) == ["Heat"]


def test_the_only_admin_cannot_delete_their_account(staff_client):
    assert "only admin" in staff_client.post("/accounts/delete/", {"password": PASSWORD}).text


def test_a_token_is_shown_once_stored_hashed_and_revocable(client, member_client, other_client):
    token = re.search(r"recsite_[\w-]+", member_client.post("/accounts/tokens/", {"name": "phone"}).text)[0]
    assert token not in member_client.get("/accounts/tokens/").text + str(Token.objects.values().get())

    def get_api_status():
        return client.get("/api/v1/me/ratings", headers={"Authorization": f"Bearer {token}"}).status_code

    revoke_url = f"/accounts/tokens/{Token.objects.get().pk}/revoke/"
    assert (other_client.post(revoke_url).status_code, get_api_status()) == (404, 200)
    assert (member_client.post(revoke_url).status_code, get_api_status()) == (302, 401)


def test_an_expired_session_is_signed_out(member_client):
    Session.objects.update(expire_date=timezone.now())
    assert member_client.get("/accounts/").status_code == 302


def test_a_deactivated_member_is_signed_out(member_client):
    User.objects.update(is_active=False)
    assert member_client.get("/accounts/").status_code == 302


def test_a_new_password_signs_out_other_devices(member_client, member):
    member.set_password("another pass phrase")
    member.save()
    assert member_client.get("/accounts/").status_code == 302
