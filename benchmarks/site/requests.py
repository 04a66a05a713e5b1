"""Every page and endpoint, as a call that makes one request with fresh inputs."""

import itertools
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from django.contrib import admin
from django.urls import reverse

from benchmarks.browser import Browser
from benchmarks.site.inputs import Inputs
from benchmarks.site.users import FIRST_TIMESTAMP, Member
from classifier.algorithms.registry import METHODS as CLASSIFIERS
from recommender.algorithms.registry import METHODS as RECOMMENDERS
from recsite.accounts.auth import issue_token
from recsite.accounts.models import User
from recsite.catalog.genres import GENRES
from recsite.posters.storage import save_poster
from search.algorithms.registry import METHODS as SEARCHES
from tests.support.factories import PASSWORD

type Requests = dict[str, Callable[[], object]]
PLAIN_PAGES = (
    *("/", "/welcome/", "/films/", "/people/", "/you/ratings/", "/you/watchlist/", "/you/taste/", "/import/"),
    *("/films/add/", "/export/recsite.zip", "/accounts/", "/accounts/tokens/", "/about/", "/classify/", "/healthz"),
    *("/accounts/password/", "/accounts/delete/", "/export/letterboxd.zip", "/static/site.css"),
    *("/api/v1/docs", "/api/v1/openapi.json", "/you/seen/", "/you/hidden/", "/directors/", "/actors/"),
    *("/you/page/", "/classify/accuracy/"),
)
POSTER_BYTES = 40_000
MOODS = ("cosy", "tense, under two hours", "a Korean thriller", "90s comedy, no romance", "something funny, not war")


@dataclass(frozen=True)
class PreparedRequest:
    """Only `request` is timed."""

    prepare: Callable[[], object]
    request: Callable[[], object]

    def __call__(self) -> object:
        return self.request()


