import re

from recsite.ratings.services import set_privacy

CHECKED_BOX = re.compile(r'name="is_private"[^>]* checked')


def test_the_form_marks_an_entry_private_and_the_diary_says_so(member, member_client, film):
    member_client.post(f"/films/{film.pk}/log/", {"watched_on": "2024-03-09", "is_private": "on"})
    edit_url = f"/you/diary/{member.viewings.get(is_private=True).pk}/"
    assert 'class="private-label"' in member_client.get("/you/diary/").text
    assert CHECKED_BOX.search(member_client.get(edit_url).text)
    member_client.post(edit_url, {"watched_on": "2024-03-09"})
    assert 'class="private-label"' not in member_client.get("/you/diary/").text


def test_a_rewatch_of_a_private_entry_starts_private(member_client, film, make_viewing):
    assert not CHECKED_BOX.search(member_client.get(f"/films/{film.pk}/log/").text)
    make_viewing(film, is_private=True)
    assert CHECKED_BOX.search(member_client.get(f"/films/{film.pk}/log/").text)


def test_the_form_tells_a_named_member_that_the_rating_stays_visible(member, member_client, film):
    set_privacy(member, "named")
    assert "Its stars become your rating either way" in member_client.get(f"/films/{film.pk}/log/").text


def test_the_account_page_counts_what_being_named_would_show(member_client, film, make_viewing):
    make_viewing(film)
    make_viewing(film, review="Good.")
    make_viewing(film, review="Secret.", is_private=True)
    page = member_client.get("/accounts/").text
    assert "Named would show your username, all your ratings and <b>2 diary entries, 1 with a review" in page


def test_one_action_sets_the_privacy_of_a_members_own_entries(member, member_client, other, film, make_viewing):
    make_viewing(film)
    make_viewing(film, owner=other)
    for entries, expected_status, is_private in [("private", 303, True), ("x", 400, True), ("shareable", 303, False)]:
        assert member_client.post("/you/diary/privacy/", {"entries": entries}).status_code == expected_status
        assert (member.viewings.get().is_private, other.viewings.get().is_private) == (is_private, False)
