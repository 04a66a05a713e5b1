"""The parts of other apps' pages that show nights, and the filters of the nights' own templates."""

from datetime import datetime
from typing import Any

from django import template
from django.template.loader import render_to_string
from django.utils import dateformat, timezone

from recsite.browse.cards import Card, build_cards
from recsite.catalog.queries import FilmSummary
from recsite.clubs.models import Club
from recsite.diary.forms import STAR_CHOICES
from recsite.nights.models import Night
from recsite.nights.queries import get_awaiting_nights, get_planned_nights, get_screenings, load_night_details
from recsite.ratings.queries import History

MAX_PROMPT_COUNT, RECENT_SCREENING_COUNT, MAX_CANCELED_COUNT = 3, 5, 5

register = template.Library()


@register.simple_tag(takes_context=True)
def night_prompts(context: template.RequestContext) -> str:
    """Render the home page's requests for a ballot or a reply."""
    member_id = context["user"].pk
    if not (nights := get_awaiting_nights(member_id, MAX_PROMPT_COUNT)):
        return ""
    return render_to_string("nights/prompts.html", {"nights": load_night_details(nights, member_id)}, context.request)


@register.simple_tag(takes_context=True)
def load_club_nights(context: template.RequestContext, club: Club) -> dict[str, Any]:
    """The caller must have checked that the viewer belongs to `club`."""
    member_id, planned_nights = context["user"].pk, get_planned_nights(club)
    screenings = list(get_screenings(club)[: RECENT_SCREENING_COUNT + 1])
    groups = {
        "planned": [
            *planned_nights.filter(is_canceled=False),
            *planned_nights.filter(is_canceled=True).reverse()[:MAX_CANCELED_COUNT],
        ],
        "screenings": screenings[:RECENT_SCREENING_COUNT],
        "awaiting": get_awaiting_nights(member_id, MAX_PROMPT_COUNT, club.pk),
    }
    details = {row.night.pk: row for row in load_night_details([*set().union(*groups.values())], member_id)}
    return {name: [details[night.pk] for night in nights] for name, nights in groups.items()} | {
        "has_more_screenings": len(screenings) > RECENT_SCREENING_COUNT
    }


@register.simple_tag
def night_time(night: Night, moment: datetime) -> str:
    """For example: Friday 8 January, 20:00 CET. The year is added unless it is the current one."""
    local_time = night.to_local_time(moment)
    day = dateformat.format(local_time, "l j F" if local_time.year == timezone.now().year else "l j F Y")
    zone = f"{local_time:%Z}"
    return f"{day}, {local_time:%H:%M}\N{NO-BREAK SPACE}{zone if zone.isalpha() else f'UTC{zone}'}"


@register.simple_tag
def get_star_choices() -> list[str]:
    return STAR_CHOICES


@register.filter
def as_card(film: FilmSummary) -> Card:
    """For a cover and facts, without a member's controls."""
    return build_cards([film], History())[0]
