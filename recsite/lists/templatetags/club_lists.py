"""The lists on a club's page. A tag, because `recsite.clubs` is the lower layer."""

from typing import Any

from django import template

from recsite.clubs.models import Club
from recsite.lists.queries import get_club_lists

register = template.Library()


@register.inclusion_tag("lists/club_section.html")
def render_club_lists(club: Club) -> dict[str, Any]:
    return {"club": club, "lists": list(get_club_lists(club.pk))}
