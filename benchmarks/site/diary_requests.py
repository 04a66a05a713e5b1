"""The pages and endpoints of the diary and of custom lists. Each sequence runs in order, and undoes its writes."""

import json
import re
from functools import partial

from benchmarks.site.inputs import Inputs
from benchmarks.site.requests import PreparedRequest, Requests
from benchmarks.site.users import Member
from recsite.lists.models import ListItem

PLAIN_PAGES = ("/you/diary/", "/you/diary/privacy/", "/you/year/", "/you/liked/", "/you/lists/", "/lists/new/")


def build_diary_requests(member: Member, inputs: Inputs) -> Requests:
    get, post, call_api = member.browser.get, member.browser.post, member.call_api
    viewing, film_id = dict[str, int](), inputs.draw_film_id()

    undo_form: dict[str, str] = {}

    def read_undo_token() -> None:
        undo_form["undo"] = re.findall(r'name="undo" value="([^"]+)"', get("/about/").decode())[-1]

    def create_viewing() -> None:
        viewing.update(
            json.loads(call_api("POST", "me/viewings", film=inputs.draw_film_id(), review=inputs.draw_plot()))
        )

    return {url: partial(get, url) for url in PLAIN_PAGES} | {
        "diary, searched": lambda: get("/you/diary/", q=inputs.draw_plot(1)),
        "diary, the form": lambda: get(f"/films/{inputs.draw_film_id()}/log/"),
        "diary, log": lambda: post(f"/films/{film_id}/log/", review=inputs.draw_plot()),
        "diary, undo": PreparedRequest(read_undo_token, lambda: post(f"/films/{film_id}/log/undo/", **undo_form)),
        "diary, a film's viewings": lambda: get(f"/films/{inputs.draw_film_id()}/viewings/"),
        "API me/viewings": partial(call_api, "GET", "me/viewings"),
        "API log": create_viewing,
        "API edit a viewing": lambda: call_api("PATCH", f"me/viewings/{viewing['id']}", is_rewatch=True),
        "diary, edit": lambda: get(f"/you/diary/{viewing['id']}/"),
        "diary, delete": lambda: post(f"/you/diary/{viewing['id']}/delete/"),
        **{
            f"API {method} me/{name}": partial(call_api, method, f"me/{name}{part}")
            for name in ("watchlist", "likes", "seen", "hidden")
            for method, part in (("GET", ""), ("PUT", f"/{film_id}"), ("DELETE", f"/{film_id}"))
        },
    }


def build_list_requests(member: Member, inputs: Inputs) -> Requests:
    get, post, call_api = member.browser.get, member.browser.post, member.call_api
    list_url, film_id = f"/lists/{member.list_id}/", inputs.draw_film_id()
    item_path = f"me/lists/{member.list_id}/films/{film_id}"
    item_id = ListItem.objects.filter(film_list=member.list_id).latest("position").pk
    return {
        "custom list, create": partial(post, "/lists/new/", name="Temporary"),
        "custom list, delete": lambda: post(f"{member.browser.location.partition('?')[0]}delete/"),
        "custom list, an item": partial(get, f"{list_url}items/{item_id}/"),
        "custom list": partial(get, list_url),
        "custom list, by taste": partial(get, list_url, sort="taste"),
        "custom list, find a film": lambda: get(list_url, q=inputs.draw_title()),
        "custom list, edit": partial(get, f"{list_url}edit/"),
        "custom list, add": partial(post, f"{list_url}add/{film_id}/"),
        "API move a list's item": partial(call_api, "PUT", item_path, position=1),
        "API remove a list's item": partial(call_api, "DELETE", item_path),
        "a film's lists": lambda: get(f"/films/{inputs.draw_film_id()}/lists/"),
        "list, from a custom list": partial(get, "/recommendations/", list=member.list_id),
        "API me/lists": partial(call_api, "GET", "me/lists"),
        "API one list": partial(call_api, "GET", f"me/lists/{member.list_id}"),
    }
