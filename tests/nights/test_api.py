import pytest

from recsite.nights.models import Night
from tests.nights.support import SCREENED_ON, make_api_client

STARTS_AT = "2040-07-06T20:00:00+02:00"


@pytest.fixture
def send_json(member):
    default_client = make_api_client(member)

    def send_json(method, path, client=default_client, **body):
        return getattr(client, method)(f"/api/v1/me/{path}", body, "application/json")

    return send_json


def test_a_night_goes_from_a_plan_to_the_diary(club, film_ids, member, other, send_json):
    plan = {"films": film_ids, "attendees": ["member", "other"], "starts_at": STARTS_AT}
    created, repeated = (send_json("post", f"clubs/{club.pk}/nights", **plan) for _ in range(2))
    assert (created.status_code, repeated.status_code, created.json()) == (201, 200, repeated.json())
    path = f"nights/{created.json()['id']}"
    night = send_json("put", f"{path}/ballot", approved=film_ids[1:], veto=film_ids[0]).json()
    assert night["ballot"] == {"approved": film_ids[1:], "veto": film_ids[0]}
    assert {candidate["approval_count"] for candidate in night["candidates"]} == {None}
    send_json("put", f"{path}/ballot", make_api_client(other), approved=film_ids[2:])
    assert send_json("post", f"{path}/close").json()["chosen_film"]["id"] == film_ids[2]
    send_json("put", f"{path}/screening", film=film_ids[2], screened_on=SCREENED_ON)
    attendees = send_json("put", f"{path}/reply", reply="confirmed", stars=4).json()["attendees"]
    assert attendees == [
        {"username": "member", "has_voted": True, "reply": "confirmed", "stars": 4},
        {"username": "other", "has_voted": True, "reply": "pending", "stars": None},
    ]
    assert member.viewings.get().film_id == film_ids[2]


def test_a_night_is_edited_canceled_restored_and_deleted(night, film_ids, send_json):
    path = f"nights/{night.pk}"
    assert len(send_json("delete", f"{path}/attendance").json()["attendees"]) == 2
    edited = send_json("put", path, films=film_ids[:1], starts_at=STARTS_AT, location="Loft").json()
    assert (edited["location"], edited["closes_at"], len(edited["attendees"])) == ("Loft", None, 2)
    assert len(send_json("put", f"{path}/attendance").json()["attendees"]) == 3
    assert [send_json(method, f"{path}/cancellation").json()["is_canceled"] for method in ("put", "delete")] == [
        True,
        False,
    ]
    assert (send_json("delete", path).status_code, Night.objects.count()) == (204, 0)


def test_screenings_are_listed_apart_from_plans(night, film_ids, member, send_json):
    body = {"film": film_ids[0], "screened_on": SCREENED_ON}
    responses = [send_json("post", f"clubs/{night.club_id}/screenings", **body) for _ in range(2)]
    assert [response.status_code for response in responses] == [201, 200]
    client, url = make_api_client(member), f"/api/v1/me/clubs/{night.club_id}/nights"
    listed_ids = [[row["id"] for row in client.get(url, {"screened": flag}).json()["nights"]] for flag in (False, True)]
    assert listed_ids == [[night.pk], [responses[0].json()["id"]]]


@pytest.mark.parametrize(
    ("field_name", "value"),
    [
        ("films", []),
        ("films", ["imdb:tt0000000"]),
        ("attendees", ["member"]),
        ("attendees", ["member", "nobody"]),
        ("starts_at", "2040-07-06T20:00:00"),
        ("starts_at", "0001-01-01T00:00:00+12:00"),
        ("closes_at", "2020-01-01T00:00:00Z"),
        ("time_zone", "Mars/Olympus"),
        ("location", "x" * 201),
    ],
)
def test_an_invalid_plan_names_its_field(club, film_ids, send_json, field_name, value):
    response = send_json(
        "post", f"clubs/{club.pk}/nights", **{"films": film_ids, "starts_at": STARTS_AT, field_name: value}
    )
    assert (response.status_code, field_name in response.text, Night.objects.count()) == (422, True, 0)


def test_a_forbidden_change_is_explained(night, third, send_json):
    response = send_json("post", f"nights/{night.pk}/close", make_api_client(third))
    assert (response.status_code, "organiser" in response.json()["detail"]) == (403, True)


def test_a_session_without_a_token_is_refused(night, member_client):
    assert member_client.get(f"/api/v1/me/nights/{night.pk}").status_code == 401
