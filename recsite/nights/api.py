"""API endpoints for shortlists, nights, votes and screenings."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from django.conf import settings
from django.core.exceptions import NON_FIELD_ERRORS, PermissionDenied, ValidationError
from ninja import Query, Router, Status
from ninja.errors import HttpError

from recommender.api import serialize_mood
from recommender.query import RecommendationQuery
from recsite.accounts.api import TokenAuth
from recsite.accounts.auth import MemberRequest
from recsite.browse.schemas import parse_film_filter
from recsite.catalog.queries import resolve_references
from recsite.clubs.access import get_membership_or_404
from recsite.clubs.models import Club, Membership
from recsite.lists.queries import get_list_selection_or_404
from recsite.nights import queries, schemas, screenings, services, votes
from recsite.nights.access import get_active_memberships, get_night_or_404
from recsite.nights.models import Night
from recsite.nights.schemas import NightDetailOut
from recsite.nights.shortlists import get_shortlist

router = Router(auth=TokenAuth(), tags=["film nights"])

CLUB_PATH, NIGHT_PATH = "/me/clubs/{int:club_id}", "/me/nights/{int:night_id}"
CREATION_RESPONSES = {200: NightDetailOut, 201: NightDetailOut}


@contextmanager
def _convert_errors() -> Iterator[None]:
    try:
        yield
    except ValidationError as error:
        name, errors = next(iter(error.update_error_dict({}).items()))
        message = errors[0].messages[0]
        raise HttpError(422, message if name == NON_FIELD_ERRORS else f"{name}: {message}") from None
    except PermissionDenied as error:
        raise HttpError(403, str(error)) from None


@router.get(f"{CLUB_PATH}/shortlist", response=schemas.ShortlistOut)
def read_a_shortlist(request: MemberRequest, club_id: int, query: Query[schemas.ShortlistIn]) -> dict[str, Any]:
    """The best films for these members to watch together. Nothing is stored."""
    viewer = get_membership_or_404(request.user.pk, club_id)
    recommendation_query = RecommendationQuery(
        film_filter=parse_film_filter(query),
        obscurity=query.obscurity,
        watchlist_only=query.watchlist,
        mood=query.mood,
        started_series_only=query.sequels,
        film_list=get_list_selection_or_404(request.user.pk, query.list_id) if query.list_id else None,
    )
    attendee_ids = _resolve_usernames(viewer.club, query.attendees)
    with _convert_errors():
        shortlist = get_shortlist(
            viewer, attendee_ids, recommendation_query, query.rows, allow_rewatches=query.rewatches
        )
    return {
        "films": list(map(schemas.serialize_pick, shortlist.picks)),
        "notice": shortlist.notice,
        "mood": shortlist.mood and serialize_mood(shortlist.mood),
    }


@router.get(f"{CLUB_PATH}/nights", response=schemas.NightsOut)
def list_nights(request: MemberRequest, club_id: int, query: Query[schemas.NightsIn]) -> dict[str, Any]:
    club = get_membership_or_404(request.user.pk, club_id).club
    nights = queries.get_screenings(club) if query.screened else queries.get_planned_nights(club)
    details = queries.load_night_details(list(nights[query.rows]), request.user.pk)
    return {"nights": list(map(schemas.serialize_night, details))}


@router.post(f"{CLUB_PATH}/nights", response=CREATION_RESPONSES)
def plan_a_night(request: MemberRequest, club_id: int, body: schemas.NightIn) -> Status[dict[str, Any]]:
    """Answers 200 with the planned night that has the same name, start and films, so a retry is safe."""
    membership = get_membership_or_404(request.user.pk, club_id)
    with _convert_errors():
        night, is_created = services.create_night(membership, _build_plan(membership.club, body))
    return Status(201 if is_created else 200, _serialize_night(night, membership))


@router.post(f"{CLUB_PATH}/screenings", response=CREATION_RESPONSES)
def record_an_unplanned_screening(
    request: MemberRequest, club_id: int, body: schemas.ScreeningIn
) -> Status[dict[str, Any]]:
    """Answers 200 with the screening of the same film on the same day, so a retry is safe."""
    membership = get_membership_or_404(request.user.pk, club_id)
    with _convert_errors():
        night, is_created = screenings.create_screening(membership, _build_screening(membership.club, body))
    return Status(201 if is_created else 200, _serialize_night(night, membership))


@router.get(NIGHT_PATH, response=NightDetailOut)
def read_a_night(request: MemberRequest, night_id: int) -> dict[str, Any]:
    return _serialize_night(*get_night_or_404(request.user.pk, night_id))


@router.put(NIGHT_PATH, response=NightDetailOut)
def edit_a_night(request: MemberRequest, night_id: int, body: schemas.NightIn) -> dict[str, Any]:
    """Replaces the plan. Without `closes_at` a closed vote stays closed; a time in the future reopens it."""

    def update_plan(night: Night, membership: Membership) -> None:
        services.update_night(night, membership, _build_plan(night.club, body, night))

    return _change_night(request, night_id, update_plan)


@router.delete(NIGHT_PATH, response={204: None})
def delete_a_night(request: MemberRequest, night_id: int) -> Status[None]:
    with _convert_errors():
        services.delete_night(*get_night_or_404(request.user.pk, night_id))
    return Status(204, None)


@router.put(f"{NIGHT_PATH}/cancellation", response=NightDetailOut)
def cancel_a_night(request: MemberRequest, night_id: int) -> dict[str, Any]:
    return _change_night(request, night_id, services.set_canceled, True)


@router.delete(f"{NIGHT_PATH}/cancellation", response=NightDetailOut)
def restore_a_night(request: MemberRequest, night_id: int) -> dict[str, Any]:
    return _change_night(request, night_id, services.set_canceled, False)


@router.put(f"{NIGHT_PATH}/attendance", response=NightDetailOut)
def attend_a_night(request: MemberRequest, night_id: int) -> dict[str, Any]:
    return _change_night(request, night_id, services.set_attending, True)


@router.delete(f"{NIGHT_PATH}/attendance", response=NightDetailOut)
def withdraw_from_a_night(request: MemberRequest, night_id: int) -> dict[str, Any]:
    """Also deletes your ballot."""
    return _change_night(request, night_id, services.set_attending, False)


@router.put(f"{NIGHT_PATH}/ballot", response=NightDetailOut)
def cast_a_ballot(request: MemberRequest, night_id: int, body: schemas.BallotIn) -> dict[str, Any]:
    """Replaces your ballot."""
    approved_ids = _resolve_films(body.approved, "approved")
    vetoed_id = None if body.veto is None else _resolve_films([body.veto], "veto")[0]
    return _change_night(request, night_id, votes.cast_ballot, approved_ids, vetoed_id)


@router.post(f"{NIGHT_PATH}/close", response=NightDetailOut)
def close_a_vote(request: MemberRequest, night_id: int) -> dict[str, Any]:
    return _change_night(request, night_id, votes.close_vote)


@router.put(f"{NIGHT_PATH}/screening", response=NightDetailOut)
def record_a_screening(request: MemberRequest, night_id: int, body: schemas.ScreeningIn) -> dict[str, Any]:
    """Closes the vote, and asks each attendee to reply."""

    def save_screening(night: Night, membership: Membership) -> None:
        screenings.record_screening(night, membership, _build_screening(night.club, body, night))

    return _change_night(request, night_id, save_screening)


@router.put(f"{NIGHT_PATH}/reply", response=NightDetailOut)
def reply_to_a_screening(request: MemberRequest, night_id: int, body: schemas.ReplyIn) -> dict[str, Any]:
    """Confirming adds one entry to your diary, however often it is sent."""
    if body.reply == "confirmed":
        return _change_night(request, night_id, screenings.confirm_screening, body.stars)
    return _change_night(request, night_id, screenings.decline_screening)


def _change_night(
    request: MemberRequest, night_id: int, service: Callable[..., None], *arguments: object
) -> dict[str, Any]:
    night, membership = get_night_or_404(request.user.pk, night_id)
    with _convert_errors():
        service(night, membership, *arguments)
    return _serialize_night(night, membership)


def _serialize_night(night: Night, membership: Membership) -> dict[str, Any]:
    [details] = queries.load_night_details([night], membership.member_id)
    choices = votes.get_ballot_choices(night, membership)
    return schemas.serialize_night(details) | {"ballot": choices and schemas.serialize_ballot(choices)}


def _build_plan(club: Club, body: schemas.NightIn, night: Night | None = None) -> services.NightPlan:
    stored_time_zone = night.time_zone if night else services.get_latest_time_zone(club)
    return services.NightPlan(
        _resolve_films(body.films, "films"),
        _resolve_usernames(club, body.attendees, night),
        body.starts_at,
        body.time_zone or stored_time_zone or settings.TIME_ZONE,
        body.closes_at,
        body.name,
        body.location,
    )


def _build_screening(club: Club, body: schemas.ScreeningIn, night: Night | None = None) -> screenings.Screening:
    [film_id] = _resolve_films([body.film], "film")
    return screenings.Screening(film_id, body.screened_on, _resolve_usernames(club, body.attendees, night))


def _resolve_films(references: Sequence[str], field_name: str) -> list[int]:
    film_ids = resolve_references(references)
    if unknown_references := [reference for reference in references if reference not in film_ids]:
        raise HttpError(422, f"{field_name}: no film is named {unknown_references[0]!r}.")
    return [film_ids[reference] for reference in references]


def _resolve_usernames(club: Club, usernames: Sequence[str], night: Night | None = None) -> list[int]:
    """Return member ids. No `usernames` means the attendees of `night`, or without one the whole club."""
    if night and not usernames:
        attendances = night.attendances.filter(membership__member__is_active=True)
        return list(attendances.values_list("membership__member", flat=True))
    member_ids = {membership.member.username: membership.member_id for membership in get_active_memberships(club)}
    if not member_ids.keys() >= set(usernames):
        raise HttpError(422, "attendees: One of these people is not in the club.")
    return [member_ids[username] for username in usernames or member_ids]
