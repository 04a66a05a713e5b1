import re
from urllib.parse import urljoin

import pytest

from recsite.ratings.queries import get_history
from recsite.ratings.services import add_flag, rate_film, set_privacy
from tests.support.factories import count_queries, get_card_ids, get_row_ids, make_film
from tests.support.synthetic_site import HORROR, MUSICALS, rate_films

URL = "/members/@other/"


def test_favorites_are_ordered_by_stars_then_rewatches_then_renown(member_client, other):
    good, obscure, famous, rewatched, disliked = (make_film(renown=renown).pk for renown in (9, 1, 5, 0, 9))
    rate_films(other, {good: 4, obscure: 5, famous: 5, rewatched: 5, disliked: 3.5})
    other.viewings.create(film_id=rewatched)
    other.viewings.create(film_id=obscure, is_private=True)
    add_flag(other, "liked", obscure)
    response = member_client.get(URL)
    assert get_row_ids(response)["Favourites"] == [rewatched, famous, obscure, good]
    assert "other gave it 4." in response.text


def test_the_second_row_has_only_favorites_that_the_viewer_has_not_seen(catalog, member, member_client, other):
    rate_films(other, dict.fromkeys(HORROR[:10], 5))
    rate_film(member, HORROR[6], 2)
    add_flag(member, "seen", HORROR[7])
    assert get_row_ids(member_client.get(URL))["More that you have not seen"] == HORROR[8:10]
    assert get_card_ids(member_client.get(f"{URL}favourites/?unseen=on")) == HORROR[:6] + HORROR[8:10]


def test_favorites_and_the_diary_are_paged(catalog, member_client, other):
    rate_films(other, dict.fromkeys(HORROR, 5))
    for day, film_id in enumerate(HORROR, 1):
        other.viewings.create(film_id=film_id, watched_on=f"2024-03-{day:02}")
    assert get_card_ids(member_client.get(f"{URL}favourites/?page=2")) == HORROR[24:]
    pages = [member_client.get(f"{URL}{suffix}").text for suffix in ("", "diary/", "diary/?page=2")]
    assert [page.count('id="viewing-') for page in pages] == [8, 24, 6]


@pytest.mark.parametrize("url", [URL, f"{URL}diary/"])
def test_the_diary_omits_private_entries_tags_and_edit_links_and_conceals_spoilers(member_client, other, film, url):
    other.viewings.create(film=film, review="He dies.", is_spoiler=True, tags=["therapy"])
    other.viewings.create(title="Secret", review="Secret", is_private=True)
    other.viewings.create(title="Unmatched <b>")
    page = member_client.get(url).text
    assert "<summary>Review, with spoilers</summary><p>He dies.</p></details>" in page
    assert "Unmatched &lt;b&gt;" in page
    assert [text for text in ("Secret", "therapy", "edit-link") if text in page] == []


@pytest.mark.parametrize(("url", "expected_count"), [(URL, 4), (f"{URL}lists/", 5)])
def test_only_shared_lists_are_shown(member_client, other, url, expected_count):
    other.film_lists.create(name="Secret")
    for number in range(5):
        other.film_lists.create(name=f"Season {number}", is_shared=True)
    page = member_client.get(url).text
    assert (page.count("Season "), "Secret" in page) == (expected_count, False)


def test_a_film_that_awaits_approval_is_not_shown(member_client, other):
    film = make_film("Home Movie", status="pending", added_by=other)
    rate_film(other, film.pk, 5)
    other.viewings.create(film=film, review="Ours.")
    assert "Nothing here yet" in member_client.get(URL).text


def test_the_taste_match_says_where_two_members_agree_and_differ(catalog, member, member_client, other):
    shared_stars = dict.fromkeys(HORROR, 5) | dict.fromkeys(MUSICALS[1:], 2)
    rate_films(member, shared_stars | {MUSICALS[0]: 1})
    rate_films(other, shared_stars | {MUSICALS[0]: 4})
    page = member_client.get(URL).text
    assert "Very similar tastes" in page
    assert "You have rated 60 of their 60 films, and are within half a star on 59." in page
    assert re.findall(r">(Film\d+)<", page.split("You differ on")[1].split("</table>")[0]) == ["Film31"]


def test_a_few_films_in_common_give_no_figure(catalog, member, member_client, other):
    for user in (member, other):
        rate_films(user, {HORROR[0]: 5, HORROR[1]: 3, HORROR[2]: 1})
    page = member_client.get(URL).text
    assert "Too early to tell" in page
    assert "correlation" not in page


def test_a_named_member_sees_their_own_page_as_others_do(other, other_client, film):
    other.viewings.create(film=film, review="Shared")
    other.viewings.create(film=film, review="Secret", is_private=True)
    response = other_client.get("/you/page/", follow=True)
    assert response.redirect_chain == [(URL, 302)]
    assert ("Shared" in response.text, "Secret" in response.text) == (True, False)


def test_a_private_member_can_preview_their_page(member, member_client, film):
    rate_film(member, film.pk, 5)
    response = member_client.get("/you/page/")
    assert get_card_ids(response) == [film.pk]
    assert "This is a preview" in response.text
    assert "/members/@" not in response.text


@pytest.mark.parametrize("username", ["..", ".", "a@b+c", "Zoë", "漢", "diary", "<i>&?#%"])
def test_any_username_has_a_working_address(member_client, make_member, get_api, username):
    url = urljoin("/", make_member(username).get_absolute_url())
    assert member_client.get(url).context["member"].username == username
    assert get_api(url.strip("/")).json()["username"] == username
    page = member_client.get("/members/").text
    assert f'href="{url}"' in page
    assert "<i>" not in page


def test_the_list_has_clubmates_first_and_can_be_searched(member_client, club, make_member):
    for username in ("Zed", "ann"):
        make_member(username)
    make_member("anon", "anonymous")

    def list_usernames(url):
        return re.findall(r'href="/members/@(\w+)/"><b>', member_client.get(url).text)

    assert list_usernames("/members/") == ["other", "ann", "Zed"]
    assert list_usernames("/members/?q=AN") == ["ann"]


def test_more_members_and_entries_need_no_more_queries(site, horror_fan, member_client, club, other, make_member):
    set_privacy(horror_fan, "named")
    urls = ["/", "/members/", URL, f"{URL}diary/", f"{URL}favourites/", "/films/1/", "/films/1/ratings/", "/people/"]
    counts = []
    for numbers in (range(1), range(1, 5)):
        for number in numbers:
            clubmate = make_member(f"clubmate{number}")
            club.memberships.create(member=clubmate)
            for user in (clubmate, other):
                rate_films(user, get_history(horror_fan).stars | dict.fromkeys(HORROR[6 : 14 + number], 5))
                user.viewings.create(film_id=1, review="Good.")
        counts.append([count_queries(member_client, url) for url in urls])
    assert counts[0] == counts[1]
