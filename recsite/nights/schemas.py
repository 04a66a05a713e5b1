"""The API's requests and responses for shortlists and nights. Members are named by username."""

from datetime import date, datetime
from typing import Annotated, Any, Literal

from ninja import Field, Schema
from pydantic import AwareDatetime, ConfigDict

from recommender.api import MoodOut, MoodText
from recsite.browse.schemas import (
    EXAMPLE_FILM,
    NOT_BOOLEAN,
    FilmFilterIn,
    FilmOut,
    FilmReference,
    PaginationIn,
    build_example_config,
    serialize_film,
)
from recsite.nights.models import MAX_LOCATION_LENGTH, MAX_NIGHT_NAME_LENGTH
from recsite.nights.queries import NightDetails
from recsite.nights.services import MAX_CANDIDATE_COUNT
from recsite.nights.shortlists import GroupReason, Pick
from recsite.nights.votes import BallotChoices

MAX_USERNAME_COUNT = 1000

Usernames = Annotated[
    list[str],
    Field(
        max_length=MAX_USERNAME_COUNT, description="Usernames. If left out: the night's attendees, or the whole club."
    ),
]
FilmReferences = Annotated[list[FilmReference], Field(max_length=MAX_CANDIDATE_COUNT)]


class StrictSchema(Schema):
    model_config = ConfigDict(extra="forbid")


class ShortlistIn(PaginationIn, FilmFilterIn):
    attendees: Usernames = []
    mood: MoodText = ""
    list_id: int | None = Field(None, alias="list", ge=1, description="Only the films of this list.")
    obscurity: int = Field(0, ge=-2, le=2, description="From -2, the best-known films, to 2, the least known.")
    watchlist: bool = Field(False, description="Only films on an attendee's watchlist.")
    sequels: bool = Field(False, description="Only the next part of a series that every attendee has started.")
    rewatches: bool = Field(False, description="Also films that attendees have seen, or that the club has screened.")


class NightsIn(PaginationIn):
    screened: bool = Field(False, description="The screenings, newest first, instead of the planned nights.")


class NightIn(StrictSchema):
    model_config = build_example_config(films=[EXAMPLE_FILM, "movielens:296"], starts_at="2040-01-06T20:00:00Z")

    films: FilmReferences = Field(description="Several are put to a vote. A tie goes to the earlier one.")
    attendees: Usernames = []
    starts_at: AwareDatetime
    closes_at: AwareDatetime | None = Field(None, description="When the vote closes; `starts_at` if left out.")
    time_zone: str = Field("", description="The IANA zone in which pages show the times; the club's last if left out.")
    name: str = Field("", max_length=MAX_NIGHT_NAME_LENGTH)
    location: str = Field("", max_length=MAX_LOCATION_LENGTH)


class BallotIn(StrictSchema):
    model_config = build_example_config(approved=[EXAMPLE_FILM])

    approved: FilmReferences
    veto: FilmReference | None = None


class ScreeningIn(StrictSchema):
    model_config = build_example_config(film=EXAMPLE_FILM, screened_on="2024-03-08")

    film: FilmReference
    screened_on: date
    attendees: Usernames = []


class ReplyIn(StrictSchema):
    model_config = build_example_config(reply="confirmed", stars=4)

    reply: Literal["confirmed", "declined"]
    stars: Annotated[float, Field(ge=0.5, le=5, multiple_of=0.5, allow_inf_nan=False), NOT_BOOLEAN] | None = None


class GroupReasonOut(FilmOut):
    members: list[str] = Field(description="Who rated this film highly.")
    link: str | None = Field(description="What the two films share: series, director, actor, tag or audience.")
    shared: list[str]


class PickOut(FilmOut):
    watchlist_count: int
    predicted: dict[str, float] = Field(description="Stars by username, for you and for named members only.")
    because: list[GroupReasonOut]


class ShortlistOut(Schema):
    films: list[PickOut]
    notice: str
    mood: MoodOut | None


class CandidateOut(FilmOut):
    approval_count: int | None = Field(description="Null until the vote has closed.")
    veto_count: int | None


class AttendeeOut(Schema):
    username: str
    has_voted: bool
    reply: Literal["pending", "confirmed", "declined"] | None = Field(description="Null before the screening.")
    stars: float | None = Field(description="For you and for named members only.")


class BallotOut(Schema):
    approved: list[int]
    veto: int | None


class NightOut(Schema):
    id: int
    club: int
    name: str
    location: str
    time_zone: str
    starts_at: datetime | None
    closes_at: datetime | None = Field(description="Null if there is no vote.")
    is_vote_open: bool
    is_canceled: bool
    candidates: list[CandidateOut]
    chosen_film: FilmOut | None = Field(description="The vote's winner, or the only candidate.")
    screened_film: FilmOut | None
    screened_on: date | None
    attendees: list[AttendeeOut]


class NightDetailOut(NightOut):
    ballot: BallotOut | None = Field(description="Your own, as film ids.")


class NightsOut(Schema):
    nights: list[NightOut]


def serialize_pick(pick: Pick) -> dict[str, Any]:
    return serialize_film(pick.film) | {
        "watchlist_count": pick.watchlist_count,
        "predicted": {row.member.username: row.stars for row in pick.member_stars},
        "because": list(map(_serialize_group_reason, pick.reasons)),
    }


def _serialize_group_reason(group_reason: GroupReason) -> dict[str, Any]:
    film, _, link = group_reason.reason
    usernames = [member.username for member in group_reason.members]
    return serialize_film(film) | {"members": usernames, "link": link.kind or None, "shared": link.names}


def serialize_night(details: NightDetails) -> dict[str, Any]:
    night = details.night
    names = "id", "name", "location", "time_zone", "starts_at", "closes_at", "is_vote_open", "is_canceled"
    return {name: getattr(night, name) for name in names} | {
        "club": night.club_id,
        "candidates": [
            serialize_film(film) | {"approval_count": approval_count, "veto_count": veto_count}
            for film, approval_count, veto_count in details.candidates
        ],
        "chosen_film": details.chosen_film and serialize_film(details.chosen_film),
        "screened_film": details.screened_film and serialize_film(details.screened_film),
        "screened_on": night.screened_on,
        "attendees": [
            {
                "username": attendee.member.username,
                "has_voted": attendee.has_voted,
                "reply": attendee.reply if night.is_screened else None,
                "stars": attendee.stars,
            }
            for attendee in details.attendees
        ],
    }


def serialize_ballot(choices: BallotChoices) -> dict[str, Any]:
    return {"approved": sorted(choices.approved_film_ids), "veto": choices.vetoed_film_id}
