"""Why a pick suits the group, in words: members' reasons, or else the film's public facts."""

from collections import defaultdict
from collections.abc import Sequence

from django.utils.html import escape
from django.utils.safestring import SafeString
from django.utils.text import get_text_list

from recommender.explanations import format_reason
from recsite.catalog.models import Facet
from recsite.catalog.queries import FilmSummary
from recsite.nights.shortlists import GroupReason, Pick

MAX_NAME_COUNT, MAX_TAG_COUNT = 3, 3


def explain_picks(picks: Sequence[Pick], viewer_id: int) -> dict[int, SafeString]:
    """Return HTML by film id."""
    tags = defaultdict[int, list[str]](list)
    unexplained_ids = [pick.film.id for pick in picks if not pick.reasons]
    facets = Facet.objects.filter(film__in=unexplained_ids, kind=Facet.Kind.TAG).order_by("id")
    for film_id, name in facets.values_list("film", "name"):
        tags[film_id].append(name)
    return {
        pick.film.id: SafeString("<br>".join(_format_group_reason(reason, viewer_id) for reason in pick.reasons))
        or escape(_describe_public_facts(pick.film, tags[pick.film.id]))
        for pick in picks
    }


def _format_group_reason(group_reason: GroupReason, viewer_id: int) -> SafeString:
    names = ["You" if member.pk == viewer_id else member.username for member in group_reason.members]
    if len(names) == 1:
        return format_reason(group_reason.reason, "{name} gave {film} {stars:g}&nbsp;stars", name=names[0])
    if len(names) > MAX_NAME_COUNT:
        names[MAX_NAME_COUNT - 1 :] = [f"{len(names) - MAX_NAME_COUNT + 1} others"]
    return format_reason(group_reason.reason, "{names} rated {film} highly", names=get_text_list([*names], "and"))


def _describe_public_facts(film: FilmSummary, tags: list[str]) -> str:
    traits = ", ".join(tags[:MAX_TAG_COUNT]) or ", ".join(film.genres).lower()
    return f"Chosen for your tastes together: {traits}." if traits else "Chosen for your tastes together."
