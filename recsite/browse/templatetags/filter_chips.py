"""A chip for each active filter of a list, which links to the same list without it."""

from collections.abc import Iterable
from typing import NamedTuple

from django import template
from django.http import QueryDict
from django.utils.html import format_html, format_html_join

from recsite.catalog.filters import FILTERS, FilmFilter

register = template.Library()


class FilterChip(NamedTuple):
    label: str
    parameter: str
    remaining_values: tuple[str, ...] = ()  # the parameter's values once this chip is removed


@register.simple_tag(takes_context=True)
def filter_chips(context: template.RequestContext, film_filter: FilmFilter, others: Iterable[FilterChip] = ()) -> str:
    """Render the chips of `film_filter`, then `others`, which stand for the page's own parameters."""
    request = context.request
    chips = [*_build_chips(film_filter), *others]
    if not chips:
        return ""
    items = format_html_join(
        "",
        '<li><a class="chip removable" href="{}?{}"><span class="visually-hidden">Remove: </span>{}</a></li>',
        ((request.path, _remove_chip(request.GET, chip), chip.label) for chip in chips),
    )
    return format_html('<ul class="chips active-filters" aria-label="Active filters">{}</ul>', items)


def _build_chips(film_filter: FilmFilter) -> list[FilterChip]:
    pairs = film_filter.get_query_pairs()
    return [
        FilterChip(
            (FILTERS[parameter].heading_format or "{}").format(value),
            parameter,
            tuple(other for name, other in pairs if name == parameter and other != value),
        )
        for parameter, value in pairs
    ]


def _remove_chip(parameters: QueryDict, chip: FilterChip) -> str:
    """Return the query string of the first page, without `chip` and without blank values."""
    remaining = QueryDict(mutable=True)
    for name, values in parameters.lists():
        if name != "page":
            remaining.setlist(name, list(chip.remaining_values if name == chip.parameter else filter(None, values)))
    return remaining.urlencode()
