"""The JSON API: each app's router, under one OpenAPI page."""

from functools import cached_property
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from ninja import NinjaAPI
from ninja.openapi.docs import DocsBase
from ninja.openapi.schema import OpenAPISchema

from classifier.api import router as classifier_router
from recommender.api import router as recommender_router
from recsite.browse.api import router as browse_router
from recsite.browse.flag_api import router as flag_router
from recsite.clubs.api import router as clubs_router
from recsite.diary.api import router as diary_router
from recsite.lists.api import router as lists_router
from recsite.nights.api import router as nights_router
from recsite.pages.members.api import router as members_router
from search.api import router as search_router


class LocalDocs(DocsBase):
    """Swagger UI from this site's own static files; django-ninja would fetch it from a CDN."""

    def render_page(self, request: HttpRequest, api: NinjaAPI, **kwargs: Any) -> HttpResponse:
        options = {"url": self.get_openapi_url(api, kwargs), "layout": "BaseLayout", "validatorUrl": None}
        return render(request, "api_docs.html", {"options": options})


class CachedSchemaAPI(NinjaAPI):
    """django-ninja would generate the schema for every request, in 90 ms. The API's URL has no parameters."""

    def get_openapi_schema(self, **options: Any) -> OpenAPISchema:
        return self._schema

    @cached_property
    def _schema(self) -> OpenAPISchema:
        return super().get_openapi_schema()


api = CachedSchemaAPI(
    title="recsite",
    version="1",
    description="Name a film by its id here, as a number or a string (`42`), or as "
    "`movielens:1`, `tmdb:862` or `imdb:tt0114709`. "
    "The `me` endpoints need a token from your account page.",
    urls_namespace="api",
    docs=LocalDocs(),
)
for router in (
    recommender_router,
    search_router,
    classifier_router,
    browse_router,
    flag_router,
    diary_router,
    clubs_router,
    lists_router,
    members_router,
    nights_router,
):
    api.add_router("", router)
