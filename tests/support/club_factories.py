from datetime import UTC, date, datetime

from recsite.clubs import services
from recsite.lists.services import add_film, create_list, update_item
from recsite.nights.screenings import Screening, create_screening
from recsite.nights.services import NightPlan, create_night
from recsite.nights.votes import cast_ballot


def make_club(organizer, *members, name="Friday Films"):
    club, _ = services.create_club(organizer, name)
    for member in members:
        services.join_club(member, club.invitation_code)
    return club


def make_pair(founder, partner=None):
    pair, _ = services.create_pair(founder)
    if partner:
        services.join_club(partner, pair.invitation_code)
    return pair


def get_roles(club):
    return dict(club.memberships.values_list("member__username", "is_organizer"))


def add_club_activity(club, author, film_ids, text):
    """Have `author` add a list with a note, plan a vote that everybody attends and votes in, and record a screening.

    Return the route parameters of the list and the vote, then those of the screening.
    """
    item = add_film(create_list(club, text, text)[0], film_ids[0])
    update_item(item, author, note=text)
    memberships = {membership.member_id: membership for membership in club.memberships.all()}
    plan = NightPlan(film_ids, list(memberships), datetime(2099, 1, 9, 20, tzinfo=UTC), "UTC", name=text, location=text)
    night, _ = create_night(memberships[author.pk], plan)
    for membership in memberships.values():
        cast_ballot(night, membership, film_ids[:1], film_ids[1])
    screening, _ = create_screening(memberships[author.pk], Screening(film_ids[0], date(2024, 3, 8), list(memberships)))
    parameters = {"club_id": club.pk, "list_id": item.film_list_id, "item_id": item.pk}
    return parameters | {"night_id": night.pk}, parameters | {"night_id": screening.pk}