def build_page_requests(member: Member, inputs: Inputs) -> Requests:
    get, post, choose = member.browser.get, member.browser.post, inputs.choose
    requests: Requests = {url: partial(get, url) for url in PLAIN_PAGES}
    requests |= {
        "film": lambda: get(f"/films/{inputs.draw_film_id()}/"),
        "browse, genre and decade": lambda: get("/films/", genre=choose(GENRES), decade=choose(range(1950, 2020, 10))),
        "browse, director": lambda: get("/films/", director=choose(inputs.directors), sort="year"),
        "browse, last page": lambda: get("/films/", page=inputs.last_page, sort=choose(["popular", "best", "title"])),
        "browse, deep in a genre": lambda: get("/films/", page=inputs.last_page // 20, genre=choose(GENRES)),
        "your ratings, searched": lambda: get("/you/ratings/", q=inputs.draw_title()[:3], sort="title"),
        "list, filtered": lambda: get("/recommendations/", genre=choose(GENRES), year_from=1990, obscurity=1),
        "list, mood": lambda: get("/recommendations/", mood=choose(MOODS)),
        "list, like a film": lambda: get("/recommendations/", mood=f"like {inputs.draw_title()} but lighter"),
        "list, plot words": lambda: get("/recommendations/", mood=inputs.draw_plot(5)),
        "list, page 40": lambda: get("/recommendations/", page=40),
        "an imported rater": lambda: get(f"/raters/{choose(inputs.raters)}/"),
        "a poster": partial(get, f"/posters/{save_poster(inputs.random.randbytes(POSTER_BYTES))}.webp"),
        "suggest": lambda: get("/search/suggest/", q=inputs.draw_title()[:6]),
        "search, title": lambda: get("/search/", q=inputs.draw_title()),
        "search, filtered": lambda: get("/search/", q=inputs.draw_plot(4), genre=choose(GENRES), page=2),
    }
    for name, method in RECOMMENDERS.items():
        requests[f"list, {name}"] = partial(get, "/recommendations/", method=name)
        if method.has_score_breakdown:
            requests[f"working, {name}"] = lambda m=name: get(
                f"/recommendations/working/{inputs.draw_film_id()}/", method=m
            )
    requests |= {f"search, {m}": lambda m=m: get("/search/", q=inputs.draw_plot(8), method=m) for m in SEARCHES}
    requests |= {
        f"classify, {m}": lambda m=m: post("/classify/", text=inputs.draw_plot(), method=m) for m in CLASSIFIERS
    }
    if member.stars:
        rated = list(member.stars)
        requests["rate"] = lambda: post(f"/films/{choose(rated)}/rate/", stars=choose(range(2, 11)) / 2)
        for name in ("/", "list, best", "/films/", "film"):
            requests[f"{name}, after a rating"] = PreparedRequest(requests["rate"], requests[name])
        requests["undo a rating"] = lambda: post(f"/films/{choose(rated)}/undo/", previous=f"4@{FIRST_TIMESTAMP}")
        requests["mark"] = lambda: post(f"/films/{choose(rated)}/mark/", add="seen")
        requests["skip in onboarding"] = lambda: post("/welcome/skip/", film="all")
    return requests


def build_account_requests(member: Member) -> Requests:
    post, user, token_ids = member.browser.post, User.objects.get(username=member.name), []

    def create_token() -> None:
        issue_token(user, "revoked")
        token_ids.append(user.tokens.get(name="revoked").pk)

    return {
        "revoke a token": PreparedRequest(create_token, lambda: post(f"/accounts/tokens/{token_ids.pop()}/revoke/")),
        "stop following a feed": partial(post, "/import/feed/", stop=""),
    }


def build_visitor_requests(visitor: Browser, inputs: Inputs) -> Requests:
    """These run in order: a visitor looks around, signs up and out, then in and out."""
    names = (f"visitor{number}" for number in itertools.count(User.objects.count()))
    credentials = {"username": "", "password": PASSWORD, "password1": PASSWORD, "password2": PASSWORD}

    def sign_up() -> None:
        credentials["username"] = next(names)
        visitor.post("/accounts/signup/", **credentials)

    def sign_in() -> None:
        visitor.post("/accounts/login/", **credentials)

    urls = ("/", "/films/", "/accounts/signup/", "/accounts/login/", "/accounts/reset/", "/accounts/reset/sent/")
    return {f"visitor, {url}": partial(visitor.get, url) for url in urls} | {
        "visitor, a film": lambda: visitor.get(f"/films/{inputs.draw_film_id()}/"),
        "sign up": sign_up,
        "sign out": partial(visitor.post, "/accounts/logout/"),
        "sign in": sign_in,
        "sign out again": partial(visitor.post, "/accounts/logout/"),
    }


def build_api_requests(member: Member, inputs: Inputs) -> Requests:
    call_api, token = member.browser.call_api, member.token
    ratings = [{"film": str(film_id), "stars": stars} for film_id, stars in member.stars.items()]

    def post_ratings(name: str, **fields: object) -> None:
        for rating in ratings[:1]:  # Changed each time, so that no answer comes from the fold-in cache.
            rating |= {"rated_at": inputs.random.randrange(FIRST_TIMESTAMP)}
        call_api("POST", name, ratings=ratings, **fields)

    requests: Requests = {
        f"API {name}": partial(call_api, "GET", name, token) for name in ("films", "me/ratings", "me/recommendations")
    }
    requests["API one film"] = lambda: call_api("GET", f"films/{inputs.draw_film_id()}")
    if member.stars:
        rating_path = f"me/ratings/{inputs.choose(ratings)['film']}"
        requests["API remove a rating"] = partial(call_api, "DELETE", rating_path, token)
        requests["API rate"] = partial(call_api, "PUT", rating_path, token, stars=4)
    for name in RECOMMENDERS:
        film_references = [str(inputs.draw_film_id()) for _ in range(100)]
        requests[f"API recommendations, {name}"] = partial(post_ratings, "recommendations", method=name)
        requests[f"API predictions, {name}"] = partial(post_ratings, "predictions", films=film_references, method=name)
    requests |= {
        f"API search, {m}": lambda m=m: call_api("POST", "search", query=inputs.draw_plot(), method=m) for m in SEARCHES
    }
    requests |= {
        f"API classify, {m}": lambda m=m: call_api("POST", "classify", text=inputs.draw_plot(), method=m)
        for m in CLASSIFIERS
    }
    return requests


def build_admin_requests(member: Member, inputs: Inputs) -> Requests:
    get = member.browser.get
    lists = [
        reverse(f"admin:{model._meta.app_label}_{model._meta.model_name}_changelist") for model in admin.site._registry
    ]
    return {url: partial(get, url) for url in ["/admin/", "/setup/", *lists]} | {
        "admin, one film": lambda: get(f"/admin/catalog/film/{inputs.draw_film_id()}/change/"),
        "admin, before deleting a film": lambda: get(f"/admin/catalog/film/{inputs.draw_film_id()}/delete/"),
        "admin, one rater's ratings": lambda: get("/admin/ratings/rating/", rater=inputs.choose(inputs.raters)),
        "admin, films searched": lambda: get("/admin/catalog/film/", q=inputs.draw_title()),
        "admin, deep in the films": lambda: get("/admin/catalog/film/", p=inputs.last_page // 5),
        "admin, deep in the ratings": lambda: get("/admin/ratings/rating/", p=90),
    }
