"""Template tags that render film cards from cached layouts.

A layout is a card's markup for one `ControlState` and one set of non-empty text fields. Django renders each layout
once, with a `{field_name}` placeholder for each text, and a card only substitutes its escaped values.

The median CPU time for a page's 24 cards is 0.19 ms. With Django's template partials it is 12.8 ms, or 3.0 ms if the
star buttons are rendered in advance, whereas a whole page takes 2 to 7 ms.
"""

import re
from collections.abc import Iterable, Iterator
from functools import cache
from html import escape
from itertools import count, repeat
from typing import Any

from django import template
from django.template.loader import render_to_string
from django.utils.safestring import SafeString

from recsite.browse.cards import Card, ControlState

TEXT_FIELDS = tuple(name for name in Card._fields if name != "controls")
PLACEHOLDER_PATTERN = re.compile(r"\{(\w+)\}")
STAR_VALUES = [half_stars / 2 for half_stars in range(1, 11)]

register = template.Library()


@register.simple_tag(takes_context=True)
def card_list(context: template.Context, cards: Iterable[Card], template_name: str = "browse/card.html") -> str:
    """Render `cards`, numbered through the whole page, so that a form post can return to its card's position."""
    page_state: dict[Any, Any] = context.render_context.dicts[0]
    positions = page_state.setdefault("card_positions", count(1))
    return _render_cards(template_name, cards, positions, str(context["csrf_token"]))


@register.simple_tag(takes_context=True)
def card_controls(context: template.Context, card: Card) -> str:
    """Render only the buttons, which are the element that htmx swaps after an action."""
    return _render_cards("browse/controls.html", [card], repeat(0), str(context["csrf_token"]))


def _render_cards(template_name: str, cards: Iterable[Card], positions: Iterator[int], csrf_token: str) -> str:
    html: list[str] = []
    for card in cards:
        values = {name: _escape_value(value) for name, value in zip(TEXT_FIELDS, card, strict=False) if value}
        if position := next(positions):
            values["position"] = str(position)
        segments = list(_compile_layout(template_name, card.controls, tuple(values)))
        values["token"] = csrf_token
        segments[1::2] = map(values.__getitem__, segments[1::2])
        html += segments
    return SafeString("".join(html))


def _escape_value(value: object) -> str:
    return value if isinstance(value, SafeString) else escape(str(value))


@cache
def _compile_layout(template_name: str, controls: ControlState, field_names: tuple[str, ...]) -> list[str]:
    """Return markup at the even indices and placeholder names at the odd ones."""
    context = {
        "card": {name: f"{{{name}}}" for name in field_names},
        "csrf_token": "{token}",
        "star_values": STAR_VALUES,
        "is_on_watchlist": controls.watchlist,
        "member_stars": controls.stars,
        "flags": [
            ("liked", "Like", controls.liked),
            ("watchlist", "Watchlist", controls.watchlist),
            ("seen", "Seen", controls.seen),
            ("hidden", "Hide", controls.hidden),
        ],
    }
    return PLACEHOLDER_PATTERN.split(render_to_string(template_name, context))
