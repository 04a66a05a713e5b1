"""Every URL of the site, from its URL patterns, so that a new one cannot be forgotten."""

import re

from django.urls import get_resolver

ID_PARAMETERS = ("token_id", "import_id", "viewing_id", "list_id", "item_id", "club_id", "membership_id", "night_id")


def list_routes(patterns, prefix="/"):
    for entry in patterns:
        route = prefix + str(entry.pattern)
        if hasattr(entry, "url_patterns"):
            yield from list_routes(entry.url_patterns, route)
        elif "(?P<" not in route:  # the admin's index of an app, and its catch-all
            yield route


def list_site_urls(film_id=1, rater_id=1, admin_ids=None, **parameters):
    """`parameters` fills the routes' other parameters. A route with a new one raises `KeyError` until it is listed.

    `admin_ids` gives the row to open for a model of the admin, by the model's name.
    """
    values = dict.fromkeys(("code", "key", "uidb64", "token", "content_type_id"), 0)
    values |= {"film_id": film_id, "film": film_id, "rater_id": rater_id, "username": "member"}
    values |= dict.fromkeys(ID_PARAMETERS, 1) | parameters
    for route in dict.fromkeys(list_routes(get_resolver().url_patterns)):
        object_id = next((pk for model, pk in (admin_ids or {}).items() if f"/{model}/" in route), 0)
        route_values = values | dict.fromkeys(("object_id", "pk", "id"), object_id)
        yield re.sub(r"<(?:\w+:)?(\w+)>", r"{\1}", route).format_map(route_values)
