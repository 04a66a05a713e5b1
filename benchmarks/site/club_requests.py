"""The pages and endpoints of named members, clubs and film nights."""

import json
from functools import partial
from typing import Any
from urllib.parse import urlencode

from benchmarks.site.inputs import Inputs
from benchmarks.site.requests import Requests
from benchmarks.site.users import Member, SeededClub


def build_member_requests(member: Member, club: SeededClub, inputs: Inputs) -> Requests:
    get, call_api, path = member.browser.get, member.call_api, f"members/@{club.named_username}"
    return {
        "/members/": partial(get, "/members/"),
        **{
            f"a member's page /{tab}": partial(get, f"/{path}/{tab}") for tab in ("", "favourites/", "diary/", "lists/")
        },
        "a film's named ratings": lambda: get(f"/films/{inputs.draw_film_id()}/ratings/"),
        "API members": partial(call_api, "GET", "members"),
        **{f"API a member {part}": partial(call_api, "GET", path + part) for part in ("", "/favorites", "/viewings")},
        "API a film's named ratings": lambda: call_api("GET", f"films/{inputs.draw_film_id()}/ratings"),
    }


def build_club_requests(member: Member, club: SeededClub, inputs: Inputs) -> Requests:
    get, call_api, url = member.browser.get, member.call_api, f"/clubs/{club.id}/"
    twelve, four = ([("attendees", pk) for pk in club.clubmate_ids[:count]] for count in (12, 4))
    shortlist = {len(pairs): f"{url}shortlist/?{urlencode(pairs)}" for pairs in (twelve, four)}
    members = [[{"film": str(pk), "stars": stars} for pk, stars in member.stars.items()]] * 4
    return {
        **{path: partial(get, path) for path in ("/clubs/", "/clubs/new/")},
        **{f"club /{page}": partial(get, url + page) for page in ("", "screenings/", "screenings/new/", "leave/")},
        **{f"shortlist for {count}": partial(get, path) for count, path in shortlist.items()},
        "shortlist for 12, with a mood": partial(get, f"{shortlist[12]}&mood=funny+under+two+hours"),
        "API me/clubs": partial(call_api, "GET", "me/clubs"),
        **{
            f"API club {part}": partial(call_api, "GET", f"me/clubs/{club.id}{part}")
            for part in ("", "/lists", "/nights", "/shortlist")
        },
        "API group-recommendations, 4": partial(call_api, "POST", "group-recommendations", members=members),
    }


def build_organizer_requests(member: Member, guest: Member, inputs: Inputs) -> Requests:
    """These run in order: a club is founded, joined by `guest`, managed and deleted."""
    get, post, call_api = member.browser.get, member.browser.post, member.call_api
    club: dict[str, Any] = {}

    def get_invitation_code() -> str:
        return str(club["invitation_url"]).partition("invitation=")[2]

    def get_membership_path() -> str:
        [membership_id] = (row["id"] for row in club["members"] if row["username"] == guest.name)
        return f"clubs/{club['id']}/members/{membership_id}"

    def create_screening() -> None:
        body = {"film": inputs.draw_film_id(), "screened_on": "2024-03-08"}
        club["night_id"] = json.loads(call_api("POST", f"me/clubs/{club['id']}/screenings", **body))["id"]

    return {
        "API found a club": lambda: club.update(json.loads(call_api("POST", "me/clubs", name="Temporary"))),
        **{f"club /{page}": lambda page=page: get(f"/clubs/{club['id']}/{page}") for page in ("edit/", "lists/new/")},
        "club, the join page": lambda: guest.browser.get("/clubs/join/", invitation=get_invitation_code()),
        "API join": lambda: club.update(
            json.loads(guest.call_api("POST", "me/memberships", invitation=get_invitation_code()))
        ),
        "club, promote": lambda: post(f"/{get_membership_path()}/", role="organizer"),
        "API demote": lambda: call_api("PUT", f"me/{get_membership_path()}", is_organizer=False),
        "API an unplanned screening": create_screening,
        "night, delete": lambda: post(f"/nights/{club['night_id']}/delete/"),
        "club, replace the link": lambda: post(f"/clubs/{club['id']}/invitation/"),
        "API replace a club's link": lambda: call_api("POST", f"me/clubs/{club['id']}/invitation"),
        "club, delete": lambda: post(f"/clubs/{club['id']}/delete/"),
        "club, make a pair": partial(post, "/clubs/pair/"),
        "API make a pair": lambda: club.update(json.loads(call_api("POST", "me/pairs"))),
        "API leave": lambda: call_api("DELETE", f"me/memberships/{club['id']}"),
    }


def build_night_requests(member: Member, club: SeededClub, inputs: Inputs) -> Requests:
    """These run in order: a night is planned, voted on, screened and deleted."""
    get, post, call_api = member.browser.get, member.browser.post, member.call_api
    film_ids, night = [film[0] for film in inputs.films[:5]], {}

    def create_night() -> None:
        body = {"films": film_ids, "starts_at": "2090-01-06T20:00:00Z", "time_zone": "UTC"}
        night.update(json.loads(call_api("POST", f"me/clubs/{club.id}/nights", **body)))

    def call_night_api(method: str, part: str = "", **body: object) -> None:
        call_api(method, f"me/nights/{night['id']}{part}", **body)

    return {
        "night, the form": partial(get, f"/clubs/{club.id}/nights/new/", films=film_ids[0]),
        "API plan a night": create_night,
        **{
            f"night /{page}": lambda page=page: get(f"/nights/{night['id']}/{page}")
            for page in ("", "edit/", "calendar.ics", "screening/")
        },
        **{
            f"API {method} a night's {part}": partial(call_night_api, method, f"/{part}")
            for part, methods in {"attendance": ("DELETE", "PUT"), "cancellation": ("PUT", "DELETE")}.items()
            for method in methods
        },
        **{
            f"night, {step} {form}": lambda step=step, form=form: post(f"/nights/{night['id']}/{step}/", **form)
            for step, form in (("attendance", {}), ("cancel", {}), ("cancel", {"restore": 1}))
        },
        "night, vote": lambda: post(f"/nights/{night['id']}/ballot/", approved=film_ids[0]),
        "API vote": partial(call_night_api, "PUT", "/ballot", approved=film_ids[:2], veto=film_ids[2]),
        "API one night": partial(call_night_api, "GET"),
        "night, close the vote": lambda: post(f"/nights/{night['id']}/close/"),
        "API close the vote": partial(call_night_api, "POST", "/close"),
        "API record a screening": partial(
            call_night_api, "PUT", "/screening", film=film_ids[0], screened_on="2024-03-08"
        ),
        "night, decline": lambda: post(f"/nights/{night['id']}/reply/", reply="declined"),
        "API decline": partial(call_night_api, "PUT", "/reply", reply="declined"),
        "API delete a night": partial(call_night_api, "DELETE"),
    }
